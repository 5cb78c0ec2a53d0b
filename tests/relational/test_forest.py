import random
from collections import Counter

import numpy as np

from gramloom.relational import fit, from_facts
from gramloom.relational.data.examples import prepare
from gramloom.relational.forest.trees import CHILD, CUT, FEATURE, LEAF, Table, find_leaves, grow
from gramloom.relational.forest.weisfeiler_lehman import common_labels, count_labels


def purity(classes, draws, sides):
    counts = [np.bincount(classes[side], draws[side]) for side in (sides, ~sides)]
    return sum((each**2).sum() / each.sum() for each in counts) if all(each.sum() for each in counts) else 0


def test_every_split_is_the_best_and_every_example_finds_its_leaf():
    rng = np.random.default_rng(0)
    cells, nominal = rng.integers(12, size=(4, 80), dtype=np.uint8) * 20, np.array([False, True] * 2)
    classes, draws = rng.integers(3, size=80), rng.integers(3, size=80)
    nodes, work = np.empty((160, 3), np.int32), np.empty((2, 80), np.int32)
    size = grow(Table(cells, nominal, np.array([0, 4]), np.array([4])), classes, draws, np.uint64(1), nodes)
    find_leaves(nodes[:size], cells, nominal, work[0], work[1])

    def sides(feature, cut):
        return cells[feature] != cut if nominal[feature] else cells[feature] > cut

    pending = [(0, np.ones(80, bool))]
    for node, inside in pending:
        own = draws * inside
        if nodes[node, FEATURE] == LEAF:
            assert (work[0, inside] == node).all()
            assert nodes[node, CUT] == np.bincount(classes, own).argmax()
            continue
        right = sides(*nodes[node, :CHILD])
        best = max(purity(classes, own, sides(f, cut)) for f in range(4) for cut in range(0, 240, 20))
        assert np.isclose(purity(classes, own, right), best)
        pending += [(nodes[node, CHILD], inside & ~right), (nodes[node, CHILD] + 1, inside & right)]
    assert len(pending) == size > 20


def random_graphs(count):
    rng = random.Random(0)
    return [
        ([rng.choice("cn") for _ in range(5)], {(n, rng.randrange(n)) for n in range(1, 5)})
        for _ in range(count)
    ]


def as_facts(graphs):
    facts = [
        ("atom", f"g{g}", f"a{g}_{n}", e) for g, (atoms, _) in enumerate(graphs) for n, e in enumerate(atoms)
    ]
    return facts + [
        ("bond", f"g{g}", f"a{g}_{a}", f"a{g}_{b}") for g, (_, bonds) in enumerate(graphs) for a, b in bonds
    ]


def test_counts_are_those_of_unfolded_neighbourhoods():
    graphs, naive = random_graphs(40), {}
    for number, (labels, bonds) in enumerate(graphs):
        for _ in range(3):
            labels = [
                (own, *sorted((a == n, labels[a + b - n]) for a, b in bonds if n in (a, b)))
                for n, own in enumerate(labels)
            ]
            for label, count in Counter(labels).items():
                naive.setdefault(label, [0] * 40)[number] = count
    examples = prepare(from_facts(as_facts(graphs), {f"g{n}": n % 2 for n in range(40)}), None).examples
    found = count_labels(
        examples.graphs, examples.vocabulary, common_labels(examples.graphs, examples.vocabulary)
    )
    assert sorted(found.tolist()) == sorted(row for row in naive.values() if np.count_nonzero(row) >= 3)


def test_the_forest_names_the_examples_that_share_its_leaves():
    graphs = random_graphs(60)
    data = from_facts(
        as_facts(graphs), {f"g{n}": atoms.count("n") > 2 for n, (atoms, _) in enumerate(graphs)}
    )
    found = fit(data, views=["forest"]).explain(data, "g0")
    assert found.neighbours[0].label == found.prediction.label == data.labels[0]
    assert np.isclose(sum(each.share for each in found.neighbours), 1)

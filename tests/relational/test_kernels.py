import random
from itertools import permutations

import numpy as np
import pytest
from reference import relational as naive

from gramloom.relational import from_facts, from_objects
from gramloom.relational.clauses.beam_search import Search
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.features import Focus
from gramloom.relational.clauses.language import Language
from gramloom.relational.clauses.patterns import ANYTHING, Step, Summary, refined
from gramloom.relational.clauses.refinements import count_refinements
from gramloom.relational.data.examples import prepare
from gramloom.relational.divs.table_view import TableView
from gramloom.relational.divs.voting import EPSILONS, EnsembleMember
from gramloom.relational.still.matching_view import MatchingView, Sampling
from gramloom.runtime.parallel.threads import Threads

MS = np.array([1, 2, 3], np.int16)


def random_table(rng, count, width=6):
    return [[rng.choice([None, 0, 1, 2.5, 3, -4]) for _ in range(width)] for _ in range(count)]


@pytest.mark.parametrize(("count", "width"), [(25, 1), (25, 6), (150, 7), (70, 8), (30, 15), (20, 70)])
def test_neighbours_are_those_of_naive_divs(count, width):
    rng = random.Random(width)
    rows, classes = random_table(rng, count, width), np.arange(count) % 3
    new = [*random_table(rng, 8, width), rng.choices([9, -9, 0.5, 7, 0, 2.7], k=width), rows[1]]
    numeric = [rng.random() < 0.6 for _ in range(width)]
    ms = np.array(sorted({1, 2, 3, 7, 8, 9, 16, 19, width, width + 1, 32_000}), np.int16)
    view, seeds = (
        TableView(np.array(rows, float).T, np.array(numeric), classes),
        np.arange(0, count, count // 5 | 1),
    )
    queries = view.encode(np.array(new * 15, float).T)  # more than one block
    for n, found in zip(seeds, view.failures(seeds, queries, ms)):
        others = [[rows[c]] for c in np.flatnonzero(classes != classes[n])]
        expected = [[naive.failures(rows[n], others, numeric, row, m) for row in new] * 15 for m in ms]
        assert found[:, : 15 * len(new)].tolist() == expected


def test_a_left_out_example_is_no_counter_example_to_itself():
    rng, numeric = random.Random(1), [True] * 6
    rows, classes = random_table(rng, 30), np.arange(30) % 2
    voter = EnsembleMember(
        TableView(np.array(rows, float).T, np.array(numeric), classes), np.array([0.5, 0.5])
    )
    record = voter.train(np.arange(30), Threads(1))
    for n in range(0, 30, 7):
        for row, m in enumerate(record.ms):
            counts = [
                naive.failures(
                    rows[n], [[rows[c]] for c in range(1 - n % 2, 30, 2) if c != e], numeric, rows[e], m
                )
                for e in range(30)
                if e != n
            ]
            assert record.neighbour_counts[n, row].tolist() == [
                sum(c <= 15 * e for c in counts) for e in EPSILONS
            ]


def tiny_graphs():
    rng, examples, facts = random.Random(3), [], []
    for name in range(8):
        objects = [(rng.choice("rgb"), rng.randrange(5)) for _ in range(3)]
        examples.append((objects, [(0, 1), (1, 2)]))
        facts += [("piece", f"e{name}", f"p{name}_{n}", *each) for n, each in enumerate(objects)]
        facts += [("on", f"p{name}_{a}", f"p{name}_{b}") for a, b in examples[-1][1]]
    return examples, prepare(from_facts(facts, {f"e{n}": n % 2 for n in range(8)}), None).examples


def test_sampling_approaches_exhaustive_matching():
    examples, prepared = tiny_graphs()
    index, counters = Index(prepared.graphs), np.arange(1, 8, 2)
    focus = Focus((1, 2), (False, True), (2,), (Step(1, 1, (0,), 1),))
    numeric, ms = [False, True] * 3 + [False] * 2 + [True] * 2, np.arange(1, 5, dtype=np.int16)
    seed, others = naive.own_row(*examples[0]), [naive.every_row(examples[0], examples[c]) for c in counters]

    def errors(eta):
        usable = prepared.graphs.kinds > 0
        view = MatchingView(
            index, prepared.classes, focus, usable, usable, Sampling(eta, 4, objects=3, random_seed=0)
        )
        found = view.failures(np.array([0, 1]), view.encode(index), ms)[0, :, :32].T.tolist()
        wrong = 0
        for n, example in enumerate(examples):
            rows = naive.every_row(examples[0], example)
            exact = [[naive.failures(seed, others, numeric, row, m) for m in ms] for row in rows]
            wrong += sum(each not in exact for each in found[4 * n : 4 * n + 4])
        return wrong

    assert errors(4) > errors(400) >= errors(100_000) == 0


def test_the_tally_counts_what_each_refinement_covers():
    prepared = prepare(from_objects(*naive.random_trains(30, naive.long_behind_closed)), None).examples
    index = Index(prepared.graphs)
    search = Search(Language(index, prepared.vocabulary), [], 4)
    pattern = refined(ANYTHING, 0, Step(0, 1), search.tests[1][1])
    moves, counts = search.moves[1], np.zeros((*search.moves[1].costs.shape, 3), np.int32)
    count_refinements(moves, index.bindings(pattern)[1], prepared.graphs.starts, prepared.classes, counts)
    for row, step in enumerate([None, *search.steps_from[1]]):
        for column, test in enumerate(search.tests[1]):
            covered = prepared.classes[index.covers(refined(pattern, 1, step, test))]
            assert counts[row, column].tolist() == np.bincount(covered, minlength=3).tolist()


def test_counts_are_those_of_a_walk_over_the_examples():
    trains, labels = naive.random_trains(40, naive.long_behind_closed)
    graphs, _, vocabulary = prepare(from_objects(trains, labels), None).examples
    index = Index(graphs)
    language = Language(index, vocabulary)
    [step, *_] = [step for step in language.links if step.source == step.target and not step.direction]
    for test in language.equalities(1):
        attribute = vocabulary.attributes[test.attribute]
        field, value = attribute.relation.partition(".")[2], test.value
        value = attribute.categories[int(value)] if attribute.categories else value
        hits = [[car.get(field, value) == value for car in train["car"]] for train in trains]
        between = [sum(a and b for a, b in zip(each, each[2:])) for each in hits]
        summaries = [Summary("count", 1, (test,)), Summary("count", 1, step=step, beyond=(test,), degree=2)]
        assert index.summarise(summaries).tolist() == [list(map(sum, hits)), between]


def test_a_seed_does_not_depend_on_those_laid_out_with_it():
    graphs, classes, _ = prepare(
        from_objects(*naive.random_trains(12, naive.long_behind_closed)), None
    ).examples
    focus, usable = Focus((1, 2), (False, False), (1,), ()), graphs.kinds > 0
    view = MatchingView(
        Index(graphs), classes, focus, usable, usable, Sampling(20, 2, objects=9, random_seed=0)
    )

    def failures(*seeds):
        return view.failures(np.array(seeds), view.training, MS).tolist()

    assert failures(*range(12)) == [failures(seed)[0] for seed in range(12)]


def test_rings_are_the_simple_cycles():
    rng = random.Random(0)
    edges = [{tuple(rng.sample(range(7), 2)) for _ in range(11)} for _ in range(12)]
    facts = [("node", f"g{g}", f"n{g}_{n}") for g in range(12) for n in range(7)]
    facts += [
        ("edge", f"g{g}", f"n{g}_{a}", f"n{g}_{b}") for g, own in enumerate(edges) for a, b in sorted(own)
    ]
    graphs, _, vocabulary = prepare(from_facts(facts, {f"g{g}": g % 2 for g in range(12)}), None).examples
    found = {each.ring: row for each, row in zip(vocabulary.attributes, graphs.values) if each.ring}
    assert list(found) == [3, 4, 5, 6]
    for size, row in found.items():
        for start, own in zip(graphs.starts, edges):
            both = own | {(b, a) for a, b in own}
            cycles = (p for p in permutations(range(7), size) if both.issuperset(zip(p, p[1:] + p[:1])))
            assert set(np.flatnonzero(row[start + 1 : start + 8])) == {cycle[0] for cycle in cycles}

import random

import numpy as np
import pytest

from gramloom.errors import LimitError
from gramloom.relational import from_facts
from gramloom.relational.clauses.object_sets import DEGREES, as_set, by_neighbours, overlaps
from gramloom.relational.data.examples import prepare
from gramloom.relational.data.saturation import saturate


@pytest.mark.parametrize(("size", "count"), [(5, 1), (64, 3), (150, 70)])
def test_neighbours_are_counted_for_each_set(size, count):
    rng = np.random.default_rng(size)
    linked, masks = rng.random((size, size)) < 4 / size, rng.random((count, size)) < 0.5
    sources, targets = map(np.ascontiguousarray, np.nonzero(linked))
    found = by_neighbours(sources, targets, np.array(list(map(as_set, masks))))
    expected = [[as_set(linked[:, mask].sum(1) >= degree) for degree in DEGREES] for mask in masks]
    assert np.array_equal(found, expected)


def test_intersections_share_a_fingerprint_only_if_equal():
    single = np.eye(130, dtype=bool)
    masks = np.vstack([single, ~single, single | np.roll(single, 64, 0), single | np.roll(single, 32, 0)])
    sizes, prints = overlaps(*[np.array(list(map(as_set, masks)))] * 2)
    both = np.packbits(masks[:, None] & masks, -1).reshape(prints.size, -1)
    assert np.array_equal(sizes.ravel(), np.bitwise_count(both).sum(1))
    contents = list(map(bytes, both))
    assert len(set(contents)) == len(set(prints.flat)) == len(set(zip(contents, prints.flat)))


def shared_parts(seed):
    """Examples that each reach some of one stock of parts."""
    rng = random.Random(seed)
    owned = {f"e{n}": set(rng.sample(range(30), 3)) for n in range(20)}
    links = {(rng.randrange(30), rng.randrange(30)) for _ in range(20)}
    facts = [("has", name, f"p{part}") for name, parts in owned.items() for part in sorted(parts)]
    facts += [("weight", f"p{part}", part + 0.5) for part in range(30)]
    facts += [("joins", f"p{a}", f"p{b}") for a, b in sorted(links)]
    data = from_facts(facts, {name: n % 2 for n, name in enumerate(owned)})
    return owned, links, prepare(data, {"has.2": "object"})


@pytest.mark.parametrize("seed", range(3))
def test_an_example_has_all_that_its_objects_lead_to(seed):
    owned, links, (data, (graphs, _, vocabulary), _) = shared_parts(seed)
    row = [each.form for each in vocabulary.attributes].index("number")
    for n, name in enumerate(data.names):
        parts, own = owned[name], graphs.take(np.array([n]))
        while more := {end for link in links if parts & set(link) for end in link} - parts:
            parts |= more
        numbers = own.values[row] - 0.5
        assert sorted(numbers[1:]) == sorted(parts)
        assert sorted(map(tuple, numbers[own.links[:2].T])) == sorted(x for x in links if x[0] in parts)


def test_too_many_objects_are_refused():
    data, examples, _ = shared_parts(0)[2]
    with pytest.raises(LimitError, match="the limit is 50"):
        saturate(data, examples.vocabulary, 50)

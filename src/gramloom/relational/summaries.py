"""Which counts and totals stand for an example as a whole. Labels play no part."""

from collections.abc import Iterator
from itertools import chain, combinations, islice

import numpy as np

from gramloom.relational.index import DEGREES
from gramloom.relational.language import Language, thresholds
from gramloom.relational.patterns import NONE, Summary, Test
from gramloom.relational.vocabulary import HEAD

MOST_SUMMARIES = 512
_MOST_TESTS, _MOST_STEPS = 40, 12  # of one kind, and in all
_CUTS = 7
_BATCH = 128

_Named = dict[int, list[tuple[Test, ...]]]  # for each kind: no test, and then each of its common ones


def choose_summaries(language: Language) -> dict[Summary, np.ndarray]:
    """Summaries that differ from each other and vary among the examples, with their values. Plain ones first."""
    index, seen, chosen = language.index, set(), dict[Summary, np.ndarray]()
    least = 3 if len(index.graphs) > 30 else 1
    named = {kind: _common(language, kind, least) for kind in range(1, len(language.attributes))}
    candidates = chain(_plain(language, named), _compound(language, named, least))
    while len(chosen) < MOST_SUMMARIES and (batch := list(islice(candidates, _BATCH))):
        table = index.summarise(batch)
        middles = np.sort(table)[:, [len(index.graphs) // 2]]
        for row in np.flatnonzero((table != middles).sum(1) > least).tolist():
            if len(chosen) < MOST_SUMMARIES and (key := table[row].tobytes()) not in seen:
                seen.add(key)
                chosen[batch[row]] = table[row]
    return chosen


def _plain(language: Language, named: _Named) -> Iterator[Summary]:
    """Counts under one test, and the totals of each number."""
    attributes = language.vocabulary.attributes
    for kind in named:
        heads = [test for test in language.equalities(kind) if attributes[test.attribute].relation == HEAD]
        yield from (Summary("count", kind, tests) for tests in named[kind])
        for n in language.numbers(language.attributes[kind]):
            yield from (Summary(function, kind, (), n) for function in ("min", "max", "sum", "mean"))
            yield from (Summary("max", kind, (head,), n) for head in heads)
            for cut in thresholds(language.index.values(n), _CUTS):
                yield from (Summary("count", kind, (Test(n, sign, cut),)) for sign in (">", "=<"))


def _compound(language: Language, named: _Named, least: int) -> Iterator[Summary]:
    """Counts of objects by their neighbours, and then under two conditions, the commonest first."""
    index = language.index
    sets = {kind: [(tests, index.passing_set(kind, tests)) for tests in named[kind]] for kind in named}
    seen = {objects for own in sets.values() for _, objects in own}

    def is_new(objects: int) -> bool:
        if objects in seen or objects.bit_count() <= least:
            return False
        seen.add(objects)
        return True

    linked = []
    for step in sorted(language.links, key=lambda step: abs(step.direction))[:_MOST_STEPS]:
        if step.direction == 0 or step._replace(direction=0) not in language.links:
            for beyond in named[step.target]:
                for degree, objects in zip(DEGREES, index.linked_sets(step, beyond)):
                    if is_new(objects):
                        linked.append(
                            (Summary("count", step.source, (), NONE, step, beyond, degree), objects)
                        )
                        yield linked[-1][0]
    joint = [
        (both.bit_count(), summary, tests)
        for summary, objects in linked
        for tests, others in sets[summary.kind][1:]
        if (both := objects & others) and is_new(both)
    ]
    joint += [
        (both.bit_count(), Summary("count", kind), first + second)
        for kind in named
        for (first, objects), (second, others) in combinations(sets[kind][1:], 2)
        if (both := objects & others) and is_new(both)
    ]
    for _, summary, tests in sorted(joint, key=lambda each: -each[0]):
        yield summary._replace(tests=tests)


def _common(language: Language, kind: int, least: int) -> list[tuple[Test, ...]]:
    tests = language.equalities(kind)
    counts = {test: language.index.passing_set(kind, (test,)).bit_count() for test in tests}
    common = sorted((test for test in tests if counts[test] > least), key=lambda test: -counts[test])
    return [(), *((test,) for test in common[:_MOST_TESTS])]

"""Propositionalisation by aggregation: counts and totals of an example's objects, chosen without labels."""

from collections.abc import Iterator
from itertools import chain, islice, product

import numpy as np

from gramloom.relational.clauses.language import Language, thresholds
from gramloom.relational.clauses.object_sets import DEGREES, overlaps
from gramloom.relational.clauses.patterns import NONE, Summary, Test
from gramloom.relational.data.vocabulary import HEAD

MOST_SUMMARIES = 512  # DiVS is linear in them, and the plainest come first
_MOST_TESTS, _MOST_STEPS = 40, 12  # of one kind, and in all
_CUTS = 7  # thresholds on a number, which split its values into eighths
_BATCH = 128  # candidates evaluated at once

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
    """Counts under one test and the totals of each number, of every kind; then counts beyond thresholds."""
    attributes, index = language.vocabulary.attributes, language.index
    for kind in named:
        heads = [test for test in language.equalities(kind) if attributes[test.attribute].relation == HEAD]
        yield from (Summary("count", kind, tests) for tests in named[kind])
        for n in language.numbers(language.attributes[kind]):
            yield from (Summary(function, kind, (), n) for function in ("min", "max", "sum", "mean"))
            yield from (Summary("max", kind, (head,), n) for head in heads)
    for kind in named:
        # Where examples have one object of a kind at most, as a loan has one account, its value says it all.
        if np.bincount(index.graphs.owners[index.passing(kind)], minlength=1).max() > 1:
            for n in language.numbers(language.attributes[kind]):
                for cut in thresholds(index.values(n), _CUTS):
                    yield from (Summary("count", kind, (Test(n, sign, cut),)) for sign in (">", "=<"))


def _compound(language: Language, named: _Named, least: int) -> Iterator[Summary]:
    """Counts of objects by their neighbours, and then under two conditions, the commonest first."""
    index = language.index
    sets = {kind: index.passing_sets(kind, named[kind]) for kind in named}
    seen = {each for own in sets.values() for each in overlaps(own, own[:1])[1][:, 0].tolist()}
    joint: list[tuple[int, Summary, tuple[Test, ...]]] = []

    def new_ones(sizes: np.ndarray, prints: np.ndarray) -> Iterator[tuple[int, int, int]]:
        """The row, column and size of each intersection that is large enough, and unlike those before it."""
        large = sizes > least
        places = (each.tolist() for each in (*np.nonzero(large), sizes[large], prints[large]))
        for row, column, size, fingerprint in zip(*places):
            if fingerprint not in seen:
                seen.add(fingerprint)
                yield row, column, size

    linked: list[tuple[int, list[Summary], np.ndarray]] = []
    for step in sorted(language.links, key=lambda step: abs(step.direction))[:_MOST_STEPS]:
        if step.direction == 0 or step._replace(direction=0) not in language.links:
            found = np.concatenate(index.linked_sets(step, named[step.target]))
            rows = [row for row, _, _ in new_ones(*overlaps(found, sets[step.source][:1]))]
            ways = list(product(named[step.target], DEGREES))
            summaries = [Summary("count", step.source, (), NONE, step, *ways[row]) for row in rows]
            linked.append((step.source, summaries, found[rows]))
            yield from summaries
    for kind, summaries, found in linked:
        for row, column, size in new_ones(*overlaps(found, sets[kind][1:])):
            joint.append((size, summaries[row], named[kind][column + 1]))
    for kind, (_, *tests) in named.items():
        sizes, prints = overlaps(sets[kind][1:], sets[kind][1:])
        for row, column, size in new_ones(np.triu(sizes, 1), prints):
            joint.append((size, Summary("count", kind), tests[row] + tests[column]))
    for _, summary, both in sorted(joint, key=lambda each: -each[0]):
        yield summary._replace(tests=both)


def _common(language: Language, kind: int, least: int) -> list[tuple[Test, ...]]:
    conditions = [(test,) for test in language.equalities(kind)]
    counts = np.bitwise_count(language.index.passing_sets(kind, conditions)).sum(1, np.int64)
    return [
        (),
        *(conditions[n] for n in np.argsort(-counts, kind="stable")[:_MOST_TESTS] if counts[n] > least),
    ]

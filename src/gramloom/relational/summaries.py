"""Which counts and totals stand for an example as a whole. Labels play no part."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from gramloom.relational.language import Language, thresholds
from gramloom.relational.patterns import Index, Summary, Test
from gramloom.relational.vocabulary import HEAD

MOST_SUMMARIES = 512
_MOST_TESTS, _MOST_STEPS = 40, 12  # of one kind, and in all
_DEGREES = (1, 2, 3)
_CUTS = 7


def choose_summaries(language: Language) -> dict[Summary, np.ndarray]:
    """Summaries that differ from each other and vary among the examples, with their values. Plain ones first."""
    index, seen, chosen = language.index, set(), {}
    least = 3 if len(index.graphs) > 30 else 1
    for summary in _candidates(language, least):
        values = index.summarise(summary)
        if (key := values.tobytes()) not in seen:
            seen.add(key)
            middle = np.partition(values, len(values) // 2)[len(values) // 2]
            if np.count_nonzero(values != middle) > least:
                chosen[summary] = values
                if len(chosen) == MOST_SUMMARIES:
                    break
    return chosen


def _candidates(language: Language, least: int) -> Iterator[Summary]:
    index, kinds = language.index, range(1, len(language.attributes))
    named = {kind: _common(index, kind, language.equalities(kind), least) for kind in kinds}
    heads = [
        Test(n, "=", 1) for n, each in enumerate(language.vocabulary.attributes) if each.relation == HEAD
    ]
    for kind in kinds:
        yield from (Summary("count", kind, tests) for tests in named[kind])
        for n in language.numbers(language.attributes[kind]):
            yield from (Summary(function, kind, (), n) for function in ("min", "max", "sum", "mean"))
            yield from (
                Summary("max", kind, (head,), n) for head in heads if head in language.equalities(kind)
            )
            for cut in thresholds(index.values(n), _CUTS):
                yield from (Summary("count", kind, (Test(n, sign, cut),)) for sign in (">", "=<"))
    # A set of objects, as a Python integer, shows cheaply which conjunctions are empty or nothing new.
    masks = {(kind, tests): _bits(index.passing(kind, tests)) for kind in kinds for tests in named[kind]}
    seen = set(masks.values())

    def is_new(objects: int) -> bool:
        new = objects.bit_count() > least and objects not in seen
        seen.add(objects)
        return new

    linked = []
    for step in sorted(language.links, key=lambda step: abs(step.direction))[:_MOST_STEPS]:
        if step.direction == 0 or step._replace(direction=0) not in language.links:
            for beyond in named[step.target]:
                for degree in _DEGREES:
                    if is_new(objects := _bits(index.degrees(step, beyond) >= degree)):
                        linked.append((Summary("count", step.source, (), -1, step, beyond, degree), objects))
                        yield linked[-1][0]
    joint = [
        (summary._replace(tests=tests), both)
        for summary, objects in linked
        for tests in named[summary.kind][1:]
        if (both := objects & masks[summary.kind, tests]) and is_new(both)
    ]
    joint += [
        (Summary("count", kind, first + second), both)
        for kind in kinds
        for first, second in combinations(named[kind][1:], 2)
        if (both := masks[kind, first] & masks[kind, second]) and is_new(both)
    ]
    yield from (summary for summary, _ in sorted(joint, key=lambda pair: -pair[1].bit_count()))


def _common(index: Index, kind: int, tests: list[Test], least: int) -> list[tuple[Test, ...]]:
    """No test, and then each of those that the most objects pass."""
    counts = {test: np.count_nonzero(index.passing(kind, (test,))) for test in tests}
    common = sorted((test for test in tests if counts[test] > least), key=lambda test: -counts[test])
    return [(), *((test,) for test in common[:_MOST_TESTS])]


def _bits(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask).tobytes())

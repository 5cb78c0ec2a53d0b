"""Entries that no sentence needs, but that the sentences' frequencies give away.

Once `with` modifies noun phrases, no string calls for it to modify nouns too. Yet if it does, it follows a
noun more often than it follows a name, and a probabilistic grammar with that entry fits the corpus better.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gramloom.categorial.category import Category, functor, is_named
from gramloom.categorial.evidence import Change, Evidence
from gramloom.categorial.forest import Forest

_LEAST_GAIN = 3.0  # nats; chance alone gives this less than once in a hundred times
_ROUNDS = 12
_MOST_SENTENCES, _LONGEST = 400, 20


def further_attachments(evidence: Evidence, word: str) -> Change:
    """`word` with one more modifier, if that leaves the language as it is and makes the corpus likelier."""
    for category in _variants(evidence, word):
        change = {word: evidence.learned[word] | {category}}
        chances = evidence.chances_after(change)
        reach = min(len(chances), len(evidence.chances))
        if np.allclose(chances[:reach], evidence.chances[:reach], rtol=1e-9, atol=0) and _fits_better(
            evidence, change
        ):
            return change
    return {}


def _variants(evidence: Evidence, word: str) -> Iterator[Category]:
    """The word's modifiers, aimed at another of the atoms that words have."""
    atoms = sorted(c for c, count in evidence.users.items() if count and not c.slash and not is_named(c, "S"))
    for category in sorted(evidence.learned[word]):
        if category.slash and category.result.is_modifier:
            for target in atoms:
                variant = functor(
                    functor(target, category.result.slash, target), category.slash, category.argument
                )
                if variant not in evidence.learned[word]:
                    yield variant


def _fits_better(evidence: Evidence, change: Change) -> bool:
    short = [
        n
        for n, example in enumerate(evidence.examples)
        if evidence.parsed[n] and len(example.words) <= _LONGEST
    ]
    numbers = short[:_MOST_SENTENCES]
    return _likelihood(evidence, numbers, change) - _likelihood(evidence, numbers, {}) > _LEAST_GAIN


def _likelihood(evidence: Evidence, numbers: list[int], change: Change) -> float:
    """Fit a probability to each way of making each category, by expectation maximisation."""
    cells = evidence.cells | evidence.cells_after(change)
    forests = []
    for number in numbers:
        row = [cells[word] for word in evidence.examples[number].words]
        weights = [dict.fromkeys(cell.categories, 1.0) for cell in row]
        forest = Forest(evidence.combiner, evidence.combiner.chart(row), evidence.goals(number), weights)
        forests.append((evidence.repeats[number], forest, _events(forest, evidence.examples[number].words)))
    odds: dict[tuple, float] = {event: 0.5 for _, _, ways in forests for _, _, event in ways}
    likelihood = 0.0
    for _ in range(_ROUNDS):
        likelihood, expected = 0.0, dict.fromkeys(odds, 1e-9)
        for repeats, forest, ways in forests:
            inside, outside = [0.0] * len(forest.nodes), [0.0] * len(forest.nodes)
            for number, parts, event in reversed(ways):
                inside[number] += odds[event] * math.prod([inside[part] for part in parts])
            likelihood += repeats * math.log(inside[0])
            outside[0] = float(repeats)  # here, how often each node is expected
            for number, parts, event in ways:
                share = (
                    outside[number]
                    * odds[event]
                    * math.prod([inside[part] for part in parts])
                    / inside[number]
                )
                expected[event] += share
                for part in parts:
                    outside[part] += share
        totals: dict[object, float] = defaultdict(float)
        for event, count in expected.items():
            totals[event[0]] += count
        odds = {event: count / totals[event[0]] for event, count in expected.items()}
    return likelihood


def _events(forest: Forest, words: tuple[str, ...]) -> list[tuple[int, tuple[int, ...], tuple]]:
    """Each way of each node, parents first, with the rule of a probabilistic grammar that it stands for."""
    events: list[tuple[int, tuple[int, ...], tuple]] = []
    for number in forest.order:
        node = forest.nodes[number]
        for _, parts in node.ways:
            body = tuple(forest.nodes[part].category for part in parts) or words[node.start]
            events.append((number, parts, (node.category if number else None, body)))
    return events

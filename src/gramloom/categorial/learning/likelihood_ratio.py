"""Likelihood-ratio tests of changes to a lexicon that no one sentence calls for, but its frequencies do."""

from collections.abc import Iterable, Iterator

import numpy as np

from gramloom.categorial.core.category import Category, functor, is_named
from gramloom.categorial.learning.description_length import Change, Evidence
from gramloom.categorial.learning.likelihood import likelihood

_LEAST_GAIN = 3.0  # nats; chance alone seldom gives this
_LEAST_AMONG_RIVALS = 4.0  # more, since many are tried
_NEAR = 50.0  # nats that a change may lose by the rough score, and still be looked at
_PRICE = 0.5  # the share of a dearer lexicon's extra cost that the corpus must repay
_MOST_FITTED = 30  # rivals, the most promising first; each takes a fit


def closer_fit(evidence: Evidence, changes: Iterable[Change]) -> Change:
    """The best of the `changes` to the language that make the corpus clearly likelier, if any does.

    A simple category often covers the corpus and a little more. The rough score hardly sees the excess, as
    random strings seldom fall in it. With fitted weights, each sentence that might have used it counts.
    """
    rough = [(round(evidence.gain(change, -_NEAR), 6), change) for change in changes]
    near = [change for gain, change in sorted(rough, key=lambda each: -each[0]) if gain > -_NEAR]
    rivals = [change for change in near if not _keeps_language(evidence, change)][:_MOST_FITTED]
    now, found = likelihood(evidence, {}) if rivals else 0.0, []
    for change in rivals:
        # Further entries fit better by themselves, so only what the change gains beyond them counts.
        added = {word: new for word, new in change.items() if len(new) > len(evidence.learned[word])}
        gain = likelihood(evidence, change) - (max(now, likelihood(evidence, added)) if added else now)
        saved = evidence.cost_saved(change) - evidence.cost_saved(added)
        if gain > max(_LEAST_AMONG_RIVALS, -_PRICE * saved):
            found.append((round(gain + evidence.cost_saved(change), 1), change))
    return max(found, key=lambda each: each[0])[1] if found else {}


def further_attachments(evidence: Evidence, word: str) -> Change:
    """`word` with one more modifier, if that leaves the language as it is and makes the corpus likelier.

    Once `with` modifies noun phrases, no string calls for it to modify nouns too. Yet if it does, it follows a
    noun more often than it follows a name.
    """
    for category in _variants(evidence, word):
        change = {word: evidence.learned[word] | {category}}
        if (
            _keeps_language(evidence, change)
            and likelihood(evidence, change) - likelihood(evidence, {}) > _LEAST_GAIN
        ):
            return change
    return {}


def idle_entries(evidence: Evidence, word: str) -> list[Change]:
    """`word` without one of its categories, for each that the corpus is about as likely without."""
    if len(own := evidence.learned[word]) < 2:
        return []
    least, changes = likelihood(evidence, {}) - _LEAST_GAIN, [{word: own - {each}} for each in sorted(own)]
    return [change for change in changes if likelihood(evidence, change) > least]


def _keeps_language(evidence: Evidence, change: Change) -> bool:
    chances = evidence.chances_after(change)
    reach = min(len(chances), len(evidence.chances))
    return np.allclose(chances[:reach], evidence.chances[:reach], rtol=1e-9, atol=0)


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

"""The null model: how likely a random string of words is to parse. The less likely, the more a parse says.

Strings are counted, not derivations, so two lexicons of one language get exactly the same figures.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gramloom.categorial.core.category import Category, fits
from gramloom.categorial.core.combinators import CONJUNCT, State
from gramloom.categorial.parsing.cky import Cell, Combiner

HORIZON = 8  # longer sentences are all treated alike
_MOST_STRINGS = 2_500  # of one length; they are listed, so counting stops at the length that has more
_MOST_CLASSES = 32  # the commonest word classes; the strings grow as a power of their number
_RARE = 0.002  # word classes with a smaller share of the text are left out
_FLOOR = 0.05  # for each word: no sentence counts as less likely than this


class _Language(NamedTuple):
    """A row for each bag of word classes that sentences of up to `reach` words have."""

    reach: int
    bags: np.ndarray
    lengths: np.ndarray
    orders: np.ndarray  # how many sentences have the bag


class NullModel:
    def __init__(self, combiner: Combiner, goals: Sequence[Category]) -> None:
        self._combiner, self._goals = combiner, goals
        self._languages: dict[tuple[Cell, ...], _Language] = {}

    def by_length(self, shares: Mapping[Cell, float]) -> np.ndarray:
        """The chance for 1, 2, ... words, as far as it can be counted, given each word class's share of the text."""
        common = sorted(
            (c for c in shares if shares[c] >= _RARE and c.states), key=lambda c: (-shares[c], c.states)
        )
        classes = tuple(sorted(common[:_MOST_CLASSES], key=id))
        if (language := self._languages.get(classes)) is None:
            if len(self._languages) > 2_000:
                self._languages.clear()
            language = self._languages[classes] = self._enumerate(classes)
        chances = language.orders * np.exp(language.bags @ np.log([shares[cell] for cell in classes]))
        return np.bincount(language.lengths, chances, language.reach + 1)[1:].astype(float)

    def _enumerate(self, classes: tuple[Cell, ...]) -> _Language:
        # By length, and with a character for each word class.
        strings: list[dict[State, set[str]]] = [{}, defaultdict(set)]
        for number, cell in enumerate(classes):
            for state in cell.states:
                strings[1][state].add(chr(number))
        while len(strings) <= HORIZON and (longer := self._extend(strings)) is not None:
            strings.append(longer)
        bags: Counter[str] = Counter()
        for row in strings:
            whole = [
                row[s] for s in row if s[1] != CONJUNCT and any(fits(goal, s[0]) for goal in self._goals)
            ]
            bags.update("".join(sorted(string)) for string in set().union(*whole))
        counts = np.zeros((len(bags), len(classes)))
        for number, bag in enumerate(bags):
            for char in bag:
                counts[number, ord(char)] += 1
        return _Language(
            len(strings) - 1, counts, counts.sum(1).astype(int), np.array(list(bags.values()), float)
        )

    def _extend(self, strings: list[dict[State, set[str]]]) -> dict[State, set[str]] | None:
        """The phrases that are one word longer than any so far, unless they are too many."""
        ways = [
            (state, heads, tails)
            for split in range(1, len(strings))
            for left, heads in strings[split].items()
            for right, tails in strings[-split].items()
            for _, state in self._combiner.steps(left, right)
        ]
        if sum(len(heads) * len(tails) for _, heads, tails in ways) > _MOST_STRINGS:
            return None
        row: dict[State, set[str]] = defaultdict(set)
        for state, heads, tails in ways:
            made = [head + tail for head in heads for tail in tails]
            for each in self._combiner.cell(frozenset([state])).states:
                row[each].update(made)
        return row


def surprise(chances: np.ndarray, reach: int) -> np.ndarray:
    """Minus the log chance for each length from 0 to HORIZON + 1, using `chances` up to `reach` words only."""
    lengths, known = np.arange(1, reach + 1), chances[:reach]
    result = np.full(HORIZON + 2, -np.log(min(1.0, np.sum(known ** (reach / lengths)) + _FLOOR**reach)))
    result[1 : reach + 1] = -np.log(known + _FLOOR**lengths)
    return result

"""An affix model for unknown words, as in the TnT tagger: they are like rare words that end or start the same way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gramloom.categorial.core.category import Category

_LONGEST_ENDING = 5  # letters; longer endings are seldom shared
_TRUST = 6.0  # how many words an ending needs before it counts as much as the shorter ending


class AffixModel:
    def __init__(self, counts: Mapping[str, Mapping[Category, float]], inventory: Sequence[Category]) -> None:
        self._index = {category: number for number, category in enumerate(inventory)}
        self._tallies: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for word, own in counts.items():
            total = sum(own.values())
            for key in ["", *_endings(word), *_beginnings(word)]:
                for category, count in own.items():
                    self._tallies[key][self._index[category]] += count / total / max(total, 1) ** 0.5
        self.prior = self._refine(np.full(len(inventory), 1 / len(inventory)), iter([""]), 1.0)

    def odds(self, word: str) -> np.ndarray:
        """The probability of each category."""
        odds = self._refine(self.prior, _endings(word), _TRUST)
        odds = odds * (self._refine(self.prior, _beginnings(word), _TRUST) / self.prior) ** 0.5
        return odds / odds.sum()

    def _refine(self, odds: np.ndarray, keys: Iterator[str], trust: float) -> np.ndarray:
        for key in keys:
            odds = odds * trust
            for number, weight in self._tallies.get(key, {}).items():
                odds[number] += weight
            odds /= odds.sum()
        return odds


def _shape(word: str) -> str:
    return "".join("0" if char.isdigit() else char for char in word)


def _endings(word: str) -> Iterator[str]:
    if "~" in word or "-" in word:
        yield "compound"
    yield from (f"{_shape(word[-length:])} " for length in range(1, min(len(word), _LONGEST_ENDING) + 1))


def _beginnings(word: str) -> Iterator[str]:
    yield from (f" {_shape(word[:length])}" for length in range(2, min(len(word), _LONGEST_ENDING) + 1))

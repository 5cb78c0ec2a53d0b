"""A trigram hidden Markov model of categories, with Witten-Bell smoothing, and the words around a rare word."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.lexicon import Tagged

_EDGE = None
_LIKELIEST = 5  # categories tried for each neighbour
_TRUST = 1.0  # for each distinct outcome of a context, the weight that the wider context keeps


class TrigramModel:
    def __init__(self, sentences: Iterable[Tagged], inventory: Sequence[Category], prior: np.ndarray) -> None:
        sentences = list(sentences)
        self._index = {category: number for number, category in enumerate(inventory)}
        self._size = len(inventory) + 1  # the last stands for the edge of the sentence
        self._prior = prior
        uses = Counter(word for sentence in sentences for word, _ in sentence)
        self._next: dict[Hashable, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._rows: dict[Hashable, np.ndarray] = {}
        for sentence in sentences:
            edge = self._size - 1
            words = [_EDGE, _EDGE, *(word for word, _ in sentence), _EDGE]
            tags = [edge, edge, *(self._index[category] for _, category in sentence), edge]
            for at in range(2, len(tags)):
                for context in _history(tags[at - 2], tags[at - 1], words[at - 1]):
                    self._next[context][tags[at]] += 1
                if (word := words[at]) is not _EDGE:
                    for context in _surroundings(words, at):
                        self._next[context][tags[at]] += 1 / uses[word] ** 0.5
        self._frequency = self._row(((),))

    def by_words(self, words: Sequence[str], at: int) -> list[np.ndarray]:
        """How much likelier each category is for a rare word, given each of its surroundings."""
        padded, ratios = [_EDGE, _EDGE, *words, _EDGE], []
        for context in _surroundings(padded, at + 2):
            ratios.append(self._blend(np.append(self._prior, 0.0), context)[:-1] / self._prior)
        return ratios

    def by_categories(
        self, words: Sequence[str], options: Sequence[Mapping[Category, float]], at: int
    ) -> np.ndarray:
        """The probability of the sentence for each category of the word at `at`, by a trigram model of categories."""
        edge = self._size - 1
        columns: list[dict[int, float]] = [{edge: 1.0}, {edge: 1.0}]
        for place, own in enumerate(options):
            likeliest = sorted(own, key=lambda category: -own[category])[
                : None if place == at else _LIKELIEST
            ]
            numbers = {self._index[c]: own[c] for c in likeliest if c in self._index}
            columns.append({n: 1.0 if place == at else p / self._frequency[n] for n, p in numbers.items()})
        columns.append({edge: 1.0})
        padded = [_EDGE, _EDGE, *words, _EDGE]
        steps = []
        for place in range(2, len(columns)):
            following, emitted = list(columns[place]), np.array(list(columns[place].values()))
            rows = [
                [self._row(_history(a, b, padded[place - 1]))[following] for b in columns[place - 1]]
                for a in columns[place - 2]
            ]
            steps.append(np.array(rows) * emitted)
        forward, backward = np.ones((1, 1)), np.ones(steps[-1].shape[1:])
        for step in steps[: at + 1]:
            forward = np.einsum("ab,abc->bc", forward / forward.sum(), step)
        for step in reversed(steps[at + 1 :]):
            backward = np.einsum("abc,bc->ab", step, backward / backward.sum())
        ratios = np.zeros(edge)
        ratios[list(columns[at + 2])] = (forward * backward).sum(0)
        ratios /= self._frequency[:-1]
        return ratios / ratios.max()

    def _row(self, contexts: tuple[Hashable, ...]) -> np.ndarray:
        """Each context refines the one before it."""
        while contexts and contexts[-1] not in self._next:
            contexts = contexts[:-1]
        if not contexts:
            return np.full(self._size, 1 / self._size)
        if contexts not in self._rows:
            self._rows[contexts] = self._blend(self._row(contexts[:-1]), contexts[-1])
        return self._rows[contexts]

    def _blend(self, wider: np.ndarray, context: Hashable) -> np.ndarray:
        seen = self._next.get(context, {})
        row = wider * _TRUST * max(len(seen), 1)
        for number, count in seen.items():
            row[number] += count
        return row / row.sum()


def _history(second_last: int, last: int, last_word: str | None) -> tuple[Hashable, ...]:
    return (), (last,), (second_last, last), (second_last, last, last_word)


def _surroundings(words: Sequence[str | None], at: int) -> list[Hashable]:
    """The sentence's second word is often the verb that governs its last."""
    before, after, second = words[at - 1], words[at + 1], words[3] if at != 3 else ""
    return [("before", before), ("after", after), ("second", second, after is _EDGE)]

"""Minimum description length (MDL): the nats that a lexicon saves in describing a corpus.

A sentence that parses saves what it would cost to list as an exception, and more the less likely a random
string is to parse. Each entry and each distinct category costs something to write down. The costs below were
tuned on the lexicons in examples/ccg, except the two that docs/categorial.md holds out.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeAlias

import numpy as np

from gramloom.categorial.core.category import BACKWARD, FORWARD, Category, bare, is_named
from gramloom.categorial.core.lexicon import Lexicon
from gramloom.categorial.io.corpus import Example
from gramloom.categorial.learning.inference_rules import breaks_right_combining
from gramloom.categorial.learning.null_model import HORIZON, NullModel, surprise
from gramloom.categorial.parsing.cky import Cell, Combiner

Change: TypeAlias = Mapping[str, frozenset[Category]]  # the learned categories that some words would have

EXCEPTION = 10.0  # the cost of a sentence that does not parse
_TEMPER = 0.6  # real sentences are not drawn evenly from their language, so chances count for less
_UNKNOWN_WORD = 60.0  # more than any one entry costs, so that a word gets a category if one fits
_NEW_SHAPE, _ENTRY = 2.0, 0.5  # for each unit of complexity
_OTHER_FRAME = 4.0  # a word's categories mostly agree on the first argument
_FEATURES = 1.0  # for a category that adds features to a shape
_FURTHER_ENTRY, _MOST_FURTHER = 0.15, 24.0  # for each sentence, since each is a chance for a slip
_MOST_ABSENCES = 12  # uses of a word, for which what it was never seen to do can count
_MOST_TRIED = 200  # sentences on which a change is judged
_FURTHER_IF_SAMPLED = 70.0  # among that many sentences of one word, the same slip turns up several times
_MOST_REMEMBERED = 300_000  # results in a cache, which is then emptied to bound memory


@cache
def complexity(category: Category) -> float:
    """The preference for simple categories: about one for each atom, and more for shapes that languages avoid."""
    penalty = 3.0 * max(0, _functors_taken(category) - 1) + 1.5 * breaks_right_combining(category)
    return _atoms_written(category) + penalty


def _functors_taken(category: Category) -> int:
    return bool(category.argument.slash) + _functors_taken(category.result) if category.slash else 0


def _atoms_written(category: Category) -> float:
    if not category.slash:
        return 1.0
    if category.is_modifier:
        return _atoms_written(category.result) + (1.4 if is_named(category.result, "S") else 0.8)
    argument = category.argument
    penalty = 3.0 if argument.is_modifier else 1.2 * argument.arity
    if category.result.slash == FORWARD and category.slash == BACKWARD and argument is category.result.result:
        penalty += 2.0  # (X/Y)\X is the modifier (X\X)/Y in disguise
    return _atoms_written(category.result) + _atoms_written(category.argument) + penalty


def _weigh(chances: np.ndarray, reach: int) -> np.ndarray:
    return _TEMPER * surprise(chances, reach)


class Evidence:
    """The lexicon so far, which sentences it parses, and what a change to it would save."""

    def __init__(self, examples: list[Example], known: Lexicon) -> None:
        counts = Counter(examples)
        self.examples, self.repeats = list(counts), list(counts.values())
        self.known, self.combiner = known, Combiner(known.rules.context_free())
        self.uses = Counter(word for example in examples for word in example.words)
        self.holding: dict[str, list[int]] = defaultdict(list)
        for number, example in enumerate(self.examples):
            for word in dict.fromkeys(example.words):
                self.holding[word].append(number)
        self.learned: dict[str, frozenset[Category]] = dict.fromkeys(self.uses, frozenset())
        self.cells = {word: self.combiner.word(known.categories(word)) for word in self.uses}
        self.missing = [len({w for w in example.words if w not in known.words}) for example in self.examples]
        self.users = Counter(entry.category for entry in known.entries)
        self._shapes = Counter(bare(entry.category) for entry in known.entries)
        self._further = min(_FURTHER_ENTRY * len(examples), _MOST_FURTHER)
        held = Counter(word for example in examples for word in set(example.words))
        self._sampled = {word for word, count in held.items() if count > _MOST_TRIED}
        self._tokens = self.uses.total()
        self._class_uses: Counter[Cell] = Counter()
        for word, cell in self.cells.items():
            self._class_uses[cell] += self.uses[word]
        self._null_model = NullModel(self.combiner, known.goals)
        self._verdicts: dict[tuple, bool] = {}
        self._lengths = [min(len(example.words), HORIZON + 1) for example in self.examples]
        self.parsed = [False] * len(self.examples)
        self._parsed_by_length = np.zeros(HORIZON + 2)
        self._reparse(range(len(self.examples)))
        self.chances = self.chances_after({})

    def goals(self, number: int) -> tuple[Category, ...]:
        return self.examples[number].goals or self.known.goals

    def is_unknown(self, word: str) -> bool:
        return not self.cells[word].states

    def within_reach(self, word: str) -> list[int]:
        """The sentences with `word` in which every other word has a category."""
        own = self.is_unknown(word)
        return [number for number in self.holding[word] if self.missing[number] == own]

    def parses(self, number: int, cells: Mapping[str, Cell]) -> bool:
        """Whether a sentence parses when the words in `cells` have those cells."""
        row = tuple([cells.get(word) or self.cells[word] for word in self.examples[number].words])
        key = (row, self.goals(number))
        if (verdict := self._verdicts.get(key)) is None:
            if len(self._verdicts) > _MOST_REMEMBERED:
                self._verdicts.clear()
            verdict = self._verdicts[key] = self.combiner.accepts(*key)
        return verdict

    def gain(self, change: Change, to_beat: float = -np.inf) -> float:
        """What `change` would save. Once that is plainly less than `to_beat`, the figure is only rough."""
        cells, unknown = self.cells_after(change), [word for word in change if self.is_unknown(word)]
        affected = [
            number
            for number in dict.fromkeys(number for word in change for number in self.holding[word])
            if not self.missing[number]
            or self.missing[number] == sum(word in self.examples[number].words for word in unknown)
        ]
        tried, scale = self.sample(affected, _MOST_TRIED)
        only_adds = all(self.learned[word] <= categories for word, categories in change.items())
        only_drops = all(self.learned[word] >= categories for word, categories in change.items())
        saved = self.cost_saved(change)
        worth = (EXCEPTION + _weigh(self.chances, len(self.chances))).tolist()
        # A tighter language can save about a nat for each use of the changed words.
        hope = saved + (0 if only_adds else 1.5 * sum(tried.values()) + 3)
        hope += sum(
            worth[self._lengths[n]] * tried[n] for n in tried if not self.parsed[n] and not only_drops
        )
        won = np.zeros(HORIZON + 2)
        for number in tried:
            if only_adds if self.parsed[number] else only_drops:
                continue
            if hope < to_beat:
                return hope
            parses = self.parses(number, cells)
            hope -= 0 if parses else worth[self._lengths[number]] * tried[number]
            if parses != self.parsed[number]:
                won[self._lengths[number]] += (parses - self.parsed[number]) * tried[number]
        if unknown and not won.any():
            return -np.inf
        if hope < to_beat:
            return hope
        chances = self.chances_after(change)
        reach = min(len(chances), len(self.chances))
        before, after = _weigh(self.chances, reach), _weigh(chances, reach)
        tightening = self._parsed_by_length @ (after - before) / scale
        # A category that takes two functors can mimic any one use of a simpler category, and so explain away
        # every construction that the corpus happens to lack.
        if any(
            _functors_taken(c) > 1 for word, new in change.items() for c in new ^ self.learned[word]
        ) and all(len(new) == (len(self.learned[word]) or word in unknown) for word, new in change.items()):
            tightening *= _MOST_ABSENCES / max(_MOST_ABSENCES, sum(tried.values()))
        return float(saved + won @ (EXCEPTION + after) + tightening)

    def apply(self, change: Change) -> None:
        for word, cell in self.cells_after(change).items():
            self.users.update(change[word])
            self.users.subtract(self.learned[word])
            self._shapes.update(map(bare, change[word]))
            self._shapes.subtract(map(bare, self.learned[word]))
            self._class_uses[self.cells[word]] -= self.uses[word]
            self._class_uses[cell] += self.uses[word]
            if difference := (not cell.states) - self.is_unknown(word):
                for number in self.holding[word]:
                    self.missing[number] += difference
            self.learned[word], self.cells[word] = change[word], cell
        self._reparse({number for word in change for number in self.holding[word]})
        self.chances = self.chances_after({})

    def restore(self, learned: Change) -> None:
        self.apply(
            {word: categories for word, categories in learned.items() if categories != self.learned[word]}
        )

    def totals(self) -> list[float]:
        """All that the lexicon saves, with chances counted up to 1, 2, ... words. Compare at a common reach."""
        cost = -self.cost_saved(dict.fromkeys(self.learned, frozenset()))
        reaches = range(1, len(self.chances) + 1)
        return [
            cost + self._parsed_by_length @ (EXCEPTION + _weigh(self.chances, reach)) for reach in reaches
        ]

    def cells_after(self, change: Change) -> dict[str, Cell]:
        return {
            word: self.combiner.word([*self.known.categories(word), *new]) for word, new in change.items()
        }

    def sample(self, numbers: list[int], most: int) -> tuple[dict[int, float], float]:
        """Sentences with weights, worth at most `most` in all, and how many times more `numbers` are worth."""
        scale = max(1.0, sum(self.repeats[number] for number in numbers) / most)
        stride = math.ceil(len(numbers) / most) or 1
        # A much repeated sentence is always taken, or the luck of the draw would decide.
        weights = {n: self.repeats[n] / scale for n in numbers if self.repeats[n] >= stride}
        rest = [number for number in numbers if number not in weights]
        return weights | {number: self.repeats[number] * stride / scale for number in rest[::stride]}, scale

    def _reparse(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            parses = not self.missing[number] and self.parses(number, {})
            if parses != self.parsed[number]:
                self._parsed_by_length[self._lengths[number]] += (
                    parses - self.parsed[number]
                ) * self.repeats[number]
                self.parsed[number] = parses

    def chances_after(self, change: Change) -> np.ndarray:
        uses = dict(self._class_uses)
        for word, cell in self.cells_after(change).items():
            uses[self.cells[word]] -= self.uses[word]
            uses[cell] = uses.get(cell, 0) + self.uses[word]
        return self._null_model.by_length(
            {cell: count / self._tokens for cell, count in uses.items() if count}
        )

    def cost_saved(self, change: Change) -> float:
        users: Counter[Category] = Counter()
        saved = 0.0
        for word, categories in change.items():
            saved += self._word_cost(word, self.learned[word]) - self._word_cost(word, categories)
            users.update(categories)
            users.subtract(self.learned[word])
        shapes: Counter[Category] = Counter()
        for category, difference in sorted(users.items()):
            in_use = self.users[category]
            shapes[bare(category)] += difference
            # The more words have a category, the less it takes to name it.
            saved += math.lgamma(max(in_use + difference, 1)) - math.lgamma(max(in_use, 1))
            if category is not bare(category):
                saved += _FEATURES * ((in_use > 0) - (in_use + difference > 0))
        for shape, difference in shapes.items():
            in_use = self._shapes[shape]
            saved += _NEW_SHAPE * complexity(shape) * ((in_use > 0) - (in_use + difference > 0))
        return saved

    def _word_cost(self, word: str, categories: frozenset[Category]) -> float:
        further = _FURTHER_IF_SAMPLED if word in self._sampled else self._further
        written = _ENTRY * sum(sorted(map(complexity, categories)))
        written += _OTHER_FRAME * max(0, len({(c.slash, c.argument) for c in categories}) - 1)
        if word in self.known.words:  # the user has spoken, so it takes more to add to these
            return written + len(categories) * (further + 8.0)
        return written + (len(categories) - 1) * further if categories else _UNKNOWN_WORD

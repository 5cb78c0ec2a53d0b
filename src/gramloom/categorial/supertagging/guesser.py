"""Guessing the category of an unknown word: a log-linear mix of the chart, its affixes and its context."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from gramloom.categorial.core.category import Category, read_category
from gramloom.categorial.core.lexicon import Lexicon, Tagged
from gramloom.categorial.core.words import STOPS, Sentence, split_words
from gramloom.categorial.learning.description_length import complexity
from gramloom.categorial.learning.inference_rules import Inference
from gramloom.categorial.parsing.cky import Combiner
from gramloom.categorial.parsing.forest import Forest
from gramloom.categorial.supertagging.affixes import AffixModel
from gramloom.categorial.supertagging.trigram_hmm import TrigramModel
from gramloom.errors import GramloomError, LimitError

MAX_GUESSED_WORDS = 60
_MOST_TRIED, _MOST_TRIED_ELSEWHERE = 40, 6  # categories for the word in question, and for other unknown words
_MOST_OTHERS = 3  # unknown words beside the one in question, for which new categories are inferred
_STOPS = tuple(STOPS)
_RARE_USE = 0.01  # a known word's category is not tried below this share of its commonest
_NO_PARSE = 0.01  # the odds left to a category that gives no parse, as real lexicons have gaps
_LARGE_INVENTORY = 40  # with this many categories, a new word is unlikely to need a new one

# The weight of each clue's logarithm, in the order of `Guesser.clues`. benchmarks/ccg_treebank.py fits them.
WEIGHTS_ALONE = (0.13, 0.47, 0.9, 0.19)
WEIGHTS_TAGGED = (0.28, 0.35, 0.45, 0.13, 0.24, 0.19, 0.26, 0.44)


class Guess(NamedTuple):
    """`parses` says whether the sentence has a parse with this category.

    Attributes:
        category: Its category.
        probability: Its share among the guesses.
    """

    category: Category
    probability: float
    parses: bool


class Guesser:
    """Ranks by the chart, the lexicon's weights and the word's spelling, and by its neighbours given `tagged`.

    Args:
        lexicon: The lexicon.
    """

    def __init__(self, lexicon: Lexicon, tagged: Iterable[Tagged] = ()) -> None:
        self.lexicon = lexicon
        sentences = [_without_stops(sentence) for sentence in tagged]
        self._counts: dict[str, dict[Category, float]] = defaultdict(lambda: defaultdict(float))
        for entry in lexicon.entries:
            self._counts[entry.word.lower()][entry.category] += entry.weight
        listed = set(self._counts)
        for word, category in chain.from_iterable(sentences):
            if word not in listed:
                self._counts[word][category] += 1
        used = {category for sentence in sentences for _, category in sentence}
        self.inventory = sorted(used.union(*self._counts.values()))
        self._spelling = AffixModel(self._counts, self.inventory)
        self._neighbours = (
            TrigramModel(sentences, self.inventory, self._spelling.prior) if sentences else None
        )
        rules = lexicon.rules
        # A treebank's words have so many categories that type raising would let almost anything parse.
        self._combiner = Combiner(
            rules.choose("coordination, crossed, treebank") if "treebank" in rules.names else rules
        )

    def guess(self, sentence: Sentence, word: str | None = None) -> list[Guess]:
        """Categories for `word`, or for the sentence's first unknown word, from the likeliest down."""
        words, at = self.locate(sentence, word)
        clues, parses = self.clues(words, at)
        scores = np.array(WEIGHTS_TAGGED if self._neighbours else WEIGHTS_ALONE) @ clues
        odds = {
            c: (float(p), bool(fit))
            for c, p, fit in zip(self.inventory, np.exp(scores - scores.max()), parses)
        }
        if len(self.inventory) < _LARGE_INVENTORY:
            # A small lexicon is a grammar to be trusted: only what parses will do, whether it is listed or not.
            odds = {category: each for category, each in odds.items() if each[1]}
            share = 0.1 * sum(p for p, _ in odds.values()) or 1.0
            inferred = {
                c: np.exp(-2 * complexity(c)) for c in sorted(self._inferred(words, at) - odds.keys())
            }
            odds |= {c: (float(share * p / sum(inferred.values())), True) for c, p in inferred.items()}
        total = sum(p for p, _ in odds.values())
        guesses = [Guess(category, p / total, fit) for category, (p, fit) in odds.items()]
        return sorted(guesses, key=lambda guess: (-round(guess.probability, 12), guess.category))

    def unknown_words(self, sentence: Sentence) -> list[str]:
        return list(dict.fromkeys(w for w in self._split(sentence) if w.lower() not in self._counts))

    def locate(self, sentence: Sentence, word: str | None = None) -> tuple[list[str], int]:
        """The sentence's words in lower case, and the place of the one in question."""
        words = [each.lower() for each in self._split(sentence)]
        if len(words) > MAX_GUESSED_WORDS:
            raise LimitError(
                f"the sentence has more than {MAX_GUESSED_WORDS} words; give the word's own clause"
            )
        if word is None and not (word := next(iter(self.unknown_words(sentence)), None)):
            raise GramloomError("the lexicon has every word of the sentence; name the word to guess")
        if word.lower() not in words:
            raise GramloomError(f"'{word}' is not in the sentence; name one of its words")
        return words, words.index(word.lower())

    def clues(self, words: list[str], at: int) -> tuple[np.ndarray, np.ndarray]:
        """A row of logarithms for each clue, with a column for each category; and which categories give a parse."""
        spelling = self._spelling.odds(words[at])
        options = [self._options(word, place == at) for place, word in enumerate(words)]
        for place, category in self._needed_elsewhere(words, at).items():
            options[place][category] = 1.0
        options[at] = dict.fromkeys(options[at], 1.0)
        chart = self._combiner.chart(
            [self._combiner.word(own, place == 0) for place, own in enumerate(options)]
        )
        rows = [self._spelling.prior, spelling]
        for goals in self.lexicon.goals[:1], self.lexicon.goals:
            shares = Forest(self._combiner, chart, goals, options).shares()[at]
            fit = np.array([shares.get(category, 0.0) for category in self.inventory])
            rows.append(fit / (fit.max() or 1.0) + _NO_PARSE)
        if self._neighbours:
            rows.append(self._neighbours.by_categories(words, options, at) + 1e-6)
            rows += self._neighbours.by_words(words, at)
        return np.log(rows), fit > 0

    def _split(self, sentence: Sentence) -> tuple[str, ...]:
        words = split_words(sentence, self.lexicon.words)
        if "treebank" in self.lexicon.rules.names:
            return tuple(word for word in words if word not in _STOPS)
        return words

    def _options(self, word: str, in_question: bool) -> dict[Category, float]:
        if word in self._counts and not in_question:
            total = sum(self._counts[word].values())
            shares = {category: count / total for category, count in self._counts[word].items()}
            return {category: p for category, p in shares.items() if p >= _RARE_USE * max(shares.values())}
        odds = self._spelling.odds(word)
        many = in_question or len(self.inventory) < _LARGE_INVENTORY
        likeliest = np.argsort(-odds, kind="stable")[: _MOST_TRIED if many else _MOST_TRIED_ELSEWHERE]
        return {self.inventory[number]: float(odds[number]) for number in likeliest}

    def _inferred(self, words: list[str], at: int) -> set[Category]:
        cells = [self._combiner.word(self._options(word, False)) for word in words]
        found = Inference(self._combiner).candidates(cells, at, self.lexicon.goals)
        return {read_category(category.text) for category in found}  # without type raising's hidden features

    def _needed_elsewhere(self, words: list[str], at: int) -> dict[int, Category]:
        """Where some unknown word must have a new category, the simplest such, unless the word at `at` has it."""
        others = [place for place, word in enumerate(words) if word not in self._counts and place != at]
        if not 0 < len(others) <= _MOST_OTHERS or len(self.inventory) >= _LARGE_INVENTORY:
            return {}
        found = [
            (place, category) for place in [at, *others] for category in sorted(self._inferred(words, place))
        ]
        if not found or any(category in self.inventory for _, category in found):
            return {}
        place, category = min(found, key=lambda each: complexity(each[1]))
        return {} if place == at else {place: category}


def _without_stops(sentence: Tagged) -> Tagged:
    return tuple((word.lower(), c) for word, c in sentence if word not in _STOPS)

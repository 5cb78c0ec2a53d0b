"""Explanations: the rule, support and example of each learned entry, and why a sentence does not parse."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.lexicon import Lexicon
from gramloom.categorial.io.corpus import Example
from gramloom.categorial.learning.inference_rules import name_rule
from gramloom.categorial.parsing.cky import MAX_WORDS, Combiner
from gramloom.categorial.parsing.forest import Forest
from gramloom.categorial.parsing.parser import CCGParser, build_derivation
from gramloom.errors import NOWHERE, Place

_NO_PARSE = "no parse"

_Weights = list[dict[Category, float]]  # for each word of a sentence


class Finding(NamedTuple):
    """A learned entry. `support` counts the sentences that have a parse with it.

    Attributes:
        word: The word.
        category: Its category.
        rule: The rule of inference that suggested it.
        example: A sentence that has it.
    """

    word: str
    category: Category
    rule: str
    support: int
    example: str


class Unexplained(NamedTuple):
    """A sentence that the learned lexicon does not parse.

    Attributes:
        sentence: The sentence.
        reason: Why it has no parse.
        place: Where it was read.
    """

    sentence: str
    reason: str
    place: Place = NOWHERE


class Explanations:
    """Each sentence is added with the number of times that it occurs."""

    def __init__(self, known: Lexicon, learned: Mapping[str, Iterable[Category]]) -> None:
        self._known, self._learned = known, {word: sorted(own) for word, own in learned.items()}
        self._combiner = Combiner(known.rules.context_free())
        self._options = cache(self._categories)
        self._support: Counter[tuple[str, Category]] = Counter()
        self._clearest: dict[tuple[str, Category], tuple[tuple[bool, int], Example, int]] = {}
        self._shares: dict[tuple, _Weights] = {}
        self._reasons: dict[Example, str] = {}

    def add(self, example: Example, repeats: int) -> None:
        words = example.words
        if len(words) > MAX_WORDS:
            self._reasons[example] = f"more than {MAX_WORDS} words"
        elif unknown := [word for word in dict.fromkeys(words) if not self._options(word)]:
            self._reasons[example] = f"no category found for {', '.join(unknown)}"
        else:
            if (key := (example.goals, *map(self._options, words))) not in self._shares:
                self._shares[key] = self._forest(example, map(self._options, words)).shares()
            if not (shares := self._shares[key])[0]:
                self._reasons[example] = _NO_PARSE
            used = {(words[at], category): at for at, found in enumerate(shares) for category in found}
            for entry, at in used.items():
                self._support[entry] += repeats
                rank = (len(shares[at]) > 1, len(words))
                if entry not in self._clearest or rank < self._clearest[entry][0]:
                    self._clearest[entry] = rank, example, at

    def findings(self) -> tuple[Finding, ...]:
        """The learned entries that some sentence uses, each with its shortest clear example."""
        findings = []
        for word, category in sorted(self._clearest):
            if category in self._learned.get(word, ()):
                _, example, at = self._clearest[word, category]
                options = [
                    (category,) if n == at else self._options(each) for n, each in enumerate(example.words)
                ]
                derivation = build_derivation(next(self._forest(example, options).ranked())[1], example.words)
                support = self._support[word, category]
                findings.append(Finding(word, category, name_rule(derivation, at), support, str(example)))
        return tuple(findings)

    def unexplained(self, examples: Iterable[Example], lexicon: Lexicon) -> tuple[Unexplained, ...]:
        """The lexicon's other rules, such as composition, may parse what application does not."""
        parser = cache(lambda goals: CCGParser(replace(lexicon, goals=goals or lexicon.goals)))
        reasons = {
            example: reason
            for example, reason in self._reasons.items()
            if reason != _NO_PARSE or not parser(example.goals).accepts(example.words)
        }
        return tuple(
            Unexplained(str(each), reasons[each], each.place) for each in examples if each in reasons
        )

    def _categories(self, word: str) -> tuple[Category, ...]:
        return tuple(dict.fromkeys([*self._known.categories(word), *self._learned.get(word, ())]))

    def _forest(self, example: Example, options: Iterable[tuple[Category, ...]]) -> Forest:
        weights = [dict.fromkeys(own, 1.0) for own in options]
        chart = self._combiner.chart([self._combiner.word(own, at == 0) for at, own in enumerate(weights)])
        return Forest(self._combiner, chart, example.goals or self._known.goals, weights)

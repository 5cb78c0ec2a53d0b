"""Parsing sentences with a lexicon."""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from gramloom.categorial.core import semantics
from gramloom.categorial.core.category import VARIABLE, Category
from gramloom.categorial.core.combinators import Rules
from gramloom.categorial.core.lexicon import Entry, Lexicon
from gramloom.categorial.core.words import Sentence, split_words
from gramloom.categorial.parsing.cky import Cell, Chart, Combiner
from gramloom.categorial.parsing.derivation import Derivation, to_svg
from gramloom.categorial.parsing.forest import Forest, Node
from gramloom.errors import ParseError

_CONNECTIVES = {"and": "&", "or": "|"}
_SHOWN_IN_NOTEBOOKS = 3

# What a combiner works out depends on the rules alone, so a new parser need not start afresh.
_combiner_for = lru_cache(maxsize=4)(Combiner)


class Piece(NamedTuple):
    """A stretch of a rejected sentence that is a phrase.

    Attributes:
        words: Its words.
        categories: The categories that it can have.
    """

    words: tuple[str, ...]
    categories: tuple[Category, ...]

    def __str__(self) -> str:
        return f"{' '.join(self.words)} := {' or '.join(map(str, self.categories[:5]))}"


class NoParseError(ParseError):
    """Either some words are `unknown`, or `pieces` are the fewest phrases that cover the sentence.

    Args:
        message: The cause, and what to do.
        position: As in `ParseError`.
    """

    def __init__(
        self, message: str, position: int = 0, unknown: tuple[str, ...] = (), pieces: tuple[Piece, ...] = ()
    ) -> None:
        super().__init__(message, position)
        self.unknown = unknown
        self.pieces = pieces

    def to_json(self) -> dict[str, Any]:
        pieces = [{"words": words, "categories": list(map(str, found))} for words, found in self.pieces]
        return {"accepted": False, "parses": 0, "unknown": self.unknown, "pieces": pieces}


def rejection(pieces: tuple[Piece, ...], goals: Sequence[Category]) -> NoParseError:
    message = f"the words do not make {' or '.join(map(str, goals))}. The largest pieces are:"
    return NoParseError("\n  ".join([message, *map(str, pieces)]), len(pieces[0].words), pieces=pieces)


class CCGParser:
    """`rules` replaces the lexicon's own, as `Rules` or as names such as "application" or "+crossed".

    Args:
        lexicon: The lexicon.
    """

    def __init__(self, lexicon: Lexicon, rules: Rules | str | None = None) -> None:
        self.lexicon = lexicon
        self.rules = lexicon.rules.choose(rules) if isinstance(rules, str) else rules or lexicon.rules
        self._combiner = _combiner_for(self.rules)
        self._has_semantics = any(entry.semantics for entry in lexicon.entries)

    def accepts(self, sentence: Sentence) -> bool:
        words = split_words(sentence, self.lexicon.words)
        return self._combiner.accepts(self._cells(words), self.lexicon.goals)

    def parse(self, sentence: Sentence) -> "Parses":
        """All readings of a sentence. Raises `NoParseError` where it has none."""
        words = split_words(sentence, self.lexicon.words)
        if not words:
            raise NoParseError("the sentence is empty")
        chart = self._combiner.chart(self._cells(words))
        if unknown := tuple(dict.fromkeys(word for word in words if word not in self.lexicon.words)):
            names = ", ".join(map(self._with_suggestion, unknown[:10]))
            raise NoParseError(f"the lexicon does not have {names}", words.index(unknown[0]), unknown)
        if len(words) not in chart[0] or not chart[0][len(words)].reaching(self.lexicon.goals):
            raise rejection(_largest_pieces(words, chart), self.lexicon.goals)
        return Parses(self, words, chart)

    def _cells(self, words: tuple[str, ...]) -> list[Cell]:
        return [self._combiner.word(self.lexicon.categories(word), at == 0) for at, word in enumerate(words)]

    def _with_suggestion(self, word: str) -> str:
        close = [each for each in self.lexicon.words if each.casefold() == word.casefold()]
        close = close or get_close_matches(word[:100], self.lexicon.words, 1, 0.75)
        return f"'{word}'" + (f" (it has '{close[0]}')" if close else "")


class Parses:
    """The readings of one sentence. Iterating gives them from the heaviest down, and makes each on demand.

    Args:
        parser: The parser that made them.
        words: The sentence's words.
        chart: Its filled chart.
    """

    def __init__(self, parser: CCGParser, words: tuple[str, ...], chart: Chart) -> None:
        self.words = words
        self._parser, self._chart = parser, chart
        self._senses = [_senses(parser.lexicon.words[word]) for word in words]

    @cached_property
    def count(self) -> int:
        return self._forest.count([{c: len(each) for c, each in word.items()} for word in self._senses])

    @property
    def best(self) -> Derivation:
        return next(iter(self))

    def top(self, most: int) -> list[Derivation]:
        return list(itertools.islice(self, most))

    @cached_property
    def _forest(self) -> Forest:
        weights = [{category: each[0][0] for category, each in word.items()} for word in self._senses]
        return Forest(self._parser._combiner, self._chart, self._parser.lexicon.goals, weights)

    def __iter__(self) -> Iterator[Derivation]:
        # The forest ranks parses by each category's heaviest sense; lighter senses wait their turn here.
        ranked, order = self._forest.ranked(), itertools.count()
        waiting: list[tuple[float, int, list, tuple[int, ...], int]] = []

        def draw() -> None:
            for weight, steps in itertools.islice(ranked, 1):
                heapq.heappush(waiting, (-weight, next(order), steps, (0,) * len(self.words), 0))

        draw()
        while waiting:
            loss, _, steps, choice, changed = heapq.heappop(waiting)
            senses = [self._senses[node.start][node.category] for node, _, parts in steps if not parts]
            terms = [self._term(each[k][1]) for each, k in zip(senses, choice) if self._parser._has_semantics]
            yield replace(build_derivation(steps, self.words, terms), log_weight=-loss)
            if not any(choice):
                draw()
            for at in range(changed, len(choice)):
                if (k := choice[at] + 1) < len(senses[at]):
                    lost = loss + math.log(senses[at][k - 1][0] / senses[at][k][0])
                    heapq.heappush(
                        waiting, (lost, next(order), steps, (*choice[:at], k, *choice[at + 1 :]), at)
                    )

    def _term(self, entry: Entry) -> semantics.Term:
        if entry.semantics:
            return semantics.read_term(entry.semantics)
        conjoins = self._parser.rules.conjoins(entry.category) or entry.category.argument is VARIABLE
        return _CONNECTIVES.get(entry.word, entry.word) if conjoins else entry.word

    def _repr_svg_(self) -> str:
        return to_svg(self.top(_SHOWN_IN_NOTEBOOKS))

    def __repr__(self) -> str:
        return f"{self.best}\nreadings: {self.count}"


def build_derivation(
    steps: list[tuple[Node, str, int]], words: tuple[str, ...], terms: Sequence[semantics.Term] = ()
) -> Derivation:
    """One of a forest's ranked parses. `terms` holds the words' meanings, if they have any."""
    made: list[Derivation] = []
    for node, rule, count in reversed(steps):
        parts, term = tuple(made.pop() for _ in range(count)), terms[node.start] if terms else None
        if terms and parts:
            term = semantics.combine(rule, [part.term for part in parts], parts[-1].category.arity)
        made.append(Derivation(node.category, words[node.start : node.end], node.start, rule, parts, term))
    return made[0]


def _senses(entries: list[Entry]) -> dict[Category, list[tuple[float, Entry]]]:
    """A word's entries by category, heaviest first, with their share of the word's weight."""
    total, senses = sum(entry.weight for entry in entries), dict[Category, list[tuple[float, Entry]]]()
    for entry in sorted(entries, key=lambda entry: -entry.weight):
        senses.setdefault(entry.category, []).append((max(entry.weight / total, 1e-300), entry))
    return senses


def _largest_pieces(words: tuple[str, ...], chart: Chart) -> tuple[Piece, ...]:
    def rank(cover: tuple[Piece, ...]) -> tuple[int, int]:
        return len(cover), sum(min(category.size for category in piece.categories) for piece in cover)

    covers: dict[int, tuple[Piece, ...]] = {len(words): ()}
    for start in reversed(range(len(words))):
        cells = [(end, cell) for end, cell in reversed(chart[start].items()) if cell.categories]
        covers[start] = min(
            ((Piece(words[start:end], c.categories), *covers[end]) for end, c in cells), key=rank
        )
    return covers[0]

"""Where two grammars differ. Equivalence is undecidable, so the answer says how far the search went."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from random import Random
from typing import Any

import numpy as np

from gramloom.errors import GramloomError, LimitError
from gramloom.grammar.analysis import longest
from gramloom.grammar.flat import Text
from gramloom.grammar.model import CharClass, Grammar, Literal, Symbol
from gramloom.grammar.plain import PlainGrammar
from gramloom.grammar.rewriting import map_symbols
from gramloom.parsing.covering import cover, shortest_uses
from gramloom.parsing.enumeration import shortest
from gramloom.parsing.limits import MAX_CHOSEN_LENGTH, checked_lengths
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample
from gramloom.parsing.spelling import Speller

MAX_LISTED = 1_000_000
_MARGIN = 40  # tokens past the shortest sentence, by default
_LISTING_WORK = 200_000  # sentences listed times grammar symbols, by default
_LISTABLE = 300  # a language whose shortest sentence is longer is only probed
_SHRINKABLE = 60  # tokens; shrinking tries every run of them, which is quadratic
_SPELLINGS = 5  # of each probe, where there is a lexer


@dataclass(frozen=True)
class Comparison:
    """`only_first` and `only_second` hold the shortest strings found that just one grammar accepts.

    Every string of up to `exhaustive` tokens was checked; infinity means every string, and -1
    is for different lexers, whose tokens cannot be listed alike. `precision` is the share
    of the first grammar's samples that the second accepts, and `recall` the reverse.

    Attributes:
        samples: How many random sentences were asked for.
        sample_lengths: Their least and greatest length.
    """

    only_first: tuple[str, ...]
    only_second: tuple[str, ...]
    exhaustive: float
    precision: float | None
    recall: float | None
    samples: int
    sample_lengths: tuple[int, int]

    @property
    def differ(self) -> bool:
        return bool(self.only_first or self.only_second)

    @property
    def equal(self) -> bool:
        """Whether the languages are proven equal, which is more than finding no difference."""
        return not self.differ and self.exhaustive == math.inf

    def to_json(self) -> dict[str, Any]:
        exhaustive = None if self.exhaustive == math.inf else self.exhaustive
        return {"differ": self.differ, "equal": self.equal} | vars(self) | {"exhaustive": exhaustive}


def compare(
    first: Grammar,
    second: Grammar,
    *,
    examples: int = 5,
    samples: int = 1_000,
    length: tuple[int, int] | None = None,
    max_strings: int | None = None,
    seed: int = 0,
) -> Comparison:
    """Look for strings that only one of two grammars accepts, taking the second as the reference.

    Each language is listed shortest first, for up to `max_strings` sentences, and then probed with sentences
    that use every rule and with `samples` random ones. `length` is the samples' range, and ends the listing.

    Args:
        first: The grammar to judge.
        second: The reference.
        examples: How many strings to give for each side.
        seed: The seed of every random choice.
    """
    if examples < 1 or samples < 0 or (max_strings is not None and max_strings < 1):
        raise GramloomError("ask for at least 1 example, at least 1 listed string, and 0 or more samples")
    if max_strings and max_strings > MAX_LISTED:
        raise LimitError(f"cannot list {max_strings:,} sentences; ask for at most {MAX_LISTED:,}")
    parsers = Parser(first), Parser(second)
    plains = [parser.plain for parser in parsers]
    least = [int(plain.shortest[0][0]) for plain in plains]
    usual = min(*least, MAX_CHOSEN_LENGTH), min(max(least) + _MARGIN, MAX_CHOSEN_LENGTH)
    low, high = checked_lengths(usual if length is None else length)
    size = max(sum(len(rule.body) + 1 for rule in plain.rules) for plain in plains)
    max_strings = max_strings or min(max(_LISTING_WORK // size, 100), 20_000)
    stand_ins, by_token = _stand_ins(plains), _compare_by_token(plains)
    sides = [
        _LexedSide(own, other) if own.grammar.lexer else _Side(own, other, by_token)
        for own, other in (parsers, parsers[::-1])
    ]
    reach = min(side.list_sentences(stand_ins, max_strings, high, examples) for side in sides)
    shares = [side.sample_sentences(samples, (low, high), seed) for side in sides]
    if not _same_tokens(*parsers):
        reach = -1
    if first == second:
        reach = math.inf
    only_first, only_second = (side.shortest_found(examples, reach, seed) for side in sides)
    return Comparison(only_first, only_second, reach, shares[0], shares[1], samples, (low, high))


class _Side:
    """The search for sentences of one grammar that the other rejects."""

    def __init__(self, own: Parser, other: Parser, by_token: bool) -> None:
        self.own, self.other, self.by_token = own, other, by_token
        self.found: set[str] = set()

    def size(self, text: str) -> int:
        return len(self.own.tokens(text))

    def check(self, sentences: Sequence[str]) -> list[str]:
        texts: Sequence[Text] = (
            [tuple(self.own.plain.split(s)) for s in sentences] if self.by_token else sentences
        )
        rejected = [text for text, valid in zip(sentences, self.other.accepts_all(texts)) if not valid]
        self.found.update(rejected)
        return rejected

    def list_sentences(self, stand_ins: Sequence[str], most: int, high: int, enough: int) -> float:
        """Check sentences in order, and return the length up to which none was left out."""
        if (least := self.own.plain.shortest[0][0]) > _LISTABLE:
            return least - 1
        grammar = map_symbols(self.own.grammar, lambda symbol: _narrowed(symbol, stand_ins))
        for n in sorted({min(200, most), most}):
            sentences = shortest(grammar, n, high)
            if len(self.check(sentences)) >= enough or len(sentences) < n:
                break
        if len(sentences) == n:
            return self.size(sentences[-1]) - 1
        return math.inf if longest(self.own.plain) <= high else high

    def sample_sentences(self, n: int, length: tuple[int, int], seed: int) -> float | None:
        """The share of random sentences that the other grammar accepts, if there are any of that length."""
        try:
            sentences = sample(self.own.grammar, n, seed, length=length, weighted=True)
        except LimitError:
            raise
        except GramloomError:
            return None
        return 1 - len(self.check(sentences)) / n if n else None

    def shortest_found(self, n: int, reach: float, seed: int) -> tuple[str, ...]:
        if len(self.found) < n or min(map(self.size, self.found)) > reach:
            self.check(self.probes(seed))
        while self.found and reach < self.size(best := self.ordered()[0]) <= _SHRINKABLE:
            texts = [text for text in self.cuts(best) if self.size(text) < self.size(best)]
            if not self.check(list(compress(texts, self.own.accepts_all(texts)))):
                break
        return tuple(self.ordered()[:n])

    def probes(self, seed: int) -> list[str]:
        return _uses_of_rules(self.own, seed)

    def cuts(self, text: str) -> set[str]:
        """`text` with each run of tokens left out."""
        tokens = tuple(self.own.plain.split(text))
        spans = combinations(range(len(tokens) + 1), 2)
        return {self.own.plain.join(tokens[:begin] + tokens[end:]) for begin, end in spans}

    def ordered(self) -> list[str]:
        return sorted(self.found, key=lambda text: (self.size(text), text))


class _LexedSide(_Side):
    def __init__(self, own: Parser, other: Parser) -> None:
        super().__init__(own, other, by_token=False)
        self.speller = Speller(own.grammar)

    def probes(self, seed: int) -> list[str]:
        """Also with tokens drawn from their whole patterns, and with each kind of skipped token."""
        lexer = self.speller.lexer
        wide = replace(lexer, rules=tuple(replace(rule, sample=None) for rule in lexer.rules))
        speller, random = Speller(replace(self.own.grammar, lexer=wide)), Random(seed)
        sentences = _uses_of_rules(speller.kind_parser, seed)
        texts = self.speller.spell_all(sentences, seed, briefly=True)
        for first in texts[-1:]:
            for rule in lexer.rules:
                if rule.role == "skip":
                    skipped = [speller.unlexer.spell(rule.pattern, random) for _ in range(_SPELLINGS)]
                    texts += [text for part in skipped for text in (first + part, part + first)]
        texts += speller.spell_all(sentences * _SPELLINGS, seed)
        return list(compress(texts, self.own.accepts_all(texts)))

    def cuts(self, text: str) -> set[str]:
        bounds = [*self.speller.scanner.scan(text).starts.tolist(), len(text)]
        return {text[:begin] + text[end:] for begin, end in combinations(bounds, 2)}


def _uses_of_rules(parser: Parser, seed: int) -> list[str]:
    uses = shortest_uses(parser.plain) if len(parser.plain.rules) <= _LISTING_WORK // 100 else ()
    return [*cover(parser.grammar, seed), *(parser.plain.join(tokens) for _, tokens in uses)]


def _same_tokens(first: Parser, second: Parser) -> bool:
    """Whether listing sequences of tokens covers every text of both."""
    if not first.lexed or not second.lexed:
        return not first.lexed and not second.lexed
    one, other = first.lexed.scanner, second.lexed.scanner
    return one.lexer == other.lexer and one.kinds == other.kinds and not one.also_counts_as


def _compare_by_token(plains: Sequence[PlainGrammar]) -> bool:
    """Whether one grammar's words are the other's characters, so that "a b" there means "ab" here."""
    if any(plain.lexer for plain in plains):
        return False
    return plains[0].tokens != plains[1].tokens and all(
        all(len(token) == 1 and token != " " for token in plain.split(symbol.text))
        if isinstance(symbol, Literal)
        else " " not in symbol
        for plain in plains
        for symbol in plain.terminals
    )


def _stand_ins(plains: Sequence[PlainGrammar]) -> list[str]:
    """One character out of each set that neither grammar can tell apart. Listing the others adds nothing."""
    terminals = {symbol for plain in plains for symbol in plain.terminals}
    spelled = {ord(char) for symbol in terminals if isinstance(symbol, Literal) for char in symbol.text}
    classes = [symbol.ranges for symbol in terminals if isinstance(symbol, CharClass)]
    bounds = [np.array([(low, high + 1) for low, high in ranges]).ravel() for ranges in classes]
    cuts = {*range(33, 127), *spelled, *(code + 1 for code in spelled)}.union(*(b.tolist() for b in bounds))
    codes = sorted(cuts, key=lambda code: (not 33 <= code < 127, code))
    inside = [(np.searchsorted(each, codes, side="right") % 2).tolist() for each in bounds]
    chosen: dict[object, int] = {}
    for code, *memberships in zip(codes, *inside):
        if any(memberships):
            chosen.setdefault(code if code in spelled else tuple(memberships), code)
    return [chr(code) for code in chosen.values()]


def _narrowed(symbol: Symbol, stand_ins: Sequence[str]) -> Symbol:
    return (
        CharClass.of_chars(c for c in stand_ins if c in symbol) if isinstance(symbol, CharClass) else symbol
    )

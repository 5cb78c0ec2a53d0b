"""A language's sentences in order, shortest first."""

import heapq
from collections.abc import Iterable
from itertools import groupby, islice

from gramloom.errors import GramloomError, LimitError
from gramloom.grammar.analysis import checked, longest
from gramloom.grammar.model import CharClass, Grammar, Literal
from gramloom.grammar.plain import PlainGrammar
from gramloom.parsing.limits import MAX_CHOSEN_LENGTH, require_short_sentence

_SPARE = 10  # times as many sentences are listed if some have no text that reads back as them

# The first strings of each length, sorted. Lengths that have none are left out.
Strings = dict[int, list[str]]


def shortest(grammar: Grammar, n: int, max_length: int | None = None) -> list[str]:
    """The first `n` distinct sentences, by length and then by code point. A finite language may give fewer.

    With a lexer, they are distinct sequences of tokens, and each token has one short spelling.

    Args:
        grammar: The grammar.
        max_length: Give no sentence of more tokens.
    """
    if n < 0:
        raise GramloomError(f"cannot list {n} sentences; ask for 0 or more")
    if grammar.lexer:
        from gramloom.parsing.spelling import Speller  # it imports Numba, which `show` need not wait for

        speller = Speller(grammar)
        for tried in (n, n * _SPARE + _SPARE):
            sentences = shortest(speller.over_kinds, tried, max_length)
            texts = speller.spell_all(sentences, 0, briefly=True)
            if len(texts) >= n or len(sentences) < tried:
                break
        return texts[:n]
    plain = checked(grammar)
    require_short_sentence(plain)
    last = longest(plain) if max_length is None else min(longest(plain), max_length)
    table = _Table(plain, n)
    sentences = []
    length = 0
    while len(sentences) < n and length <= last:
        if max(length, plain.shortest[0][0]) > MAX_CHOSEN_LENGTH:
            raise LimitError(
                f"listing stops at {MAX_CHOSEN_LENGTH:,} tokens, after {len(sentences)} sentences"
            )
        sentences += table.extend(length)
        length += 1
    return [sentence[1:] if plain.tokens == "words" else sentence for sentence in sentences[:n]]


class _Table:
    """The first `n` strings of a concatenation need only the first `n` of each part."""

    def __init__(self, plain: PlainGrammar, n: int) -> None:
        self.plain, self.n = plain, n
        self.heads: list[Strings] = [{} for _ in plain.names]
        self.bodies = [
            [self.heads[symbol] if isinstance(symbol, int) else self._spell(symbol) for symbol in rule.body]
            for rule in plain.rules
        ]
        self.prefixes: list[list[Strings]] = [[{0: [""]}, *({} for _ in body)] for body in self.bodies]
        self.users: list[set[int]] = [set() for _ in plain.names]
        for number, rule in enumerate(plain.rules):
            for symbol in rule.body:
                if isinstance(symbol, int):
                    self.users[symbol].add(number)

    def _spell(self, terminal: Literal | CharClass) -> Strings:
        gap = " " if self.plain.tokens == "words" else ""
        if isinstance(terminal, CharClass):
            return {1: [gap + char for char in islice(terminal, self.n)]}
        return {self.plain.width(terminal): ["".join(gap + t for t in self.plain.split(terminal.text))]}

    def _first(self, sorted_runs: Iterable[Iterable[str]]) -> list[str]:
        return [text for text, _ in islice(groupby(heapq.merge(*sorted_runs)), self.n)]

    def _join(self, left: Strings, right: Strings, length: int) -> list[str]:
        splits = left if len(left) <= len(right) else [length - size for size in right]
        pairs = [
            (left[size], right[length - size]) for size in splits if size in left and length - size in right
        ]
        return self._first(_concatenations(*pair) for pair in pairs) if pairs else []

    def extend(self, length: int) -> list[str]:
        """Fill in `length`, going over a rule again whenever one of its symbols gains a string."""
        pending = set(range(len(self.bodies)))
        while pending:
            number = pending.pop()
            prefixes, head = self.prefixes[number], self.plain.rules[number].head
            for place, part in enumerate(self.bodies[number]):
                if joined := self._join(prefixes[place], part, length):
                    prefixes[place + 1][length] = joined
            known = self.heads[head].get(length, [])
            if length in prefixes[-1] and (merged := self._first([known, prefixes[-1][length]])) != known:
                self.heads[head][length] = merged
                pending |= self.users[head]
        return self.heads[0].get(length, [])


def _concatenations(lefts: list[str], rights: list[str]) -> Iterable[str]:
    return (left + right for left in lefts for right in rights)

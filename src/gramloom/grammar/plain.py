"""A grammar without groups or repetitions, which is what the algorithms work on."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeVar

from gramloom.errors import LimitError, Place
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Lexer,
    Literal,
    NonTerminal,
    Repeat,
    TokenMode,
    join_tokens,
)

MAX_SYMBOLS = 5_000_000


@dataclass(frozen=True, slots=True)
class NamedToken(Literal):
    """A terminal that a token rule, or the layout, defines. `text` is its name."""


Head = TypeVar("Head", bound=Hashable)
# An int is a non-terminal's number.
PlainSymbol: TypeAlias = int | Literal | CharClass


class PlainRule(NamedTuple):
    head: int
    body: tuple[PlainSymbol, ...]
    weight: float
    line: int


@dataclass(frozen=True)
class PlainGrammar:
    """Rules sorted by head, in their given order within a head. Non-terminal 0 is the start.

    The user's non-terminals come first, and number `named`. Helpers for groups and repetitions follow.
    """

    names: tuple[str, ...]
    named: int
    rules: tuple[PlainRule, ...]
    tokens: TokenMode
    source: str
    lexer: Lexer | None = None

    def split(self, text: str) -> list[str] | str:
        """The tokens of `text`."""
        return text.split() if self.tokens == "words" else text

    def join(self, tokens: Iterable[str]) -> str:
        return join_tokens(tokens, self.tokens)

    def width(self, terminal: Literal | CharClass) -> int:
        """How many tokens a terminal matches."""
        return len(self.split(terminal.text)) if isinstance(terminal, Literal) and not self.lexer else 1

    @cached_property
    def terminals(self) -> set[Literal | CharClass]:
        return {symbol for rule in self.rules for symbol in rule.body if not isinstance(symbol, int)}

    @cached_property
    def literal_tokens(self) -> set[str]:
        literals = (symbol for symbol in self.terminals if isinstance(symbol, Literal))
        return {token for literal in literals for token in self.split(literal.text)}

    @cached_property
    def shapes(self) -> list[list[int]]:
        """Each rule's body, with `~n` for a terminal of n tokens."""
        return [[s if isinstance(s, int) else ~self.width(s) for s in rule.body] for rule in self.rules]

    @cached_property
    def probabilities(self) -> list[float]:
        """Each rule's share of its head's weight. A weight of 0 stays possible, but only just."""
        weights = [max(rule.weight, 1e-100) for rule in self.rules]
        totals = [0.0] * len(self.names)
        for rule, weight in zip(self.rules, weights):
            totals[rule.head] += weight
        return [max(weight / totals[rule.head], 1e-100) for rule, weight in zip(self.rules, weights)]

    @cached_property
    def shortest(self) -> list[tuple[float, int]]:
        """For each non-terminal, its least length in tokens (or infinity) and a rule that gives it."""
        rules = [(rule.head, [s for s in shape if s >= 0]) for rule, shape in zip(self.rules, self.shapes)]
        own = [sum(~s for s in shape if s < 0) for shape in self.shapes]
        least = least_derivations(rules, lambda rule, parts: own[rule] + sum(parts))
        return [least.get(head, (math.inf, -1)) for head in range(len(self.names))]


def least_derivations(
    rules: Sequence[tuple[Head, Sequence[Head]]], measure: Callable[[int, list[int]], int]
) -> dict[Head, tuple[int, int]]:
    """Each productive non-terminal's least measure and a rule that gives it, by Knuth's form of Dijkstra's algorithm.

    A rule is a head and its non-terminals. `measure` takes a rule's position and their measures, and is no less than
    any of those. In the result, each one's rule has only earlier non-terminals.
    """
    uses, missing = defaultdict(list), [len(parts) for _, parts in rules]
    for number, (_, parts) in enumerate(rules):
        for part in parts:
            uses[part].append(number)
    ready = sorted((measure(number, []), number) for number, count in enumerate(missing) if not count)
    least: dict[Head, tuple[int, int]] = {}
    while ready:
        value, number = heapq.heappop(ready)
        head = rules[number][0]
        if head not in least:
            least[head] = value, number
            for user in uses[head]:
                missing[user] -= 1
                if not missing[user]:
                    heapq.heappush(ready, (measure(user, [least[part][0] for part in rules[user][1]]), user))
    return least


def productive(rules: Sequence[tuple[Head, Sequence[Head]]]) -> set[Head]:
    """The heads that have a finite derivation. If terminals are among the parts, these are the nullable ones."""
    return set(least_derivations(rules, lambda rule, parts: 0))


def lower(grammar: Grammar) -> PlainGrammar:
    """Replace groups and repetitions by helper rules. Every name in `grammar` must be defined."""
    return _Lowering(grammar).result()


class _Lowering:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.names = list(grammar.alternatives)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.helpers: dict[Group | Repeat, int] = {}
        self.rules: list[PlainRule] = []
        self.size = 0
        self.rule = grammar.rules[0]  # the one being lowered, which lends helpers its name and line

    def result(self) -> PlainGrammar:
        for rule in self.grammar.rules:
            self.rule = rule
            self.add(self.numbers[rule.head], self.body(rule.body), rule.weight)
        rules = tuple(sorted(self.rules, key=lambda rule: rule.head))
        grammar = self.grammar
        names = tuple(self.names)
        return PlainGrammar(names, len(self.numbers), rules, grammar.tokens, grammar.source, grammar.lexer)

    def add(self, head: int, body: tuple[PlainSymbol, ...], weight: float = 1.0) -> None:
        self.size += len(body) + 1
        if self.size > MAX_SYMBOLS:
            message = f"the grammar expands to over {MAX_SYMBOLS:,} symbols; use smaller repetition counts"
            raise LimitError(message, Place(self.grammar.source, self.rule.line))
        self.rules.append(PlainRule(head, body, weight, self.rule.line))

    def new_helper(self) -> int:
        name = f"{self.rule.head}_{len(self.names) - len(self.numbers) + 1}"
        while name in self.numbers:
            name += "_"
        self.names.append(name)
        return len(self.names) - 1

    def body(self, body: Body) -> tuple[PlainSymbol, ...]:
        plain: list[PlainSymbol] = []
        for symbol in body:
            if isinstance(symbol, NonTerminal):
                plain.append(
                    self.numbers[symbol.name] if symbol.name in self.numbers else NamedToken(symbol.name)
                )
            elif isinstance(symbol, Group | Repeat):
                plain.append(self.helper(symbol))
            elif symbol != Literal(""):
                plain.append(symbol)
        return tuple(plain)

    def helper(self, symbol: Group | Repeat) -> int:
        if symbol not in self.helpers:
            head = self.helpers[symbol] = self.new_helper()
            if isinstance(symbol, Repeat):
                self.repeat(head, self.body((symbol.item,)), symbol.least, symbol.most)
            else:
                for option in symbol.options:
                    self.add(head, self.body(option))
        return self.helpers[symbol]

    def repeat(self, head: int, item: tuple[PlainSymbol, ...], least: int, most: int | None) -> None:
        if most is None:
            self.add(head, item * least)
            self.add(head, (head, *item))
            return
        # A chain, weighted so that every count is equally likely.
        before = item * least
        for left in range(most - least, 0, -1):
            rest = (self.new_helper(),) if left > 1 else ()
            self.add(head, before)
            self.add(head, before + item + rest, left)
            if not rest:
                return
            head, before = rest[0], ()
        self.add(head, before)

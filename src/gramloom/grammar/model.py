"""A grammar as users write it: rules over literals, character classes, groups and repetitions."""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal as OneOf
from typing import TypeAlias

from gramloom.errors import GramloomError, LimitError, Place

TokenMode = OneOf["chars", "words"]
MAX_REPEAT = 100_000
MAX_NESTING = 100
LAST_SPACE = 0x3000  # the highest code point that separates words
MARKS = ("indentation", "division")


@dataclass(frozen=True, slots=True)
class NonTerminal:
    name: str


@dataclass(frozen=True, slots=True)
class Literal:
    """Fixed text: its characters, or its words where the grammar's tokens are words."""

    text: str


@dataclass(frozen=True, slots=True)
class CharClass:
    """One character out of inclusive code point ranges. Build it with `of`, which sorts and joins them."""

    ranges: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, ranges: Iterable[tuple[int, int]]) -> "CharClass":
        joined: list[tuple[int, int]] = []
        for low, high in sorted(ranges):
            if joined and low <= joined[-1][1] + 1:
                joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
            else:
                joined.append((low, high))
        # Surrogates are not characters: a sample that held one could not be printed.
        pieces = [p for low, high in joined for p in [(low, min(high, 0xD7FF)), (max(low, 0xE000), high)]]
        return cls(tuple((low, high) for low, high in pieces if low <= high))

    @classmethod
    def of_chars(cls, chars: Iterable[str]) -> "CharClass":
        return cls.of((ord(char), ord(char)) for char in chars)

    def complement(self) -> "CharClass":
        lows = [0, *(high + 1 for _, high in self.ranges)]
        highs = [*(low - 1 for low, _ in self.ranges), sys.maxunicode]
        return CharClass.of((low, high) for low, high in zip(lows, highs) if low <= high)

    def __len__(self) -> int:
        return sum(high - low + 1 for low, high in self.ranges)

    def __iter__(self) -> Iterator[str]:
        return (chr(code) for low, high in self.ranges for code in range(low, high + 1))

    def __contains__(self, char: str) -> bool:
        return any(low <= ord(char) <= high for low, high in self.ranges)


@dataclass(frozen=True, slots=True)
class Group:
    """A choice between sequences, in brackets."""

    options: tuple["Body", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    """`item` from `least` to `most` times; `most` is None where there is no bound."""

    item: "Symbol"
    least: int = 0
    most: int | None = None


Symbol: TypeAlias = NonTerminal | Literal | CharClass | Group | Repeat
Body: TypeAlias = tuple[Symbol, ...]


@dataclass(frozen=True, slots=True)
class Rule:
    """One alternative of `head`. Weights are relative to those of the head's other alternatives."""

    head: str
    body: Body
    weight: float = 1.0
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Grammar:
    """Rules in the order given. The start symbol defaults to the first rule's head.

    `marks` names those of MARKS that its sentences hold. `marks.finish_text` turns such a sentence into a program.
    """

    rules: tuple[Rule, ...]
    start: str = ""
    tokens: TokenMode = "chars"
    source: str = field(default="", compare=False)
    marks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", tuple(self.rules))
        if not self.rules:
            raise GramloomError("the grammar has no rules; add at least one", Place(self.source))
        if self.tokens not in ("chars", "words"):
            raise GramloomError(f"tokens are 'chars' or 'words', not {self.tokens!r}", Place(self.source))
        object.__setattr__(self, "start", self.start or self.rules[0].head)
        for rule in self.rules:
            _check_rule(rule, self.place(rule))

    @cached_property
    def alternatives(self) -> dict[str, tuple[Rule, ...]]:
        """The rules of each non-terminal, the start symbol first."""
        found: dict[str, list[Rule]] = {self.start: []}
        for rule in self.rules:
            found.setdefault(rule.head, []).append(rule)
        return {head: tuple(rules) for head, rules in found.items() if rules}

    @property
    def weighted(self) -> bool:
        return any(rule.weight != 1 for rule in self.rules)

    def place(self, rule: Rule) -> Place:
        return Place(self.source, rule.line)

    def __str__(self) -> str:
        from gramloom.grammar.notation import show_rules  # notation imports this module

        return show_rules(self)

    def _repr_html_(self) -> str:
        from gramloom.grammar.diagrams import grammar_html

        return grammar_html(self)


def join_tokens(tokens: Iterable[str], mode: TokenMode) -> str:
    return (" " if mode == "words" else "").join(tokens)


def walk(body: Body) -> Iterator[Symbol]:
    """Every symbol in `body`, those inside groups and repetitions too."""
    for symbol in body:
        yield symbol
        yield from walk(_parts(symbol))


def sequence(body: Body) -> Symbol:
    """`body` as one symbol."""
    return body[0] if len(body) == 1 else Group((body,))


def _parts(symbol: Symbol) -> Body:
    if isinstance(symbol, Group):
        return tuple(part for option in symbol.options for part in option)
    return (symbol.item,) if isinstance(symbol, Repeat) else ()


def _check_rule(rule: Rule, place: Place) -> None:
    if not 0 <= rule.weight < math.inf:
        raise GramloomError(f"a rule of {rule.head} has weight {rule.weight}; give 0 or more", place)
    level = rule.body
    for _ in range(MAX_NESTING):
        for symbol in level:
            if isinstance(symbol, Repeat):
                _check_repeat(symbol, place)
        level = tuple(part for symbol in level for part in _parts(symbol))
        if not level:
            return
    raise LimitError(f"brackets nest more than {MAX_NESTING} deep; name some of the parts", place)


def _check_repeat(repeat: Repeat, place: Place) -> None:
    most = repeat.least if repeat.most is None else repeat.most
    if not 0 <= repeat.least <= most:
        raise GramloomError(f"no count is from {repeat.least} to {most}; put the smaller one first", place)
    if most > MAX_REPEAT:
        raise LimitError(f"a repetition counts past {MAX_REPEAT:,}; leave its upper bound open", place)

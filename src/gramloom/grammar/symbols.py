"""What rules are made of: names, literals, character classes, groups and repetitions."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

_LAST_CASED = 0x1FFFF  # no letter past Unicode's second plane has a case
_FEW_CHARS = 4_096  # a larger class is compared with the 3,000 letters that have a case, not listed


@dataclass(frozen=True, slots=True)
class NonTerminal:
    """A reference to a rule, or to a token rule.

    Attributes:
        name: The rule's name.
    """

    name: str


@dataclass(frozen=True, slots=True)
class Literal:
    """Fixed text: its characters, or its words where the grammar's tokens are words.

    Attributes:
        text: The text.
    """

    text: str


@dataclass(frozen=True, slots=True)
class CharClass:
    """One character out of inclusive code point ranges. Build it with `of`, which sorts and joins them.

    Attributes:
        ranges: Pairs of a lowest and a highest code point.
    """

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

    def in_either_case(self) -> "CharClass":
        others = ((ord(other), ord(other)) for char, other in _case_pairs(self) if char in self)
        return CharClass.of([*self.ranges, *others])

    def ignoring_case(self) -> "CharClass":
        """As `in_either_case`, but a class such as [^a] leaves out both cases."""
        others = self.complement()
        return others.in_either_case().complement() if len(others) < len(self) else self.in_either_case()

    def __len__(self) -> int:
        return sum(high - low + 1 for low, high in self.ranges)

    def __iter__(self) -> Iterator[str]:
        return (chr(code) for low, high in self.ranges for code in range(low, high + 1))

    def __contains__(self, char: str) -> bool:
        return any(low <= ord(char) <= high for low, high in self.ranges)


@dataclass(frozen=True, slots=True)
class Group:
    """A choice between sequences, in brackets.

    Attributes:
        options: The sequences.
    """

    options: tuple["Body", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    """`item` from `least` to `most` times; `most` is None where there is no bound."""

    item: "Symbol"
    least: int = 0
    most: int | None = None


@dataclass(frozen=True, slots=True)
class Lazy(Repeat):
    """A repetition in a token's pattern that stops as soon as the rest of the pattern matches: `*?`.

    Attributes:
        item: What is repeated.
        least: The least count.
        most: The greatest count, or None.
    """


@dataclass(frozen=True, slots=True)
class Lookaround(Group):
    """In a token's pattern: reads nothing, and requires that an option comes next, or that none does.

    With `behind`, each option is one character, and is compared with the character before.

    Attributes:
        options: The sequences to look for.
        negated: None of them may be there.
    """

    negated: bool = False
    behind: bool = False


Symbol: TypeAlias = NonTerminal | Literal | CharClass | Group | Repeat
Body: TypeAlias = tuple[Symbol, ...]


@dataclass(frozen=True, slots=True)
class Rule:
    """One alternative of `head`. Weights are relative to those of the head's other alternatives.

    Attributes:
        body: Its symbols, in order.
        weight: Its weight.
        line: Where it was read, for messages.
    """

    head: str
    body: Body
    weight: float = 1.0
    line: int = field(default=0, compare=False)


ANY_CHAR = CharClass(()).complement()


def walk(body: Body) -> Iterator[Symbol]:
    """Every symbol in `body`, those inside groups and repetitions too."""
    for symbol in body:
        yield symbol
        yield from walk(parts_of(symbol))


def sequence(body: Body) -> Symbol:
    """`body` as one symbol."""
    return body[0] if len(body) == 1 else Group((body,))


def optional(symbol: Symbol) -> Symbol:
    """`symbol` or nothing, without a repetition inside another."""
    if isinstance(symbol, Repeat) and symbol.least <= 1:
        return Repeat(symbol.item, 0, symbol.most)
    return Repeat(symbol, 0, 1)


def choice(options: list[Body]) -> Symbol:
    """Any of `options`, as one symbol."""
    return sequence(options[0]) if len(options) == 1 else Group(tuple(options))


def not_before(chars: CharClass) -> Lookaround:
    """The end of a token's pattern that must not be followed by one of `chars`."""
    return Lookaround(((chars,),), negated=True)


def _case_pairs(chars: CharClass) -> list[tuple[str, str]]:
    """Characters, each with its other case. Those of `chars` are among them."""
    if len(chars) > _FEW_CHARS:
        return _all_case_pairs()
    pairs = ((char, other) for char in chars for other in (char.lower(), char.upper()))
    return [(char, other) for char, other in pairs if other != char and len(other) == 1]


@cache
def _all_case_pairs() -> list[tuple[str, str]]:
    blocks = (CharClass.of([(low, low + _FEW_CHARS - 1)]) for low in range(0, _LAST_CASED, _FEW_CHARS))
    return [pair for block in blocks for pair in _case_pairs(block)]


def parts_of(symbol: Symbol) -> Body:
    """The symbols directly inside a group or a repetition."""
    if isinstance(symbol, Group):
        return tuple(part for option in symbol.options for part in option)
    return (symbol.item,) if isinstance(symbol, Repeat) else ()

"""A grammar as users write it: rules over literals, character classes, groups and repetitions."""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal as OneOf
from typing import TypeAlias

from gramloom.errors import GramloomError, LimitError, Place

TokenMode = OneOf["chars", "words"]
MAX_REPEAT = 100_000
MAX_NESTING = 100
LAST_SPACE = 0x3000  # the highest code point that separates words
_LAST_CASED = 0x1FFFF  # no letter past Unicode's second plane has a case
_FEW_CHARS = 4_096  # a larger class is compared with the 3,000 letters that have a case, not listed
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

    def in_either_case(self) -> "CharClass":
        others = ((ord(other), ord(other)) for char, other in _case_pairs(self) if char in self)
        return CharClass.of([*self.ranges, *others])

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


@dataclass(frozen=True, slots=True)
class Lazy(Repeat):
    """A repetition in a token's pattern that stops as soon as the rest of the pattern matches: `*?`."""


@dataclass(frozen=True, slots=True)
class Lookaround(Group):
    """In a token's pattern: reads nothing, and requires that an option comes next, or that none does.

    With `behind`, each option is one character, and is compared with the character before.
    """

    negated: bool = False
    behind: bool = False


Symbol: TypeAlias = NonTerminal | Literal | CharClass | Group | Repeat
Body: TypeAlias = tuple[Symbol, ...]


@dataclass(frozen=True, slots=True)
class Rule:
    """One alternative of `head`. Weights are relative to those of the head's other alternatives."""

    head: str
    body: Body
    weight: float = 1.0
    line: int = field(default=0, compare=False)


# A kind of token: a literal of the rules, or the name of a token rule.
TokenKind: TypeAlias = Literal | NonTerminal

ANY_CHAR = CharClass(()).complement()
START_OF_TEXT = NonTerminal("^")  # what the first token comes after
NEWLINE, INDENT, DEDENT = NonTerminal("NEWLINE"), NonTerminal("INDENT"), NonTerminal("DEDENT")
DEFAULT_MODE = "default"
LAYOUTS: dict[str, tuple[NonTerminal, ...]] = {
    "free": (),
    "lines": (NEWLINE,),
    "soft-lines": (NEWLINE,),
    "indentation": (NEWLINE, INDENT, DEDENT),
}


@dataclass(frozen=True, slots=True)
class TokenRule:
    """A named pattern of characters. Rules that share a name give the same kind of token.

    Args:
        name: How syntax rules and other patterns refer to it.
        pattern: The characters that it matches.
        role: A "token" goes to the parser, and a "skip" does not. A "fragment" is only a part of other
            patterns, and "more" starts a token that the next match ends.
        sample: A narrower pattern that samples are drawn from.
        after: If there are any, the rule applies only after one of these tokens. Skipped ones do not count.
        not_after: It does not apply after these.
        priority: A match of higher priority wins even if it is shorter. Literals have 0.
        ignore_case: Whether the pattern's own letters match in either case.
        joins_lines: For a skipped token: the line ends inside it do not count, as after a backslash.
        modes: The lexer modes in which it applies. Literals belong to the default mode.
        pop: How many modes a match takes off the stack of modes, whose top is the current one.
        push: The modes that it then puts on.
        line: Where it was read, for messages.
    """

    name: str
    pattern: Body
    role: OneOf["token", "skip", "fragment", "more"] = "token"
    sample: Body | None = None
    after: tuple[TokenKind, ...] = ()
    not_after: tuple[TokenKind, ...] = ()
    priority: int = 0
    ignore_case: bool = False
    joins_lines: bool = False
    modes: tuple[str, ...] = (DEFAULT_MODE,)
    pop: int = 0
    push: tuple[str, ...] = ()
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Lexer:
    """How a text is cut into tokens: by the longest match, then a literal, then the earlier rule.

    Args:
        rules: The token rules. Each literal of the grammar is a token too.
        layout: One of LAYOUTS, which says what line ends and indentation mean.
        brackets: Pairs of literals between which line ends do not count.
        reserved: Further literals, which no syntax rule needs to use.
        soft: Literals whose token also counts as the named token whose pattern matches it.
        ignore_case: Whether literals match in either case.
        tight_before: Samples have no space before these tokens, unless one is needed.
        tight_after: Nor after these.
        preamble: Text written before each sample.
        same: Pairs of a rule and a token. A sample spells that token alike within one use of the rule.
    """

    rules: tuple[TokenRule, ...] = ()
    layout: str = "free"
    brackets: tuple[tuple[str, str], ...] = ()
    reserved: tuple[str, ...] = ()
    soft: tuple[str, ...] = ()
    ignore_case: bool = False
    tight_before: tuple[TokenKind, ...] = ()
    tight_after: tuple[TokenKind, ...] = ()
    preamble: str = ""
    same: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise GramloomError(f"{self.layout!r} is not a layout; use one of {', '.join(LAYOUTS)}")

    @cached_property
    def definitions(self) -> dict[str, tuple[TokenRule, ...]]:
        """The rules of each name."""
        found: dict[str, list[TokenRule]] = {}
        for rule in self.rules:
            found.setdefault(rule.name, []).append(rule)
        return {name: tuple(rules) for name, rules in found.items()}

    @cached_property
    def token_names(self) -> frozenset[str]:
        """The names that syntax rules may use."""
        named = [rule.name for rule in self.rules if rule.role == "token"]
        return frozenset([*named, *(token.name for token in LAYOUTS[self.layout])])


@dataclass(frozen=True)
class Grammar:
    """Rules in the order given. The start symbol defaults to the first rule's head.

    `marks` names those of MARKS that its sentences hold. `marks.finish_text` turns such a sentence into a program.
    With a `lexer`, each literal is one token, a name may be that of a token rule, and `tokens` is "words".
    """

    rules: tuple[Rule, ...]
    start: str = ""
    tokens: TokenMode = "chars"
    source: str = field(default="", compare=False)
    marks: tuple[str, ...] = ()
    lexer: Lexer | None = None

    def __post_init__(self) -> None:
        if self.lexer:
            object.__setattr__(self, "tokens", "words")
            for token in self.lexer.rules:
                _check_body(token.pattern + (token.sample or ()), Place(self.source, token.line))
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

    def place(self, rule: Rule | TokenRule) -> Place:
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


def _parts(symbol: Symbol) -> Body:
    if isinstance(symbol, Group):
        return tuple(part for option in symbol.options for part in option)
    return (symbol.item,) if isinstance(symbol, Repeat) else ()


def _check_rule(rule: Rule, place: Place) -> None:
    if not 0 <= rule.weight < math.inf:
        raise GramloomError(f"a rule of {rule.head} has weight {rule.weight}; give 0 or more", place)
    _check_body(rule.body, place)


def _check_body(level: Body, place: Place) -> None:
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

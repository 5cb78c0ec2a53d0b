"""A grammar as users write it. Everything that one is built from can be imported from here."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal as OneOf

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.grammar.diagrams import rules_html
from gramloom.grammar.lexer import (
    DEDENT,
    DEFAULT_MODE,
    EOF,
    INDENT,
    LAYOUTS,
    NEWLINE,
    START_OF_TEXT,
    Lexer,
    TokenKind,
    TokenRule,
)
from gramloom.grammar.notation import show_rules
from gramloom.grammar.symbols import (
    ANY_CHAR,
    Body,
    CharClass,
    Group,
    Lazy,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    not_before,
    parts_of,
    sequence,
    walk,
)

__all__ = [
    "ANY_CHAR",
    "DEDENT",
    "DEFAULT_MODE",
    "EOF",
    "INDENT",
    "LAST_SPACE",
    "LAYOUTS",
    "MARKS",
    "MAX_NESTING",
    "MAX_REPEAT",
    "NEWLINE",
    "START_OF_TEXT",
    "Body",
    "CharClass",
    "Grammar",
    "Group",
    "Lazy",
    "Lexer",
    "Literal",
    "Lookaround",
    "NonTerminal",
    "Repeat",
    "Rule",
    "Symbol",
    "TokenKind",
    "TokenMode",
    "TokenRule",
    "join_tokens",
    "not_before",
    "sequence",
    "walk",
]

TokenMode = OneOf["chars", "words"]
MAX_REPEAT = 100_000
MAX_NESTING = 100
LAST_SPACE = 0x3000  # the highest code point that separates words
MARKS = ("indentation", "division")


@dataclass(frozen=True)
class Grammar:
    """Rules in the order given. The start symbol defaults to the first rule's head.

    `marks` names those of MARKS that its sentences hold. `marks.finish_text` turns such a sentence into a program.
    With a `lexer`, each literal is one token, a name may be that of a token rule, and `tokens` is "words".

    Attributes:
        rules: The alternatives of every non-terminal.
        start: The start symbol.
        source: The name of the file that it came from, for messages.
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
        return show_rules(self)

    def _repr_html_(self) -> str:
        return rules_html(self)


def join_tokens(tokens: Iterable[str], mode: TokenMode) -> str:
    return (" " if mode == "words" else "").join(tokens)


def _check_rule(rule: Rule, place: Place) -> None:
    if not 0 <= rule.weight < math.inf:
        raise GramloomError(f"a rule of {rule.head} has weight {rule.weight}; give 0 or more", place)
    _check_body(rule.body, place)


def _check_body(level: Body, place: Place) -> None:
    for _ in range(MAX_NESTING):
        for symbol in level:
            if isinstance(symbol, Repeat):
                _check_repeat(symbol, place)
        level = tuple(part for symbol in level for part in parts_of(symbol))
        if not level:
            return
    raise LimitError(f"brackets nest more than {MAX_NESTING} deep; name some of the parts", place)


def _check_repeat(repeat: Repeat, place: Place) -> None:
    most = repeat.least if repeat.most is None else repeat.most
    if not 0 <= repeat.least <= most:
        raise GramloomError(f"no count is from {repeat.least} to {most}; put the smaller one first", place)
    if most > MAX_REPEAT:
        raise LimitError(f"a repetition counts past {MAX_REPEAT:,}; leave its upper bound open", place)

"""The `%` directives of a `.gram` file: settings of the grammar, of its lexer, and of the token rule before."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import LAYOUTS, MARKS, Body, Grammar, Lexer, Literal, NonTerminal, Rule, TokenRule
from gramloom.parsing.precedence import with_precedence


class Directive(NamedTuple):
    """A bare word or number among `values` is given as a name."""

    key: str
    values: Body
    place: Place

    def refuse(self, wanted: str) -> GramloomError:
        return GramloomError(f"%{self.key} takes {wanted}", self.place)

    def names(self) -> tuple[str, ...]:
        names = tuple(value.name for value in self.values if isinstance(value, NonTerminal))
        if not names or len(names) < len(self.values):
            raise self.refuse("names, without quotes")
        return names

    def texts(self) -> tuple[str, ...]:
        texts = tuple(value.text for value in self.values if isinstance(value, Literal) and value.text)
        if not texts or len(texts) < len(self.values):
            raise self.refuse('texts in quotes, such as "end"')
        return texts

    def kinds(self) -> Body:
        if not self.values:
            raise self.refuse("one or more tokens, as names or in quotes")
        return self.values

    def name(self) -> str:
        if len(self.values) != 1:
            raise self.refuse("one word")
        return self.names()[0]

    def one_of(self, *choices: str) -> str:
        if self.name() not in choices:
            raise self.refuse(f"{' or '.join(choices)}, not {self.name()}")
        return self.name()

    def number(self, pattern: str = "[0-9]+") -> int:
        if not re.fullmatch(pattern, self.name()):
            raise self.refuse("a whole number")
        return int(self.name())

    def flag(self) -> bool:
        if self.values:
            raise self.refuse("nothing after it")
        return True

    def pairs(self, items: tuple[str, ...], wanted: str) -> tuple[tuple[str, str], ...]:
        if len(items) % 2:
            raise self.refuse(wanted)
        return tuple(zip(items[::2], items[1::2]))


# For each directive, the field that it sets and how its value is read. Tuples add up if it is repeated.
_Fields = dict[str, tuple[str, Callable[[Directive], Any]]]
_OF_GRAMMAR: _Fields = {
    "gramloom": ("version", Directive.number),
    "start": ("start", Directive.name),
    "tokens": ("tokens", lambda given: given.one_of("chars", "words")),
    "marks": ("marks", lambda given: (given.one_of(*MARKS),)),
    "precedence": ("precedence", lambda given: (given,)),
}
_OF_LEXER: _Fields = {
    "layout": ("layout", lambda given: given.one_of(*LAYOUTS)),
    "brackets": ("brackets", lambda given: given.pairs(given.texts(), "pairs of an opener and its closer")),
    "literals": ("ignore_case", lambda given: bool(given.one_of("ignore-case"))),
    "lexing": ("contextual", lambda given: bool(given.one_of("contextual"))),
    "patterns": ("first_match", lambda given: bool(given.one_of("first-match"))),
    "ends-line": ("ends_line", Directive.texts),
    "reserved": ("reserved", Directive.texts),
    "soft": ("soft", Directive.texts),
    "tight-before": ("tight_before", Directive.kinds),
    "tight-after": ("tight_after", Directive.kinds),
    "preamble": ("preamble", lambda given: "".join(given.texts())),
    "same": ("same", lambda given: given.pairs(given.names(), "a rule and then a token")),
}
_OF_TOKEN: _Fields = {
    "sample": ("sample", lambda given: given.values),
    "after": ("after", Directive.kinds),
    "not-after": ("not_after", Directive.kinds),
    "priority": ("priority", lambda given: given.number("-?[0-9]+")),
    "ignore-case": ("ignore_case", Directive.flag),
    "joins-lines": ("joins_lines", Directive.flag),
    "in": ("modes", Directive.names),
    "pop": ("pop", lambda given: given.number() if given.values else 1),
    "push": ("push", Directive.names),
}


def assemble(rules: tuple[Rule, ...], parts: Iterable[object], source: str) -> Grammar:
    """The grammar of `rules`, with the directives and token rules among a file's `parts`."""
    of_grammar: dict[str, Any] = {}
    of_lexer: dict[str, Any] = {}
    tokens: list[tuple[TokenRule, dict[str, Any]]] = []
    of_token: dict[str, Any] | None = None
    for part in parts:
        if isinstance(part, TokenRule):
            of_token = {}
            tokens.append((part, of_token))
        elif isinstance(part, Directive) and part.key in _OF_TOKEN:
            if of_token is None:
                raise GramloomError(f"%{part.key} belongs right after a %token or %skip rule", part.place)
            _set(of_token, _OF_TOKEN, part)
        else:
            of_token = None
            if isinstance(part, Directive):
                _set(*((of_lexer, _OF_LEXER) if part.key in _OF_LEXER else (of_grammar, _OF_GRAMMAR)), part)
    lexer = None
    if tokens or of_lexer:
        lexer = Lexer(tuple(replace(rule, **settings) for rule, settings in tokens), **of_lexer)
    for given in of_grammar.get("precedence", ()):
        rules = _with_precedence(rules, given)
    marks = tuple(mark for mark in MARKS if mark in of_grammar.get("marks", ()))
    return Grammar(
        rules, of_grammar.get("start", ""), of_grammar.get("tokens", "chars"), source, marks, lexer
    )


def _with_precedence(rules: tuple[Rule, ...], given: Directive) -> tuple[Rule, ...]:
    head, *right = given.names()
    numbers = [*map(str, range(1, 1 + sum(rule.head == head for rule in rules)))]
    if not numbers or not set(right) <= set(numbers):
        raise given.refuse("a rule's name, and then the numbers of its alternatives that group to the right")
    return tuple(with_precedence(rules, head, [*map(int, right)]))


def _set(settings: dict[str, Any], fields: _Fields, given: Directive) -> None:
    if given.key not in fields:
        known = [*_OF_GRAMMAR, "token", "skip", "fragment", *_OF_LEXER, *_OF_TOKEN]
        close = ["skip"] if given.key == "ignore" else get_close_matches(given.key, known, n=1)
        advice = f"did you mean %{close[0]}?" if close else f"use one of %{', %'.join(known)}"
        raise GramloomError(f"%{given.key} is unknown; {advice}", given.place)
    field, read = fields[given.key]
    value = read(given)
    settings[field] = (
        settings.get(field, ()) + value if isinstance(value, tuple) and field != "sample" else value
    )

"""Mistakes in a lexer, and in how a grammar's rules use it."""

from collections.abc import Iterable
from difflib import get_close_matches

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import (
    DEFAULT_MODE,
    LAYOUTS,
    START_OF_TEXT,
    Body,
    CharClass,
    Grammar,
    Lexer,
    Literal,
    Lookaround,
    NonTerminal,
    Symbol,
    TokenRule,
    walk,
)

_NOT_FOR_RULES = {
    "skip": "is skipped",
    "fragment": "is only a part of other tokens",
    "more": "only starts a token",
}


def undefined(name: str, defined: Iterable[str], place: Place) -> GramloomError:
    close = get_close_matches(name, sorted(defined), n=1)
    advice = f"did you mean <{close[0]}>?" if close else "add a rule for it, or quote it if it is text"
    for layout in ("lines", "indentation"):
        if NonTerminal(name) in LAYOUTS[layout]:
            return GramloomError(f"<{name}> is not defined; add a rule for it, or %layout {layout}", place)
    return GramloomError(f"<{name}> is not defined; {advice}", place)


def check_lexer(grammar: Grammar, lexer: Lexer) -> None:
    modes = {DEFAULT_MODE, *(mode for token in lexer.rules for mode in token.modes)}
    for token in lexer.rules:
        place = grammar.place(token)
        if NonTerminal(token.name) in LAYOUTS[lexer.layout]:
            raise GramloomError(f"the layout defines {token.name}; remove this rule", place)
        for mode in set(token.push) - modes:
            raise GramloomError(f"no token rule is in the mode {mode}; mark some with %in {mode}", place)
        _check_pattern(token, grammar, lexer)
        _check_kinds((*token.after, *token.not_after), lexer, place)
    for rule in grammar.rules:
        place = grammar.place(rule)
        if rule.head in lexer.definitions or rule.head in lexer.token_names:
            raise GramloomError(f"<{rule.head}> is both a rule and a token; rename one", place)
        for symbol in walk(rule.body):
            if isinstance(symbol, CharClass):
                message = (
                    "with a lexer, rules are made of tokens; give this class of characters a %token rule"
                )
                raise GramloomError(message, place)
            if isinstance(symbol, NonTerminal) and symbol.name in lexer.definitions:
                _check_kinds([symbol], lexer, place)
    _check_kinds((*lexer.tight_before, *lexer.tight_after), lexer, Place(grammar.source))
    for head, name in lexer.same:
        if head not in grammar.alternatives:
            raise undefined(head, grammar.alternatives, Place(grammar.source))
        _check_kinds([NonTerminal(name)], lexer, Place(grammar.source))


def _check_pattern(token: TokenRule, grammar: Grammar, lexer: Lexer) -> None:
    place = grammar.place(token)
    for symbol in walk(token.pattern + (token.sample or ())):
        if isinstance(symbol, NonTerminal) and symbol.name not in lexer.definitions:
            if symbol.name in grammar.alternatives:
                raise GramloomError(
                    f"a token cannot use the rule <{symbol.name}>; make it a %fragment", place
                )
            raise undefined(symbol.name, lexer.definitions, place)
        if isinstance(symbol, Lookaround) and symbol.behind:
            single_characters(symbol.options, "a look-behind", place)


def single_characters(options: Iterable[Body], user: str, place: Place) -> CharClass:
    """`options` as one class. `user` names what needs each of them to be one character."""
    ranges: list[tuple[int, int]] = []
    for option in options:
        match option:
            case (CharClass(spans),):
                ranges += spans
            case (Literal(text),) if len(text) == 1:
                ranges.append((ord(text), ord(text)))
            case _:
                raise GramloomError(f"{user} tests one character; give it a class of characters", place)
    return CharClass.of(ranges)


def _check_kinds(kinds: Iterable[Symbol], lexer: Lexer, place: Place) -> None:
    for kind in kinds:
        if isinstance(kind, NonTerminal) and kind != START_OF_TEXT and kind.name not in lexer.token_names:
            if kind.name not in lexer.definitions:
                raise undefined(kind.name, lexer.token_names, place)
            reason = _NOT_FOR_RULES[lexer.definitions[kind.name][0].role]
            raise GramloomError(
                f"<{kind.name}> {reason}, so the parser never sees it; make it a %token", place
            )

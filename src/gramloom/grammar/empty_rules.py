"""Removing empty rules (epsilon-productions): taking the empty string out of a grammar's parts."""

from collections.abc import Iterator
from dataclasses import replace

from gramloom.grammar.analysis import checked, reachable
from gramloom.grammar.model import (
    Body,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    walk,
)
from gramloom.grammar.plain import PlainGrammar
from gramloom.grammar.rewriting import Names, map_body
from gramloom.grammar.symbols import choice, optional

NOTHING = Literal("")
_COPIED_SYMBOLS = 10  # a longer run of optional parts is named, since copies of it would multiply


def may_be_empty(symbol: Symbol) -> bool:
    """Of a symbol that `without_empty` has made: only a repetition from 0 can match nothing."""
    return isinstance(symbol, Repeat) and not symbol.least


def filled(symbol: Symbol) -> Symbol:
    if isinstance(symbol, Repeat) and not symbol.least:
        return symbol.item if symbol.most == 1 else Repeat(symbol.item, 1, symbol.most)
    return symbol


def without_empty(grammar: Grammar) -> tuple[tuple[Rule, ...], bool]:
    """Rules in which no name, group or repeated item matches the empty string, and whether the start symbol did.

    What could be empty becomes optional where it is used. There are no rules if the language is {""}.
    """
    filler = _Filler(grammar)
    rules = () if grammar.start in filler.hollow else tuple(filler.rules())
    return rules, grammar.start in filler.nullable


def _hollow_names(plain: PlainGrammar) -> set[str]:
    """The names that derive only the empty string."""
    users: list[set[int]] = [set() for _ in plain.names]
    with_text = set()
    for rule in plain.rules:
        for symbol in rule.body:
            if isinstance(symbol, int):
                users[symbol].add(rule.head)
            elif plain.width(symbol):
                with_text.add(rule.head)
    solid = reachable([*users, with_text], len(users))
    return {name for number, name in enumerate(plain.names) if number not in solid}


class _Filler:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.plain = grammar, checked(grammar)
        self.nullable = {
            name for name, (length, _) in zip(self.plain.names, self.plain.shortest) if not length
        }
        self.hollow = _hollow_names(self.plain)
        self.names = Names(self.plain.names)
        self.helpers: list[Rule] = []

    def rules(self) -> Iterator[Rule]:
        for rule in self.grammar.rules:
            if rule.head not in self.hollow:
                for body in self._solid(map_body(rule.body, self._change))[0]:
                    yield replace(rule, body=body)
        yield from self.helpers

    def _solid(self, body: Body) -> tuple[list[Body], bool]:
        """Alternatives for the strings of `body` but the empty one, and whether it has that."""
        body = tuple(symbol for symbol in body if symbol != NOTHING)
        if not all(map(may_be_empty, body)):
            return [body], False
        if len(body) < 2 or sum(1 for _ in walk(body)) <= _COPIED_SYMBOLS:
            return [(filled(first), *body[at + 1 :]) for at, first in enumerate(body)], True
        options: list[Body] = [(filled(body[-1]),)]
        for symbol in reversed(body[:-1]):
            rest = NonTerminal(self.names.new("rest"))
            self.helpers += [Rule(rest.name, option) for option in options]
            options = [(filled(symbol), Repeat(rest, 0, 1)), (rest,)]
        return options, True

    def _change(self, symbol: Symbol) -> Symbol:
        match symbol:
            case NonTerminal(name) if name in self.nullable:
                return NOTHING if name in self.hollow else Repeat(symbol, 0, 1)
            case Literal() if not self.plain.width(symbol):
                return NOTHING
            case Repeat(item, _, most) if item == NOTHING or most == 0:
                return NOTHING
            case Repeat(Repeat(item, 0, inner), _, most):
                if inner == 1 or inner is None or most is None:
                    return Repeat(item, 0, inner and most)
                return Repeat(Repeat(item, 1, inner), 0, most)
            case Group(options):
                found = [self._solid(option) for option in options]
                bodies = list(dict.fromkeys(body for bodies, _ in found for body in bodies))
                if not bodies:
                    return NOTHING
                return optional(choice(bodies)) if any(empty for _, empty in found) else choice(bodies)
        return symbol


def with_start(grammar: Grammar, rules: tuple[Rule, ...], empty: bool) -> Grammar:
    """The grammar of `rules`, with the empty string back in its language if it was there."""
    if not empty:
        return replace(grammar, rules=rules)
    start = Names(rule.head for rule in rules).new("start")
    body = (Repeat(NonTerminal(grammar.start), 0, 1),) if rules else ()
    return replace(grammar, rules=(Rule(start, body), *rules), start=start)

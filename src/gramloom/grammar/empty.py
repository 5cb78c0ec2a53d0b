"""Taking the empty string out of a grammar's parts."""

from dataclasses import replace

from gramloom.grammar.analysis import checked
from gramloom.grammar.model import (
    Body,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    sequence,
)
from gramloom.grammar.rewriting import Names, map_body

NOTHING = Literal("")


def optional(symbol: Symbol) -> Symbol:
    if isinstance(symbol, Repeat) and symbol.least <= 1:
        return Repeat(symbol.item, 0, symbol.most)
    return Repeat(symbol, 0, 1)


def choice(options: list[Body]) -> Symbol:
    return sequence(options[0]) if len(options) == 1 else Group(tuple(options))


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
    plain = checked(grammar)
    nullable = {name for name, (length, _) in zip(plain.names, plain.shortest) if not length}
    users: dict[int, set[int]] = {}
    solid = set()  # the names that derive some text
    for each in plain.rules:
        for part in each.body:
            if isinstance(part, int):
                users.setdefault(part, set()).add(each.head)
            elif plain.width(part):
                solid.add(each.head)
    pending = set(solid)
    while pending := {user for used in pending for user in users.get(used, ())} - solid:
        solid |= pending
    hollow = set(plain.names) - {plain.names[number] for number in solid}

    def solid_options(body: Body) -> tuple[list[Body], bool]:
        body = tuple(symbol for symbol in body if symbol != NOTHING)
        if not all(map(may_be_empty, body)):
            return [body], False
        return [(filled(first), *body[at + 1 :]) for at, first in enumerate(body)], True

    def change(symbol: Symbol) -> Symbol:
        match symbol:
            case NonTerminal(name) if name in nullable:
                return NOTHING if name in hollow else Repeat(symbol, 0, 1)
            case Literal() if not plain.width(symbol):
                return NOTHING
            case Repeat(item, _, most) if item == NOTHING or most == 0:
                return NOTHING
            case Repeat(Repeat(item, 0, inner), _, most):
                if inner == 1 or inner is None or most is None:
                    return Repeat(item, 0, inner and most)
                return Repeat(Repeat(item, 1, inner), 0, most)
            case Group(options):
                found = [solid_options(option) for option in options]
                bodies = list(dict.fromkeys(body for bodies, _ in found for body in bodies))
                if not bodies:
                    return NOTHING
                return optional(choice(bodies)) if any(empty for _, empty in found) else choice(bodies)
        return symbol

    rules = [
        replace(rule, body=body)
        for rule in grammar.rules
        if rule.head not in hollow
        for body in solid_options(map_body(rule.body, change))[0]
    ]
    return (() if grammar.start in hollow else tuple(rules)), grammar.start in nullable


def with_start(grammar: Grammar, rules: tuple[Rule, ...], empty: bool) -> Grammar:
    """The grammar of `rules`, with the empty string back in its language if it was there."""
    if not empty:
        return replace(grammar, rules=rules)
    start = Names(rule.head for rule in rules).new("start")
    body = (Repeat(NonTerminal(grammar.start), 0, 1),) if rules else ()
    return replace(grammar, rules=(Rule(start, body), *rules), start=start)

"""A grammar of words as a grammar of characters."""

from dataclasses import replace

from gramloom.grammar.empty_rules import filled, may_be_empty, with_start, without_empty
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Literal,
    Repeat,
    Symbol,
    sequence,
)
from gramloom.grammar.rewriting import WHITE_SPACE, common, join_literals, without_unreachable

_SPACE = Literal(" ")


def spell_words(grammar: Grammar) -> Grammar:
    """A grammar of characters, whose sentences are those of a grammar of words with one space between words."""
    if grammar.tokens == "chars":
        return grammar
    rules, empty = without_empty(grammar)
    spelled = tuple(replace(rule, body=_join(rule.body)) for rule in rules)
    return without_unreachable(with_start(replace(grammar, tokens="chars"), spelled, empty))


def _join(body: Body) -> Body:
    """Optional parts before the first certain one bring a space after them, and all later parts one before."""
    anchor = next(at for at, symbol in enumerate(body) if not may_be_empty(symbol))
    before = (Repeat(Group(((*_bare(filled(symbol)), _SPACE),)), 0, 1) for symbol in body[:anchor])
    return (
        *before,
        *_bare(body[anchor]),
        *(part for symbol in body[anchor + 1 :] for part in _spaced(symbol)),
    )


def _bare(symbol: Symbol) -> Body:
    match symbol:
        case Literal(text):
            return (Literal(" ".join(text.split())),)
        case CharClass():
            return (common(symbol, WHITE_SPACE.complement()),)
        case Group(options):
            return (Group(tuple(map(_join, options))),)
        case Repeat(item, least, most):
            return _bare(item) + (_spaced(Repeat(item, least - 1, most and most - 1)) if most != 1 else ())
    return (symbol,)


def _spaced(symbol: Symbol) -> Body:
    if isinstance(symbol, Repeat):
        return (Repeat(sequence(_spaced(symbol.item)), symbol.least, symbol.most),)
    return join_literals((_SPACE, *_bare(symbol)))

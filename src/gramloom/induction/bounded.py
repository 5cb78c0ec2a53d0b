"""A parser for grammars that are still on trial."""

from collections.abc import Iterable, Sized

from gramloom.grammar.model import Grammar
from gramloom.parsing.parser import Parser

# Of the parser for one text: a candidate that needs more is too ambiguous to be of use.
_STEPS, _STEPS_A_TOKEN = 30_000_000, 100


def bounded_parser(grammar: Grammar, texts: Iterable[Sized] = ()) -> Parser:
    """It soon gives up on an ambiguous parse of a long text, during which no limit and no Ctrl-C is seen."""
    return Parser(grammar, _STEPS + _STEPS_A_TOKEN * max(map(len, texts), default=0))

"""Between the search's plain rules and rules with lists, options and groups."""

from itertools import count

from gramloom.grammar.model import Body, Group, Literal, NonTerminal, Repeat, Symbol
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.prior import knots
from gramloom.induction.mdl.tidy import flatten, tidy
from gramloom.induction.output.algebra import Definitions
from gramloom.induction.output.simplification import restructure
from gramloom.induction.presentation import definitions
from gramloom.induction.rules import START, Rules, to_cells


def plain_rules(rules: Definitions) -> Rules:
    """With a non-terminal for each distinct list, option and group. A Literal is a terminal."""
    fresh = map(chr, count(ord(START)))
    heads = dict(zip(rules, fresh))
    helpers: dict[Symbol, str] = {}
    found: list[str] = []

    def spell(body: Body) -> str:
        return "".join(map(spell_one, body))

    def spell_one(symbol: Symbol) -> str:
        if isinstance(symbol, Literal | NonTerminal):
            return symbol.text if isinstance(symbol, Literal) else heads[symbol.name]
        if symbol not in helpers:
            head = helpers[symbol] = next(fresh)
            if isinstance(symbol, Group):
                bodies = list(map(spell, symbol.options))
            else:
                assert isinstance(symbol, Repeat)
                item = spell_one(symbol.item)
                bodies = [item * symbol.least, item if symbol.most else head + item]
            found.extend(head + body for body in bodies)
        return helpers[symbol]

    own = [heads[name] + spell(body) for name, bodies in rules.items() for body in bodies]
    return dict.fromkeys(own + found, 1.0)


def as_shown(rules: Rules, corpus: Corpus) -> Rules:
    """The same language, with a non-terminal for each list, option and group that a reader would be shown."""
    return plain_rules(shaped(rules, corpus))


def is_knotted(rules: Rules) -> bool:
    """Whether some recursion is neither a list nor enclosed."""
    cells, counts = tidy(*to_cells(rules), True)
    return knots(flatten(cells, len(counts), False)) > 0


def shaped(rules: Rules, corpus: Corpus) -> Definitions:
    return restructure(definitions(rules, Literal), corpus.brackets.mapped(Literal))

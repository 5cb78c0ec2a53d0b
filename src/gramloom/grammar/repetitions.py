"""Counted repetitions and nested brackets, for formats that have none or limit them."""

from dataclasses import replace

from gramloom.grammar.model import Body, Grammar, Group, NonTerminal, Repeat, Rule, Symbol, sequence
from gramloom.grammar.rewriting import Names, map_body
from gramloom.grammar.symbols import parts_of

_WRITTEN_OUT = 8  # copies, which read better than a rule for each halving


def limit_counts(grammar: Grammar, limit: int) -> Grammar:
    """The same language with no count above `limit`, and only names and terminals counted.

    A large count is halved by a rule for a pair, so the grammar grows by its logarithm.
    """
    names = Names([*grammar.alternatives, *(grammar.lexer.definitions if grammar.lexer else ())])
    rules = list[Rule]()
    helpers: dict[Body, NonTerminal] = {}

    def named(body: Body) -> NonTerminal:
        if body not in helpers:
            helpers[body] = NonTerminal(names.new("part"))
            rules.append(Rule(helpers[body].name, body))
        return helpers[body]

    def counted(item: Symbol, least: int, most: int | None) -> Body:
        if most == 0:
            return ()
        if least == most == 1:
            return (item,)
        if max(least, most or 0) <= limit:
            return (Repeat(item, least, most),)
        if most is None:
            return (*counted(item, least - 1, least - 1), Repeat(item, 1))
        if least == most:
            halved = counted(named((item, item)), least // 2, least // 2) if least > _WRITTEN_OUT else ()
            return halved + (item,) * (least % 2 if halved else least)
        if least:
            return counted(item, least, least) + counted(item, 0, most - least)
        if most <= _WRITTEN_OUT or most % 2 == 0:
            return (Repeat(sequence((item, *counted(item, 0, most - 1))), 0, 1),)
        return (*counted(named((item, item)), 0, most // 2), Repeat(item, 0, 1))

    def change(symbol: Symbol) -> Symbol:
        if not isinstance(symbol, Repeat) or max(symbol.least, symbol.most or 0) <= 1:
            return symbol
        item = named((symbol.item,)) if isinstance(symbol.item, Group | Repeat) else symbol.item
        return sequence(counted(item, symbol.least, symbol.most))

    changed = [replace(rule, body=map_body(rule.body, change)) for rule in grammar.rules]
    return replace(grammar, rules=(*changed, *rules))


def limit_nesting(grammar: Grammar, limit: int) -> Grammar:
    """The same language, with a rule for each part in which groups and repetitions nest `limit` deep."""
    names, rules = Names(grammar.alternatives), list[Rule]()

    def depth(symbol: Symbol) -> int:
        return max((1 + depth(part) for part in parts_of(symbol)), default=0)

    def change(symbol: Symbol) -> Symbol:
        if depth(symbol) < limit:
            return symbol
        rules.append(Rule(names.new("part"), (symbol,)))
        return NonTerminal(rules[-1].head)

    changed = [replace(rule, body=map_body(rule.body, change)) for rule in grammar.rules]
    return replace(grammar, rules=(*changed, *rules))

"""Bounding the white space that a grammar of characters allows, so that a language model cannot write it for ever."""

from gramloom.grammar.model import Body, CharClass, Grammar, Group, Literal, NonTerminal, Repeat, Symbol, walk
from gramloom.grammar.rewriting import WHITE_SPACE, common, map_symbols, substitute


def with_bounded_space(grammar: Grammar, most: int) -> Grammar:
    """Each open repetition of white space alone repeats at most `most` times, and so does each such recursive rule."""
    blank = set(grammar.alternatives)  # the rules that derive only white space

    def is_blank(symbol: Symbol) -> bool:
        return all(_is_blank(part, blank) for part in walk((symbol,)))

    while solid := {
        rule.head for rule in grammar.rules if rule.head in blank and not is_blank(Group((rule.body,)))
    }:
        blank -= solid

    def bound(symbol: Symbol) -> Symbol:
        if not isinstance(symbol, Repeat) or symbol.most is not None or not is_blank(symbol):
            return symbol
        # In (" "+)* the inner bound would be multiplied by the outer.
        item = symbol.item.item if isinstance(symbol.item, Repeat) and symbol.item.least <= 1 else symbol.item
        return Repeat(item, symbol.least, max(most, symbol.least))

    runs: dict[Symbol, Symbol] = {NonTerminal(head): run for head in blank if (run := _as_run(grammar, head))}
    bounded = map_symbols(substitute(grammar, runs), bound)
    return grammar if bounded == map_symbols(grammar, lambda symbol: symbol) else bounded


def _is_blank(symbol: Symbol, blank: set[str]) -> bool:
    match symbol:
        case NonTerminal(name):
            return name in blank
        case Literal(text):
            return not text.strip()
        case CharClass():
            return common(symbol, WHITE_SPACE) == symbol
    return True


def _as_run(grammar: Grammar, head: str) -> Repeat | None:
    """A rule such as `ws ::= "" | " " ws`, or `ws ::= " " ws?`, as a repetition."""
    own = NonTerminal(head)
    items: list[Body] = []
    bases: list[Body] = []
    for rule in grammar.alternatives[head]:
        match rule.body:
            case (item, last) if last == own and item != own:
                items.append((item,))
            case (item, last) if last == Repeat(own, 0, 1):
                items.append((item,))
                bases.append((item,))
            case (last, item) if last == own and item != own:
                items.append((item,))
            case _:
                bases.append(rule.body)
    if not items or own in walk((Group(tuple(items + bases)),)):
        return None
    item = items[0][0] if len(items) == 1 else Group(tuple(items))
    if () in bases and set(bases) <= {(), *items}:
        return Repeat(item)
    return Repeat(item, 1) if set(bases) == set(items) else None

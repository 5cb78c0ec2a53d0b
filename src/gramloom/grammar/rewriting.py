"""The same language in fewer constructs, for formats that lack classes, repetitions or words."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from gramloom.errors import LimitError
from gramloom.grammar.analysis import checked, children, reachable
from gramloom.grammar.model import (
    LAST_SPACE,
    Body,
    CharClass,
    Grammar,
    Group,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    sequence,
    walk,
)
from gramloom.grammar.notation import Notation

MAX_LISTED_CLASS = 5_000
ASCII = CharClass.of([(9, 10), (13, 13), (32, 126)])
WHITE_SPACE = CharClass.of_chars(char for char in map(chr, range(LAST_SPACE + 1)) if char.isspace())


class Names:
    """Hands out names that are not in use."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def new(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name


def common(first: CharClass, second: CharClass) -> CharClass:
    return CharClass.of([*first.complement().ranges, *second.complement().ranges]).complement()


def join_literals(symbols: Iterable[Symbol]) -> Body:
    body: list[Symbol] = []
    for symbol in symbols:
        if body and isinstance(symbol, Literal) and isinstance(body[-1], Literal):
            symbol = Literal(body.pop().text + symbol.text)  # type: ignore[union-attr]
        body.append(symbol)
    return tuple(body)


def map_body(body: Body, change: Callable[[Symbol], Symbol]) -> Body:
    """`body` with `change` applied to each symbol, the innermost first, and without needless brackets."""

    def visit(symbol: Symbol) -> Symbol:
        if isinstance(symbol, Group):
            symbol = replace(symbol, options=tuple(map_body(option, change) for option in symbol.options))
        elif isinstance(symbol, Repeat):
            symbol = replace(symbol, item=visit(symbol.item))
        return change(symbol)

    changed = map(visit, body)
    return tuple(
        part for s in changed for part in (s.options[0] if type(s) is Group and not s.options[1:] else [s])
    )


def substitute(grammar: Grammar, replacements: Mapping[Symbol, Symbol]) -> Grammar:
    return map_symbols(grammar, lambda symbol: replacements.get(symbol, symbol))


def map_symbols(grammar: Grammar, change: Callable[[Symbol], Symbol]) -> Grammar:
    return replace(grammar, rules=tuple(replace(r, body=map_body(r.body, change)) for r in grammar.rules))


def without_unreachable(grammar: Grammar) -> Grammar:
    plain = checked(grammar)
    reached = {plain.names[number] for number in reachable(children(plain), 0)}
    return replace(grammar, rules=tuple(rule for rule in grammar.rules if rule.head in reached))


def starting_at(grammar: Grammar, start: str | None) -> Grammar:
    """The checked grammar of one rule, or of one named token. Other rules stay, and so do their keywords."""
    start = start or grammar.start
    if start not in grammar.alternatives and start[0] + start[-1] == "<>":
        start = start[1:-1]
    rules = grammar.rules
    if grammar.lexer and start in grammar.lexer.token_names:
        token, start = start, Names([*grammar.alternatives, *grammar.lexer.definitions]).new("start")
        rules = (Rule(start, (NonTerminal(token),)), *rules)
    grammar = replace(grammar, rules=rules, start=start)
    checked(grammar)
    return grammar


def without_barren(rules: Sequence[Rule], terminals: Iterable[str] = ()) -> tuple[Rule, ...]:
    """`rules` less every part that derives no string, or needs a name that is neither a head nor in `terminals`."""
    productive = set(terminals)

    def kept(body: Body) -> Body | None:
        parts: list[Symbol] = []
        for symbol in body:
            match symbol:
                case NonTerminal(name) if name not in productive:
                    return None
                case CharClass(()):
                    return None
                case Lookaround():
                    parts.append(symbol)
                case Group(options):
                    left = tuple(option for option in map(kept, options) if option is not None)
                    if not left:
                        return None
                    parts.append(Group(left))
                case Repeat(item, least):
                    inner = kept((item,))
                    if inner is None and least:
                        return None
                    parts += [replace(symbol, item=part) for part in inner or ()]
                case _:
                    parts.append(symbol)
        return tuple(parts)

    known = -1
    while known < len(productive):
        known = len(productive)
        for rule in reversed(rules):  # a rule mostly uses later ones
            if rule.head not in productive and kept(rule.body) is not None:
                productive.add(rule.head)
    return tuple(replace(rule, body=body) for rule in rules if (body := kept(rule.body)) is not None)


def in_either_case(body: Body) -> Body:
    """`body` with classes of both cases in place of its letters."""

    def change(symbol: Symbol) -> Symbol:
        if isinstance(symbol, Literal) and symbol.text.lower() != symbol.text.upper():
            letters = [CharClass.of_chars(char).in_either_case() for char in symbol.text]
            return sequence(join_literals(map(simplest_class, letters)))
        return symbol.ignoring_case() if isinstance(symbol, CharClass) else symbol

    return map_body(body, change)


def simplest_class(chars: CharClass) -> Literal | CharClass:
    return Literal(next(iter(chars))) if len(chars) == 1 else chars


def large_classes(grammar: Grammar) -> dict[CharClass, Rule]:
    """The classes with too many characters to list, each with a rule that uses it."""
    return {
        symbol: rule
        for rule in reversed(grammar.rules)
        for symbol in walk(rule.body)
        if isinstance(symbol, CharClass) and len(symbol) > MAX_LISTED_CLASS
    }


def narrow_classes(grammar: Grammar) -> Grammar:
    """A subset of the language: each large class keeps its ASCII text, or failing that its first characters."""
    narrowed: dict[Symbol, Symbol] = {
        chars: common(chars, ASCII) or CharClass.of_chars(char for char, _ in zip(chars, range(100)))
        for chars in large_classes(grammar)
    }
    return substitute(grammar, narrowed)


def listed(grammar: Grammar) -> Grammar:
    """Rules of names and literals alone, with groups, repetitions and classes as rules of their own."""
    for chars, user in large_classes(grammar).items():
        message = (
            f"this format has no character classes, and {Notation().symbol(chars):.40} is too large to list"
        )
        raise LimitError(f"{message}; use .gram or .lark, or convert with --ascii", grammar.place(user))
    plain = checked(grammar)
    names, classes = Names(plain.names), dict[CharClass, str]()

    def convert(symbol: int | Literal | CharClass) -> Symbol:
        if isinstance(symbol, CharClass):
            if symbol not in classes:
                classes[symbol] = names.new(f"chars{len(classes) + 1}")
            return NonTerminal(classes[symbol])
        return NonTerminal(plain.names[symbol]) if isinstance(symbol, int) else symbol

    rules = [Rule(plain.names[r.head], tuple(map(convert, r.body)), r.weight, r.line) for r in plain.rules]
    for chars, name in classes.items():
        members = common(chars, WHITE_SPACE.complement()) if grammar.tokens == "words" else chars
        rules += [Rule(name, (Literal(char),)) for char in members]
    return replace(grammar, rules=tuple(rules))

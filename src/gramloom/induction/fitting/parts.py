"""Only alternatives have weights, so a group, a repetition or a class needs a rule of its own to be fitted."""

from collections.abc import Collection
from dataclasses import replace

from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
)
from gramloom.grammar.rewriting import Names, common, map_body, simplest_class

_MOST_COUNTS = 32  # a repetition with more possible counts would make an unreadable rule
_MOST_MEMBERS = 256  # and so would a class of which more characters occur


class Parts:
    """`expanded` has a rule for each part of a grammar, weighted so that no probability changes.

    `alphabet` holds the characters that occur. Any others in a class stay together.
    """

    def __init__(self, grammar: Grammar, alphabet: Collection[str]) -> None:
        self._grammar, self._alphabet = grammar, sorted(alphabet)
        self._names = Names([*grammar.alternatives, *(grammar.lexer.definitions if grammar.lexer else ())])
        self.symbols: dict[str, Symbol] = {}  # what each new non-terminal stands for
        self._rules: list[Rule] = []
        own = [replace(rule, body=self._named(rule)) for rule in grammar.rules]
        self.expanded = replace(grammar, rules=(*own, *self._rules))

    def folded(self, fitted: Grammar, kept: Collection[str]) -> Grammar:
        """`fitted`, which is `expanded` with other weights, with all the parts but `kept` back in their places."""

        def restored(symbol: Symbol) -> Symbol:
            if isinstance(symbol, NonTerminal) and symbol.name in self.symbols and symbol.name not in kept:
                return Group((map_body((self.symbols[symbol.name],), restored),))
            return symbol

        def alternatives(rule: Rule) -> list[Rule]:
            """A choice that is a whole alternative needs no name."""
            match rule.body:
                case (NonTerminal(name),) if name in kept and not isinstance(self.symbols[name], Repeat):
                    spliced.add(name)
                    return [
                        replace(inner, head=rule.head, weight=rule.weight * inner.weight)
                        for option in fitted.alternatives[name]
                        for inner in alternatives(option)
                    ]
            return [replace(rule, body=map_body(rule.body, restored))]

        spliced: set[str] = set()
        own = [rule for rule in fitted.rules if rule.head not in self.symbols]
        rules = [each for rule in own for each in alternatives(rule)]
        for name in reversed(self.symbols):  # outer parts were named after inner ones
            if name in kept and name not in spliced:
                rules += [replace(r, body=map_body(r.body, restored)) for r in fitted.alternatives[name]]
        return replace(fitted, rules=tuple(rules))

    def _named(self, rule: Rule) -> Body:
        def name_part(symbol: Symbol) -> Symbol:
            if not self._options(symbol, symbol)[1:]:
                return symbol
            part = NonTerminal(self._names.new(f"{rule.head}_{_kind(symbol)}"))
            self.symbols[part.name] = symbol
            self._rules += [Rule(part.name, *option, rule.line) for option in self._options(symbol, part)]
            return part

        return map_body(rule.body, name_part)

    def _options(self, symbol: Symbol, itself: Symbol) -> list[tuple[Body, float]]:
        """The alternatives that `symbol` chooses from, with their weights. `itself` is its name."""
        match symbol:
            case Group(options):
                return [(option, 1.0) for option in options]
            case Repeat(item, least, None):
                return [(_times(item, least), 1.0), ((*_times(item, 1), itself), 1.0)]
            case Repeat(item, least, int(most)) if most - least < _MOST_COUNTS:
                return [(_times(item, count), 1.0) for count in range(least, most + 1)]
            case CharClass() if self._grammar.tokens == "chars":
                seen = [char for char in self._alphabet if char in symbol]
                if len(seen) <= _MOST_MEMBERS:
                    rest = common(symbol, CharClass.of_chars(seen).complement())
                    members: list[tuple[Body, float]] = [((Literal(char),), 1.0) for char in seen]
                    return members + ([((simplest_class(rest),), float(len(rest)))] if rest else [])
        return []


def _times(item: Symbol, count: int) -> Body:
    if count > 1:
        return (Repeat(item, count, count),)
    return map_body((item,) * count, lambda symbol: symbol)


def _kind(symbol: Symbol) -> str:
    if isinstance(symbol, Repeat):
        return "option" if symbol.most == 1 else "list"
    return "choice" if isinstance(symbol, Group) else "char"

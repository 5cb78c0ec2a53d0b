"""The places in a grammar of tokens where a class or layout stands, and what the examples have there."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from gramloom.errors import ParseError
from gramloom.grammar.model import Body, Group, Literal, NonTerminal, Repeat, Symbol, sequence
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.output.algebra import Definitions, names_in, repeat, rewrite, size, spread
from gramloom.induction.output.finish import as_grammar
from gramloom.induction.output.simplification import reachable
from gramloom.induction.rules import FIRST_TERMINAL, shortest_first
from gramloom.induction.scannerless.lexical.tokens import GAP, PAIRED, Token, TokenClass, TokenStream
from gramloom.parsing.sampling import sample

_TOP = "top"
_MOST_HOSTS = 8  # sentences kept for probing a slot, which uses only a few
_LONGEST_REPEATED = 2  # symbols, in an item that is written out before its list and again in it


@dataclass(eq=False)
class Slot:
    """`hosts` are valid texts that use the slot, each with the slot's place in its pieces.

    `strict_hosts` allow less there than the others do.
    `twin` is an earlier slot of the same rule whose value this one always repeats.
    """

    name: str
    token: TokenClass
    values: Counter[str] = field(default_factory=Counter)
    hosts: dict[object, tuple[TokenStream, int]] = field(default_factory=dict)
    strict_hosts: list[tuple[TokenStream, int]] = field(default_factory=list)
    between: Counter[tuple[Token, Token, bool]] = field(default_factory=Counter)  # and whether a gap is empty
    twin: str = ""

    @property
    def parts_words(self) -> bool:
        return any(between_words(stream, place) for stream, place in self.hosts.values())


def between_words(stream: TokenStream, place: int) -> bool:
    """Whether the gap at `place` is all that keeps two words or numbers apart."""
    pieces = stream.pieces
    return 0 < place < len(pieces) - 1 and (pieces[place - 1][-1] + pieces[place + 1][0]).isalnum()


class SlotGrammar:
    """`rules` with a slot for each use of a class and, if `gaps`, between any two neighbours.

    `classes` has the class that each undefined name in the given rules stands for.
    """

    def __init__(self, rules: Definitions, classes: Mapping[str, TokenClass], gaps: bool) -> None:
        self.slots: dict[str, Slot] = {}
        self._classes, self._gaps, self._numbers = classes, gaps, count()
        self.rules: Definitions = {_TOP: [(*self._gap(), NonTerminal(next(iter(rules))), *self._gap())]}
        for name, bodies in rules.items():
            self.rules[name] = list(map(self._bare, bodies))
        self.refresh()

    def refresh(self) -> None:
        """Take up a change of `rules`."""
        self.rules = reachable(self.rules)
        used = {name for bodies in self.rules.values() for body in bodies for name in names_in(body)}
        self.slots = {name: slot for name, slot in self.slots.items() if name in used}
        self._codes: dict[Token, str] = defaultdict(lambda: chr(FIRST_TERMINAL + len(self._codes)))

        def coded(symbol: Symbol) -> Body:
            return (Literal(self._codes[symbol.text]) if isinstance(symbol, Literal) else symbol,)

        spelled = {name: [rewrite(body, coded) for body in bodies] for name, bodies in self.rules.items()}
        spelled |= {name: [(Literal(self._codes[slot.token]),)] for name, slot in self.slots.items()}
        self._parser = bounded_parser(as_grammar(spelled))

    def slot(self, token: TokenClass) -> Body:
        name = f"slot {next(self._numbers)}"
        self.slots[name] = Slot(name, token)
        return (NonTerminal(name),)

    def _gap(self) -> Body:
        return self.slot(GAP) if self._gaps else ()

    def _bare(self, body: Body) -> Body:
        """With gaps inside but at neither end. The first symbol that is always there divides the two sides."""
        at = next(at for at, symbol in enumerate(body) if not _may_vanish(symbol))
        before, anchor, after = self._beside(body[:at], leading=False), body[at], body[at + 1 :]
        if isinstance(anchor, Repeat):
            item = self._bare(spread(anchor.item))
            if self._gaps and size(spread(anchor.item)) > _LONGEST_REPEATED:
                self.rules[name := f"item {next(self._numbers)}"] = [item]
                item = (NonTerminal(name),)
            middle = item + repeat(self._gap() + item)
        elif isinstance(anchor, Group):
            middle = (Group(tuple(map(self._bare, anchor.options))),)
        elif isinstance(anchor, NonTerminal) and anchor.name in self._classes:
            middle = self.slot(self._classes[anchor.name])
        else:
            middle = (anchor,)
        if _opens(anchor) and _has_content(after):
            return before + middle + self._gap() + self._bare(after)
        return before + middle + self._beside(after, leading=True)

    def _beside(self, body: Body, leading: bool) -> Body:
        """With a gap before each symbol, or after each."""
        woven: list[Symbol] = []
        for at, symbol in enumerate(body):
            if leading and at and _opens(body[at - 1]) and _has_content(body[at:]):
                return (*woven, *self._gap(), *self._bare(body[at:]))
            if isinstance(symbol, Repeat) and symbol.most is None and self._gaps and _lacks_separator(symbol):
                # The gap before a list is not the one between its items.
                woven += repeat(self._padded(self._bare((Repeat(symbol.item, 1),)), leading), symbol.least, 1)
            elif isinstance(symbol, Repeat):
                woven.append(
                    Repeat(sequence(self._beside(spread(symbol.item), leading)), symbol.least, symbol.most)
                )
            elif isinstance(symbol, Group) and (_may_vanish(symbol) or max(map(len, symbol.options)) > 1):
                woven.append(Group(tuple(self._beside(option, leading) for option in symbol.options)))
            else:
                woven += self._padded(self._bare((symbol,)), leading)
        return tuple(woven)

    def _padded(self, body: Body, leading: bool) -> Body:
        return self._gap() + body if leading else body + self._gap()

    def sentences(self, most: int, seed: int) -> list[list[str | Slot]]:
        """Distinct random sentences of literals and slots, the shortest first."""
        symbols: list[str | Slot] = []

        def coded(symbol: Symbol) -> Body:
            if isinstance(symbol, NonTerminal) and symbol.name not in self.slots:
                return (symbol,)
            assert isinstance(symbol, Literal | NonTerminal)
            symbols.append(symbol.text if isinstance(symbol, Literal) else self.slots[symbol.name])
            return (Literal(chr(FIRST_TERMINAL + len(symbols) - 1)),)

        grammar = as_grammar(
            {name: [rewrite(body, coded) for body in self.rules[name]] for name in self.rules}
        )
        drawn = shortest_first(sample(grammar, 2 * most, seed, weighted=True))[:most]
        return [[symbols[ord(code) - FIRST_TERMINAL] for code in codes] for codes in drawn]

    def uses(self, stream: TokenStream) -> Iterator[tuple[str, int, int]]:
        """Each slot that the text goes through, its place in the pieces, and a number for the rule's use."""
        gap = self._codes[GAP] * self._gaps
        try:
            tree = self._parser.parse(gap + "".join(self._codes[token] + gap for token in stream.tokens))
        except ParseError:
            return
        place, path = int(not self._gaps), [0] * (max(tree.depths) + 1)
        for node, (label, depth, leaf) in enumerate(tree.nodes()):
            path[depth] = node
            if leaf:
                place += 2 - self._gaps
            elif label in self.slots:
                yield label, place, path[depth - 1]

    def fill(self, examples: Sequence[TokenStream], others: Sequence[TokenStream] = ()) -> None:
        """Collect the values of `examples`. `others` are made-up valid texts, which serve only as hosts."""
        for slot in self.slots.values():
            slot.values, slot.between = Counter(), Counter()
        agree: dict[tuple[str, str], bool] = {}
        routes: dict[tuple[Token, ...], list[tuple[str, int, int]]] = {}
        given = [(stream, True) for stream in examples] + [(stream, False) for stream in others]
        for stream, real in sorted(given, key=lambda pair: len(pair[0].tokens)):
            if stream.tokens not in routes:
                routes = {stream.tokens: list(self.uses(stream))}
            opened: dict[int, tuple[str, str]] = {}
            for name, place, node in routes[stream.tokens]:
                slot, value = self.slots[name], stream.pieces[place]
                if real:
                    slot.values[value] += 1
                    if slot.token == GAP and 0 < place < len(stream.pieces) - 1:
                        slot.between[stream.tokens[place // 2 - 1], stream.tokens[place // 2], not value] += 1
                if len(slot.hosts) < _MOST_HOSTS:
                    around = stream.tokens[max(0, (place - 2) // 2) : (place + 3) // 2]
                    slot.hosts.setdefault(around, (stream, place))
                if slot.token == PAIRED and node in opened:
                    first, same = opened.pop(node)
                    agree[first, name] = agree.get((first, name), True) and same == value
                elif slot.token == PAIRED:
                    opened[node] = name, value
        for (first, second), always in agree.items():
            if always and first != second:
                self.slots[second].twin = first


def _may_vanish(symbol: Symbol) -> bool:
    if isinstance(symbol, Group):
        return any(all(map(_may_vanish, option)) for option in symbol.options)
    return isinstance(symbol, Repeat) and (not symbol.least or _may_vanish(symbol.item))


def _opens(symbol: Symbol) -> bool:
    return isinstance(symbol, Literal) and symbol.text in "([{"


def _has_content(rest: Body) -> bool:
    """Whether something always stands inside a bracket. The gap after it is then the same whatever comes first."""
    first = next((symbol for symbol in rest if not _may_vanish(symbol)), None)
    return bool(first) and _may_vanish(rest[0]) and not (isinstance(first, Literal) and first.text in ")]}")


def _lacks_separator(repetition: Repeat) -> bool:
    return isinstance(repetition.item, NonTerminal)

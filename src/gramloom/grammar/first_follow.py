"""The FIRST and FOLLOW sets of a grammar of characters, and the rules that are small regular expressions."""

import graphlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from operator import or_

from gramloom.grammar.analysis import checked, components
from gramloom.grammar.model import Body, CharClass, Grammar, Group, Literal, NonTerminal, Repeat, Symbol, walk

MAX_TOKEN_DEPTH = 30  # tools compile a token's pattern by recursion
_TOO_LARGE = (0, MAX_TOKEN_DEPTH + 1)


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


class Alphabet:
    """Cuts the characters into spans that the grammar never tells apart. A set of spans is a bit mask."""

    def __init__(self, grammar: Grammar) -> None:
        symbols = dict.fromkeys(symbol for rule in grammar.rules for symbol in walk(rule.body))
        self.classes = [symbol for symbol in symbols if isinstance(symbol, CharClass)]
        self.chars = {char for symbol in symbols if isinstance(symbol, Literal) for char in symbol.text}
        ranges = [span for chars in self.classes for span in chars.ranges]
        ranges += [(ord(char), ord(char)) for char in self.chars]
        self._cuts = sorted({cut for low, high in ranges for cut in (low, high + 1)})
        self.spans = [(low, end - 1) for low, end in pairwise(self._cuts)]
        self._masks: dict[CharClass | str, int] = {}

    def mask(self, chars: CharClass | str) -> int:
        if chars not in self._masks:
            ranges = [(ord(chars), ord(chars))] if isinstance(chars, str) else chars.ranges
            self._masks[chars] = sum(
                (1 << bisect_left(self._cuts, high + 1)) - (1 << bisect_left(self._cuts, low))
                for low, high in ranges
            )
        return self._masks[chars]


class FirstFollow:
    """The characters that can start and follow each rule, and the rules that are small regular expressions."""

    def __init__(self, grammar: Grammar, largest_token: int = 2_000) -> None:
        plain, self._largest = checked(grammar), largest_token
        self.alphabet = Alphabet(grammar)
        self.options = {
            head: Group(tuple(r.body for r in rules)) for head, rules in grammar.alternatives.items()
        }
        self._nullable = {name for name, (length, _) in zip(plain.names, plain.shortest) if not length}
        self._uses = {
            head: {symbol.name for symbol in walk((group,)) if isinstance(symbol, NonTerminal)}
            for head, group in self.options.items()
        }
        self._first: dict[str, int] = defaultdict(int)
        self.follow: dict[str, int] = defaultdict(int)
        self._sizes: dict[str, tuple[int, int]] = {}
        self.oversized: set[str] = set()  # rules of regular parts that are too large to count as regular
        self._find_first()
        self._find_follow()
        self._find_regular()

    def first(self, symbol: Symbol) -> tuple[int, bool]:
        """The characters that can start `symbol`, and whether it can be empty."""
        match symbol:
            case NonTerminal(name):
                return self._first[name], name in self._nullable
            case Literal(text):
                return (self.alphabet.mask(text[0]), False) if text else (0, True)
            case CharClass():
                return self.alphabet.mask(symbol), False
            case Repeat(item, least):
                mask, empty = self.first(item)
                return mask, empty or not least
            case Group(options):
                found = [self._first_of_body(option) for option in options]
                return union(mask for mask, _ in found), any(empty for _, empty in found)

    def _first_of_body(self, body: Body) -> tuple[int, bool]:
        masks = 0
        for symbol in body:
            mask, empty = self.first(symbol)
            masks |= mask
            if not empty:
                return masks, False
        return masks, True

    def followers(self, body: Body, follow: int) -> list[int]:
        """What can come after each symbol of `body`, given what can come after the whole."""
        found = []
        for symbol in reversed(body):
            found.append(follow)
            mask, empty = self.first(symbol)
            follow = mask | follow if empty else mask
        return found[::-1]

    def inside(self, repeat: Repeat, follow: int) -> int:
        """What can come after the item of `repeat`."""
        return follow if repeat.most == 1 else follow | self.first(repeat.item)[0]

    def leaves(self, symbol: Symbol, follow: int) -> Iterator[tuple[Symbol, int]]:
        """The names, literals and classes in `symbol`, each with what can come after it."""
        if isinstance(symbol, Repeat):
            yield from self.leaves(symbol.item, self.inside(symbol, follow))
        elif isinstance(symbol, Group):
            for option in symbol.options:
                for part, after in zip(option, self.followers(option, follow)):
                    yield from self.leaves(part, after)
        else:
            yield symbol, follow

    def is_regular(self, symbol: Symbol) -> bool:
        """True if `symbol` reaches no recursive rule, and is small when written out."""
        size, depth = self.size(symbol)
        return size <= self._largest and depth <= MAX_TOKEN_DEPTH

    def size(self, symbol: Symbol) -> tuple[int, int]:
        """The characters and the depth of `symbol` when it is written out."""
        match symbol:
            case NonTerminal(name):
                return self._sizes.get(name, _TOO_LARGE)
            case Repeat(item, least, most):
                size, depth = self.size(item)
                return size * max(1, least, most or 0), depth + 1
            case Group(options):
                parts = [(1, 0), *(self.size(part) for option in options for part in option)]
                return sum(size for size, _ in parts), 1 + max(depth for _, depth in parts)
        return (len(symbol.text) if isinstance(symbol, Literal) else 1), 0

    def _find_first(self) -> None:
        users = defaultdict(list)
        for head, used in self._uses.items():
            for name in used:
                users[name].append(head)
        pending = dict.fromkeys(self.options)
        while pending:
            head, _ = pending.popitem()
            if (mask := self.first(self.options[head])[0]) != self._first[head]:
                self._first[head] = mask
                pending |= dict.fromkeys(users[head])

    def _find_follow(self) -> None:
        pending = dict.fromkeys(reversed(self.options))
        while pending:
            head, _ = pending.popitem()
            for leaf, after in self.leaves(self.options[head], self.follow[head]):
                if isinstance(leaf, NonTerminal) and after & ~self.follow[leaf.name]:
                    self.follow[leaf.name] |= after
                    pending[leaf.name] = None

    def _find_regular(self) -> None:
        number = {head: at for at, head in enumerate(self._uses)}
        part = dict(
            zip(number, components([{number[name] for name in used} for used in self._uses.values()]))
        )
        below = {
            head: {name for name in used if part[name] != part[head]} for head, used in self._uses.items()
        }
        for head in graphlib.TopologicalSorter(below).static_order():
            if below[head] == self._uses[head] and self.is_regular(self.options[head]):
                self._sizes[head] = self.size(self.options[head])
            elif self._uses[head] <= self._sizes.keys():
                self.oversized.add(head)

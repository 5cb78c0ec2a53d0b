"""A grammar as the tables that derivations are made from. A derivation is its rules in leftmost order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.derivation import HEAD, LEAVES, NO_LIMIT, PIECE, RULE, Tables
from gramloom.evolution.kernels import WORD
from gramloom.grammar.analysis import checked, components, reachable
from gramloom.grammar.model import CharClass, Grammar, Literal
from gramloom.grammar.plain import least_derivations
from gramloom.parsing.lexing.to_characters import as_characters
from gramloom.parsing.limits import require_short_sentence

_LARGE_CLASS = 256  # characters. In a larger class, even odds would almost never give ASCII
_RARE = 0.02  # the weight of a large class's members that are not visible ASCII
_VISIBLE = {bytes([code]) for code in range(32, 127)}
_HUGE = 1 << 29  # sizes are capped here, far above any limit, so that their sums cannot overflow

# For each length of UTF-8: the first byte's marker, and the lowest and highest code point.
_UTF8 = [(0x00, 0, 0x7F), (0xC0, 0x80, 0x7FF), (0xE0, 0x800, 0xFFFF), (0xF0, 0x10000, 0x10FFFF)]

Ranges = tuple[tuple[int, int], ...]


class Alternative(NamedTuple):
    body: tuple[int | bytes, ...]
    weight: float

    @property
    def children(self) -> tuple[int, ...]:
        return tuple(symbol for symbol in self.body if isinstance(symbol, int))


class Extent(NamedTuple):
    """How large a derivation is by each of the limits."""

    size: int
    depth: int
    recursion: int


class Productions:
    """The plain grammar's rules keep their numbers. Rules that spell its character classes follow them.

    Only the user's own non-terminals count towards depth, so a repetition is as deep as its item.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.plain = plain = checked(as_characters(grammar))
        require_short_sentence(plain)
        self.alternatives: list[list[Alternative]] = [[] for _ in plain.names]
        self._spellers: dict[object, int] = {}
        for rule in plain.rules:
            body = tuple(map(self._symbol, rule.body))
            self.alternatives[rule.head].append(Alternative(body, rule.weight))
        depths, self.order = self._least(lambda head, parts: (head < plain.named) + max(parts, default=0))
        sizes, _ = self._least(lambda _, parts: min(1 + sum(parts), _HUGE))
        self.least_depth, self.least_size = depths[0], sizes[0]
        self.tables = self._tabulate(depths, sizes)

    @property
    def branches(self) -> bool:
        """Whether a rule recurs twice, so that a derivation can double with each level."""
        inner = (self.tables.pieces["step"] != LEAVES).astype(np.int64)
        return bool((np.add.reduceat(inner, self.tables.rules["piece"]) > 1).any())

    def limited(self, levels: Mapping[str, int]) -> Tables:
        """The tables with a limit on the recursion of each non-terminal named, and of those in a cycle with it."""
        rules, names = self.tables.rules.copy(), self.plain.names[: self.plain.named]
        components = np.array(self._components)
        if not isinstance(levels, Mapping):
            raise GramloomError(f"recursion_of is {levels!r:.60}; map non-terminals to whole numbers")
        for name, level in levels.items():
            if name not in names or not self.tables.heads["recursive"][names.index(name)]:
                raise GramloomError(f"{name!r} is not a non-terminal that recurs; check the name")
            if not (isinstance(level, Integral) and int(level) >= 0):
                raise GramloomError(f"the recursion of {name} is {level!r}; give a whole number of 0 or more")
            cycle = components[rules["head"]] == components[names.index(name)]
            rules["limit"][cycle] = np.minimum(rules["limit"][cycle], level)
        return self.tables._replace(rules=rules)

    def adopt(self, rules: Sequence[int], tokens: Sequence[str]) -> list[int]:
        """A parser's leftmost derivation of `tokens`, with the choices inside character classes added."""
        derivation, position, remaining = [], 0, iter(rules)
        pending: list = [0]
        while pending:
            symbol = pending.pop()
            if isinstance(symbol, int):
                derivation.append(next(remaining))
                pending += reversed(self.plain.rules[derivation[-1]].body)
                continue
            if isinstance(symbol, CharClass):
                derivation += self._spelling(self._spellers[symbol], tokens[position].encode())
            position += self.plain.width(symbol)
        return derivation

    def extent(self, derivation: Sequence[int]) -> Extent:
        heads, rules, pieces = self.tables[:3]
        pending, deepest, highest = [(0, 0)], 0, 0
        for rule in rules[list(derivation)]:
            depth, level = pending.pop()
            depth += int(heads["cost"][rule["head"]])
            deepest, highest = max(deepest, depth), max(highest, level)
            steps = pieces["step"][rule["piece"] : rule["piece"] + rule["arity"]].tolist()
            pending += [(depth, 0 if step == LEAVES else level + step) for step in reversed(steps)]
        return Extent(len(derivation), deepest, highest)

    def _symbol(self, symbol: int | Literal | CharClass) -> int | bytes:
        if isinstance(symbol, CharClass):
            return self._class(symbol)
        if isinstance(symbol, int):
            return symbol
        words = self.plain.tokens == "words"
        text = "".join(f" {word}" for word in symbol.text.split()) if words else symbol.text
        return text.encode("utf-8", "surrogatepass")

    def _class(self, chars: CharClass) -> int:
        """A class chooses its character byte by byte, so that even [^"] takes few rules."""
        if chars not in self._spellers:
            found: list[Alternative] = []
            for more, (marker, low, high) in enumerate(_UTF8):
                found += self._bytes(_within(chars.ranges, low, high, 0), marker, more)
            if len(chars) > _LARGE_CLASS:
                found = [Alternative(body, 1 if body[0] in _VISIBLE else _RARE) for body, _ in found]
            if self.plain.tokens == "words":
                found = [Alternative((b" ", *body), weight) for body, weight in found]
            self._add(chars, found)
        return self._spellers[chars]

    def _bytes(self, ranges: Ranges, marker: int, more: int) -> Iterator[Alternative]:
        span = 64**more
        for digit in range(ranges[-1][1] // span + 1 if ranges else 0):
            if rest := _within(ranges, digit * span, (digit + 1) * span - 1, digit * span):
                if more and (rest, more) not in self._spellers:
                    self._add((rest, more), list(self._bytes(rest, 0x80, more - 1)))
                tail = [self._spellers[rest, more]] if more else []
                yield Alternative((bytes([marker | digit]), *tail), sum(b - a + 1 for a, b in rest))

    def _add(self, key: object, alternatives: list[Alternative]) -> None:
        self._spellers[key] = len(self.alternatives)
        self.alternatives.append(alternatives)

    def _spelling(self, head: int, encoded: bytes) -> Iterator[int]:
        for byte in encoded:
            for choice, alternative in enumerate(self.alternatives[head]):
                if alternative.body[-1 - len(alternative.children)] == bytes([byte]):
                    yield int(self.tables.heads["first"][head]) + choice
                    (head,) = alternative.children or (head,)
                    break

    def _least(self, measure: Callable[[int, list[int]], int]) -> tuple[list[int], list[int]]:
        """Each non-terminal's least measure, and an order in which each has a rule of earlier ones only."""
        rules = [(head, each.children) for head, group in enumerate(self.alternatives) for each in group]
        least = least_derivations(rules, lambda rule, parts: int(measure(rules[rule][0], parts)))
        return [least[head][0] for head in range(len(least))], list(least)

    def _tabulate(self, depths: list[int], sizes: list[int]) -> Tables:
        edges = [{child for each in group for child in each.children} for group in self.alternatives]
        parts, rank = components(edges), {head: place for place, head in enumerate(self.order)}
        self._components = parts
        recursive = [any(parts[child] == parts[head] for child in used) for head, used in enumerate(edges)]
        endless = _users(edges, [head for head, loops in enumerate(recursive) if loops])
        heads, text = [], bytearray()
        rules: list[tuple] = []
        pieces: list[list[int]] = []
        for head, group in enumerate(self.alternatives):
            cost, first = int(head < self.plain.named), len(rules)
            heads.append((first, len(group), cost, recursive[head], head in endless))
            heaviest = max(each.weight for each in group) or 1
            for each, twin in zip(group, _twins(group)):
                children, piece, start = each.children, len(pieces), len(text)
                for symbol in each.body:
                    if isinstance(symbol, bytes):
                        text += symbol
                    else:
                        step = int(rank[symbol] >= rank[head]) if parts[symbol] == parts[head] else LEAVES
                        pieces.append([start, len(text), symbol, step, 1])
                        start = len(text)
                recurs = any(step == 1 for *_, step, _ in pieces[piece:])
                if children and start == len(text):
                    pieces[-1][-1] = 0
                pieces.append([start, len(text), -1, LEAVES, 0])
                depth = cost + max((depths[child] for child in children), default=0)
                extra = min(1 + sum(sizes[child] for child in children), _HUGE) - sizes[head]
                growers = sum(child in endless for child in children)
                odds = max(each.weight / heaviest, 1e-9)
                rules.append(
                    (head, piece, len(children), depth, extra, recurs, growers, first + twin, NO_LIMIT, odds)
                )
        arrays = (
            np.array(heads, HEAD),
            np.array(rules, RULE),
            np.array([*map(tuple, pieces), (0, 0, 0, LEAVES, 0)], PIECE),
        )
        return Tables(
            *arrays, np.frombuffer(text + bytes(2 * WORD), np.uint8), int(self.plain.tokens == "words")
        )


def _within(ranges: Ranges, low: int, high: int, base: int) -> Ranges:
    return tuple((max(a, low) - base, min(b, high) - base) for a, b in ranges if a <= high and b >= low)


def _users(edges: list[set[int]], targets: list[int]) -> set[int]:
    """The nodes from which one of `targets` can be reached."""
    reverse: list[set[int]] = [set() for _ in edges]
    for head, used in enumerate(edges):
        for child in used:
            reverse[child].add(head)
    return reachable([*reverse, set(targets)], len(edges))


def _twins(group: list[Alternative]) -> list[int]:
    """For each alternative, the first one with the same non-terminals."""
    first: dict[tuple[int, ...], int] = {}
    return [first.setdefault(each.children, choice) for choice, each in enumerate(group)]

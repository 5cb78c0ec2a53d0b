"""A short regular expression for strings of symbols, by cutting them all in the same way, again and again.

The cuts are chosen by limited discrepancy search, and scored by description length.
"""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from gramloom.grammar.model import Body, Literal, NonTerminal, sequence
from gramloom.induction.mdl.prior import END_NATS, NONTERMINAL_NATS
from gramloom.induction.output.algebra import choice, repeat
from gramloom.induction.rules import common_prefix, is_terminal

Strings: TypeAlias = dict[str, int]  # and how often each occurs

_OPTION = NONTERMINAL_NATS + END_NATS
_LIST = _OPTION + NONTERMINAL_NATS
_LINK = 3.0  # about what it costs an expression that one more symbol may follow another
# Limited discrepancy search: plans at a step, and choices of any but the best.
_TRIED, _MOST_DEPARTURES = 4, 3
_WORK, _WORK_A_PLAN = 600_000, 40  # in symbols read
_DEEPEST = 60  # cuts within cuts, to stay inside Python's limit on recursion
# A symbol's nth use in a short string is coded as its own code plus n times _SYMBOLS.
_LONGEST_NUMBERED, _SYMBOLS = 40, 4_099
_EDGE = "\uffff"


class Expression(NamedTuple):
    """`nats` is the cost of the expression and of the strings."""

    nats: float
    body: Body


class _Plan(NamedTuple):
    """`join` makes an expression from those of the parts."""

    parts: list[Strings]
    join: Callable[..., Body]
    nats: float = 0.0


class RegexFinder:
    """`symbol` is what a symbol costs, and an expression's other costs are times `scale`."""

    def __init__(self, symbol: float, scale: float, tick: Callable[[], None]) -> None:
        self._symbol, self._scale, self._tick = symbol, scale, tick
        self._found: dict[tuple[frozenset, int], Expression] = {}
        self._planned: dict[frozenset, list[_Plan]] = {}
        self._guessed: dict[frozenset, float] = {}
        self._work = 0

    def find(self, strings: Strings, careful: bool) -> Expression:
        """With `careful`, it also departs from the best-looking plans, for as long as that is cheap."""
        self._work = 0
        for departures in range(1 + _MOST_DEPARTURES if careful else 1):
            found = self._find(strings, departures, 0)
            if self._work > _WORK / _TRIED:
                break
        return found

    def _find(self, strings: Strings, departures: int, depth: int) -> Expression:
        if len(strings) == 1 and (depth > _DEEPEST or _is_plain(*strings)):
            return self._spelled(*strings)
        key = frozenset(strings.items())
        if self._work >= _WORK:
            departures = 0
        if (key, departures) not in self._found:
            plans = [self._choice(strings, str)] if depth > _DEEPEST else self._best_plans(strings, key)
            found = [self._spelled(*strings)] if len(strings) == 1 else []
            for rank, plan in enumerate(plans if departures else plans[:1]):
                costs, bodies = zip(
                    *(self._find(part, departures - bool(rank), depth + 1) for part in plan.parts)
                )
                found.append(Expression(plan.nats + sum(costs), plan.join(*bodies)))
            self._found[key, departures] = min(found, key=lambda expression: expression.nats)
        return self._found[key, departures]

    def _spelled(self, string: str) -> Expression:
        return Expression(
            self._symbol * len(string),
            tuple(Literal(s) if is_terminal(s) else NonTerminal(s) for s in string),
        )

    def _best_plans(self, strings: Strings, key: frozenset) -> list[_Plan]:
        if key not in self._planned:
            self._tick()
            distinct = {(plan.nats, *map(frozenset, plan.parts)): plan for plan in self._plans(strings)}
            self._work += len(distinct) * (_WORK_A_PLAN + sum(map(len, strings)))
            self._planned[key] = nsmallest(_TRIED, distinct.values(), key=self._promise)
        return self._planned[key]

    def _promise(self, plan: _Plan) -> float:
        return plan.nats + sum(map(self._guess, plan.parts))

    def _guess(self, strings: Strings) -> float:
        """Either a symbol's uses are all one, as in a list, or its first, second and so on each have a place."""
        if len(strings) == 1 and _is_plain(*strings):
            return self._symbol * len(*strings)
        if (key := frozenset(strings.items())) not in self._guessed:
            nats = self._as_chain(strings)
            if not all(map(_is_plain, strings)) and max(map(len, strings)) <= _LONGEST_NUMBERED:
                nats = min(nats, self._as_chain({_numbered(string): n for string, n in strings.items()}))
            self._guessed[key] = nats
        return self._guessed[key]

    def _as_chain(self, strings: Strings) -> float:
        """What they cost if each symbol is written once, and depends only on the one before it."""
        following = defaultdict[str, list[int]](list)
        for pair, count in _pairs(strings).items():
            following[pair[0]].append(count)
        links = sum(
            _surprise(n) + self._scale * _LINK * (len(n) - 1) for n in following.values() if len(n) > 1
        )
        return links + self._symbol * (len(following) - 1)

    def _plans(self, strings: Strings) -> Iterator[_Plan]:
        if all(len(string) <= 1 for string in strings):
            yield self._choice(strings, str)
            return
        for step in (1, -1):
            shared = common_prefix([string[::step] for string in strings])
            # What they all start with, and never have again, can be part of no list.
            if fixed := [
                n + 1 for n, s in enumerate(shared) if all(s not in t[::step][n + 1 :] for t in strings)
            ]:
                size = step * min(fixed[-1], max(map(len, strings)) - 1)
                yield from _cut(strings, lambda _: size)  # noqa: B023
                return
            yield from _cut(strings, lambda _: step * len(shared))  # noqa: B023
        if "" in strings:
            yield self._choice(strings, bool)
        if len({string[:1] for string in strings}) > 1:
            yield self._choice(strings, lambda string: string[:1])
        yield from _cut(strings, lambda string: 1)
        yield from _cut(strings, lambda string: -1)
        for marks in _mark_sets(strings):
            places = {string: [at for at, s in enumerate(string) if s in marks] for string in strings}
            yield from self._plans_around(strings, marks, places)

    def _plans_around(self, strings: Strings, marks: str, places: dict[str, list[int]]) -> Iterator[_Plan]:
        recurring = any(len(found) > 1 for found in places.values())
        for which in (0, -1) if recurring else (0,):
            yield from _cut(strings, lambda s: places[s][which] if places[s] else len(s))  # noqa: B023
            yield from _cut(strings, lambda s: places[s][which] + 1 if places[s] else 0)  # noqa: B023
        if not all(places.values()):
            yield self._choice(strings, lambda string: bool(places[string]))
        if 0 < sum(found[:1] == [0] for found in places.values()) < sum(map(bool, places.values())):
            yield self._choice(strings, lambda string: places[string][:1] == [0])
        if recurring:
            yield self._list(strings, places, after=False)
            yield self._list(strings, places, after=True)
        if any(places.values()):
            yield from self._separated(strings, places)

    def _choice(self, strings: Strings, kind: Callable[[str], object]) -> _Plan:
        kinds = defaultdict[object, Strings](dict)
        for string, count in strings.items():
            kinds[kind(string)][string] = count
        parts = list(kinds.values())
        nats = NONTERMINAL_NATS + END_NATS * sum(list(part) != [""] for part in parts)
        data = _surprise([sum(part.values()) for part in parts])
        return _Plan(parts, lambda *bodies: choice(bodies), self._scale * nats + data)

    def _list(self, strings: Strings, places: dict[str, list[int]], after: bool) -> _Plan:
        """Items that start with a mark, behind whatever comes first; or that end with one, before the rest."""
        items, rests = Counter[str](), Counter[str]()
        for string, count in strings.items():
            cuts = [0, *(at + after for at in places[string]), len(string)]
            pieces = [string[begin:end] for begin, end in pairwise(cuts)]
            rests[pieces.pop(-1 if after else 0)] += count
            for piece in pieces:
                items[piece] += count
        least = int(all(places.values()))
        nats = self._scale * _LIST + _surprise([items.total() - least * rests.total(), rests.total()])

        def join(item: Body, rest: Body) -> Body:
            return repeat(item, least) + rest if after else rest + repeat(item, least)

        return _Plan([items, rests], join, nats)

    def _separated(self, strings: Strings, places: dict[str, list[int]]) -> Iterator[_Plan]:
        items, marks = Counter[str](), Counter[str]()
        for string, count in strings.items():
            for begin, end in pairwise([-1, *places[string], len(string)]):
                items[string[begin + 1 : end]] += count
                if begin >= 0:
                    marks[string[begin]] += count

        def join(item: Body, mark: Body) -> Body:
            return (sequence(item), *repeat((*mark, sequence(item))))

        if "" not in items:
            data = _surprise([marks.total(), sum(strings.values())])
            yield _Plan([items, marks], join, self._scale * _LIST + self._symbol + data)


def _is_plain(string: str) -> bool:
    return len(set(string)) == len(string)


@lru_cache(1 << 14)
def _numbered(string: str) -> str:
    """With other symbols for each one's second use, its third and so on."""
    codes = (ord(symbol) + _SYMBOLS * string.count(symbol, 0, at) for at, symbol in enumerate(string))
    return "".join(chr(code % sys.maxunicode) for code in codes)


def _cut(strings: Strings, place: Callable[[str], int]) -> Iterator[_Plan]:
    """A plan for what comes before each string's place and then for the rest, unless one of the two is nothing."""
    heads, tails = Counter[str](), Counter[str]()
    for string, count in strings.items():
        heads[string[: (at := place(string))]] += count
        tails[string[at:]] += count
    if any(heads) and any(tails):
        yield _Plan([heads, tails], _joined)


def _joined(head: Body, tail: Body) -> Body:
    return head + tail


def _pairs(strings: Strings) -> dict[tuple[str, str], int]:
    found = defaultdict[tuple[str, str], int](int)
    for string, count in strings.items():
        for pair in zip(_EDGE + string, string + _EDGE):
            found[pair] += count
    return found


def _mark_sets(strings: Strings) -> list[str]:
    """Each symbol; those that start strings, and that end them; and those that keep the same company."""
    before, after = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for left, right in _pairs(strings):
        after[left].add(right)
        before[right].add(left)
    symbols = sorted(after.keys() - {_EDGE})

    def alike(one: str, other: str) -> bool:
        shared = len(before[one] & before[other]), len(after[one] & after[other])
        least = min(len(before[one]), len(before[other])), min(len(after[one]), len(after[other]))
        return shared[0] > least[0] / 2 and shared[1] > least[1] / 2

    sets: list[Iterable[str]] = [*symbols, symbols, after[_EDGE] - {_EDGE}, before[_EDGE] - {_EDGE}]
    sets += ([other for other in symbols if alike(symbol, other)] for symbol in symbols)
    return list(dict.fromkeys("".join(sorted(marks)) for marks in sets))


def _surprise(counts: list[int]) -> float:
    """The nats of so many outcomes of each kind, with their chances unknown."""
    total = math.lgamma(sum(counts) + len(counts)) - math.lgamma(len(counts))
    return total - sum(math.lgamma(count + 1) for count in counts)

"""Identities of regular expressions, applied to the bodies of rules."""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from typing import TypeAlias

from gramloom.grammar.model import Body, Group, Literal, NonTerminal, Repeat, Symbol, sequence, walk
from gramloom.induction.brackets import Brackets

# Each non-terminal's alternatives, the start symbol first. A name with no entry stands for a token.
Definitions: TypeAlias = dict[str, list[Body]]

_MOST_MERGED = 120  # merging compares every pair, and nobody reads a longer list anyway


def spread(symbol: Symbol) -> Body:
    """The opposite of `sequence`."""
    return symbol.options[0] if isinstance(symbol, Group) and len(symbol.options) == 1 else (symbol,)


def options_of(body: Body) -> tuple[Body, ...]:
    return body[0].options if len(body) == 1 and isinstance(body[0], Group) else (body,)


def choice(options: Iterable[Body]) -> Body:
    distinct = dict.fromkeys(inner for option in options for inner in options_of(option))
    if () in distinct:
        return repeat(choice(filter(None, distinct)), 0, 1) if len(distinct) > 1 else ()
    return (Group(tuple(distinct)),) if len(distinct) > 1 else next(iter(distinct), ())


def repeat(body: Body, least: int = 0, most: int | None = None) -> Body:
    if not body or (least, most) == (1, 1):
        return body
    match body:
        case (Repeat(item, 0 | 1 as inner_least, None | 1 as inner_most),) if least <= 1 and most in (
            1,
            None,
        ):
            return (Repeat(item, least * inner_least, most and inner_most),)
    return (Repeat(sequence(body), least, most),)


def rewrite(body: Body, leaf: Callable[[Symbol], Body]) -> Body:
    """`body` with each name, literal and class replaced, from left to right, and then simplified."""
    result: list[Symbol] = []
    for symbol in body:
        if isinstance(symbol, Group):
            result += choice([rewrite(option, leaf) for option in symbol.options])
        elif isinstance(symbol, Repeat):
            result += repeat(rewrite((symbol.item,), leaf), symbol.least, symbol.most)
        else:
            result += leaf(symbol)
    return _fold(tuple(result))


def substitute(body: Body, name: str, replacement: Body) -> Body:
    old = NonTerminal(name)
    return rewrite(body, lambda symbol: replacement if symbol == old else (symbol,))


def _fold(body: Body) -> Body:
    """`x x*` and `x* x` are `x+`, and `(x y)* x` is `x (y x)*`."""
    for at, symbol in enumerate(body):
        if not isinstance(symbol, Repeat) or (symbol.least, symbol.most) != (0, None):
            continue
        item, before, after = spread(symbol.item), body[:at], body[at + 1 :]
        if before[-len(item) :] == item:
            return _fold(before[: -len(item)] + repeat(item, 1) + after)
        if after[: len(item)] == item:
            return _fold(before + repeat(item, 1) + after[len(item) :])
        if shared := shared_prefix(item, after):
            return _fold(before + item[:shared] + repeat(item[shared:] + item[:shared]) + after[shared:])
    return body


def shared_prefix(first: Body, second: Body) -> int:
    differing = (at for at, (one, other) in enumerate(zip(first, second)) if one != other)
    return next(differing, min(len(first), len(second)))


def names_in(body: Body) -> Iterator[str]:
    return (symbol.name for symbol in walk(body) if isinstance(symbol, NonTerminal))


def size(body: Body) -> int:
    return sum(not isinstance(symbol, Group | Repeat) for symbol in walk(body))


def is_keyword(symbol: Symbol) -> bool:
    return isinstance(symbol, Literal) and len(word := symbol.text.strip()) > 1 and word.isalpha()


def balanced(body: Body, brackets: Brackets[Symbol]) -> bool:
    inner = (
        options_of((s.item,) if isinstance(s, Repeat) else (s,))
        for s in body
        if isinstance(s, Group | Repeat)
    )
    return brackets.balanced(body) and all(balanced(o, brackets) for options in inner for o in options)


def merged(options: Iterable[Body], brackets: Brackets[Symbol]) -> list[Body]:
    """Alternatives that differ in one place become one, with an option or a group there."""
    distinct = list(dict.fromkeys(inner for option in options for inner in options_of(option)))
    if len(distinct) > _MOST_MERGED:
        return distinct
    bodies: dict[int, Body] = {}
    places: list[int] = []  # of each body among the alternatives, which a merger inherits
    mergers: list[tuple[int, int, int, Body]] = []

    def add(body: Body, place: int) -> None:
        for number, other in bodies.items():
            if other[:1] == body[:1] or other[-1:] == body[-1:]:
                gain, joined = _merge(other, body, brackets)
                if gain:
                    heappush(mergers, (-gain, number, len(places), joined))
        bodies[len(places)] = body
        places.append(place)

    for place, body in enumerate(distinct):
        add(body, place)
    while mergers:
        _, first, second, body = heappop(mergers)
        if first in bodies and second in bodies:
            del bodies[first], bodies[second]
            add(body, min(places[first], places[second]))
    return list(dict.fromkeys(bodies[number] for number in sorted(bodies, key=places.__getitem__)))


def _merge(first: Body, second: Body, brackets: Brackets[Symbol]) -> tuple[int, Body]:
    """How much the two share, if it is worth merging them, and the result."""
    before = shared_prefix(first, second)
    after = shared_prefix(first[before:][::-1], second[before:][::-1])
    middles = [body[before : len(body) - after] for body in (first, second)]
    left, right = first[:before], first[len(first) - after :]
    shared = size(left + right)
    if all(middles):
        longest = max(len(option) for middle in middles for option in options_of(middle))
        statements = not left and any(is_keyword(middle[0]) for middle in middles) and len(right) > 2
        if longest > max(1, shared // 2) or statements:
            return 0, ()
    if not shared or not all(balanced(middle, brackets) for middle in middles):
        return 0, ()
    middle = choice(merged(middles, brackets)) if all(middles) else choice(middles)
    return 2 * shared + (not all(middles)), _fold(left + middle + right)

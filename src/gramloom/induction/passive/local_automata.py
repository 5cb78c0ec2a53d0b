"""Local automata, whose state is the last symbol read, and their regular expressions."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from gramloom.grammar.model import Body, NonTerminal, Symbol
from gramloom.induction.brackets import Brackets
from gramloom.induction.output.algebra import choice, merged, repeat, rewrite, size

State = TypeVar("State", bound=Hashable)

_START, _END = 0, -1
_MOST_GROWTH = 8  # symbols that are written twice to save a rule


def local_expression(
    paths: Iterable[Sequence[State]],
    labels: Mapping[State, Body],
    define: Callable[[], tuple[str, list[Body]]],
    check: Callable[[], None],
) -> list[Body]:
    """The alternatives for the paths whose every step is in one of `paths`.

    A state that would make them much longer gets a rule: `define` gives a new name, and the list for its bodies.
    """
    numbers: dict[State, int] = {}
    follow = defaultdict[int, dict[int, None]](dict)
    for path in paths:
        for state, following in pairwise(
            [_START, *(numbers.setdefault(s, len(numbers) + 1) for s in path), _END]
        ):
            follow[state][following] = None
    bodies = {number: labels[state] for state, number in numbers.items()} | {_END: ()}
    same = _equivalents(follow, bodies)
    edges = {state: dict[int, Body]() for state in follow if same[state] == state}
    for state, out in edges.items():
        for target in follow[state]:
            _add(out, same[target], bodies[target])
    entry = len(numbers) + 1
    edges[entry] = {_START: ()}
    while removable := [(_growth(edges, state), state) for state in edges if state != entry]:
        check()
        growth, state = min(removable)
        if growth > _MOST_GROWTH:
            break
        _eliminate(edges, state)
    rules = {state: ("", list[Body]()) if state == entry else define() for state in edges}
    for state, out in edges.items():
        loop = repeat(out.pop(state, ()))
        options = [(*body, NonTerminal(rules[to][0])) if to != _END else body for to, body in out.items()]
        rules[state][1].extend([loop + choice(options)] if loop else merged(options, Brackets[Symbol]({})))
    return rules[entry][1]


def _equivalents(follow: Mapping[int, Iterable[int]], bodies: Mapping[int, Body]) -> dict[int, int]:
    """For each state, the first that has the same future."""
    same = dict.fromkeys(follow, _START) | {_END: _END}
    while True:
        firsts: dict[Hashable, int] = {}
        refined = {
            state: firsts.setdefault(
                (same[state], frozenset((bodies[to], same[to]) for to in targets)), state
            )
            for state, targets in follow.items()
        } | {_END: _END}
        if refined == same:
            return same
        same = refined


def _add(out: dict[int, Body], target: int, body: Body) -> None:
    body = rewrite(body, lambda symbol: (symbol,))
    out[target] = choice(merged([out[target], body], Brackets[Symbol]({}))) if target in out else body


def _growth(edges: dict[int, dict[int, Body]], state: int) -> int:
    ins = [size(out[state]) for source, out in edges.items() if state in out and source != state]
    outs = [size(body) for target, body in edges[state].items() if target != state]
    loop = size(edges[state].get(state, ()))
    return sum(ins) * (len(outs) - 1) + sum(outs) * (len(ins) - 1) + loop * (len(ins) * len(outs) - 1)


def _eliminate(edges: dict[int, dict[int, Body]], state: int) -> None:
    onward = edges.pop(state)
    loop = repeat(onward.pop(state, ()))
    for out in edges.values():
        if (before := out.pop(state, None)) is not None:
            for target, after in onward.items():
                _add(out, target, before + loop + after)

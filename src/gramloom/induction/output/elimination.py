"""An automaton as a regular expression, by state elimination (Brzozowski and McCluskey 1963).

Whatever would be written twice gets a name instead, so the result grows no faster than the automaton.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass

from gramloom.grammar.model import Body, Symbol
from gramloom.induction.output.algebra import choice, options_of, repeat, rewrite, shared_prefix, size

_ENTRY, _EXIT = "entry", "exit"
_SHORT = 3  # symbols that read better twice than under a name
_MOST_WAYS = 30  # through a state; one with more stays, as a rule for all that may follow it


@dataclass
class Automaton:
    """With its states as keys, the first of which is the start."""

    edges: dict[Hashable, dict[Symbol, Hashable]]
    finals: set[Hashable]

    def reached_from(self, start: Hashable) -> "Automaton":
        found = [start]
        for state in found:
            found += (target for target in dict.fromkeys(self.edges[state].values()) if target not in found)
        return Automaton({state: self.edges[state] for state in found}, self.finals)


class Elimination:
    """`named` gives a symbol for some alternatives, and `rest_of` one for a state that stays."""

    def __init__(
        self,
        automaton: Automaton,
        named: Callable[[Iterable[Body]], Body],
        rest_of: Callable[[Hashable], Symbol],
    ) -> None:
        self._named, self._rest_of = named, rest_of
        self._ways: dict[Hashable, dict[Hashable, Body]] = {_ENTRY: {next(iter(automaton.edges)): ()}}
        for state, moves in _factored(automaton).items():
            bundles = defaultdict[Hashable, list[Body]](list)
            for body, target in moves:
                bundles[target].append(body)
            self._ways[state] = {target: self._set(bodies) for target, bodies in bundles.items()}

    def result(self) -> tuple[Body, dict[Hashable, list[Body]]]:
        """The expression, and the alternatives of each state that stays."""
        while costs := {state: cost for state in self._ways if (cost := self._cost(state)) is not None}:
            self._eliminate(min(costs, key=costs.__getitem__))
        rules = {state: self._alternatives(state) for state in self._ways}
        return choice(rules.pop(_ENTRY)), rules

    def _set(self, bodies: list[Body]) -> Body:
        return self._named(bodies) if len(bodies) > _SHORT and () not in bodies else choice(bodies)

    def _alternatives(self, state: Hashable) -> list[Body]:
        ways = dict(self._ways[state])
        loop = repeat(ways.pop(state, ()))
        onward = [
            body if target == _EXIT else (*body, self._rest_of(target)) for target, body in ways.items()
        ]
        return [loop + choice(onward)] if loop else onward

    def _sources(self, state: Hashable) -> list[Hashable]:
        return [source for source, ways in self._ways.items() if state in ways and source != state]

    def _cost(self, state: Hashable) -> tuple[int, int] | None:
        """How much longer the expressions would get (Delgado and Morais 2004). None if the state stays."""
        if state == _ENTRY:
            return None
        before = [min(size(self._ways[source][state]), _SHORT) + 1 for source in self._sources(state)]
        after = [min(size(body), _SHORT) + 1 for target, body in self._ways[state].items() if target != state]
        if len(before) * len(after) > _MOST_WAYS and min(len(before), len(after)) > 1:
            return None
        growth = sum(before) * (len(after) - 1) + sum(after) * (len(before) - 1)
        return (0 if len(before) == 1 and self._ways[self._sources(state)[0]][state] == () else growth), len(
            before
        )

    def _eliminate(self, state: Hashable) -> None:
        sources, after = self._sources(state), self._ways.pop(state)
        middle, after = self._middle(after.pop(state, ()), after)
        before = {source: self._ways[source].pop(state) for source in sources}
        if len(before) == 1:
            before, middle = {source: body + middle for source, body in before.items()}, ()
        elif len(after) == 1:
            after, middle = {target: middle + body for target, body in after.items()}, ()
        middle = self._shared(middle, len(before) * len(after))
        for source, first in before.items():
            for target, last in after.items():
                body = self._shared(first, len(after)) + middle + self._shared(last, len(before))
                ways = self._ways[source]
                ways[target] = _either([ways[target], body]) if target in ways else _simplified(body)

    def _middle(self, loop: Body, after: dict[Hashable, Body]) -> tuple[Body, dict[Hashable, Body]]:
        """A state's loop and what all its ways on begin with, and the rest of each. `(a | x b)* x` is `y (b y)*`."""
        bodies = list(after.values())
        common = bodies[0][: min(shared_prefix(bodies[0], body) for body in bodies)] if bodies else ()
        turns = options_of(loop) if loop else ()
        while common and turns and not any(turn[: len(common)] == common for turn in turns):
            common = common[:-1]
        joins = [turn[len(common) :] for turn in turns if common and turn[: len(common)] == common]
        if not joins or () in joins:
            return repeat(loop), after
        item = repeat(choice(turn for turn in turns if turn[: len(common)] != common)) + common
        item = self._shared(item, 2, longest=1)
        return item + repeat(choice(joins) + item), {
            target: body[len(common) :] for target, body in after.items()
        }

    def _shared(self, body: Body, uses: int, longest: int = _SHORT) -> Body:
        return self._named(options_of(_simplified(body))) if uses > 1 and size(body) > longest else body


def _simplified(body: Body) -> Body:
    return rewrite(body, lambda symbol: (symbol,))


def _either(bodies: Iterable[Body]) -> Body:
    """A choice, with the beginning or else the end that its options share taken out."""
    options = list(dict.fromkeys(option for body in bodies for option in options_of(_simplified(body))))
    for step in (1, -1):
        turned = [option[::step] for option in options]
        shared = min(shared_prefix(turned[0], each) for each in turned)
        if shared and len(options) > 1:
            inner = _either(each[shared:][::step] for each in turned)
            return _simplified((turned[0][:shared] + inner[::step])[::step])
    return choice(options)


def _factored(automaton: Automaton) -> Mapping[Hashable, list[tuple[Body, Hashable]]]:
    """A state that has all the moves of another gets one empty move to that one in their place."""
    moves = {
        state: [((symbol,), target) for symbol, target in edges.items()]
        + [((), _EXIT)] * (state in automaton.finals)
        for state, edges in automaton.edges.items()
    }
    sets: dict[Hashable, set[tuple[Body, Hashable]]] = {state: set(each) for state, each in moves.items()}
    found: dict[Hashable, list[tuple[Body, Hashable]]] = {}
    for state, own in sets.items():
        part = max(
            (other for other in sets if sets[other] < own), key=lambda other: len(sets[other]), default=None
        )
        if part is None or sets[part] == {((), _EXIT)}:
            found[state] = list(moves[state])
        else:
            found[state] = [*(move for move in moves[state] if move not in sets[part]), ((), part)]
    return found

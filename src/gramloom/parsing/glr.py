"""Generalised LR parsing on a tree-structured stack: the fast path for texts that are nearly deterministic.

The stack forks at a conflict. A fork ends when it cannot shift, or when its states are those of another, and then
the more probable one goes on. So every answer is the one that Earley's parser gives. Where forks multiply, or two
derivations are equally probable, `UndecidedError` leaves the text to that parser.
"""

from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import FlatGrammar
from gramloom.parsing.slr import DIRECT_TOKENS, REFUSE, SHIFT, UNKNOWN, SlrAutomaton, SlrTable, UndecidedError
from gramloom.parsing.tables import END
from gramloom.runtime.jit import jit, jit_bare, widen

_MAX_FORKS = 64  # a text with more open stacks is not nearly deterministic, and goes to Earley's parser
_STEPS_A_TOKEN = 60  # on average; past this Earley's parser is the faster
_SPARE_STEPS = 10_000  # so that a hard place near the start does not decide the average
_FIRST_ROOM = 1 << 16  # links; few enough to stay in the processor's cache
_MAX_ROOM = 1 << 24  # links, to bound the memory; Earley's parser takes over
_TIE = 1e-6  # log probabilities that are closer than this may differ by rounding alone

# Why `_advance` stopped. A state's number says that its row is needed.
_STOPPED, _CROWDED, _FULL, _UNDECIDED = -1, -2, -3, -4

# Entries of `_Stacks.cursor`.
_POSITION, _FORKS, _STATES, _RULES, _STEPS = range(5)

# A fork's top state, its last links in `states` and `rules`, and the action that it is about to take.
_FORK = np.dtype([(name, "i4") for name in ("state", "below", "last", "action")])
_END = np.array([END], np.int32)


class _Stacks(NamedTuple):
    """A link is a value and the position of the link before it, or -1. It never changes, so forks share it."""

    states: np.ndarray  # links
    rules: np.ndarray  # links, in the order of reduction
    forks: np.ndarray  # three rows: before the token, waiting to take an action, and after the token
    cursor: np.ndarray


class GlrParse:
    """The parse of one text. Given the rules' log probabilities as `weights`, it keeps the best derivation."""

    def __init__(self, automaton: SlrAutomaton, weights: np.ndarray | None = None) -> None:
        self._automaton, self._weights = automaton, np.zeros(0) if weights is None else weights
        forks = np.zeros((3, _MAX_FORKS), _FORK)
        forks[0, 0] = 0, -1, -1, REFUSE
        states, rules = np.empty((2, _FIRST_ROOM, 2), np.int32)
        self._stacks = _Stacks(states, rules, forks, np.array([0, 1, 0, 0, 0], np.int64))
        self._reductions: list[np.ndarray] = []

    def take(self, tokens: np.ndarray, count: int) -> int:
        """Parse on through the first `count` tokens, and return how many are taken."""
        return self._run(tokens[:count], 0, True)

    def expected(self, tokens: np.ndarray, count: int) -> set[int]:
        """The tokens that may follow the `count` that were taken, for a grammar with a lexer."""
        table, tops = self._automaton.table, self._stacks.forks[0, : self._stacks.cursor[_FORKS]]["state"]
        kinds = np.arange(table.cuts[-1], dtype=np.int32)
        columns = np.searchsorted(table.cuts, kinds, "right") - 1
        likely = kinds[(table.cells[tops][:, columns] != REFUSE).any(axis=0)].tolist()
        return {kind for kind in likely if self._run(kinds[kind : kind + 1], count, False) > count}

    def accepts(self, tokens: np.ndarray) -> bool:
        """Parse on to the end."""
        if self.take(tokens, len(tokens)) < len(tokens) or self._run(_END, len(tokens), True) == len(tokens):
            return False
        self._reductions.append(_chain(self._stacks.rules, self._stacks.forks[0, 0]["last"]))
        del self._stacks
        return True

    def rules(self) -> np.ndarray:
        """The leftmost derivation of the accepted text."""
        return _preorder(self._automaton.grammar, np.concatenate(self._reductions))

    def _run(self, tokens: np.ndarray, first: int, keep: bool) -> int:
        while True:
            why, position = _advance(self._automaton.table, self._weights, self._stacks, tokens, first, keep)
            if why == _STOPPED:
                return position
            if why >= 0:
                self._automaton.expand(why)
            elif why == _CROWDED:
                self._compact()
            elif why == _FULL:
                self._grow()
            else:
                raise UndecidedError

    def _compact(self) -> None:
        """Keep only the links of the one fork that is left."""
        states, rules, forks, cursor = self._stacks
        self._reductions.append(_chain(rules, forks[0, 0]["last"]))
        stack = _chain(states, forks[0, 0]["below"])
        states[: len(stack), 0], states[: len(stack), 1] = stack, np.arange(-1, len(stack) - 1)
        forks[0, 0]["below"], forks[0, 0]["last"] = len(stack) - 1, -1
        cursor[_STATES], cursor[_RULES] = len(stack), 0
        if 4 * len(stack) > len(states):
            self._grow()

    def _grow(self) -> None:
        if len(self._stacks.states) >= _MAX_ROOM:
            raise UndecidedError
        states, rules = (np.vstack([links, links]) for links in self._stacks[:2])
        self._stacks = self._stacks._replace(states=states, rules=rules)


@jit_bare
def _advance(
    table: SlrTable, weights: np.ndarray, stacks: _Stacks, tokens: np.ndarray, first: int, keep: bool
) -> tuple[int, int]:
    """Returns why it stopped, and before which token. `tokens` starts at position `first` of the text.

    `stacks` moves on only by whole tokens, and only if `keep` is set.
    """
    cells, actions, cuts, direct = table
    states, rules, forks, cursor = stacks
    position, count, state_count, rule_count, steps = cursor
    while position - first < len(tokens):
        if count == 1 and 2 * max(state_count, rule_count) > len(states):
            return _CROWDED, position
        token = tokens[position - first]
        column = direct[token] if 0 <= token < DIRECT_TOKENS else _column(cuts, token)
        waiting = shifted = 0
        most_steps = _STEPS_A_TOKEN * position + _SPARE_STEPS
        while count or waiting:
            if waiting:
                waiting -= 1
                fork = forks[1, waiting]
            else:
                count -= 1
                fork = forks[0, count]
            state, below, last, number = fork.state, fork.below, fork.last, fork.action
            if number == REFUSE:
                number = cells[state, column]
            while number > REFUSE:
                action, steps = actions[np.uint32(number)], steps + 1
                rule, length, target, other = action.rule, action.length, action.target, action.other
                if steps > most_steps:
                    return _UNDECIDED, position
                if other != REFUSE:
                    if waiting == _MAX_FORKS:
                        return _UNDECIDED, position
                    fork, waiting = forks[1, waiting], waiting + 1
                    fork.state, fork.below, fork.last, fork.action = state, below, last, other
                if length == 0:
                    if state_count == len(states):
                        return _FULL, position
                    states[np.uint32(state_count), 0], states[np.uint32(state_count), 1] = state, below
                    below, state_count = state_count, state_count + 1
                    if rule == SHIFT:
                        state = target
                        break
                else:
                    while length > 1:
                        below, length = states[np.uint32(below), 1], length - 1
                    state = states[np.uint32(below), 0]
                state = cells[np.uint32(state), np.uint32(target)]
                if len(weights):
                    if rule_count == len(rules):
                        return _FULL, position
                    rules[np.uint32(rule_count), 0], rules[np.uint32(rule_count), 1] = rule, last
                    last, rule_count = rule_count, rule_count + 1
                number = cells[np.uint32(state), np.uint32(column)]
            if number == UNKNOWN:
                return state, position
            if number == REFUSE:
                continue
            if shifted == _MAX_FORKS:
                return _UNDECIDED, position
            for rival in range(shifted + 1):
                fork = forks[2, rival]
                if rival == shifted:
                    fork.state, fork.below, fork.last, shifted = state, below, last, shifted + 1
                elif fork.state == state:
                    ours, theirs = below, fork.below
                    while ours != theirs and min(ours, theirs) >= 0 and states[ours, 0] == states[theirs, 0]:
                        ours, theirs, steps = states[ours, 1], states[theirs, 1], steps + 1
                    if ours == theirs:
                        gain = _gain(weights, rules, last, fork.last)
                        if len(weights) and abs(gain) < _TIE:
                            return _UNDECIDED, position
                        fork.last = last if gain > 0 else fork.last
                        break
        if not (shifted and keep):
            return _STOPPED, position + (shifted > 0)
        position, count = position + 1, shifted
        for at in range(count):
            forks[0, at] = forks[2, at]
        cursor[_POSITION], cursor[_FORKS], cursor[_STEPS] = position, count, steps
        cursor[_STATES], cursor[_RULES] = state_count, rule_count
    return _STOPPED, position


@jit_bare
def _column(cuts: np.ndarray, token: int) -> int:
    return np.searchsorted(cuts, token, "right") - 1  # type: ignore[return-value]


@jit_bare
def _gain(weights: np.ndarray, rules: np.ndarray, ours: int, theirs: int) -> float:
    """By how much one fork's rules outweigh another's."""
    gain = 0.0
    while ours != theirs:
        if ours > theirs:
            gain, ours = gain + weights[rules[ours, 0]], rules[ours, 1]
        else:
            gain, theirs = gain - weights[rules[theirs, 0]], rules[theirs, 1]
    return gain


@jit
def _chain(links: np.ndarray, last: int) -> np.ndarray:
    """The values that lead up to `links[last]`, the oldest first."""
    values, at = np.empty(last + 1, np.int32), last + 1
    while last >= 0:
        at -= 1
        values[at], last = links[last, 0], links[last, 1]
    return values[at:].copy()


@jit
def _preorder(grammar: FlatGrammar, postorder: np.ndarray) -> np.ndarray:
    """Reorders in place. Backwards, each rule comes before its children, and has to come after them."""
    children = np.zeros(len(grammar.heads), np.int64)
    for rule in range(len(children)):
        for dot in range(grammar.rule_starts[rule], grammar.rule_starts[rule + 1]):
            children[rule] += grammar.symbols[dot] >= 0
    open_rules, place = [(0, -1)], len(postorder)
    for at in range(len(postorder) - 1, -1, -1):
        rule, missing = widen(postorder[at]), children[postorder[at]]
        while missing == 0:
            place -= 1
            postorder[place] = rule
            rule, missing = open_rules.pop()
            missing -= 1
        open_rules.append((rule, missing))
    return postorder

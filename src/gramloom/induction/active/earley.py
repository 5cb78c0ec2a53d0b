"""Earley's recogniser for a transition network, on the arrays that a hypothesis edits in place.

`parsing.earley` compiles a grammar once and then parses much. Here the grammar changes between two parses, so
nothing is prepared.
"""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import jit_bare, jit_bare_inline

# Columns of `states`. CALLS is how many of its calls are in use, and LINE_END where a soft line end leads, or -1.
MODULE, FINAL, CALLS, LINE_END = range(4)
# Columns of `calls`.
CALLEE, TARGET = range(2)
# Columns of `items`. TWIN is the item before it in the same set with the same state, or -1.
STATE, ORIGIN, TWIN = range(3)
EVERYWHERE, NO_TOKEN, FULL = -1, -1, -1


class Tables(NamedTuple):
    """A hypothesis, as arrays of int32 in which -1 stands for none."""

    shifts: np.ndarray  # for each state and token, the next state
    calls: np.ndarray  # for each state, the modules that it calls
    states: np.ndarray
    starts: np.ndarray  # each module's first state
    also: np.ndarray  # the class that a soft keyword belongs to as well


class Chart(NamedTuple):
    items: np.ndarray
    sets: np.ndarray  # each position's first item
    latest: np.ndarray  # the last item with each state
    size: np.ndarray  # how many items there are


@jit_bare
def recognise(tables: Tables, chart: Chart, tokens: np.ndarray, module: int, line_end: int) -> int:
    """How many tokens begin a word of the module, one more if they are one, or FULL if `chart.items` is too small.

    For the module EVERYWHERE, each module is looked for at each position. The token `line_end` may be passed over.
    """
    shifts, calls, states, starts, also = tables
    items, sets, _, size = chart
    size[0], sets[0] = 0, 0
    if module != EVERYWHERE:
        _add(chart, 0, starts[module], 0)
    for position in range(len(tokens) + 1):
        if position:
            sets[position], token = size[0], tokens[position - 1]
            for old in range(sets[position - 1], sets[position]):
                state, origin = items[old, STATE], items[old, ORIGIN]
                _add(chart, position, shifts[state, token], origin)
                if also[token] >= 0:
                    _add(chart, position, shifts[state, also[token]], origin)
                if token == line_end:
                    _add(chart, position, states[state, LINE_END], origin)
                    _add(chart, position, state, origin)
        if module == EVERYWHERE:
            for start in starts:
                _add(chart, position, start, position)
        item = sets[position]
        while item < size[0]:
            state, origin = items[item, STATE], items[item, ORIGIN]
            for call in range(states[state, CALLS]):
                _add(chart, position, starts[calls[state, call, CALLEE]], position)
            if states[state, FINAL] and origin < position:
                for waiting in range(sets[origin], sets[origin + 1]):
                    caller = items[waiting, STATE]
                    for call in range(states[caller, CALLS]):
                        if calls[caller, call, CALLEE] == states[state, MODULE]:
                            _add(chart, position, calls[caller, call, TARGET], items[waiting, ORIGIN])
            item += 1
        if size[0] == len(items):
            return FULL
        if size[0] == sets[position]:
            return max(position - 1, 0)
    for item in range(sets[len(tokens)], size[0]):
        state = items[item, STATE]
        if states[state, MODULE] == module and states[state, FINAL] and not items[item, ORIGIN]:
            return len(tokens) + 1
    return len(tokens)


@jit_bare
def judge(
    tables: Tables,
    chart: Chart,
    tokens: np.ndarray,
    ends: np.ndarray,
    module: int,
    line_end: int,
    verdicts: np.ndarray,
) -> bool:
    """Set `verdicts` for the texts that end at `ends`. False if `chart.items` is too small."""
    begin = 0
    for number in range(len(ends)):
        found = recognise(tables, chart, tokens[begin : ends[number]], module, line_end)
        if found == FULL:
            return False
        verdicts[number], begin = found > ends[number] - begin, ends[number]
    return True


@jit_bare_inline
def _add(chart: Chart, position: int, state: int, origin: int) -> None:
    items, sets, latest, size = chart
    if state < 0 or size[0] == len(items):
        return
    last = latest[state]
    if not (sets[position] <= last < size[0] and items[last, STATE] == state):
        last = -1
    twin = last
    while twin >= 0:
        if items[twin, ORIGIN] == origin:
            return
        twin = items[twin, TWIN]
    items[size[0], STATE], items[size[0], ORIGIN], items[size[0], TWIN] = state, origin, last
    latest[state] = size[0]
    size[0] += 1

"""Parsing a long text in a small chart, by mark-and-compact garbage collection.

Few items of an Earley chart can still be advanced. `fill` pauses when the chart is half full, and those items are
slid to its start. If a tree is wanted, the derivations below them are first written out to a `Derivation`.
"""

import numpy as np

from gramloom.errors import LimitError
from gramloom.grammar.flat import FlatGrammar
from gramloom.parsing import earley
from gramloom.parsing.earley import (
    ACCEPTED,
    CONSTITUENT,
    FIRST_CALL,
    FIRST_NODE,
    LINK,
    MAY_PAUSE,
    NODES,
    PAUSED,
    POSITION,
    RESUME,
    ROOT,
    SCANNED,
    SLOTS,
    WRITTEN,
    Chart,
    ChartFullError,
    fill,
)
from gramloom.parsing.forest import END_OF_PART, MAX_DERIVATION, STACK_FULL, write_derivation
from gramloom.parsing.tables import Tables, Weights
from gramloom.runtime.jit import jit, jit_bare, widen

_LEAST_CHART = 1 << 16  # nodes; in a smaller one the pauses would cost more than the parsing between them
# A node is active if it can be advanced, and history if it is a part of one.
_UNUSED, _HISTORY, _ACTIVE = range(3)


class Derivation:
    """A leftmost derivation in parts, each ending with END_OF_PART. `~n` stands for the part that starts at n."""

    def __init__(self) -> None:
        self._parts, self._used = np.empty(1 << 10, np.int32), np.zeros(1, np.int64)
        self._stack: np.ndarray = np.empty((256, 2), np.int32)
        self._root = 0

    def write(
        self, chart: Chart, grammar: FlatGrammar, tables: Tables, weights: Weights, nodes: np.ndarray
    ) -> None:
        """Add a part for each of the constituents `nodes`. The last is the whole derivation, until more are added."""
        while (
            root := _write_parts(chart, grammar, tables, weights, nodes, self._parts, self._used, self._stack)
        ) < 0:
            free = len(self._parts) - self._used[0]
            if free > MAX_DERIVATION:
                message = (
                    f"a part of the tree has over {MAX_DERIVATION:,} nodes; check the text without parsing it"
                )
                raise LimitError(message)
            if root == STACK_FULL:
                self._stack = np.empty((4 * len(self._stack), 2), np.int32)
            else:  # in place, since a copy would double the largest array that parsing makes
                self._parts.resize(
                    len(self._parts) + max(len(self._parts) // 8, 3 * free, 1 << 14), refcheck=False
                )
        self._root = root

    def clear(self) -> None:
        self._used[0] = 0

    def rules(self) -> np.ndarray:
        return _joined(self._parts[: self._used[0]], self._root)


def parse_compacting(
    chart: Chart,
    grammar: FlatGrammar,
    tables: Tables,
    weights: Weights,
    tokens: np.ndarray,
    derivation: Derivation | None = None,
    resume: bool = False,
) -> tuple[int, float]:
    """As `fill`, for `Workspace.run`. The best derivation of an accepted text goes to `derivation`."""
    state = chart.state
    if derivation is not None and not (resume and state[POSITION]):
        derivation.clear()
    state[RESUME], state[MAY_PAUSE] = resume, True
    try:
        while (result := fill(chart, grammar, tables, weights, tokens, 0, False))[0] == PAUSED:
            if len(chart.nodes) < _LEAST_CHART:
                raise ChartFullError
            marks = _mark(chart, derivation is not None)
            if derivation is not None:
                finished = np.flatnonzero(marks)
                derivation.write(
                    chart, grammar, tables, weights, finished[chart.nodes["slot"][finished] == CONSTITUENT]
                )
            _slide(chart, grammar, tables, marks)
            if 4 * max(state[NODES], state[FIRST_CALL], state[SLOTS] // 4) > len(chart.nodes):
                if len(chart.nodes) < earley.MAX_NODES:
                    raise ChartFullError
                state[MAY_PAUSE] = False
            state[RESUME] = True
    finally:
        state[RESUME] = state[MAY_PAUSE] = False
    if derivation is not None and result[0] == ACCEPTED and state[POSITION] == len(tokens):
        derivation.write(chart, grammar, tables, weights, state[ROOT : ROOT + 1])
    return result


@jit
def _mark(chart: Chart, with_history: bool) -> np.ndarray:
    nodes, calls, state = chart.nodes, chart.calls, chart.state
    marks, called = np.zeros(state[NODES], np.uint8), np.zeros(state[FIRST_CALL], np.bool_)
    lists, count = chart.scans, 1  # the first items of the lists that are yet to be marked
    lists[0], called[0] = state[SCANNED], True
    while count:
        count -= 1
        item = lists[count]
        while item >= 0:
            marks[item], call = _ACTIVE, nodes[item].call
            if not called[call]:
                called[call], lists[count] = True, calls[call].waiting
                count += 1
            item = nodes[item].next
    marks[0] = _ACTIVE
    for node in range(len(marks) - 1 if with_history else 0, 0, -1):
        # An item's parts are earlier than it, except that its right one may be a later constituent.
        if marks[node] and (nodes[node].slot >= 0 or nodes[node].slot == LINK):
            for part in (nodes[node].left, nodes[node].right):
                if part >= 0 and not marks[part]:
                    marks[part] = _HISTORY
    return marks


@jit
def _slide(chart: Chart, grammar: FlatGrammar, tables: Tables, marks: np.ndarray) -> None:
    """Move the marked nodes, and the calls and slots of the active ones, to the start of their arrays."""
    nodes, calls, slots, state = chart.nodes, chart.calls, chart.slots, chart.state
    kept = np.flatnonzero(marks)
    # Each table has a spare last entry, so that -1 stays -1.
    node_at, call_at = np.full(len(marks) + 1, -1, np.int32), np.full(state[FIRST_CALL] + 1, -1, np.int32)
    for new, old in enumerate(kept):
        node_at[old] = new
        if marks[old] == _ACTIVE:
            call_at[nodes[old].call] = 0
            if nodes[old].slot >= 0:
                rule = tables.rule_at[nodes[old].dot]
                slots[nodes[old].slot - nodes[old].dot + grammar.rule_starts[rule]] = -1
    call_count = slot_count = 0
    for call in range(state[FIRST_CALL]):
        if call_at[call] == 0:
            call_at[call], calls[call_count] = call_count, calls[call]
            calls[call_count].node = -1
            calls[call_count].waiting = node_at[calls[call_count].waiting] if call else -1
            call_count += 1
    for new, old in enumerate(kept):
        nodes[new] = nodes[old]
        node = nodes[new]
        if node.slot != WRITTEN:
            node.left, node.right = node_at[node.left], node_at[node.right]
        if marks[old] == _ACTIVE:
            node.call, node.next = call_at[node.call], node_at[node.next]
            if node.slot >= 0:
                # The items of one prediction share a run of slots, whose first entry here says where it goes.
                rule = tables.rule_at[node.dot]
                offset = node.dot - grammar.rule_starts[rule]
                if slots[node.slot - offset] < 0:
                    slots[node.slot - offset] = slot_count
                    slot_count += grammar.rule_starts[rule + 1] - grammar.rule_starts[rule]
                node.slot = slots[node.slot - offset] + offset
    state[NODES] = state[FIRST_NODE] = len(kept)
    state[FIRST_CALL], state[SLOTS], state[SCANNED] = call_count, slot_count, node_at[state[SCANNED]]


@jit_bare
def _write_parts(
    chart: Chart,
    grammar: FlatGrammar,
    tables: Tables,
    weights: Weights,
    nodes: np.ndarray,
    parts: np.ndarray,
    used: np.ndarray,
    stack: np.ndarray,
) -> int:
    """Returns where the last part starts, or which array is too short. Those that were written stay so."""
    start = 0
    for node in nodes:
        if node < 0 or chart.nodes[node].slot != WRITTEN:
            start = used[0]
            size = write_derivation(chart, grammar, tables, weights, node, 0, parts[start:-1], stack)
            if size < 0:
                return size
            parts[start + size], used[0] = END_OF_PART, start + size + 1
            if node >= 0:
                chart.nodes[node].slot, chart.nodes[node].left = WRITTEN, start
    return start


@jit
def _joined(parts: np.ndarray, root: int) -> np.ndarray:
    rules, returns = np.empty(len(parts), np.int32), [root]
    count = 0
    while returns:
        at = returns.pop()
        while parts[at] != END_OF_PART:
            if parts[at] < 0:
                returns.append(at + 1)
                at = widen(~parts[at])
            else:
                rules[count], count, at = parts[at], count + 1, at + 1
    return rules[:count]

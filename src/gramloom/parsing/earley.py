"""Earley's chart parser, with look-ahead and Leo's shortcut, over any semiring.

A *call* is a non-terminal predicted at a position, with the items that wait for it. A *node* is an item,
a finished call (a constituent) or a Leo link. Constituents are taken up from the shortest to the longest,
so each has its whole value before it is used. Empty constituents are never built: see `tables.weigh`.
"""

import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import LimitError
from gramloom.grammar.flat import FIRST_CLASS, STOP, FlatGrammar
from gramloom.parsing.semirings import BEST, COUNT, NOTHING, TOTAL, plus, times
from gramloom.parsing.tables import ANY, END, Tables, Weights, token_bit
from gramloom.runtime.jit import jit_bare

MAX_NODES = 1 << 26
MAX_STEPS = 1 << 32

# What `fill` reports.
ACCEPTED, REJECTED, TOO_AMBIGUOUS, PAUSED = 1, 0, -1, -2

# Entries of `Chart.state`.
NODES, EDGES, ROOT, POSITION, SCANS, STEPS, STEP_LIMIT = range(7)
# If RESUME is set, `fill` takes up its last POSITION again, with what is now there. The rest is kept for that.
RESUME, FIRST_NODE, FIRST_CALL, SLOTS, SCANNED = range(7, 12)
MAY_PAUSE = 12  # if this is set, `fill` stops when the chart is half full, so that it can be compacted

# A node's `slot` is one of these unless the node is an item. WRITTEN is a constituent whose derivation has left
# the chart; its `left` says where it is.
CONSTITUENT, LINK, WRITTEN = -1, -2, -3

# A cycle is followed until another round adds less than e to this power.
_NEGLIGIBLE = -36.0


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# `left` and `right` are the best derivation's parts. `next` chains waiting items; a constituent keeps
# its end there.
_NODE = _record(value="f8", dot="i4", call="i4", slot="i4", next="i4", left="i4", right="i4")
_CALL = _record(first_value="f8", symbol="i4", origin="i4", waiting="i4", node="i4", queued="?")
# One way to derive `target`. The dots from `begin` up to `end` were passed over as empty.
_EDGE = _record(value="f8", target="i4", left="i4", right="i4", begin="i4", end="i4")


class ChartFullError(Exception):
    """Raised by kernels. `Workspace.run` answers it with a larger chart."""


class Chart(NamedTuple):
    nodes: np.ndarray
    calls: np.ndarray
    edges: np.ndarray
    slots: np.ndarray  # each predicted rule owns a slot for each of its dots, holding the latest item there
    latest_call: np.ndarray  # for each non-terminal. Like `slots`, it is checked on use and never cleared
    scans: np.ndarray  # the items that match the next token
    heap: np.ndarray  # the calls that have finished but are not yet taken up
    flows: np.ndarray  # room for the outside pass
    state: np.ndarray


class Workspace(threading.local):
    """Owns a chart and grows it on demand. Each thread that uses it gets a chart of its own."""

    def __init__(self, size: int = 1 << 14, step_limit: int = MAX_STEPS) -> None:
        self._step_limit = step_limit
        self._allocate(size)

    def _allocate(self, size: int) -> None:
        # Memory that is never touched costs nothing, so the parts need not be sized apart.
        records = np.empty(size, _NODE), np.empty(size, _CALL), np.empty(4 * size, _EDGE)
        lists = (
            np.empty(4 * size, np.int32),
            np.empty(size, np.int32),
            np.empty(size, np.int32),
            np.empty((size, 2), np.int64),
        )
        self.chart = Chart(*records, *lists, np.empty(size), np.zeros(13, np.int64))
        self.chart.state[STEP_LIMIT] = self._step_limit

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Call `kernel(chart, *arguments)`, which must be safe to start again."""
        while True:
            try:
                return kernel(self.chart, *arguments)
            except ChartFullError:
                if len(self.chart.nodes) >= MAX_NODES:
                    message = f"parsing needs over {MAX_NODES:,} chart items; split the text"
                    raise LimitError(f"{message}, or make the grammar less ambiguous") from None
                self._allocate(min(4 * len(self.chart.nodes), MAX_NODES))


@jit_bare
def fill(
    chart: Chart,
    grammar: FlatGrammar,
    tables: Tables,
    weights: Weights,
    tokens: np.ndarray,
    start: int,
    keep_edges: bool,
) -> tuple[int, float]:
    """Parse `tokens` as `start`. Returns the verdict and the weight; `chart.state` says more."""
    nodes, calls, edges, slots, latest_call, scans, heap, _, state = chart
    symbols, _, viable, first, nullable, _, rank, cyclic, passable = tables
    _, _, rule_starts, head_starts, class_starts, ranges = grammar
    semiring, rule_weights, empty, _ = weights
    if len(rank) > len(latest_call):
        raise ChartFullError
    node_count = call_count = slot_count = edge_count = scan_count = heap_size = steps = 0
    position = first_node = first_call = word = token = 0
    mask = np.uint64(0)

    def new_node(value: float, dot: int, call: int, slot: int, left: int, right: int) -> int:
        nonlocal node_count
        if node_count == len(nodes):
            raise ChartFullError
        node = nodes[node_count]
        node.value = value
        node.dot = dot
        node.call = call
        node.slot = slot
        node.left = left
        node.right = right
        node_count += 1
        return node_count - 1

    def new_edge(value: float, target: int, left: int, right: int, begin: int, end: int) -> None:
        nonlocal edge_count
        if edge_count == len(edges):
            raise ChartFullError
        edge = edges[edge_count]
        edge.value, edge.target, edge.left, edge.right = value, target, left, right
        edge.begin, edge.end = begin, end
        edge_count += 1

    def wait(item: int, symbol: int) -> None:
        nonlocal call_count
        if not (
            first_call <= latest_call[symbol] < call_count and calls[latest_call[symbol]].symbol == symbol
        ):
            if call_count == len(calls):
                raise ChartFullError
            fresh = calls[call_count]
            fresh.symbol, fresh.origin, fresh.waiting, fresh.node = symbol, position, -1, -1
            latest_call[symbol] = call_count
            call_count += 1
        nodes[item].next = calls[latest_call[symbol]].waiting
        calls[latest_call[symbol]].waiting = item

    def matches(code: int) -> bool:
        if code < FIRST_CLASS or token == ANY:
            return code == token or token == ANY
        low, high = class_starts[code - FIRST_CLASS], class_starts[code - FIRST_CLASS + 1] - 1
        while low < high:
            middle = (low + high) >> 1
            if ranges[middle, 1] < token:
                low = middle + 1
            else:
                high = middle
        return ranges[low, 0] <= token <= ranges[low, 1]

    def push(call: int) -> None:
        nonlocal heap_size
        key = (np.int64(calls[call].origin) << 32) - (rank[calls[call].symbol] if call else len(rank))
        at = heap_size
        while at and heap[(at - 1) >> 1, 0] < key:
            heap[at, 0], heap[at, 1] = heap[(at - 1) >> 1, 0], heap[(at - 1) >> 1, 1]
            at = (at - 1) >> 1
        heap[at, 0], heap[at, 1] = key, call
        heap_size += 1
        calls[call].queued = True

    def pop() -> int:
        nonlocal heap_size
        top = heap[0, 1]
        heap_size -= 1
        at, child = 0, 1
        while child < heap_size:
            child += heap[child + 1, 0] > heap[child, 0]
            if heap[child, 0] <= heap[heap_size, 0]:
                break
            heap[at, 0], heap[at, 1] = heap[child, 0], heap[child, 1]
            at, child = child, 2 * child + 1
        heap[at, 0], heap[at, 1] = heap[heap_size, 0], heap[heap_size, 1]
        calls[top].queued = False
        return top

    def absorb(node: int, value: float, left: int, right: int) -> None:
        if semiring != BEST:
            nodes[node].value = plus(semiring, nodes[node].value, value)
        elif value > nodes[node].value:
            nodes[node].value, nodes[node].left, nodes[node].right = value, left, right

    def finish(call: int, value: float, left: int, right: int) -> int:
        node = calls[call].node
        again = node >= first_node
        if again and calls[call].queued:
            absorb(node, value, left, right)
            return node
        if not again:
            calls[call].first_value = value
        elif semiring > TOTAL:
            return -1  # only a cycle comes back to a constituent that was taken up
        elif value <= (nodes[node].value if semiring == BEST else calls[call].first_value + _NEGLIGIBLE):
            return -1
        node = new_node(value, -1, call, CONSTITUENT, left, right)
        nodes[node].next, calls[call].node = position, node
        push(call)
        return node

    def advance(begin: int, call: int, slot: int, value: float, left: int, right: int) -> None:
        """Put an item at dot `begin`, and at each later dot that empty symbols lead to."""
        nonlocal scan_count
        dot = begin
        while viable[dot, word] & mask:
            symbol, node = symbols[dot], -1
            if symbol == STOP:
                if calls[call].origin < position:
                    node = finish(call, value, left, right)
            elif (first[symbol, word] & mask) != 0 if symbol >= 0 else matches(~symbol):
                node = slots[slot]
                if first_node <= node < node_count and nodes[node].slot == slot:
                    absorb(node, value, left, right)
                else:
                    node = new_node(value, dot, call, slot, left, right)
                    slots[slot] = node
                    if symbol >= 0:
                        wait(node, symbol)
                    else:
                        nodes[node].next = -1
                        scans[scan_count] = node
                        scan_count += 1
            if keep_edges and node >= 0:
                new_edge(value, node, left, right, begin, dot)
            if symbol < 0 or empty[symbol] == NOTHING:
                break
            value, dot, slot = times(semiring, value, empty[symbol]), dot + 1, slot + 1

    def is_tail(call: int) -> bool:
        """Whether finishing `call` does nothing but finish one other call."""
        item = nodes[calls[call].waiting]
        return item.next < 0 and symbols[item.dot + 1] == STOP and not cyclic[calls[call].symbol]

    # Call 0 stands above the start symbol, and node 0 is its only item.
    one = 0.0 if semiring <= COUNT else 1.0
    verdict, scanned = REJECTED, -1
    if state[RESUME] and state[POSITION]:
        position, steps, slot_count, scanned = state[POSITION], state[STEPS], state[SLOTS], state[SCANNED]
        node_count = first_node = state[FIRST_NODE]
        call_count = first_call = state[FIRST_CALL]
        for stale in range(first_node, state[NODES]):
            if nodes[stale].slot == CONSTITUENT:
                calls[nodes[stale].call].node = -1
    else:
        calls[0].symbol, calls[0].origin, calls[0].node = start, 0, -1
        call_count = first_call = 1
        wait(new_node(one, len(symbols) - 2, 0, LINK, -1, -1), start)
    state[RESUME] = 0
    pause_at = len(nodes) // 2 if state[MAY_PAUSE] else len(nodes)
    while True:
        if position and max(node_count, call_count, slot_count // 4) > pause_at:
            verdict = PAUSED
            break
        token = tokens[position] if position < len(tokens) else END
        word, mask = token_bit(token)
        scan_count, predicting, rule, last_rule = 0, first_call, 0, 0
        item, child = scanned, -1
        # Scanning, completing and predicting share one loop, so that `advance` is compiled once.
        while True:
            if item >= 0:
                left, waiter = item, nodes[item]
                dot, call, slot, item = waiter.dot + 1, waiter.call, waiter.slot + 1, waiter.next
                value = waiter.value if child < 0 else times(semiring, waiter.value, nodes[child].value)
            elif heap_size:
                call = pop()
                child = calls[call].node
                if call:
                    item = calls[call].waiting
                    if semiring == COUNT and cyclic[calls[call].symbol]:
                        nodes[child].value = math.inf
                continue
            elif rule < last_rule:
                dot, call, slot, value = rule_starts[rule], predicting - 1, slot_count, rule_weights[rule]
                left = child = -1
                rule += 1
                if not viable[dot, word] & mask or value == NOTHING:
                    continue
                slot_count += rule_starts[rule] - dot
                if slot_count > len(slots):
                    raise ChartFullError
            elif predicting < call_count:
                head = calls[predicting].symbol
                rule, last_rule, predicting = head_starts[head], head_starts[head + 1], predicting + 1
                continue
            else:
                break
            steps += 1
            advance(dot, call, slot, value, left, child)

        if steps > state[STEP_LIMIT]:
            verdict = TOO_AMBIGUOUS
        passing = token < passable and scanned >= 0
        if verdict == TOO_AMBIGUOUS or token < 0 or not (scan_count or passing):
            break
        # Leo's shortcut: a chain of tail calls becomes one link to its top.
        for call in range(first_call, call_count):
            below = calls[call].waiting
            if is_tail(call) and nodes[below].call and is_tail(nodes[below].call):
                above = calls[nodes[below].call].waiting
                value = times(semiring, nodes[below].value, nodes[above].value)
                link = new_node(value, nodes[above].dot, nodes[above].call, LINK, below, above)
                nodes[link].next, calls[call].waiting = -1, link
                if keep_edges:
                    new_edge(value, link, below, above, 0, 0)
        # To pass over a token, the items that read the one before it are advanced again after it.
        scanned = scanned if passing else -1
        for index in range(scan_count - 1, -1, -1):
            nodes[scans[index]].next, scanned = scanned, scans[index]
        position, first_node, first_call = position + 1, node_count, call_count

    root = calls[0].node if calls[0].node >= first_node else -1
    state[NODES], state[EDGES], state[ROOT] = node_count, edge_count, root
    state[FIRST_NODE], state[FIRST_CALL] = first_node, first_call
    state[SLOTS], state[SCANNED] = slot_count, scanned
    state[POSITION], state[SCANS], state[STEPS] = position, scan_count, steps
    if verdict != REJECTED:
        return verdict, NOTHING
    if position == 0 and token < 0 and nullable[start] and empty[start] != NOTHING:
        return ACCEPTED, empty[start]
    return (ACCEPTED, nodes[root].value) if root >= 0 else (REJECTED, NOTHING)

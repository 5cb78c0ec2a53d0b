"""Reading a filled chart: the best derivation, and how often each rule is expected to be used."""

import math

import numpy as np

from gramloom.grammar.flat import STOP, FlatGrammar
from gramloom.parsing.earley import EDGES, LINK, NODES, ROOT, WRITTEN, Chart
from gramloom.parsing.semirings import NOTHING
from gramloom.parsing.tables import Tables, Weights, empty_weight
from gramloom.runtime.jit import jit, jit_bare

MAX_DERIVATION = 20_000_000
RULES_FULL, STACK_FULL = -1, -2
END_OF_PART = -(1 << 31)
_CONSTITUENT = -(1 << 30)  # in place of an item on the stack of `write_derivation`


@jit
def best_derivation(
    chart: Chart, grammar: FlatGrammar, tables: Tables, weights: Weights, start: int
) -> np.ndarray:
    """The rules of the leftmost derivation of a text that `fill` accepted under BEST.

    It is empty if it would be longer than MAX_DERIVATION.
    """
    room, size = 64, -1
    while True:
        rules, stack = np.empty(room, np.int32), np.empty((room, 2), np.int32)
        size = write_derivation(chart, grammar, tables, weights, chart.state[ROOT], start, rules, stack)
        if size >= 0 or room > MAX_DERIVATION:
            return rules[: max(size, 0)].astype(np.int64)
        room *= 8


@jit_bare
def write_derivation(
    chart: Chart,
    grammar: FlatGrammar,
    tables: Tables,
    weights: Weights,
    node: int,
    start: int,
    rules: np.ndarray,
    stack: np.ndarray,
) -> int:
    """Put the derivation of the constituent `node` in `rules`, or if `node` is -1, the empty one of `start`.

    Returns its length, or which array is too short. A constituent that is WRITTEN at n appears as `~n`.
    """
    nodes, symbols = chart.nodes, tables.symbols
    count = height = 0

    def push(item: int, child: int) -> None:
        """A rule's last item, with the constituent after it or -1. An item of ~n is an empty non-terminal n."""
        nonlocal height
        if height < len(stack):
            stack[height, 0], stack[height, 1] = item, child
        height += 1

    push(_CONSTITUENT if node >= 0 else ~start, node)
    while height:
        if height > len(stack) or count == len(rules):
            return STACK_FULL if height > len(stack) else RULES_FULL
        height -= 1
        item, child = stack[height, 0], stack[height, 1]
        if item == _CONSTITUENT:
            if nodes[child].slot == WRITTEN:
                rules[count] = ~nodes[child].left
                count += 1
                continue
            # Leo's links are unrolled here. Each inner rule is the last child of the next, so it lies below that.
            item, child = nodes[child].left, nodes[child].right
            while item and nodes[item].slot == LINK:
                push(nodes[item].left, child)
                item, child = nodes[item].right, -1
        if item == 0:
            if child >= 0:
                push(_CONSTITUENT, child)
            continue
        rule = weights.empty_rule[~item] if item < 0 else tables.rule_at[nodes[item].dot]
        rules[count] = rule
        count += 1
        for dot in range(grammar.rule_starts[rule + 1] - 2, grammar.rule_starts[rule] - 1, -1):
            if item >= 0 and nodes[item].dot == dot:
                if child >= 0:
                    push(_CONSTITUENT, child)
                item, child = nodes[item].left, nodes[item].right
            else:
                push(~symbols[dot], -1)
    return count


@jit_bare
def add_uses(chart: Chart, tables: Tables, start: int, uses: np.ndarray, empty_uses: np.ndarray) -> None:
    """The outside pass, over the edges of a text that `fill` accepted under TOTAL.

    Adds each rule's expected uses to `uses`, and each non-terminal's empty ones to `empty_uses`.
    """
    nodes, flows, root = chart.nodes, chart.flows, chart.state[ROOT]
    if root < 0:
        empty_uses[start] += 1
        return
    for node in range(chart.state[NODES]):
        flows[node] = 0.0
    flows[root] = 1.0
    for index in range(chart.state[EDGES] - 1, -1, -1):
        edge = chart.edges[index]
        flow = flows[edge.target]
        if flow == 0:
            continue
        if edge.value != nodes[edge.target].value:
            flow *= math.exp(edge.value - nodes[edge.target].value)
        if edge.left < 0:
            uses[tables.rule_at[edge.begin]] += flow
        else:
            flows[edge.left] += flow
        if edge.right >= 0:
            flows[edge.right] += flow
        for dot in range(edge.begin, edge.end):
            empty_uses[tables.symbols[dot]] += flow


@jit
def add_empty_uses(
    grammar: FlatGrammar, tables: Tables, weights: Weights, uses: np.ndarray, empty_uses: np.ndarray
) -> None:
    """Share out what `add_uses` left in `empty_uses` among the rules that derive the empty string."""
    for _ in range(100_000):
        moved = 0.0
        for place in range(len(tables.order) - 1, -1, -1):
            head = tables.order[place]
            flow, empty_uses[head] = empty_uses[head], 0.0
            moved += flow
            for rule in range(grammar.head_starts[head], grammar.head_starts[head + 1] if flow else 0):
                value = empty_weight(grammar, weights, rule)
                if value != NOTHING:
                    share, dot = flow * math.exp(value - weights.empty[head]), grammar.rule_starts[rule]
                    uses[rule] += share
                    while grammar.symbols[dot] != STOP:
                        empty_uses[grammar.symbols[dot]] += share
                        dot += 1
        if moved < 1e-12:
            break

"""Reading a filled chart: the best derivation, and how often each rule is expected to be used."""

import math

import numpy as np

from gramloom.grammar.flat import STOP, FlatGrammar
from gramloom.parsing.chart import EDGES, LINK, NODES, ROOT, Chart
from gramloom.parsing.semirings import NOTHING
from gramloom.parsing.tables import Tables, Weights, empty_weight
from gramloom.runtime.jit import jit, jit_bare

MAX_DERIVATION = 20_000_000


@jit
def best_derivation(chart: Chart, grammar: FlatGrammar, tables: Tables, weights: Weights, start: int) -> list:
    """The rules of the leftmost derivation of a text that `fill` accepted under BEST.

    The result is cut off once it is longer than MAX_DERIVATION.
    """
    nodes, symbols = chart.nodes, tables.symbols
    # A task is a rule's last item and the task for the child after that item. An item of ~n asks for
    # an empty derivation of non-terminal n. No task, -1, is the child of a terminal.
    items, lasts = [~start], [-1]

    def task_for(constituent: int) -> int:
        """Leo's links are unrolled here, from the innermost call outwards."""
        first = len(items)
        item, child = nodes[constituent].left, nodes[constituent].right
        while item and nodes[item].slot == LINK:
            items.append(nodes[item].left)
            lasts.append(child if len(items) == first + 1 else -len(items) + 1)
            item = nodes[item].right
        items.append(item)
        lasts.append(child if len(items) == first + 1 else -len(items) + 1)
        return len(items) - 1

    # `lasts` holds a constituent from 0 up, -1 for a terminal, or -(task + 1) below that.
    pending = [0 if chart.state[ROOT] < 0 else -1 - chart.state[ROOT]]
    rules = [0][:0]
    while pending and len(rules) <= MAX_DERIVATION:
        task = pending.pop()
        if task < 0:
            task = task_for(-1 - task)
        item, child = items[task], lasts[task]
        rule = weights.empty_rule[~item] if item < 0 else tables.rule_at[nodes[item].dot]
        if item == 0:
            pending.append(-1 - child)
            continue
        rules.append(rule)
        for dot in range(grammar.rule_starts[rule + 1] - 2, grammar.rule_starts[rule] - 1, -1):
            if item >= 0 and nodes[item].dot == dot:
                if child != -1:
                    pending.append(-1 - child)
                item, child = nodes[item].left, nodes[item].right
            else:
                pending.append(len(items))
                items.append(~symbols[dot])
                lasts.append(-1)
    return rules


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

"""Bridges: single new rules that would let a grammar derive a string that it cannot.

Wherever the start symbol derives `prefix A suffix`, a rule from A to the rest of the string would do.
The rest is spelled in the cheapest way, with the constituents that the grammar already finds in it.
"""

import math

import numpy as np

from gramloom.grammar.flat import FIRST_CLASS, Batch, FlatGrammar
from gramloom.induction.mdl.prior import symbol_nats
from gramloom.induction.mdl.tidy import flatten
from gramloom.induction.mdl.weights import log_shares
from gramloom.induction.rules import RULE_END, Rules, split_cells, to_cells
from gramloom.parsing.earley import CONSTITUENT, NODES, TOO_AMBIGUOUS, Chart, Workspace, fill
from gramloom.parsing.semirings import BEST, NOTHING
from gramloom.parsing.tables import Tables, build_tables, weigh
from gramloom.runtime.jit import jit

LONGEST_BRIDGED = 200


class Bridger:
    """Finds bridges for one grammar, whose rules are sorted by head."""

    def __init__(self, rules: Rules, terminals: int) -> None:
        heads = sorted({ord(rule[0]) for rule in rules})
        cells, counts = to_cells(rules)
        # Glue derives any run of tokens and constituents, so its chart holds every constituent.
        glue = max(heads, default=0) + 1
        glued = [
            glue,
            RULE_END,
            *(cell for part in [*heads, FIRST_CLASS] for cell in (glue, glue, part, RULE_END)),
        ]
        self._grammar = flatten(
            np.append(cells, np.array(glued, np.int32)), len(rules) + len(heads) + 2, True
        )
        self._tables = build_tables(self._grammar)
        places = [number + ord(rule[0]) + 1 for number, rule in enumerate(rules)]
        self._places = dict(zip(rules, places))
        spread = np.zeros(len(self._grammar.heads))
        spread[places] = counts
        self._weights = log_shares(self._grammar, spread, 0.5)
        self._weights[self._grammar.head_starts[:-1]] = 0.0
        self._new_use = np.log1p(np.bincount(self._grammar.heads, spread))
        self._symbol_nats = symbol_nats(terminals, max(len(heads), 1))

    def bridges(self, workspace: Workspace, rule: str, count: int) -> list[tuple[str, float]]:
        """Up to `count` rules with their costs, each of which implies `rule`. A string is a rule of START."""
        if len(rule) > LONGEST_BRIDGED:
            return []
        weights = self._weights
        if rule in self._places:
            weights = weights.copy()
            weights[self._places[rule]] = NOTHING
        tokens = Batch.of_strings([rule[1:]]).codes
        cells, costs = workspace.run(
            _bridges,
            self._grammar,
            self._tables,
            weights,
            tokens,
            ord(rule[0]),
            self._new_use,
            self._symbol_nats,
            count,
        )
        return list(zip(split_cells(cells), costs.tolist()))


@jit
def _constituents(chart: Chart, tokens: np.ndarray, empty: np.ndarray) -> tuple:
    """Rows of symbol, begin, end and the next rows with the same begin and end; their costs; the first rows."""
    size = chart.state[NODES] + len(tokens) + (len(tokens) + 1) * len(empty)
    rows, costs = np.zeros((size, 5), np.int32), np.zeros(size)
    firsts, count = np.full((2, len(tokens) + 1), -1, np.int32), 0

    def add(symbol: int, begin: int, end: int, cost: float) -> None:
        nonlocal count
        rows[count, 0], rows[count, 1], rows[count, 2], costs[count] = symbol, begin, end, cost
        rows[count, 3], rows[count, 4] = firsts[0, begin], firsts[1, end]
        firsts[0, begin] = firsts[1, end] = count
        count += 1

    for node in chart.nodes[: chart.state[NODES]]:
        if node.slot == CONSTITUENT and chart.calls[node.call].symbol < len(empty):
            add(chart.calls[node.call].symbol, chart.calls[node.call].origin, node.next, -node.value)
    for at in range(len(tokens) + 1):
        if at < len(tokens) and tokens[at] > RULE_END:
            add(~tokens[at], at, at + 1, 0.0)
        for head in range(len(empty)):
            if empty[head] != NOTHING:
                add(head, at, at, -empty[head])
    return rows, costs, firsts


@jit
def _outside(
    grammar: FlatGrammar, tables: Tables, weights: np.ndarray, found: tuple, start: int
) -> np.ndarray:
    """For each span and non-terminal, the least cost of deriving all the rest of the string around it."""
    rows, costs, firsts = found
    length, glue = firsts.shape[1] - 1, len(tables.order) - 1
    outside = np.full((length + 1, length + 1, glue), np.inf, np.float32)
    outside[0, length, start] = 0.0
    # For each side and each number of symbols matched from that side: the positions reached, and their costs.
    reached, spent = np.zeros((2, length + 2, length + 1), np.int32), np.zeros((2, length + 2, length + 1))
    sizes, matched = np.zeros((2, length + 2), np.int32), np.zeros(2, np.int32)

    def match(side: int, dot: int, most: int, begin: int, end: int) -> None:
        reached[side, 0, 0], spent[side, 0, 0], sizes[side, 0] = end if side else begin, 0.0, 1
        depth = 0
        while depth < min(most, length + 1):
            symbol, size = grammar.symbols[dot - depth if side else dot + depth], 0
            for index in range(sizes[side, depth]):
                row = firsts[side, reached[side, depth, index]]
                while row >= 0:
                    if rows[row, 0] == symbol and begin <= rows[row, 2 - side] <= end:
                        at, cost = 0, spent[side, depth, index] + costs[row]
                        while at < size and reached[side, depth + 1, at] != rows[row, 2 - side]:
                            at += 1
                        if at == size or cost < spent[side, depth + 1, at]:
                            reached[side, depth + 1, at], spent[side, depth + 1, at] = (
                                rows[row, 2 - side],
                                cost,
                            )
                        size += at == size
                    row = rows[row, 3 + side]
            if not size:
                break
            depth += 1
            sizes[side, depth] = size
        matched[side] = depth

    for width in range(length, -1, -1):
        for begin in range(length - width + 1):
            end = begin + width
            for place in range(glue, -1, -1):
                head = tables.order[place]
                if head == glue or outside[begin, end, head] == np.inf:
                    continue
                for rule in range(grammar.head_starts[head] + 1, grammar.head_starts[head + 1]):
                    first, last = grammar.rule_starts[rule], grammar.rule_starts[rule + 1] - 2
                    for side in range(2):
                        match(side, last if side else first, last - first, begin, end)
                    for dot in range(max(first, last - matched[1]), min(last, first + matched[0]) + 1):
                        child, before, after = grammar.symbols[dot], dot - first, last - dot
                        for left in range(sizes[0, before] if child >= 0 else 0):
                            for right in range(sizes[1, after]):
                                low, high = reached[0, before, left], reached[1, after, right]
                                cost = spent[0, before, left] + spent[1, after, right] - weights[rule]
                                if (
                                    low <= high
                                    and outside[begin, end, head] + cost < outside[low, high, child]
                                ):
                                    outside[low, high, child] = outside[begin, end, head] + cost
    return outside


@jit
def _covers(found: tuple, terminal: float, nonterminal: float) -> tuple[np.ndarray, np.ndarray]:
    """For each span, the least cost of spelling it as a body, and the row of that body's first symbol."""
    rows, costs, firsts = found
    size = firsts.shape[1]
    least, first = np.full((size, size), np.inf), np.zeros((size, size), np.int32)
    for begin in range(size - 1, -1, -1):
        least[begin, begin] = 0.0
        row = firsts[0, begin]
        while row >= 0:
            middle, cost = rows[row, 2], costs[row] + (terminal if rows[row, 0] < 0 else nonterminal)
            for end in range(middle, size if middle > begin else 0):
                if cost + least[middle, end] < least[begin, end]:
                    least[begin, end], first[begin, end] = cost + least[middle, end], row
            row = rows[row, 3]
    return least, first


@jit
def _bridges(
    chart: Chart,
    grammar: FlatGrammar,
    tables: Tables,
    rules: np.ndarray,
    tokens: np.ndarray,
    start: int,
    new_use: np.ndarray,
    prices: tuple[float, float],
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    weights, glue = weigh(grammar, tables, rules, BEST), len(tables.order) - 1
    cells, costs = np.zeros(count * (len(tokens) + 2), np.int32), np.full(count + 1, np.inf)
    if fill(chart, grammar, tables, weights, tokens, glue, False)[0] == TOO_AMBIGUOUS:
        return cells[:0], costs[:0]
    found = _constituents(chart, tokens, weights.empty[:glue])
    outside = _outside(grammar, tables, rules, found, start)
    least, first = _covers(found, prices[0], prices[1])
    best = np.zeros((count + 1, 3), np.int32)
    for begin in range(len(tokens) + 1):
        for end in range(begin, len(tokens) + 1):
            for head in range(glue):
                cost, at = outside[begin, end, head] + least[begin, end] + new_use[head], count
                while at and cost < costs[at - 1]:
                    costs[at], costs[at - 1] = costs[at - 1], cost
                    best[at, 0], best[at, 1], best[at, 2] = best[at - 1, 0], best[at - 1, 1], best[at - 1, 2]
                    best[at - 1, 0], best[at - 1, 1], best[at - 1, 2] = head, begin, end
                    at -= 1
    size = made = 0
    while made < count and costs[made] < math.inf:
        cells[size], begin, end = best[made, 0], best[made, 1], best[made, 2]
        while begin < end:
            symbol, begin = found[0][first[begin, end], 0], found[0][first[begin, end], 2]
            size += 1
            cells[size] = symbol if symbol >= 0 else ~symbol
        cells[size + 1] = RULE_END
        size, made = size + 2, made + 1
    return cells[:size], costs[:made]

"""Evidence-driven state merging in the red-blue framework (Lang, Pearlmutter and Price 1998).

Red nodes are the automaton's states so far, and blue nodes are their other children that positives pass. A blue node
that fits no red one turns red. Otherwise the merge is made under which most labels agree. Restarts shake that choice.
"""

import math
from collections.abc import Iterator

import numpy as np

from gramloom.induction.automata.prefix_tree import NONE, PrefixTree, table_of
from gramloom.runtime.jit import jit, jit_bare, widen

_RESTARTS = 400
_SHAKES = (0.3, 1.0, 0.1, 3.0)  # the spread of the evidence's logarithm, in turn
_SHAKES_DRAWN = 1021  # a prime, so that a pair of nodes seldom meets the same one again
_PATH_WORTH = (0.0, 1.0)  # of a node that positives pass on both sides, beside 1 for a label; in turn


def edsm(tree: PrefixTree, most_nats: float, work: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Consistent automata, as tables of targets by state and symbol, with no more states than the one before.

    A run is given up once its transitions take over `most_nats` to write. All runs visit about `work` nodes.
    """
    start = np.column_stack([tree.children, tree.labels, tree.counts.any(axis=1)]).astype(np.int32)
    most_states = len(start)
    for number in range(_RESTARTS):
        shake = _SHAKES[number // 2 % len(_SHAKES)] if number > 1 else 0.0
        factors = np.exp(shake * random.standard_normal(_SHAKES_DRAWN))
        nodes = start.copy()
        reds, spent = _run(nodes, factors, _PATH_WORTH[number % 2], most_states, most_nats, work)
        if len(reds):
            most_states = len(reds)
            yield table_of(nodes[:, :-2], reds)
        if (work := work - spent - nodes.size) <= 0:
            return


@jit_bare
def _merge(
    nodes: np.ndarray, red: int, parent: int, symbol: int, path_worth: float, scratch: np.ndarray, keep: bool
) -> tuple[float, int]:
    """Fold the subtree under `parent` by `symbol` into `red`. Returns the evidence or -1, and the nodes visited.

    A row of `nodes` has a node's children, its label, and whether positives pass it. The merge is undone unless `keep`.
    """
    label, passed = nodes.shape[1] - 2, nodes.shape[1] - 1
    pairs, changes = scratch[0], scratch[1]
    pairs[0, 0], pairs[0, 1] = red, nodes[parent, symbol]
    changes[0, 0], changes[0, 1], changes[0, 2] = parent, symbol, nodes[parent, symbol]
    nodes[parent, symbol] = red
    visited, queued, changed, evidence = 0, 1, 1, 0.0
    while visited < queued:  # breadth first, as conflicts lie mostly near the top
        kept, gone = pairs[visited, 0], pairs[visited, 1]
        visited += 1
        if nodes[kept, label] * nodes[gone, label] < 0:
            evidence = -1.0
            break
        for column in range(passed + 1):
            blank = NONE if column < label else 0
            if nodes[gone, column] == blank:
                continue
            if nodes[kept, column] == blank:
                changes[changed, 0], changes[changed, 1], changes[changed, 2] = kept, column, blank
                nodes[kept, column] = nodes[gone, column]
                changed += 1
            elif column < label:
                pairs[queued, 0], pairs[queued, 1] = nodes[kept, column], nodes[gone, column]
                queued += 1
            else:
                evidence += 1.0 if column == label else path_worth
    if not keep:
        for at in range(changed - 1, -1, -1):
            nodes[changes[at, 0], changes[at, 1]] = changes[at, 2]
    return evidence, visited


@jit
def _run(
    nodes: np.ndarray, factors: np.ndarray, path_worth: float, most_states: int, most_nats: float, work: int
) -> tuple[np.ndarray, int]:
    """Merge `nodes` in place. Returns the red ones, or none if a limit is passed, and the work done."""
    symbols, spent = nodes.shape[1] - 2, 0
    scratch = np.empty((2, 3 * len(nodes) + 1, 3), np.int32)
    reds, is_red, count = np.zeros(len(nodes), np.int32), np.zeros(len(nodes), np.bool_), 1
    is_red[0] = True
    while True:
        best, chosen, edges, place = -1.0, (0, 0, 0), 0, 0
        while place < count * symbols:
            parent, symbol = widen(reds[place // symbols]), place % symbols
            place += 1
            blue = nodes[parent, symbol]
            if blue == NONE or not nodes[blue, symbols + 1]:
                continue
            edges += 1
            if is_red[blue]:
                continue
            fits = False
            for index in range(count):
                red = widen(reds[index])
                evidence, visited = _merge(nodes, red, parent, symbol, path_worth, scratch, count < 0)
                spent += visited * symbols
                if evidence >= 0:
                    fits, evidence = True, (evidence + 1) * factors[(31 * blue + 577 * red) % len(factors)]
                    if evidence > best:
                        best, chosen = evidence, (red, parent, symbol)
            if not fits:
                reds[count], is_red[blue] = blue, True
                count += 1
            if count > most_states or edges * math.log(count) > most_nats or spent > work:
                return reds[:0], spent
        if best < 0:
            return reds[:count], spent
        _merge(nodes, chosen[0], chosen[1], chosen[2], path_worth, scratch, count > 0)

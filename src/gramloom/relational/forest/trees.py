"""The kernels of a random forest (Breiman 2001): growing a tree on a bootstrap sample, and finding leaves.

A table has a row of bytes for each feature. A tree has a row for each node: its feature, its cut and its first
child, or for a leaf LEAF, its class and 0. An example takes the second child if its byte is above the cut or, for a
nominal feature, differs from it.
"""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import jit, jit_bare, widen
from gramloom.runtime.seeds import below, start_stream

FEATURE, CUT, CHILD = range(3)
LEAF = -1
_PATIENCE = 6  # features drawn for each that is to be tried, as most are constant in a small node


class Table(NamedTuple):
    """The features fall into pools, from `pools[n]` up to the next. A split tries `tries[n]` of each."""

    cells: np.ndarray
    nominal: np.ndarray
    pools: np.ndarray
    tries: np.ndarray


@jit
def grow(table: Table, classes: np.ndarray, draws: np.ndarray, seed: np.uint64, nodes: np.ndarray) -> int:
    """Fill `nodes` with a tree, by Gini impurity, in which each example counts `draws` times. Return its size."""
    cells, count = table.cells, classes.max() + 1
    rows, order = np.flatnonzero(draws), np.arange(len(cells))
    spans = np.empty((len(nodes), 2), np.int64)
    totals, histogram = np.empty(count, np.int64), np.zeros((257, count + 1), np.int64)
    stream = np.empty(1, np.uint64)
    start_stream(stream, seed, 0)
    spans[0, 0], spans[0, 1], size, node = 0, len(rows), 1, 0
    while node < size:
        own = rows[spans[node, 0] : spans[node, 1]]
        for label in range(count):
            totals[label] = 0
        for row in own:
            totals[classes[row]] += draws[row]
        nodes[node, FEATURE], nodes[node, CUT], nodes[node, CHILD] = LEAF, totals.argmax(), 0
        best = 0.0
        for pool in range(len(table.tries) if totals.max() < totals.sum() else 0):
            first, end, tried = table.pools[pool], table.pools[pool + 1], 0
            for at in range(first, end):
                if tried == table.tries[pool] or (best > 0 and at - first > _PATIENCE * table.tries[pool]):
                    break
                other = at + below(stream, end - at)
                order[at], order[other] = order[other], order[at]
                feature = order[at]
                purity, cut = _best_cut(
                    cells[feature], table.nominal[feature], own, classes, draws, totals, histogram
                )
                tried += purity > 0
                if purity > best:
                    best, nodes[node, FEATURE], nodes[node, CUT] = purity, feature, cut
        if best > 0:
            feature, cut, middle = nodes[node, FEATURE], nodes[node, CUT], 0
            for at in range(len(own)):
                if not _goes_right(cells[feature, own[at]], table.nominal[feature], cut):
                    own[at], own[middle] = own[middle], own[at]
                    middle += 1
            spans[size, 0], spans[size, 1] = spans[node, 0], spans[node, 0] + middle
            spans[size + 1, 0], spans[size + 1, 1] = spans[node, 0] + middle, spans[node, 1]
            nodes[node, CHILD], size = size, size + 2
        node += 1
    return size


@jit_bare
def _goes_right(value: int, nominal: bool, cut: int) -> bool:
    return (value > cut) | (nominal & (value < cut))


@jit_bare
def _best_cut(
    values: np.ndarray,
    nominal: bool,
    rows: np.ndarray,
    classes: np.ndarray,
    draws: np.ndarray,
    totals: np.ndarray,
    histogram: np.ndarray,
) -> tuple[float, int]:
    """The best purity and its cut, or 0 for a constant. `histogram` is by value and class, and is left empty.

    Its last column counts all classes, and its last row is for the first child.
    """
    low, high, count = 255, 0, len(totals)
    for row in rows:
        low, high = min(low, widen(values[row])), max(high, widen(values[row]))
    if low == high:
        return 0.0, 0
    for row in rows:
        histogram[values[row], classes[row]] += draws[row]
        histogram[values[row], count] += draws[row]
    left, size, best, cut, before = histogram[256], totals.sum(), 0.0, 0, -1
    for value in range(low, high + 1):
        if histogram[value, count] == 0:
            continue
        if before == cut and not nominal:  # the best cut so far moves halfway to this value
            cut = (before + value - 1) // 2
        for column in range(count + 1):
            left[column] = histogram[value, column] + (0 if nominal else left[column])
            histogram[value, column] = 0
        if left[count] < size:
            inside, outside = 0.0, 0.0
            for label in range(count):
                inside += left[label] * left[label]
                outside += (totals[label] - left[label]) * (totals[label] - left[label])
            purity = inside / left[count] + outside / (size - left[count])
            if purity > best:
                best, cut = purity, value
        before = value
    for column in range(count + 1):
        left[column] = 0
    return best, cut


@jit_bare
def find_leaves(
    nodes: np.ndarray, cells: np.ndarray, nominal: np.ndarray, leaves: np.ndarray, work: np.ndarray
) -> None:
    """Each example's leaf in one tree. All go down a level at a time, so that no step waits for the one before."""
    count = len(leaves) if nodes[0, FEATURE] != LEAF else 0
    for example in range(len(leaves)):
        leaves[example], work[example] = 0, example
    while count:
        kept = 0
        for at in range(count):
            example = work[at]
            node = leaves[example]
            feature = nodes[node, FEATURE]
            node = nodes[node, CHILD] + _goes_right(
                cells[feature, example], nominal[feature], nodes[node, CUT]
            )
            leaves[example], work[kept] = node, example
            kept += nodes[node, FEATURE] != LEAF
        count = kept


@jit_bare
def add_votes(
    nodes: np.ndarray,
    starts: np.ndarray,
    cells: np.ndarray,
    nominal: np.ndarray,
    work: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Add each tree's vote to `votes[example, class]`. Tree n has the nodes from `starts[n]` up to the next."""
    for tree in range(len(starts) - 1):
        own = nodes[starts[tree] : starts[tree + 1]]
        find_leaves(own, cells, nominal, work[0], work[1])
        for example in range(len(votes)):
            votes[example, own[work[0, example], CUT]] += 1

"""The edit distance between two derivations, by Zhang and Shasha's method (1989)."""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import jit_bare

_SLICE_CELLS = 20_000_000  # filled before Ctrl-C is looked for


class Shape(NamedTuple):
    """A derivation backwards is its mirror image in post-order, and mirror images are equally far apart.

    `firsts` has where each node's subtree starts. `roots` are the nodes that no later one shares that start with.
    """

    labels: np.ndarray
    firsts: np.ndarray
    roots: np.ndarray

    @classmethod
    def of(cls, derivation: np.ndarray, arities: np.ndarray) -> "Shape":
        labels, firsts = derivation[::-1].astype(np.int64), np.empty(len(derivation), np.int64)
        roots = np.zeros(len(labels), np.bool_)
        _outline(arities[labels], firsts, roots)
        return cls(labels, firsts, np.flatnonzero(roots))


def distance(one: Shape, other: Shape) -> int:
    """The fewest nodes to insert, delete or give another rule."""
    trees, forests = np.empty((2, len(one.labels) + 1, len(other.labels) + 1), np.int32)
    done = 0
    while done < len(one.roots):
        done = _fill(one, other, done, trees, forests)
    return int(trees[-2, -2])


@jit_bare
def _outline(arities: np.ndarray, firsts: np.ndarray, roots: np.ndarray) -> None:
    for node in range(len(arities)):
        first = node
        for child in range(arities[node]):
            roots[first - 1] = child < arities[node] - 1
            first = firsts[first - 1]
        firsts[node] = first
    roots[-1] = True


@jit_bare
def _fill(one: Shape, other: Shape, done: int, trees: np.ndarray, forests: np.ndarray) -> int:
    """Work on the roots of `one` from number `done` on for a short while, and return how many are done then."""
    cells = 0
    while done < len(one.roots) and cells < _SLICE_CELLS:
        top = one.firsts[one.roots[done]]
        height = one.roots[done] - top + 1
        for root in other.roots:
            left = other.firsts[root]
            width = root - left + 1
            for column in range(width + 1):
                forests[0, column] = column
            for row in range(height):
                forests[row + 1, 0] = row + 1
                a, before_a = top + row, one.firsts[top + row] - top
                for column in range(width):
                    b, before_b = left + column, other.firsts[left + column] - left
                    least = min(forests[row, column + 1], forests[row + 1, column]) + 1
                    if before_a == 0 and before_b == 0:
                        least = min(least, forests[row, column] + (one.labels[a] != other.labels[b]))
                        trees[a, b] = least
                    else:
                        least = min(least, forests[before_a, before_b] + trees[a, b])
                    forests[row + 1, column + 1] = least
            cells += height * width
        done += 1
    return done

"""Least squares on a few columns, for the scaling of terms and for steps on constants.

Relatives share most of their terms, so recent columns and their products are kept in a store.
"""

from typing import NamedTuple

import numpy as np

from gramloom.evolution.kernels import private
from gramloom.models.vm.interpreter import aligned
from gramloom.runtime.jit import jit_bare, jit_bare_inline, jit_bare_sums, widen

_DEPENDENT = 1e-9  # a column with less of its variance left than this, given the earlier ones, is dropped
_CONSTANT = 1e-20  # a column whose variance is a smaller share of its squared mean varies by rounding alone
_SPIKE_ROWS = 2.5  # a column's variance must be spread over more rows than these
_STORE_CELLS, _MOST_SLOTS = 1 << 21, 192  # 16 MB at most, and few enough slots for a byte to name one

# `born` and `used` are readings of the store's clock. `with_target` is the column's product with the target.
_FACTS = np.dtype(
    [("key", "u8"), ("born", "i8"), ("used", "i8"), ("pole", "i8"), ("mean", "f8"), ("with_target", "f8")]
)
_HINT_BITS = 12  # far more hints than slots, so that keys seldom collide
_TIME, _HAND = 0, 1


class Store(NamedTuple):
    """Centred columns in slots. A product of two is kept in the row of the younger, and is NaN until needed."""

    columns: np.ndarray
    facts: np.ndarray
    products: np.ndarray
    hints: np.ndarray  # by the first bits of a key, the slot that may hold it
    clock: np.ndarray

    @classmethod
    def of_size(cls, least: int, width: int) -> "Store":
        slots = max(least, min(_STORE_CELLS // width, _MOST_SLOTS))
        hints, clock = np.zeros(1 << _HINT_BITS, np.uint8), private(2)
        clock[_TIME] = slots
        return cls(aligned(slots, width), np.zeros(slots, _FACTS), np.empty((slots, slots)), hints, clock)


@jit_bare_inline
def find(store: Store, key: np.uint64) -> tuple[int, bool]:
    """The slot of `key`, and whether it is new, as key 0 always is.

    A slot is not given away until there have been as many calls as there are slots.
    """
    facts, clock, hint = store.facts, store.clock, key >> np.uint64(64 - _HINT_BITS)
    slot = widen(store.hints[hint])
    new = facts[slot].key != key or key == 0
    clock[_TIME] += 1
    if new:
        slot = clock[_HAND]
        while facts[slot].used > clock[_TIME] - len(facts):
            slot = slot + 1 if slot + 1 < len(facts) else 0
        facts[slot].key, facts[slot].born, store.hints[hint], clock[_HAND] = key, clock[_TIME], slot, slot
        products = store.products[slot]
        for at in range(len(products)):
            products[at] = np.nan
    facts[slot].used = clock[_TIME]
    return slot, new


@jit_bare_sums
def dot(a: np.ndarray, c: np.ndarray, rows: int) -> float:
    total = 0.0
    for i in range(rows):
        total += a[i] * c[i]
    return total


@jit_bare_sums
def centre(values: np.ndarray, rows: int, roots: np.ndarray) -> float:
    """Subtract the mean of the first `rows` values from all, and return it.

    `roots` is empty, or has the roots of those rows' weights, by which their values are then multiplied.
    """
    total = 0.0
    if len(roots):
        for i in range(rows):
            total += values[i] * roots[i] * roots[i]
    else:
        for i in range(rows):
            total += values[i]
    mean = total / rows
    for i in range(len(values)):
        values[i] -= mean
    for i in range(len(roots)):
        values[i] *= roots[i]
    return mean


@jit_bare_sums
def is_spike(values: np.ndarray, rows: int) -> bool:
    """Whether a centred column owes its variance to one or two rows, which its weight would then only repeat."""
    squares = fourths = 0.0
    for i in range(rows):
        square = values[i] * values[i]
        squares += square
        fourths += square * square
    return fourths * _SPIKE_ROWS > squares * squares or fourths == np.inf


@jit_bare_sums
def squared_distance(a: np.ndarray, c: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += (a[i] - c[i]) * (a[i] - c[i])
    return total


@jit_bare
def combine(columns: np.ndarray, slots: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """The weighted sum of the columns, two in a pass."""
    for i in range(len(out)):
        out[i] = 0.0
    for term in range(0, len(slots), 2):
        other = min(term + 1, len(slots) - 1)
        a, c = columns[slots[term]], columns[slots[other]]
        one, two = weights[term], weights[other] * (other > term)
        for i in range(len(out)):
            out[i] += one * a[i] + two * c[i]


@jit_bare_inline
def _product(store: Store, one: int, other: int, rows: int) -> float:
    if store.facts[one].born < store.facts[other].born:
        one, other = other, one
    if np.isnan(store.products[one, other]):
        store.products[one, other] = dot(store.columns[one], store.columns[other], rows)
    return store.products[one, other]


@jit_bare
def solve(
    store: Store,
    slots: np.ndarray,
    rows: int,
    factor: np.ndarray,
    damped: int,
    damping: float,
    weights: np.ndarray,
) -> None:
    """Weights that bring the columns closest to the target, by Cholesky. Those from `damped` on are held back."""
    for j in range(len(slots)):
        row, facts, spread = factor[j], store.facts[slots[j]], _product(store, slots[j], slots[j], rows)
        left, weight = spread * (1 + damping * (j >= damped)), facts.with_target
        for i in range(j):
            row[i] = 0.0
            if factor[i, i] != 0:
                value = _product(store, slots[j], slots[i], rows)
                for k in range(i):
                    value -= row[k] * factor[i, k]
                row[i] = value * factor[i, i]
                left, weight = left - row[i] * row[i], weight - row[i] * weights[i]
        usable = left > _DEPENDENT * spread and _CONSTANT * rows * facts.mean * facts.mean < spread < np.inf
        row[j] = 1 / np.sqrt(left) if usable else 0.0  # the diagonal is kept as its inverse
        weights[j] = weight * row[j] if usable else 0.0
    for j in range(len(slots) - 1, -1, -1):
        if factor[j, j] != 0:
            weights[j] *= factor[j, j]
            for i in range(j):
                weights[i] -= factor[j, i] * weights[j]

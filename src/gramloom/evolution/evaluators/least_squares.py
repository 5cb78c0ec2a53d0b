"""Least squares on a few columns, for the scaling of terms and for steps on constants."""

import numpy as np

from gramloom.evolution.kernels import kernel, summing_kernel

_DEPENDENT = 1e-9  # a column with less of its variance left than this, given the earlier ones, is dropped
_CONSTANT = 1e-20


@summing_kernel
def _products(terms: np.ndarray, j: int, target: np.ndarray, out: np.ndarray) -> float:
    """Write the products of term j with the terms up to it, four in a pass. Returns that with `target`."""
    own, with_target = terms[j], 0.0
    for first in range(-1, j + 1, 4):
        a, c = target if first < 0 else terms[first], terms[min(first + 1, j)]
        d, e = terms[min(first + 2, j)], terms[min(first + 3, j)]
        one = two = three = four = 0.0
        for i in range(len(target)):
            one, two = one + own[i] * a[i], two + own[i] * c[i]
            three, four = three + own[i] * d[i], four + own[i] * e[i]
        with_target = one if first < 0 else with_target
        out[max(first, 0)], out[min(first + 1, j)] = one, two
        out[min(first + 2, j)], out[min(first + 3, j)] = three, four
    return with_target


@summing_kernel
def centre(values: np.ndarray, rows: int) -> float:
    """Subtract the mean of the first `rows` values from all, and return it."""
    total = 0.0
    for i in range(rows):
        total += values[i]
    mean = total / rows
    for i in range(len(values)):
        values[i] -= mean
    return mean


@summing_kernel
def squared_distance(a: np.ndarray, c: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += (a[i] - c[i]) * (a[i] - c[i])
    return total


@summing_kernel
def combine(terms: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = 0.0
    for term in range(len(weights)):
        values, weight = terms[term], weights[term]
        if weight != 0:
            for i in range(len(out)):
                out[i] += weight * values[i]


@kernel
def solve(
    terms: np.ndarray,
    means: np.ndarray,
    target: np.ndarray,
    factor: np.ndarray,
    damped: int,
    damping: float,
    weights: np.ndarray,
) -> None:
    """Weights that bring centred terms closest to `target`, by Cholesky. Terms from `damped` on are held back."""
    rows, count = len(target), len(weights)
    for j in range(count):
        row = factor[j]
        weight = _products(terms, j, target, row)
        spread = row[j]
        left = spread * (1 + damping * (j >= damped))
        for i in range(j):
            value, row[i] = row[i], 0.0
            if factor[i, i] != 0:
                for k in range(i):
                    value -= row[k] * factor[i, k]
                row[i] = value * factor[i, i]
                left, weight = left - row[i] * row[i], weight - row[i] * weights[i]
        usable = left > _DEPENDENT * spread and _CONSTANT * rows * means[j] * means[j] < spread < np.inf
        row[j] = 1 / np.sqrt(left) if usable else 0.0  # the diagonal is kept as its inverse
        weights[j] = weight * row[j] if usable else 0.0
    for j in range(count - 1, -1, -1):
        if factor[j, j] != 0:
            weights[j] *= factor[j, j]
            for i in range(j):
                weights[i] -= factor[j, i] * weights[j]

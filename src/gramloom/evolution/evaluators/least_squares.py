"""Least squares on a few columns, for the scaling of terms and for steps on constants."""

import numpy as np

from gramloom.evolution.kernels import kernel, summing_kernel

_DEPENDENT = 1e-9  # a column with less of its variance left than this, given the earlier ones, is dropped
_CONSTANT = 1e-20


@summing_kernel
def dot(a: np.ndarray, c: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * c[i]
    return total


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
        own, row = terms[j, :rows], factor[j]
        spread = dot(own, own)
        left, weight = spread * (1 + damping * (j >= damped)), dot(own, target)
        for i in range(j):
            row[i] = 0.0
            if factor[i, i] != 0:
                value = dot(own, terms[i, :rows])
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

"""Fitting rule weights to counts of uses, given the strings' lengths.

A string of length n has probability inside / Z(n), where Z(n) is the weight of all derivations of that length.
So a grammar gains nothing by mimicking the sample's lengths, and pays for each string that it allows in vain.
"""

import math

import numpy as np

from gramloom.grammar.flat import FlatGrammar
from gramloom.parsing.lengths import build_series, expected_uses, length_totals
from gramloom.runtime.jit import jit

_MEMORY = 8
_MAX_ITERATIONS = 60
_TOLERANCE = 0.04  # nats


@jit
def log_shares(grammar: FlatGrammar, counts: np.ndarray, extra: float) -> np.ndarray:
    """The logarithm of each rule's share of its head's uses, with `extra` added to every count."""
    shares = np.zeros(len(counts))
    for head in range(len(grammar.head_starts) - 1):
        rules, total = range(grammar.head_starts[head], grammar.head_starts[head + 1]), 0.0
        for rule in rules:
            total += counts[rule] + extra
        for rule in rules:
            shares[rule] = math.log((counts[rule] + extra) / total)
    return shares


@jit
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@jit
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@jit
def fit(grammar: FlatGrammar, counts: np.ndarray, strings: np.ndarray, low: float, high: float) -> tuple:
    """Log weights that make the derivations likeliest, by L-BFGS from the rules' shares.

    `strings[n]` is the number of strings of length n; with none, lengths are not taken as given.
    Returns the weights, the cost in nats, and the cost at the start. A start outside `low` to `high` is left as it is.
    """
    series, size = build_series(grammar), len(counts)
    best = log_shares(grammar, counts, 1e-9)
    if not len(strings):
        return best, -_dot(counts, best), -_dot(counts, best)
    weights, direction, trial = np.zeros(size), np.zeros(size), np.zeros(size)
    slope, shares = np.zeros(size), np.zeros(_MEMORY)
    moves, bends = np.zeros((_MEMORY, size)), np.zeros((_MEMORY, size))
    least = first = math.inf
    stride, known, calm = 0.0, 0, 0
    for iteration in range(_MAX_ITERATIONS):
        for rule in range(size):
            trial[rule] = best[rule] + stride * direction[rule]
            weights[rule] = math.exp(trial[rule])
        totals = length_totals(series, weights, len(strings) - 1)
        cost = -_dot(counts, trial)
        for length in range(len(strings)):
            if strings[length]:
                cost += (
                    strings[length] * math.log(totals[0, length]) if totals[0, length] > 1e-290 else math.inf
                )
        if iteration == 0:
            first = cost
            if not low < cost < high:
                return best, cost, cost
        elif not cost < least:
            stride *= 0.25
            if stride * -_dot(slope, direction) < _TOLERANCE / 4:
                break
            continue
        calm = calm + 1 if least - cost < _TOLERANCE else 0
        least, best, trial = cost, trial, best
        if calm == 2:
            break

        fresh = expected_uses(series, weights, totals, strings)
        _add(fresh, -1.0, counts)
        for rule in range(size):
            moves[known % _MEMORY, rule] = stride * direction[rule]
            bends[known % _MEMORY, rule] = fresh[rule] - slope[rule]
            slope[rule], direction[rule] = fresh[rule], -fresh[rule]
        known += _dot(moves[known % _MEMORY], bends[known % _MEMORY]) > 1e-12
        remembered = range(max(0, known - _MEMORY + 1), known)
        for step in range(known - 1, remembered.start - 1, -1):
            at = step % _MEMORY
            shares[at] = _dot(moves[at], direction) / _dot(moves[at], bends[at])
            _add(direction, -shares[at], bends[at])
        for rule in range(size):
            direction[rule] /= counts[rule] + 0.5  # a count's variance is about the count
        for step in remembered:
            at = step % _MEMORY
            _add(direction, shares[at] - _dot(bends[at], direction) / _dot(moves[at], bends[at]), moves[at])
        stride = 1.0
        for rule in range(size):
            stride = min(stride, 3.0 / abs(direction[rule]))
        if not -_dot(slope, direction) > _TOLERANCE / 4:
            break
    return best, least, first

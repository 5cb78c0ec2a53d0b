"""DiVS: one seed's hypotheses as a conjunction of disjunctions, and the votes of its neighbours.

Examples come as columns of int16 codes with a row for each slot. In a table a slot is an attribute; for STILL
it is an attribute, a link or a pair of values of the seed, and a column is one matching.
"""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import jit, widen

UNKNOWN = -32768
_HIGHEST = 32767
# A seed's vote weighs (CROWD / (CROWD + its other neighbours))², so that specific seeds outweigh vague ones.
CROWD = 3.0


class Grid(NamedTuple):
    """The settings to vote under, both ascending. An epsilon below 1 is a share of the counter-examples."""

    ms: np.ndarray
    epsilons: np.ndarray


@jit
def count_failures(
    seed: np.ndarray,
    numeric: np.ndarray,
    counters: np.ndarray,
    owners: np.ndarray,
    queries: np.ndarray,
    excused: np.ndarray,
    ms: np.ndarray,
) -> np.ndarray:
    """For each M and query, the counter-examples with a disjunction of which it meets fewer than M selectors.

    `counters` has a row for each disjunction, and `owners` gives its counter-example, in order. `excused` has
    the range of queries that are that counter-example itself, and are not tested against it.
    """
    size = queries.shape[1]
    failures = np.zeros((len(ms), size), np.int16)
    least, met = np.full(size, _HIGHEST, np.int16), np.zeros(size, np.int16)
    slots, lows, spans = (
        np.zeros(len(seed) + 3, np.int64),
        np.empty(len(seed) + 3, np.int16),
        np.empty(len(seed) + 3, np.uint16),
    )
    for row in range(len(counters)):
        count = 0
        for slot in range(len(seed)):
            own, other = seed[slot], counters[row, slot]
            low, high = widen(own), widen(own)
            if numeric[slot]:
                low, high = (other + 1, _HIGHEST) if own > other else (UNKNOWN + 2, other - 1)
            slots[count], lows[count], spans[count] = slot, low, high - low
            count += (own != other) & (min(own, other) != UNKNOWN)
        for spare in range(count, count + 3):
            slots[spare], lows[spare], spans[spare] = 0, UNKNOWN + 1, 0  # no value has this code
        for n in range(0, count, 4):  # four at a time, to spare loads and stores
            a, b, c, d = slots[n], slots[n + 1], slots[n + 2], slots[n + 3]
            low_a, low_b, low_c, low_d = lows[n], lows[n + 1], lows[n + 2], lows[n + 3]
            span_a, span_b, span_c, span_d = spans[n], spans[n + 1], spans[n + 2], spans[n + 3]
            for query in range(size):
                met[query] += (
                    np.int16(np.uint16(queries[a, query] - low_a) <= span_a)
                    + np.int16(np.uint16(queries[b, query] - low_b) <= span_b)
                    + np.int16(np.uint16(queries[c, query] - low_c) <= span_c)
                    + np.int16(np.uint16(queries[d, query] - low_d) <= span_d)
                )
        for query in range(size):
            least[query] = min(least[query], met[query])
            met[query] = 0
        if row + 1 == len(counters) or owners[row + 1] != owners[row]:
            for query in range(excused[owners[row], 0], excused[owners[row], 1]):
                least[query] = _HIGHEST
            for n in range(len(ms)):
                m = ms[n]
                for query in range(size):
                    failures[n, query] += least[query] < m
            for query in range(size):
                least[query] = _HIGHEST
    return failures


@jit
def cast_votes(
    failures: np.ndarray, k: int, counters: int, grid: Grid, own: int, crowds: np.ndarray, votes: np.ndarray
) -> None:
    """Add the seed's vote to `votes[M, epsilon, example]` for its neighbours. An example has `k` queries.

    If `own` is not negative, the examples are the training examples, of which that one is the seed. Their
    number of neighbours under each setting then goes into `crowds`; otherwise it comes from there.
    """
    count = votes.shape[2]
    fewest = np.empty(count, np.int16)
    for row in range(len(grid.ms)):
        for example in range(count):
            fewest[example] = _HIGHEST
            for query in range(example * k, example * k + k):
                fewest[example] = min(fewest[example], failures[row, query])
        if own >= 0:
            fewest[own] = _HIGHEST
        for column in range(len(grid.epsilons)):
            epsilon = grid.epsilons[column]
            allowed = np.int16(min(epsilon if epsilon >= 1 else epsilon * counters + 1e-9, _HIGHEST - 1))
            if own >= 0:
                crowd = 0
                for example in range(count):
                    crowd += fewest[example] <= allowed
                crowds[row, column] = crowd
            weight = (CROWD / (CROWD + max(crowds[row, column] - (own >= 0), 0))) ** 2
            for example in range(count):
                votes[row, column, example] += weight * (fewest[example] <= allowed)

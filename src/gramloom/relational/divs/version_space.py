"""The disjunctive version space (DiVS; Sebag 1996): a seed's hypotheses as a conjunction of disjunctions.

Examples come as columns of int16 codes with a row for each slot. For STILL a slot is an attribute, a link or a
pair of values of the seed, and a column is one matching. `bit_slicing` counts the failures in a table.
"""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import jit, jit_bare, widen

UNKNOWN = -32768
_HIGHEST = 32767
# With F for this, a seed's vote weighs (F / (F + its other neighbours))², so specific seeds outweigh vague ones.
FEW_NEIGHBOURS = 3.0
_LANES = 32  # queries are padded to a multiple of this, which spares the kernel its slow loop tails


def padded(queries: np.ndarray, lanes: int = _LANES) -> np.ndarray:
    *outer, count = queries.shape
    filled = np.full((*outer, -(-count // lanes) * lanes), UNKNOWN, np.int16)
    filled[..., :count] = queries
    return filled


class Grid(NamedTuple):
    """The settings to vote under, both ascending. An epsilon below 1 is a share of the counter-examples."""

    ms: np.ndarray
    epsilons: np.ndarray

    def allowed(self, counters: np.ndarray) -> np.ndarray:
        """The failures that a neighbour may have, by seed and epsilon, given each seed's counter-examples."""
        counts = np.where(self.epsilons >= 1, self.epsilons, self.epsilons * counters[:, None] + 1e-9)
        return np.minimum(counts, _HIGHEST - 1).astype(np.int16)


class MatchedRows(NamedTuple):
    """Some seeds, of class `labels`, with all that they are tested on.

    Each of `rows` gives a disjunction to a seed of another class. `owners` has its example, in order, or -1.
    These, `numeric` and `queries` have a layer for each seed.
    """

    seeds: np.ndarray
    labels: np.ndarray
    numeric: np.ndarray
    rows: np.ndarray
    owners: np.ndarray
    queries: np.ndarray


@jit
def count_failures(matched: MatchedRows, classes: np.ndarray, excused: int, ms: np.ndarray) -> np.ndarray:
    """By seed, M and query: the counter-examples with a disjunction of which it meets fewer than M selectors.

    If the queries are the training examples, each has `excused` of them, which are not tested against itself.
    """
    seeds, labels = matched.seeds, matched.labels
    size, width = matched.queries.shape[2], seeds.shape[1]
    failures = np.zeros((len(seeds), len(ms), size), np.int16)
    least, met = np.empty(size, np.int16), np.empty(size, np.int16)
    slots = np.empty(width + 3, np.int64)
    lows, spans = np.empty(width + 3, np.int16), np.empty(width + 3, np.uint16)
    for seed in range(len(seeds)):
        numeric = matched.numeric[seed]
        rows = matched.rows[seed]
        owners = matched.owners[seed]
        queries = matched.queries[seed]
        for row in range(len(rows)):
            owner = owners[row]
            if owner < 0 or classes[owner] == labels[seed]:
                continue
            if row == 0 or owners[row - 1] != owner:
                for query in range(size):
                    least[query], met[query] = _HIGHEST, 0
            count = 0
            for slot in range(width):
                own, other = seeds[seed, slot], rows[row, slot]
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
            if row + 1 == len(rows) or owners[row + 1] != owner:
                for query in range(owner * excused, (owner + 1) * excused):
                    least[query] = _HIGHEST
                for n in range(len(ms)):
                    m = ms[n]
                    for query in range(size):
                        failures[seed, n, query] += least[query] < m
    return failures


@jit_bare
def cast_votes(
    fewest: np.ndarray,
    allowed: np.ndarray,
    own: np.ndarray,
    boxes: np.ndarray,
    neighbour_counts: np.ndarray,
    votes: np.ndarray,
    plain: bool,
) -> None:
    """Add each seed's vote to `votes[its box, M, epsilon, example]` for its neighbours.

    `fewest` has the failures by seed, M and example, and `allowed` the most that may be, by seed and epsilon.
    In training, `own` has each seed's place among the examples, and the number of its neighbours under each
    setting goes into `neighbour_counts`. Otherwise `own` is empty, and that number comes from there.
    A `plain` vote is 1, whatever that number.
    """
    count, training = votes.shape[3], len(own) > 0
    for seed in range(len(fewest)):
        box = boxes[seed]
        for row in range(fewest.shape[1]):
            if training:
                fewest[seed, row, own[seed]] = _HIGHEST
            for column in range(allowed.shape[1]):
                most = allowed[seed, column]
                if training:
                    neighbours = 0
                    for example in range(count):
                        neighbours += fewest[seed, row, example] <= most
                    neighbour_counts[seed, row, column] = neighbours
                others = 0 if plain else max(neighbour_counts[seed, row, column] - training, 0)
                weight = (FEW_NEIGHBOURS / (FEW_NEIGHBOURS + others)) ** 2
                own_votes, failures = votes[box, row, column], fewest[seed, row]
                for example in range(count):
                    own_votes[example] += weight if failures[example] <= most else 0.0

"""Choosing parents."""

import numpy as np

from gramloom.evolution.kernels import HASH_START, HASH_STEP, probe
from gramloom.runtime.jit import jit_bare
from gramloom.runtime.seeds import below, scramble, start_stream

_POOL = 200  # lexicase starts from this many behaviours at most, so its cost is linear in the population
_SPREAD_SAMPLE = 33


def ranking(loss: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """The individuals from best to worst, by `loss` and then by `ties`. Two plain sorts beat one stable one."""
    order, total = np.argsort(loss), len(loss)
    ranked, places = loss[order], np.zeros(total, np.int64)
    np.cumsum(ranked[1:] != ranked[:-1], out=places[1:])
    span = int(ties.max()) + 1
    if total * total * span >= 1 << 63:
        return np.lexsort((ties, loss))
    return np.sort((places * span + ties[order]) * total + order) % total


def tournament(order: np.ndarray, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """The winners of `count` tournaments among individuals that `order` lists from best to worst."""
    places = 1 - rng.random(count) ** (1 / size)  # the least of `size` uniform numbers
    return order[np.minimum((places * len(order)).astype(np.int64), len(order) - 1)]


def lexicase(
    cases: np.ndarray,
    sizes: np.ndarray,
    valid: np.ndarray,
    epsilon: bool,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Filter by the cases in random order, keeping the best at each, until one behaviour is left.

    With `epsilon`, an error within the case's median absolute deviation of the best passes too.
    """
    valid = rng.permutation(valid)
    slots = 1 << (2 * len(valid)).bit_length()
    leaders = np.empty(len(valid), np.int64)
    tables = np.zeros(slots, np.uint64), np.empty((slots, 2), np.int64)
    leaders = leaders[: _behaviours(cases.view(np.uint32), sizes, valid, *tables, leaders)]
    errors = np.ascontiguousarray(cases[leaders].T)
    slack = np.zeros(len(errors), np.float32)
    if epsilon:
        sample = np.sort(errors[:, :_SPREAD_SAMPLE])
        middle = sample.shape[1] // 2
        slack += np.sort(np.abs(sample - sample[:, middle, None]))[:, middle]
    chosen, seed = np.empty(count, np.int64), rng.integers(2**64, dtype=np.uint64)
    _filter(
        errors,
        slack,
        seed,
        np.empty(1, np.uint64),
        np.arange(len(errors)),
        np.empty(_POOL, np.uint32),
        chosen,
    )
    return leaders[chosen]


@jit_bare
def _behaviours(
    cases: np.ndarray,
    sizes: np.ndarray,
    valid: np.ndarray,
    keys: np.ndarray,
    groups: np.ndarray,
    leaders: np.ndarray,
) -> int:
    """One individual for each distinct row of errors: the smaller of the first two, which curbs bloat."""
    count = 0
    for member in valid:
        row, digest = cases[member], HASH_START
        for case in range(len(row)):
            mixed = (np.uint64(row[case]) + (np.uint64(case) << np.uint64(32))) * HASH_STEP
            digest += (mixed ^ (mixed >> np.uint64(31))) * HASH_STEP
        digest = scramble(digest) | np.uint64(1)
        slot = probe(keys, digest)
        if keys[slot] == 0:
            keys[slot], groups[slot, 0], groups[slot, 1], leaders[count] = digest, count, 0, member
            count += 1
        elif groups[slot, 1] == 0:
            groups[slot, 1] = 1
            if sizes[member] < sizes[leaders[groups[slot, 0]]]:
                leaders[groups[slot, 0]] = member
    return count


@jit_bare
def _filter(
    errors: np.ndarray,
    slack: np.ndarray,
    seed: np.uint64,
    stream: np.ndarray,
    order: np.ndarray,
    pool: np.ndarray,
    chosen: np.ndarray,
) -> None:
    total = errors.shape[1]
    start_stream(stream, seed, 0)
    for index in range(len(chosen)):
        size, start = min(total, len(pool)), below(stream, total)
        for place in range(size):
            pool[place] = start + place - (total if start + place >= total else 0)
        for step in range(len(order)):
            other = step + below(stream, len(order) - step)
            order[step], order[other] = order[other], order[step]
            row, members, kept = errors[order[step]], pool[:size], np.uint64(0)
            best = row[members[0]]
            for member in members:
                best = row[member] if row[member] < best else best  # `min` would look out for NaN
            best += slack[order[step]]
            for member in members:
                pool[kept] = member
                kept += np.uint64(row[member] <= best)
            size = np.int64(kept)
            if size == 1:
                break
        chosen[index] = pool[below(stream, size)]

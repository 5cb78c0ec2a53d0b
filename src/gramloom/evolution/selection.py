"""Chooses parents by tournament, lexicase or epsilon-lexicase selection."""

from typing import NamedTuple

import numpy as np

from gramloom.evolution.kernels import HASH_START, HASH_STEP, private, probe
from gramloom.runtime.jit import jit_bare, widen
from gramloom.runtime.seeds import below, scramble, uniform

_POOL = 200  # lexicase starts from this many behaviours at most, so its cost is linear in the population
# Behaviours from which a case's median absolute deviation is estimated; all would need a slow sort.
_SPREAD_SAMPLE = 33


class MatingPool(NamedTuple):
    """What `winner` picks a parent from. With no `errors` it is a tournament, whose size is 1 / `power`."""

    entrants: np.ndarray
    power: float
    errors: np.ndarray  # a row for each case
    slack: np.ndarray

    def room(self) -> np.ndarray:
        """Scratch space for one thread."""
        return private(_POOL + len(self.errors), np.uint32)


def ranking(loss: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """The individuals from best to worst, by `loss` and then by `ties`. Two plain sorts beat one stable one."""
    order, total = np.argsort(loss), len(loss)
    ranked, places = loss[order], np.zeros(total, np.int64)
    np.cumsum(ranked[1:] != ranked[:-1], out=places[1:])
    span = int(ties.max()) + 1
    if total * total * span >= 1 << 63:
        return np.lexsort((ties, loss))
    return np.sort((places * span + ties[order]) * total + order) % total


def fittest(loss: np.ndarray, ties: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of the ranking."""
    near = (loss <= np.partition(loss, count)[count]).nonzero()[0]
    return near[np.lexsort((ties[near], loss[near]))[:count]]


def tournament(order: np.ndarray, size: int) -> MatingPool:
    """Among individuals that `order` lists from best to worst."""
    return MatingPool(order, 1 / size, np.zeros((0, 0), np.float32), np.zeros(0, np.float32))


def lexicase(
    cases: np.ndarray, sizes: np.ndarray, valid: np.ndarray, epsilon: bool, seed: np.uint64
) -> MatingPool:
    """Filter by the cases in random order, keeping the best at each, until one behaviour is left.

    With `epsilon`, an error within the case's median absolute deviation of the best passes too.
    """
    slots, leaders = 1 << (2 * len(valid)).bit_length(), np.empty(len(valid), np.int64)
    tables = np.zeros(slots, np.uint64), np.empty((slots, 2), np.int64)
    stream = np.array([seed], np.uint64)
    leaders = leaders[: _behaviours(cases.view(np.uint32), sizes, valid, stream, *tables, leaders)]
    errors = np.ascontiguousarray(cases.take(leaders, 0).T)
    slack = np.zeros(len(errors), np.float32)
    if epsilon:
        sample = np.sort(errors[:, :_SPREAD_SAMPLE])
        middle = sample.shape[1] // 2
        slack += np.sort(np.abs(sample - sample[:, middle, None]))[:, middle]
    return MatingPool(leaders, 0.0, errors, slack)


@jit_bare
def _behaviours(
    cases: np.ndarray,
    sizes: np.ndarray,
    valid: np.ndarray,
    stream: np.ndarray,
    keys: np.ndarray,
    groups: np.ndarray,
    leaders: np.ndarray,
) -> int:
    """One individual for each distinct row of errors: the smaller of the first two, which curbs bloat.

    `valid` is shuffled on the way.
    """
    count = 0
    for place in range(len(valid)):
        other = place + below(stream, len(valid) - place)
        member, valid[other] = valid[other], valid[place]
        valid[place] = member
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
def winner(mating_pool: MatingPool, stream: np.ndarray, room: np.ndarray) -> int:
    entrants, power, errors, slack = mating_pool
    total = len(entrants)
    if not len(errors):
        place = 1 - uniform(stream) ** power  # the least of several uniform numbers
        return entrants[min(int(place * total), total - 1)]
    pool, order = room[:_POOL], room[_POOL:]
    size, start = min(total, _POOL), below(stream, total)
    for place in range(size):
        pool[place] = start + place - (total if start + place >= total else 0)
    for step in range(len(order)):
        order[step] = step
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
        size = widen(kept)
        if size == 1:
            break
    return entrants[pool[below(stream, size)]]

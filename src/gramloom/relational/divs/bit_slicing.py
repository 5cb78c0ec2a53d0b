"""DiVS on a table by bit slicing, against 64 counter-examples at a time.

A query meets a seed's selector against a row if the row's number lies beyond both of theirs, or if the query has
the seed's category and the row has another. So each slot gives a set of rows, with a bit for each. The sets are
added up in binary, in planes: plane p holds bit p of every row's count.
"""

from typing import NamedTuple

import numpy as np

from gramloom.relational.divs.version_space import UNKNOWN
from gramloom.runtime.bits import ones
from gramloom.runtime.jit import jit_bare, jit_bare_inline

BLOCK = 128  # queries that are worked on together. As a constant, it lets the loops vectorise
_GROUP, _LOW = 7, 3  # the sum of seven slots has three planes, which stay in registers
_CARRY, _LESS, _EQUAL, _PLANES = range(4)  # the blocks of the work space
_NO_ROW, _EVERY_ROW = np.uint64(0), ~np.uint64(0)


class RowSets(NamedTuple):
    """Sets of training rows, in words of 64. Rows are in order of class, so a seed skips whole words.

    `lowest[word, slot, n]` has the word's n rows with the lowest values in a slot. `ranks[starts[slot] + n, word]`
    says how many lie below the slot's level n; after its last level comes the number that are known.
    `counters[word, label]` has the rows of the other classes.
    """

    numeric: np.ndarray
    starts: np.ndarray
    ranks: np.ndarray
    lowest: np.ndarray
    counters: np.ndarray


def row_sets(codes: np.ndarray, levels: np.ndarray, numeric: np.ndarray, classes: np.ndarray) -> RowSets:
    """`codes` is by slot and row, and `levels` has each slot's number of values."""
    starts, order = np.append(0, np.cumsum(levels + 1)), np.argsort(classes, kind="stable")
    words = np.split(order, range(64, len(order), 64))
    ranks = np.empty((starts[-1], len(words)), np.uint8)
    lowest = np.zeros((len(words), len(codes), 65), np.uint64)
    counters = np.empty((len(words), classes.max() + 1), np.uint64)
    for word, rows in enumerate(words):
        bits, own = np.uint64(1) << np.arange(len(rows), dtype=np.uint64), codes[:, rows]
        counters[word] = (np.arange(counters.shape[1])[:, None] != classes[rows]) @ bits
        ascending = np.argsort(own.astype(np.uint16), kind="stable")  # unsigned, the unknown come last
        lowest[word, :, 1 : len(rows) + 1] = bits[ascending].cumsum(1)
        places = (starts[:-1, None] + 1 + (own >> 1))[own != UNKNOWN]
        through = np.bincount(places, minlength=len(ranks)).cumsum()
        ranks[:, word] = through - np.repeat(through[starts[:-1]], levels + 1)
    return RowSets(np.array(numeric), starts, ranks, lowest, counters)


def table_failures(
    sets: RowSets, seeds: np.ndarray, labels: np.ndarray, queries: np.ndarray, ms: np.ndarray
) -> np.ndarray:
    """By seed, M and query: the rows of other classes against which it meets fewer than M selectors.

    `seeds` is by seed and slot, and `queries` by slot and query, in whole blocks.
    """
    groups, planes = -(-len(queries) // _GROUP), max(len(queries).bit_length(), _LOW)
    own, theirs = (_aligned(groups * 2 * _GROUP * n).reshape(groups, 2 * _GROUP * n) for n in (1, BLOCK))
    failures = np.zeros((len(seeds), len(ms), queries.shape[1]), np.int16)
    _count(sets, seeds, labels, queries, ms, own, theirs, _aligned((_PLANES + planes) * BLOCK), failures)
    return failures


def _aligned(size: int) -> np.ndarray:
    """Empty sets that start on a cache line, so that no vector straddles two."""
    sets = np.zeros(size + 8, np.uint64)
    return sets[-sets.ctypes.data % 64 // 8 :][:size]


@jit_bare
def _count(
    sets: RowSets,
    seeds: np.ndarray,
    labels: np.ndarray,
    queries: np.ndarray,
    ms: np.ndarray,
    own: np.ndarray,
    theirs: np.ndarray,
    work: np.ndarray,
    failures: np.ndarray,
) -> None:
    """For each slot, `own` gets the rows below and above the seed, and `theirs` those for a block of queries."""
    numeric, counters = sets.numeric, sets.counters
    for first in range(0, queries.shape[1], BLOCK):
        for word in range(len(counters)):
            for slot in range(len(queries)):
                group, at = slot // _GROUP, slot % _GROUP * 2 * BLOCK
                for query in range(BLOCK * numeric[slot]):
                    below, above = _beyond(sets, word, slot, queries[slot, first + query])
                    theirs[group, at + query], theirs[group, at + BLOCK + query] = below, above
            for seed in range(len(seeds)):
                if counters[word, labels[seed]]:
                    _choose(sets, word, seeds[seed], queries, first, own, theirs)
                    _add_up(own, theirs, work)
                    _count_below(work, counters[word, labels[seed]], ms, failures[seed], first)


@jit_bare_inline
def _beyond(sets: RowSets, word: int, slot: int, code: int) -> tuple:
    """The rows below a value, and those above it."""
    if code == UNKNOWN:
        return _NO_ROW, _NO_ROW
    _, starts, ranks, lowest, _ = sets
    below, through = ranks[starts[slot] + (code >> 1), word], ranks[starts[slot] + (code + 1 >> 1), word]
    known = lowest[word, slot, ranks[starts[slot + 1] - 1, word]]
    return lowest[word, slot, below], known ^ lowest[word, slot, through]


@jit_bare
def _choose(
    sets: RowSets,
    word: int,
    seed: np.ndarray,
    queries: np.ndarray,
    first: int,
    own: np.ndarray,
    theirs: np.ndarray,
) -> None:
    """Fill `own` for a seed. For a category, it has the rows that differ, and `theirs` says which queries agree."""
    for slot in range(len(seed)):
        group, at, code = slot // _GROUP, slot % _GROUP * 2, seed[slot]
        below, above = _beyond(sets, word, slot, code)
        if sets.numeric[slot]:
            own[group, at], own[group, at + 1] = below, above
        else:
            own[group, at] = below | above
            agree, codes = theirs[group, at * BLOCK :], queries[slot, first:]
            for query in range(BLOCK):
                agree[query] = _EVERY_ROW if codes[query] == code else _NO_ROW


@jit_bare_inline
def _add(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple:
    """Bit by bit, the sum and the carry."""
    return a ^ b ^ c, a & b | c & (a | b)


@jit_bare
def _add_up(own: np.ndarray, theirs: np.ndarray, work: np.ndarray) -> None:
    """Count, in the planes of `work`, the selectors that each query meets against each row."""
    for n in range(len(work) - _PLANES * BLOCK):
        work[_PLANES * BLOCK + n] = 0
    for group in range(len(own)):
        s, q = own[group], theirs[group]
        a0, a1, b0, b1, c0, c1, d0, d1 = s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
        e0, e1, f0, f1, g0, g1 = s[8], s[9], s[10], s[11], s[12], s[13]
        for n in range(BLOCK):
            a = a0 & q[n] | a1 & q[n + BLOCK]
            b = b0 & q[n + 2 * BLOCK] | b1 & q[n + 3 * BLOCK]
            c = c0 & q[n + 4 * BLOCK] | c1 & q[n + 5 * BLOCK]
            d = d0 & q[n + 6 * BLOCK] | d1 & q[n + 7 * BLOCK]
            e = e0 & q[n + 8 * BLOCK] | e1 & q[n + 9 * BLOCK]
            f = f0 & q[n + 10 * BLOCK] | f1 & q[n + 11 * BLOCK]
            g = g0 & q[n + 12 * BLOCK] | g1 & q[n + 13 * BLOCK]
            abc, abc_carry = _add(a, b, c)
            rest, rest_carry = _add(d, e, f)
            units, carry = _add(abc, rest, g)
            twos, fours = _add(abc_carry, rest_carry, carry)
            at = _PLANES * BLOCK + n
            work[at], carry = _add(work[at], units, _NO_ROW)
            work[at + BLOCK], carry = _add(work[at + BLOCK], twos, carry)
            work[at + 2 * BLOCK], work[_CARRY * BLOCK + n] = _add(work[at + 2 * BLOCK], fours, carry)
        plane = _LOW
        while _GROUP * (group + 1) >> plane and (_PLANES + plane) * BLOCK < len(work):
            bits = work[(_PLANES + plane) * BLOCK :]
            for n in range(BLOCK):
                bits[n], work[_CARRY * BLOCK + n] = _add(bits[n], work[_CARRY * BLOCK + n], _NO_ROW)
            plane += 1


@jit_bare_inline
def _spread(m: int, plane: int) -> np.uint64:
    return _EVERY_ROW if m >> plane & 1 else _NO_ROW


@jit_bare
def _count_below(work: np.ndarray, rows: np.uint64, ms: np.ndarray, failures: np.ndarray, first: int) -> None:
    """Add to `failures[M, query]` the number of `rows` whose count is below M."""
    planes, high = len(work) // BLOCK - _PLANES, -1
    for row in range(len(ms)):
        m, found = ms[row], failures[row, first:]
        if m >> _LOW != high:  # the planes above the low ones say the same for a run of Ms
            high = m >> _LOW
            for n in range(BLOCK):
                work[_LESS * BLOCK + n], work[_EQUAL * BLOCK + n] = rows if m >> planes else _NO_ROW, rows
            for plane in range(planes - 1, _LOW - 1, -1):
                bits, limit = work[(_PLANES + plane) * BLOCK :], _spread(m, plane)
                for n in range(BLOCK):
                    work[_LESS * BLOCK + n] |= work[_EQUAL * BLOCK + n] & limit & ~bits[n]
                    work[_EQUAL * BLOCK + n] &= ~(limit ^ bits[n])
        units, twos, fours = _spread(m, 0), _spread(m, 1), _spread(m, 2)
        for n in range(BLOCK):
            at = _PLANES * BLOCK + n
            borrow = _add(~work[at + BLOCK], twos, ~work[at] & units)[1]
            borrow = _add(~work[at + 2 * BLOCK], fours, borrow)[1]
            found[n] += ones(work[_LESS * BLOCK + n] | work[_EQUAL * BLOCK + n] & borrow)

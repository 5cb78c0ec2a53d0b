"""Kernels on sets of objects. A set is a row of words, with a bit for each object."""

import numpy as np

from gramloom.runtime.bits import lowest_bit, ones
from gramloom.runtime.jit import jit_bare, widen

DEGREES = (1, 2, 3)  # "at least n neighbours" that a clause may ask; each costs a set of bits
_ONE, _HALF = np.uint64(1), np.uint64(32)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def as_set(mask: np.ndarray) -> np.ndarray:
    """With a spare bit, so that the end of the last example lies in a word too."""
    packed = np.zeros(8 * (len(mask) // 64 + 1), np.uint8)
    packed[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return packed.view("<u8")


@jit_bare
def transpose(sets: np.ndarray, members: np.ndarray) -> None:
    """Set bit j in row n of `members` wherever set j has n."""
    for j in range(len(sets)):
        for word in range(sets.shape[1]):
            bits = sets[j, word]
            while bits:
                members[64 * word + widen(lowest_bit(bits)), j >> 6] |= _ONE << np.uint64(j & 63)
                bits &= bits - _ONE


def by_neighbours(sources: np.ndarray, targets: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """For each of `sets` and each of the DEGREES: the sources with that many targets in it, or more."""
    size, words = 64 * sets.shape[1], -(-len(sets) // 64)
    members, reached = np.zeros((size, words), np.uint64), np.zeros((len(DEGREES), size, words), np.uint64)
    transpose(sets, members)
    _reach(sources, targets, members, reached)
    found = np.zeros((len(DEGREES), *sets.shape), np.uint64)
    for own, layer in zip(reached, found):
        transpose(own, layer)
    return found.swapaxes(0, 1)


@jit_bare
def _reach(sources: np.ndarray, targets: np.ndarray, members: np.ndarray, reached: np.ndarray) -> None:
    for word in range(members.shape[1]):
        for pair in range(len(sources)):
            source, bits = sources[pair], members[targets[pair], word]
            reached[2, source, word] |= reached[1, source, word] & bits
            reached[1, source, word] |= reached[0, source, word] & bits
            reached[0, source, word] |= bits


def overlaps(firsts: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of sets: the size of their intersection, and a fingerprint that tells it from others."""
    sizes, prints = (np.zeros((len(firsts), len(seconds)), kind) for kind in (np.int64, np.uint64))
    _overlap(np.ascontiguousarray(firsts), np.ascontiguousarray(seconds), sizes, prints)
    return sizes, prints


@jit_bare
def _overlap(firsts: np.ndarray, seconds: np.ndarray, sizes: np.ndarray, prints: np.ndarray) -> None:
    for i in range(len(firsts)):
        for j in range(len(seconds)):
            size, total = 0, np.uint64(0)
            for word in range(firsts.shape[1]):
                both = firsts[i, word] & seconds[j, word]
                mixed = (both ^ both >> _HALF) * _ODD + np.uint64(word) * _ODD * _ODD
                mixed = (mixed ^ mixed >> _HALF) * _ODD
                size, total = size + ones(both), total + (mixed ^ mixed >> _HALF)
            sizes[i, j], prints[i, j] = size, total

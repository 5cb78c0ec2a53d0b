"""What the kernels of evolution share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import Kernel, _compile

HASH_START = np.uint64(0xCBF29CE484222325)
HASH_STEP = np.uint64(0x9E3779B97F4A7C15)


def kernel(function: Kernel) -> Kernel:
    """Like `jit`, for code that allocates nothing. Arrays then pass without reference counts."""
    return _compile(function, _nrt=False)


def small_kernel(function: Kernel) -> Kernel:
    """A `kernel` that is compiled once and then copied into each caller."""
    return _compile(function, _nrt=False, forceinline=True)


def summing_kernel(function: Kernel) -> Kernel:
    """A `kernel` whose sums may be reordered, so that they vectorise."""
    return _compile(function, _nrt=False, fastmath={"reassoc", "contract"})


class Ragged(NamedTuple):
    """Rows of different lengths: row i is `items[starts[i] : starts[i + 1]]`."""

    items: np.ndarray
    starts: np.ndarray  # int64

    @classmethod
    def of_lengths(cls, items: np.ndarray, lengths: np.ndarray | Sequence[int]) -> "Ragged":
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=starts[1:])
        return cls(items, starts)

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        items = np.array([item for row in rows for item in row], np.int32)
        return cls.of_lengths(items, [len(row) for row in rows])

    def row(self, index: int) -> np.ndarray:
        return self.items[self.starts[index] : self.starts[index + 1]]


@small_kernel
def copy(source: np.ndarray, begin: int, end: int, target: np.ndarray, at: int) -> int:
    """Copy `source[begin:end]` to `target[at:]`, and return where the copy ends."""
    part, place = source[begin:end], target[at:]
    for index in range(len(part)):
        place[index] = part[index]
    return at + len(part)


@small_kernel
def probe(keys: np.ndarray, key: np.uint64) -> int:
    """Where `key` is or belongs in a hash table whose size is a power of two. An empty slot holds 0."""
    mask = len(keys) - 1
    slot = np.int64(key >> np.uint64(32)) & mask
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + 1) & mask
    return int(slot)

"""What the kernels of evolution share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64, void
from numba.extending import intrinsic

from gramloom.runtime.jit import jit_bare_inline

WORD = 8  # bytes. Whatever is read or written by the word has this many to spare at its end
HASH_START = np.uint64(0xCBF29CE484222325)
HASH_STEP = np.uint64(0x9E3779B97F4A7C15)


def _word_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), context.get_value_type(uint64).as_pointer())


def _write_load(_: Any, data: Any, at: Any) -> Any:
    return uint64(data, int64), lambda *call: call[1].load(_word_at(*call), align=1)


def _write_store(_: Any, data: Any, at: Any, word: Any) -> Any:
    def store(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _word_at(context, builder, signature, values), align=1)

    return void(data, int64, uint64), store


def _write_ones(_: Any, word: Any) -> Any:
    return int64(uint64), lambda _, builder, __, values: builder.ctpop(values[0])


# The little-endian word at any byte of an array, with no check of bounds; and the number of bits set in a word.
load_word: Any = intrinsic(_write_load)
store_word: Any = intrinsic(_write_store)
ones: Any = intrinsic(_write_ones)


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


@jit_bare_inline
def copy(source: np.ndarray, begin: int, end: int, target: np.ndarray, at: int) -> int:
    """Copy `source[begin:end]` to `target[at:]`, and return where the copy ends."""
    part, place = source[begin:end], target[at:]
    for index in range(len(part)):
        place[index] = part[index]
    return at + len(part)


@jit_bare_inline
def probe(keys: np.ndarray, key: np.uint64) -> int:
    """Where `key` is or belongs in a hash table whose size is a power of two. An empty slot holds 0."""
    mask = len(keys) - 1
    slot = np.int64(key >> np.uint64(32)) & mask
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + 1) & mask
    return int(slot)


@jit_bare_inline
def text_hash(data: np.ndarray, start: int, end: int) -> np.uint64:
    """Never 0. A word at a time, since a loop over bytes ends at a place that the processor cannot foresee."""
    key = HASH_START * np.uint64(end - start)
    while end - start > WORD:
        key = (key ^ load_word(data, start)) * HASH_STEP
        key = (key ^ (key >> np.uint64(32))) * HASH_STEP
        key, start = key ^ (key >> np.uint64(29)), start + WORD
    half = np.uint64(4 * (WORD - (end - start)))  # in two shifts, since one of 64 bits is undefined
    key = (key ^ (load_word(data, start) << half << half)) * HASH_STEP
    return (key ^ (key >> np.uint64(32))) * HASH_STEP | np.uint64(1)

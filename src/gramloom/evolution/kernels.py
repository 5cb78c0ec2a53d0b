"""What the kernels of evolution share: ragged arrays of genomes and texts, hashing, and atomic counters."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, uint64, void
from numba.extending import intrinsic

from gramloom.runtime.jit import jit_bare_inline

WORD = 8  # bytes. Whatever is read or written by the word has this many to spare at its end
_PADDING = 128  # items around a thread's own array, so that no other thread writes to its cache lines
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


def _write_prefetch(_: Any, data: Any, at: Any) -> Any:
    def fetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, number = _word_at(context, builder, signature, values), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        call = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(call, [address, number(0), number(3), number(1)])

    return void(data, int64), fetch


def _write_reserve(_: Any, counters: Any, at: Any, amount: Any) -> Any:
    def add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw(
            "add", _word_at(context, builder, signature, values), values[2], "monotonic"
        )

    return int64(counters, int64, int64), add


# The little-endian word at any byte of an array, with no check of bounds.
load_word: Any = intrinsic(_write_load)
store_word: Any = intrinsic(_write_store)
prefetch: Any = intrinsic(_write_prefetch)  # starts to bring `data[at]` into this core's cache
reserve: Any = intrinsic(_write_reserve)  # adds to `counters[at]` atomically, and gives what it held before


def private(count: int, dtype: Any = np.int64) -> np.ndarray:
    """Zeros that share no cache line with another array, so that one thread's writes do not slow another."""
    return np.zeros(count + 2 * _PADDING, dtype)[_PADDING:-_PADDING]


class Ragged(NamedTuple):
    """Rows of different lengths: row i is `items[starts[i] : ends[i]]`."""

    items: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of_bounds(cls, items: np.ndarray, bounds: np.ndarray) -> "Ragged":
        return cls(items, bounds[:-1], bounds[1:])

    @classmethod
    def of_rows(cls, rows: Sequence[Any]) -> "Ragged":
        items = np.concatenate([np.zeros(0, np.int32), *(np.asarray(row, np.int32) for row in rows)])
        return cls.of_bounds(items, np.cumsum([0, *map(len, rows)]))

    def row(self, index: int) -> np.ndarray:
        return self.items[self.starts[index] : self.ends[index]]

    def packed(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows end to end, and their bounds."""
        lengths = self.ends - self.starts
        bounds = np.append(0, np.cumsum(lengths))
        places = np.repeat(self.starts - bounds[:-1], lengths)
        places += np.arange(len(places))
        return self.items[places], bounds


class Programs(NamedTuple):
    """Texts in UTF-8: program i is `data[starts[i] : ends[i]]`. A WORD can be read past each."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Programs":
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        bounds = np.array([0, *accumulate(map(len, encoded))], np.int64)
        return cls(
            np.frombuffer(bytearray().join([*encoded, bytes(WORD)]), np.uint8), bounds[:-1], bounds[1:]
        )

    @property
    def total(self) -> int:
        return len(self.starts)

    def take(self, which: np.ndarray | slice) -> "Programs":
        return Programs(self.data, self.starts[which], self.ends[which])

    def text(self, index: int) -> str:
        return self.data[self.starts[index] : self.ends[index]].tobytes().decode("utf-8", "surrogatepass")

    def texts(self) -> list[str]:
        whole = str(self.data.data, "latin-1")  # in one call, and right for all texts in ASCII
        texts = [whole[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist())]
        if all(map(str.isascii, texts)):
            return texts
        return [text.encode("latin-1").decode("utf-8", "surrogatepass") for text in texts]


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

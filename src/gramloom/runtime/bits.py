"""The processor's instructions on a 64-bit word, for kernels."""

from typing import Any

from llvmlite import ir
from numba import int64, uint64
from numba.extending import intrinsic


def _write_ones(_: Any, word: Any) -> Any:
    return int64(uint64), lambda _, builder, __, values: builder.ctpop(values[0])


def _write_lowest_bit(_: Any, word: Any) -> Any:
    return word(word), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


ones: Any = intrinsic(_write_ones)
lowest_bit: Any = intrinsic(_write_lowest_bit)

"""The processor's instructions on a 64-bit word, for kernels."""

from typing import Any

from numba import int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic


def _write_ones(_: Any, word: Any) -> Any:
    return int64(uint64), lambda _, builder, __, values: builder.ctpop(values[0])


ones: Any = intrinsic(_write_ones)
lowest_bit: Any = trailing_zeros

"""exp, log, sin and cos with no calls or branches, so that loops over them vectorise.

Each is a Taylor series on a reduced argument, within a few units in the last place of the C library's.
"""

import math
from typing import Any

import numpy as np
from numba import float64
from numba.extending import intrinsic

from gramloom.runtime.jit import jit_bare_inline

MAX_ANGLE = 1e12  # beyond this, `sine` cannot reduce its argument

_EXP = tuple(1 / math.factorial(n) for n in range(14, -1, -1))
_ATANH = tuple(2 / n for n in range(21, 1, -2))
_SIN = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(17, 1, -2))
_COS = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(16, -1, -2))
_LN2 = (0.6931471805599453, 2.3190468138462996e-17)
_HALF_PI = (1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33)
_ROUNDER = 1.5 * 2.0**52  # adding this rounds a number, and leaves it in the lowest bits
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def _write_fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    return float64(float64, float64, float64), lambda _, builder, __, values: builder.fma(*values)


_fma: Any = intrinsic(_write_fma)  # a * b + c, rounded once


@jit_bare_inline
def _series(x: float, terms: Any) -> float:
    """Even and odd powers apart, since one chain of steps would leave the processor waiting."""
    square, odd, even = x * x, terms[0], terms[1]
    for at in range(2, len(terms) - 1, 2):
        odd, even = _fma(odd, square, terms[at]), _fma(even, square, terms[at + 1])
    total = _fma(odd, x, even)
    return _fma(total, x, terms[-1]) if len(terms) % 2 else total


@jit_bare_inline
def _bits(x: float) -> Any:
    return np.float64(x).view(np.int64)


@jit_bare_inline
def _float(bits: int) -> Any:
    return np.int64(bits).view(np.float64)


@jit_bare_inline
def exp(x: float) -> float:
    x = -746.0 if x < -746.0 else 710.0 if x > 710.0 else x
    shifted = _fma(x, 1 / _LN2[0], _ROUNDER)
    k, power = shifted - _ROUNDER, _bits(shifted) - _bits(_ROUNDER)
    small = _series(_fma(-k, _LN2[1], _fma(-k, _LN2[0], x)), _EXP)
    half = power >> 1  # in two steps, to reach the ends of the range
    return small * _float((half + 1023) << 52) * _float((power - half + 1023) << 52)


@jit_bare_inline
def log(x: float) -> float:
    """For x above 0."""
    tiny = x < 1e-300
    bits = _bits(x * 2.0**200 if tiny else x)
    power = (bits - _ROOT_HALF_BITS) >> 52
    f = _float(bits - (power << 52)) - 1
    k = _float(_bits(_ROUNDER) + power) - _ROUNDER - (200.0 if tiny else 0.0)
    s = f / (2 + f)
    small = _fma(s, _fma(s * s, _series(s * s, _ATANH), -f), f)
    return _fma(k, _LN2[0], _fma(k, _LN2[1], small)) if x < np.inf else x


@jit_bare_inline
def sine(x: float, quarters: int) -> float:
    """sin(x + quarters * pi / 2)."""
    shifted = _fma(x, 1 / _HALF_PI[0], _ROUNDER)
    k, quadrant = shifted - _ROUNDER, _bits(shifted) + quarters
    r = _fma(-k, _HALF_PI[2], _fma(-k, _HALF_PI[1], _fma(-k, _HALF_PI[0], x)))
    square = r * r
    odd, even = _fma(r * square, _series(square, _SIN), r), _series(square, _COS)
    value = even if quadrant & 1 else odd
    return -value if quadrant & 2 else value


@jit_bare_inline
def tanh(x: float) -> float:
    x = -20.0 if x < -20.0 else 20.0 if x > 20.0 else x
    near, far = 2 * x * _series(2 * x, _EXP[:-1]), exp(2 * x) - 1
    grown = near if abs(x) < 0.17 else far  # exp(2x) - 1, without the cancellation near 0
    return grown / (grown + 2)

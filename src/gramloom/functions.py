"""The functions that evolved formulas call. Each takes numbers or NumPy arrays, and none raises.

`from gramloom.functions import *` is all that a printed formula needs besides its columns.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import numpy as np

__all__ = [
    "aq", "arccos", "arcsin", "arctan", "ceil", "cos", "exp", "fill", "floor", "highest", "maximum", "minimum",
    "missing", "pdiv", "pfloordiv", "pinv", "plog", "pmod", "power", "ppow", "ppow2", "psqrt", "rlog", "safe_log",
    "sigmoid", "sign", "sin", "tan", "tanh", "where",
]  # fmt: skip


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function, assigned=("__name__", "__doc__"), updated=())
    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            result = function(*(np.asarray(argument, np.float64) for argument in arguments))
        return result if result.ndim else float(result)

    return call


sin, cos, tan, arctan, tanh, exp = map(_numeric, (np.sin, np.cos, np.tan, np.arctan, np.tanh, np.exp))
floor, ceil, sign = map(_numeric, (np.floor, np.ceil, np.sign))
minimum, maximum, power = map(_numeric, (np.minimum, np.maximum, np.power))


@_numeric
def arcsin(a: Any) -> Any:
    """The inverse sine of a, which is kept to between -1 and 1."""
    return np.arcsin(np.clip(a, -1, 1))


@_numeric
def arccos(a: Any) -> Any:
    """The inverse cosine of a, which is kept to between -1 and 1."""
    return np.arccos(np.clip(a, -1, 1))


@_numeric
def pdiv(a: Any, b: Any) -> Any:
    """a / b, or 1 where b is 0."""
    return np.where(b == 0, 1.0, a / b)


@_numeric
def pfloordiv(a: Any, b: Any) -> Any:
    """a // b, or 1 where b is 0."""
    return np.where(b == 0, 1.0, a // b)


@_numeric
def pmod(a: Any, b: Any) -> Any:
    """a % b, or 1 where b is 0."""
    return np.where(b == 0, 1.0, a % b)


def pinv(a: Any) -> Any:
    """1 / a, or 1 where a is 0."""
    return pdiv(1.0, a)


@_numeric
def aq(a: Any, b: Any) -> Any:
    """The analytic quotient, a / sqrt(1 + b²)."""
    return a / np.sqrt(1 + b * b)


@_numeric
def safe_log(a: Any) -> Any:
    """log(a), or 0 where a is 0 or less."""
    return np.where(a <= 0, 0.0, np.log(a))


@_numeric
def plog(a: Any) -> Any:
    """log(1 + |a|), as in PonyGE2 and GRAPE."""
    return np.log(1 + np.abs(a))


@_numeric
def rlog(a: Any) -> Any:
    """log |a|, or 1 where a is 0."""
    return np.where(a == 0, 1.0, np.log(np.abs(a)))


@_numeric
def psqrt(a: Any) -> Any:
    """The square root of |a|."""
    return np.sqrt(np.abs(a))


@_numeric
def ppow(a: Any, b: Any) -> Any:
    """|a| to the power b."""
    return np.abs(a) ** b


@_numeric
def ppow2(a: Any, b: Any) -> Any:
    """|a| to the power b, with the sign of a."""
    return np.sign(a) * np.abs(a) ** b


@_numeric
def sigmoid(a: Any) -> Any:
    """1 / (1 + exp(-a))."""
    return 1 / (1 + np.exp(-a))


def where(condition: Any, a: Any, b: Any) -> Any:
    """a where the condition holds, and elsewhere b."""
    result = np.where(condition, a, b)
    return result if result.ndim else result.item()


@_numeric
def fill(a: Any, b: Any) -> Any:
    """a, or b where a is NaN or None."""
    return np.where(np.isnan(a), b, a)


def missing(a: Any) -> Any:
    """1 where a is NaN or None, and elsewhere 0."""
    a = np.asarray(a)
    result = np.asarray((a != a) | (np.equal(a, np.array(None)) if a.dtype == object else False), np.int64)
    return result if result.ndim else result.item()


def highest(scores: Mapping[Any, Any]) -> Any:
    """The key of the highest score, and of several the first."""
    result = np.array(list(scores))[np.argmax(np.broadcast_arrays(*scores.values()), axis=0)]
    return result if result.ndim else result.item()

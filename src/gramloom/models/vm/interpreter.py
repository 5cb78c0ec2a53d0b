"""A stack machine that runs code on a block of rows at a time, each operation as one vector loop."""

import math
from typing import NamedTuple

import numpy as np

from gramloom.evolution.kernels import copy, private
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.elementary import MAX_ANGLE, exp, log, sine, tanh
from gramloom.runtime.jit import jit_bare, jit_bare_inline, jit_inline, widen

BLOCK = 776  # rows. Slots that are a power of two apart would compete for the same cache lines
LANES = 8  # floats in a cache line, and in the widest vector


class Machine(NamedTuple):
    """Each place on the stack has two slots, since a loop that writes over its input is not vectorised."""

    slots: np.ndarray
    places: np.ndarray  # for each place: its slot, or ~column
    widths: np.ndarray  # 1 for a value that is the same in all rows

    @classmethod
    def of_height(cls, need: int) -> "Machine":
        return cls(aligned(2 * need, BLOCK), private(need), private(need))


def aligned(rows: int, width: int) -> np.ndarray:
    """An empty matrix that starts on a cache line. `width` is a multiple of LANES."""
    flat = np.empty(rows * width + LANES)
    skip = -flat.__array_interface__["data"][0] // 8 % LANES
    return flat[skip : skip + rows * width].reshape(rows, width)


@jit_bare
def _trigonometric(a: np.ndarray, quarters: int, out: np.ndarray) -> None:
    far = False
    for i in range(len(out)):
        out[i] = sine(a[i], quarters)
        far |= abs(a[i]) > MAX_ANGLE
    if far:
        for i in range(len(out)):
            if MAX_ANGLE < abs(a[i]) < np.inf:
                out[i] = math.cos(a[i]) if quarters else math.sin(a[i])


@jit_bare
def _unary(op: int, a: np.ndarray, out: np.ndarray) -> None:
    rows = range(len(out))
    if op in (b.SIN, b.COS):
        _trigonometric(a, op - b.SIN, out)
    elif op == b.EXP:
        for i in rows:
            out[i] = exp(a[i])
    elif op in (b.LOG, b.PLOG, b.RLOG):
        shift, protected = 1.0 * (op == b.PLOG), 1.0 * (op == b.RLOG)
        for i in rows:
            x = a[i] if op == b.LOG else shift + abs(a[i])
            value = log(x)
            out[i] = protected if x <= 0 else value
    elif op == b.INVERSE:
        for i in rows:
            out[i] = 1 / (1.0 if a[i] == 0 else a[i])
    elif op == b.SQRT:
        for i in rows:
            out[i] = np.sqrt(abs(a[i]))
    elif op == b.TANH:
        for i in rows:
            out[i] = tanh(a[i])
    elif op == b.SIGMOID:
        for i in rows:
            out[i] = 1 / (1 + exp(-a[i]))
    elif op == b.TAN:
        for i in rows:
            out[i] = math.tan(a[i])
    elif op >= b.ARCSIN:
        for i in rows:
            x = a[i] if op == b.ARCTAN or not abs(a[i]) > 1 else _sign(a[i])
            out[i] = math.asin(x) if op == b.ARCSIN else math.acos(x) if op == b.ARCCOS else math.atan(x)
    elif op in (b.SIGN, b.FLOOR, b.CEIL):
        for i in rows:
            out[i] = _sign(a[i]) if op == b.SIGN else np.floor(a[i]) if op == b.FLOOR else np.ceil(a[i])
    else:
        for i in rows:
            x = a[i]
            out[i] = (
                -x
                if op == b.NEGATE
                else abs(x)
                if op == b.ABS
                else x * x
                if op == b.SQUARE
                else 1.0 * (x == 0)
            )


@jit_bare_inline
def _sign(x: float) -> float:
    return 1.0 if x > 0 else -1.0 if x < 0 else x


@jit_bare_inline
def _whole(x: float) -> int:
    return int(x) if abs(x) < 2.0**62 else 0


@jit_bare
def _seldom(op: int, x: float, y: float) -> float:
    if op == b.FLOOR_DIVIDE:
        return 1.0 if y == 0 else x // y
    if op == b.MODULO:
        return 1.0 if y == 0 else x % y
    if op == b.POWER:
        return x**y
    return abs(x) ** y * (_sign(x) if op == b.PPOW2 else 1.0)


@jit_bare
def _binary(op: int, a: np.ndarray, c: np.ndarray, out: np.ndarray) -> None:
    rows = range(len(out))
    if op == b.ADD:
        for i in rows:
            out[i] = a[i] + c[i]
    elif op == b.SUBTRACT:
        for i in rows:
            out[i] = a[i] - c[i]
    elif op == b.MULTIPLY:
        for i in rows:
            out[i] = a[i] * c[i]
    elif op == b.DIVIDE:
        for i in rows:
            quotient = a[i] / c[i]
            out[i] = 1.0 if c[i] == 0 else quotient
    elif op == b.AQ:
        for i in rows:
            out[i] = a[i] / np.sqrt(1 + c[i] * c[i])
    elif op in (b.MINIMUM, b.MAXIMUM):
        for i in rows:
            x, y = a[i], c[i]
            out[i] = x if (x != x) | (x < y if op == b.MINIMUM else x > y) else y
    elif op <= b.PPOW2:
        for i in rows:
            out[i] = a[i] * a[i] if op == b.POWER and c[i] == 2 else _seldom(op, a[i], c[i])
    elif op <= b.UNEQUAL:
        less, more = op in (b.LESS, b.AT_MOST), op in (b.GREATER, b.AT_LEAST)
        same, unequal = op in (b.AT_MOST, b.AT_LEAST, b.EQUAL), op == b.UNEQUAL
        for i in rows:
            x, y = a[i], c[i]
            out[i] = (less & (x < y)) | (more & (x > y)) | (same & (x == y)) | (unequal & (x != y))
    elif op <= b.OR:
        for i in rows:
            x, y = a[i], c[i]
            out[i] = x if (x == 0) == (op == b.AND) else y
    elif op <= b.XOR:
        table = (0b100, 0b110, 0b011, 0b001, 0b010)[op - b.BOTH]  # the answers for 2, 1 and 0 true operands
        for i in rows:
            out[i] = table >> (widen(a[i] != 0) + widen(c[i] != 0)) & 1
    else:
        for i in rows:
            m, n = _whole(a[i]), _whole(c[i])
            bits = m & n if op == b.BIT_AND else m | n if op == b.BIT_OR else m ^ n
            out[i] = bits if (m == a[i]) & (n == c[i]) else np.nan


@jit_bare
def _choose(condition: np.ndarray, a: np.ndarray, c: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        x, y = a[i], c[i]
        out[i] = x if condition[i] != 0 else y


@jit_bare
def _changes_sign(a: np.ndarray) -> bool:
    above = under = False
    for i in range(len(a)):
        above |= a[i] > 0
        under |= a[i] < 0
    return above and under


@jit_bare
def _fill(values: np.ndarray) -> None:
    value = values[0]
    for i in range(len(values)):
        values[i] = value


@jit_inline
def _operand(slots: np.ndarray, slot: int, columns: np.ndarray, first: int, width: int) -> np.ndarray:
    return columns[~slot, first : first + width] if slot < 0 else slots[slot, :width]


@jit_bare
def run(code: np.ndarray, columns: np.ndarray, machine: Machine, watch: bool, out: np.ndarray) -> bool:
    """Write the value of each row to `out`. With `watch`, returns whether a divisor takes both signs."""
    slots, places, widths = machine
    pole = False
    for first in range(0, len(out), BLOCK):
        count, top = min(BLOCK, len(out) - first), 0
        for step in code:
            op = widen(step.op)
            if op < b.FIRST_UNARY:
                column = op == b.COLUMN
                places[top], widths[top] = ~step.argument if column else 2 * top, count if column else 1
                slots[2 * top, 0] = step.value
                top += 1
                continue
            place = top - 1 - (op >= b.FIRST_BINARY) - (op >= b.FIRST_TERNARY)
            width = max(widths[place], widths[min(place + 1, top - 1)], widths[top - 1])
            for operand in range(place, top):
                if widths[operand] < width:
                    _fill(slots[places[operand], :width])
            slot = 2 * place + (places[place] == 2 * place)
            result, left = slots[slot, :width], _operand(slots, places[place], columns, first, width)
            right = _operand(slots, places[top - 1], columns, first, width)
            if op < b.FIRST_BINARY:
                _unary(op, right, result)
            elif op < b.FIRST_TERNARY:
                _binary(op, left, right, result)
            else:
                middle = _operand(slots, places[place + 1], columns, first, width)
                _choose(middle if op == b.CHOOSE else left, left if op == b.CHOOSE else middle, right, result)
            if watch and op in (b.DIVIDE, b.INVERSE):
                pole |= _changes_sign(right)
            places[place], widths[place], top = slot, width, place + 1
        if widths[0] < count:
            _fill(slots[places[0], :count])
        copy(_operand(slots, places[0], columns, first, count), 0, count, out, first)
    return pole

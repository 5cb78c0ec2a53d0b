"""Runs Boolean code on 64 rows to a word."""

import numpy as np

from gramloom.evolution.evaluators.base import EXACT
from gramloom.evolution.work_stealing import NO_ITEM
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.compiler import SIZE, Batch, Workspace, compile_next
from gramloom.runtime.bits import ones
from gramloom.runtime.jit import jit_bare

BLOCK = 32  # words
_ALL = np.uint64(2**64 - 1)

# For each operation on truth values, its answers for the operands 11, 10, 01 and 00.
_TABLES = np.full(b.WHERE + 1, -1)
_TABLES[[b.AND, b.BOTH, b.BIT_AND, b.MULTIPLY, b.MINIMUM]] = 0b1000
_TABLES[[b.OR, b.EITHER, b.BIT_OR, b.MAXIMUM]] = 0b1110
_TABLES[[b.XOR, b.BIT_XOR, b.UNEQUAL]] = 0b0110
_TABLES[[b.NAND, b.NOR, b.EQUAL, b.NOT, b.CHOOSE, b.WHERE]] = 0b0111, 0b0001, 0b1001, 0b0001, 0, 0
_TABLES[[b.LESS, b.AT_MOST, b.GREATER, b.AT_LEAST]] = 0b0010, 0b1011, 0b0100, 0b1101


def pack(rows: np.ndarray) -> np.ndarray:
    """Rows of truth values as rows of words, filled up with zeros to whole blocks."""
    words = -(-rows.shape[1] // 64)
    packed = np.zeros((len(rows), 8 * (words if words < BLOCK else words + -words % BLOCK)), np.uint8)
    packed[:, : -(-rows.shape[1] // 8)] = np.packbits(rows, axis=1, bitorder="little")
    return packed.view("<u8").astype(np.uint64)


@jit_bare
def _is_logic(code: np.ndarray, boolean: np.ndarray) -> bool:
    for step in code:
        if step.op == b.COLUMN:
            if not boolean[step.argument]:
                return False
        elif (step.value != 0 and step.value != 1) if step.op == b.CONSTANT else _TABLES[step.op] < 0:
            return False
    return True


@jit_bare
def _run(
    code: np.ndarray, columns: np.ndarray, first: int, width: int, slots: np.ndarray, places: np.ndarray
) -> int:
    """Returns the slot that holds the value. The first slots are for the stack, two to a place."""
    top = 0
    for step in code:
        op = step.op
        if op < b.FIRST_UNARY:
            out, source = slots[2 * top], columns[step.argument if op == b.COLUMN else 0, first:]
            keep, fill = _ALL * np.uint64(op == b.COLUMN), _ALL * np.uint64(step.value != 0)
            for i in range(width):
                out[i] = source[i] & keep | fill
            places[top], top = 2 * top, top + 1
            continue
        place = top - 1 - (op >= b.FIRST_BINARY) - (op >= b.FIRST_TERNARY)
        out, x, y = slots[places[place] ^ 1], slots[places[place]], slots[places[top - 1]]
        if op >= b.FIRST_TERNARY:
            condition, x = slots[places[place + (op == b.CHOOSE)]], slots[places[place + (op == b.WHERE)]]
            for i in range(width):
                out[i] = condition[i] & x[i] | ~condition[i] & y[i]
        else:
            table = _TABLES[op]
            both, left = _ALL * np.uint64(table >> 3 & 1), _ALL * np.uint64(table >> 2 & 1)
            right, neither = _ALL * np.uint64(table >> 1 & 1), _ALL * np.uint64(table & 1)
            for i in range(width):
                out[i] = x[i] & (y[i] & both | ~y[i] & left) | ~x[i] & (y[i] & right | ~y[i] & neither)
        places[place], top = places[place] ^ 1, place + 1
    return places[0]


@jit_bare
def score_logic(
    batch: Batch,
    workspace: Workspace,
    columns: np.ndarray,
    boolean: np.ndarray,
    rows: int,
    slots: np.ndarray,
    places: np.ndarray,
    fitness: np.ndarray,
    loss: np.ndarray,
    cases: np.ndarray,
) -> None:
    """The error rate of each program that is pure logic on Boolean columns, and the fault NOT_LOGIC for the others.

    The last two columns are the target and a mask of the rows. A case is a run of rows, a power of two long.
    """
    target, mask, width, shift = columns[-2], columns[-1], min(BLOCK, columns.shape[1]), 0
    while cases.shape[1] and cases.shape[1] << shift < rows:
        shift += 1
    step = min(1 << shift, 64)
    while True:
        index = compile_next(batch, workspace)
        if index == NO_ITEM:
            return
        code, errors = workspace.code[: workspace.state[SIZE]], 0
        if not _is_logic(code, boolean):
            batch.faults[index] = b.NOT_LOGIC
            continue
        totals = cases[index]
        for first in range(0, len(target), width):
            values = slots[_run(code, columns, first, width, slots, places)]
            for word in range(first, first + width):
                wrong = (values[word - first] ^ target[word]) & mask[word]
                errors += ones(wrong)
                for bit in range(0, min(64, rows - 64 * word) if len(totals) else 0, step):
                    totals[(64 * word + bit) >> shift] += ones(
                        wrong >> np.uint64(bit) << np.uint64(64 - step)
                    )
        fitness[index], loss[index] = errors / rows, max(errors / rows, EXACT)

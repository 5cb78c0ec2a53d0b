"""Compiles texts to postfix code by the shunting-yard algorithm, with Python's precedences."""

from typing import Any, NamedTuple

import numpy as np

from gramloom.evolution.kernels import WORD, Programs, load_word, probe, text_hash
from gramloom.evolution.work_stealing import NO_ITEM, WorkQueues, next_item
from gramloom.models.vm import bytecode as b
from gramloom.runtime.bits import ones
from gramloom.runtime.jit import jit_bare, jit_bare_inline, widen

PENDING = np.dtype([(name, "i4") for name in ("op", "precedence", "arguments")])
_BRACKET, _CONDITION = -3, -4  # marks among the pending operations. Like calls, they have precedence 0
_POWERS_OF_TEN = 10.0 ** np.arange(309)
_INFIX_DIVISION = np.uint64(int.from_bytes(b"\0|_div_|", "little"))
_EACH_BYTE = np.uint64(0x0101010101010101)


# A workspace's state: the last item, the size of its code, and the span of an unknown token.
ITEM, SIZE, UNKNOWN_START, UNKNOWN_END = range(4)


class Workspace(NamedTuple):
    """One thread's room to compile in. `code` has four instructions for each byte of text."""

    keys: np.ndarray
    tokens: np.ndarray
    code: np.ndarray
    pending: np.ndarray
    state: np.ndarray
    height: int  # of the tallest stack that code may need


class Batch(NamedTuple):
    """The `chosen` programs, shared among threads. Those that have no code get their `faults`."""

    programs: Programs
    chosen: np.ndarray
    faults: np.ndarray
    queues: WorkQueues


@jit_bare_inline
def arity(op: int) -> int:
    return int(op >= b.FIRST_UNARY) + int(op >= b.FIRST_BINARY) + int(op >= b.FIRST_TERNARY)


@jit_bare_inline
def _peek(text: np.ndarray, at: int) -> int:
    return widen(text[np.uint64(at)]) if at < len(text) else 0


@jit_bare_inline
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@jit_bare_inline
def _is_letter(byte: int) -> bool:
    return 97 <= (byte | 32) <= 122 or byte == 95 or byte >= 128


@jit_bare
def _number(text: np.ndarray, at: int) -> tuple[int, float, int]:
    """Where a number ends, its value and its mark. Up to 15 digits, the value is exactly Python's."""
    digits, exponent, mark = 0.0, 0, b.WHOLE
    while _is_digit(_peek(text, at)) or (_peek(text, at) == 46 and mark == b.WHOLE):
        if text[at] == 46:
            mark = b.REAL
        elif digits < 1e20:
            digits, exponent = 10 * digits + (text[at] - 48), exponent - mark
        else:
            exponent += 1 - mark
        at += 1
    sign = _peek(text, at + 1)
    first = at + 1 + (sign in (43, 45))
    if _peek(text, at) | 32 == 101 and _is_digit(_peek(text, first)):
        at, power, mark = first, 0, b.REAL
        while _is_digit(_peek(text, at)):
            at, power = at + 1, min(10 * power + text[at] - 48, 9999)
        exponent += -power if sign == 45 else power
    scale = _POWERS_OF_TEN[abs(exponent)] if abs(exponent) < len(_POWERS_OF_TEN) else np.inf
    return at, digits / scale if exponent < 0 else digits * scale, mark


@jit_bare_inline
def _string_end(text: np.ndarray, at: int) -> int:
    quote, at = text[at], at + 1
    while at < len(text) and text[at] != quote:
        at += 2 if text[at] == 92 else 1
    return min(at + 1, len(text))


@jit_bare_inline
def _between(word: np.uint64, low: int, high: int) -> np.uint64:
    """Sets the top bit of each byte from `low` to `high`. No byte of `word` is above 127."""
    return (word + _EACH_BYTE * np.uint64(128 - low)) & ~(word + _EACH_BYTE * np.uint64(127 - high))


@jit_bare_inline
def _name_length(word: np.uint64) -> int:
    """How many of the word's first bytes are letters, digits, dots and underscores."""
    low = word & _EACH_BYTE * np.uint64(127)
    named = word | _between(low | _EACH_BYTE * np.uint64(32), 97, 122) | _between(low, 48, 57)
    others = ~(named | _between(low, 46, 46) | _between(low, 95, 95)) & _EACH_BYTE * np.uint64(128)
    return ones(~others & (others - np.uint64(1))) >> 3


@jit_bare_inline
def _token_end(text: np.ndarray, at: int) -> int:
    """A name takes its dots and its subscript with it, so that `np.sin` and `x[:, 3]` are one token each."""
    byte = _peek(text, at)
    if _is_letter(byte):
        more = WORD
        while more == WORD and at < len(text):
            more = _name_length(load_word(text, at))
            at += more
        if _peek(text, at) == 91:
            while at < len(text) and text[at] != 93:
                at = _string_end(text, at) if text[at] == 34 or text[at] == 39 else at + 1
            at += 1
        return min(at, len(text))
    if byte == 34 or byte == 39:
        return _string_end(text, at)
    if load_word(text, at) << np.uint64(8) == _INFIX_DIVISION and at + 7 <= len(text):
        return at + 7
    following = _peek(text, at + 1)
    compares = (following == 61) & ((byte == 33) | ((byte >= 60) & (byte <= 62)))
    return at + 1 + (compares | ((following == byte) & ((byte == 42) | (byte == 47))))


@jit_bare_inline
def _leaf(code: np.ndarray, size: int, op: int, kind: int, argument: int, value: float) -> int:
    new = code[size]
    new.op, new.kind, new.argument, new.start, new.need, new.value = op, kind, argument, size, 1, value
    return size + 1


@jit_bare_inline
def _emit(code: np.ndarray, size: int, op: int) -> int:
    """Apply `op` to the last values, and return the code's size. Only choices and == take texts."""
    if op == b.UNCHANGED:
        return size if code[size - 1].kind == b.NUMBER else b.BAD_TYPES
    start, need, kinds, kind = size, 1, 0, b.NUMBER
    for place in range(arity(op) - 1, -1, -1):
        operand = code[start - 1]
        start, need = operand.start, max(need, operand.need + place)
        if (op == b.CHOOSE and place == 1) or (op == b.WHERE and place == 0):
            if operand.kind != b.NUMBER:
                return b.BAD_TYPES
        else:
            kinds, kind = kinds | 1 << operand.kind, operand.kind
    if op < b.FIRST_UNARY:
        kind = b.NUMBER if op == b.FOOD_AHEAD else b.ACTION
    elif op in (b.EQUAL, b.UNEQUAL) and kinds < 1 << b.ACTION:
        kind = b.NUMBER
    elif kinds != 1 << (kind if op >= b.FIRST_TERNARY else b.ACTION if op == b.THEN else b.NUMBER):
        return b.BAD_TYPES
    _leaf(code, size, op, kind, 0, 0.0)
    code[size].start, code[size].need = start, need
    return size + 1


@jit_bare_inline
def _push(pending: np.ndarray, top: int, op: int, precedence: int) -> int:
    pending[top].op, pending[top].precedence, pending[top].arguments = op, precedence, 1
    return top + 1


@jit_bare_inline
def _reduce(code: np.ndarray, size: int, pending: np.ndarray, top: int, precedence: int) -> tuple[int, int]:
    """Emit the pending operations that bind at least as tightly as `precedence`."""
    while size >= 0 and pending[top - 1].precedence >= precedence:
        top -= 1
        size = _emit(code, size, widen(pending[top].op))
    return size, top


@jit_bare
def _chain(code: np.ndarray, size: int, op: int, room: int) -> int:
    """In a < b < c: emit a < b, and then b again."""
    start, end = code[size - 1].start, size
    size = _emit(code, size, op)
    if size < 0 or end - start > room:
        return min(size, b.BAD_SYNTAX)
    for at in range(start, end):
        code[size + at - start] = code[at]
        code[size + at - start].start += size - start
    return size + end - start


@jit_bare_inline
def _close(code: np.ndarray, size: int, call: Any) -> int:
    op = widen(call.op)
    if op == _BRACKET:
        return size
    if op == _CONDITION:
        return b.BAD_SYNTAX
    repeats = max(call.arguments - 1, 1) if op in (b.MINIMUM, b.MAXIMUM) else 1
    if call.arguments != arity(op) + repeats - 1:
        return b.BAD_ARGUMENTS
    for _ in range(repeats):
        size = _emit(code, size, op) if size >= 0 else size
    return size


@jit_bare
def compile_text(text: np.ndarray, workspace: Workspace) -> int:
    """The shunting yard. Returns the code's size, or why there is none."""
    keys = workspace.keys
    tokens = workspace.tokens
    code = workspace.code[: 4 * len(text)]
    pending = workspace.pending
    if len(code) < 4 * len(text):
        return b.TOO_LARGE
    at, size, top, wants_value, calling = 0, 0, _push(pending, 0, _BRACKET, 0), True, b.NONE
    while at < len(text) and size >= 0:
        at += _peek(text, at) == 32  # the usual single space, without a branch
        byte = _peek(text, at)
        if byte <= 32:
            at += 1
            continue
        if byte == 40 and wants_value:
            top = _push(pending, top, _BRACKET if calling == b.NONE else calling, 0)
            at, calling = at + 1, b.NONE
            continue
        if _is_digit(byte) or (byte == 46 and _is_digit(_peek(text, at + 1))):
            if not wants_value or calling != b.NONE:
                return b.BAD_SYNTAX
            at, value, mark = _number(text, at)
            size, wants_value = _leaf(code, size, b.CONSTANT, b.NUMBER, mark, value), False
            continue
        start, at = at, at + 1 if byte == 41 else _token_end(text, at)
        slot = probe(keys, text_hash(text, start, at))
        if keys[slot] == 0:
            workspace.state[UNKNOWN_START], workspace.state[UNKNOWN_END] = start, at
            return b.UNKNOWN_TOKEN
        token, last = tokens[slot], pending[top - 1]
        role, op = token.role, widen(token.op)
        if wants_value:
            if calling != b.NONE:
                return b.BAD_SYNTAX
            if role == b.VALUE:
                size = _leaf(code, size, op, widen(token.kind), widen(token.argument), token.value)
                wants_value = False
            elif (
                role == b.FUNCTION
                and op < b.FIRST_UNARY
                and _peek(text, at) == 40
                and _peek(text, at + 1) == 41
            ):
                size, at, wants_value = _emit(code, size, op), at + 2, False
            elif role == b.FUNCTION:
                calling = op
            elif token.prefix == b.NONE or (token.precedence == b.P_NOT and last.precedence > b.P_NOT):
                return b.BAD_SYNTAX
            else:
                top = _push(
                    pending, top, widen(token.prefix), b.P_NOT if token.precedence == b.P_NOT else b.P_SIGN
                )
            continue
        if op == b.NONE or role in (b.VALUE, b.FUNCTION):
            return b.BAD_SYNTAX
        precedence, wants_value = widen(token.precedence), role != b.CLOSE
        waits = precedence in (b.P_IF, b.P_COMPARE, b.P_POWER)  # these do not group to the left
        size, top = _reduce(code, size, pending, top, precedence + waits)
        last = pending[top - 1]
        if size < 0:
            break
        if role == b.CLOSE:
            size, top = _close(code, size, last) if top > 1 else b.BAD_SYNTAX, top - 1
        elif role == b.ELSE:
            size = size if last.op == _CONDITION else b.BAD_SYNTAX
            last.op, last.precedence = b.CHOOSE, b.P_IF
        elif role in (b.IF, b.COMMA) and last.op == _CONDITION:
            return b.BAD_SYNTAX
        elif role == b.IF:
            top = _push(pending, top, _CONDITION, 0)
        elif role == b.COMMA and last.op != _BRACKET:
            last.arguments += 1
        else:
            if precedence == b.P_COMPARE and last.precedence == b.P_COMPARE:
                size = _chain(code, size, widen(last.op), len(code) - size - 2 * len(text))
                last.op, last.precedence = b.AND, b.P_CHAIN
            top = _push(pending, top, op, precedence)
    if size >= 0 and not wants_value:
        size, top = _reduce(code, size, pending, top, b.P_THEN)
    return size if size < 0 or (top == 1 and not wants_value) else b.BAD_SYNTAX


@jit_bare
def compile_next(batch: Batch, workspace: Workspace) -> int:
    """Leave the code of this thread's next sound program in the workspace, and return its index, or NO_ITEM."""
    programs, state, index = batch.programs, workspace.state, NO_ITEM
    while index == NO_ITEM:
        state[ITEM] = next_item(batch.queues, state[ITEM])
        if state[ITEM] == NO_ITEM:
            break
        index = batch.chosen[state[ITEM]]
        size = compile_text(programs.data[programs.starts[index] : programs.ends[index]], workspace)
        state[SIZE] = b.TOO_LARGE if size > 0 and workspace.code[size - 1].need > workspace.height else size
        if state[SIZE] < 0:
            batch.faults[index], index = state[SIZE], NO_ITEM
    return index

"""Writes code as a Python expression, and finds its exact value with the functions that the expression calls."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gramloom import functions
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.tokens import INFIXES, SPELLINGS, quoted, rounded

if TYPE_CHECKING:  # applying a saved model needs no compiler
    from gramloom.models.dataset import Dataset

_NEGATIVE = re.compile(r"-\d")
_PROTECTED = (b.DIVIDE, b.FLOOR_DIVIDE, b.MODULO)
_SYMBOLS = {op: (text, precedence) for text, (op, precedence) in INFIXES.items() if op not in _PROTECTED}


class Phrase(NamedTuple):
    text: str
    precedence: int = b.P_ATOM
    truth: bool = False  # its value is True or False

    def within(self, precedence: int) -> str:
        """The text as an operand that must bind at least this tightly."""
        return self.text if self.precedence >= precedence else f"({self.text})"


class ScaledPhrase(NamedTuple):
    scale: float
    rest: Phrase | None = None


class Instruction(NamedTuple):
    """An INSTRUCTION, whose fields are quicker to read here than in an array."""

    op: int
    kind: int
    argument: int
    start: int
    need: int
    value: float


def _fold(code: np.ndarray, leaf: Callable[[Any], Any], apply: Callable[..., Any]) -> Any:
    stack: list[Any] = []
    for step in code.tolist():
        if (op := step[0]) < b.FIRST_UNARY:
            stack.append(leaf(Instruction._make(step)))
        else:
            first = -1 - (op >= b.FIRST_BINARY) - (op >= b.FIRST_TERNARY)
            stack[first:] = [apply(op, *stack[first:])]
    return stack[0]


def number(value: float, whole: bool = False) -> Phrase:
    text = (
        str(int(value))
        if whole and value.is_integer() and abs(value) < 1e15
        else repr(value).replace("inf", "1e999")
    )
    return Phrase(text, b.P_SIGN if text[0] == "-" else b.P_ATOM)


def phrase(code: np.ndarray, data: "Dataset", names: Sequence[str]) -> Phrase:
    """`names` says how to refer to each column."""
    return _fold(code, partial(_leaf, data, names), _say)


def product(code: np.ndarray, data: "Dataset", names: Sequence[str], digits: int) -> ScaledPhrase:
    """Like `phrase`, but the numbers in a product become one, and so does a part with no column in it."""

    def spoken(part: ScaledPhrase) -> Phrase:
        scale = number(rounded(part.scale, digits), whole=True)
        return (
            scale if not part.rest else part.rest if scale.text == "1" else _say(b.MULTIPLY, scale, part.rest)
        )

    def leaf(step: Instruction) -> ScaledPhrase:
        plain = step.op == b.CONSTANT and step.kind == b.NUMBER
        return ScaledPhrase(step.value) if plain else ScaledPhrase(1.0, _leaf(data, names, step))

    def combined(op: int, *parts: ScaledPhrase) -> ScaledPhrase:
        first, last, rests = parts[0], parts[-1], [part.rest for part in parts if part.rest]
        if not rests and math.isfinite(value := float(apply(op, *(part.scale for part in parts)))):
            return ScaledPhrase(value)
        if op == b.MULTIPLY and rests:
            return ScaledPhrase(first.scale * last.scale, _say(op, *rests) if len(rests) == 2 else rests[0])
        if op == b.NEGATE or (op == b.DIVIDE and rests and not last.rest and last.scale):
            return ScaledPhrase(-first.scale if op == b.NEGATE else first.scale / last.scale, first.rest)
        return ScaledPhrase(1.0, _say(op, *map(spoken, parts)))

    return _fold(code, leaf, combined)


def _leaf(data: "Dataset", names: Sequence[str], step: Instruction) -> Phrase:
    if step.op == b.COLUMN:
        return Phrase(names[step.argument])
    if step.kind == b.TEXT:
        return Phrase(quoted(data.text_of(step.value)))
    if step.argument == b.TRUTH:
        return Phrase(str(bool(step.value)), truth=True)
    return number(step.value, step.argument == b.WHOLE)


def _say(op: int, *operands: Phrase) -> Phrase:
    first, last = operands[0], operands[-1]
    if op in (b.ADD, b.SUBTRACT, b.NEGATE) and first.truth and last.truth:
        first = _say(b.MULTIPLY, Phrase("1"), first)  # on arrays of truths, + is `or` and - is an error
    if op in (b.ADD, b.SUBTRACT) and last.precedence >= b.P_PRODUCT and _NEGATIVE.match(last.text):
        return _say(b.ADD + b.SUBTRACT - op, first, last._replace(text=last.text[1:]))
    if op == b.NEGATE:
        return Phrase(f"-{first.within(b.P_SIGN)}", b.P_SIGN)
    if op == b.NOT:
        return Phrase(f"not {first.within(b.P_NOT)}", b.P_NOT, True)
    if op == b.SQUARE:
        return _say(b.POWER, first, Phrase("2"))
    if op in (b.NAND, b.NOR):
        return _say(b.NOT, _say(b.AND if op == b.NAND else b.OR, first, last))
    if op in (b.BOTH, b.EITHER, b.XOR):
        truths = [each if each.truth else _say(b.UNEQUAL, each, Phrase("0")) for each in operands]
        return _say({b.BOTH: b.AND, b.EITHER: b.OR, b.XOR: b.UNEQUAL}[op], *truths)
    if op == b.CHOOSE:
        text = f"{first.within(b.P_OR)} if {operands[1].within(b.P_OR)} else {last.within(b.P_IF)}"
        return Phrase(text, b.P_IF, first.truth and last.truth)
    if op not in _SYMBOLS or (op == b.POWER and not last.text.isdigit()):
        return Phrase(f"{SPELLINGS[op].split()[0]}({', '.join(each.text for each in operands)})")
    symbol, precedence = _SYMBOLS[op]
    left = first.within(precedence + (precedence in (b.P_COMPARE, b.P_POWER)))
    right = last.within(precedence + (op not in (b.AND, b.OR)))
    truth = precedence == b.P_COMPARE or (
        (precedence < b.P_SUM or op == b.MULTIPLY) and first.truth and last.truth
    )
    return Phrase(f"{left} {symbol} {right}", precedence, truth)


def weighted_sum(terms: Sequence[tuple[float, Phrase]], constant: float) -> Phrase:
    """Terms of weight 0 are left out, and weights of 1 unsaid."""
    parts = [
        (
            weight < 0,
            term.within(b.P_PRODUCT)
            if abs(weight) == 1 and not term.truth
            else f"{abs(weight)!r} * {term.within(b.P_PRODUCT)}",
        )
        for weight, term in terms
        if weight
    ]
    if constant or not parts:
        parts.append((constant < 0, repr(abs(constant))))
    text = "".join(f" {'-' if negative else '+'} {part}" for negative, part in parts)
    return Phrase("-" * parts[0][0] + text[3:], b.P_SUM)


def _bitwise(operation: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
    m, n = (np.where(np.abs(each) < 2.0**62, each, 0).astype(np.int64) for each in (x, y))
    return np.where((m == x) & (n == y), operation(m, n), np.nan)


_MEANINGS: dict[int, Callable[..., Any]] = {
    b.NEGATE: np.negative,
    b.NOT: np.logical_not,
    b.ABS: np.abs,
    b.SQUARE: np.square,
    b.ADD: np.add,
    b.SUBTRACT: np.subtract,
    b.MULTIPLY: np.multiply,
    b.LESS: np.less,
    b.AT_MOST: np.less_equal,
    b.GREATER: np.greater,
    b.AT_LEAST: np.greater_equal,
    b.EQUAL: np.equal,
    b.UNEQUAL: np.not_equal,
    b.AND: lambda x, y: np.where(x, y, x),
    b.OR: lambda x, y: np.where(x, x, y),
    b.BOTH: np.logical_and,
    b.EITHER: np.logical_or,
    b.NAND: lambda x, y: ~np.logical_and(x, y),
    b.NOR: lambda x, y: ~np.logical_or(x, y),
    b.XOR: np.logical_xor,
    b.BIT_AND: partial(_bitwise, operator.and_),
    b.BIT_OR: partial(_bitwise, operator.or_),
    b.BIT_XOR: partial(_bitwise, operator.xor),
    b.CHOOSE: lambda x, condition, y: np.where(condition, x, y),
}


def apply(op: int, *operands: Any) -> np.ndarray:
    meaning = _MEANINGS.get(op) or getattr(functions, SPELLINGS[op].split()[0])
    with np.errstate(all="ignore"):
        return np.asarray(meaning(*operands), np.float64)


def values(code: np.ndarray, columns: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """The code's value on each row."""

    def leaf(step: Instruction) -> Any:
        return columns[step.argument] if step.op == b.COLUMN else step.value

    return np.broadcast_to(_fold(code, leaf, apply), len(columns[0]))


def rrse(predictions: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The root relative squared error, which is 1 for the target's mean."""
    with np.errstate(all="ignore"):
        variance = np.average((target - np.average(target, weights=weights)) ** 2, weights=weights)
        return float(np.sqrt(np.average((predictions - target) ** 2, weights=weights) / variance))

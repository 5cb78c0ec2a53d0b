"""Runs an evolved Python program on its cases. Worker processes load this, so it imports little."""

import builtins
import math
import operator
import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from types import CodeType
from typing import Any, NamedTuple

MAX_ROUNDS = 1_500  # of all the loops of one case, as in PonyGE2
TOLERANCE = 1e-4  # for a fraction, as in the suite of Helmuth and Spector (2015)
_MAX_BITS, _MAX_ITEMS = 512, 100_000  # a value that doubles in each round would soon fill the memory
_ROUNDS_BETWEEN_CHECKS = 4  # a number can be squared this often and still be quick to multiply


class Cases(NamedTuple):
    inputs: Sequence[Sequence[Any]]
    outputs: Sequence[Sequence[Any]]
    input_names: Sequence[str] = ()
    output_names: Sequence[str] = ()


class _LoopGuard:
    """PonyGE2's grammars ask `stop.value` in every round of a loop. A program that runs away fails there."""

    rounds = 0

    @property
    def value(self) -> bool:
        self.rounds += 1
        if self.rounds > MAX_ROUNDS:
            raise TimeoutError(f"its loops ran for over {MAX_ROUNDS:,} rounds")
        if self.rounds % _ROUNDS_BETWEEN_CHECKS == 0:
            for value in sys._getframe(1).f_globals.values():
                kind = type(value)
                if (kind is int and value.bit_length() > _MAX_BITS) or (
                    kind in (str, list) and len(value) > _MAX_ITEMS
                ):
                    raise OverflowError("a value grew without end")
        return False


def _dividing(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: operation(a, b) if b > 1e-5 else a


def _item(default: Any) -> Callable[[Any, int], Any]:
    return lambda items, index: items[index % len(items)] if items else default


# The protected functions that the grammars of PonyGE2's suite call, with the meanings that they have there.
_HELPERS: dict[str, Any] = {
    "math": math,
    "loopBreakConst": math.inf,
    "div": _dividing(operator.truediv),
    "divInt": _dividing(operator.floordiv),
    "mod": _dividing(operator.mod),
    "getIndexBoolList": _item(False),
    "getIndexFloatList": _item(0.0),
    "getIndexIntList": _item(0),
    "getIndexStringList": _item(""),
    "getCharFromString": _item(""),
    "setListIndexTo": lambda items, index, value: (
        operator.setitem(items, index % len(items), value) if items else None
    ),
    "deleteListItem": lambda items, index: operator.delitem(items, index % len(items)) if items else None,
    "saveChr": lambda code: chr(code % 128),
    "saveOrd": lambda text: ord(text[:1] or " "),
    "saveSplit": lambda text, separator: text.split(separator) if separator else [],
    "saveRange": lambda start, end: range(start, min(end, start + 10_000)),
}


def compiled(program: str) -> tuple[CodeType, bool]:
    """The program's code, and whether it is an expression."""
    try:
        return compile(program.strip(), "<program>", "eval"), True
    except SyntaxError:
        return compile(program, "<program>", "exec"), False


def errors(cases: Cases, compiler: Callable[[str], tuple[CodeType, bool]], program: str) -> list[float]:
    """For each case: 0 if the outputs are right, and otherwise from 0.5 for a near miss up to 1."""
    code, is_expression = compiler(program)
    positions = [f"in{number}" for number in range(len(cases.inputs[0]))]
    results = [f"res{number}" for number in range(len(cases.outputs[0]))]
    mutable = any(isinstance(value, list | dict) for value in cases.inputs[0])
    shared = {"__builtins__": {**vars(builtins), **_HELPERS}}
    found = []
    for given, wanted in zip(cases.inputs, cases.outputs):
        values = deepcopy(given) if mutable else given
        names = dict(zip(positions, values), **shared, stop=_LoopGuard())
        names.update(zip(cases.input_names, values))
        value = eval(code, names)
        if is_expression:
            outputs = value if len(wanted) > 1 else [value]
        else:
            outputs = [
                names.get(result, names.get(name))
                for result, name in zip(results, cases.output_names or results)
            ]
        distance = sum(map(_distance, outputs, wanted)) + abs(len(outputs) - len(wanted))
        found.append(1 - 0.5 / (1 + math.log1p(distance)) if distance else 0.0)
    return found


def _distance(value: Any, wanted: Any) -> float:
    if value == wanted:
        return 0.0
    if isinstance(wanted, int | float) and isinstance(value, int | float):
        gap = abs(value - wanted)
        if gap < TOLERANCE and isinstance(wanted, float):
            return 0.0
        return min(gap, 1e30) if gap == gap else 1e30
    if isinstance(wanted, str | list) and isinstance(value, type(wanted)):
        compare = operator.ne if isinstance(wanted, str) else _distance
        return abs(len(value) - len(wanted)) + sum(map(bool, map(compare, value, wanted)))
    return 1e30

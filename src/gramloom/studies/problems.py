"""The five benchmark problems of Lourenço's "Evolving Grammars: A Structured Point of View"."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import Evaluator, Scores
from gramloom.evolution.kernels import Programs
from gramloom.evolution.work_stealing import Stop
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar
from gramloom.models.dataset import Dataset
from gramloom.models.formulas.fitness import TableFitness
from gramloom.models.shorthand import shaped
from gramloom.runtime.parallel.threads import Threads
from gramloom.studies.santa_fe_ant import AntFitness

NAMES = ("multiplexer11", "parity5", "ant", "quartic", "boston")
ANT_STEPS = 650

# Koza's Santa Fe trail (1992): for each row, up to a semicolon, the columns that hold food.
_TRAIL = """
1 2 3; 3; 3 25 26 27; 3 24 29; 3 24 29; 3 4 5 6 8 9 10 11 12 21 22; 12 29; 12 20; 12 20; 12 20 29; 20;
12; 12 29; 12 20; 12 20 26 27 28; 17 23; ; 12; 12 16 24; 12 16 27; 12 16; 12 16; 12 26; 12 23; 3 4 7 8 9
10 11 16; 1 16; 1 16; 1 8 9 10 11 12 13 14; 1 7; 7; 2 3 4 5;
"""
_GENERATIONS = 5_000  # an exact problem ends when it is solved, so the limit can be generous


class Problem(NamedTuple):
    """The first two arguments of `evolve`.

    Attributes:
        grammar: The grammar.
        fitness: The evaluator.
    """

    grammar: Grammar
    fitness: Evaluator


class _ErrorCount(TableFitness):
    """Counts the wrong rows, in place of their share."""

    stored_name = "ErrorCount"

    def evaluate(self, programs: Programs, scores: Scores, threads: Threads, stop: Stop) -> None:
        try:
            super().evaluate(programs, scores, threads, stop)
        finally:
            scores.fitness *= self.data.rows

    def finish(self, text: str, fitness: float) -> tuple[str, float]:
        text, rate = super().finish(text, fitness)
        return text, rate * self.data.rows


def problem(name: str, data: PathLike | Dataset | None = None, **options: Any) -> Problem:
    """A problem by name. Only `boston` takes `data`. `options` go to `TableFitness`.

    Args:
        name: One of those in docs/evolution.md, such as `ant`.
    """
    if name not in NAMES:
        raise GramloomError(f"{name!r} is not a problem; use {', '.join(NAMES)}")
    if name == "boston":
        if data is None:
            raise GramloomError("boston needs the Boston housing table; give its file with --data")
        fitness = TableFitness(data, **options)
        inputs = fitness.data.references()
        return Problem(_arithmetic(["sin", "cos", "exp", "log", "pinv"], inputs), fitness)
    if data is not None:
        raise GramloomError(f"{name} makes its own data; leave out --data")
    grammar, made = _MAKERS[name](**options)
    made.defaults = {**made.defaults, "generations": _GENERATIONS}
    return Problem(grammar, made)


def santa_fe_trail() -> np.ndarray:
    food = np.zeros((32, 32), np.bool_)
    for row, columns in enumerate(_TRAIL.split(";")):
        food[row, list(map(int, columns.split()))] = True
    return food


def _arithmetic(functions: Sequence[str], inputs: Sequence[str]) -> Grammar:
    shapes = {"expr": "<expr><op><expr> | (<expr><op><expr>) | <function>(<expr>) | <var>"}
    return shaped(shapes, {"op": "+-*/", "function": functions, "var": [*inputs, "1.0"]})


def _truth_table(names: Sequence[str]) -> dict[str, np.ndarray]:
    rows = np.arange(1 << len(names))
    return {name: rows >> place & 1 for place, name in enumerate(reversed(names))}


def _multiplexer(**options: Any) -> Problem:
    table = _truth_table(["s2", "s1", "s0", *(f"i{number}" for number in range(8))])
    address = 4 * table["s2"] + 2 * table["s1"] + table["s0"]
    answer = np.choose(address, [table[f"i{number}"] for number in range(8)])
    shapes = {"b": "(<b> and <b>) | (<b> or <b>) | (not <b>) | (<b> if <b> else <b>) | <var>"}
    columns = dict(sorted(table.items(), key=lambda item: (item[0][0] == "i", item[0])))
    return Problem(shaped(shapes, {"var": list(columns)}), _ErrorCount(columns | {"out": answer}, **options))


def _parity(**options: Any) -> Problem:
    table = _truth_table([f"b{number}" for number in range(5)])
    even = sum(table.values()) % 2 == 0
    shapes = {"b": "(<b> and <b>) | (<b> or <b>) | (not (<b> and <b>)) | (not (<b> or <b>)) | <var>"}
    return Problem(shaped(shapes, {"var": list(table)}), _ErrorCount(table | {"even": even}, **options))


def _ant(**_: Any) -> Problem:
    shapes = {
        "code": "<line> | <code>, <line>",
        "line": "((<code>) if food_ahead() else (<code>)) | <action>",
    }
    grammar = shaped(shapes, {"action": ["left()", "right()", "move()"]})
    return Problem(grammar, AntFitness(santa_fe_trail(), ANT_STEPS))


def _quartic(**options: Any) -> Problem:
    x = np.arange(-10, 11) / 10
    fitness = TableFitness({"x": x, "y": x**4 + x**3 + x**2 + x}, **options)
    return Problem(_arithmetic(["sin", "cos", "exp", "log"], ["x"]), fitness)


_MAKERS: dict[str, Callable[..., Problem]] = {
    "multiplexer11": _multiplexer,
    "parity5": _parity,
    "ant": _ant,
    "quartic": _quartic,
}

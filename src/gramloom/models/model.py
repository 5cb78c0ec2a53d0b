"""A fitted formula or network with all that it needs to predict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.charts import code_html
from gramloom.formats.tables.columns import Column
from gramloom.formats.tables.frames import frame_column
from gramloom.models.features import Columns
from gramloom.models.formulas.expression import CONSTANT, Term, parse
from gramloom.models.formulas.printing import rrse
from gramloom.models.inputs import Input
from gramloom.models.networks.drawing import network_svg
from gramloom.models.networks.network import Network, softmax, winners

_SHARPNESS = 2.0 ** np.arange(-6, 8, 0.25)  # the factors on scores that are tried, for Platt's scaling
_GUARDS = {
    "pdiv": lambda x: x == 0,
    "pinv": lambda x: x == 0,
    "rlog": lambda x: x == 0,
    "pmod": lambda x: x == 0,
    "pfloordiv": lambda x: x == 0,
    "safe_log": lambda x: x <= 0,
    "psqrt": lambda x: x < 0,
}


class Label(NamedTuple):
    """A class: its value in the formula, and its name in the table."""

    value: float | str
    name: str


@dataclass(frozen=True)
class Model:
    """`formula` is the whole model in Python, over the columns and `gramloom.functions`.

    `sharpness` turns scores into probabilities. `guarded` has the spans of the protected calls whose
    protection was needed on some training row.

    Attributes:
        target: The name of the column that it predicts.
        inputs: The columns that it reads.
        classes: The target's classes, if it classifies.
        network: The network, if it is one.
    """

    target: str
    inputs: tuple[Input, ...]
    classes: tuple[Label, ...]
    formula: str
    network: Network | None = None
    sharpness: float = 1.0
    guarded: tuple[tuple[int, int], ...] = ()

    @cached_property
    def tree(self) -> Term:
        return parse(self.formula)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tree"}

    @property
    def size(self) -> int:
        """A formula's operations, columns and constants, or a network's links."""
        return self.network.links if self.network else self.tree.size

    def predict(self, table: Mapping[str, Any], rows: int | None = None) -> np.ndarray:
        """A number or a class's name for each row of a data frame, or of a mapping of names to columns."""
        if self.classes:
            return np.array([label.name for label in self.classes] + [None])[self.positions(table, rows)]
        return self.tree.values(*self._read(table, rows)).astype(np.float64)

    def positions(self, table: Mapping[str, Any], rows: int | None = None) -> np.ndarray:
        """Each row's place in `classes`, or -1 where the formula gives something else."""
        columns, rows = self._read(table, rows)
        if self.network:
            return winners(self.network.scores(columns, rows))
        values, found = self.tree.values(columns, rows).astype(object), np.full(rows, -1)
        for position, label in enumerate(self.classes):
            found[values == label.value] = position
        return found

    def probabilities(self, table: Mapping[str, Any], rows: int | None = None) -> np.ndarray:
        """A column for each class."""
        return softmax(self.sharpness * self._scores(table, rows)).T

    def error(self, table: Mapping[str, Any], target: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The RRSE or, where `target` has the classes' names, the error rate."""
        found = self.predict(table, len(target))
        return (
            float(np.average(found != target, weights=weights))
            if self.classes
            else rrse(found, target, weights)
        )

    def settled(self, table: Mapping[str, Any], positions: np.ndarray, rows: int) -> "Model":
        """With `sharpness` and `guarded` found on the training rows, whose classes are at `positions`."""
        columns, _ = self._read(table, rows)
        calls = [] if self.network else [term for term in self.tree.terms() if term.name in _GUARDS]
        guarded = [
            call.span for call in calls if _GUARDS[call.name](call.parts[-1].values(columns, rows)).any()
        ]
        if not self.classes or self.network:
            return replace(self, guarded=tuple(guarded))
        step = 1 + rows // 5_000
        scores, doubt = self._scores(table, rows)[:, ::step], 1 / (rows + 2)  # as in Platt's scaling
        wanted = np.where(np.arange(len(scores))[:, None] == positions[::step], 1.0, doubt)
        losses = [-(wanted * np.log(softmax(each * scores) + 1e-300)).sum() for each in _SHARPNESS]
        return replace(self, guarded=tuple(guarded), sharpness=float(_SHARPNESS[np.argmin(losses)]))

    def sympy(self) -> Any:
        """The formula as a SymPy expression. A protected call is plain unless training needed its protection."""
        try:
            from gramloom.models.to_sympy import formula_to_sympy, network_to_sympy
        except ModuleNotFoundError:
            raise GramloomError('this needs SymPy; run pip install "gramloom[sklearn]"') from None
        if self.network:
            return network_to_sympy(self.network, [label.value for label in self.classes])
        return formula_to_sympy(self.tree, self.guarded)

    def latex(self) -> str:
        expression = self.sympy()
        from gramloom.models.to_sympy import to_latex

        return to_latex(expression)

    def svg(self) -> str:
        """A drawing of the network."""
        if not self.network:
            raise GramloomError("only a network can be drawn; this model is a formula")
        names = [label.name for label in self.classes[-self.network.outputs :]]
        return network_svg(self.network, [f"{self.target} = {name}" for name in names])

    def _repr_html_(self) -> str:
        if self.network:
            return self.svg()
        return code_html(f"{self.target} = {self.formula}")

    def __str__(self) -> str:
        return self.formula

    def _scores(self, table: Mapping[str, Any], rows: int | None) -> np.ndarray:
        """A row for each class, such that the greatest is the prediction."""
        if not self.classes:
            raise GramloomError(f"the model predicts {self.target} as a number, and so has no probabilities")
        columns, rows = self._read(table, rows)
        if self.network:
            scores = self.network.scores(columns, rows)
        elif self.tree.name == "highest":
            scores = np.array([part.values(columns, rows) for part in self.tree.parts[1::2]])
        else:
            picked = np.arange(len(self.classes))[:, None] == self.positions(table, rows)
            if len(self.classes) != 2 or (score := margin(self.tree)) is None:
                return picked.astype(np.float64)
            scores = np.abs(score.values(columns, rows)) * picked
        scores = np.clip(np.nan_to_num(scores), -1e100, 1e100)
        return np.array([0 * scores[0], scores[0]]) if len(scores) == 1 else scores

    def _read(self, table: Mapping[str, Any], rows: int | None) -> tuple[Columns, int]:
        columns = {}
        for each in self.inputs:
            if each.name not in table:
                raise GramloomError(f"the model needs a column {each.name!r}; add it")
            column = table[each.name]
            if not isinstance(column, Column):
                column = frame_column(each.name, column, each.kind != "text")
            columns[each.name] = each.values(column)
        return columns, len(table[next(iter(table))]) if rows is None else rows


def r_squared(value: float) -> str:
    """Four digits, and 1 only for an error that is mere rounding."""
    return "1" if value > 1 - 1e-12 else f"{min(value, 0.9999):.4g}"


def margin(tree: Term) -> Term | None:
    """The score whose sign picks one of two classes, if the formula has one."""
    if tree.name == "where" and all(part.name == CONSTANT for part in tree.parts[1:]):
        tree = tree.parts[0]
    return tree.parts[0] if tree.name == ">" and tree.parts[1][:3] == (CONSTANT, (), 0) else None

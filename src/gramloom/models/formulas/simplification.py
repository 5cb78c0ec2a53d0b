"""Fits all of a formula's constants at once, and then snaps those that the data cannot tell from round ones.

Snapping a weight to 0 drops its term, and an exponent its factor, so this is backward elimination too. Wald's
statistic says which constant to try next, and a new fit confirms it.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gramloom.models.dataset import Dataset
from gramloom.models.formulas import algebra
from gramloom.models.formulas.algebra import Role, Sum
from gramloom.models.formulas.expression import parse
from gramloom.models.formulas.printing import rrse
from gramloom.models.vm.tokens import rounded

EXACT_ERROR = 1e-9  # fits by finite differences get no closer than about this
_STEPS, _STEPS_AFTER_A_SNAP = 40, 8  # of Levenberg-Marquardt. A snap moves the other constants only a little
_SETTLED = 1e-5  # a step that gains a smaller share of the squared error changes no decision
_NUDGE = 1e-7  # about the root of the precision of a float, as finite differences want
_TWO_DEVIATIONS = 4.0  # a weight is rounded only if that is well within its uncertainty
_NEAR = 0.1  # and changes it by less than this share, so that a vague weight is not moved far
_MOST_FAILURES = 6  # snaps that a new fit refutes. After these, Wald's statistic is no guide to this formula
_DIGITS = (3, 4, 5, 6, 9, 12)  # tried in turn, until rounding costs little


class Rows:
    """A table on which formulas are fitted and scored."""

    def __init__(self, data: Dataset) -> None:
        self.cells, self.count, self.target, self.weights = data.cells(), data.rows, data.target, data.weights
        self.roots = (
            np.ones(data.rows) if data.weights is None else np.sqrt(data.weights / data.weights.mean())
        )
        self.least_variance = float(np.var(data.target)) * EXACT_ERROR**2
        self._leaves: dict[str, np.ndarray] = {}

    def leaf(self, text: str) -> np.ndarray:
        if text not in self._leaves:
            self._leaves[text] = self.predictions(text)
        return self._leaves[text]

    def predictions(self, text: str) -> np.ndarray:
        return parse(text).values(self.cells, self.count).astype(np.float64)

    def error(self, text: str) -> float:
        """The RRSE, or infinity if the formula has no value on some row."""
        error = rrse(self.predictions(text), self.target, self.weights)
        return error if error == error else math.inf


class _Fit(NamedTuple):
    numbers: np.ndarray
    free: np.ndarray  # the positions of those that were fitted
    squares: float
    slopes: np.ndarray  # of the residuals, a row for each free constant


def simplified(formula: Sum, rows: Rows) -> Sum:
    """The formula with its constants fitted, and those snapped that the rows cannot tell from round ones."""
    outer = [role == "weight" for _, role in algebra.numbers(formula)]
    formula = _with(formula, _fit(formula, rows, np.array(outer, np.bool_), 2).numbers)
    fitted = [
        role == "weight" or (not _is_round(value, role) if role == "exponent" else abs(value) != 1)
        for value, role in algebra.numbers(formula)
    ]
    fit, failures = _fit(formula, rows, np.array(fitted, np.bool_), _STEPS), 0
    while failures < _MOST_FAILURES and math.isfinite(fit.squares):
        variance = max(fit.squares / max(rows.count - len(fit.free), 1), rows.least_variance)
        for numbers, limit in _snaps(formula, fit, variance, rows.count):
            snapped = _with(formula, numbers)
            after = _fit(snapped, rows, _not_round(snapped), _STEPS_AFTER_A_SNAP)
            if len(after.free) < len(fit.free) and after.squares - fit.squares < limit * variance:
                formula, fit = snapped, after
                break
            if (failures := failures + 1) == _MOST_FAILURES:
                break
        else:
            break
    return _with(formula, fit.numbers)


def refitted(formula: Sum, rows: Rows) -> Sum:
    """The formula with every constant that is not round fitted to these rows."""
    return _with(formula, _fit(formula, rows, _not_round(formula), _STEPS).numbers)


def shortest_text(formula: Sum, rows: Rows) -> str:
    """With the fewest digits that cost less than a quarter of one row's squared error."""
    enough = max(rows.error(algebra.written(formula)) * (1 + 0.125 / rows.count), EXACT_ERROR / 100)
    for digits in _DIGITS:
        short = algebra.with_numbers(
            formula, (rounded(value, digits) for value, _ in algebra.numbers(formula))
        )
        if rows.error(text := algebra.written(short, digits)) <= enough:
            return text
    return algebra.written(formula)


def _with(formula: Sum, numbers: np.ndarray) -> Sum:
    return algebra.with_numbers(formula, iter(numbers.tolist()))


def _nearest_round(value: float, role: Role) -> float:
    if role == "phase":
        return round(value / (math.pi / 2)) * (math.pi / 2)
    if role == "exponent" or 0.9 < abs(value) < 10:
        return round(2 * value) / 2
    return float(round(value)) if 10 <= abs(value) < 100 else rounded(value, 1)


def _is_round(value: float, role: Role) -> bool:
    return not math.isfinite(value) or value == _nearest_round(value, role)


def _not_round(formula: Sum) -> np.ndarray:
    return np.array([not _is_round(*each) for each in algebra.numbers(formula)], np.bool_)


def _snaps(formula: Sum, fit: _Fit, variance: float, rows: int) -> Iterator[tuple[np.ndarray, float]]:
    """All the constants after each snap worth trying, the best first, and the rise in χ² that it may cost."""
    roles = [role for _, role in algebra.numbers(formula)]
    products = fit.slopes @ fit.slopes.T
    norms = np.sqrt(np.diag(products)) + 1e-100
    scale = np.outer(norms, norms)
    covariance = np.linalg.inv(products / scale + 1e-12 * np.eye(len(norms))) / scale
    # A search has picked each part from many, so it must earn twice what the information criterion asks.
    structural, found = 2 * math.log(max(rows, 8)), []
    for at, position in enumerate(fit.free.tolist()):
        value, role = float(fit.numbers[position]), roles[position]
        nearest, uncertainty = _nearest_round(value, role), abs(covariance[at, at]) * variance + 1e-300
        targets = [(0, 0.0, structural)]
        if role in ("exponent", "phase") or (role == "inner" and abs(nearest) == 1):
            targets.append((1, nearest, structural))
        elif abs(nearest - value) < _NEAR * abs(value):
            targets.append((2, nearest, _TWO_DEVIATIONS))
        for rank, target, limit in targets:
            if (statistic := (value - target) * (value - target) / uncertainty) < limit:
                found.append((rank, statistic, at, target, limit))
    for _, _, at, target, limit in sorted(found):
        numbers, position = fit.numbers.copy(), fit.free[at]
        moves = covariance[at] / covariance[at, at] * (target - numbers[position])
        if (np.abs(moves) <= np.abs(numbers[fit.free])).all():  # or else the straight line is no guide
            numbers[fit.free] += moves
        numbers[position] = target
        yield numbers, limit


def _fit(formula: Sum, rows: Rows, fitted: np.ndarray, steps: int) -> _Fit:
    """Levenberg-Marquardt steps on the constants that `fitted` marks."""
    free, damping = np.flatnonzero(fitted), 1e-6
    best = _linearised(formula, rows, np.array([value for value, _ in algebra.numbers(formula)]), free)
    for _ in range(steps if len(free) and math.isfinite(best[0].squares) else 0):
        fit, residuals = best
        products = fit.slopes @ fit.slopes.T
        norms, numbers = np.sqrt(np.diag(products)) + 1e-100, fit.numbers.copy()
        damped = products / np.outer(norms, norms) + damping * np.eye(len(free))
        numbers[free] -= np.linalg.solve(damped, fit.slopes @ residuals / norms) / norms
        trial = _linearised(formula, rows, numbers, free)
        gain = fit.squares - trial[0].squares
        best, damping = (trial, max(damping / 30, 1e-12)) if gain > 0 else (best, max(damping * 100, 1e-4))
        if abs(gain) <= _SETTLED * fit.squares or damping > 100:
            break
    return best[0]


def _linearised(formula: Sum, rows: Rows, numbers: np.ndarray, free: np.ndarray) -> tuple[_Fit, np.ndarray]:
    """The residuals and their slopes, from one pass in which each free constant is nudged in a row of its own."""
    nudges = _NUDGE * np.where(numbers[free] == 0, 1, np.abs(numbers[free]))
    columns: list[Any] = numbers.tolist()
    for at, position in enumerate(free.tolist()):
        columns[position] = np.full((len(free) + 1, 1), numbers[position])
        columns[position][at + 1] += nudges[at]
    with np.errstate(all="ignore"):
        values = np.broadcast_to(
            algebra.values(formula, rows.leaf, iter(columns)), (len(free) + 1, rows.count)
        )
        residuals = (values[0] - rows.target) * rows.roots
        slopes = (values[1:] - values[0]) * rows.roots / nudges[:, None]
        sound = np.isfinite(residuals @ residuals + np.sum(slopes * slopes))
        return _Fit(numbers, free, float(residuals @ residuals) if sound else math.inf, slopes), residuals

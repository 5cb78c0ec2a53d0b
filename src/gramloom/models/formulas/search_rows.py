"""The rows that a search sees, laid out for the kernels, and made-up rows on which a formula must not explode."""

import math

import numpy as np

from gramloom.errors import GramloomError
from gramloom.models.dataset import Dataset
from gramloom.models.formulas.variable_projection import DataMatrix
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.interpreter import LANES, aligned
from gramloom.runtime.seeds import generator

_PROBES, _MANY_PROBES = 160, 3_000  # made-up rows for each program of a search, and for a finished one
_REACH = 0.05  # how far past a column's range the probes go
_LEAST_PARAMETER_COST = 0.002  # on many rows, the information criterion would let any tiny gain add a term


def make_matrix(data: Dataset, most_rows: int, scaling: bool) -> DataMatrix:
    rng, chosen = generator(0), np.arange(data.rows)
    if data.rows > most_rows:  # with the extremes, so that the target is never constant
        extremes = [data.target.argmin(), data.target.argmax()]
        chosen = np.union1d(rng.choice(data.rows, most_rows, replace=False), extremes)
    rows, probing = len(chosen), scaling and not len(data.classes)
    width = rows + min(_PROBES, max(rows // 3, 8 * len(data.columns), 32)) * probing
    columns = aligned(len(data.columns), width + -width % LANES)
    taken = np.append(chosen, rng.choice(chosen, columns.shape[1] - rows))
    for number, column in enumerate(data.columns):
        columns[number] = column[taken]
    if probing:
        _displace(columns[:, rows:], data, rng)
    target = data.target[chosen]
    aim = np.where(target == data.classes[-1], 1.0, -1.0) if len(data.classes) else target
    weights = None if data.weights is None else data.weights[chosen] / data.weights[chosen].mean()
    roots = np.zeros(0) if weights is None else np.sqrt(weights)
    with np.errstate(all="ignore"):
        mean = float(np.average(aim, weights=weights))
        centred = aim - mean if weights is None else (aim - mean) * roots
        spread = float(np.mean(centred * centred) * rows)
    if not 0 < spread < math.inf:
        raise GramloomError(
            f"the values of {data.target_name!r} are too large or small to square; rescale them"
        )
    cost = max(math.log(rows) / (2 * rows), _LEAST_PARAMETER_COST)  # the Bayesian information criterion
    low, high = float(aim.min()), float(aim.max())
    return DataMatrix(
        columns, target, centred, mean, spread, low, high, data.classes, data.kind, scaling, cost, roots
    )


def many_probes(data: Dataset) -> np.ndarray:
    """Made-up rows: too many for a search, but not for judging its few results."""
    rng = generator(1)
    rows = rng.integers(data.rows, size=_MANY_PROBES)
    probes = np.array([column[rows] for column in data.columns])
    _displace(probes, data, rng)
    return probes


def _displace(probes: np.ndarray, data: Dataset, rng: np.random.Generator) -> None:
    """Make rows such as new data may hold: real ones, with one cell from another row or just out of range."""
    numeric = [number for number, kind in enumerate(data.kinds) if kind == b.NUMBER]
    if not numeric:
        return
    owners = rng.permutation(numeric)[np.arange(probes.shape[1]) % len(numeric)]
    for number in np.unique(owners):
        column, places = data.columns[number], np.flatnonzero(owners == number)
        low, high = column.min(), column.max()
        reach = _REACH * (high - low) if ((column != low) & (column != high)).any() else 0.0
        # A column that keeps to one side of 0 is taken to do so always.
        ends = [
            max(low - reach, low / 2) if low >= 0 else low - reach,
            min(high + reach, high / 2) if high <= 0 else high + reach,
        ]
        probes[number, places] = np.where(
            rng.random(len(places)) < 0.6, np.resize(ends, len(places)), rng.choice(column, len(places))
        )

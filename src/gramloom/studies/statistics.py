"""What a study's runs say: averages, curves with confidence bands, and rank tests."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.runtime.seeds import generator
from gramloom.studies.trials import Run

LEVEL = 0.05
_RESAMPLES, _POINTS = 1_000, 100  # of the bootstrap, and points on a curve
_EFFECTS = [(0.21, "large"), (0.14, "medium"), (0.06, "small"), (0.0, "negligible")]  # Vargha and Delaney's
_DIGITS = 12  # values that agree this far are tied, or rounding would rank exact solutions

Measure = Literal["fitness", "test"]


class Summary(NamedTuple):
    """The runs of one method on one problem.

    Attributes:
        problem: The problem's name.
        method: The method's name.
        runs: How many there are.
        solved: How many solved the problem.
        mean: The mean of their best fitness.
        deviation: Its standard deviation.
        median: Its median.
        median_test: The median error on the rows held out, if any.
        median_size: The median size of the best program.
        median_seconds: The median time of a run.
    """

    problem: str
    method: str
    runs: int
    solved: int
    mean: float
    deviation: float
    median: float
    median_test: float | None
    median_size: float
    median_seconds: float


class Comparison(NamedTuple):
    """`effect` is Vargha and Delaney's A: the chance that a run of `method` beats one of `rival`, ties halved.

    `corrected_p` is by Holm's method, over all comparisons of the study. `better` is empty unless it is below LEVEL.
    """

    problem: str
    measure: Measure
    method: str
    rival: str
    test: str
    effect: float
    magnitude: str
    p: float
    corrected_p: float
    better: str


def measures(runs: Sequence[Run]) -> list[Measure]:
    return ["fitness"] if runs[0].test is None else ["fitness", "test"]


def values(runs: Sequence[Run], measure: Measure) -> np.ndarray:
    return np.array([getattr(run, measure) for run in runs], np.float64)


def summarise(runs: Sequence[Run]) -> Summary:
    fitness = values(runs, "fitness")
    return Summary(
        runs[0].problem,
        runs[0].method,
        len(runs),
        solved=sum(run.stopped == "solved" for run in runs),
        mean=float(fitness.mean()),
        deviation=float(fitness.std(ddof=len(runs) > 1)),
        median=float(np.median(fitness)),
        median_test=None if runs[0].test is None else float(np.median(values(runs, "test"))),
        median_size=float(np.median([run.size for run in runs])),
        median_seconds=float(np.median([run.seconds for run in runs])),
    )


def grids(cells: Mapping[str, Sequence[Run]], axis: str) -> dict[str, np.ndarray]:
    """For each method, the points along `axis` at which its curve is drawn."""
    every = [run for runs in cells.values() for run in runs]
    first, last = min(getattr(run.curve[0], axis) for run in every), max(getattr(run, axis) for run in every)
    grid = np.linspace(first, last, _POINTS)
    if axis == "seconds":
        return dict.fromkeys(cells, grid)
    if (last - first) // first < _POINTS:
        grid = np.arange(first, last + 1, first)  # a point for each generation
    return {  # a method that was given fewer generations ends where its runs did
        method: grid
        if all(run.stopped in ("solved", "converged") for run in runs)
        else grid[grid <= max(run.individuals for run in runs)]
        for method, runs in cells.items()
    }


def band(runs: Sequence[Run], measure: Measure, axis: str, grid: np.ndarray) -> np.ndarray:
    """Along `grid`: the average over the runs, and its 95% bootstrap interval. NaN until every run has a value.

    A run that has ended keeps its last value. Test errors take the median, since one wild model would own a mean.
    """
    curves = np.empty((len(runs), len(grid)))
    for row, run in zip(curves, runs):
        reached = np.searchsorted([getattr(point, axis) for point in run.curve], grid, side="right")
        row[:] = np.array([np.nan, *(getattr(point, measure) for point in run.curve)])[reached]
    average = np.median if measure == "test" else np.mean
    picks = generator(0).integers(len(runs), size=(_RESAMPLES, len(runs)))
    resampled = np.array([average(column[picks], axis=1) for column in curves.T])
    low, high = np.quantile(resampled, [LEVEL / 2, 1 - LEVEL / 2], axis=1, method="nearest")
    return np.array([average(curves, axis=0), low, high])


def compare(cells: Mapping[str, Mapping[str, Sequence[Run]]], maximized: Collection[str]) -> list[Comparison]:
    found = [
        _compare(ours, theirs, measure, problem in maximized)
        for problem, methods in cells.items()
        for measure in measures(next(iter(methods.values())))
        for ours, theirs in combinations(methods.values(), 2)
    ]
    return [
        each._replace(corrected_p=p, better=each.better if p < LEVEL else "")
        for each, p in zip(found, holm([each.p for each in found]))
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def _compare(ours: Sequence[Run], theirs: Sequence[Run], measure: Measure, maximized: bool) -> Comparison:
    try:
        from scipy import stats
    except ImportError:
        raise GramloomError('rank tests need SciPy; run pip install "gramloom[study]"') from None
    a, b = (_losses(runs, measure, maximized) for runs in (ours, theirs))
    effect = float(np.mean(a[:, None] < b) + np.mean(a[:, None] == b) / 2)
    # Runs with one seed share their split of a table, and nothing else.
    if ours[0].test is not None and [run.seed for run in ours] == [run.seed for run in theirs]:
        test, gains = "Wilcoxon signed-rank", (b - a)[a != b]
        p = stats.wilcoxon(gains, method="exact" if len(gains) < 14 else "auto").pvalue if len(gains) else 1
        wins = np.sign(gains) @ stats.rankdata(np.abs(gains)) > 0
    else:
        test, wins = "Mann-Whitney U", effect > 0.5
        p = stats.mannwhitneyu(a, b).pvalue if np.ptp([*a, *b]) else 1
    names = ours[0].method, theirs[0].method
    magnitude = next(name for least, name in _EFFECTS if abs(effect - 0.5) >= least)
    return Comparison(
        ours[0].problem, measure, *names, test, effect, magnitude, float(p), 1.0, names[not wins]
    )


def _losses(runs: Sequence[Run], measure: Measure, maximized: bool) -> np.ndarray:
    found = np.minimum(values(runs, measure) * (-1 if maximized else 1), 1e300)
    exact = [measure == "fitness" and run.stopped == "solved" and 0 <= run.fitness < 1e-9 for run in runs]
    return np.where(exact, 0, [float(f"{value:.{_DIGITS}g}") for value in found])

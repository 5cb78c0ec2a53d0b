"""A study's runs, and what they add up to."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from importlib.util import find_spec
from itertools import chain, repeat
from typing import Any

from gramloom.evolution.charts import curves_svg
from gramloom.studies.statistics import Comparison, Summary, band, compare, grids, summarise
from gramloom.studies.trials import Run


@dataclass(frozen=True)
class Study:
    """Runs in order of problem, method and seed. `settings` has those given for each problem and method.

    Attributes:
        runs: The finished runs.
        maximized: The problems on which more is better.
        seconds: How long it took.
        interrupted: Whether Ctrl-C ended it.
    """

    runs: list[Run] = field(repr=False)
    maximized: frozenset[str]  # the problems on which more is better
    settings: dict[str, dict[str, dict[str, Any]]] = field(repr=False)
    seconds: float
    interrupted: bool = False

    @cached_property
    def cells(self) -> dict[str, dict[str, list[Run]]]:
        """The runs by problem and then by method."""
        found: dict[str, dict[str, list[Run]]] = {}
        for run in self.runs:
            found.setdefault(run.problem, {}).setdefault(run.method, []).append(run)
        return found

    @cached_property
    def summaries(self) -> list[Summary]:
        return [summarise(runs) for methods in self.cells.values() for runs in methods.values()]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """A rank test for each pair of methods on each problem. This needs SciPy."""
        return compare(self.cells, self.maximized)

    def timed(self, problem: str) -> bool:
        """Whether every method had a time limit, so that curves run over seconds."""
        return all("time_limit" in each for each in self.settings[problem].values())

    def table(self) -> list[list[str]]:
        """A header, and a row for each problem and method. Without SciPy it lacks the last column."""
        tested = any(each.median_test is not None for each in self.summaries)
        ranked = bool(find_spec("scipy"))
        rows = [["problem", "method", "solved", "mean", "median", *["test"] * tested]]
        rows[0] += ["significantly better than"] * ranked
        for each in self.summaries:
            values = [each.mean, each.median, *[each.median_test] * tested]
            figures = ["" if value is None else f"{value:.4g}" for value in values]
            rows.append([each.problem, each.method, f"{each.solved}/{each.runs}", *figures])
            rows[-1] += [", ".join(self._beaten(each))] if ranked else []
        return rows

    def to_json(self) -> dict[str, Any]:
        def plain(row: Any) -> dict[str, Any]:
            return {
                name: None if value == math.inf else value
                for name, value in row._asdict().items()
                if name != "curve"
            }

        parts: dict[str, Any] = {"summary": self.summaries, "tests": self.comparisons, "runs": self.runs}
        return {name: list(map(plain, rows)) for name, rows in parts.items()} | {"seconds": self.seconds}

    def _repr_html_(self) -> str:
        rows = [
            "".join(
                f'<{tag} style="text-align:left;padding-right:1em">{escape(cell)}</{tag}>' for cell in row
            )
            for tag, row in zip(chain(["th"], repeat("td")), self.table())
        ]
        pictures = []
        for problem, cells in self.cells.items():
            axis = "seconds" if self.timed(problem) else "individuals"
            curves = {
                method: list(zip(grid.tolist(), band(cells[method], "fitness", axis, grid)[0].tolist()))
                for method, grid in grids(cells, axis).items()
            }
            picture = curves_svg(curves, axis, "mean best fitness")
            pictures.append(
                f'<div style="display:inline-block;vertical-align:top"><p><b>{escape(problem)}</b></p>{picture}</div>'
            )
        return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>{''.join(pictures)}"

    def _beaten(self, summary: Summary) -> list[str]:
        wanted = summary.problem, "fitness" if summary.median_test is None else "test", summary.method
        won = [pair for pair in self.comparisons if (pair.problem, pair.measure, pair.better) == wanted]
        return [pair.rival if pair.method == summary.method else pair.method for pair in won]

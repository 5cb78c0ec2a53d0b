"""A study's pictures, as SVG that a page can hold and a paper can take."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import numpy as np

from gramloom.evolution.charts import COLOURS, colour_places
from gramloom.runtime.seeds import generator
from gramloom.studies.locality import Drift
from gramloom.studies.statistics import Measure, band, grids, measures, values
from gramloom.studies.trials import Run

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_DASHES = ("-", "--", ":", "-.")
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gramloom",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}
_PANEL = 4.6, 2.9  # inches: two panels fill a page's width
_GRAMMARS_IN_A_ROW = 5  # narrower panels have no room for their labels

Cells = Mapping[str, Sequence[Run]]


def problem_picture(problem: str, cells: Cells, timed: bool = False) -> str:
    """For the fitness and any test error: the curves, and beside them where each run ended."""
    shown = measures(next(iter(cells.values())))
    with _figure(len(shown), 2, width_ratios=[3, 2]) as (figure, rows):
        for (left, right), measure in zip(rows, shown):
            lines = _curves(left, cells, measure, "seconds" if timed else "individuals")
            _ends(right, cells, measure)
        figure.legend(lines, list(cells), loc="outside upper right", ncols=min(len(cells), 5))
        figure.suptitle(problem, x=0.01, ha="left", fontweight="bold", gid="problem")
        return _svg(figure)


def locality_picture(drifts: Mapping[str, Sequence[Drift]]) -> str:
    """For each grammar, the two mean distances after k mutations, with their 95% intervals."""
    columns = min(len(drifts), _GRAMMARS_IN_A_ROW)
    with _figure(2 * -(-len(drifts) // columns), columns, shrink=min(1, 2.3 / columns)) as (figure, rows):
        for axes in [*rows[::2].flat[len(drifts) :], *rows[1::2].flat[len(drifts) :]]:
            axes.set_axis_off()
        for upper, lower, (name, found) in zip(rows[::2].flat, rows[1::2].flat, drifts.items()):
            methods = {method: list(group) for method, group in groupby(found, lambda drift: drift.method)}
            lines = []
            for style, group in zip(_styles(list(methods)), methods.values()):
                _drift(upper, [(each.mutations, each.mean, each.error) for each in group], style)
                lines += _drift(
                    lower, [(each.mutations, each.relative, each.relative_error) for each in group], style
                )
            upper.set_yscale("symlog", linthresh=1, linscale=0.2)
            upper.yaxis.set_major_formatter("{x:g}")
            upper.yaxis.get_major_locator().set_params(subs=(1, 2, 5))
            upper.set(title=name, ylim=(0, 1.5 * upper.get_ylim()[1]))
            lower.set(xlabel="mutations", ylim=(0, 1))
        for upper, lower in zip(rows[::2, 0], rows[1::2, 0]):
            upper.set(ylabel="edit distance, valid programs only")
            lower.set(ylabel="relative distance, invalid as 1")
        figure.legend(lines, list(methods), loc="outside upper center", ncols=5, columnspacing=1)
        return _svg(figure)


def _drift(axes: Any, points: Sequence[tuple[Any, ...]], style: dict[str, str]) -> list[Any]:
    mutations, mean, error = np.array(points, np.float64).T
    axes.fill_between(
        mutations, mean - 1.96 * error, mean + 1.96 * error, color=style["color"], alpha=0.18, lw=0
    )
    axes.xaxis.get_major_locator().set_params(integer=True, nbins=5)
    return axes.plot(mutations, mean, marker="o" if len(points) == 1 else "", **style)


def _curves(axes: Any, cells: Cells, measure: Measure, axis: str) -> list[Any]:
    lines = []
    for style, runs, own in zip(_styles(list(cells)), cells.values(), grids(cells, axis).values()):
        middle, low, high = band(runs, measure, axis, own)
        lines += axes.plot(own, middle, marker="o" if len(own) == 1 else "", **style)
        axes.fill_between(own, low, high, color=style["color"], alpha=0.18, lw=0)
    axes.set(xlabel=axis, ylabel="median test error" if measure == "test" else "mean best fitness")
    _spread_out(axes, np.concatenate([line.get_ydata() for line in lines]))
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.xaxis.get_major_locator().set_params(nbins=6)
    return lines


def _ends(axes: Any, cells: Cells, measure: Measure) -> None:
    found = [values(runs, measure) for runs in cells.values()]
    every = np.concatenate(found)
    # A few wild test errors would flatten all the rest, so they are drawn at the top, as triangles.
    top = (
        3 * np.quantile(every[np.isfinite(every)], 0.9)
        if measure == "test" and np.isfinite(every).any()
        else 0
    )
    top = top or every[np.isfinite(every)].max(initial=0)
    for place, (style, ends) in enumerate(zip(_styles(list(cells)), found)):
        spread, wild = place + generator(0).uniform(-0.2, 0.2, len(ends)), ends > top
        axes.boxplot(
            np.minimum(ends, top), positions=[place], widths=0.6, showfliers=False, medianprops={"color": "k"}
        )
        axes.plot(spread[~wild], ends[~wild], ".", color=style["color"], alpha=0.6, markersize=4)
        axes.plot(spread[wild], np.full(wild.sum(), top), "^", color=style["color"], markersize=4)
    _spread_out(axes, np.minimum(every, top))
    slanted = {"rotation": 30, "ha": "right"} if sum(map(len, cells)) > 32 else {}
    axes.set_xticks(range(len(cells)), list(cells), **slanted)
    axes.set(ylabel="final test error" if measure == "test" else "final fitness")


def _spread_out(axes: Any, shown: np.ndarray) -> None:
    """A logarithmic scale, where a linear one would press most values against 0."""
    shown = shown[np.isfinite(shown)]
    if len(shown) and 0 < 20 * shown.min() < shown.max() < 1e6 * shown.min():
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter="{x:g}", minor_formatter="")


def _styles(names: Sequence[str]) -> list[dict[str, str]]:
    return [
        {"color": COLOURS[place % len(COLOURS)], "linestyle": _DASHES[place // len(COLOURS) % len(_DASHES)]}
        for place in colour_places(names)
    ]


@contextmanager
def _figure(rows: int, columns: int, shrink: float = 1, **layout: Any) -> Iterator[tuple[Any, Any]]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((_PANEL[0] * columns * shrink, 0.3 + _PANEL[1] * rows), layout="constrained")
        yield figure, figure.subplots(rows, columns, squeeze=False, **layout)


def _svg(figure: Any) -> str:
    text = io.StringIO()
    with warnings.catch_warnings():
        # Text stays text, so the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = _NOT_XML.sub("\ufffd", text.getvalue()[text.getvalue().index("<svg") :])
    return re.sub(r' (?:d|x|y)="[^"]*"', lambda found: _shortened(found[0]), svg)


def _shortened(coordinates: str) -> str:
    return re.sub(r"\s+", " ", re.sub(r"(\.\d)\d+", r"\1", coordinates))

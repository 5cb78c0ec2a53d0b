"""Pareto fronts and curves as SVG. Each has a white ground, so that it can be read in a dark notebook."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from gramloom.phrasing import shortened

BLUE, ORANGE, GREY = "#1f66b0", "#d95f02", "#555"
# Okabe and Ito's colours, which the colour-blind can tell apart. The first are those of the methods.
COLOURS = ("#7f7f7f", "#d55e00", "#009e73", "#0072b2", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_METHODS = ("random", "ge", "cfggp", "sge", "dsge")
_LEFT, _WIDTH, _HEIGHT = 84.0, 340, 250
_LONGEST_HINT, _LONGEST_CODE, _HUGE = 500, 5_000, 1e300
LETTER, LONGEST_LABEL = 7.2, 40  # pixels for a letter, and letters in a label

Point = tuple[float, float]


def front_svg(front: Sequence[tuple[int, float, str]], chosen: tuple[int, float], measure: str) -> str:
    """Error against size, with a ring around the chosen model. Each point shows its formula on hovering."""
    chart = _Chart([chosen, *(member[:2] for member in front)], "size", measure)
    chart.steps([member[:2] for member in front], BLUE)
    chart.shapes.append(svg_circle(*chart.place(*chosen), 8, "none", "", ORANGE))
    for size, error, text in front:
        chart.shapes.append(svg_circle(*chart.place(size, error), 3.5, BLUE, text[:_LONGEST_HINT], BLUE))
    return chart.svg()


def scatter_svg(points: Sequence[tuple[float, float, str]], across: str, up: str) -> str:
    """Each point shows its text on hovering."""
    chart = _Chart([point[:2] for point in points], across, up)
    chart.shapes += [
        svg_circle(*chart.place(x, y), 2.5, BLUE, text[:_LONGEST_HINT], BLUE) for x, y, text in points
    ]
    return chart.svg()


def curves_svg(curves: Mapping[str, Sequence[Point]], across: str, up: str) -> str:
    """A line of steps for each name. Unless the name is empty, a legend gives it."""
    chart, left = _Chart([point for points in curves.values() for point in points], across, up), _LEFT
    for (name, points), place in zip(curves.items(), colour_places(list(curves))):
        colour = COLOURS[place % len(COLOURS)] if name else BLUE
        chart.steps(points, colour)
        if name:
            label = shortened(name, LONGEST_LABEL)
            if left > _LEFT and left + 30 + LETTER * len(label) > _LEFT + _WIDTH:
                left, chart.height = _LEFT, chart.height + 18
            if chart.height == _HEIGHT:
                chart.height += 18
            y = chart.height - 12
            chart.shapes.append(f'<path d="M{left:.0f} {y}h16" stroke="{colour}" stroke-width="3"/>')
            chart.shapes.append(svg_text(left + 21, y, label, "start"))
            left += 36 + LETTER * len(label)
    return chart.svg()


def colour_places(names: Sequence[str]) -> list[int]:
    """A built-in method has the same place among the colours in every picture."""
    free = (
        at for at in range(len(names) + len(_METHODS)) if at >= len(_METHODS) or _METHODS[at] not in names
    )
    return [_METHODS.index(name) if name in _METHODS else next(free) for name in names]


def code_html(text: str) -> str:
    shown = text if len(text) <= _LONGEST_CODE else f"{text[:_LONGEST_CODE]}… ({len(text):,} characters)"
    return f'<pre style="white-space:pre-wrap;overflow-wrap:anywhere">{escape(shown)}</pre>'


class _Chart:
    """Axes that hold `points`, and the shapes drawn on them. Values of many sizes get a logarithmic scale."""

    def __init__(self, points: Sequence[Point], across: str, up: str) -> None:
        xs, ys = zip(*[point for point in points if abs(point[1]) < _HUGE] or [(0, 0)])
        self._log = 0 < 1000 * min(ys) < max(ys)
        low, high = map(self._scaled, (min(ys), max(ys)))
        self._across = _ticks(min(0, *xs), max(xs), least=1 if all(x % 1 == 0 for x in xs) else 0)
        self._up = _ticks(0 if 0 < low < high / 3 and not self._log else low, high, least=self._log)
        self.height = _HEIGHT
        self.shapes = [
            svg_text(_LEFT + _WIDTH / 2, 236, across),
            f'<g transform="rotate(-90)">{svg_text(-110, 12, up)}</g>',
            *(svg_text(self.place(x, ys[0])[0], 214, _figure(x), colour=GREY) for x in self._across),
        ]
        for number, value in enumerate(self._up):
            y, label = 200 - 180 * number / (len(self._up) - 1), _figure(10.0**value if self._log else value)
            self.shapes.append(f'<path d="M{_LEFT:.0f} {y:.0f}h{_WIDTH}" stroke="#ddd"/>')
            self.shapes.append(svg_text(_LEFT - 6, y, label, "end", GREY))

    def place(self, x: float, y: float) -> Point:
        share = (self._scaled(y) - self._up[0]) / (self._up[-1] - self._up[0])
        return _LEFT + _WIDTH * (x - self._across[0]) / (self._across[-1] - self._across[0]), 200 - 180 * min(
            max(share, 0), 1
        )

    def steps(self, points: Sequence[Point], colour: str) -> None:
        if places := [self.place(x, y) for x, y in points if not math.isnan(y)]:
            path = "M{:.1f} {:.1f}".format(*places[0]) + "".join(f"H{x:.1f}V{y:.1f}" for x, y in places)
            style = f'fill="none" stroke="{colour}" stroke-width="1.8" stroke-linecap="round"'
            self.shapes.append(f'<path d="{path}" {style}/>')

    def svg(self) -> str:
        return svg_picture(_LEFT + _WIDTH + 34, self.height, self.shapes)

    def _scaled(self, value: float) -> float:
        return math.log10(max(value, 1 / _HUGE)) if self._log else value


def _ticks(low: float, high: float, least: float) -> list[float]:
    """Round numbers that span the values, at least `least` apart."""
    if high - low <= max(1e-9 * abs(high), 1 / _HUGE):
        high = low + (abs(low) or 1)
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = max(least, next(each * power for each in (1, 2, 5, 10) if high - low <= 5 * each * power * 1.001))
    return [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e7 and value % 1 == 0 else f"{value:.6g}"


def _safe(text: str) -> str:
    return escape("".join(char if char.isprintable() else " " for char in text))


def svg_text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#111") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}" fill="{colour}">{_safe(text)}</text>'


def svg_circle(x: float, y: float, radius: float, fill: str, title: str, stroke: str = GREY) -> str:
    shape = f'cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{fill}" stroke="{stroke}" stroke-width="1.5"'
    return f"<circle {shape}><title>{_safe(title)}</title></circle>"


def svg_picture(width: float, height: float, shapes: list[str]) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    style = "font:12px sans-serif;max-width:100%;height:auto"
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="{style}">'
    return "\n".join([start, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])

"""Derivations as the literature draws them: the words on top, and a labelled bar under each phrase."""

import html
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

_GAP = 2
_CHARACTER, _LINE, _MARGIN = 8.45, 18, 12  # pixels, for a 14-pixel monospaced font
_LATEX = {char: "\\" + char for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "*": "{*}",
}


class Bar(NamedTuple):
    """A phrase over the words from `first` up to `end`. Row 0 holds the words' own categories."""

    row: int
    first: int
    end: int
    rule: str
    category: str
    semantics: str


class Figure(NamedTuple):
    words: tuple[str, ...]
    bars: list[Bar]

    def rows(self) -> Iterator[list[Bar]]:
        return (list(bars) for _, bars in itertools.groupby(self.bars, lambda bar: bar.row))

    def edges(self) -> list[int]:
        """The character column at which each word's space starts, with room for every label."""
        widths = [cell_len(word) + _GAP for word in self.words]
        for bar in self.bars:
            needed = max(cell_len(bar.category), cell_len(bar.semantics), len(bar.rule) + 2) + _GAP
            lacking, count = max(0, needed - sum(widths[bar.first : bar.end])), bar.end - bar.first
            for offset in range(count):
                widths[bar.first + offset] += (lacking + offset) // count
        return [0, *itertools.accumulate(widths)]


def text(figure: Figure) -> str:
    edges = figure.edges()

    def line(labels: list[tuple[int, int, str]]) -> str:
        drawn = ""
        for first, end, label in labels:
            column = (edges[first] + edges[end] - _GAP - cell_len(label)) // 2
            drawn += " " * (column - cell_len(drawn)) + label
        return drawn.rstrip()

    lines = [line([(at, at + 1, word) for at, word in enumerate(figure.words)])]
    for bars in figure.rows():
        lines.append(
            line([(b.first, b.end, b.rule.rjust(edges[b.end] - edges[b.first] - _GAP, "-")) for b in bars])
        )
        lines.append(line([(bar.first, bar.end, bar.category) for bar in bars]))
        lines.append(line([(bar.first, bar.end, bar.semantics) for bar in bars]))
    return "\n".join(filter(None, lines))


def svg(figures: Sequence[Figure]) -> str:
    shapes, width, y = [], 0.0, 0.0

    def label(x: float, y: float, content: str, style: str = "") -> None:
        content = html.escape(re.sub("[\x00-\x1f\ufffe\uffff]", "\ufffd", content))
        shapes.append(f'<text x="{x:.1f}" y="{y:.1f}"{style}>{content}</text>')

    for figure in figures:
        lefts = [_MARGIN + edge * _CHARACTER for edge in figure.edges()]
        rights = [left - _GAP * _CHARACTER for left in lefts]
        width, y = max(width, rights[-1] + _MARGIN), y + _MARGIN + _LINE
        for at, word in enumerate(figure.words):
            label((lefts[at] + rights[at + 1]) / 2, y, word, ' font-weight="bold"')
        for bars in figure.rows():
            for bar in bars:
                left, right = lefts[bar.first], rights[bar.end]
                stop = right - len(bar.rule) * _CHARACTER * 0.85
                shapes.append(f'<path d="M{left:.1f} {y + 10:.1f}H{stop:.1f}" stroke="#222"/>')
                label(right, y + 13.5, bar.rule, ' text-anchor="end" font-size="11" fill="#0b57a4"')
                label((left + right) / 2, y + 10 + _LINE, bar.category)
                if bar.semantics:
                    meaning = bar.semantics.replace("\\", "λ")
                    label((left + right) / 2, y + 10 + 2 * _LINE, meaning, ' font-style="italic" fill="#555"')
            y += 10 + _LINE * (2 if any(bar.semantics for bar in bars) else 1)
        y += _MARGIN
    size = f'width="{width:.0f}" height="{y:.0f}"'
    style = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14" text-anchor="middle"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0f} {y:.0f}" {style} fill="#111">'
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])


def latex(figure: Figure) -> str:
    def line(bars: list[Bar], cells: list[str]) -> str:
        columns, reached = [], 0
        for bar, cell in zip(bars, cells):
            columns += [""] * (bar.first - reached) + [
                rf"\multicolumn{{{bar.end - bar.first}}}{{c}}{{{cell}}}"
            ]
            reached = bar.end
        return " & ".join(columns) + r" \\"

    lines = [
        rf"\begin{{tabular}}{{{'c' * len(figure.words)}}}",
        " & ".join(map(_escape, figure.words)) + r" \\[-1.5ex]",
    ]
    for bars in figure.rows():
        rules = [rf"\hrulefill\raisebox{{-.4ex}}{{\scriptsize {_escape(bar.rule)}}}" for bar in bars]
        lines += [line(bars, rules), line(bars, [rf"\textsf{{{_escape(bar.category)}}}" for bar in bars])]
        if any(bar.semantics for bar in bars):
            meanings = [_escape(bar.semantics).replace(_LATEX["\\"], r"$\lambda$") for bar in bars]
            lines.append(line(bars, [rf"\textit{{{meaning}}}" for meaning in meanings]))
        lines[-1] += "[-1.5ex]"
    return "\n".join([*lines[:-1], lines[-1].removesuffix("[-1.5ex]"), r"\end{tabular}"])


def _escape(content: str) -> str:
    return "".join(_LATEX.get(char, char) for char in content)

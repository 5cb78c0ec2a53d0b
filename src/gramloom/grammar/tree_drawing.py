"""A parse tree as SVG, with its text along the bottom."""

from collections.abc import Sequence
from html import escape

MOST_NODES = 2_000
_CHAR, _GAP, _LEVEL = 8.5, 12, 42


def tree_svg(labels: Sequence[str], depths: Sequence[int], leaves: Sequence[bool]) -> str:
    """Nodes are in preorder. Each subtree gets the width that its label or its children need."""
    parents, path = [], list[int]()
    for node, depth in enumerate(depths):
        path[depth:] = [node]
        parents.append(path[depth - 1] if depth else -1)
    below, widths = [0.0] * len(labels), [0.0] * len(labels)
    for node in reversed(range(len(labels))):
        widths[node] = max(below[node], len(labels[node]) * _CHAR + _GAP)
        if node:
            below[parents[node]] += widths[node]
    free, middles, shapes = [0.0] * len(labels), list[float](), []
    bottom = max(depths) * _LEVEL + 18
    for node, parent in enumerate(parents):
        left = free[parent] if node else 0.0
        middles.append(left + widths[node] / 2)
        free[node] = left + (widths[node] - below[node]) / 2
        x, y = middles[node], bottom if leaves[node] else depths[node] * _LEVEL + 18
        if node:
            free[parent] += widths[node]
            top, bend = depths[parent] * _LEVEL + 24, depths[node] * _LEVEL + 3
            line = f"M{middles[parent]:.0f} {top}L{x:.0f} {bend}V{y - 15}"
            shapes.append(f'<path d="{line}" fill="none" stroke="#8a94a3"/>')
        colour = "#1a7f37" if leaves[node] else "#1c2430"
        shapes.append(f'<text x="{x:.0f}" y="{y}" fill="{colour}">{escape(labels[node])}</text>')
    style = "font:14px monospace;text-anchor:middle;white-space:pre;background:#fff"
    size = f'width="{widths[0]:.0f}" height="{bottom + 10}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="{style}">{"".join(shapes)}</svg>'

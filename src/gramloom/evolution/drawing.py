"""Networks and fronts as SVG. Each has its own white ground, so that it can be read in a dark notebook."""

import math
from collections.abc import Sequence
from html import escape

from gramloom.evolution.network import Network

_BLUE, _ORANGE, _GREY = "#1f66b0", "#d95f02", "#555"
_LETTER, _LONGEST = 7.2, 40  # pixels for a letter, and letters in a label


def network_svg(network: Network, outputs: Sequence[str]) -> str:
    """Layers from left to right. A link's width is its weight, for an input times that input's spread."""
    layers, first = network.layers, len(network.inputs)
    inputs, outputs = [_short(each.label) for each in network.inputs], list(map(_short, outputs))
    left, right = (30 + _LETTER * max(map(len, names), default=0) for names in (inputs, outputs))
    tallest = max(layers.count(layer) * (34 if layer else 16) for layer in set(layers))
    width, height = max(left + 200 * layers[-1] + right, 440), max(tallest, 120)
    places = [
        (left + 200 * layer, 14 + height * (layers[:number].count(layer) + 0.5) / layers.count(layer))
        for number, layer in enumerate(layers)
    ]
    links = [
        (abs(weight) * (network.spreads[source] if source < first else 1), weight, source, target)
        for target, node in enumerate(network.nodes, first)
        for source, weight in node.links
    ]
    # Weights from inputs and from nodes differ in size, so each kind has its own scale.
    most = {
        raw: max((link[0] for link in links if (link[2] < first) == raw), default=1) for raw in (True, False)
    }
    shapes = []
    for strength, weight, source, target in sorted(links):
        (x, y), (u, v), share = places[source], places[target], strength / most[source < first]
        path = f"M{x:.0f} {y:.0f}C{x + 90:.0f} {y:.0f} {u - 90:.0f} {v:.0f} {u:.0f} {v:.0f}"
        style = f'stroke="{_BLUE if weight > 0 else _ORANGE}" stroke-width="{0.4 + 3 * share:.1f}"'
        shapes.append(
            f'<path d="{path}" fill="none" {style} opacity="{0.2 + 0.65 * share:.2f}"><title>{weight:g}</title></path>'
        )
    for (x, y), name in zip(places, inputs):
        shapes += [_circle(x, y, 4, _GREY, name), _text(x - 10, y, name, "end")]
    for number, (node, (x, y)) in enumerate(zip(network.nodes, places[first:])):
        hidden = number < network.hidden
        shapes.append(_circle(x, y, 13 if hidden else 9, "white" if hidden else _GREY, f"bias {node.bias:g}"))
        shapes.append(
            _text(x, y, f"h{number + 1}")
            if hidden
            else _text(x + 15, y, outputs[number - network.hidden], "start")
        )
    counts = f"{_count(network.hidden, 'hidden node')}, {_count(network.links, 'link')}"
    shapes.append(_text(12, height + 40, f"{counts}. Blue raises, orange lowers.", "start", _GREY))
    return _picture(width, height + 56, shapes)


def front_svg(front: Sequence[tuple[int, float, str]], chosen: tuple[int, float], measure: str) -> str:
    """Error against size, with a ring around the chosen model. Each point shows its formula on hovering."""
    across, up = (_ticks(max(values)) for values in zip(chosen, *(member[:2] for member in front)))

    def place(size: float, error: float) -> tuple[float, float]:
        return 64 + 400 * size / across[-1], 200 - 180 * error / up[-1]

    shapes = [_text(264, 236, "size"), f'<g transform="rotate(-90)">{_text(-110, 14, measure)}</g>']
    for error in up:
        y = place(0, error)[1]
        shapes += [f'<path d="M64 {y:.0f}H464" stroke="#ddd"/>', _text(58, y, f"{error:g}", "end", _GREY)]
    shapes += [_text(place(size, 0)[0], 214, f"{size:g}", colour=_GREY) for size in across if size % 1 == 0]
    points = [place(size, error) for size, error, _ in front]
    steps = "M{:.1f} {:.1f}".format(*points[0]) + "".join(f"H{x:.1f}V{y:.1f}" for x, y in points[1:])
    shapes += [
        f'<path d="{steps}" fill="none" stroke="{_BLUE}"/>',
        _circle(*place(*chosen), 8, "none", "", _ORANGE),
    ]
    shapes += [_circle(x, y, 3.5, _BLUE, member[2], _BLUE) for (x, y), member in zip(points, front)]
    return _picture(490, 250, shapes)


def _ticks(top: float) -> list[float]:
    top = top if 1e-12 < top < math.inf else 1
    power = 10.0 ** math.floor(math.log10(top / 5))
    step = next(each * power for each in (1, 2, 5, 10) if top <= 6 * each * power)
    return [step * count for count in range(math.ceil(top / step) + 1)]


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def _safe(text: str) -> str:
    return escape("".join(char if char.isprintable() else " " for char in text))


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#111") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}" fill="{colour}">{_safe(text)}</text>'


def _circle(x: float, y: float, radius: float, fill: str, title: str, stroke: str = _GREY) -> str:
    shape = f'cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{fill}" stroke="{stroke}" stroke-width="1.5"'
    return f"<circle {shape}><title>{_safe(title)}</title></circle>"


def _picture(width: float, height: float, shapes: list[str]) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([start, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])

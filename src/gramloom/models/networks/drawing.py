"""A network as SVG."""

from collections.abc import Sequence

from gramloom.evolution.charts import (
    BLUE,
    GREY,
    LETTER,
    LONGEST_LABEL,
    ORANGE,
    svg_circle,
    svg_picture,
    svg_text,
)
from gramloom.models.networks.network import Network
from gramloom.phrasing import counted, shortened


def network_svg(network: Network, outputs: Sequence[str]) -> str:
    """Layers from left to right. A link's width is its weight, for an input times that input's spread."""
    layers, first = network.layers, len(network.inputs)
    inputs = [shortened(each.label, LONGEST_LABEL) for each in network.inputs]
    outputs = [shortened(name, LONGEST_LABEL) for name in outputs]
    left, right = (30 + LETTER * max(map(len, names), default=0) for names in (inputs, outputs))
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
        style = f'stroke="{BLUE if weight > 0 else ORANGE}" stroke-width="{0.4 + 3 * share:.1f}"'
        shapes.append(
            f'<path d="{path}" fill="none" {style} opacity="{0.2 + 0.65 * share:.2f}"><title>{weight:g}</title></path>'
        )
    for (x, y), name in zip(places, inputs):
        shapes += [svg_circle(x, y, 4, GREY, name), svg_text(x - 10, y, name, "end")]
    for number, (node, (x, y)) in enumerate(zip(network.nodes, places[first:])):
        hidden = number < network.hidden
        shapes.append(
            svg_circle(x, y, 13 if hidden else 9, "white" if hidden else GREY, f"bias {node.bias:g}")
        )
        shapes.append(
            svg_text(x, y, f"h{number + 1}")
            if hidden
            else svg_text(x + 15, y, outputs[number - network.hidden], "start")
        )
    counts = f"{counted(network.hidden, 'hidden node')}, {counted(network.links, 'link')}"
    shapes.append(svg_text(12, height + 40, f"{counts}. Blue raises, orange lowers.", "start", GREY))
    return svg_picture(width, height + 56, shapes)

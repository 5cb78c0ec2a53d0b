"""Reads the text of a network into nodes and weighted links."""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import jit_bare, widen

_SIG = tuple(b"sig(")
_CLOSE, _TIMES, _PLUS, _COMMA, _MINUS, _POINT, _SEMICOLON, _H, _X = b")*+,-.;hx"
BAD = -1


class Wiring(NamedTuple):
    """Node i has the links from `starts[i]` to `starts[i + 1]`, and the last nodes are the outputs.

    A link's source is an input, or the constant 1 that follows the inputs, or a node after that.
    """

    starts: np.ndarray
    sources: np.ndarray
    weights: np.ndarray
    outer: np.ndarray  # each node's weight in the sum, where the network is one
    places: np.ndarray  # each source's latest link

    @classmethod
    def of_size(cls, nodes: int, inputs: int) -> "Wiring":
        links = nodes * (inputs + 1 + nodes)
        starts, sources, places = (
            np.zeros(size, np.int64) for size in (nodes + 1, links, inputs + 1 + nodes)
        )
        return cls(starts, sources, np.zeros(links), np.zeros(nodes), places)


@jit_bare
def _peek(text: np.ndarray, at: int) -> int:
    return widen(text[at]) if 0 <= at < len(text) else 0


@jit_bare
def _past(text: np.ndarray, at: int, byte: int) -> int:
    """The place after `byte` and the spaces around it, or BAD. BAD stays BAD."""
    while _peek(text, at) == 32:
        at += 1
    if _peek(text, at) != byte:
        return BAD
    at += 1
    while _peek(text, at) == 32:
        at += 1
    return at


@jit_bare
def _decimal(text: np.ndarray, at: int) -> tuple[int, float]:
    """Where a signed decimal ends, or BAD, and its value."""
    sign = -1.0 if _peek(text, at) == _MINUS else 1.0
    at += sign < 0
    digits, scale, count, point = 0.0, 1.0, 0, False
    while 48 <= _peek(text, at) <= 57 or (_peek(text, at) == _POINT and not point):
        if text[at] == _POINT:
            point = True
        else:
            digits, scale, count = 10 * digits + (text[at] - 48), scale * (10 if point else 1), count + 1
        at += 1
    return at if count else BAD, sign * digits / scale


@jit_bare
def _link(net: Wiring, node: int, source: int, weight: float) -> None:
    """Two links from one source become one."""
    link, end = net.places[source], net.starts[node + 1]
    if net.starts[node] <= link < end and net.sources[link] == source:
        net.weights[link] += weight
    else:
        net.sources[end], net.weights[end], net.places[source] = source, weight, end
        net.starts[node + 1] += 1


@jit_bare
def _node(text: np.ndarray, at: int, net: Wiring, node: int, inputs: int, below: int, layer: int) -> int:
    """Read `sig(...)`. The layer before is the nodes from `below` up to `layer`."""
    net.starts[node + 1] = net.starts[node]
    for byte in _SIG:
        at = _past(text, at, byte)
    while at != BAD:
        at, weight = _decimal(text, at)
        if _peek(text, at) == _CLOSE:
            _link(net, node, inputs, weight)
            return _past(text, at, _CLOSE)
        at = _past(text, at, _TIMES)
        kind = _peek(text, at)
        first, count = (0, inputs) if kind == _X else (inputs + 1 + below, layer - below)
        end, number = _decimal(text, at + 1)
        if (kind != _X and kind != _H) or not count:
            return BAD
        if end == BAD:
            for source in range(first, first + count):
                _link(net, node, source, weight)
        elif 1 <= number <= (inputs if kind == _X else 1e9) and number % 1 == 0:
            _link(net, node, first + (int(number) - 1) % count, weight)
        else:
            return BAD
        at = _past(text, at + 1 if end == BAD else end, _PLUS)
    return BAD


@jit_bare
def read(text: np.ndarray, inputs: int, outputs: int, net: Wiring) -> tuple[int, bool]:
    """The number of nodes, or BAD, and whether the text is a sum of nodes and not a list of layers."""
    summed, at, nodes, below, layer = _peek(text, 0) != _SIG[0], 0, 0, 0, 0
    while at != BAD and nodes < len(net.outer) - 1:
        if summed:
            at, net.outer[nodes] = _decimal(text, at)
            at = _past(text, at, _TIMES)
        at, nodes = _node(text, at, net, nodes, inputs, below, layer), nodes + 1
        if at == len(text) and not summed:
            return nodes if nodes - layer == outputs else BAD, False
        if at == len(text) and outputs == 1:
            net.starts[nodes + 1] = net.starts[nodes]
            for node in range(nodes):
                _link(net, nodes, inputs + 1 + node, net.outer[node])
            _link(net, nodes, inputs, 0.0)
            return nodes + 1, True
        if _peek(text, at) == _SEMICOLON and not summed:
            at, below, layer = _past(text, at, _SEMICOLON), layer, nodes
        else:
            at = _past(text, at, _PLUS if summed else _COMMA)
    return BAD, summed

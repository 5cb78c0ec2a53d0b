"""The prefix tree acceptor, from which state merging starts."""

from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.runtime.jit import jit

NONE = -1


class PrefixTree(NamedTuple):
    """Node 0 is the root. Symbols are numbered from 0."""

    children: np.ndarray  # by node and symbol, or NONE
    counts: np.ndarray  # by node: the positives that go on with each symbol, then those that end there
    labels: np.ndarray  # 1 where a positive ends, -1 where a negative does, and otherwise 0


@jit
def prefix_tree(strings: Batch, weights: np.ndarray, symbols: int) -> PrefixTree:
    """A positive weighs its count, and a negative -1. A string of weight 0 is left out."""
    room, size = 1, 1
    for index in range(len(weights)):
        room += (strings.starts[index + 1] - strings.starts[index]) * (weights[index] != 0)
    children, counts = np.full((room, symbols), NONE, np.int32), np.zeros((room, symbols + 1), np.float32)
    labels = np.zeros(room, np.int32)
    for index in range(len(weights)):
        if weights[index]:
            node, count = 0, max(weights[index], 0)
            for symbol in strings.codes[strings.starts[index] : strings.starts[index + 1]]:
                if children[node, symbol] == NONE:
                    children[node, symbol] = size
                    size += 1
                counts[node, symbol] += count
                node = children[node, symbol]
            counts[node, symbols], labels[node] = count, 1 if count else -1
    return PrefixTree(children[:size], counts[:size], labels[:size])


def table_of(children: np.ndarray, reds: np.ndarray) -> np.ndarray:
    """The targets by state and symbol, where the states are the nodes `reds` of a merged tree."""
    states = np.full(len(children) + 1, NONE, np.int32)
    states[reds] = np.arange(len(reds))
    return states[children[reds]]

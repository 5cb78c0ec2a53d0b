"""A finished network: its predictions, and its text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gramloom import functions
from gramloom.models.features import Columns, Feature
from gramloom.models.formulas.printing import Phrase, weighted_sum
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.tokens import rounded


class Node(NamedTuple):
    """A link's source counts the network's inputs first, and then its nodes."""

    links: tuple[tuple[int, float], ...]
    bias: float


@dataclass(frozen=True)
class Network:
    """Sigmoid nodes in order, of which the last are the outputs and stay sums.

    The class is that of the greatest output. Two classes have one output, which picks the second above 0.
    `spreads` are the inputs' standard deviations in training, by which their weights can be compared.

    Attributes:
        inputs: What each input is made from.
        nodes: Each node's links and bias.
        outputs: How many of the nodes are outputs.
    """

    inputs: tuple[Feature, ...]
    spreads: tuple[float, ...]
    nodes: tuple[Node, ...]
    outputs: int

    @property
    def hidden(self) -> int:
        return len(self.nodes) - self.outputs

    @property
    def links(self) -> int:
        return sum(len(node.links) for node in self.nodes)

    @property
    def layers(self) -> list[int]:
        """The layer of each input and node. Inputs have 0, and the outputs share the last."""
        found = [0] * len(self.inputs)
        for node in self.nodes[: self.hidden]:
            found.append(1 + max((found[source] for source, _ in node.links), default=0))
        return found + [1 + max(found, default=0)] * self.outputs

    def scores(self, columns: Columns, rows: int) -> np.ndarray:
        """A row for each output."""
        values = [feature.of(columns) for feature in self.inputs]
        for number, node in enumerate(self.nodes):
            total = sum((weight * values[source] for source, weight in node.links), np.full(rows, node.bias))
            values.append(functions.sigmoid(total) if number < self.hidden else total)
        return np.array(values[-self.outputs :])

    def text(self, references: Mapping[str, str], labels: Sequence[str]) -> str:
        """A Python expression for the class. Nodes that several others read are named first, a line each."""
        names = [feature.text(references[feature.column]) for feature in self.inputs]
        nested, lines, prefix = self.outputs == 1 and self.layers[-1] <= 2, [], "h"
        while any(name.startswith(prefix) and name[len(prefix) :].isdigit() for name in references.values()):
            prefix += "_"
        for number, node in enumerate(self.nodes):
            total = weighted_sum(
                [(w, Phrase(names[source], b.P_ATOM)) for source, w in node.links], node.bias
            ).text
            if number >= self.hidden:
                names.append(total)
            elif nested:
                names.append(f"sigmoid({total})")
            else:
                names.append(f"{prefix}{number + 1}")
                lines.append(f"{names[-1]} = sigmoid({total})")
        return "\n".join([*lines, decision(names[-self.outputs :], labels)])

    def pruned(self) -> "Network":
        """Without the inputs and nodes on which no output depends."""
        first = len(self.inputs)
        used = set(range(first + self.hidden, first + len(self.nodes)))
        for number, node in reversed(list(enumerate(self.nodes, first))):
            used |= {source for source, weight in node.links if weight and number in used}
        places = {old: new for new, old in enumerate(sorted(used))}
        nodes = tuple(
            Node(
                tuple(sorted((places[source], weight) for source, weight in node.links if weight)), node.bias
            )
            for number, node in enumerate(self.nodes, first)
            if number in used
        )
        kept = [number for number in places if number < first]
        return Network(
            tuple(self.inputs[n] for n in kept), tuple(self.spreads[n] for n in kept), nodes, self.outputs
        )


def average(networks: Sequence[Network]) -> Network:
    """One network whose outputs are the means of theirs. They must have the same inputs."""
    first, count = networks[0], len(networks)
    hidden: list[Node] = []
    weights, biases = [defaultdict[int, float](float) for _ in range(first.outputs)], [0.0] * first.outputs
    for network in networks:
        shift = len(hidden)
        for number, (links, bias) in enumerate(network.nodes, -network.hidden):
            moved = tuple(
                (source + shift * (source >= len(first.inputs)), weight) for source, weight in links
            )
            if number < 0:
                hidden.append(Node(moved, bias))
                continue
            biases[number] += bias / count
            for source, weight in moved:
                weights[number][source] += weight / count
    outputs = (
        Node(tuple((source, rounded(weight, 12)) for source, weight in links.items()), rounded(bias, 14))
        for links, bias in zip(weights, biases)
    )
    return replace(first, nodes=(*hidden, *outputs))


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(0))
    return odds / odds.sum(0)


def decision(scores: Sequence[str], labels: Sequence[str]) -> str:
    """The expression that picks a label by one score for each, or by one score for two."""
    if len(scores) == 1 and len(labels) == 2:
        return f"{labels[1]} if {scores[0]} > 0 else {labels[0]}"
    return f"highest({{{', '.join(f'{label}: {score}' for label, score in zip(labels, scores))}}})"


def winners(scores: np.ndarray) -> np.ndarray:
    """Each row's class, as `decision` picks it."""
    return (scores[0] > 0).astype(np.int64) if len(scores) == 1 else scores.argmax(0)

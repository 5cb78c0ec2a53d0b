"""The likelihood of a corpus under a lexicon, with rule weights fitted by the inside-outside algorithm.

A sentence is charged its probability among all sentences of its length. So a lexicon gains nothing by
mimicking the corpus's lengths, and pays for every construction that it allows in vain.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from graphlib import TopologicalSorter

import numpy as np

from gramloom.categorial.learning.description_length import EXCEPTION, Change, Evidence
from gramloom.categorial.parsing.cky import Cell
from gramloom.categorial.parsing.forest import Forest

_MOST_SENTENCES, _LONGEST = 400, 20  # a fit is cubic in length, and runs for every rival lexicon
# of plain EM, and then of the conditional fit, which usually stops sooner
_PLAIN_ROUNDS, _MOST_ROUNDS = 6, 30
_TOLERANCE = 0.02  # nats
_TINY, _UNDERFLOW = 1e-9, 1e-300  # keep ratios finite

# A head, and its parts or else a class of words. The head above a whole sentence is the tuple of its goals.
_Rule = tuple[Hashable, tuple[Hashable, ...] | Cell]


def likelihood(evidence: Evidence, change: Change) -> float:
    """What the parsed sentences save after `change`, in nats, against words in random order."""
    cells = evidence.cells_after(change)
    rows: dict[tuple, float] = defaultdict(float)
    class_uses: dict[Cell, float] = defaultdict(float)
    saved = 0.0
    for number, weight in evidence.sample(list(range(len(evidence.examples))), _MOST_SENTENCES)[0].items():
        row = tuple(cells.get(word) or evidence.cells[word] for word in evidence.examples[number].words)
        if len(row) > _LONGEST:  # too slow to fit, but it still counts against a lexicon that loses it
            saved += weight * 2 * EXCEPTION * evidence.parses(number, cells)
            continue
        for cell in row:
            class_uses[cell] += weight
        if evidence.parses(number, cells):
            rows[row, evidence.goals(number)] += weight
    if not rows:
        return saved
    # The more sentences are exceptions already, the less one more costs.
    exception = -math.log(evidence.parsed.count(False) / sum(evidence.repeats) + math.exp(-EXCEPTION))
    graph, sentences, lengths = _Graph(), dict[int, float](), defaultdict[tuple, float](float)
    tokens = sum(class_uses.values())
    for (row, goals), weight in rows.items():
        words = [dict.fromkeys(cell.categories, 1.0) for cell in row]
        forest = Forest(evidence.combiner, evidence.combiner.chart(row), goals, words)
        sentences[graph.add_forest(forest, row, goals)] = weight
        lengths[goals, len(row)] += weight
        saved += weight * (exception - sum(math.log(class_uses[cell] / tokens) for cell in row))
    everything = graph.add_all_phrases(max(length for _, length in lengths))
    return saved + _fit(graph, sentences, {everything[key]: weight for key, weight in lengths.items()})


class _Graph:
    """Phrases and the ways to make them, parts first. Node 0 stands for a part that is absent."""

    def __init__(self) -> None:
        self.rules: dict[_Rule, int] = {}
        self.depths = [0]
        self.ways: list[tuple[int, int, int, int]] = []  # the node, the rule and two parts

    def add_forest(self, forest: Forest, row: tuple[Cell, ...], goals: Hashable) -> int:
        """The node above one sentence's parses."""
        added: dict[int, int] = {}
        for number in reversed(forest.order):
            node, ways = forest.nodes[number], []
            for _, parts in node.ways:
                body = tuple([forest.nodes[part].category for part in parts]) or row[node.start]
                rule = self.rules.setdefault((node.category if number else goals, body), len(self.rules))
                ways.append((rule, *[added[part] for part in parts], 0, 0)[:3])
            added[number] = self._add(ways)
        return added[0]

    def add_all_phrases(self, longest: int) -> dict[tuple[Hashable, int], int]:
        """A node for each head and length, above every derivation by the rules met so far."""
        bodies, below = defaultdict(list), defaultdict[Hashable, list[Hashable]](list)
        for (head, body), rule in self.rules.items():
            bodies[head].append((rule, body))
            below[head] += body if isinstance(body, tuple) and len(body) == 1 else ()
        nodes: dict[tuple[Hashable, int], int] = {}
        heads = list(TopologicalSorter(below).static_order())
        for length in range(1, longest + 1):
            for head in heads:
                ways = []
                for rule, body in bodies[head]:
                    if isinstance(body, Cell):
                        ways += [(rule, 0, 0)] if length == 1 else []
                    elif len(body) == 1:
                        ways += [(rule, part, 0)] if (part := nodes.get((body[0], length))) else []
                    else:
                        ways += [
                            (rule, left, right)
                            for split in range(1, length)
                            if (left := nodes.get((body[0], split)))
                            and (right := nodes.get((body[1], length - split)))
                        ]
                if ways:
                    nodes[head, length] = self._add(ways)
        return nodes

    def _add(self, ways: Iterable[tuple[int, ...]]) -> int:
        node, depths, depth = len(self.depths), self.depths, 0
        for rule, left, right in ways:
            self.ways.append((node, rule, left, right))
            depth = max(depth, depths[left], depths[right])
        depths.append(depth + 1)
        return node

    def layers(self) -> list[np.ndarray]:
        """The ways, as four columns, in groups that depend only on earlier groups."""
        ways = np.array(self.ways)
        depths = np.array(self.depths)[ways[:, 0]]
        return [ways[depths == depth].T.copy() for depth in range(1, depths.max() + 1)]


def _fit(graph: _Graph, sentences: dict[int, float], lengths: dict[int, float]) -> float:
    """The best log probability found for the `sentences` nodes, each given its node among `lengths`."""
    layers, size = graph.layers(), len(graph.depths)
    names: dict[Hashable, int] = {}
    heads = np.array([names.setdefault(head, len(names)) for head, _ in graph.rules])
    roots, often = np.array([*sentences, *lengths]), np.array([*sentences.values(), *lengths.values()])
    is_length = np.arange(len(roots)) >= len(sentences)
    owners, every = np.concatenate(layers, axis=1)[:2]
    seen = owners <= max(sentences)  # the forests were added first

    def measure(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log probability, and the uses of each rule: in the corpus, and as the weights expect."""
        inside, expected, values, uses = np.zeros(size), np.zeros(size), [], []
        inside[0] = 1.0
        for node, rule, left, right in layers:
            values.append(weights[rule] * inside[left] * inside[right])
            np.add.at(inside, node, values[-1])
        expected[roots] = often
        for (node, _, left, right), value in zip(reversed(layers), reversed(values)):
            uses.append(expected[node] * value / (inside[node] + _UNDERFLOW))
            np.add.at(expected, left, uses[-1])
            np.add.at(expected, right, uses[-1])
        used = np.concatenate(uses[::-1])
        return (
            float(np.where(is_length, -often, often) @ np.log(inside[roots])),
            np.bincount(every, used * seen) + _TINY,
            np.bincount(every, used * ~seen) + _TINY,
        )

    weights = np.full(len(heads), 0.5)
    for _ in range(_PLAIN_ROUNDS):  # expectation maximisation gives a start
        found = measure(weights)[1]
        weights = found / np.bincount(heads, found)[heads]
    (best, found, wanted), step = measure(weights), 0.5
    for _ in range(_MOST_ROUNDS):
        trial = weights * np.clip(found / wanted, 0.2, 5) ** step
        outcome = measure(trial)
        if outcome[0] < best - _TOLERANCE:
            step /= 2
            continue
        if outcome[0] < best + _TOLERANCE:
            break
        weights, (best, found, wanted) = trial, outcome
    return best

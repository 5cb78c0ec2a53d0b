"""A packed parse forest: counting, inside-outside and k-best parses, without listing the parses."""

import heapq
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.combinators import State
from gramloom.categorial.parsing.cky import Chart, Combiner

LEAF = ""
_UNITS = 1 << 30  # log weights are whole numbers of these, so that equal parses tie exactly
_LEAST_WEIGHT = 1e-300  # keeps the logarithm finite


class Node(NamedTuple):
    """A phrase, and each way to make it: a rule and the numbers of its parts."""

    start: int
    end: int
    category: Category
    ways: list[tuple[str, tuple[int, ...]]]


class Forest:
    """`weights` gives each word's categories with their weights. Node 0 stands above all the parses."""

    def __init__(
        self,
        combiner: Combiner,
        chart: Chart,
        goals: Sequence[Category],
        weights: Sequence[Mapping[Category, float]],
    ) -> None:
        self.weights, length = weights, len(weights)
        self.nodes = [Node(0, length, goals[0], [])]
        self.order = [0]  # parents before their parts
        numbers: list[list[dict[State, int]]] = [[{} for _ in range(length + 1)] for _ in range(length + 1)]

        def number(start: int, end: int, state: State) -> int:
            if (found := numbers[start][end].get(state)) is None:
                found = numbers[start][end][state] = len(self.nodes)
                self.nodes.append(Node(start, end, state[0], []))
            return found

        if length in chart[0]:
            self.nodes[0].ways.extend(
                ("goal", (number(0, length, s),)) for s in chart[0][length].reaching(goals)
            )
        for start in range(length):
            for end, cell in reversed(chart[start].items()):
                if not (wanted := numbers[start][end]):
                    continue
                splits = [
                    (middle, combiner.join(left, chart[middle][end]).steps)
                    for middle, left in chart[start].items()
                    if end in chart[middle]
                ]
                for state in filter(wanted.__contains__, reversed(cell.states)):
                    self.order.append(wanted[state])
                    ways = self.nodes[wanted[state]].ways
                    is_word = end == start + 1 and state[0] in weights[start]
                    if is_word and state == combiner.rules.word_state(state[0], start == 0):
                        ways.append((LEAF, ()))
                    for middle, steps in reversed(splits):
                        for rule, left, right in steps.get(state, ()):
                            ways.append((rule, (number(start, middle, left), number(middle, end, right))))
                    ways.extend(
                        (rule, (number(start, end, part),)) for rule, part in cell.unary.get(state, ())
                    )

    def count(self, senses: Sequence[Mapping[Category, int]]) -> int:
        """The number of parses, given how many entries each word has of each category."""
        return self._inside(senses)[0]

    def shares(self) -> list[dict[Category, float]]:
        """For each word, the share of the parses' weight that each of its categories has."""
        inside = self._inside(self.weights)
        outside = [1 / inside[0] if inside[0] else 0.0] + [0.0] * len(self.nodes)
        shares: list[dict[Category, float]] = [{} for _ in self.weights]
        for number in self.order:
            node = self.nodes[number]
            for _, parts in node.ways:
                if not parts:
                    shares[node.start][node.category] = outside[number] * self._weight(node)
                elif len(parts) == 1:
                    outside[parts[0]] += outside[number]
                else:
                    outside[parts[0]] += outside[number] * inside[parts[1]]
                    outside[parts[1]] += outside[number] * inside[parts[0]]
        return shares

    def ranked(self) -> Iterator[tuple[float, list[tuple[Node, str, int]]]]:
        """Parses from the heaviest down: the log weight, and in prefix order each node, rule and number of parts.

        This is A* over partial parses. The best completion of each is known, so no step is wasted.
        """
        best = [0] * len(self.nodes)

        def score(node: Node, parts: tuple[int, ...]) -> int:
            if parts:
                return best[parts[0]] + best[parts[1]] if len(parts) == 2 else best[parts[0]]
            return round(math.log(max(self._weight(node), _LEAST_WEIGHT)) * _UNITS)

        if not self.nodes[0].ways:
            return
        for number in reversed(self.order):
            best[number] = max(score(self.nodes[number], parts) for _, parts in self.nodes[number].ways)
        newest = itertools.count(0, -1)
        queue: list[tuple[int, int, Any, Any]] = [(0, 0, (0, None), None)]  # the last two are linked lists
        while queue:
            loss, _, unexpanded, chosen = heapq.heappop(queue)
            if unexpanded is None:
                steps = []
                while chosen:
                    step, chosen = chosen
                    steps.append(step)
                yield (best[0] - loss) / _UNITS, steps[-2::-1]
                continue
            number, rest = unexpanded
            node = self.nodes[number]
            for rule, parts in reversed(node.ways):
                following = rest
                for part in reversed(parts):
                    following = (part, following)
                lost = loss + best[number] - score(node, parts)
                heapq.heappush(queue, (lost, next(newest), following, ((node, rule, len(parts)), chosen)))

    def _weight(self, node: Node) -> float:
        return self.weights[node.start][node.category]

    def _inside(self, leaves: Sequence[Mapping[Category, float]]) -> list[Any]:
        values: list[Any] = [0] * len(self.nodes)
        for number in reversed(self.order):
            node = self.nodes[number]
            total: float = 0
            for _, parts in node.ways:
                if len(parts) == 2:
                    total += values[parts[0]] * values[parts[1]]
                else:
                    total += values[parts[0]] if parts else leaves[node.start][node.category]
            values[number] = total
        return values

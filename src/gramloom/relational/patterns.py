"""Conditions on an example's objects, and which examples meet them."""

import operator
from typing import Literal, NamedTuple

import numpy as np

from gramloom.errors import LimitError
from gramloom.relational.graphs import Graphs

MAX_PAIRS = 50_000_000
NONE = -1

_COMPARISONS = {
    "=": operator.eq,
    "\\=": lambda a, b: (a < b) | (a > b),  # false where either is unknown
    ">": operator.gt,
    "<": operator.lt,
    "=<": operator.le,
    "+1": lambda a, b: a == b + 1,
    "-1": lambda a, b: a == b - 1,
}


class Test(NamedTuple):
    """Compares an object's attribute with `value` or, if there is one, with its attribute `other`."""

    attribute: int
    operator: str
    value: float = 0
    other: int = NONE


class Step(NamedTuple):
    """A move from an object of kind `source` to one of kind `target`.

    It follows any of `links` forwards (1), backwards (-1) or either way (0); with no link, it reaches any other
    object of the example. With an `attribute`, the target's value must compare so with the source's.
    """

    source: int
    target: int
    links: tuple[int, ...] = ()
    direction: int = 0
    attribute: int = NONE
    operator: str = ""

    def reversed(self) -> "Step":
        sign = {">": "<", "<": ">", "+1": "-1", "-1": "+1"}.get(self.operator, self.operator)
        return Step(self.target, self.source, self.links, -self.direction, self.attribute, sign)


class Node(NamedTuple):
    """One variable of a pattern: an object that `step` reaches from an earlier node, and that passes `tests`."""

    parent: int
    step: Step
    tests: tuple[Test, ...] = ()


# The body of a clause whose variables form a tree. Node 0 is the example itself.
Pattern = tuple[Node, ...]
ANYTHING: Pattern = (Node(NONE, Step(0, 0)),)


class Summary(NamedTuple):
    """A number for each example, from its objects of one kind that pass `tests`.

    With a `step`, they must also have `degree` or more neighbours that pass `beyond`.
    """

    function: Literal["count", "min", "max", "sum", "mean"]
    kind: int
    tests: tuple[Test, ...] = ()
    attribute: int = NONE
    step: Step | None = None
    beyond: tuple[Test, ...] = ()
    degree: int = 1


def refined(pattern: Pattern, at: int, step: Step | None, test: Test | None) -> Pattern:
    """With `test` on node `at` or, after a step, on a new node."""
    tests = () if test is None else (test,)
    if step is not None:
        return (*pattern, Node(at, step, tests))
    return with_tests(pattern, at, pattern[at].tests + tests)


def with_tests(pattern: Pattern, at: int, tests: tuple[Test, ...]) -> Pattern:
    return (
        *pattern[:at],
        Node(pattern[at].parent, pattern[at].step, tuple(sorted(tests))),
        *pattern[at + 1 :],
    )


def rerooted(pattern: Pattern, top: int) -> Pattern:
    """The same condition, with node `top` first among the nodes that are joined to it by links or pairs."""
    ways: dict[int, list[tuple[int, Step]]] = {n: [] for n in range(len(pattern))}
    for n, (parent, step, _) in enumerate(pattern):
        if parent > 0:
            ways[parent].append((n, step))
            ways[n].append((parent, step.reversed()))
    places, nodes = {0: 0}, [pattern[0]]
    for first in [top, *(n for n, node in enumerate(pattern) if node.parent == 0)]:
        pending = [] if first in places else [(first, 0, Step(0, pattern[first].step.target))]
        for n, parent, step in pending:
            places[n] = len(nodes)
            nodes.append(Node(places[parent], step, pattern[n].tests))
            pending += [(other, n, onward) for other, onward in ways[n] if other not in places]
    return tuple(nodes)


class Index:
    """Evaluates conditions on some graphs, exactly. `derive` adds attributes of the root after their own."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.roots = graphs.starts[:-1]
        self.derived: list[np.ndarray] = []
        self._passing: dict[tuple, np.ndarray] = {}
        self._pairs: dict[Step, tuple[np.ndarray, np.ndarray]] = {}
        self._degrees: dict[tuple, np.ndarray] = {}

    def derive(self, values: np.ndarray) -> int:
        self.derived.append(np.full(len(self.graphs.kinds), np.nan))
        self.derived[-1][self.roots] = values
        return len(self.graphs.values) + len(self.derived) - 1

    def values(self, attribute: int) -> np.ndarray:
        own = len(self.graphs.values)
        return self.graphs.values[attribute] if attribute < own else self.derived[attribute - own]

    def passing(self, kind: int, tests: tuple[Test, ...] = ()) -> np.ndarray:
        """A mask of objects, which callers must not change."""
        if len(tests) > 1:
            return self.passing(kind, tests[:1]) & self.passing(kind, tests[1:])
        if (kind, tests) not in self._passing:
            if tests:
                attribute, sign, value, other = tests[0]
                found = _COMPARISONS[sign](
                    self.values(attribute), value if other == NONE else self.values(other)
                )
            self._passing[kind, tests] = found if tests else self.graphs.kinds == kind
        return self._passing[kind, tests]

    def pairs(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        """The sources and targets of a step, without repeats."""
        if step not in self._pairs:
            if step.attribute != NONE:
                sources, targets = self.pairs(Step(*step[:4]))
                values = self.values(step.attribute)
                kept = _COMPARISONS[step.operator](values[targets], values[sources])
                self._pairs[step] = sources[kept], targets[kept]
            else:
                self._pairs[step] = self._linked(step) if step.links else self._all_pairs(step)
        return self._pairs[step]

    def _linked(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        sources, targets, labels = self.graphs.links
        kept, size = np.isin(labels, step.links, kind="table"), len(self.graphs.kinds)
        sources, targets = sources[kept], targets[kept]
        ways = [sources * size + targets] * (step.direction >= 0) + [targets * size + sources] * (
            step.direction <= 0
        )
        codes = np.sort(np.concatenate(ways))
        return np.divmod(codes[np.diff(codes, prepend=-1) > 0], size)

    def _all_pairs(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        sources, targets = (np.flatnonzero(self.passing(kind)) for kind in (step.source, step.target))
        firsts, owners = np.searchsorted(targets, self.graphs.starts), self.graphs.owners[sources]
        counts = np.diff(firsts)[owners]
        if counts.sum() > MAX_PAIRS:
            raise LimitError(f"the examples hold over {MAX_PAIRS:,} pairs of objects; give fewer at a time")
        offsets = np.repeat(firsts[owners] - (np.cumsum(counts) - counts), counts)
        sources, targets = np.repeat(sources, counts), targets[np.arange(len(offsets)) + offsets]
        return sources[sources != targets], targets[sources != targets]

    def bindings(self, pattern: Pattern) -> list[np.ndarray]:
        """For each node, a mask of the objects that it stands for in some whole match."""
        found = [self.passing(node.step.target, node.tests) for node in pattern]
        for at in range(len(pattern) - 1, 0, -1):
            parent, step, _ = pattern[at]
            sources, targets = self.pairs(step)
            found[parent] = found[parent] & self.mask(sources[found[at][targets]])
        for at, (parent, step, _) in enumerate(pattern[1:], 1):
            sources, targets = self.pairs(step)
            found[at] = found[at] & self.mask(targets[found[parent][sources]])
        return found

    def mask(self, objects: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self.graphs.kinds), bool)
        mask[objects] = True
        return mask

    def covers(self, pattern: Pattern) -> np.ndarray:
        """A mask of examples."""
        return self.bindings(pattern)[0][self.roots]

    def degrees(self, step: Step, beyond: tuple[Test, ...]) -> np.ndarray:
        """How many neighbours of each object pass `beyond`, up to 255."""
        if (step, beyond) not in self._degrees:
            sources, targets = self.pairs(step)
            counts = np.bincount(
                sources[self.passing(step.target, beyond)[targets]], minlength=len(self.graphs.kinds)
            )
            self._degrees[step, beyond] = np.minimum(counts, 255).astype(np.uint8)
        return self._degrees[step, beyond]

    def summarise(self, summary: Summary) -> np.ndarray:
        mask = self.passing(summary.kind, summary.tests)
        if summary.step is not None:
            mask = mask & (self.degrees(summary.step, summary.beyond) >= summary.degree)
        if summary.function == "count":
            return np.add.reduceat(mask, self.roots, dtype=np.int32).astype(np.float64)
        return self.reduce(summary.function, summary.attribute, mask)

    def reduce(self, function: str, attribute: int, mask: np.ndarray) -> np.ndarray:
        """The min, max, sum or mean of an attribute over each example's objects in `mask`."""
        values = np.where(mask, self.values(attribute), np.nan)
        if function in ("min", "max"):
            return (np.fmin if function == "min" else np.fmax).reduceat(values, self.roots)
        known = ~np.isnan(values)
        total = np.add.reduceat(np.where(known, values, 0), self.roots)
        if function == "mean":
            counts = np.add.reduceat(known, self.roots, dtype=np.int32)
            total /= np.where(counts, counts, np.nan)
        # The last bits depend on the order of the objects, and would tell equal examples apart.
        noise = 2.0 ** (np.frexp(np.fmax.reduceat(np.abs(values), self.roots))[1].clip(-900) - 36)
        return (total / noise).round() * noise

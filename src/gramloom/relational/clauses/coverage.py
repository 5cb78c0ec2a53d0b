"""Coverage testing: which objects and examples meet a clause, and the examples' counts and totals.

A clause's variables form a tree, so two passes of semi-joins (Yannakakis's algorithm) test it exactly.
"""

import operator
from collections.abc import Iterable, Sequence

import numpy as np

from gramloom.errors import LimitError
from gramloom.relational.clauses.object_sets import as_set, by_neighbours
from gramloom.relational.clauses.patterns import NONE, Pattern, Step, Summary, Test
from gramloom.relational.data.graphs import Graphs

MAX_PAIRS = 50_000_000

_COMPARISONS = {
    "=": operator.eq,
    "\\=": lambda a, b: (a < b) | (a > b),  # false where either is unknown
    ">": operator.gt,
    "<": operator.lt,
    "=<": operator.le,
    "+1": lambda a, b: a == b + 1,
    "-1": lambda a, b: a == b - 1,
}


class Index:
    """Evaluates conditions on some graphs, exactly. `derive` adds attributes of the root after their own.

    A set of objects is a mask or, where many are combined, a row of words with a bit for each object.
    """

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.roots = graphs.starts[:-1]
        self.derived: list[np.ndarray] = []
        self._passing: dict[tuple, np.ndarray] = {}
        self._pairs: dict[Step, tuple[np.ndarray, np.ndarray]] = {}
        self._sets: dict[tuple, np.ndarray] = {}
        self._linked_sets: dict[tuple, np.ndarray] = {}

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
            self._passing[kind, tests] = self._tested(tests[0]) if tests else self.graphs.kinds == kind
        return self._passing[kind, tests]

    def _tested(self, test: Test) -> np.ndarray:
        attribute, sign, value, other = test
        return _COMPARISONS[sign](self.values(attribute), value if other == NONE else self.values(other))

    def pairs(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        """The sources and targets of a step, without repeats."""
        if step not in self._pairs:
            if step.attribute != NONE:
                sources, targets = self.pairs(step._replace(attribute=NONE, operator=""))
                values = self.values(step.attribute)
                kept = _COMPARISONS[step.operator](values[targets], values[sources])
                self._pairs[step] = sources[kept], targets[kept]
            else:
                self._pairs[step] = self._linked(step) if step.links else self._all_pairs(step)
        return self._pairs[step]

    def _linked(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        sources, targets, labels = self.graphs.links
        kept = np.isin(labels, step.links, kind="table") if step.links[1:] else labels == step.links[0]
        ends = sources[kept], targets[kept]
        ways = {1: [ends], -1: [ends[::-1]], 0: [ends, ends[::-1]]}[step.direction]
        codes = np.concatenate([first << 32 | second for first, second in ways])
        if not (codes[1:] > codes[:-1]).all():
            codes.sort()
            codes = codes[np.append(True, codes[1:] > codes[:-1])]
        return codes >> 32, codes & 0xFFFFFFFF

    def _all_pairs(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        sources, targets = (np.flatnonzero(self.passing(kind)) for kind in (step.source, step.target))
        if step.among:
            targets = targets[(self.graphs.values[list(step.among)] == 1).any(0)[targets]]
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

    def passing_set(self, kind: int, tests: tuple[Test, ...]) -> np.ndarray:
        if len(tests) > 1:
            return self.passing_set(kind, tests[:1]) & self.passing_set(kind, tests[1:])
        if (kind, tests) not in self._sets:
            self._sets[kind, tests] = as_set(self._tested(tests[0]) if tests else self.passing(kind))
        return self._sets[kind, tests]

    def passing_sets(self, kind: int, conditions: Iterable[tuple[Test, ...]]) -> np.ndarray:
        sets = [self.passing_set(kind, tests) for tests in conditions]
        return np.array(sets, np.uint64).reshape(-1, len(self.graphs.kinds) // 64 + 1)

    def linked_sets(self, step: Step, conditions: Sequence[tuple[Test, ...]]) -> np.ndarray:
        """By condition and by each of the DEGREES: the objects with that many neighbours, or more, that meet it."""
        found = by_neighbours(*self.pairs(step), self.passing_sets(step.target, conditions))
        self._linked_sets |= {(step, beyond): sets for beyond, sets in zip(conditions, found)}
        return found

    def summarise(self, summaries: Sequence[Summary]) -> np.ndarray:
        """A row for each summary, and a column for each example."""
        missing: dict[Step, dict[tuple[Test, ...], None]] = {}
        for each in summaries:
            if each.step is not None and (each.step, each.beyond) not in self._linked_sets:
                missing.setdefault(each.step, {})[each.beyond] = None
        for link, conditions in missing.items():
            self.linked_sets(link, list(conditions))
        table = np.empty((len(summaries), len(self.graphs)))
        rows, sets, linked = [], [], []
        for row, (function, kind, tests, attribute, step, beyond, degree) in enumerate(summaries):
            if function == "count":
                rows.append(row)
                sets.append(self.passing_set(kind, tests))
                linked.append(sets[-1] if step is None else self._linked_sets[step, beyond][degree - 1])
            else:
                table[row] = self.reduce(function, attribute, self.passing(kind, tests))
        if rows:
            table[rows] = self._sizes(np.array(sets) & np.array(linked))
        return table

    def _sizes(self, sets: np.ndarray) -> np.ndarray:
        """How many objects of each set each example has."""
        word, bit = np.divmod(self.graphs.starts, 64)
        through = np.bitwise_count(sets).cumsum(1, dtype=np.int32)[:, word]
        return np.diff(through - np.bitwise_count(sets[:, word] >> bit.astype(np.uint64)))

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

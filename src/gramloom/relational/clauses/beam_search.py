"""Top-down beam search for short clauses, as in CN2, scored by minimum description length (MDL).

A clause is worth its information gain, less the nats that it takes to state its literals.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gramloom.relational.clauses.language import Group, Language, between
from gramloom.relational.clauses.object_sets import transpose
from gramloom.relational.clauses.patterns import ANYTHING, NONE, Pattern, Test, refined, with_tests
from gramloom.relational.clauses.refinements import (
    COVERED,
    GAIN,
    LABEL,
    STEP,
    TEST,
    WORTH,
    Moves,
    best_refinements,
    by_source,
    count_refinements,
)

MOST_LITERALS = 7  # a longer clause is no explanation
# Literals overlap, so choosing among n of them overfits by less than log n.
_COST_SCALE = 0.7
_USUAL_COST = 3.0  # in nats, of a literal that this search would not have proposed
_MOST_SPLITS = 12  # clauses in the decision tree; each takes a search of its own
_FEW_STEPS = 12  # with no more steps from a kind than this, the search looks one step ahead for free

# Scores clauses from the examples of each class that they cover, which lie along the last axis.
Merit = Callable[[np.ndarray], np.ndarray]


class Found(NamedTuple):
    """`worth` is the clause's merit less its `cost`."""

    worth: float
    cost: float
    pattern: Pattern
    label: int = NONE


_Option = tuple[Found, int, list[float]]  # a clause, one of its variables, and a row of `best_refinements`


class Search:
    """`derived` has more tests on the example itself, each group with the cost of what it stands for.

    Only clauses that are `allowed` are found.
    """

    def __init__(
        self,
        language: Language,
        derived: list[tuple[Group, float]],
        width: int,
        allowed: Callable[[Pattern], bool] = lambda _: True,
    ) -> None:
        self.index, self.width, self._allowed = language.index, width, allowed
        self.steps = language.steps
        self.tests: list[list[Test | None]] = []
        self.costs: dict[tuple | None, float] = {None: 0.0}
        groups, surcharges = [], dict(language.vocabulary.bias.surcharges)
        for kind, own in enumerate(language.groups):
            priced = [(group, surcharges.get(group[0].attribute, 0.0)) for group in own]
            if kind == 0:
                priced += derived
            self.tests.append([None, *(test for group, _ in priced for test in group)])
            groups.append([0, *(n for n, (group, _) in enumerate(priced, 1) for _ in group)])
            for group, extra in priced:
                first = group[0]
                choice = math.log((len(priced) + 1) * len(group)) + _is_negative(first, language)
                self.costs |= dict.fromkeys(group, _COST_SCALE * (choice + (first.other != NONE)) + extra)
        for step in self.steps:
            alike = [s for s in self.steps if s.source == step.source and s.attribute <= step.attribute]
            either = bool(step.links) and step.direction == 0
            self.costs[step] = _COST_SCALE * (
                math.log(1 + len(alike)) + 0.1 * either + (step.attribute != NONE)
            )
        self.steps_from = [[s for s in self.steps if s.source == kind] for kind in range(len(groups))]
        self.moves = self._build_moves(groups)
        self._sorts = [
            refined(ANYTHING, 0, step, test)
            for step in self.steps_from[0]
            for test in language.equalities(step.target)
            if test.attribute == language.vocabulary.bias.sort
        ]
        self._xlogx = np.arange(len(self.index.graphs) + 1.0)
        self._xlogx[1:] *= np.log(self._xlogx[1:])

    def _build_moves(self, groups: list[list[int]]) -> list[Moves]:
        index, size = self.index, len(self.index.graphs.kinds)
        words = (max(map(len, self.tests)) + 63) // 64
        passes = np.zeros((size, words), np.uint64)
        for kind, tests in enumerate(self.tests):
            transpose(index.passing_sets(kind, [(test,) if test else () for test in tests]), passes)
        found = []
        for kind, steps in enumerate(self.steps_from):
            own = np.flatnonzero(index.passing(kind))
            pairs = [(own, own), *map(index.pairs, steps)]
            ends = [kind, *(step.target for step in steps)]
            widths = np.array([len(self.tests[end]) for end in ends])
            costs = np.zeros((len(ends), widths.max()))
            grouped = np.zeros(costs.shape, np.int64)
            for n, (end, step) in enumerate(zip(ends, [None, *steps])):
                costs[n, : widths[n]] = [self.costs[step] + self.costs[test] for test in self.tests[end]]
                grouped[n, : widths[n]] = groups[end]
            found.append(Moves(*by_source(pairs, size), passes, widths, costs, grouped))
        return found

    def split(self, classes: np.ndarray) -> list[Found]:
        """The clauses of a decision tree, grown for as long as a clause gains more than it costs."""
        found: list[Found] = []
        pending = [classes]
        for part in pending:
            if len(found) < _MOST_SPLITS and (best := self.best(part)).worth > 0:
                found.append(best)
                covered = self.index.covers(best.pattern)
                pending += [np.where(covered, part, NONE), np.where(covered, NONE, part)]
        return found

    def best(
        self,
        classes: np.ndarray,
        wanted: int = NONE,
        kept: int = NONE,
        merit: Merit | None = None,
        known: Sequence[Pattern] = (),
    ) -> Found:
        """The best clause among the examples whose class is not negative.

        It must favour class `wanted` and cover example `kept`, where these are given. Information gain steers
        the search, and `merit`, if given, picks the result. `known` clauses join the first beam.
        """
        count = max(int(classes.max()), wanted, 0) + 1
        classes = classes.copy()
        if kept != NONE:
            classes[kept] = count
        totals = np.bincount(classes[classes >= 0], minlength=count + 1)
        best = Found(0.0 if merit is None else float(merit(totals[:-1])), 0.0, ANYTHING)
        most = float(self._gain(np.diag(totals[:-1]), totals[:-1]).max(initial=0))
        beam, misses = [Found(0.0, 0.0, ANYTHING)], 0
        seen: set[tuple] = set()
        for start in map(self._priced, filter(self._allowed, [*known, *self._sorts])):
            beam.append(start)
            covered = classes[self.index.covers(start.pattern) & (classes >= 0)]
            inside = np.bincount(covered, minlength=count + 1)
            if merit is not None and (worth := float(merit(inside[:-1])) - start.cost) > best.worth:
                best = start._replace(worth=worth)
        for length in range(MOST_LITERALS):
            beam = [each for each in beam if merit or most - each.cost - _COST_SCALE > best.worth]
            sites, tops, before = [], [], best
            for parent, at, counts, rows in self._refinements(beam, classes, totals, wanted):
                if merit is not None:
                    steps, tests = rows[:, [STEP, TEST]].T.astype(int)
                    worths = merit(counts[steps, tests, :-1]) - (rows[:, GAIN] - rows[:, WORTH]) - parent.cost
                    while worths[n := worths.argmax()] > best.worth:
                        if self._allowed((child := self._child(parent, at, rows[n].tolist())).pattern):
                            best = child._replace(worth=worths[n])
                        worths[n] = -np.inf
                sites.append((parent, at))
                tops.append(rows[np.argsort(-rows[:, WORTH], kind="stable")[: 4 * self.width]])
            width = self.width * (1 if length else 3)
            beam = self._next_beam(_best_first(sites, tops), seen, width, 1 if wanted >= 0 else count)
            if merit is None and beam and beam[0].worth > best.worth:
                best = beam[0]
            misses = misses + 1 if best is before else 0
            if misses >= (2 if best.pattern is not ANYTHING else 3) + (merit is not None):
                break
        return self._pruned(best, classes, totals, merit or (lambda inside: self._gain(inside, totals[:-1])))

    def _priced(self, pattern: Pattern) -> Found:
        """A clause from another search, whose literals this one may lack."""
        parts = [part for node in pattern for part in (node.step, *node.tests)]
        for part in parts:
            self.costs.setdefault(part, _USUAL_COST if part != ANYTHING[0].step else 0.0)
        return Found(0.0, sum(self.costs[part] for part in parts), pattern)

    def _gain(self, inside: np.ndarray, totals: np.ndarray) -> np.ndarray:
        def entropy(counts: np.ndarray) -> np.ndarray:
            return self._xlogx[counts.sum(-1)] - self._xlogx[counts].sum(-1)

        return entropy(totals) - entropy(inside) - entropy(totals - inside)

    def _refinements(
        self, beam: list[Found], classes: np.ndarray, totals: np.ndarray, wanted: int
    ) -> Iterator[tuple[Found, int, np.ndarray, np.ndarray]]:
        """Each variable of each clause in the beam, with its counts and its best refinements."""
        index = self.index
        for rank, parent in enumerate(beam):
            bindings = index.bindings(parent.pattern)
            covered = np.where(bindings[0][index.roots], classes, NONE)
            before = int(np.count_nonzero((covered >= 0) & (covered < len(totals) - 1)))
            sites = [(parent, at, members, before) for at, members in enumerate(bindings)]
            for at, node in enumerate(parent.pattern):
                steps = self.steps_from[node.step.target]
                if at == 0 or rank > self.width // 4 or len(steps) > _FEW_STEPS:
                    continue
                for step in (step for step in steps if step.attribute == NONE):
                    sources, targets = index.pairs(step)
                    further = Found(
                        0.0, parent.cost + self.costs[step], refined(parent.pattern, at, step, None)
                    )
                    sites.append((further, len(bindings), index.mask(targets[bindings[at][sources]]), before))
            for site, at, members, unchanged in sites:
                moves = self.moves[site.pattern[at].step.target]
                counts = np.zeros((*moves.costs.shape, len(totals)), np.int32)
                count_refinements(moves, members, index.graphs.starts, covered, counts)
                unchanged = NONE if site.pattern is ANYTHING else unchanged
                if len(rows := best_refinements(moves, counts, totals, unchanged, wanted, self._xlogx)):
                    yield site, at, counts, rows

    def _child(self, parent: Found, at: int, row: list[float]) -> Found:
        kind = parent.pattern[at].step.target
        step = self.steps_from[kind][int(row[STEP]) - 1] if row[STEP] else None
        pattern = refined(parent.pattern, at, step, self.tests[step.target if step else kind][int(row[TEST])])
        return Found(row[WORTH] - parent.cost, parent.cost + row[GAIN] - row[WORTH], pattern, int(row[LABEL]))

    def _next_beam(self, options: Iterator[_Option], seen: set, width: int, classes: int) -> list[Found]:
        """The best new clauses, with room kept for each class."""
        beam: list[Found] = []
        room = [max(2, width // min(classes, 2))] * classes
        for parent, at, row in options:
            label = int(row[LABEL]) if classes > 1 else 0
            if room[label]:
                child = self._child(parent, at, row)
                # Clauses with the same tests and the same coverage are nearly always one clause in two orders.
                tests = frozenset(test for node in child.pattern for test in node.tests)
                key = tests, row[COVERED], round(row[GAIN], 6)
                if key not in seen and self._allowed(child.pattern):
                    seen.add(key)
                    beam.append(child)
                    room[label] -= 1
                    if len(beam) == width:
                        break
        return beam

    def _pruned(self, found: Found, classes: np.ndarray, totals: np.ndarray, merit: Merit) -> Found:
        """With each threshold moved to its best place, and without the literals that do not pay."""
        if found.pattern is ANYTHING:
            return found
        table = np.eye(len(totals) + 1, dtype=np.int64)[classes][:, :-1]
        pattern, cost = found.pattern, found.cost

        def scored(candidate: Pattern) -> float:
            return float(merit(table[self.index.covers(candidate)].sum(0)[:-1]))

        for at, node in [*enumerate(pattern)] * 2:
            for n in range(len(node.tests)):
                pattern = self._moved(pattern, at, n, table, merit)
        score = scored(pattern)
        while shorter := [
            (own + saved, own, saved, candidate)
            for candidate, saved in self._shortenings(pattern)
            if (own := scored(candidate)) + saved >= score and self._allowed(candidate)
        ]:
            _, score, saved, pattern = max(shorter)
            cost -= saved
        return Found(score - cost, cost, self._with_arguments_named(pattern), found.label)

    def _with_arguments_named(self, pattern: Pattern) -> Pattern:
        """Where a variable may be any of the target's arguments but only one will do, say which."""
        for at, node in enumerate(pattern):
            if len(node.step.among) > 1 and all(test.attribute not in node.step.among for test in node.tests):
                covered = self.index.covers(pattern)
                named = (refined(pattern, at, None, Test(flag, "=", 1.0)) for flag in node.step.among)
                pattern = next(
                    (each for each in named if (self.index.covers(each) == covered).all()), pattern
                )
        return pattern

    def _moved(self, pattern: Pattern, at: int, n: int, table: np.ndarray, merit: Merit) -> Pattern:
        tests = pattern[at].tests
        test, others = tests[n], tests[:n] + tests[n + 1 :]
        if test.operator not in (">", "=<") or test.other != NONE:
            return pattern
        above = test.operator == ">"
        members = self.index.bindings(with_tests(pattern, at, others))[at]
        values = self.index.reduce("max" if above else "min", test.attribute, members)
        order = np.flatnonzero(~np.isnan(values) & table.any(1))
        order = order[np.argsort(-values[order] if above else values[order], kind="stable")]
        inside, values = table[order].cumsum(0), values[order]
        cuts = np.flatnonzero((values[1:] != values[:-1]) & (inside[:-1, -1] == table[:, -1].sum()))
        if not len(cuts):
            return pattern
        cut = cuts[merit(inside[cuts, :-1]).argmax()]
        moved = test._replace(value=between(*sorted(values[cut : cut + 2].tolist())))
        if merit(inside[cut, :-1]) < merit(table[self.index.covers(pattern)].sum(0)[:-1]):
            return pattern
        self.costs.setdefault(moved, self.costs[test])
        return with_tests(pattern, at, (*others, moved))

    def _shortenings(self, pattern: Pattern) -> Iterator[tuple[Pattern, float]]:
        """The pattern without one test or one last node, and the cost that this saves."""
        parents = {node.parent for node in pattern}
        for at, node in enumerate(pattern):
            for n, test in enumerate(node.tests):
                yield with_tests(pattern, at, node.tests[:n] + node.tests[n + 1 :]), self.costs[test]
            if at and at not in parents:
                rest = (each._replace(parent=each.parent - (each.parent > at)) for each in pattern[at + 1 :])
                yield (*pattern[:at], *rest), sum(self.costs[each] for each in (node.step, *node.tests))


def _is_negative(test: Test, language: Language) -> bool:
    attributes = language.vocabulary.attributes
    is_flag = test.attribute < len(attributes) and attributes[test.attribute].form == "flag"
    return test.operator == "\\=" or (is_flag and test.operator == "=" and not test.value)


def _best_first(sites: list[tuple[Found, int]], tops: list[np.ndarray]) -> Iterator[_Option]:
    """`tops` has the rows of each site's refinements."""
    if sites:
        rows, owners = np.concatenate(tops), np.repeat(np.arange(len(tops)), list(map(len, tops)))
        costs = np.array([parent.cost for parent, _ in sites])[owners]
        for n in np.argsort(costs - rows[:, WORTH], kind="stable"):
            yield *sites[owners[n]], rows[n].tolist()

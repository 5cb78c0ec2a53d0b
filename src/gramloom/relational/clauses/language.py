"""The language bias: the tests and steps that clauses may use, found from the examples without their labels."""

import math
from itertools import combinations
from zlib import crc32

import numpy as np

from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.patterns import NONE, Step, Test
from gramloom.relational.data.vocabulary import HEAD, Vocabulary

# for one number, and for all; pruning then moves each to its best place
_MOST_THRESHOLDS, _THRESHOLDS_IN_ALL = 12, 2000
_MOST_CATEGORIES = 128  # the commonest of an attribute; rarer ones could not pay for a literal
_MOST_CODES = 48  # whole numbers with no more values than this may be codes, so equality is tried
_MOST_COMPARED = 8  # attributes of one kind that are compared with each other, or between two objects
_MOST_PAIRED = 16  # objects of a kind in an example, on average, for unlinked pairs to be tried
_RARE = 0.03  # a step that fewer examples than this share can take is not tried

Group = list[Test]  # alternatives, such as the thresholds on one attribute, of which a clause needs the best


def between(low: float, high: float) -> float:
    """A number with few digits from `low` up to, but not including, `high`."""
    if low.is_integer() and high.is_integer():
        return (low + high) // 2
    middle, gap = low / 2 + high / 2, high - low
    coarse = -math.floor(math.log10(gap)) if math.isfinite(gap) else 0
    for digits in range(coarse - 1, coarse + 3):
        if low + gap / 4 <= (rounded := round(middle, digits)) <= high - gap / 4 and rounded < high:
            return rounded
    return low


def thresholds(values: np.ndarray, count: int) -> list[float]:
    """At most `count` cuts among the known values, evenly spread by rank, and one below zero."""
    known = np.sort(values[~np.isnan(values)])
    changes = np.flatnonzero(known[1:] > known[:-1])
    if len(changes) > count:
        wanted = np.searchsorted(changes, np.arange(1, count + 1) * len(known) / (count + 1))
        signs = np.flatnonzero((known[changes] < 0) & (known[changes + 1] >= 0))
        changes = changes[sorted({*np.minimum(wanted, len(changes) - 1).tolist(), *signs.tolist()})]
    return [between(low, high) for low, high in zip(known[changes].tolist(), known[changes + 1].tolist())]


def threshold_groups(attribute: int, values: np.ndarray, count: int = _MOST_THRESHOLDS) -> list[Group]:
    cuts = thresholds(values, count)
    return [[Test(attribute, sign, cut) for cut in cuts] for sign in (">", "=<") if cuts]


class Language:
    """`groups[kind]` holds the tests on that kind. `links` are the plain steps along links, among `steps`."""

    def __init__(self, index: Index, vocabulary: Vocabulary) -> None:
        self.index, self.vocabulary = index, vocabulary
        self.attributes: list[list[int]] = [[] for _ in vocabulary.kinds]  # those that vary, by kind
        self._common: dict[int, list[float]] = {}  # the values worth testing for equality
        self._whole: set[int] = set()
        for n, attribute in enumerate(vocabulary.attributes):
            values = index.values(n)
            found, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            kind = vocabulary.kinds.index(attribute.kind)
            if len(found) > 1 or 0 < counts.sum() < np.count_nonzero(index.passing(kind)):
                self.attributes[kind].append(n)
                if attribute.form == "number" and (found == found.round()).all():
                    self._whole.add(n)
                if attribute.form != "number" or (n in self._whole and 2 < len(found) <= _MOST_CODES):
                    order = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
                    self._common[n] = found[order][counts[order] > 1].tolist()
        self.groups = [self._groups(attributes) for attributes in self.attributes]
        self.links = self._link_steps()
        # In a network, a clause starts from the target's arguments. Where an example's surroundings end is no fact.
        self._heads = tuple(n for n, each in enumerate(vocabulary.attributes) if each.relation == HEAD)
        parts = [Step(0, kind, among=self._heads) for kind in range(1, len(vocabulary.kinds))]
        self.steps = self._distinct([*parts, *self.links, *self._constraint_steps()])

    def numbers(self, attributes: list[int]) -> list[int]:
        return [n for n in attributes if self.vocabulary.attributes[n].form == "number"]

    def equalities(self, kind: int) -> list[Test]:
        """The tests that name a category, or say that a flag is set."""
        forms = self.vocabulary.attributes
        return [
            Test(n, "=", value)
            for n in self.attributes[kind]
            for value in self._common.get(n, ())
            if value or forms[n].form != "flag"
        ]

    def _groups(self, attributes: list[int]) -> list[Group]:
        numbers, groups = self.numbers(attributes), []
        for n in attributes:
            common = self._common.get(n, [])
            groups += [[Test(n, "=", value)] for value in common]
            if self.vocabulary.attributes[n].form == "category" and 2 < len(common) <= _MOST_COMPARED:
                groups.append([Test(n, "\\=", value) for value in common])
        for n in numbers:
            count = max(2, min(_MOST_THRESHOLDS, _THRESHOLDS_IN_ALL // len(numbers)))
            groups += threshold_groups(n, self.index.values(n), count)
        compared = self._comparable(numbers)
        if len(compared) > _MOST_COMPARED:
            return groups
        for first, second in combinations(compared, 2):
            signs = (">", "=<", "=") if {first, second} <= self._whole else (">", "=<")
            groups.append([Test(first, sign, other=second) for sign in signs])
        return groups

    def _link_steps(self) -> list[Step]:
        graphs, links = self.index.graphs, self.vocabulary.links
        instances = np.full(len(links), NONE)
        instances[graphs.links[2]] = np.arange(graphs.links.shape[1])
        labels = np.flatnonzero(instances != NONE)
        ends = dict(zip(labels.tolist(), graphs.kinds[graphs.links[:2, instances[labels]]].T.tolist()))
        families = {
            tuple(m for m, other in enumerate(links) if other[::2] == links[n][::2]): ends[n] for n in ends
        }
        steps = []
        for chosen, (source, target) in (families | {(n,): end for n, end in ends.items()}).items():
            link = links[chosen[0]]
            ways = [Step(source, target, chosen, 1), Step(target, source, chosen, -1)]
            ways = [step for step in ways if self.vocabulary.may_follow(link, step.direction)]
            if source == target and len(ways) == 2 and link.relation not in self.vocabulary.directed:
                steps.append(Step(source, target, chosen, 0))
            steps += ways
        return self._distinct(steps)

    def _constraint_steps(self) -> list[Step]:
        """Steps to an object whose value is the same, greater, or greater by one."""
        bases = [s for s in self.links if s.source == s.target and not self._labelled(s)]
        for kind in range(1, len(self.attributes)):
            counts = np.bincount(self.index.graphs.owners[self.index.passing(kind)], minlength=1)
            if (counts**2).sum() <= _MOST_PAIRED**2 * len(self.index.graphs):
                bases.append(Step(kind, kind, among=self._heads))
        steps = []
        for base in bases:
            compared = [
                n for n in self.attributes[base.source] if self.vocabulary.attributes[n].form != "flag"
            ]
            for n in self._comparable(compared)[:_MOST_COMPARED]:
                signs = ["=", ">", "<"] if self.numbers([n]) else ["=", "\\="] if base.links else ["="]
                if n in self._whole and not base.links:
                    signs += ["+1", "-1"]
                steps += [base._replace(attribute=n, operator=sign) for sign in signs]
        return steps

    def _comparable(self, attributes: list[int]) -> list[int]:
        allowed = self.vocabulary.comparable
        return [n for n in attributes if allowed is None or n in allowed]

    def _labelled(self, step: Step) -> bool:
        """Whether the step keeps to some of its relation's links."""
        links = self.vocabulary.links
        return sum(link[::2] == links[step.links[0]][::2] for link in links) > len(step.links)

    def _distinct(self, steps: list[Step]) -> list[Step]:
        """Those that enough examples can take. Of two that join the same objects, the plainer."""
        found: dict[tuple[int, int, int], Step] = {}
        for step in steps:
            sources, targets = self.index.pairs(step)
            takers = np.count_nonzero(np.diff(self.index.graphs.owners[sources], prepend=-1))
            if takers > min(_RARE * len(self.index.graphs), 10):
                key = len(sources), crc32(sources.data), crc32(targets.data)
                if key not in found or (
                    (found[key].direction, *found[key][:3]) == (0, *step[:3]) and step.attribute < 0
                ):
                    found[key] = step
        return list(found.values())

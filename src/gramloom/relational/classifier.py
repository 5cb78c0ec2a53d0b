"""Learning and classifying on graphs: up to three views of the examples vote, each as far as it has earned."""

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.relational.graphs import Graphs
from gramloom.relational.language import Group, Language, threshold_groups
from gramloom.relational.patterns import NONE, Index, Pattern, Summary
from gramloom.relational.search import Search
from gramloom.relational.summaries import choose_summaries
from gramloom.relational.views import MOST_STEPS, Focus, MatchingView, TableView
from gramloom.relational.vocabulary import HEAD, Vocabulary
from gramloom.relational.voters import Record, Voter
from gramloom.runtime.seeds import generator
from gramloom.runtime.threads import Threads

VIEWS = ("matchings", "summaries", "clauses")
MOST_SEARCHED = 3000  # examples that clauses are sought in
MOST_VOTERS = 1000  # examples that serve as seeds and counter-examples
MOST_MATCHED = 300  # the same, where each pair needs matchings
MOST_SEED_OBJECTS = 64
_FOCUSED_OBJECTS, _FOCUSED_SEEDS = 5, 64
_SEARCHED_OBJECTS = 100_000
_COUNTS_IN_CLAUSES = 8
_TEMPER = 4.0  # nats by which a view must trail to lose a factor of e in weight
_NEGLIGIBLE = 0.02
_BATCH = 2000


@dataclass(frozen=True)
class Settings:
    """`eta` matchings are sampled for each seed, and `k` for each example to classify.

    A neighbour meets at least `m` selectors in all but `epsilon` of a seed's disjunctions: a share if below 1,
    or else a number. Where these are None they are chosen inside the training data.
    """

    eta: int = 300
    k: int = 3
    epsilon: float | None = None
    m: int | None = None
    views: tuple[str, ...] = VIEWS
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value, most in [("eta", self.eta, 10**6), ("K", self.k, 1000), ("M", self.m, 30_000)]:
            if (value is not None or name != "M") and not (
                isinstance(value, numbers.Integral) and 0 < value <= most
            ):
                raise GramloomError(f"{name} is {value}; give a whole number from 1 to {most:,}")
        if self.epsilon is not None and not 0 <= self.epsilon < np.inf:
            raise GramloomError(
                f"epsilon is {self.epsilon}; give a share from 0 to 1, or a count of 1 or more"
            )
        if not self.views or not set(self.views) <= set(VIEWS):
            raise GramloomError(f"the views are {self.views}; choose from {', '.join(VIEWS)}")


@dataclass(frozen=True)
class Learned:
    """All that training finds. A view's `cost` is that of the clauses that it was built from, in nats."""

    summaries: tuple[Summary, ...]
    counted: tuple[Summary, ...]  # those that clauses may test, as the attributes after the vocabulary's
    clauses: tuple[Pattern, ...]
    focus: Focus
    costs: dict[str, float]
    records: dict[str, Record]


class Verdicts(NamedTuple):
    """`shares` is by example and class. `grids` has each view's verdicts by M, epsilon and example."""

    shares: np.ndarray
    unclassified: np.ndarray
    grids: dict[str, np.ndarray]


class Classifier:
    """`classes` numbers each training example's class from 0. Without `learned`, this trains."""

    def __init__(
        self,
        graphs: Graphs,
        classes: np.ndarray,
        vocabulary: Vocabulary,
        settings: Settings,
        threads: Threads | None = None,
        learned: Learned | None = None,
    ) -> None:
        self.graphs, self.classes, self.vocabulary, self.settings = graphs, classes, vocabulary, settings
        self.prior = np.bincount(classes) / len(classes)
        self._indices: dict[int, Index] = {}
        self.learned = learned or self._find_features()
        self.voters: dict[str, Voter] = {}
        self.members: dict[str, np.ndarray] = {}
        for name in self.learned.costs:
            self._add_voter(name)
        for name, voter in self.voters.items() if learned is None else ():
            seeds = np.arange(len(voter.classes))
            if name == "matchings" and self.settings.views != ("matchings",):
                seeds = _spread(voter.classes, _FOCUSED_SEEDS, settings.seed)
            self.learned.records[name] = voter.train(seeds, threads or Threads(1))
        self._indices.clear()

    def sample(self, most: int) -> np.ndarray:
        """Up to `most` training examples, and fewer if they are very large."""
        fitting = _SEARCHED_OBJECTS * len(self.graphs) // len(self.graphs.kinds)
        return _spread(self.classes, min(most, max(fitting, 50)), self.settings.seed)

    def index(self, graphs: Graphs) -> Index:
        index = Index(graphs)
        for summary in self.learned.counted:
            index.derive(index.summarise(summary))
        return index

    def _find_features(self) -> Learned:
        members = self.sample(MOST_SEARCHED)
        index, classes, views = Index(self.graphs.take(members)), self.classes[members], self.settings.views
        language = Language(index, self.vocabulary)
        summaries = choose_summaries(language) if views != ("matchings",) else {}
        counted = _telling(summaries, classes, self.vocabulary) if "clauses" in views else []
        derived = [
            each for summary in counted for each in priced(summary, index.derive(summaries[summary]), index)
        ]
        found = Search(language, derived, beam_width(language)).split(classes) if "clauses" in views else []
        clauses, cost = tuple(each.pattern for each in found), sum(each.cost for each in found)
        costs = {"matchings": 0.8 * cost, "summaries": 0.0, "clauses": 1.6 * cost}
        focus = _focus(language, clauses)
        plain_table = len(self.vocabulary.kinds) == 1
        idle = {"clauses": not clauses, "matchings": plain_table and not clauses and "summaries" in views}
        costs = {name: costs[name] for name in VIEWS if name in views and not idle.get(name)} or {
            "summaries": 0.0
        }
        self._indices[len(members)] = index
        return Learned(tuple(summaries), tuple(counted), clauses, focus, costs, {})

    def _add_voter(self, name: str) -> None:
        learned, settings = self.learned, self.settings
        members = self.sample(
            MOST_MATCHED if name == "matchings" and not self._is_table(name) else MOST_VOTERS
        )
        if len(members) not in self._indices:
            self._indices[len(members)] = self.index(self.graphs.take(members))
        index = self._indices[len(members)]
        view: TableView | MatchingView
        if self._is_table(name):
            view = TableView(*self._table(name, index))
        else:
            favoured = np.zeros(len(index.graphs.kinds), bool)
            for mask in (mask for clause in learned.clauses for mask in index.bindings(clause)):
                favoured |= mask
            kinds = {node.step.target for clause in learned.clauses for node in clause} - {0}
            usable = np.isin(index.graphs.kinds, list(kinds)) if kinds else index.graphs.kinds > 0
            most = MOST_SEED_OBJECTS if settings.views == ("matchings",) else _FOCUSED_OBJECTS
            view = MatchingView(
                index, learned.focus, usable, favoured, most, settings.eta, settings.k, settings.seed
            )
        self.members[name], self.voters[name] = members, Voter(view, self.classes[members], self.prior)

    def _is_table(self, name: str) -> bool:
        return name != "matchings" or len(self.vocabulary.kinds) == 1

    def _table(self, name: str, index: Index) -> tuple[np.ndarray, np.ndarray]:
        """A view's columns, and which are numeric."""
        learned, attributes = self.learned, self.vocabulary.attributes
        columns: list[tuple[np.ndarray, bool]]
        if name == "clauses":
            columns = [(index.covers(clause), False) for clause in learned.clauses]
        else:
            own = (
                learned.focus.attributes
                if name == "matchings"
                else [n for n, a in enumerate(attributes) if not a.kind]
            )
            columns = [(index.values(n)[index.roots], attributes[n].form == "number") for n in own]
            columns += [(index.summarise(summary), True) for summary in learned.summaries]
        table = np.array([values for values, _ in columns], np.float64).reshape(-1, len(index.graphs))
        return table, np.array([numeric for _, numeric in columns], bool)

    def encode(self, name: str, index: Index) -> Any:
        view = self.voters[name].view
        return view.encode(self._table(name, index)[0]) if isinstance(view, TableView) else view.encode(index)

    def weights(self) -> dict[str, float]:
        """Each view's say, from its loss on the training examples and what it cost to describe."""
        records, size = self.learned.records, len(self.sample(MOST_SEARCHED))
        losses = np.array(
            [r.loss * size / len(self.members[n]) + self.learned.costs[n] for n, r in records.items()]
        )
        weights = np.exp((losses.min() - losses) / max(_TEMPER, 0.1 * losses.min()))
        weights[weights < _NEGLIGIBLE] = 0
        return dict(zip(records, (weights / weights.sum()).tolist()))

    def classify(
        self, graphs: Graphs, settings: Settings, threads: Threads, every_view: bool = False
    ) -> Verdicts:
        """Only `epsilon` and `m` of the settings count. `every_view` polls even those with no say, for `grids`."""
        shares, voted = np.zeros((len(graphs), len(self.prior))), np.zeros(len(graphs), bool)
        grids: dict[str, list[np.ndarray]] = {}
        for start in range(0, len(graphs), _BATCH):
            batch = np.arange(start, min(start + _BATCH, len(graphs)))
            index = self.index(graphs.take(batch))
            for name, weight in self.weights().items():
                if weight or every_view:
                    record = self.learned.records[name]
                    grid, say = record.committee(settings.epsilon, settings.m)
                    found, heard = self.voters[name].poll(
                        record, self.encode(name, index), len(batch), grid, threads
                    )
                    shares[batch] += weight * np.tensordot(say, found, 2)
                    voted[batch] |= heard[say > 0].any(0) & (weight > 0)
                    grids.setdefault(name, []).append(found.argmax(-1))
        return Verdicts(shares, ~voted, {name: np.concatenate(each, -1) for name, each in grids.items()})

    def neighbours(self, graph: Graphs, settings: Settings) -> np.ndarray:
        """Each training example's part in the vote on one example."""
        shares, index = np.zeros(len(self.classes)), self.index(graph)
        for name, weight in self.weights().items():
            if weight:
                record = self.learned.records[name]
                committee = record.committee(settings.epsilon, settings.m)
                parts = self.voters[name].weights(record, self.encode(name, index), *committee)
                shares[self.members[name][record.seeds]] += weight * parts
        return shares


def beam_width(language: Language) -> int:
    """Wider with more examples, which can bear out longer clauses, and where few steps make it cheap."""
    return 16 if len(language.steps) <= 16 or len(language.index.graphs) > 250 else 4


def priced(summary: Summary, attribute: int, index: Index) -> list[tuple[Group, float]]:
    """The tests on a summary, with their extra cost. Whether a count is zero is for a plain clause to say."""
    values = index.values(attribute)
    groups = threshold_groups(attribute, np.maximum(values, 1) if summary.function == "count" else values)
    return [(group, _summary_cost(summary)) for group in groups]


def _summary_cost(summary: Summary) -> float:
    return 2.0 + 2.0 * (len(summary.tests) + len(summary.beyond) + (summary.step is not None))


def _spread(classes: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Up to `most` examples, in order, with classes as even as their sizes allow."""
    if len(classes) <= most:
        return np.arange(len(classes))
    order = generator(seed, 0, 0).permutation(len(classes))
    turns = np.empty(len(classes))
    for label, size in enumerate(np.bincount(classes)):
        turns[order[classes[order] == label]] = np.arange(size) / np.sqrt(max(size, 1))
    return np.sort(np.argsort(turns, kind="stable")[:most])


def _telling(
    summaries: dict[Summary, np.ndarray], classes: np.ndarray, vocabulary: Vocabulary
) -> list[Summary]:
    """The few counts and totals whose ranks differ most between the classes."""
    usable = [s for s in summaries if s.degree == 1 and s.function in ("count", "sum", "mean")]
    usable = [
        s
        for s in usable
        if all(vocabulary.attributes[t.attribute].relation != HEAD for t in s.tests + s.beyond)
    ]
    if not usable:
        return []
    table = np.nan_to_num(np.array([summaries[each] for each in usable]))
    table -= table.mean(1, keepdims=True)
    members = np.eye(classes.max() + 1)[classes]
    explained = ((table @ members) ** 2 / np.maximum(members.sum(0), 1)).sum(1) / ((table**2).sum(1) + 1e-300)
    gains = -len(classes) / 2 * np.log1p(-explained.clip(0, 0.999)) - [_summary_cost(each) for each in usable]
    return [usable[n] for n in np.argsort(-gains, kind="stable")[:_COUNTS_IN_CLAUSES]]


def _focus(language: Language, clauses: tuple[Pattern, ...]) -> Focus:
    """The attributes and steps that the clauses use or, with no clause, all of them."""
    forms = [attribute.form for attribute in language.vocabulary.attributes]
    nodes = [node for clause in clauses for node in clause]
    attributes = {n for node in nodes for test in node.tests for n in (test.attribute, test.other)}
    attributes |= {node.step.attribute for node in nodes}
    steps = [node.step for node in nodes if node.step.source]
    if not clauses:
        attributes, steps = {n for own in language.attributes for n in own}, language.links
    chosen = sorted(attributes - {NONE})
    numeric = [n >= len(forms) or forms[n] == "number" for n in chosen]
    paired = [
        n for n in chosen if n < len(forms) and forms[n] != "flag" and language.vocabulary.attributes[n].kind
    ]
    both_ways = dict.fromkeys(each for step in steps for each in (step, step.reversed()))
    return Focus(tuple(chosen), tuple(numeric), tuple(paired), tuple(both_ways)[:MOST_STEPS])

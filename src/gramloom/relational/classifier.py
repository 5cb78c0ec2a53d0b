"""An ensemble of DiVS classifiers, each on one view of the examples: clauses, summaries or matchings.

The members are averaged with weights that follow from their leave-one-out log loss.
"""

import numbers
import threading
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.features import Features, find_features
from gramloom.relational.data.examples import Examples, spread
from gramloom.relational.data.graphs import Graphs
from gramloom.relational.divs.table_view import TableView
from gramloom.relational.divs.voting import EnsembleMember, LeaveOneOut
from gramloom.relational.still.matching_view import MatchingView, Sampling
from gramloom.runtime.parallel.threads import Threads

VIEWS = ("matchings", "summaries", "clauses")
# A view's work is cubic in the examples that serve as its seeds and counter-examples, so these are sampled.
_TABLE_WORK = 2e11  # examples cubed, times attributes
_MOST_MATCHED, _FEW = 300, 200  # examples for matchings, and for any view once clauses settle the classes
_SETTLED = 0.08  # where clauses leave under this share of the classes' entropy, other views take few examples
MOST_SEED_OBJECTS = 64  # the cost of a matching grows with the square of this
_FOCUSED_OBJECTS, _FOCUSED_SEEDS = 5, 64  # beside other views, matchings need only a few small seeds
# Clauses were fitted to the very examples that a view is then scored on, so the view pays for them.
_SHARE_OF_COST = {"matchings": 0.8, "summaries": 0.0, "clauses": 1.6}
_TEMPER = 2.0  # nats by which a view must trail, at least, to lose a factor of e in weight
_NEGLIGIBLE = 0.02  # a view with less weight changes hardly any verdict, so it is not run
_BATCH = 2000  # examples classified at once, which bounds memory
# Among so few objects the search is mostly Python, and two threads at it take longer than one after the other.
_SMALL_SEARCH, _ONE_SMALL_SEARCH = 20_000, threading.Lock()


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
        limits = [
            ("eta", self.eta, 100_000),
            ("K", self.k, 100),
            ("M", 1 if self.m is None else self.m, 30_000),
        ]
        for name, value, most in limits:
            if not (isinstance(value, numbers.Integral) and 0 < value <= most):
                raise GramloomError(f"{name} is {value}; give a whole number from 1 to {most:,}")
        if self.epsilon is not None and not 0 <= self.epsilon < np.inf:
            raise GramloomError(
                f"epsilon is {self.epsilon}; give a share from 0 to 1, or a count of 1 or more"
            )
        if not self.views or not set(self.views) <= set(VIEWS):
            raise GramloomError(f"the views are {self.views}; choose from {', '.join(VIEWS)}")


@dataclass(frozen=True)
class Learned:
    """All that training finds. `members` has the examples that serve each view."""

    features: Features
    members: dict[str, np.ndarray]
    records: dict[str, LeaveOneOut]


class Verdicts(NamedTuple):
    """`shares` is by example and class. `grids` has each view's verdicts by M, epsilon and example."""

    shares: np.ndarray
    unclassified: np.ndarray
    grids: dict[str, np.ndarray]


class Classifier:
    """Given what was `learned` before, this does not train again."""

    def __init__(
        self,
        examples: Examples,
        settings: Settings,
        threads: Threads | None = None,
        learned: Learned | None = None,
    ) -> None:
        self.examples, self.settings = examples, settings
        self.prior = np.bincount(examples.classes) / len(examples.classes)
        self._searched = examples.sample(settings.seed)
        self.ensemble: dict[str, EnsembleMember] = {}
        if learned is None:
            self._train(threads or Threads(1))
        else:
            self.learned: Learned = learned
            self.ensemble = {
                name: self._ensemble_member(name, members) for name, members in learned.members.items()
            }

    def _train(self, threads: Threads) -> None:
        graphs, classes, vocabulary = self.examples.take(self._searched)
        whole, seed = Index(graphs), self.settings.seed
        with _ONE_SMALL_SEARCH if len(graphs.kinds) < _SMALL_SEARCH else nullcontext():
            self.learned = Learned(find_features(whole, classes, vocabulary, self.settings.views), {}, {})
        for name in self._useful_views():
            members = self.examples.sample(seed, self._size(name))
            voter = self.ensemble[name] = self._ensemble_member(
                name, members, whole if len(members) == len(graphs) else None
            )
            seeds = np.arange(len(members))
            if not self._is_table(name) and self.settings.views != ("matchings",):
                seeds = spread(voter.classes, _FOCUSED_SEEDS, seed)
            self.learned.members[name], self.learned.records[name] = members, voter.train(seeds, threads)

    def _useful_views(self) -> list[str]:
        """Clauses come first, since how they fare sets the others' sizes."""
        views = [name for name in reversed(VIEWS) if name in self.settings.views]
        if self.learned.features.clauses:
            return views
        same = self._is_table("matchings") and "summaries" in views
        useful = [name for name in views if name != "clauses" and not (same and name == "matchings")]
        return useful or ["summaries"]

    def _size(self, name: str) -> int:
        features, entropy = (
            self.learned.features,
            -np.log(self.prior[self.examples.classes[self._searched]]).sum(),
        )
        if "clauses" in self.learned.records and self._loss("clauses") < _SETTLED * entropy:
            return _FEW
        if not self._is_table(name):
            return _MOST_MATCHED
        every = len(self.examples.vocabulary.attributes) + len(features.summaries)
        width = {"matchings": 3 * len(features.focus.attributes), "summaries": every, "clauses": 400}[name]
        return int((_TABLE_WORK / (width + 20)) ** (1 / 3))

    def _ensemble_member(self, name: str, members: np.ndarray, index: Index | None = None) -> EnsembleMember:
        index = index or self.learned.features.index(self.examples.graphs.take(members))
        classes = self.examples.classes[members]
        if self._is_table(name):
            return EnsembleMember(TableView(*self._table(name, index), classes), self.prior)
        return EnsembleMember(self._matching_view(index, classes), self.prior)

    def _matching_view(self, index: Index, classes: np.ndarray) -> MatchingView:
        features, settings = self.learned.features, self.settings
        favoured = np.zeros(len(index.graphs.kinds), bool)
        for mask in (mask for clause in features.clauses for mask in index.bindings(clause)):
            favoured |= mask
        kinds = {node.step.target for clause in features.clauses for node in clause} - {0}
        usable = np.isin(index.graphs.kinds, list(kinds)) if kinds else index.graphs.kinds > 0
        most = MOST_SEED_OBJECTS if settings.views == ("matchings",) else _FOCUSED_OBJECTS
        sampling = Sampling(settings.eta, settings.k, most, settings.seed)
        return MatchingView(index, classes, features.focus, usable, favoured, sampling)

    def _is_table(self, name: str) -> bool:
        return name != "matchings" or len(self.examples.vocabulary.kinds) == 1

    def _table(self, name: str, index: Index) -> tuple[np.ndarray, np.ndarray]:
        """A view's columns, and which are numeric."""
        features, attributes = self.learned.features, self.examples.vocabulary.attributes
        if name == "clauses":
            table = np.array([index.covers(clause) for clause in features.clauses], np.float64)
            return table, np.zeros(len(table), bool)
        own = [n for n, attribute in enumerate(attributes) if not attribute.kind]
        if name == "matchings":
            own = list(features.focus.attributes)
        table = np.vstack([index.graphs.values[:, index.roots][own], index.summarise(features.summaries)])
        numeric = [attributes[n].form == "number" for n in own] + [True] * len(features.summaries)
        return table, np.array(numeric, bool)

    def _encode(self, name: str, index: Index) -> Any:
        view: Any = self.ensemble[name].view
        return view.encode(self._table(name, index)[0]) if isinstance(view, TableView) else view.encode(index)

    def _loss(self, name: str) -> float:
        """In nats, over as many examples as clauses were sought in."""
        learned = self.learned
        own = learned.records[name].loss * len(self._searched) / len(learned.members[name])
        return own + _SHARE_OF_COST[name] * learned.features.cost

    def weights(self) -> dict[str, float]:
        """Each view's weight."""
        names = [name for name in VIEWS if name in self.ensemble]
        losses = np.array([self._loss(name) for name in names])
        weights = np.exp((losses.min() - losses) / max(_TEMPER, 0.1 * losses.min()))
        weights[weights < _NEGLIGIBLE] = 0
        return dict(zip(names, (weights / weights.sum()).tolist()))

    def classify(
        self, graphs: Graphs, settings: Settings, threads: Threads, every_view: bool = False
    ) -> Verdicts:
        """Only `epsilon` and `m` of the settings count. `every_view` polls even those with no weight, for `grids`."""
        shares, voted = np.zeros((len(graphs), len(self.prior))), np.zeros(len(graphs), bool)
        grids: dict[str, list[np.ndarray]] = {}
        for start in range(0, len(graphs), _BATCH):
            batch = np.arange(start, min(start + _BATCH, len(graphs)))
            index = self.learned.features.index(graphs.take(batch))
            for name, weight in self.weights().items():
                if weight or every_view:
                    record = self.learned.records[name]
                    grid, setting_weights = record.best_settings(settings.epsilon, settings.m)
                    encoded = self._encode(name, index)
                    found, heard = self.ensemble[name].poll(record, encoded, len(batch), grid, threads)
                    shares[batch] += weight * np.tensordot(setting_weights, found, 2)
                    voted[batch] |= heard[setting_weights > 0].any(0) & (weight > 0)
                    grids.setdefault(name, []).append(found.argmax(-1))
        return Verdicts(shares, ~voted, {name: np.concatenate(each, -1) for name, each in grids.items()})

    def neighbours(self, graph: Graphs, settings: Settings) -> np.ndarray:
        """Each training example's part in the vote on one example."""
        shares, index = np.zeros(len(self.examples.classes)), self.learned.features.index(graph)
        for name, weight in self.weights().items():
            if weight:
                record = self.learned.records[name]
                best_settings = record.best_settings(settings.epsilon, settings.m)
                parts = self.ensemble[name].weights(record, self._encode(name, index), *best_settings)
                shares[self.learned.members[name][record.seeds]] += weight * parts
        return shares

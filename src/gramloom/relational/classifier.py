"""An ensemble of DiVS classifiers, each on one view of the examples, and a random forest.

The members are averaged with weights that follow from their leave-one-out log loss.
"""

import numbers
import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.features import Features, find_features
from gramloom.relational.data.examples import Examples, spread
from gramloom.relational.data.graphs import Graphs
from gramloom.relational.divs.table_view import TableView
from gramloom.relational.divs.version_space import Grid
from gramloom.relational.divs.voting import EnsembleMember, LeaveOneOut
from gramloom.relational.forest.random_forest import Forest, RandomForest
from gramloom.relational.still.matching_view import MatchingView, Sampling
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.progress import Listener, Progress, ignore

DIVS_VIEWS = ("matchings", "summaries", "clauses")
VIEWS = (*DIVS_VIEWS, "forest")
# DiVS is cubic in the examples that serve as its seeds and counter-examples, so these are sampled.
_TABLE_WORK = 2e11  # examples cubed, times attributes
_BESIDE_FOREST = 400  # examples for DiVS on a table, where the forest makes use of the rest
_MOST_MATCHED, _FEW = 300, 200  # examples for matchings, and for DiVS once clauses settle the classes
_MOST_IN_FOREST = 20_000  # examples; with more, trees are too deep to classify a million rows in seconds
_SETTLED = 0.08  # where clauses leave under this share of the classes' entropy, the other views do little
MOST_SEED_OBJECTS = 64  # the cost of a matching grows with the square of this
_FOCUSED_OBJECTS, _FOCUSED_SEEDS = 5, 64  # beside other views, matchings need only a few small seeds
# The source leaves its sampler open, so leave-one-out chooses how many objects a seed has, and whether matchings
# are one to one. Small seeds are alike in size, so one M suits them all. A large one must not fold onto a small
# example, or it has everything for a neighbour.
_PAPER_SAMPLERS = ((MOST_SEED_OBJECTS, True), (16, False), (8, False), (4, False))
# Clauses were fitted to the very examples that a view is then scored on, so the view pays for them.
_SHARE_OF_COST = {"matchings": 0.8, "summaries": 0.0, "clauses": 1.6, "forest": 0.0}
_TEMPER = 2.0  # nats by which a view must trail, at least, to lose a factor of e in weight
_NEGLIGIBLE = 0.02  # a view with less weight changes hardly any verdict, so it is not run
_BATCH = 2000  # examples that DiVS classifies at once, which bounds memory
_CELLS_AT_ONCE = 4_000_000  # examples times their columns, which are worked out together
# Among so few objects the search is mostly Python, and two threads at it take longer than one after the other.
_SMALL_SEARCH, _ONE_SMALL_SEARCH = 20_000, threading.Lock()


@dataclass(frozen=True)
class Settings:
    """See `model.fit`. `class_weights` multiply each class's share of the vote, if there are any."""

    eta: int = 300
    k: int = 3
    epsilon: float | None = None
    m: int | None = None
    views: tuple[str, ...] = VIEWS
    seed: int = 0
    paper: bool = False
    balanced: bool = False
    class_weights: tuple[float, ...] = ()

    @property
    def used_views(self) -> tuple[str, ...]:
        """The forest has no epsilon or M, so whoever sets one wants DiVS."""
        if self.paper:
            return ("matchings",)
        if self.epsilon is None and self.m is None:
            return self.views
        return tuple(name for name in self.views if name != "forest") or self.views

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
        if self.paper and self.views not in (VIEWS, ("matchings",)):
            raise GramloomError("the source's method has only matchings; choose either it or the views")


@dataclass(frozen=True)
class Learned:
    """All that training finds. `members` has the examples that serve each view.

    `sampler` is the one of `_PAPER_SAMPLERS` that the source's method uses.
    """

    features: Features
    members: dict[str, np.ndarray]
    records: dict[str, LeaveOneOut]
    forest: Forest | None = None
    sampler: tuple[int, bool] = _PAPER_SAMPLERS[0]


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
        self.forest: RandomForest | None = None
        if learned is None:
            self._train(threads or Threads(1))
            return
        self.learned: Learned = learned
        for name, members in learned.members.items():
            self._add_member(name, members)

    def _train(self, threads: Threads) -> None:
        graphs, classes, vocabulary = self.examples.take(self._searched)
        whole, seed, views = Index(graphs), self.settings.seed, self.settings.used_views
        with _ONE_SMALL_SEARCH if len(graphs.kinds) < _SMALL_SEARCH else nullcontext():
            self.learned = Learned(find_features(whole, classes, vocabulary, views), {}, {})
        for name in self._useful_views():
            if name == "forest" and self._is_settled():
                continue
            members = self.learned.members[name] = self.examples.sample(seed, self._size(name))
            self._add_member(name, members, whole if len(members) == len(graphs) else None)
            if self.forest:  # it comes last
                self.learned = replace(self.learned, forest=self.forest.train(seed, threads))
                continue
            seeds = np.arange(len(members))
            if not self._is_table(name) and views != ("matchings",):
                seeds = spread(self.ensemble[name].classes, _FOCUSED_SEEDS, seed)
            self.learned.records[name] = self.ensemble[name].train(seeds, threads)
            if self.settings.paper and not self._is_table(name):
                self._choose_sampler(members, threads)

    def _choose_sampler(self, members: np.ndarray, threads: Threads) -> None:
        tried = [(self.learned, self.ensemble["matchings"])]
        for sampler in _PAPER_SAMPLERS[1:]:
            self.learned = replace(self.learned, sampler=sampler, records={})
            self._add_member("matchings", members)
            member = self.ensemble["matchings"]
            self.learned.records["matchings"] = member.train(np.arange(len(members)), threads)
            tried.append((self.learned, member))
        self.learned, self.ensemble["matchings"] = min(
            tried, key=lambda each: each[0].records["matchings"].errors.min()
        )

    def _useful_views(self) -> list[str]:
        """Clauses come first, since how they fare sets the others' sizes."""
        views: list[str] = [
            name
            for name in ("clauses", "summaries", "matchings", "forest")
            if name in self.settings.used_views
        ]
        if (
            self.settings.views == VIEWS
            and "forest" in views
            and len(self.examples.classes) <= _BESIDE_FOREST
        ):
            views.remove("forest")  # DiVS takes all of so few examples, and does as well or better
        if self.learned.features.clauses:
            return views
        same = self._is_table("matchings") and "summaries" in views
        useful = [name for name in views if name != "clauses" and not (same and name == "matchings")]
        return useful or ["summaries"]

    def _is_settled(self) -> bool:
        """Whether clauses have left so little in doubt that more work on other views would be wasted."""
        entropy = -np.log(self.prior[self.examples.classes[self._searched]]).sum()
        return "clauses" in self.learned.records and self._loss("clauses") < _SETTLED * entropy

    def _size(self, name: str) -> int:
        features = self.learned.features
        if name == "forest":
            return _MOST_IN_FOREST
        if self._is_settled():
            return _FEW
        if not self._is_table(name):
            return _MOST_MATCHED
        if name != "clauses" and "forest" in self.settings.used_views:
            return _BESIDE_FOREST
        every = len(self.examples.vocabulary.attributes) + len(features.summaries)
        width = {"matchings": 3 * len(features.focus.attributes), "summaries": every, "clauses": 400}[name]
        return int((_TABLE_WORK / (width + 20)) ** (1 / 3))

    def _add_member(self, name: str, members: np.ndarray, index: Index | None = None) -> None:
        examples = self.examples.take(members)
        index = index or self.learned.features.index(examples.graphs)
        if name == "forest":
            self.forest = RandomForest(examples, *self._table(name, index), self.prior, self.learned.forest)
        elif self._is_table(name):
            view = TableView(*self._table(name, index), examples.classes)
            self.ensemble[name] = EnsembleMember(view, self.prior, self.settings.paper)
        else:
            matchings = self._matching_view(index, examples.classes)
            self.ensemble[name] = EnsembleMember(matchings, self.prior, self.settings.paper)

    def _matching_view(self, index: Index, classes: np.ndarray) -> MatchingView:
        features, settings = self.learned.features, self.settings
        favoured = np.zeros(len(index.graphs.kinds), bool)
        for mask in (mask for clause in features.clauses for mask in index.bindings(clause)):
            favoured |= mask
        kinds = {node.step.target for clause in features.clauses for node in clause} - {0}
        usable = np.isin(index.graphs.kinds, list(kinds)) if kinds else index.graphs.kinds > 0
        most = MOST_SEED_OBJECTS if settings.used_views == ("matchings",) else _FOCUSED_OBJECTS
        most, exclusive = self.learned.sampler if settings.paper else (most, False)
        sampling = Sampling(settings.eta, settings.k, most, settings.seed, exclusive)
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
        if self.forest and name == "forest":
            return self.forest.encode(self._table(name, index)[0], index.graphs)
        view: Any = self.ensemble[name].view
        return view.encode(self._table(name, index)[0]) if isinstance(view, TableView) else view.encode(index)

    def _loss(self, name: str) -> float:
        """In nats, over as many examples as clauses were sought in."""
        learned = self.learned
        loss = self.forest.forest.loss if self.forest and name == "forest" else learned.records[name].loss
        return (
            loss * len(self._searched) / len(learned.members[name])
            + _SHARE_OF_COST[name] * learned.features.cost
        )

    def weights(self, settings: Settings | None = None) -> dict[str, float]:
        """Each view's weight, under the classifier's own settings or others."""
        used = (settings or self.settings).used_views
        names = [
            name for name in VIEWS if name in self.ensemble or (name in self.learned.members and name in used)
        ]
        losses = np.array([self._loss(name) for name in names])
        weights = np.exp((losses.min() - losses) / max(_TEMPER, 0.1 * losses.min()))
        weights[weights < _NEGLIGIBLE] = 0
        return dict(zip(names, (weights / weights.sum()).tolist()))

    def classify(
        self,
        graphs: Graphs,
        settings: Settings,
        threads: Threads,
        every_view: bool = False,
        progress: Listener = ignore,
    ) -> Verdicts:
        """Of the settings, only epsilon, M and the classes' weights count. `every_view` is for `grids`."""
        began, forest = time.monotonic(), self.learned.forest
        width = 100 + len(self.learned.features.summaries) + (len(forest.labels) // 8 if forest else 0)
        size = max(_BATCH, _CELLS_AT_ONCE // max(width, len(graphs.kinds) * 8 // max(len(graphs), 1)))
        parts = []
        for start in range(0, max(len(graphs), 1), size):
            parts.append(self._classify(graphs.slice(start, start + size), settings, threads, every_view))
            if start + size < len(graphs):
                progress(Progress("classifying", time.monotonic() - began, {"examples": f"{start + size:,}"}))
        shares, unclassified, grids = zip(*parts)
        joined = {name: np.concatenate([each[name] for each in grids], -1) for name in grids[0]}
        return Verdicts(self._weighed(np.concatenate(shares), settings), np.concatenate(unclassified), joined)

    def _classify(self, graphs: Graphs, settings: Settings, threads: Threads, every_view: bool) -> Verdicts:
        shares, voted = np.zeros((len(graphs), len(self.prior))), np.zeros(len(graphs), bool)
        if not len(graphs):
            return Verdicts(shares, voted, {})
        index, grids = self.learned.features.index(graphs), {}
        for name, weight in self.weights(settings).items():
            if self.forest and name == "forest":
                if weight:
                    shares += weight * self.forest.poll(self._encode(name, index), threads)
                    voted[:] = True
            elif weight or every_view:
                own, heard, grid = self._poll(name, index, settings, threads, every_view)
                shares += weight * own
                voted |= heard & (weight > 0)
                if every_view:
                    grids[name] = grid
        return Verdicts(shares, ~voted, grids)

    def _poll(
        self, name: str, index: Index, settings: Settings, threads: Threads, with_grid: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One view's shares, whether any seed voted, and its verdicts by setting. Equal rows are polled once."""
        member, record = self.ensemble[name], self.learned.records[name]
        grid, weights = record.best_settings(settings.epsilon, settings.m)
        if not with_grid:  # the settings that are laxer than all that vote are not needed
            rows, columns = np.nonzero(weights)
            grid = Grid(grid.ms[rows.min() :], grid.epsilons[: columns.max() + 1])
            record = record.stricter(rows.min(), columns.max())
            weights = weights[rows.min() :, : columns.max() + 1]
        if isinstance(member.view, TableView):
            table = self._table(name, index)[0]
            kept, places = member.view.distinct(table)
        else:
            kept = places = np.arange(len(index.graphs))
        parts = []
        for start in range(0, len(kept), _BATCH):
            some = kept[start : start + _BATCH]
            if isinstance(member.view, TableView):
                encoded = member.view.encode(table[:, some])
            else:
                graphs = index.graphs.slice(start, start + _BATCH)
                encoded = self._encode(
                    name, index if graphs is index.graphs else self.learned.features.index(graphs)
                )
            found, heard = member.poll(record, encoded, len(some), grid, threads)
            verdicts = self._weighed(found, settings).argmax(-1) if with_grid else np.zeros((0, len(some)))
            parts.append((np.tensordot(weights, found, 2).T, heard[weights > 0].any(0), verdicts))
        shares, voted, verdicts = (np.concatenate(each, -1)[..., places] for each in zip(*parts))
        return shares.T, voted, verdicts

    def _weighed(self, shares: np.ndarray, settings: Settings) -> np.ndarray:
        if not settings.balanced and not settings.class_weights:
            return shares
        shares = shares * np.array(settings.class_weights or 1.0)
        if settings.balanced:
            shares = shares / np.maximum(self.prior, 1e-300)
        return shares / shares.sum(-1, keepdims=True)

    def neighbours(self, graph: Graphs, settings: Settings) -> np.ndarray:
        """Each training example's part in the vote on one example."""
        shares, index = np.zeros(len(self.examples.classes)), self.learned.features.index(graph)
        for name, weight in self.weights(settings).items():
            if not weight:
                continue
            members, encoded = self.learned.members[name], self._encode(name, index)
            if self.forest and name == "forest":
                shares[members] += weight * self.forest.proximities(encoded)
            else:
                record = self.learned.records[name]
                best = record.best_settings(settings.epsilon, settings.m)
                shares[members[record.seeds]] += weight * self.ensemble[name].weights(record, encoded, *best)
        return shares

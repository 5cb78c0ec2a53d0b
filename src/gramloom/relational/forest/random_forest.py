"""A random forest as a member of the ensemble. Its out-of-bag votes stand in for leave-one-out."""

from itertools import product
from typing import NamedTuple

import numpy as np

from gramloom.relational.data.examples import Examples
from gramloom.relational.data.graphs import Graphs
from gramloom.relational.divs.rank_codes import Scales
from gramloom.relational.forest.trees import CHILD, CUT, FEATURE, LEAF, Table, add_votes, find_leaves, grow
from gramloom.relational.forest.weisfeiler_lehman import common_labels, count_labels
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.seeds import generator, kernel_seed

_TREES = (100, 200)  # the more for small data, where they are cheap and the out-of-bag votes are noisy
_EXAMPLES_TIMES_TREES = 300_000  # the work, which picks a count within `_TREES`
_POWERS = (0.5, 0.7, 1, 1.4, 2, 3, 5)  # to raise the votes to, as they are less sure than they should be
# A tree draws from a class at most twice the rarest class's size, so that it attends to that; but at least a quarter.
_TIMES_RAREST, _LEAST_SHARE = 2, 0.25
_UNDOING = (0, 0.5, 1)  # how far the votes undo that, which deep trees partly do themselves
_PRIOR = 0.02  # the class frequencies count as this share of the votes
_CHUNK = 2000  # examples whose bytes stay in the cache while all the trees vote


class Forest(NamedTuple):
    """The trees, with the Weisfeiler-Lehman `labels` that they count, and how they did out of bag.

    `loss` is the log loss in nats with each class's votes times its one of `factors`, and raised to `power`.
    """

    nodes: np.ndarray
    starts: np.ndarray
    labels: np.ndarray
    factors: np.ndarray
    power: float = 1.0
    accuracy: float = 0.0
    loss: float = 0.0


class RandomForest:
    """`columns` has a row for each summary of the `examples`. `prior` has the classes' frequencies in all the data."""

    def __init__(
        self,
        examples: Examples,
        columns: np.ndarray,
        numeric: np.ndarray,
        prior: np.ndarray,
        forest: Forest | None,
    ) -> None:
        self._examples, self._columns, self._numeric, self._prior = examples, columns, numeric, prior
        self._scales = Scales(columns)
        # A sample of large data favours the small classes, which the votes must undo.
        sizes = np.bincount(examples.classes, minlength=len(prior))
        self._balance = prior * len(examples.classes) / np.maximum(sizes, 1)
        empty = np.zeros(0, np.int64)
        self.forest = forest or Forest(
            empty, empty, common_labels(examples.graphs, examples.vocabulary), self._balance
        )
        self._nominal = np.append(~numeric, np.zeros(len(self.forest.labels), bool))

    def encode(self, columns: np.ndarray, graphs: Graphs) -> np.ndarray:
        """Bytes by feature and example. 0 is for a missing value."""
        ranks, levels = self._scales.ranks(columns).astype(np.int32), self._scales.sizes[:, None]
        numbers = 1 + ranks * 254 // np.maximum(2 * levels, 254)
        categories = np.where(ranks % 2, 1 + ranks // 2 % 255, 0)
        plain = np.where(self._numeric[:, None], numbers, categories).clip(0) * (ranks >= 0)
        return np.vstack(
            [plain.astype(np.uint8), count_labels(graphs, self._examples.vocabulary, self.forest.labels)]
        )

    def train(self, seed: int, threads: Threads) -> Forest:
        classes, size = self._examples.classes, len(self._examples.classes)
        cells = self.encode(self._columns, self._examples.graphs)
        pools = np.array([0, len(self._columns), len(cells)])
        table = Table(cells, self._nominal, pools, np.ceil(np.sqrt(np.diff(pools))).astype(np.int64))

        members = [own for label in range(len(self._prior)) if len(own := np.flatnonzero(classes == label))]
        sizes = np.array(list(map(len, members)))
        drawn = np.clip(_TIMES_RAREST * sizes.min(), np.ceil(_LEAST_SHARE * sizes), sizes).astype(np.int64)
        thinning = np.ones(len(self._prior))
        thinning[np.unique(classes)] = sizes / drawn

        def one_tree(number: int) -> tuple[np.ndarray, np.ndarray]:
            """Its nodes, and its vote on each example, or -1 where it was grown on that."""
            rng = generator(seed, 2, number)
            sample = np.concatenate([own[rng.integers(len(own), size=n)] for own, n in zip(members, drawn)])
            draws = np.bincount(sample, minlength=size)
            nodes = np.empty((2 * size, 3), np.int32)
            nodes = nodes[: grow(table, classes, draws, kernel_seed(seed, 3, number), nodes)].copy()
            return nodes, np.where(draws, -1, nodes[self._leaves(nodes, cells), CUT])

        trees, verdicts = zip(*threads.map(one_tree, range(np.clip(_EXAMPLES_TIMES_TREES // size, *_TREES))))
        votes = np.stack([(np.array(verdicts) == label).sum(0) for label in range(len(self._prior))], 1)
        weights = self._balance[classes]

        def loss(choice: tuple[np.ndarray, float]) -> float:
            return float(-np.log(self._shares(votes, *choice)[np.arange(size), classes]) @ weights)

        factors, power = best = min(
            product([self._balance * thinning**each for each in _UNDOING], _POWERS), key=loss
        )
        accuracy = float(np.average(self._shares(votes, *best).argmax(1) == classes, weights=weights))
        starts = np.cumsum([0, *map(len, trees)])
        self.forest = Forest(
            np.concatenate(trees), starts, self.forest.labels, factors, power, accuracy, loss(best)
        )
        return self.forest

    def poll(self, cells: np.ndarray, threads: Threads) -> np.ndarray:
        """Class shares, by example and class."""
        votes = np.zeros((cells.shape[1], len(self._prior)), np.int32)

        def count(start: int) -> None:
            own, some = votes[start : start + _CHUNK], np.ascontiguousarray(cells[:, start : start + _CHUNK])
            add_votes(*self.forest[:2], some, self._nominal, np.empty((2, len(own)), np.int32), own)

        threads.map(count, range(0, len(votes), _CHUNK))
        return self._shares(votes, self.forest.factors, self.forest.power)

    def proximities(self, example: np.ndarray) -> np.ndarray:
        """Each training example's part in the vote on one example: its mean share of the leaves that they share."""
        cells = np.hstack([self.encode(self._columns, self._examples.graphs), example])
        parts = np.zeros(len(self._examples.classes))
        for nodes in np.split(self.forest.nodes, self.forest.starts[1:-1]):
            leaves = self._leaves(nodes, cells)
            together = (leaves[:-1] == leaves[-1]) & (self._examples.classes == nodes[leaves[-1], CUT])
            parts += together / max(together.sum(), 1)
        return parts / (len(self.forest.starts) - 1)

    def check(self) -> None:
        """Kernels do not check their indices, so those that come from a file are checked here."""
        nodes, starts = self.forest[:2]
        sizes = np.diff(starts)
        if nodes.shape != (starts[-1], 3) or starts[0] != 0 or sizes.min() < 1 or nodes.dtype != np.int32:
            raise ValueError
        places, leaf = np.arange(len(nodes)) - np.repeat(starts[:-1], sizes), nodes[:, FEATURE] == LEAF
        forks = (places < nodes[:, CHILD]) & (nodes[:, CHILD] < np.repeat(sizes, sizes) - 1)
        forks &= (nodes[:, FEATURE] >= 0) & (nodes[:, FEATURE] < len(self._nominal))
        if not np.where(leaf, (nodes[:, CUT] >= 0) & (nodes[:, CUT] < len(self._prior)), forks).all():
            raise ValueError

    def _leaves(self, nodes: np.ndarray, cells: np.ndarray) -> np.ndarray:
        work = np.empty((2, cells.shape[1]), np.int32)
        find_leaves(nodes, cells, self._nominal, work[0], work[1])
        return work[0]

    def _shares(self, votes: np.ndarray, factors: np.ndarray, power: float) -> np.ndarray:
        """The power sharpens how far the votes depart from the class frequencies, which must themselves stay."""
        shares = votes * factors
        shares = shares / np.maximum(shares.sum(1, keepdims=True), 1e-300) + _PRIOR * self._prior
        shares = self._prior * (shares / np.maximum(self._prior, 1e-300)) ** power
        return shares / shares.sum(1, keepdims=True)

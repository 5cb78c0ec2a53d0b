"""The vote of a view's seeds under a grid of epsilon and M, and the choice among them by leave-one-out."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from gramloom.relational.divs.version_space import Grid, cast_votes
from gramloom.runtime.parallel.threads import Threads

# shares of the counter-examples, closest near 0, where verdicts change fastest
EPSILONS = (0, 0.02, 0.05, 0.1, 0.17, 0.27)
_MOST_MS = 13  # values of M in the grid; time is linear in them
_FAILING = (0.002, 0.5)  # the Ms tried make an example fail against between these shares of counter-examples
# A plain majority needs smaller neighbourhoods, or the largest class wins them all.
_PLAIN_FAILING = (0.002, 0.8)
_RUNGS, _PROBES = 150, 8  # values of M, and seeds, with which that range is found
_PRIOR = 0.01  # the class frequencies count as this share of a typical example's votes
# shares of the class frequencies to mix in, of which the best counts
_DOUBTS = (0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1)
_TIE_BREAK = 1e-9  # the weight of what only breaks ties in a plain majority
_NOBODY = np.zeros(0, np.int64)


class View(Protocol):
    """A way to test examples against seeds: as rows of a table, or through `k` matchings each."""

    k: int
    slots: int
    seeds_a_task: int
    classes: np.ndarray
    training: Any

    def failures(self, seeds: np.ndarray, examples: Any, ms: np.ndarray) -> np.ndarray:
        """By seed, M and query: the counter-examples against which it meets fewer than M selectors."""


@dataclass(frozen=True)
class LeaveOneOut:
    """What the training examples showed, each left out in turn. Tables are by M and epsilon.

    `neighbour_counts` has each seed's number of neighbours, `typical` an example's votes, `errors` the Brier score,
    or the error rate of a plain majority.
    `loss` is the log loss in nats of the chosen settings, at their best mix with the class frequencies.
    """

    seeds: np.ndarray
    ms: np.ndarray
    neighbour_counts: np.ndarray
    typical: np.ndarray
    errors: np.ndarray
    accuracy: float = 0.0
    loss: float = 0.0
    single: bool = False  # only the best setting votes

    def stricter(self, row: int, column: int) -> "LeaveOneOut":
        """With the counts for the Ms from `row` on, and the epsilons up to `column`."""
        counts, typical = self.neighbour_counts[:, row:, : column + 1], self.typical[row:, : column + 1]
        return replace(self, neighbour_counts=counts, typical=typical)

    def best_settings(self, epsilon: float | None, m: int | None) -> tuple[Grid, np.ndarray]:
        """The grid with any given values in place of the nearest, and each setting's share of the vote."""
        ms, epsilons = self.ms.astype(np.int16), np.array(EPSILONS, np.float64)
        errors = self.errors.copy()
        if m is not None:
            ms[row := np.abs(self.ms - m).argmin()] = min(m, 32_000)
            errors[np.arange(len(ms)) != row] = np.inf
        if epsilon is not None:
            share = epsilon if epsilon < 1 else 2 * epsilon / len(self.seeds)
            epsilons[column := np.abs(epsilons - share).argmin()] = epsilon
            errors[:, np.arange(len(epsilons)) != column] = np.inf
        ranked = np.sort(errors[np.isfinite(errors)])
        chosen = errors <= min(ranked[(len(ranked) - 1) // 4], 1.5 * ranked[0] + 1e-3)
        if self.single:
            chosen = np.arange(errors.size).reshape(errors.shape) == errors.argmin()
        return Grid(ms, epsilons), chosen / chosen.sum()


class EnsembleMember:
    """`prior` has the classes' frequencies in all the data. With `plain`, every neighbour has one vote."""

    def __init__(self, view: View, prior: np.ndarray, plain: bool = False) -> None:
        classes = view.classes
        self.view, self.classes, self.prior = view, classes, prior
        self._plain, self._padding = plain, _TIE_BREAK if plain else _PRIOR
        self._counters = len(classes) - np.bincount(classes)[classes]  # how many each example has
        # A sample of large data favours the small classes, which votes on new examples must undo.
        self._balance = prior * len(classes) / np.maximum(np.bincount(classes, minlength=len(prior)), 1)

    def train(self, seeds: np.ndarray, threads: Threads) -> LeaveOneOut:
        """Classify each training example without itself, as a seed or as a counter-example."""
        ms = self._telling_ms(seeds)
        neighbour_counts = np.zeros((len(seeds), len(ms), len(EPSILONS)), np.int64)
        grid = Grid(ms.astype(np.int16), np.array(EPSILONS, np.float64))
        votes = self._votes(self.view.training, len(self.classes), seeds, neighbour_counts, grid, threads)
        votes *= self._balance[:, None, None, None]
        typical, weights = votes.sum(0).mean(-1), self._balance[self.classes]
        shares, truth = self._shares(votes, typical), np.eye(len(self.prior))[self.classes]
        errors = np.average(((shares - truth) ** 2).sum(-1), -1, weights)
        if self._plain:  # a majority gives only a verdict, so its margin just breaks ties
            errors = np.average(shares.argmax(-1) != self.classes, -1, weights) + _TIE_BREAK * errors
        record = LeaveOneOut(seeds, ms, neighbour_counts, typical, errors, single=self._plain)
        mixed = np.tensordot(record.best_settings(None, None)[1], shares, 2)
        right, usual = (mixed * truth).sum(1), self.prior[self.classes]
        loss = min(-np.log((1 - doubt) * right + doubt * usual) @ weights for doubt in _DOUBTS)
        accuracy = np.average(mixed.argmax(1) == self.classes, weights=weights)
        return replace(record, accuracy=float(accuracy), loss=float(loss))

    def _telling_ms(self, seeds: np.ndarray) -> np.ndarray:
        ladder = np.unique(np.geomspace(1, max(self.view.slots, 1), _RUNGS).round()).astype(np.int16)
        probes = seeds[:: -(-len(seeds) // _PROBES)]
        failures = self.view.failures(probes, self.view.training, ladder)[
            ..., : len(self.classes) * self.view.k
        ]
        failed = (failures.mean(2) / np.maximum(self._counters[probes, None], 1)).mean(0)
        shares = np.array(_PLAIN_FAILING if self._plain else _FAILING)
        low, high = failed.searchsorted(failed[0] + (1 - failed[0]) * shares)
        span = np.geomspace(ladder[max(low - 1, 0)], ladder[min(high, len(ladder) - 1)], _MOST_MS)
        return np.unique(span.round()).astype(np.int64)

    def poll(
        self, record: LeaveOneOut, examples: Any, count: int, grid: Grid, threads: Threads
    ) -> tuple[np.ndarray, np.ndarray]:
        """Class shares by M, epsilon, example and class; and by the first three, whether any seed voted."""
        # The kernel takes only arrays that it could write to, and a memory-mapped model has none.
        votes = self._votes(examples, count, record.seeds, record.neighbour_counts.copy(), grid, threads)
        votes *= self._balance[:, None, None, None]
        return self._shares(votes, record.typical), votes.sum(0) > 0

    def weights(
        self, record: LeaveOneOut, example: Any, grid: Grid, setting_weights: np.ndarray
    ) -> np.ndarray:
        """Each seed's part in the verdict on one example. The parts add up to 1, or to less if few vote."""
        votes = np.zeros((len(record.seeds), *setting_weights.shape, 1))
        self._cast(
            example, record.seeds, np.arange(len(record.seeds)), record.neighbour_counts.copy(), grid, votes
        )
        votes = self._with_stricter(votes)[..., 0] * self._balance[self.classes[record.seeds], None, None]
        return (votes / (votes.sum(0) + self._padding * record.typical + 1e-300) * setting_weights).sum(
            (1, 2)
        )

    def _shares(self, votes: np.ndarray, typical: np.ndarray) -> np.ndarray:
        padded = np.moveaxis(votes, 0, -1) + (self._padding * typical + 1e-300)[..., None, None] * self.prior
        return padded / padded.sum(-1, keepdims=True)

    def _votes(
        self,
        examples: Any,
        count: int,
        seeds: np.ndarray,
        neighbour_counts: np.ndarray,
        grid: Grid,
        threads: Threads,
    ) -> np.ndarray:
        """By class, M, epsilon and example. On the view's own training examples, this fills in `neighbour_counts`."""
        total = np.zeros((len(self.prior), len(grid.ms), len(grid.epsilons), count))

        def work(task: slice) -> np.ndarray:
            votes = np.zeros(total.shape)
            self._cast(examples, seeds[task], self.classes[seeds[task]], neighbour_counts[task], grid, votes)
            return votes

        # A task's size follows from the data alone, so that sums come out the same on any number of cores.
        size = self.view.seeds_a_task
        tasks = [slice(n, n + size) for n in range(0, len(seeds), size)]
        for start in range(0, len(tasks), 4 * threads.jobs):
            for votes in threads.map(work, tasks[start : start + 4 * threads.jobs]):
                total += votes
        return self._with_stricter(total)

    def _cast(
        self,
        examples: Any,
        seeds: np.ndarray,
        boxes: np.ndarray,
        neighbour_counts: np.ndarray,
        grid: Grid,
        votes: np.ndarray,
    ) -> None:
        failures, k, count = self.view.failures(seeds, examples, grid.ms), self.view.k, votes.shape[-1]
        fewest = failures[..., : count * k : k].copy()
        for draw in range(1, k):
            np.minimum(fewest, failures[..., draw : count * k : k], out=fewest)
        own = seeds if examples is self.view.training else _NOBODY
        cast_votes(
            fewest, grid.allowed(self._counters[seeds]), own, boxes, neighbour_counts, votes, self._plain
        )

    def _with_stricter(self, votes: np.ndarray) -> np.ndarray:
        """A neighbour votes once more for every stricter setting under which it is still a neighbour."""
        if not self._plain:
            for row in reversed(range(votes.shape[1] - 1)):
                votes[:, row] += votes[:, row + 1]
            for column in range(1, votes.shape[2]):
                votes[:, :, column] += votes[:, :, column - 1]
        return votes

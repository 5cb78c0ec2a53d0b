"""The Pareto front of size and loss: the best program of each size, if it beats all smaller ones."""

import numpy as np

from gramloom.evolution.evaluators.base import Scores
from gramloom.evolution.kernels import Programs


class ParetoFront:
    """Sizes rise and losses fall, both strictly, so no member repeats another. The last is the best."""

    def __init__(self) -> None:
        self.sizes = np.zeros(0, np.int64)
        self.loss = np.zeros(0)
        self.fitness = np.zeros(0)
        self.texts: list[str] = []

    def add(self, programs: Programs, sizes: np.ndarray, scored: np.ndarray, scores: Scores) -> None:
        """`scores` are those of the programs at the positions `scored`."""
        sizes = sizes[scored]
        entrants = (scores.loss < self._to_beat(sizes)).nonzero()[0]
        if len(entrants):
            old, sizes = len(self.texts), np.concatenate((self.sizes, sizes[entrants]))
            loss = np.concatenate((self.loss, scores.loss[entrants]))
            fitness = np.concatenate((self.fitness, scores.fitness[entrants]))
            kept, places = undominated(sizes, loss), scored[entrants]
            self.texts = [
                self.texts[at] if at < old else programs.text(places[at - old]) for at in kept.tolist()
            ]
            self.sizes, self.loss, self.fitness = sizes[kept], loss[kept], fitness[kept]

    def _to_beat(self, sizes: np.ndarray) -> np.ndarray:
        """For each size, the least loss of the members that are no larger."""
        if not self.texts:
            return np.full(len(sizes), np.inf)
        least = np.empty(self.sizes[-1] + 1)
        least.fill(np.inf)
        least[self.sizes] = self.loss
        return np.minimum.accumulate(least).take(sizes, mode="clip")


def undominated(sizes: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """The positions, by rising size, of the entries that no other matches in both size and loss."""
    order = np.lexsort((loss, sizes))
    return order[records(loss[order])]


def records(values: np.ndarray) -> np.ndarray:
    """Whether each value is below all earlier ones, and below infinity."""
    return values < np.minimum.accumulate(np.concatenate(([np.inf], values)))[:-1]

"""The best program of each size, as far as it beats all smaller ones."""

import numpy as np

from gramloom.evolution.evaluators.base import Programs, Scores


class Front:
    """Sizes rise and losses fall, both strictly, so no member repeats another. The last is the best."""

    def __init__(self) -> None:
        self.sizes = np.zeros(0, np.int64)
        self.loss = np.zeros(0)
        self.fitness = np.zeros(0)
        self.texts: list[str] = []

    def add(self, programs: Programs, sizes: np.ndarray, scores: Scores) -> None:
        to_beat = np.append(np.inf, self.loss)[np.searchsorted(self.sizes, sizes, side="right")]
        entrants = np.flatnonzero(scores.loss < to_beat)
        if len(entrants):
            old, sizes = len(self.texts), np.append(self.sizes, sizes[entrants])
            loss, fitness = (
                np.append(self.loss, scores.loss[entrants]),
                np.append(self.fitness, scores.fitness[entrants]),
            )
            kept = undominated(sizes, loss)
            self.texts = [self.texts[at] if at < old else programs.text(entrants[at - old]) for at in kept]
            self.sizes, self.loss, self.fitness = sizes[kept], loss[kept], fitness[kept]


def undominated(sizes: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """The positions, by rising size, of the entries that no other matches in both size and loss."""
    order = np.lexsort((loss, sizes))
    return order[loss[order] < np.append(np.inf, np.minimum.accumulate(loss[order])[:-1])]

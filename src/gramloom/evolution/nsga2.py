"""Several objectives: non-dominated sorting and crowding distance, as in NSGA-II (Deb et al., 2002)."""

from dataclasses import dataclass, field

import numpy as np

from gramloom.evolution.evaluators.base import Scores
from gramloom.evolution.kernels import Programs

MAX_ARCHIVE = 500  # enough points to draw any front; the most crowded of the others go


@dataclass(frozen=True)
class Archive:
    """The programs of a whole run that no other dominates. `values` has a row of objectives to minimise for each."""

    texts: tuple[str, ...] = ()
    sizes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    values: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    def joined(self, programs: Programs, sizes: np.ndarray, scored: np.ndarray, scores: Scores) -> "Archive":
        """With the programs at the positions `scored`. Of programs with equal objectives, the smallest stays."""
        valid, old = np.flatnonzero(scores.loss < np.inf), len(self.texts)
        values = np.concatenate(
            (self.values.reshape(old, scores.objectives.shape[1]), scores.objectives[valid])
        )
        sizes = np.concatenate((self.sizes, sizes[scored[valid]]))
        kept = _distinct(values, sizes)
        kept = kept[~_dominates(values[kept]).any(0)]
        while len(kept) > MAX_ARCHIVE:  # a few at a time, so that no stretch of the front is emptied
            crowded = np.argsort(_crowding(values[kept]), kind="stable")[: (len(kept) - MAX_ARCHIVE + 3) // 4]
            kept = np.delete(kept, crowded)
        texts = (
            self.texts[at] if at < old else programs.text(scored[valid[at - old]]) for at in kept.tolist()
        )
        return Archive(tuple(texts), sizes[kept], values[kept])


def ranking(scores: Scores, sizes: np.ndarray) -> np.ndarray:
    """The individuals from best to worst: front by front, the least crowded first. Repeats and failures come last."""
    valid = np.flatnonzero(scores.loss < np.inf)
    members = valid[_distinct(scores.objectives[valid], sizes[valid])]
    values = scores.objectives[members]
    dominates, order = _dominates(values), []
    dominators = dominates.sum(0)
    while len(front := np.flatnonzero(dominators == 0)):
        order.append(members[front[np.argsort(-_crowding(values[front]), kind="stable")]])
        dominators -= dominates[front].sum(0)
        dominators[front] = -1
    return np.concatenate([*order, np.setdiff1d(valid, members), np.flatnonzero(scores.loss == np.inf)])


def _distinct(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The position of the smallest program with each row of values, in the order of the rows."""
    order = np.lexsort((sizes, *values.T[::-1]))
    first = np.ones(len(order), np.bool_)
    first[1:] = (values[order[1:]] != values[order[:-1]]).any(1)
    return order[first]


def _dominates(values: np.ndarray) -> np.ndarray:
    """Whether row i is nowhere worse than another row j. The rows are distinct."""
    found = ~np.eye(len(values), dtype=np.bool_)
    for objective in values.T:
        found &= objective[:, None] <= objective
    return found


def _crowding(values: np.ndarray) -> np.ndarray:
    """For each member of a front, the sides of the box between its neighbours. The ends have infinite room."""
    room = np.zeros(len(values))
    for objective in values.T:
        order = np.argsort(objective, kind="stable")
        room[order[1:-1]] += (objective[order[2:]] - objective[order[:-2]]) / (np.ptp(objective) or 1)
        room[order[[0, -1]]] = np.inf
    return room

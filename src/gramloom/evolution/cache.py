"""The scores of programs already seen, by the hash of their text."""

import numpy as np

from gramloom.evolution.evaluators.base import Scores
from gramloom.evolution.kernels import kernel, probe

_MAX_BYTES = 96 << 20
_BYTES_A_ROW = 64


class Cache:
    """A hash table that leads to rows of `scores`. Row 0 is that of every invalid individual."""

    def __init__(self, room: int = 1, cases: int = 0) -> None:
        slots = 1 << (2 * room).bit_length()
        self.keys, self.rows = np.zeros(slots, np.uint64), np.empty(slots, np.int32)
        self.scores = Scores.pending(slots // 2 + 1, cases)
        self.scores.loss[0] = np.inf
        self.count = 1

    def claim(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row of each hash, and the positions in `hashes` that were given a new one."""
        rows, new = np.empty(len(hashes), np.int64), np.zeros(len(hashes), np.bool_)
        self.count = _claim(self.keys, self.rows, self.count, hashes, rows, new)
        return rows, np.flatnonzero(new)

    def store(self, rows: np.ndarray, scores: Scores) -> None:
        if scores.cases.shape[1] > self.scores.cases.shape[1]:
            self.scores.make_cases(scores.cases.shape[1])
        self.scores.put(rows, scores)

    def with_room(self, more: int, hashes: np.ndarray, scores: Scores) -> "Cache":
        """This cache or a larger one. At its greatest size, it forgets all but the programs given."""
        if self.count + more <= len(self.scores):
            return self
        cases = self.scores.cases.shape[1]
        if 2 * self.count * (_BYTES_A_ROW + 4 * cases) <= _MAX_BYTES:
            taken = np.flatnonzero(self.keys)
            hashes, scores = self.keys[taken], self.scores.take(self.rows[taken])
        other = Cache(max(2 * len(hashes) + more, len(self.scores) - 2), cases)
        rows, new = other.claim(hashes)
        other.store(rows[new], scores.take(new))
        return other


@kernel
def _claim(
    keys: np.ndarray, known: np.ndarray, count: int, hashes: np.ndarray, rows: np.ndarray, new: np.ndarray
) -> int:
    for index in range(len(hashes)):
        slot = probe(keys, hashes[index])
        if hashes[index] != 0 and keys[slot] == 0:
            keys[slot], known[slot], new[index] = hashes[index], count, True
            count += 1
        rows[index] = known[slot] if hashes[index] != 0 else 0
    return count

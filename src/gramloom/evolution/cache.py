"""The scores of programs already seen, by the hash of their text."""

import numpy as np

from gramloom.evolution.evaluators.base import WORST_CASE, Scores
from gramloom.evolution.kernels import probe
from gramloom.runtime.jit import jit_bare

_MAX_BYTES = 64 << 20  # about a million scores, which few runs pass
_BYTES_A_ROW = 64  # two scores, and a share of the hash table


class Cache:
    """A hash table that leads to rows of `scores`. Row 0 is that of every invalid individual."""

    def __init__(self, room: int = 1, cases: int = 0) -> None:
        self.keys, self.rows = np.zeros(1, np.uint64), np.empty(1, np.int32)
        rows = max(room + 1, _MAX_BYTES // (_BYTES_A_ROW + 4 * cases))  # memory is taken only as rows fill
        self.scores = Scores(np.empty(rows), np.zeros(rows), np.zeros((rows, cases), np.float32))
        self.scores.loss[0], self.count = np.inf, 1

    def claim(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row of each hash, and the positions in `hashes` that were given a new one."""
        if len(self.keys) < 2 * (self.count + len(hashes)):
            slots = 1 << (4 * (self.count + len(hashes))).bit_length()
            old = self.keys, self.rows
            self.keys, self.rows = np.zeros(slots, np.uint64), np.empty(slots, np.int32)
            _move(*old, self.keys, self.rows)
        rows, new = np.empty(len(hashes), np.int64), np.zeros(len(hashes), np.bool_)
        self.count = _claim(self.keys, self.rows, self.count, hashes, rows, new)
        return rows, new.nonzero()[0]

    def store(self, rows: np.ndarray, scores: Scores) -> None:
        if (cases := scores.cases.shape[1]) > self.scores.cases.shape[1]:
            self.scores = self.scores.take(slice(max(self.count, _MAX_BYTES // (_BYTES_A_ROW + 4 * cases))))
            self.scores.make_cases(cases)
            self.scores.cases[: self.count] = WORST_CASE
        self.scores.put(rows, scores)

    def with_room(self, more: int, hashes: np.ndarray, scores: Scores) -> "Cache":
        """This cache or, if it is full, one that has forgotten all but the programs given."""
        if self.count + more <= len(self.scores):
            return self
        other = Cache(len(hashes) + 3 * more, self.scores.cases.shape[1])
        rows, new = other.claim(hashes)
        other.store(rows[new], scores.take(new))
        return other


@jit_bare
def _move(old_keys: np.ndarray, old_rows: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    for old in range(len(old_keys)):
        if old_keys[old] != 0:
            slot = probe(keys, old_keys[old])
            keys[slot], rows[slot] = old_keys[old], old_rows[old]


@jit_bare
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

"""DiVS on a table, in which every example is one row."""

import numpy as np

from gramloom.relational.divs.bit_slicing import BLOCK, row_sets, table_failures
from gramloom.relational.divs.rank_codes import Scales
from gramloom.relational.divs.version_space import padded


class TableView:
    """DiVS proper. `columns` has a row for each attribute and a column for each training example."""

    k, seeds_a_task = 1, 128  # the seeds of a task share the work on its queries

    def __init__(self, columns: np.ndarray, numeric: np.ndarray, classes: np.ndarray) -> None:
        self.slots, self.classes, self._scales = len(columns), classes, Scales(columns)
        self.training = self.encode(columns)
        self._sets = row_sets(self.training, self._scales.sizes, numeric, classes)

    def encode(self, columns: np.ndarray) -> np.ndarray:
        return padded(self._scales.ranks(columns), BLOCK)

    def distinct(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One example for each set that the view cannot tell apart, and each example's place among those."""
        rows = np.zeros((columns.shape[1], self.slots + 1), np.int16)  # a spare slot, so that none is empty
        rows[:, 1:] = self._scales.ranks(columns).T
        return np.unique(rows.view(f"V{rows.shape[1] * 2}")[:, 0], return_index=True, return_inverse=True)[1:]

    def failures(self, seeds: np.ndarray, examples: np.ndarray, ms: np.ndarray) -> np.ndarray:
        """By seed, M and example: the counter-examples against which it meets fewer than M selectors."""
        labels = self.classes[seeds]
        found = table_failures(self._sets, self.training.T[seeds].copy(), labels, examples, ms)
        if examples is self.training:  # a row meets no selector against itself, and is excused that
            found[..., : len(self.classes)] -= (labels[:, None] != self.classes)[:, None]
        return found

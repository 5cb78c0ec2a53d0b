"""Attributes' values as the 16-bit codes that the kernels compare."""

import numpy as np

from gramloom.relational.divs.version_space import UNKNOWN
from gramloom.runtime.jit import jit_bare

_LEVELS = 16_000  # so that codes, and differences of codes, fit in int16


class Scales:
    """Codes that keep each attribute's order, exactly so against up to _LEVELS training values.

    Tables have a row for each attribute. `sizes` has the number of levels of each.
    """

    def __init__(self, table: np.ndarray) -> None:
        ordered = np.sort(table)
        kept = ~np.isnan(ordered)
        kept[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
        for row in np.flatnonzero(kept.sum(1) >= _LEVELS):
            kept[row] &= (kept[row].cumsum() - 1) % (kept[row].sum() // _LEVELS + 1) == 0
        self.sizes = kept.sum(1)
        self._levels, self._starts = ordered[kept], np.append(0, self.sizes.cumsum())

    def ranks(self, table: np.ndarray) -> np.ndarray:
        codes = np.empty(table.shape, np.int16)
        _rank(self._levels, self._starts, np.ascontiguousarray(table), codes)
        return codes

    def amounts(self, row: int, values: np.ndarray) -> np.ndarray:
        """Codes that keep differences too. The unit is a power of two, so whole numbers stay exact."""
        levels = self._levels[self._starts[row] : self._starts[row + 1]]
        low, span = (levels[0], levels[-1] - levels[0]) if len(levels) else (0, 0)
        unit = 2.0 ** np.ceil(np.log2((span or 1) / _LEVELS))
        amounts = np.clip(np.round((values - low) / unit), -_LEVELS // 2, _LEVELS * 3 // 2)
        return np.where(np.isnan(values), UNKNOWN, amounts).astype(np.int16)


@jit_bare
def _rank(levels: np.ndarray, starts: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    """Twice the number of levels below each value, and one more if it is a level itself."""
    for row in range(len(table)):
        for column in range(table.shape[1]):
            value, low, high = table[row, column], starts[row], starts[row + 1]
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if levels[middle] < value else (low, middle)
            is_level = low < starts[row + 1] and levels[low] == value
            codes[row, column] = 2 * (low - starts[row]) + is_level if value == value else UNKNOWN

"""Notices new numbers that are on another scale than those that a model was trained on."""

from typing import NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.formats.tables.columns import Column
from gramloom.formats.tables.table import Table

_FAR = 10  # a number this many times too large or small for training may be on another scale


class Range(NamedTuple):
    """The numbers that training saw, their currency or percent sign, and whether all were whole."""

    low: float
    high: float
    unit: str = ""
    whole: bool = False

    def holds(self, numbers: np.ndarray) -> np.ndarray:
        """Whether each number lies no more than half the range outside it."""
        margin = (self.high - self.low) / 2
        low = max(self.low - margin, self.low / 2) if self.low > 0 else self.low - margin
        return (numbers >= low) & (numbers <= self.high + margin)

    def is_far_from(self, numbers: np.ndarray) -> np.ndarray:
        smallest = self.low if self.low > 0 else max(-self.high, 0)
        return (np.abs(numbers) > _FAR * max(-self.low, self.high)) | (np.abs(numbers) < smallest / _FAR)


def refuse_other_scale(seen: Range, usual: float, column: Column, table: Table) -> None:
    """A cell is refused if it is unlike training as it stands, and like training when it is read another way."""
    if (numbers := column.numbers) is None:
        return
    if seen.unit and column.unit and seen.unit != column.unit:
        row = next(
            row for row, cell in enumerate(column.written) if column.unit in cell or not cell.isascii()
        )
        raise GramloomError(
            f"column {column.name!r} is in {column.unit}, and was in {seen.unit} in training; convert it",
            table.place(row),
        )
    far, readings = seen.is_far_from(numbers), []
    if column.other_reading is not None:
        unlike = far | (seen.whole & (numbers % 1 > 0))
        readings.append(
            (unlike, column.other_reading, "drop the thousands separator, or add a last 0 to the decimal")
        )
    if column.unit == "%" and seen.unit != "%":
        readings.append(
            (
                far | ~seen.holds(numbers) | (seen.whole & (numbers % 1 > 0)),
                100 * numbers,
                "drop the percent sign",
            )
        )
    elif column.unit != "%" and (seen.unit == "%" or 0 <= seen.low < seen.high <= 1):
        readings.append((far & (np.abs(numbers) > 1), numbers / 100, "write it with a percent sign"))
    for unlike, other, advice in readings:
        for row in np.flatnonzero(unlike & seen.holds(other) & (other != numbers) & (numbers != 0))[
            :1
        ].tolist():
            cell = f"{column.written[row].strip()!r} in column {column.name!r} reads as {numbers[row]:g}"
            doubt = f"but may mean {other[row]:g}, since training had values around {usual:g}"
            raise GramloomError(f"{cell}, {doubt}; {advice}", table.place(row))

"""Finds a table's header among its first rows, by what the cells hold."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from gramloom.formats.tables.dates import is_date
from gramloom.formats.tables.numbers import NO_NUMBER, any_number

Row = tuple[int, list[str]]  # a line number and the cells

_MOSTLY = 0.8  # a column with this share of numbers or dates would not have a word in its first row of data
_RARELY = 0.1  # a column in which a new value is this unlikely would not have one there either
_RECURRENCES_A_NEW_VALUE = 5  # a wide table's first row of data may hold one rare value among usual ones


class Header(NamedTuple):
    """`position` counts the rows given. `agreement` is how many of them are as wide as the table."""

    position: int
    agreement: int
    lacks_first_name: bool = False  # as R writes a table with row names
    is_data: bool = False  # the table has no header


def find_header(rows: Sequence[Row], column: str | None) -> Header | None:
    """The first row of full width, or else the first that names `column`. No row given is blank."""
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    full = (
        at for at, (_, cells) in enumerate(rows) if len(cells) == width and _filled(cells) >= min(width, 2)
    )
    first = next(full, None)
    naming = [at for at, (_, cells) in enumerate(rows) if column and folded(column) in map(folded, cells)]
    if first is not None and first in naming:
        return Header(first, widths[width])
    if first is None:
        return Header(naming[0], widths[len(rows[naming[0]][1])]) if naming else None
    body = [cells for _, cells in rows[first:] if len(cells) == width]
    verdict, above = _judge(body), rows[first - 1][1] if first else []
    if above and verdict != "header":
        named_above = _filled(above) > 1 or (verdict == "data" and width == 2) or first - 1 in naming
        if named_above and len(above) < width and not any(cells[-1].strip() for cells in body):
            return Header(first - 1, widths[width])  # each row of data ends with a delimiter
        if named_above and len(above) == width - 1 and len({cells[0] for cells in body}) == len(body):
            return Header(first - 1, widths[width], lacks_first_name=True)
        if named_above and verdict == "data":
            return Header(first - 1, widths[width] if len(above) == width else widths[len(above)])
    if naming:
        return Header(naming[0], widths[len(rows[naming[0]][1])])
    return Header(first, widths[width], is_data=verdict == "data")


def folded(title: str) -> str:
    return title.strip().casefold()


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _judge(rows: Sequence[Sequence[str]]) -> Literal["header", "data", "unknown"]:
    """Whether the first row stands out from the others, as names do."""
    numbers, recurring, new, dates = [], 0, 0, 0
    for cells in zip(*rows):
        first, *below = (cell.strip() for cell in cells)
        below = [cell for cell in below if cell.casefold() not in NO_NUMBER]
        if not below or first.casefold() in NO_NUMBER:
            continue
        counts = Counter(below)
        if sum(count for cell, count in counts.items() if any_number(cell) is not None) >= _MOSTLY * len(
            below
        ):
            if (number := any_number(first)) is None:
                return "header"
            numbers.append(number)
        elif is_date(below[0]) and is_date(below[-1]):
            if not is_date(first):
                return "header"
            dates += 1
        elif first in counts:
            recurring += 1
        else:  # Good and Turing's estimate of the chance of a new value
            new += (list(counts.values()).count(1) + 1) / (len(below) + 1) < _RARELY
    if (
        dates
        or (numbers and not _may_be_names(numbers))
        or recurring > _RECURRENCES_A_NEW_VALUE * new - bool(new)
    ):
        return "data"
    return "header" if new else "unknown"


def _may_be_names(numbers: Sequence[float]) -> bool:
    """Numbers may name columns if they are years, or run in order as wavelengths do."""
    if all(1000 < number < 3000 and number.is_integer() for number in numbers):
        return True
    steps = {round(b - a, 9) for a, b in pairwise(numbers)}
    if len(numbers) <= 2:  # any two are in order, so only pandas' 0 and 1 count
        return list(numbers) in ([0], [0, 1])
    return 0 not in steps and (len(steps) == 1 or (len(numbers) > 5 and min(steps) * max(steps) > 0))

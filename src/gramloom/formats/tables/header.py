"""Finds a table's header among its first rows, by what the cells hold."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from gramloom.formats.tables.dates import is_date
from gramloom.formats.tables.numbers import NO_NUMBER, any_number
from gramloom.formats.tables.row_numbers import LEAST_ROWS

Row = tuple[int, list[str]]  # a line number and the cells

_MOSTLY = 0.8  # a column with this share of numbers or dates would not have a word in its first row of data
_RARELY = 0.1  # a column in which a new value is this unlikely would not have one there either
_RECURRENCES_A_NEW_VALUE = 5  # a wide table's first row of data may hold one rare value among usual ones
_LONGEST_PERIOD = 100  # between the years that name two columns side by side


class Header(NamedTuple):
    """`position` counts the rows given. `agreement` is how many of them are as wide as the table."""

    position: int
    agreement: int
    lacks_first_name: bool = False  # as R writes a table with row names
    is_data: bool = False  # the table has no header


def find_header(rows: Sequence[Row], column: str | None) -> Header | None:
    """The first row of full width, or else the first that names `column`. No row given is blank."""
    comments = next((at for at, (_, cells) in enumerate(rows) if not cells[0].startswith("#")), 0)
    if comments and _judge([cells for _, cells in rows[comments:]]) == "header":
        header = find_header(rows[comments:], column)
        return header and header._replace(position=header.position + comments)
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
        if named_above and len(above) == width - 1 and _have_row_names(body):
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


def _have_row_names(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first cells are distinct, and not the whole parts of one column of numbers with a decimal comma."""
    names = [cells[0] for cells in rows]
    if all(len(cells) == 2 and cells[1].isdigit() and cells[0].lstrip("-").isdigit() for cells in rows):
        return len(rows) >= LEAST_ROWS and names == [str(number + 1) for number in range(len(rows))]
    return len(set(names)) == len(rows)


def _judge(rows: Sequence[Sequence[str]]) -> Literal["header", "data", "unknown"]:
    """Whether the first row stands out from the others, as names do."""
    numbers, blend_in, recurring, new, dates = [], True, 0, 0, 0
    for cells in zip(*rows):
        first, *below = (cell.strip() for cell in cells)
        below = [cell for cell in below if cell.casefold() not in NO_NUMBER]
        if not below or first.casefold() in NO_NUMBER:
            continue
        counts = Counter(below)
        values = [value for cell in below if (value := any_number(cell)) is not None]
        if len(values) >= _MOSTLY * len(below):
            if (number := any_number(first)) is None:
                return "header"
            numbers.append(number)
            blend_in = blend_in and _is_like(number, values)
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
        or (numbers and not _may_be_names(numbers, blend_in and all(rows[0])))
        or recurring > _RECURRENCES_A_NEW_VALUE * new - bool(new)
    ):
        return "data"
    return "header" if new else "unknown"


def _is_like(number: float, values: Sequence[float]) -> bool:
    low, high = min(values), max(values)
    same_form = not number.is_integer() or any(value.is_integer() for value in values)
    return same_form and low - (high - low) / 2 <= number <= high + (high - low) / 2


def _may_be_names(numbers: Sequence[float], blend_in: bool) -> bool:
    """Numbers may name columns if they are years, or run in order as wavelengths do.

    A few that `blend_in` with the numbers below them may be in order by chance, unless they are successive years.
    """
    steps = {round(b - a, 9) for a, b in pairwise(numbers)}
    years = all(1000 < number < 3000 and number.is_integer() for number in numbers)
    years = years and all(abs(step) <= _LONGEST_PERIOD for step in steps)
    even, rising_or_falling = len(steps) == 1 and 0 not in steps, bool(steps) and min(steps) * max(steps) > 0
    if (len(numbers) > 3 and even) or (len(numbers) > 5 and rising_or_falling):
        return True
    if blend_in:
        return years and steps in ({1}, {-1})
    # Any two numbers are in order, so only pandas' 0 and 1 count.
    return years or (even and len(numbers) == 3) or list(numbers) in ([0], [0, 1])

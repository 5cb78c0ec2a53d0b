"""A table's cells as constants: names, labels, numbers and dates."""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from unicodedata import normalize

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.columns import Column, read_columns
from gramloom.formats.tables.table import Table
from gramloom.relational.data.dataset import is_no_value
from gramloom.relational.data.terms import Constant, atom

log = logging.getLogger(__name__)

BLANK = ("", "?")
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
_WHOLE_AS_DECIMAL = re.compile(r"(-?\d+)[.,]0{1,2}")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_ISO_DAY = re.compile(r"[1-9]\d{3}-\d\d-\d\d")
_MOMENT = re.compile(r"(.{6,20}?)(?:[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:Z|([AP])M)?)?")
_DAYS = (
    *(
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d-%m-%Y",
        "%m-%d-%Y",
        "%d/%m/%y",
        "%m/%d/%y",
    ),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)


def as_name(cell: str) -> str:
    """7.0 is 7, since a gap in a column of whole numbers makes pandas write them so."""
    return found[1] if cell[-1:] == "0" and (found := _WHOLE_AS_DECIMAL.fullmatch(cell)) else cell


def as_labels(cells: Sequence[str], known: Iterable[str] = ()) -> list[str | None]:
    """A class that is written in two ways gets the `known` spelling, or else the first."""
    spellings = {as_name(label): label for label in known}
    filled = {cell for cell in cells if not is_no_value(atom(cell))}
    among_numbers = all(map(_NUMBER.fullmatch, filled)) and (len(filled) > 1 or bool(spellings))
    missing = {*BLANK, "#N/A", *(set(cells) - filled - spellings.keys() if among_numbers else ())}
    return [None if cell in missing else spellings.setdefault(as_name(cell), cell) for cell in cells]


def loosely(text: str) -> str:
    """What two spellings of one value have in common."""
    return as_name(" ".join(normalize("NFKC", text).casefold().removesuffix(".").split()))


def report_spellings(table: Table, column: int) -> None:
    """They are not merged, since Aa and AA may well differ."""
    firsts: dict[str, str] = {}
    cells = [normalize("NFC", row[column].strip()) for row in table.rows]
    for cell in dict.fromkeys(cells):
        if as_name(first := firsts.setdefault(loosely(cell), cell)) != as_name(cell):
            place, title = Place(table.source, table.lines[cells.index(cell)]), table.header[column]
            log.warning(
                "%s: %r and %r count as two values of %r; if they are one, spell it alike",
                place,
                cell,
                first,
                title,
            )
            return


def read_values(table: Table, numeric: Mapping[str, bool]) -> list[tuple[list[Constant], bool]]:
    """Each column's constants, and whether they are numbers. `numeric` says so for some, by title."""
    dates = {title: _dates(table, n, numeric.get(title)) for n, title in enumerate(table.header)}
    columns = read_columns(table, {**numeric, **{title: False for title in dates if dates[title]}})
    return [
        ([days.get(row[n].strip()) for row in table.rows], numeric.get(column.name, True))
        if (days := dates[column.name])
        else (_constants(column), column.numbers is not None)
        for n, column in enumerate(columns)
    ]


def _constants(column: Column) -> list[Constant]:
    if column.numbers is None:
        known = {
            text: int(text) if _WHOLE.fullmatch(text) else atom(text) for text in set(column.texts) if text
        }
        return [known.get(text or "") for text in column.texts]
    numbers = column.numbers.tolist()
    return [None if math.isnan(x) else int(x) if x.is_integer() and abs(x) < 1e15 else x for x in numbers]


def _dates(table: Table, column: int, numeric: bool | None) -> dict[str, float]:
    """Each cell's number, if all are dates. 2024-01-31 is 20240131, which keeps its order and can be read."""
    cells = [cell for cell in dict.fromkeys(row[column].strip() for row in table.rows) if cell not in BLANK]
    if numeric is False and not all(map(_ISO_DAY.fullmatch, cells)):
        return {}
    cells = [cell for cell in cells if cell[0].isdigit() or not is_no_value(atom(cell))]
    first, *others = [found for form in _DAYS if (found := _moments(cells, form))] or [{}]
    for cell in (cell for other in others for cell in cells if other[cell] != first[cell]):
        line = table.lines[[row[column].strip() for row in table.rows].index(cell)]
        message = f"{cell!r} in column {table.header[column]!r} may have the day or the month first"
        raise GramloomError(f"{message}; write the dates like 2024-01-31", Place(table.source, line))
    return first


def _moments(cells: list[str], form: str) -> dict[str, float]:
    """Empty unless every cell has this form. A time of day follows the point: 20240131.143 is 14:30."""
    moments, days = {}, dict[str, int]()
    for cell in cells:
        if not (found := _MOMENT.fullmatch(cell)):
            return {}
        day, hour, minute, second, half = found.groups("")
        try:
            days[day] = days.get(day) or int(datetime.strptime(day, form).strftime("%Y%m%d"))
        except ValueError:
            return {}
        hours = int(hour) % 12 + 12 * (half == "P") if half else int(hour or 0)
        time = hours * 10_000 + int(minute or 0) * 100 + int(second or 0)
        moments[cell] = round(days[day] + time / 1e6, 6) if time else days[day]
    return moments

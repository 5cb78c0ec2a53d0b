"""A table's cells as numbers, categories and missing values."""

import logging
import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.table import Table

log = logging.getLogger(__name__)

_BLANK = {"", "?"}
# Among text these are words like any other: NA may be Namibia.
_NO_NUMBER = _BLANK | {"na", "n/a", "n.a.", "#n/a", "nan", "null", "\\n", "none", "-", "–", "—", "."}
_CODE = re.compile(r"0\d+")
_FRACTION = re.compile(r"[-+]?\d+[.,]\d+")
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,2})?")
_PEEK = 100  # cells
_SPACES = " '’\xa0\u202f\u2009"
_UNITS = " \xa0\u202f$€£¥%"
# A column with this share of numbers is numeric, and its other cells are mistakes.
_MOSTLY = 0.9
# What a failed calculation leaves. It shows that the column is meant to be numeric.
_FAILED = re.compile(r"#[A-Z/0]+[!?]|#{3,}|[-+]?(?i:inf|infinity)")
# A number with a bound, a doubt or a unit: <0.5, ca. 12, 12 kg, 12*.
_QUALIFIED = re.compile(
    r"([<>≤≥~≈]=?|(?i:about|approx|ca?)\.?)?\s*[-+]?\d+(?:[.,]\d+)?\s*([^\d\s-]{1,6}[23]?)?"
)
_MOST_UNITS = 4
_FEW = 12  # whole numbers of up to this many values may be categories
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\b", re.IGNORECASE)
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}  # from full width


def _spelling(mark: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}{_SPACES}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", "," + _SPACES), ",": str.maketrans(",", ".", "." + _SPACES)}

Readings = dict[str, dict[str, float]]  # decimal mark -> cell -> number, for the cells that it can read


@dataclass(frozen=True)
class Column:
    """`texts` has None for a missing cell. `numbers` has NaN there, and is None if the column is nominal."""

    name: str
    texts: list[str | None]
    numbers: np.ndarray | None


def read_columns(table: Table, numeric: Mapping[str, bool] | None = None) -> list[Column]:
    """Every column. `numeric` says, by name, which must be numeric or nominal; the rest is worked out."""
    cells = [
        [unicodedata.normalize("NFC", row[n].strip()) for row in table.rows] for n in range(len(table.header))
    ]
    found = [
        _readings(table, name, column, (numeric or {}).get(name)) for name, column in zip(table.header, cells)
    ]
    proven = {next(iter(readings)) for readings in found if len(readings) == 1}
    columns = []
    for name, column, readings in zip(table.header, cells, found):
        if readings:
            values = _choose(table, name, column, readings, proven)
            numbers = np.array([values.get(cell, math.nan) for cell in column], np.float64)
            columns.append(Column(name, [cell if cell in values else None for cell in column], numbers))
        else:
            columns.append(Column(name, [None if cell in _BLANK else cell for cell in column], None))
    _require_names(table, columns)
    _refuse_units(table, columns)
    _refuse_totals(table, columns)
    return columns


def _require_names(table: Table, columns: list[Column]) -> None:
    """Numbers may name columns if they are years, or run in order as wavelengths do."""
    names = [column.name for column in columns if column.numbers is not None]
    found = [
        (_number(name, ".") if "," not in name else _number(name, ",")) if name else None for name in names
    ]
    numbers = [number for number in found if number is not None]
    if numbers and len(numbers) == len(names):
        texts = [column for column in columns if column.numbers is None]
        steps = {round(b - a, 9) for a, b in pairwise(numbers)}
        regular = 0 not in steps and (len(steps) <= 1 or (len(numbers) > 5 and min(steps) * max(steps) > 0))
        years = all(1000 < number < 3000 and number.is_integer() for number in numbers)
        if any(column.name in column.texts for column in texts) or not (regular or years):
            advice = "add a row of names above it, or put a letter in each name"
            message = f"the first row holds data, and no column names; {advice}"
            raise GramloomError(message, Place(table.source))


def _refuse_units(table: Table, columns: list[Column]) -> None:
    """A row such as "m, kg" is refused as text among numbers. One of dashes would pass for a row of gaps."""
    first = {cell.strip() for cell in table.rows[0]} if len(table.rows) > 1 and len(columns) > 1 else set()
    if first - {""} == {"-"} and any(column.numbers is not None for column in columns):
        raise GramloomError(
            "the row holds only dashes, and no data; delete it", Place(table.source, table.lines[0])
        )


def _refuse_totals(table: Table, columns: list[Column]) -> None:
    if len(table.rows) > 2 and any(_TOTAL.match(cell.strip()) for cell in table.rows[-1]):
        numbers = [column.numbers for column in columns if column.numbers is not None]
        if any(each[-1] and math.isclose(each[-1], np.nansum(each[:-1]), rel_tol=1e-3) for each in numbers):
            message = "the last row holds totals, which would be taken for data; delete it"
            raise GramloomError(message, Place(table.source, table.lines[-1]))


def _number(cell: str, mark: str) -> float | None:
    bare = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if bare[-1] == "-" and ("." in bare or "," in bare):  # as ledgers print it
        bare = "-" + bare[:-1]
    if bare[0] == "(" and bare[-1] == ")":  # an accountant's minus
        bare = "-" + bare[1:-1]
    bare = ("-" + bare[1:].strip(_UNITS)) if bare[0] == "-" else bare.strip(_UNITS)
    if not _SPELLINGS[mark].fullmatch(bare):
        return None
    value = float(bare.translate(_TO_PLAIN[mark])) / (100 if "%" in cell else 1)
    return value if math.isfinite(value) else None


def _are_codes(cells: set[str]) -> bool:
    """Leading zeros mark codes, such as 01067, unless fractions show that they only pad."""
    return any(map(_CODE.fullmatch, cells)) and not any(map(_FRACTION.fullmatch, cells))


def _are_measurements(cells: list[str], numbers: Mapping[str, float]) -> bool:
    """Whether a column with some text in it is meant to hold numbers, unlike 2, 4, "more" or 113803, "PC 17599"."""
    strays = [cell for cell in cells if cell not in numbers and not _FAILED.fullmatch(cell)]
    if numbers and len(strays) <= (1 - _MOSTLY) * len(cells) + 1e-9:
        return True
    qualified = {cell: found for cell in set(strays) if (found := _QUALIFIED.fullmatch(cell))}
    if len({found.groups() for found in qualified.values()}) > _MOST_UNITS:
        qualified = {}  # such as seats and postcodes
    words = set(strays) - qualified.keys()
    values, count = [*numbers, *qualified], len(cells) - sum(cell in words for cell in strays)
    fractions = sum(bool(_FRACTION.search(value)) for value in values) > len(values) / 2
    varied = len(values) > _FEW or (len(values) > 2 and len(values) > 0.75 * count)
    return len(values) > max(len(words) * (1 if fractions else 5) - 3, len(words), 1) and (
        fractions or varied
    )


def _remark_on_mixture(table: Table, name: str, cells: list[str], odd: str) -> None:
    place = Place(table.source, table.lines[cells.index(odd)])
    log.info("%s: column %r has %r among its numbers, so each value is read as a category", place, name, odd)


def _readings(table: Table, name: str, cells: list[str], numeric: bool | None) -> Readings:
    """The column's numbers under each decimal mark that reads them all; none if it is nominal."""
    filled = [cell for cell in cells if cell.casefold() not in _NO_NUMBER]
    distinct = set(filled)
    if numeric is False or (numeric is None and (not filled or _are_codes(distinct))):
        return {}
    # Most columns are plain, and one cell such as 0.5 shows their decimal mark.
    if all(map(_PLAIN.fullmatch, filled)) and any(_number(cell, ",") is None for cell in filled[:_PEEK]):
        return {".": dict(zip(filled, map(float, filled)))}
    readings = {
        mark: {cell: value for cell in distinct if (value := _number(cell, mark)) is not None}
        for mark in _SPELLINGS
    }
    if whole := {mark: values for mark, values in readings.items() if len(values) == len(distinct)}:
        return whole
    numbers = readings["."].keys() | readings[","].keys()
    if numeric is None and not _are_measurements(filled, readings[","] | readings["."]):
        if numbers:
            _remark_on_mixture(table, name, cells, next(cell for cell in filled if cell not in numbers))
        return {}
    best = max(readings.values(), key=len)
    odd = next(cell for cell in filled if cell not in best)
    cause = "has the other decimal mark" if odd in numbers else "is not a number"
    count = sum(cell not in best for cell in filled)
    advice = "correct the cell, or leave it empty"
    if count > 1:
        advice = f"correct or empty it and {count - 1:,} more, or leave the column out"
    message = f"column {name!r} holds numbers, but {odd!r} {cause}; {advice}"
    raise GramloomError(message, Place(table.source, table.lines[cells.index(odd)]))


def _choose(
    table: Table, name: str, cells: list[str], readings: Readings, proven: set[str]
) -> dict[str, float]:
    """Where both marks fit, as in 1,234, the table's other columns decide."""
    if len(readings) == 1 or readings["."] == readings[","]:
        return next(iter(readings.values()))
    odd = next(cell for cell in cells if readings["."].get(cell) != readings[","].get(cell))
    if len(proven) == 1:
        return readings[next(iter(proven))]
    if not proven and "," not in odd and table.delimiter != ";":
        return readings["."]
    message = f"{odd!r} in column {name!r} may be {readings['.'][odd]:g} or {readings[','][odd]:g}"
    advice = "drop the thousands separators, or add a last 0 to one decimal"
    raise GramloomError(f"{message}; {advice}", Place(table.source, table.lines[cells.index(odd)]))

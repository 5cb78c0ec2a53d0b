"""Gives a table's columns their types: numbers, dates or text, each with missing values."""

import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from gramloom.errors import GramloomError
from gramloom.formats.tables.dates import is_date, read_dates
from gramloom.formats.tables.numbers import BLANK, MARKS, NO_NUMBER, UNITS, read_number, unit_of
from gramloom.formats.tables.row_numbers import numbers_rows
from gramloom.formats.tables.table import Table

log = logging.getLogger(__name__)

Kind = Literal["number", "date", "text"]
Readings = dict[str, np.ndarray]  # by decimal mark, the column's numbers

TRUTHS = {"false": 0.0, "true": 1.0}
_PEEK = 100  # cells that are looked at before all are
_CODE = re.compile(r"^0\d+$", re.MULTILINE)
_FRACTION = re.compile(r"[-+]?\d+[.,]\d+")
_NOT_PLAIN = re.compile(r"[^-+0-9.,eE\n]")
_SHOWS_MARK = re.compile(r"[.,](?!\d{3}$)|^[-+]?(?:0\d*|\d{4,}|)[.,]", re.MULTILINE)  # unlike 1.234
_MOSTLY = 0.9  # a column with this share of numbers or dates holds those, and its other cells are mistakes
# What a failed calculation leaves. It shows that the column is meant to be numeric.
_FAILED = re.compile(r"#[A-Z/0]+[!?]|#{3,}|[-+]?(?i:inf|infinity)")
# A number with a bound, a doubt or a unit: <0.5, ca. 12, 12 kg, 12*.
_QUALIFIED = re.compile(
    r"([<>≤≥~≈]=?|(?i:about|approx|ca?)\.?)?\s*[-+]?\d+(?:[.,]\d+)?\s*([^\d\s-]{1,6}[23]?)?"
)
_MOST_UNITS = 4  # more endings than these make codes, such as seats and postcodes
_FEW = 12  # whole numbers of up to this many values may be categories
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\b", re.IGNORECASE)
_MEAN = re.compile(r"(mean|average|avg\.?):?", re.IGNORECASE)
_RULE = re.compile(r"[-=:]{3,}")  # under the header of a table in Markdown
_ROUNDING, _ROUNDING_OF_MEANS = 1e-3, 0.05  # by which a summary may differ from that of the rounded cells
_LEAST_ADDITIONS = 4  # fewer may give the last row by chance


@dataclass(frozen=True)
class Column:
    """`numbers` has NaN for a missing cell, and is None for text. A date's number is the days since 1970.

    `written` has the cells as the file has them. `unit` is the numbers' currency or percent sign, if they have
    one. `other_reading` has the numbers under the other decimal mark, where the column alone would allow it.
    """

    name: str
    kind: Kind
    written: list[str] = field(repr=False)
    numbers: np.ndarray | None = None
    unit: str = ""
    other_reading: np.ndarray | None = field(default=None, repr=False)

    @cached_property
    def texts(self) -> list[str | None]:
        """The cells, stripped and in Unicode's composed form, with None for a missing one."""
        gaps = BLANK if self.numbers is None else NO_NUMBER
        texts = {cell: cleaned(cell) for cell in set(self.written)}
        return list(
            map(
                {cell: None if text.casefold() in gaps else text for cell, text in texts.items()}.get,
                self.written,
            )
        )

    @property
    def is_row_number(self) -> bool:
        """Whether the column only numbers the rows, so that a model must not learn from it."""
        return self.kind == "number" and self.numbers is not None and numbers_rows(self.name, self.numbers)


def read_columns(table: Table, numeric: Mapping[str, bool] | None = None) -> list[Column]:
    """Every column. `numeric` says, by title, which must be numbers or dates and which text; the rest is worked out.

    A cell that does not fit its column, or that could be read in two ways, is refused with its line.
    """
    readers = [_Reader(table, at, (numeric or {}).get(title)) for at, title in enumerate(table.header)]
    proven = {next(iter(reader.readings)) for reader in readers if len(reader.readings) == 1}
    columns = [reader.column(proven) for reader in readers]
    _refuse_dashes(table, columns)
    _refuse_totals(table, columns)
    return columns


def decimal_mark(table: Table) -> str:
    """The mark that the first rows' numbers use: a point, unless they show a comma."""
    marks = Counter[str]()
    for cells in table.columns:
        for cell in map(cleaned, cells[: 10 * _PEEK]):
            fitting = [mark for mark in MARKS if read_number(cell, mark) is not None]
            marks.update(fitting if len(fitting) == 1 else ())
    return "," if marks[","] > marks["."] else "."


def cleaned(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


class _Reader:
    """Finds one column's kind, and its numbers under each decimal mark that reads them all."""

    def __init__(self, table: Table, position: int, numeric: bool | None) -> None:
        self.table, self.name, self.numeric = table, table.header[position], numeric
        self.written = table.columns[position]
        self.kind: Kind = "text"
        self.readings: Readings = {}
        self.unit = ""
        if numeric is not False and not self._read_plain():
            self._read()

    def column(self, proven: set[str]) -> Column:
        """Where both marks fit, as in 1,234, the marks that other columns have `proven` decide."""
        if len(self.readings) < 2:
            return Column(
                self.name, self.kind, self.written, next(iter(self.readings.values()), None), self.unit
            )
        point, comma = self.readings["."], self.readings[","]
        differing = np.flatnonzero((point != comma) & ~np.isnan(point))
        if not len(differing):
            return Column(self.name, self.kind, self.written, point, self.unit)
        row = int(differing[0])
        cell = cleaned(self.written[row])
        # In a workbook, 1.385 is a stored number, unless other columns hold their numbers as text with commas.
        maybe_stored = not self.table.delimiter and "," not in cell
        if maybe_stored and "," not in proven:
            return Column(self.name, self.kind, self.written, point, self.unit)
        # 950 beside 1.200 looks like thousands, and semicolons come from where the decimal mark is a comma.
        doubtful = "," in cell or self.table.delimiter == ";" or _straddle_a_thousand(point, differing)
        if maybe_stored or len(proven) > 1 or (doubtful and not proven):
            message = f"{cell!r} in column {self.name!r} may be {point[row]:g} or {comma[row]:g}"
            advice = "drop the thousands separators, or add a last 0 to one decimal"
            raise GramloomError(f"{message}; {advice}", self.table.place(row))
        chosen, other = (comma, point) if "," in proven else (point, comma)
        return Column(self.name, self.kind, self.written, chosen, self.unit, other)

    def _read_plain(self) -> bool:
        """Read a column of bare numbers and empty cells, as most are, without a look at each cell."""
        text = "\n".join(self.written)
        marks = [mark for mark in MARKS if mark in text]
        if (
            _NOT_PLAIN.search(text)
            or len(marks) > 1
            or text.count("\n") >= len(self.written)
            or not text.strip()
        ):
            return False
        if _CODE.search(text) or (marks and not _SHOWS_MARK.search(text)):
            return False
        cells = text.replace(",", ".").split("\n") if marks == [","] else self.written
        with suppress(ValueError):
            numbers = np.fromiter(map(float, [cell or "nan" for cell in cells]), np.float64, len(cells))
            if not np.isinf(numbers).any():
                self.kind, self.readings = "number", dict.fromkeys(marks or MARKS, numbers)
        return bool(self.readings)

    def _read(self) -> None:
        texts = {cell: cleaned(cell) for cell in dict.fromkeys(self.written)}
        cells = list(map(texts.__getitem__, self.written))
        counts = Counter(
            {text: count for text, count in Counter(cells).items() if text.casefold() not in NO_NUMBER}
        )
        if self.numeric is None and (not counts or _are_codes(counts)):
            return
        if counts and (days := self._dates(cells, counts)):
            self.kind, values = "date", dict.fromkeys(MARKS, days)
        elif self.numeric and all(text.casefold() in TRUTHS for text in counts):
            truths = {text: TRUTHS[text.casefold()] for text in counts}
            self.kind, values = "number", dict.fromkeys(MARKS, truths)
        elif values := self._numbers(cells, counts):
            self.kind, self.unit = "number", self._unit(cells, next(iter(values.values())))
        for mark, known in values.items():
            lookup = {text: known.get(text, math.nan) for text in texts.values()}
            self.readings[mark] = np.fromiter(map(lookup.__getitem__, cells), np.float64, len(cells))

    def _dates(self, cells: list[str], counts: Counter[str]) -> dict[str, float]:
        """Each cell's number, or nothing if the column does not hold dates."""
        some = cells[:: 1 + len(cells) // _PEEK]
        some = [cell for cell in some if cell in counts] or list(counts)[:1]
        dated = {cell for cell in set(some) if is_date(cell)}
        if sum(cell in dated for cell in some) < _MOSTLY * len(some):
            return {}
        if not (readings := read_dates(counts)):
            texts = list(counts)
            fitting, failing = 0, len(texts)  # the first cell that no form fits along with those before it
            while fitting + 1 < failing:
                middle = (fitting + failing) // 2
                fitting, failing = (middle, failing) if read_dates(texts[:middle]) else (fitting, middle)
            message = f"column {self.name!r} holds dates, but {texts[fitting]!r} is none, or has another form"
            raise self._refusal(f"{message}; correct the cell, or leave it empty", cells, texts[fitting])
        for other in readings[1:]:
            if odd := next((cell for cell in counts if other[cell] != readings[0][cell]), None):
                message = f"{odd!r} in column {self.name!r} may have the day or the month first"
                raise self._refusal(f"{message}; write the dates like 2024-01-31", cells, odd)
        return readings[0]

    def _numbers(self, cells: list[str], counts: Counter[str]) -> dict[str, dict[str, float]]:
        """Each cell's number under each mark that reads them all, or nothing if the column holds categories."""
        readings = {
            mark: {cell: value for cell in counts if (value := read_number(cell, mark)) is not None}
            for mark in MARKS
        }
        if whole := {mark: values for mark, values in readings.items() if len(values) == len(counts)}:
            return whole
        numbers = readings["."].keys() | readings[","].keys()
        if self.numeric is None and not _are_measurements(counts, numbers):
            if numbers:
                odd = next(cell for cell in counts if cell not in numbers)
                remark = "%s: column %r has %r among its numbers, so each value is read as a category"
                log.info(remark, self.table.place(cells.index(odd)), self.name, odd)
            return {}
        best = max(readings.values(), key=len)
        odd, *_ = strays = [cell for cell in counts if cell not in best]
        cause = "has the other decimal mark" if odd in numbers else "is not a number"
        advice = "correct the cell, or leave it empty"
        if (count := sum(map(counts.__getitem__, strays))) > 1:
            advice = f"correct or empty it and {count - 1:,} more, or leave the column out"
        raise self._refusal(f"column {self.name!r} holds numbers, but {odd!r} {cause}; {advice}", cells, odd)

    def _unit(self, cells: list[str], numbers: Mapping[str, float]) -> str:
        """A currency sign may be left off some cells, but 12 beside 12% may be either 12% or 1200%."""
        if not any(map("".join(numbers).__contains__, UNITS + "％＄")):
            return ""
        examples: dict[str, str] = {}
        for cell, number in numbers.items():
            if number:
                examples.setdefault(unit_of(cell), cell)
        if "%" not in examples:
            examples.pop("", None)
        if len(examples) > 1:
            first, odd, *_ = examples.values()
            message = f"column {self.name!r} has {odd!r} beside {first!r}; write all its cells in one unit"
            raise self._refusal(message, cells, odd)
        return next(iter(examples), "")

    def _refusal(self, message: str, cells: list[str], cell: str) -> GramloomError:
        return GramloomError(message, self.table.place(cells.index(cell)))


def _straddle_a_thousand(numbers: np.ndarray, grouped: np.ndarray) -> bool:
    """Whether every cell without a point is larger than every cell with one, as 950 is than 1.200."""
    others = np.delete(numbers, grouped)
    others = np.abs(others[~np.isnan(others) & (others != 0)])
    return len(others) > 0 and bool(
        np.median(others) > np.abs(numbers[grouped]).max() and others.max() >= 100
    )


def _are_codes(cells: Counter[str]) -> bool:
    """Leading zeros mark codes, such as 01067, unless fractions show that they only pad."""
    return any(map(_CODE.fullmatch, cells)) and not any(map(_FRACTION.fullmatch, cells))


def _are_measurements(counts: Counter[str], numbers: set[str]) -> bool:
    """Whether a column with some text in it is meant to hold numbers, unlike 2, 4, "more" or 113803, "PC 17599"."""
    strays = [cell for cell in counts if cell not in numbers and not _FAILED.fullmatch(cell)]
    if numbers and sum(map(counts.__getitem__, strays)) <= (1 - _MOSTLY) * counts.total() + 1e-9:
        return True
    qualified = {cell: found for cell in strays if (found := _QUALIFIED.fullmatch(cell))}
    if len({found.groups() for found in qualified.values()}) > _MOST_UNITS:
        qualified = {}
    words, values = set(strays) - qualified.keys(), [*numbers, *qualified]
    count = counts.total() - sum(map(counts.__getitem__, words))
    fractions = sum(bool(_FRACTION.search(value)) for value in values) > len(values) / 2
    varied = len(values) > _FEW or (len(values) > 2 and len(values) > 0.75 * count)
    outnumber_words = len(values) > max(len(words) * (1 if fractions else 5) - 3, len(words), 1)
    return outnumber_words and (fractions or varied)


def _refuse_dashes(table: Table, columns: list[Column]) -> None:
    """A row of units such as "m, kg" is refused as text among numbers. One of dashes would pass for gaps or text."""
    first = {cell.strip() for cells in table.columns for cell in cells[:1]} - {""}
    as_gaps = first == {"-"} and any(each.kind == "number" for each in columns)
    is_rule = first and all(map(_RULE.fullmatch, first))
    if (as_gaps or is_rule) and min(len(table.lines), len(columns)) > 1:
        raise GramloomError("the row holds only dashes, and no data; delete it", table.place(0))


def _refuse_totals(table: Table, columns: list[Column]) -> None:
    """A last row that has the name of a summary and the values of one or, by any name, the sum of every column."""
    numbers = [column.numbers for column in columns if column.numbers is not None]
    if len(table.lines) < 3 or not (numbers := [each for each in numbers if abs(each[-1]) > 0]):
        return
    ends = [(each[-1], each[:-1][~np.isnan(each[:-1])]) for each in numbers]
    labels = [cells[-1].strip() for cells in table.columns]
    sums = [math.isclose(last, rest.sum(), rel_tol=_ROUNDING) for last, rest in ends]
    means = (math.isclose(last * len(rest), rest.sum(), rel_tol=_ROUNDING_OF_MEANS) for last, rest in ends)
    additions = sum(np.count_nonzero(rest) - 1 for last, rest in ends if (abs(last) > abs(rest)).all())
    if (
        (any(sums) and any(map(_TOTAL.match, labels)))
        or (all(sums) and additions >= _LEAST_ADDITIONS)
        or (any(map(_MEAN.fullmatch, labels)) and all(means))
    ):
        message = "the last row holds totals or means, which would be taken for data; delete it"
        raise GramloomError(message, table.place(-1))

"""Reads a table's cells from CSV and its relatives, a workbook, Parquet or SQLite.

Cells stay text here, so `0011` and `NA` are what they were. `columns.read_columns` gives them types.
"""

import csv
import io
import logging
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables import binary
from gramloom.formats.tables.header import Header, Row, find_header, folded
from gramloom.formats.tables.numbers import any_number
from gramloom.formats.text import MAX_FILE_BYTES, PathLike, read_text, source_name, stem, suffix
from gramloom.runtime.progress import Listener, Progress, ignore

log = logging.getLogger(__name__)

SUFFIXES = ("csv", "tsv", *binary.SUFFIXES)
_DELIMITERS = ",;\t|"
_ANY_DELIMITER = re.compile(f"[{_DELIMITERS}]")
_ROWS_INSPECTED = 200  # for the delimiter and the header: far more than any title has
_CHARACTERS_INSPECTED = 100 * _ROWS_INSPECTED
_CHUNK = 500  # rows. With fewer new lists than 700, Python's garbage collector does not start
_ROWS_BETWEEN_EVENTS = 200_000

Chunk = tuple[Sequence[int], list[list[str]]]  # line numbers and rows


@dataclass(frozen=True)
class Table:
    """`columns` has the cells under each title of `header`, and `lines` the line on which each row starts.

    `delimiter` is empty where the file stores numbers as numbers, so that a point in one is a decimal point. A
    database declares its `key` column, and `references` maps its columns to the tables that they point to.
    """

    source: str
    header: list[str]
    columns: list[list[str]]
    lines: Sequence[int]
    delimiter: str = ""
    key: str | None = None
    references: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        """The cells by row. On a large table, use `columns`."""
        return list(zip(*self.columns))

    def place(self, row: int) -> Place:
        return Place(self.source, self.lines[row])

    def take(self, rows: slice) -> "Table":
        return replace(self, columns=[cells[rows] for cells in self.columns], lines=self.lines[rows])

    def find(self, name: str) -> int | None:
        """The column of this name or, failing that, of this name in another letter case."""
        found = [n for n, title in enumerate(self.header) if title == name]
        found = found or [n for n, title in enumerate(self.header) if folded(title) == folded(name)]
        if len(found) > 1:
            raise GramloomError(f"two columns are named {name!r}; rename one", Place(self.source))
        return found[0] if found else None


def read_table(path: PathLike, column: str | None = None, progress: Listener = ignore) -> Table:
    """Read a table, passing over a title above it and blank lines.

    `column` is a title that the caller expects. It helps to find the header, and the right table in a workbook or
    a database. `FILE:NAME` names one of those outright.
    """
    file, name = split_table_name(path)
    if suffix(file) in binary.UNREAD:
        raise GramloomError("is in a format that is not read; save it as CSV, .xlsx or Parquet", Place(file))
    if suffix(file) not in binary.SUFFIXES:
        return _read_delimited(path, column, progress)
    tables = _read_binary(file, name, column)
    if len(tables) > 1 and column:
        tables = {key: table for key, table in tables.items() if table.find(column) is not None} or tables
    if len(tables) > 1:
        message = f"holds the tables {', '.join(tables)}; name one, as in {file}:{next(iter(tables))}"
        raise GramloomError(message, Place(file))
    return next(iter(tables.values()))


def read_tables(path: PathLike, progress: Listener = ignore) -> dict[str, Table]:
    """Every table of a workbook or a database by its name, or the one table of any other file by the file's."""
    file, name = split_table_name(path)
    if suffix(file) in binary.WORKBOOKS + binary.DATABASES:
        return _read_binary(file, name, None)
    return {stem(path): read_table(path, None, progress)}


def split_table_name(path: PathLike) -> tuple[str, str | None]:
    """The file and the table of `book.xlsx:Prices`."""
    file, _, name = os.fspath(path).rpartition(":")
    if suffix(file) in binary.SUFFIXES and not Path(path).exists():
        return file, name
    return os.fspath(path), None


def _read_binary(file: str, wanted: str | None, column: str | None) -> dict[str, Table]:
    readers, tables = binary.grids(file), {}
    if wanted is not None and wanted not in readers:
        raise GramloomError(f"has no table {wanted!r}; use {', '.join(readers)}", Place(file))
    for name in readers if wanted is None else [wanted]:
        grid, source = readers[name](), f"{file}:{name}" if len(readers) > 1 else file
        if grid.header and grid.columns:
            lines = range(1, len(grid.columns[0]) + 1)
            tables[name] = Table(
                source, grid.header, grid.columns, lines, "", grid.key, grid.references or {}
            )
        elif rows := [(line, cells) for line, cells in enumerate(grid.rows or (), 1) if any(cells)]:
            header = _checked(find_header(rows[:_ROWS_INSPECTED], column), rows, source)
            body = rows[header.position + 1 :]
            chunk = [line for line, _ in body], [cells for _, cells in body]
            tables[name] = _assemble(source, rows[header.position][1], iter([chunk]), "", ignore)
    if not tables:
        raise GramloomError("holds no table; check the file", Place(file))
    return tables


def _read_delimited(path: PathLike, column: str | None, progress: Listener) -> Table:
    source, text = source_name(path), read_text(path)
    csv.field_size_limit(MAX_FILE_BYTES)
    stream = io.StringIO(text, newline="\n")
    delimiter, rows, header = _choose_delimiter(stream, source, column)
    header = _checked(header, rows, source)
    chunks = _chunks(stream, delimiter, source, rows[header.position][0], strict=True, first_size=1)
    titles = [""] * header.lacks_first_name + next(chunks)[1][0]
    return _assemble(source, titles, chunks, delimiter[0], progress)


def _choose_delimiter(
    stream: io.StringIO, source: str, column: str | None
) -> tuple[str, list[Row], Header | None]:
    """The one under which the most rows are equally wide or, in a tie, the most cells look whole.

    It has a space after it where quoted cells are set off by one, as in `1, "a, b"`.
    """
    choices, start = [], stream.read(_CHARACTERS_INSPECTED)
    for delimiter in [*_DELIMITERS, *(f"{each} " for each in _DELIMITERS if f'{each} "' in start)]:
        rows: list[Row] = []
        for chunk in _chunks(stream, delimiter, source, 1, strict=False, first_size=_ROWS_INSPECTED):
            rows += [(line, cells) for line, cells in zip(*chunk) if "".join(cells).strip()]
            if len(rows) > _ROWS_INSPECTED // 2:
                break
        if header := find_header(rows, column):
            line, titles = rows[header.position]
            cells = [cell.strip() for _, row in rows[header.position :] for cell in row]
            broken = sum(bool(_ANY_DELIMITER.search(cell)) and any_number(cell) is None for cell in cells)
            named = column is not None and folded(column) in map(folded, titles)
            divided = len(titles) > 1 or header.lacks_first_name
            merit = named, divided, header.agreement, -line, -broken / len(cells), delimiter[0] != ","
            choices.append((merit, delimiter, rows, header))
    if not choices:
        return ",", [], None
    _, delimiter, rows, header = max(choices, key=lambda choice: choice[0])
    return delimiter, rows, header


def _checked(header: Header | None, rows: Sequence[Row], source: str) -> Header:
    if header is None:
        raise GramloomError("found no header row with column names; add one", Place(source))
    line = rows[header.position][0]
    if header.is_data:
        advice = "add a row of names above it, or give the columns names that are not values"
        raise GramloomError(f"the first row holds data, and no column names; {advice}", Place(source, line))
    if header.position:
        log.info("%s: read as the header; what stands above it is left out", Place(source, line))
    return header


def _chunks(
    stream: io.StringIO, delimiter: str, source: str, line: int, strict: bool, first_size: int
) -> Iterator[Chunk]:
    """The rows from `line` on, some at a time."""
    stream.seek(0)
    lines = islice(stream, line - 1, None)
    reader = csv.reader(lines, delimiter=delimiter[0], skipinitialspace=len(delimiter) > 1, strict=strict)
    first, size = line, first_size
    while True:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, size))
        except csv.Error as error:
            advice = "close the quoted cell, and double any quote inside it"
            raise GramloomError(
                f"bad quoting ({error}); {advice}", Place(source, _starts(rows, line)[-1])
            ) from None
        if not rows:
            return
        end = first + reader.line_num
        yield range(line, end) if end - line == len(rows) else _starts(rows, line)[:-1], rows
        line, size = end, _CHUNK


def _starts(rows: list[list[str]], line: int) -> list[int]:
    """The line on which each row starts, and the line after the last."""
    return list(accumulate((1 + "".join(cells).count("\n") for cells in rows), initial=line))


def _assemble(
    source: str, titles: list[str], chunks: Iterator[Chunk], delimiter: str, progress: Listener
) -> Table:
    header, began = [title.strip() for title in titles], time.monotonic()
    while len(header) > 1 and not header[-1]:
        header.pop()
    columns: list[list[str]] = [[] for _ in header]
    lines: list[int] = []
    for starts, rows in chunks:
        parts = list(zip(*rows))
        # A row can be blank only if its first and last cells are, and the header only if its first cell is.
        regular = set(map(len, rows)) == {len(header)} and titles[0] not in parts[0]
        if not (regular and (all(map(str.strip, parts[0])) or all(map(str.strip, parts[-1])))):
            kept = [row for row in zip(starts, rows) if _is_data(row, header, source, delimiter)]
            starts, parts = [line for line, _ in kept], list(zip(*(cells for _, cells in kept)))
        for cells, part in zip(columns, parts):
            cells += part
        lines += starts
        if len(lines) % _ROWS_BETWEEN_EVENTS < len(starts) < len(lines):
            progress(Progress("reading", time.monotonic() - began, {"rows": f"{len(lines):,}"}))
    return Table(source, header, columns, lines, delimiter)


def _is_data(row: Row, header: list[str], source: str, delimiter: str) -> bool:
    """False for a blank row. One that does not fit the header is refused."""
    line, cells = row
    if not cells or (len(header) > 1 and not "".join(cells).strip()):
        return False
    if len(cells) < len(header) or "".join(cells[len(header) :]).strip():
        advice = "name the last column"
        if delimiter:
            advice = f"fill it up, or put quotes around a cell that holds {delimiter!r}"
        if len(cells) == 1:
            advice += ", or delete it if it is a note"
        raise GramloomError(
            f"the row has {len(cells)} cells and the header {len(header)}; {advice}", Place(source, line)
        )
    if len(header) > 1 and [cell.strip() for cell in cells[: len(header)]] == header:
        advice = "delete it or, if the table has no header, add one"
        raise GramloomError(f"the row repeats the header; {advice}", Place(source, line))
    return True

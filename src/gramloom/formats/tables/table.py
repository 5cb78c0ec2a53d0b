"""The one reader of CSV and its relatives. Cells stay text, so `0011` and `NA` are what they were."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import MAX_FILE_BYTES, PathLike, read_text, source_name, suffix

_DELIMITERS = ",;\t|"
_NOT_TEXT = ("xlsx", "xlsm", "ods", "numbers", "parquet", "feather")
_ROWS_INSPECTED = 200

Row = tuple[int, list[str]]  # a line number and the cells


@dataclass(frozen=True)
class Table:
    """Every row is as wide as the header. `lines` gives the line on which each row starts."""

    source: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str

    def find(self, name: str) -> int | None:
        """The column of this name or, failing that, of this name in another letter case."""
        found = [n for n, title in enumerate(self.header) if title == name]
        found = found or [n for n, title in enumerate(self.header) if _fold(title) == _fold(name)]
        if len(found) > 1:
            raise GramloomError(f"two columns are named {name!r}; rename one", Place(self.source))
        return found[0] if found else None


def read_table(path: PathLike, column: str | None = None) -> Table:
    """Read a table, passing over a title above it and blank lines.

    The header is the first row that names `column` or, without one, the first row of full width.
    """
    if suffix(path) in _NOT_TEXT:
        raise GramloomError("is not a text file; save the table as CSV", Place(source_name(path)))
    source, text = source_name(path), read_text(path)
    csv.field_size_limit(MAX_FILE_BYTES)
    delimiter, start = _find_header(text, source, column)
    rows = _rows(text, delimiter, source, start)
    header = [title.strip() for title in next(rows)[1]]
    while len(header) > 1 and not header[-1]:
        header.pop()
    table = Table(source, header, [], [], delimiter)
    for line, cells in rows:
        if len(header) > 1 and not "".join(cells).strip():
            continue
        if len(cells) < len(header) or "".join(cells[len(header) :]).strip():
            message = f"the row has {len(cells)} cells and the header {len(header)}"
            advice = f"fill it up, or put quotes around a cell that holds {delimiter!r}"
            advice += ", or delete it if it is a note" * (len(cells) == 1)
            raise GramloomError(f"{message}; {advice}", Place(source, line))
        table.rows.append(cells[: len(header)])
        table.lines.append(line)
    return table


def read_table_with(path: PathLike, column: str | None) -> Table:
    """Like `read_table`, but a table that lacks `column` is read too, so that the caller can say what it has."""
    table = read_table(path)
    if column and table.find(column) is None:
        with suppress(GramloomError):
            return read_table(path, column)
    return table


def _fold(title: str) -> str:
    return title.strip().casefold()


def _rows(text: str, delimiter: str, source: str, start: int = 1, strict: bool = True) -> Iterator[Row]:
    lines = islice(io.StringIO(text, newline="\n"), start - 1, None)
    reader, line = csv.reader(lines, delimiter=delimiter, strict=strict), start
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        advice = "close the quoted cell, and double any quote inside it"
        raise GramloomError(f"bad quoting ({error}); {advice}", Place(source, line)) from None


def _find_header(text: str, source: str, column: str | None) -> tuple[str, int]:
    """The delimiter under which the most rows are equally wide, and the header's line."""
    choices = []
    for delimiter in _DELIMITERS:
        rows = list(islice(_rows(text, delimiter, source, strict=False), _ROWS_INSPECTED))
        rows = [(line, cells) for line, cells in rows if "".join(cells).strip()]
        widths = Counter(len(cells) for _, cells in rows)
        usual = max(widths, key=lambda width: (widths[width], width), default=0)
        for line, cells in rows:
            filled = sum(bool(cell.strip()) for cell in cells)
            if (
                _fold(column) in map(_fold, cells)
                if column
                else len(cells) == usual and filled >= min(usual, 2)
            ):
                choices.append(((len(cells) > 1, widths[len(cells)], -line), delimiter, line))
                break
    if not choices:
        wanted = f"a column named {column!r}" if column else "column names"
        advice = "add one" + ", or give --format text" * (column == "text")
        raise GramloomError(f"found no header row with {wanted}; {advice}", Place(source))
    return max(choices, key=lambda choice: choice[0])[1:]

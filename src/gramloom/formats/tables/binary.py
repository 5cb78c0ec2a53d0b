"""Workbooks, Parquet files and SQLite databases, with each cell as the text that a plain CSV file would hold."""

import io
import sqlite3
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, read_bytes, source_name, suffix

WORKBOOKS, PARQUET, DATABASES = ("xlsx", "xlsm"), ("parquet", "pq"), ("sqlite", "sqlite3", "db")
SUFFIXES = (*WORKBOOKS, *PARQUET, *DATABASES)
UNREAD = ("xls", "xlsb", "ods", "numbers", "feather", "arrow")


class Grid(NamedTuple):
    """A sheet has `rows`, among which its header must be found. Other tables have `header` and `columns`."""

    rows: list[list[str]] | None = None
    header: list[str] | None = None
    columns: list[list[str]] | None = None
    key: str | None = None
    references: Mapping[str, str] | None = None


def grids(path: PathLike) -> dict[str, Callable[[], Grid]]:
    """By the name of each table in the file, a function that reads it."""
    if suffix(path) in PARQUET:
        return {"": partial(_parquet, path)}
    if suffix(path) in WORKBOOKS:
        with _workbook(path) as book:
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: partial(_sheet, path, sheet.title) for sheet in shown}
    with _database(path) as database:
        query = "select name from sqlite_master where type = 'table' and name not like 'sqlite~_%' escape '~'"
        return {name: partial(_database_table, path, name) for (name,) in database.execute(query)}


def cell_text(value: Any) -> str:
    """A gap is empty. 3.0 is "3", since a gap in a column of whole numbers turns them into floats."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, timedelta):
        return cell_text(value.total_seconds())
    text = str(value)
    if not isinstance(value, str) and text in ("None", "<NA>", "NaT", "nan"):
        return ""
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text


@contextmanager
def _reading(path: PathLike, kind: str) -> Iterator[None]:
    place = Place(source_name(path))
    try:
        yield
    except ModuleNotFoundError as error:
        raise GramloomError(
            f'needs {error.name} to be read; run pip install "gramloom[tables]"', place
        ) from None
    except (GramloomError, MemoryError):
        raise
    except Exception as error:  # each library has errors of many types for a damaged file
        raise GramloomError(f"cannot be read as {kind} ({error!s:.100}); check the file", place) from None


@contextmanager
def _workbook(path: PathLike, formulas: bool = False) -> Iterator[Any]:
    with _reading(path, "a workbook"), warnings.catch_warnings(action="ignore"):  # of styles and the like
        from openpyxl import load_workbook

        with closing(
            load_workbook(io.BytesIO(read_bytes(path)), read_only=True, data_only=not formulas)
        ) as book:
            yield book


def _sheet(path: PathLike, name: str) -> Grid:
    with _workbook(path) as book:
        book[name].reset_dimensions()  # some programs state them wrongly
        rows, blanks = [], set()
        for line, cells in enumerate(book[name].rows):
            rows.append([cell_text(cell.value) for cell in cells])
            blanks |= {(line, at) for at, cell in enumerate(cells) if _may_be_formula(cell)}
    if blanks:
        with _workbook(path, formulas=True) as book:
            book[name].reset_dimensions()
            for line, values in enumerate(book[name].values):
                if any(value is not None and (line, at) in blanks for at, value in enumerate(values)):
                    message = "a formula has no stored value; open the workbook in a spreadsheet and save it"
                    raise GramloomError(message, Place(source_name(path), line + 1))
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    margin = next((at for at in range(width) if any(row[at] for row in rows)), 0)
    return Grid(rows=[row[margin:] for row in rows])


def _may_be_formula(cell: Any) -> bool:
    """Whether the file mentions the cell and gives no value, as a program does that writes a formula."""
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "row")


def _parquet(path: PathLike) -> Grid:
    with _reading(path, "Parquet"):
        import pyarrow
        from pyarrow import parquet

        table, columns = parquet.ParquetFile(pyarrow.BufferReader(read_bytes(path))).read(), []
        for column in table.columns:
            if pyarrow.types.is_floating(column.type) or pyarrow.types.is_integer(column.type):
                columns.append(column.cast(pyarrow.string()).fill_null("").to_pylist())
            else:
                columns.append(list(map(cell_text, column.to_pylist())))
    header = [
        "" if name == "__index_level_0__" else name for name in table.column_names
    ]  # pandas' row labels
    return Grid(header=header, columns=columns)


@contextmanager
def _database(path: PathLike) -> Iterator[sqlite3.Connection]:
    address = f"{Path(path).resolve().as_uri()}?mode=ro"
    with _reading(path, "an SQLite database"), closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("pragma trusted_schema = off")
        yield database


def _database_table(path: PathLike, name: str) -> Grid:
    with _database(path) as database:
        cursor = database.execute('select * from "{}"'.format(name.replace('"', '""')))
        header, rows = [each[0] for each in cursor.description], cursor.fetchall()
        keys = database.execute("select name from pragma_table_info(?) where pk", [name]).fetchall()
        links = database.execute('select "from", "table" from pragma_foreign_key_list(?)', [name]).fetchall()
    columns = [[cell_text(row[at]) for row in rows] for at in range(len(header))]
    return Grid(None, header, columns, keys[0][0] if len(keys) == 1 else None, dict(links))

"""Tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables import binary
from gramloom.formats.tables.columns import decimal_mark
from gramloom.formats.tables.table import Table, split_table_name
from gramloom.formats.text import PathLike, check_output, suffix, write_text

_MAY_BE_FORMULA = re.compile(r"[\s']*[-+=@]|[\t\r]")
_HARMLESS = re.compile(r"\s*[-+]([$€£¥]?[\d.,]+([eE][-+]?\d+)?\s?[%€]?|\s*)")  # a number, or a sign alone
_LINE_THAT_MAY_BE_FORMULA = re.compile(r"\n(?:[\s'+=@]|-(?![\d.,]+\n))")


def check_table_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """`check_output`, for a table."""
    if suffix(path) in binary.SUFFIXES + binary.UNREAD:
        raise GramloomError(
            "tables are written as text; end the name with .csv or .tsv", Place(os.fspath(path))
        )
    check_output(path, [split_table_name(each)[0] for each in inputs])


def write_extended(
    path: PathLike, table: Table, added: Mapping[str, Sequence[str]], numeric: Collection[str] = ()
) -> None:
    """Write a table with more columns. Those named in `numeric` hold numbers, and get the table's decimal mark.

    A `.tsv` file has tabs. Any other has commas, or semicolons if the table had those or has decimal commas.
    """
    comma, columns = decimal_mark(table) == ",", list[Sequence[str]](table.columns)
    delimiter = "\t" if suffix(path) in ("tsv", "tab") else ";" if comma or table.delimiter == ";" else ","
    for title, cells in added.items():
        columns.append([cell.replace(".", ",") for cell in cells] if comma and title in numeric else cells)
    write_text(path, columns_as_csv([*table.header, *added], columns, delimiter))


def tidy_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """`columns_as_csv`, from rows of any values. None is an empty cell."""
    columns = [["" if value is None else str(value) for value in column] for column in zip(*rows)]
    return columns_as_csv(header, columns)


def columns_as_csv(header: Sequence[str], columns: Sequence[Sequence[str]], delimiter: str = ",") -> str:
    """A title or a cell that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(_guarded(header))
    writer.writerows(zip(*map(_guarded, columns)))
    return text.getvalue()


def _guarded(cells: Sequence[str]) -> Sequence[str]:
    if not _LINE_THAT_MAY_BE_FORMULA.search("\n" + "\n".join(filter(None, cells)) + "\n"):
        return cells  # as most columns are, which one search shows
    return [
        f"'{cell}" if _MAY_BE_FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell
        for cell in cells
    ]

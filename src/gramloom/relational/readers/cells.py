"""A table's typed columns as constants, and its cells as names and labels."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from gramloom.formats.tables.columns import Column
from gramloom.formats.tables.dates import as_digits
from gramloom.formats.tables.numbers import BLANK, NO_NUMBER, any_number
from gramloom.formats.tables.spellings import as_name, loosely
from gramloom.relational.data.terms import Constant, atom

DATE = "date"  # as the unit of a column
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")


def as_labels(cells: Sequence[str], known: Iterable[str] = ()) -> list[str | None]:
    """A class that is written in two ways gets the `known` spelling, or else the first."""
    spellings, distinct = {as_name(label): label for label in known}, list(dict.fromkeys(cells))
    loose = {loosely(label): label for label in spellings.values()}
    filled = {cell for cell in distinct if cell.casefold() not in NO_NUMBER and cell.casefold() != "unknown"}
    among_numbers = all(any_number(cell) is not None for cell in filled) and (
        len(filled) > 1 or bool(spellings)
    )
    missing = {*BLANK, "#N/A", *(set(distinct) - filled - spellings.keys() if among_numbers else ())}
    labels = {
        cell: spellings.setdefault(as_name(cell), loose.get(loosely(cell), cell))
        for cell in distinct
        if cell not in missing
    }
    return list(map(labels.get, cells))


def numbers_of(column: Column) -> np.ndarray:
    """2024-01-31 is 20240131, which keeps its order and can be read in a clause."""
    assert column.numbers is not None
    return as_digits(column.numbers) if column.kind == "date" else column.numbers


def number_constants(numbers: np.ndarray) -> list[Constant]:
    constants = numbers.astype(object)
    whole = (numbers % 1 == 0) & (np.abs(numbers) < 1e15)
    constants[whole], constants[np.isnan(numbers)] = numbers[whole].astype(np.int64), None
    return constants.tolist()


def text_constants(texts: Sequence[str | None]) -> list[Constant]:
    known: dict = {text: int(text) if _WHOLE.fullmatch(text) else atom(text) for text in set(texts) if text}
    return list(map(known.get, texts))

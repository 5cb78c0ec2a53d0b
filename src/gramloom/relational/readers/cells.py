"""A table's typed columns as constants, and its cells as names and labels."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from gramloom.formats.tables.columns import Column
from gramloom.formats.tables.dates import as_digits
from gramloom.formats.tables.numbers import BLANK, NO_NUMBER, any_number
from gramloom.formats.tables.table import Table
from gramloom.relational.data.terms import Constant, atom

log = logging.getLogger(__name__)

DATE = "date"  # as the unit of a column
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
_WHOLE_AS_DECIMAL = re.compile(r"(-?\d+)[.,]0{1,2}")
_LONGEST_CODE = 2  # letters; in values no longer than this, as in the genotypes Aa and AA, case may matter


def as_name(cell: str) -> str:
    """7.0 is 7, since a gap in a column of whole numbers makes pandas write them so."""
    return found[1] if cell[-1:] == "0" and (found := _WHOLE_AS_DECIMAL.fullmatch(cell)) else cell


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


def loosely(text: str) -> str:
    """What two spellings of one value have in common."""
    return as_name(" ".join(normalize("NFKC", text).casefold().removesuffix(".").split()))


def respelled(texts: list, table: Table, column: int) -> list:
    """Words that differ only in capitals or spacing get their commonest spelling. Codes stay as they are."""
    counts, usual = Counter(filter(None, texts)), dict[str, str]()
    meant = {text: usual.setdefault(loosely(text), text) for text, _ in counts.most_common()}
    if not (odd := [text for text in meant if as_name(text) != as_name(meant[text])]):
        return texts
    place, pair = table.place(texts.index(odd[0])), f"{odd[0]!r} and {meant[odd[0]]!r}"
    are_words = max(map(len, counts)) > _LONGEST_CODE and all(
        text in (text.lower(), text.upper(), text.title(), text.capitalize())
        for text in [*odd, *map(meant.__getitem__, odd)]
    )
    if are_words:
        log.info("%s: %s are read as one value of %r", place, pair, table.header[column])
        return list(map(meant.get, texts))
    log.warning(
        "%s: %s count as two values of %r; if they are one, spell it alike", place, pair, table.header[column]
    )
    return texts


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

"""Which of a table's columns a model may learn from, and in what order it sees the rows."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from gramloom.formats.tables.row_numbers import is_identifier_name, numbers_rows
from gramloom.models.dataset import Dataset
from gramloom.models.features import remark_on_texts
from gramloom.models.vm import bytecode as b

log = logging.getLogger(__name__)

_MOST_REPEATS = 1_000  # rows. More would slow the search, and weigh as much as weights do
_IDENTIFIER_NAME_OF_0_2 = re.compile(r"|(?i:unnamed: 0|rownames|(.*[ _.])?id)|.*[a-z]I[dD]")


def candidate_tables(data: Dataset, prune: bool, small: int) -> Iterator[Dataset]:
    """The table to search on, in a fixed order if it has fewer than `small` distinct rows. With `prune`, it has no
    row numbers, and one spelling for each word.

    Then the table as versions 0.2 and 0.1 would have searched it, for a checkpoint that one of them began.
    """
    labels, unified = [], data.with_one_spelling() if prune else data
    if prune:
        remark_on_texts(data.cells() | ({data.target_name: data.answers()} if data.kind == b.TEXT else {}))
        labels = row_labels(data)
    yield _in_order(unified.without(labels), small)
    earlier = data.with_dates_as_text()
    named = [name for name in labels if _IDENTIFIER_NAME_OF_0_2.fullmatch(name)]
    yield earlier.without(named)
    if named:
        yield earlier


def _in_order(data: Dataset, small: int) -> Dataset:
    """Whole weights repeat the rows of a small table, so that both ways of counting cases give the same model."""
    if (
        data.rows > _MOST_REPEATS
        or len(np.unique(np.nan_to_num([data.target, *data.columns]), axis=1).T) >= small
    ):
        return data
    if data.weights is not None and not (data.weights % 1).any() and data.weights.sum() <= _MOST_REPEATS:
        data = data.take(np.repeat(np.arange(data.rows), data.weights.astype(np.int64)))
        data.weights = None
    return data.take(np.lexsort([data.target, *data.columns]))


def row_labels(data: Dataset) -> list[str]:
    """The columns to leave out, with a remark on each.

    A table's only input is kept. So is a count such as a dose, unless the rows are sorted by the target.
    """
    labels = []
    for name, cells, kind in zip(data.names, data.columns, data.kinds):
        is_date = name in data.typed and data.typed[name].kind == "date"
        if kind == b.NUMBER and not is_date and numbers_rows(name, cells):
            steps = np.diff(data.target[np.argsort(cells)])
            if is_identifier_name(name) or len(data.classes) or (steps >= 0).all() or (steps <= 0).all():
                labels.append(name)
            else:
                log.info("Keeping %r, which counts like a row number; --ignore leaves it out.", name)
    if len(labels) == len(data.names):
        return []
    for name in labels:
        log.info("Leaving out %s, which only labels the rows.", repr(name) if name else "the unnamed column")
    return labels

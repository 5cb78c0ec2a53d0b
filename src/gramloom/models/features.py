"""A table's columns as complete numbers: gaps filled and flagged, and texts as yes or no."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from gramloom import functions
from gramloom.models.vm.tokens import quoted, rounded

# Numbers with NaN in the gaps, or objects: texts with None in the gaps.
Columns = Mapping[str, np.ndarray]

MAX_CATEGORIES = 50  # each is a leaf of the grammar, and more would crowd out the other columns

log = logging.getLogger(__name__)


class Feature(NamedTuple):
    """`value` is the category, or the number that fills a gap. `gaps` says that training met some."""

    column: str
    kind: Literal["number", "missing", "category"] = "number"
    value: float | str = 0.0
    gaps: bool = False

    def of(self, columns: Columns) -> np.ndarray:
        cells = columns[self.column]
        if self.kind == "number":
            return functions.fill(cells, self.value)
        return (functions.missing(cells) if self.kind == "missing" else cells == self.value).astype(
            np.float64
        )

    def text(self, reference: str) -> str:
        """As an operand in Python, where `reference` stands for the column."""
        if self.kind == "number":
            return f"fill({reference}, {self.value!r})" if self.gaps else reference
        return (
            f"missing({reference})"
            if self.kind == "missing"
            else f"({reference} == {quoted(str(self.value))})"
        )

    @property
    def label(self) -> str:
        endings = {"number": "", "missing": " is missing", "category": f" = {self.value}"}
        return self.column + endings[self.kind]


def features(columns: Columns) -> list[Feature]:
    """A number's gaps take its median. Of a text, the commonest values count, if they occur twice."""
    found = []
    for name, cells in columns.items():
        gaps = functions.missing(cells) == 1
        if cells.dtype == object:
            common = Counter(cells[~gaps].tolist()).most_common(MAX_CATEGORIES)
            kept = sorted(text for text, count in common if 1 < count < len(cells))
            found += [
                Feature(name, "category", text)
                for text in kept[len(common) == len(kept) == 2 and not gaps.any() :]
            ]
        elif not gaps.all():
            found.append(Feature(name, "number", usual(cells), bool(gaps.any())))
        if 1 < gaps.sum() < len(cells):
            found.append(Feature(name, "missing"))
    return found


def remark_on_texts(columns: Columns) -> None:
    """Say where a model can make little of a column of text."""
    for name, cells in columns.items():
        if cells.dtype == object and (counts := Counter(filter(None, cells.tolist()))):
            covered = sum(count for _, count in counts.most_common(MAX_CATEGORIES) if count > 1)
            if covered < counts.total() / 2:
                message = (
                    "%r is text, such as %r, and few of its values repeat, so a model can make little of it"
                )
                log.warning(message, name, next(iter(counts))[:40])


def usual(cells: np.ndarray) -> float:
    """The median of the numbers that are there."""
    known = cells[~np.isnan(cells)]
    return rounded(float(np.median(known)), 12) if len(known) else 0.0

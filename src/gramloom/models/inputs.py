"""The columns that a model reads: what training saw of each, and how new cells are read to match."""

import logging
from collections import Counter
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from gramloom import functions
from gramloom.errors import GramloomError
from gramloom.formats.tables.columns import Column, cleaned
from gramloom.formats.tables.dates import iso_text
from gramloom.formats.tables.numbers import BLANK
from gramloom.formats.tables.scales import Range, refuse_other_scale
from gramloom.formats.tables.spellings import loosely
from gramloom.formats.tables.table import Table
from gramloom.models.features import usual

if TYPE_CHECKING:  # applying a saved model needs no compiler
    from gramloom.models.dataset import Dataset

log = logging.getLogger(__name__)

_KEPT_TEXTS = 500  # a column with more is a column of names, which would only swell the model's file
# A model that was stored with no ranges is taken to have seen this factor around the median.
_ASSUMED_SPREAD = 3


class Input(NamedTuple):
    """A column that the model reads. A number that is missing counts as `usual`, the median in training."""

    name: str
    kind: Literal["number", "date", "text", "truth"]
    usual: float = 0.0
    gaps: bool = False  # training met some, and so the formula deals with them
    texts: tuple[str, ...] = ()  # those met in training, unless they are very many
    range: Range | None = None

    def values(self, column: Column) -> np.ndarray:
        """The cells as the formula takes them. A text that differs only in letter case is spelled as in training."""
        if column.numbers is not None:
            # An array of numbers may hold dates that have been read already.
            if (
                column.written
                and (self.kind == "date") != (column.kind == "date")
                and not np.isnan(column.numbers).all()
            ):
                raise GramloomError(
                    f"column {self.name!r} held {self.kind}s in training, and now {column.kind}s"
                )
            return (
                column.numbers
                if self.gaps
                else np.where(np.isnan(column.numbers), self.usual, column.numbers)
            )
        counts = Counter(loosely(text) for text in self.texts)
        spellings = {key: text for text in self.texts if counts[key := loosely(text)] == 1}
        known: dict[str, str | None] = {text: text for text in self.texts}
        for cell in set(column.written) - known.keys():
            text = cleaned(cell)
            known[cell] = spellings.get(loosely(text), None if text in BLANK else text)
        return np.array(list(map(known.__getitem__, column.written)), object)


def describe_inputs(data: "Dataset") -> list[Input]:
    inputs = []
    for name, cells in data.cells().items():
        gaps, typed = bool(functions.missing(cells).any()), data.typed.get(name)
        if cells.dtype == object:
            texts = sorted(set(cells.tolist()) - {None})
            inputs.append(Input(name, "text", 0.0, gaps, tuple(texts) if len(texts) <= _KEPT_TEXTS else ()))
        elif name in data.truths:
            inputs.append(Input(name, "truth", usual(cells), gaps))
        else:
            known, seen = cells[~np.isnan(cells)], None
            if len(known):
                seen = Range(
                    float(known.min()), float(known.max()), typed.unit if typed else "", not (known % 1).any()
                )
            kind: Literal["number", "date"] = "date" if typed and typed.kind == "date" else "number"
            inputs.append(Input(name, kind, usual(cells), gaps, (), seen))
    return inputs


def check_column(known: Input, column: Column, table: Table) -> None:
    """Refuse a cell that seems to be on another scale than in training, and warn of what training did not see."""
    rows = f"{len(table.lines):,}"
    if column.numbers is None:
        texts, usual_texts = known.values(column).tolist(), {*known.texts, *([None] if known.gaps else [])}
        if known.texts and not usual_texts.issuperset(texts):
            odd = [row for row, text in enumerate(texts) if text not in usual_texts]
            message = "%r has a value that training did not see in %s rows, the first %r on line %d; it matches no text"
            log.warning(message, known.name, f"{len(odd):,}", texts[odd[0]] or "", table.lines[odd[0]])
        return
    shown = iso_text if known.kind == "date" else "{:g}".format
    if not known.gaps and (empty := int(np.isnan(column.numbers).sum())):
        message = "%r is empty in %s of %s rows; its median in training, %s, is used"
        log.warning(message, known.name, f"{empty:,}", rows, shown(known.usual))
    if known.kind == column.kind == "number":
        _refuse_other_scale(known, column, table)
    if known.range and len(
        outside := np.flatnonzero(~known.range.holds(column.numbers) & ~np.isnan(column.numbers))
    ):
        message = "%r is well outside its range in training, %s to %s, in %s of %s rows, the first on line %d"
        log.warning(
            message,
            known.name,
            *map(shown, known.range[:2]),
            f"{len(outside):,}",
            rows,
            table.lines[outside[0]],
        )


def _refuse_other_scale(known: Input, column: Column, table: Table) -> None:
    assumed = sorted([known.usual / _ASSUMED_SPREAD, known.usual * _ASSUMED_SPREAD])
    seen = known.range or Range(assumed[0], min(assumed[1], 1) if 0 < known.usual < 1 else assumed[1])
    refuse_other_scale(seen, known.usual, column, table)

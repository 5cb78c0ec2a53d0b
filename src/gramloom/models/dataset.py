"""A table as numbers."""

import copy
import keyword
import logging
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, cast

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.checkpoint import fingerprint
from gramloom.formats.grammars.bnf_dialects import DataSizes
from gramloom.formats.tables.columns import TRUTHS, Column, read_columns
from gramloom.formats.tables.frames import frame_column
from gramloom.formats.tables.spellings import respelled
from gramloom.formats.tables.table import read_table
from gramloom.formats.text import PathLike
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.tokens import SPELLINGS, quoted
from gramloom.phrasing import listed
from gramloom.runtime.seeds import generator

log = logging.getLogger(__name__)

Task = Literal["regression", "classification"]

_FIRST_TEXT, _TEXT_STEP = 2.0**70, 2.0**18  # texts are numbered where no formula's value falls by chance


class Dataset:
    """Input columns and a target. A column holds numbers, with NaN where one is missing, or texts and None.

    A column may be given as a `Column`, which `typed` then keeps for its kind and its unit.
    """

    def __init__(
        self,
        columns: Mapping[str, Any],
        target: str,
        task: Task | None = None,
        source: str = "",
        lines: Sequence[int] | None = None,
    ) -> None:
        self._source, self._lines, self.texts = source, lines, dict[str, float]()
        self.typed = {str(name): each for name, each in columns.items() if isinstance(each, Column)}
        columns = {
            name: _values(each) if isinstance(each, Column) else each for name, each in columns.items()
        }
        if target not in columns:
            raise GramloomError(f"there is no column {target!r}; use {listed(list(columns))}", Place(source))
        self.truths: dict[str, dict[float, str]] = {}  # how the columns of true and false spell them
        titles = {str(name): name for name in columns if name != target}
        self.names, self.target_name = list(titles), target
        if not self.names:
            advice = "add one, or separate the cells by commas, semicolons or tabs"
            raise GramloomError(f"the table has no column besides the target; {advice}", Place(source))
        if not len(columns[target]):
            raise GramloomError("the table has no rows; add some below the column names", Place(source))
        self.target, self.kind = self._encode(columns[target], target, sort=True)
        encoded = [self._encode(columns[title], name) for name, title in titles.items()]
        self.columns, self.kinds = [values for values, _ in encoded], [kind for _, kind in encoded]
        if any(values.shape != self.target.shape for values in self.columns):
            raise GramloomError("the columns differ in length; give each one value a row", Place(source))
        self.require_complete(self.target, target)
        self.classes = self._classes(task)
        self.weights: np.ndarray | None = None  # of the rows, all above 0
        self.called: set[int] = set()  # the operations that programs have named

    @classmethod
    def load(
        cls,
        path: PathLike,
        target: str | None = None,
        task: Task | None = None,
        ignore: Sequence[str] = (),
        weights: str | None = None,
    ) -> "Dataset":
        """Read a table's file. The target defaults to the last column that is neither ignored nor `weights`."""
        table, ignored = read_table(path, target), set()
        for name in ignore:
            if (found := table.find(name)) is None:
                message = f"there is no column {name!r} to ignore; use {listed(table.header)}"
                raise GramloomError(message, Place(table.source))
            ignored.add(table.header[found])
        read = [
            each for each in read_columns(table, dict.fromkeys(ignored, False)) if each.name not in ignored
        ]
        for name, count in Counter(each.name for each in read).items():
            if count > 1:
                raise GramloomError(f"two columns are named {name!r}; rename one", Place(table.source))
        columns = {each.name: each for each in read}
        if not target:
            target = next((name for name in reversed(columns) if name != weights), "")
            log.info("Took the last column, %r, as the target; --target names another.", target)
        elif (found := table.find(target)) is not None:
            target = table.header[found]
        if target in columns and columns[target].kind == "date":
            columns[target] = Column(target, "text", columns[target].written)
        return cls(columns, target, task, table.source, table.lines).weighted(weights)

    @classmethod
    def of(
        cls,
        data: "PathLike | Mapping[str, Any] | Dataset",
        target: str | None = None,
        task: Task | None = None,
        weights: str | None = None,
    ) -> "Dataset":
        """From a path, or from a mapping of names to columns such as a data frame. `weights` names a column."""
        if isinstance(data, Dataset):
            if task == "classification" and not len(data.classes):
                data = copy.copy(data)
                data.classes = data._classes(task)
            return data.weighted(weights) if weights else data
        if hasattr(data, "keys"):
            columns = dict(cast(Mapping[str, Any], data))
            target = (
                next((name for name in reversed(columns) if name != weights), "")
                if target is None
                else target
            )
            inputs = {name: frame_column(str(name), each) for name, each in columns.items() if name != target}
            return cls(columns | inputs, target, task).weighted(weights)
        return cls.load(data, target, task, weights=weights)

    def cells(self) -> dict[str, np.ndarray]:
        """The inputs by name, with texts as texts again."""
        return dict(zip(self.names, map(self._decode, self.columns, self.kinds)))

    def answers(self, named: bool = True) -> np.ndarray:
        """The target, with each class by its name or else by its value in a formula."""
        if named and len(self.classes):
            return np.array(self.class_names(), object)[np.searchsorted(self.classes, self.target)]
        return self._decode(self.target, self.kind)

    def with_inputs(self, cells: Mapping[str, np.ndarray]) -> "Dataset":
        task: Task = "classification" if len(self.classes) else "regression"
        columns = {**cells, self.target_name: self.answers(named=False)}
        other = Dataset(columns, self.target_name, task, self._source, self._lines)
        other.weights = self.weights
        return other

    def with_target(self, values: np.ndarray, task: Task) -> "Dataset":
        other = Dataset(self.cells() | {self.target_name: values}, self.target_name, task)
        other.weights = self.weights
        return other

    def weighted(self, weights: Any = None, balanced: bool = False) -> "Dataset":
        """With a weight for each row, or those in the column that `weights` names. Rows of weight 0 are left out.

        `balanced` scales the weights so that every class has the same total.
        """
        data, place = copy.copy(self), Place(self._source)
        if isinstance(weights, str):
            if weights not in self.names or self.kinds[self.names.index(weights)] != b.NUMBER:
                raise GramloomError(f"there is no column of numbers {weights!r} to weigh the rows by", place)
            data, weights = self.without([weights]), self.columns[self.names.index(weights)]
            if not data.names:
                raise GramloomError(
                    "the table has no column besides the target and the weights; add one", place
                )
        if weights is not None:
            data.weights = weights = np.asarray(weights, np.float64)
            if weights.shape != (self.rows,):
                raise GramloomError(
                    f"the weights have the shape {weights.shape}; give one for each row", place
                )
            for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
                raise GramloomError(
                    f"the weight is {weights[row]:g}; give a number of 0 or more", self._place(row)
                )
            if len(np.unique(self.target[weights > 0])) < 2:
                raise GramloomError(
                    "the rows whose weight is not zero have one class or value at most", place
                )
            data = data.take(np.flatnonzero(weights))
            data.classes = np.intersect1d(data.classes, data.target)
        if balanced:
            if not len(data.classes):
                raise GramloomError(
                    f"{self.target_name!r} is predicted as a number, and has no classes to balance"
                )
            positions = np.searchsorted(data.classes, data.target)
            own = np.ones(data.rows) if data.weights is None else data.weights
            data.weights = own / np.bincount(positions, own)[positions] * own.sum() / len(data.classes)
        if data.weights is not None and (data.weights == 1).all():
            data.weights = None
        return data

    def with_one_spelling(self) -> "Dataset":
        """With words such as Yes and yes as one value, in the columns of a file or a frame."""
        cells = self.cells() | {self.target_name: self.answers(named=False)}
        texts = {
            name: cells[name].tolist() for name in self.typed if name in cells and cells[name].dtype == object
        }
        unified = {name: respelled(each, name, self._place) for name, each in texts.items()}
        if unified == texts:
            return self
        task: Task = "classification" if len(self.classes) else "regression"
        other = Dataset(cells | unified, self.target_name, task, self._source, self._lines)
        other.weights, other.truths, other.typed = self.weights, self.truths, self.typed
        return other

    def with_dates_as_text(self) -> "Dataset":
        dates = {name: each for name, each in self.typed.items() if each.kind == "date" and each.written}
        texts = {name: np.array(each.texts, object) for name, each in dates.items() if name in self.names}
        if not texts:
            return self
        other = self.with_inputs(self.cells() | texts)
        other.truths = self.truths
        other.typed = {name: each for name, each in self.typed.items() if name not in dates}
        return other

    def without(self, names: Sequence[str]) -> "Dataset":
        part, kept = copy.copy(self), [at for at, name in enumerate(self.names) if name not in names]
        part.names = [self.names[at] for at in kept]
        part.columns = [self.columns[at] for at in kept]
        part.kinds = [self.kinds[at] for at in kept]
        return part

    def shuffled(self, seed: int) -> np.ndarray:
        """The rows in a random order. Every beginning of it has each class in about its share, and early."""
        order = generator(seed).permutation(self.rows)
        if not len(self.classes):
            return order
        order = order[np.argsort(self.target[order], kind="stable")]
        counts = np.unique(self.target, return_counts=True)[1]
        ranks = np.arange(self.rows) - np.repeat(np.cumsum(counts) - counts, counts)
        return order[np.argsort(ranks / np.repeat(counts, counts), kind="stable")]

    def split(self, share: float, seed: int) -> "tuple[Dataset, Dataset | None]":
        """Rows to train on, and about this share of the rows to hold out."""
        if not 0 <= share < 1:
            raise GramloomError(f"the share to hold out is {share:g}; give 0 or more, and less than 1")
        if not share:
            return self, None
        order, count = self.shuffled(seed), round(share * self.rows)
        if count < 2 or self.rows - count < max(3, len(self.classes)):
            message = f"{self.rows:,} rows are too few to hold out {share:.0%}; hold out another share, or 0"
            raise GramloomError(message, Place(self._source))
        return self.take(np.sort(order[:-count])), self.take(np.sort(order[-count:]))

    def take(self, rows: np.ndarray) -> "Dataset":
        part = copy.copy(self)
        part.target, part.columns = self.target[rows], [column[rows] for column in self.columns]
        part.weights = None if self.weights is None else self.weights[rows]
        part._lines = self._lines and [self._lines[row] for row in rows.tolist()]
        return part

    def _decode(self, column: np.ndarray, kind: int) -> np.ndarray:
        if kind != b.TEXT:
            return column
        numbers = np.nan_to_num((column - _FIRST_TEXT) / _TEXT_STEP, nan=-1).astype(np.int64)
        return np.array([*self.texts, None], object)[numbers]

    def class_names(self) -> list[str]:
        """The classes, as the table writes them."""
        if self.kind == b.TEXT:
            return list(map(self.text_of, self.classes.tolist()))
        spelled = self.truths.get(self.target_name, {})
        return [spelled.get(value, label) for value, label in zip(self.classes.tolist(), self.labels())]

    def labels(self) -> list[str]:
        """The classes, as Python writes them."""
        return [
            quoted(self.text_of(label)) if self.kind == b.TEXT else repr(label).removesuffix(".0")
            for label in self.classes.tolist()
        ]

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def sizes(self) -> DataSizes:
        """What a PonyGE2 grammar may ask about the table."""
        return DataSizes(len(self.names), len(np.unique(self.columns)), len(np.unique(self.target)))

    def references(self, operations: Iterable[int] = SPELLINGS) -> list[str]:
        """How a formula with these operations names each column. A bare name must not hide a function."""
        taken = {name for op in {*operations, *self.called} for name in SPELLINGS.get(op, "").split()}
        taken |= {"fill", "missing", "highest"}
        bare = {name for name in self.names if _is_identifier(name)} - taken
        bare -= {"x"} if len(bare) < len(self.names) else set()
        return [name if name in bare else f"x[{quoted(name)}]" for name in self.names]

    def identity(self) -> dict[str, Any]:
        """What a checkpoint records of the table."""
        cells = fingerprint(self.names, *self.columns, self.target, self.classes)
        weights = None if self.weights is None else fingerprint(self.weights)
        return {"the target": self.target_name, "the table": cells, "the column of weights": weights}

    def text_of(self, value: float) -> str:
        return list(self.texts)[round((value - _FIRST_TEXT) / _TEXT_STEP)]

    def number_of(self, text: str) -> float:
        return self.texts.setdefault(text, _FIRST_TEXT + _TEXT_STEP * len(self.texts))

    def _encode(self, column: Any, name: str, sort: bool = False) -> tuple[np.ndarray, int]:
        values = np.asarray(column, dtype=object if isinstance(column, list | tuple) else None)
        if values.dtype.kind in "biuf" or not any(isinstance(cell, str) for cell in values):
            try:
                return values.astype(np.float64), b.NUMBER
            except (TypeError, ValueError):
                raise GramloomError("a column holds neither numbers nor text; convert it") from None
        cells = [
            cell if isinstance(cell, str) else None if cell is None or cell != cell else str(cell)
            for cell in values.tolist()
        ]
        distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
        if all(cell.casefold() in TRUTHS for cell in distinct):
            numbers, kind = {cell: TRUTHS[cell.casefold()] for cell in distinct}, b.NUMBER
            self.truths[name] = {number: cell for cell, number in numbers.items()}
        else:
            numbers = {cell: self.number_of(cell) for cell in (sorted(distinct) if sort else distinct)}
            kind = b.TEXT
        return np.array([numbers.get(cell, math.nan) for cell in cells]), kind  # type: ignore[arg-type]

    def require_complete(self, values: np.ndarray, name: str) -> None:
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            raise GramloomError(
                f"column {name!r} has no value; fill the cell in, or remove the row", self._place(row)
            )

    def _place(self, row: int) -> Place:
        return Place(self._source, self._lines[row]) if self._lines else Place(f"row {row}")

    def _classes(self, task: Task | None) -> np.ndarray:
        values, place = np.unique(self.target), Place(self._source)
        if task not in (None, "regression", "classification"):
            raise GramloomError(f"{task!r} is not a task; use regression or classification")
        if len(values) == 1:
            raise GramloomError(
                f"column {self.target_name!r} has one value only; choose another target", place
            )
        if task == "regression" and self.kind == b.TEXT:
            raise GramloomError(f"column {self.target_name!r} holds text; classify it instead", place)
        two = len(values) == 2 and self.rows > 2 and not (values % 1).any()
        return (
            values if task == "classification" or (not task and (self.kind == b.TEXT or two)) else values[:0]
        )


def _values(column: Column) -> Any:
    return column.texts if column.numbers is None else column.numbers


def _is_identifier(name: str) -> bool:
    normal = unicodedata.is_normalized("NFKC", name)  # Python would read µ as another letter
    return name.isidentifier() and normal and not keyword.iskeyword(name)

"""A table as numbers, and the names by which programs refer to it."""

import ast
import copy
import keyword
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, Literal, cast

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.evolution.evaluators import bytecode as b
from gramloom.evolution.evaluators.language import FUNCTIONS, SPELLINGS, Token
from gramloom.formats.bnf_dialects import DataSizes
from gramloom.formats.columns import read_columns
from gramloom.formats.table import read_table
from gramloom.formats.text import PathLike
from gramloom.runtime.seeds import generator

Task = Literal["regression", "classification"]

_FIRST_TEXT, _TEXT_STEP = 2.0**70, 2.0**18  # texts are numbered where no formula's value falls by chance
TRUTHS = {"false": 0.0, "true": 1.0}
_POSITION = re.compile(r"[xX]\[\s*(?::\s*,\s*)?(\d+)\s*\]")
_MODULE = re.compile(r"^(np|numpy|math)\.")
_CONSTANTS = {"pi": math.pi, "e": math.e}


class Dataset:
    """Input columns and a target. A column holds numbers, with NaN where one is missing, or texts and None."""

    def __init__(
        self,
        columns: Mapping[str, Any],
        target: str,
        task: Task | None = None,
        source: str = "",
        lines: Sequence[int] | None = None,
    ) -> None:
        self._source, self._lines, self.texts = source, lines, dict[str, float]()
        if target not in columns:
            raise GramloomError(f"there is no column {target!r}; use {_listed(list(columns))}", Place(source))
        self.truths: dict[str, dict[float, str]] = {}  # how the columns of true and false spell them
        self._titles = {str(name): name for name in columns if name != target}
        self.names, self.target_name = list(self._titles), target
        if not self.names or not len(columns[target]):
            raise GramloomError("the table needs rows, and a column besides the target", Place(source))
        self.target, self.kind = self._encode(columns[target], target, sort=True)
        encoded = [self._encode(columns[title], name) for name, title in self._titles.items()]
        self.columns, self.kinds = [values for values, _ in encoded], [kind for _, kind in encoded]
        if any(values.shape != self.target.shape for values in self.columns):
            raise GramloomError("the columns differ in length; give each one value a row", Place(source))
        self._require_complete(self.target, target)
        self.classes = self._classes(task)
        self._called: set[int] = set()  # the operations that programs have named

    @classmethod
    def load(cls, path: PathLike, target: str | None = None, task: Task | None = None) -> "Dataset":
        """Read a CSV file or one of its relatives. The target defaults to the last column."""
        table = read_table(path)
        if target and table.find(target) is None:
            with suppress(GramloomError):  # the constructor names the columns that there are
                table = read_table(path, target)
        for name, count in Counter(table.header).items():
            if count > 1:
                raise GramloomError(f"two columns are named {name!r}; rename one", Place(table.source))
        found = table.find(target) if target else -1
        columns = {
            each.name: each.texts if each.numbers is None else each.numbers for each in read_columns(table)
        }
        return cls(
            columns, str(target) if found is None else table.header[found], task, table.source, table.lines
        )

    @classmethod
    def of(
        cls,
        data: "PathLike | Mapping[str, Any] | Dataset",
        target: str | None = None,
        task: Task | None = None,
    ) -> "Dataset":
        """From a path, or from a mapping of names to columns such as a data frame."""
        if isinstance(data, Dataset):
            if task == "classification" and not len(data.classes):
                return cls(data.cells() | {data.target_name: data.target}, data.target_name, task)
            return data
        if hasattr(data, "keys"):
            columns = dict(cast(Mapping[str, Any], data))
            return cls(columns, next(reversed(columns), "") if target is None else target, task)
        return cls.load(data, target, task)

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
        return Dataset(columns, self.target_name, task, self._source, self._lines)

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
        part._lines = self._lines and [self._lines[row] for row in rows]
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
        taken = {name for op in {*operations, *self._called} for name in SPELLINGS.get(op, "").split()}
        taken |= {"fill", "missing", "highest"}
        bare = {name for name in self.names if _is_identifier(name)} - taken
        bare -= {"x"} if len(bare) < len(self.names) else set()
        return [name if name in bare else f"x[{quoted(name)}]" for name in self.names]

    def text_of(self, value: float) -> str:
        return list(self.texts)[round((value - _FIRST_TEXT) / _TEXT_STEP)]

    def resolve(self, token: str, called: bool) -> Token:
        """What a name or a string in a program stands for."""
        bare = _MODULE.sub("", token)
        if (column := self._column(token)) is not None and not (called and bare in FUNCTIONS):
            self._require_complete(self.columns[column], self.names[column])
            return Token(b.VALUE, b.COLUMN, kind=self.kinds[column], argument=column)
        if bare in FUNCTIONS:
            self._called.add(FUNCTIONS[bare].op)
            return FUNCTIONS[bare]
        if bare in _CONSTANTS:
            return Token(b.VALUE, b.CONSTANT, argument=b.REAL, value=_CONSTANTS[bare])
        if re.fullmatch(r"c\[\d+\]", token):  # PonyGE2's constants, which are there to be fitted
            return Token(b.VALUE, b.CONSTANT, argument=b.REAL, value=1.0)
        if (text := _string(token)) is not None:
            return Token(b.VALUE, b.CONSTANT, kind=b.TEXT, value=self._number_of(text))
        raise self._unknown(token, called)

    def _column(self, token: str) -> int | None:
        name = _string(token[2:-1].strip()) if token[:2] == "x[" else token
        if name in self.names:
            return self.names.index(name)
        if position := _POSITION.fullmatch(token):
            return int(position[1]) if int(position[1]) < len(self.names) else None
        alike = [at for at, title in enumerate(self.names) if name and title.casefold() == name.casefold()]
        if len(alike) == 1 and token not in FUNCTIONS and token not in _CONSTANTS:
            return alike[0]
        return 0 if token == "x" and len(self.names) == 1 and self.target_name != "x" else None

    def _unknown(self, token: str, called: bool) -> GramloomError:
        otherwise = "to score any text, give your own function with --fitness"
        if self.target_name in (token, _string(token[2:-1])):
            return GramloomError(f"the grammar uses {token}, which is the target; take it out")
        if _POSITION.fullmatch(token):
            return GramloomError(f"the grammar uses {token}, but the inputs end at x[{len(self.names) - 1}]")
        if called:
            close = get_close_matches(token, FUNCTIONS, n=1, cutoff=0.8)
            hint = f" (did you mean {close[0]}?)" if close else ""
            return GramloomError(
                f"the grammar calls {token}, which is not a built-in function{hint}; {otherwise}"
            )
        if token[0].isidentifier() and not keyword.iskeyword(token):
            inputs = _listed(self.references(()))
            return GramloomError(f"the grammar uses {token}, which is not a column; the inputs are {inputs}")
        return GramloomError(f"the grammar uses {token!r}, which has no place in a formula; {otherwise}")

    def _number_of(self, text: str) -> float:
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
            numbers, kind = (
                {cell: self._number_of(cell) for cell in (sorted(distinct) if sort else distinct)},
                b.TEXT,
            )
        return np.array([numbers.get(cell, math.nan) for cell in cells]), kind  # type: ignore[arg-type]

    def _require_complete(self, values: np.ndarray, name: str) -> None:
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            place = Place(self._source, self._lines[row]) if self._lines else Place(f"row {row}")
            raise GramloomError(f"column {name!r} has no value; fill the cell in, or remove the row", place)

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


def quoted(text: str) -> str:
    """A Python string, in double quotes where that needs no escape."""
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def _string(token: str) -> str | None:
    if not re.fullmatch(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", token):
        return None
    try:
        return ast.literal_eval(token)
    except (SyntaxError, ValueError):
        return None


def _is_identifier(name: str) -> bool:
    normal = unicodedata.is_normalized("NFKC", name)  # Python would read µ as another letter
    return name.isidentifier() and normal and not keyword.iskeyword(name)


def _listed(names: list[str]) -> str:
    return ", ".join(map(str, names[:20])) + ", …" * (len(names) > 20)

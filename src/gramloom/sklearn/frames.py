"""What the estimators share: arrays and data frames as columns of numbers and categories."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from gramloom.errors import GramloomError


@dataclass(frozen=True)
class Layout:
    """The columns seen in `fit`: their names, and the sorted texts of each, or None if it holds numbers."""

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]

    def encode(self, cells: np.ndarray) -> np.ndarray:
        """A row for each column. NaN is missing; a category is its position, and an unseen one comes after all."""
        table = np.empty(cells.shape[::-1])
        for row, column, name, categories in zip(table, cells.T, self.names, self.categories):
            if categories is None:
                row[:] = _numbers(column, name)
            else:
                codes = {text: n for n, text in enumerate(categories)}
                row[:] = [
                    math.nan if text is None else codes.get(text, len(codes)) for text in map(_text, column)
                ]
        return table


class FrameEstimator(BaseEstimator):
    """Reads `X` as scikit-learn expects, and keeps its layout in `layout_`."""

    random_state: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _training_columns(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """`X` as `Layout.encode` gives it, and `y` as a vector."""
        if y is None:
            raise GramloomError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        declared = [str(dtype).lower().startswith(("categor", "enum")) for dtype in getattr(X, "dtypes", ())]
        cells, y = self._cells(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(cells, y)
        if any(_text(value) is None for value in y) or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise GramloomError("y has a missing value, NaN or infinity; drop those rows")
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(cells.shape[1])])
        categories = [
            tuple(sorted({text for text in map(_text, column) if text is not None}))
            if nominal or _is_text(column)
            else None
            for column, nominal in zip(cells.T, declared or [False] * len(names))
        ]
        self.layout_ = Layout(tuple(map(str, names)), tuple(categories))
        return self.layout_.encode(cells), y

    def _new_columns(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.layout_.encode(self._cells(X, reset=False))

    def _classes(self, y: np.ndarray) -> np.ndarray:
        """Each label's position in `classes_`, which this sets."""
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        return positions

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _cells(self, X: Any, reset: bool) -> np.ndarray:
        if isinstance(X, list | tuple):
            X = np.array(X, object)  # NumPy would turn the numbers beside a text into text
        elif (
            hasattr(X, "iloc")
            and X.ndim == 2
            and not all(getattr(t, "numpy_dtype", t).kind in "iuf" for t in X.dtypes)
        ):
            X = X.astype(object)
        return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)


def _text(value: Any) -> str | None:
    """None for a missing cell. 3.0 is "3", since a gap in a column of whole numbers turns them into floats."""
    if type(value) is str:
        return value
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    text = str(value)
    return None if not isinstance(value, str) and text in ("None", "<NA>", "NaT") else text


def _needs_reading(column: np.ndarray) -> bool:
    """A frame with text gives its numbers as objects too, which NumPy converts far faster than `_number`."""
    return column.dtype.kind in "OUS" and not set(map(type, column)) <= {float, int, bool}


def _is_text(column: np.ndarray) -> bool:
    return _needs_reading(column) and any(_number(value) is None for value in column)


def _number(value: Any) -> float | None:
    """Times count in seconds. None for what is not a number."""
    if isinstance(value, str | bytes):
        return None
    if _text(value) is None:
        return math.nan
    if hasattr(value, "toordinal"):
        seconds = sum(
            getattr(value, part, 0) * size for part, size in [("hour", 3600), ("minute", 60), ("second", 1)]
        )
        return (value.toordinal() - 719_163) * 86_400.0 + seconds  # since 1970
    if hasattr(value, "total_seconds"):
        return value.total_seconds()
    return float(value) if hasattr(value, "__float__") else None


def _numbers(column: np.ndarray, name: str) -> np.ndarray:
    if _needs_reading(column):
        found = list(map(_number, column))
        if None in found:
            raise GramloomError(
                f"column {name!r} held numbers in fit, and now has {column[found.index(None)]!r}"
            )
        column = np.array(found)
    numbers = column.astype(np.float64)
    if np.isinf(numbers).any():
        raise GramloomError(f"column {name!r} contains infinity; replace it with a number, or with NaN")
    return numbers

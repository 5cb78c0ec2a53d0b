"""What the estimators share: arrays and data frames as columns of numbers and categories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from gramloom.errors import GramloomError
from gramloom.formats.tables.binary import cell_text
from gramloom.formats.tables.columns import Column, Kind
from gramloom.formats.tables.frames import frame_column


@dataclass(frozen=True)
class Layout:
    """The columns seen in `fit`: their names, the sorted texts of each or None, and its kind and unit."""

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    kinds: tuple[Kind, ...]
    units: tuple[str, ...]

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Layout":
        categories = (
            tuple(sorted(filter(None, set(each.texts)))) if each.numbers is None else None for each in columns
        )
        names, kinds, units = zip(*((each.name, each.kind, each.unit) for each in columns))
        return cls(names, tuple(categories), kinds, units)

    def encode(self, columns: Sequence[Column]) -> np.ndarray:
        """A row for each column. NaN is missing; a category is its position, and an unseen one comes after all."""
        rows: list[Any] = []
        for column, categories in zip(columns, self.categories):
            codes = {text: n for n, text in enumerate(categories or ())} | {None: math.nan}
            rows.append(
                column.numbers
                if categories is None
                else [codes.get(text, len(categories)) for text in column.texts]
            )
        return np.array(rows, np.float64)


class FrameEstimator(BaseEstimator):
    """Reads `X` as scikit-learn expects, and keeps its layout in `layout_`."""

    random_state: Any
    n_jobs: int | None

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
        if "" in map(cell_text, y) or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise GramloomError("y has a missing value, NaN or infinity; drop those rows")
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(cells.shape[1])])
        columns = [
            frame_column(str(name), column, False if nominal else None)
            for name, column, nominal in zip(names, cells.T, declared or [False] * len(names))
        ]
        self.layout_ = Layout.of(columns)
        return self.layout_.encode(columns), y

    def _new_columns(self, X: Any) -> np.ndarray:
        columns = self._typed_columns(X)
        return self.layout_.encode(columns)

    def _typed_columns(self, X: Any) -> list[Column]:
        check_is_fitted(self)
        given = zip(self.layout_.names, self._cells(X, reset=False).T, self.layout_.kinds)
        return [frame_column(name, cells, kind != "text") for name, cells, kind in given]

    def _jobs(self) -> int:
        """`n_jobs` as joblib means it: None is 1 outside a `parallel_config`, -1 every core and -2 all but one."""
        if self.n_jobs == 0:
            raise GramloomError("n_jobs is 0; give a number of cores, or -1 for all")
        return effective_n_jobs(self.n_jobs)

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

"""The disjunctive version space as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from gramloom.errors import GramloomError
from gramloom.formats.tables.row_numbers import numbers_rows
from gramloom.relational.classifier import VIEWS, Classifier, Settings
from gramloom.relational.data.examples import Examples, check_width
from gramloom.relational.data.graphs import table_graphs
from gramloom.relational.data.vocabulary import table_vocabulary
from gramloom.relational.model import Model
from gramloom.relational.results import Explanation, Rules
from gramloom.runtime.parallel.threads import Threads
from gramloom.sklearn.frames import FrameEstimator

_MOST_COPIES = 20  # of a row on average, for whole weights to be taken as repeats


class _Rows(NamedTuple):
    """All that has been seen. `classes` are positions in `classes_`."""

    columns: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    names: list[str]
    target: str


class DiVSClassifier(ClassifierMixin, FrameEstimator):
    """Every training row is a seed, and the seeds of which a new row is a neighbour vote on its class.

    Args:
        epsilon: The share (below 1) or number of a seed's counter-examples that a neighbour may fail against.
        m: The selectors that a neighbour must meet against a counter-example. Like `epsilon`, it is chosen inside
            the training data if None, and is read when predicting, so `set_params` changes it with no new `fit`.
        views: Those that may vote; see `relational.fit`. `("summaries",)` is DiVS on all the columns.
        random_state: The seed of every random choice.
        n_jobs: How many cores to use, as joblib means it.
        paper: Use the source's method: DiVS on all the columns, one epsilon and M, and a plain majority.
        class_weight: "balanced", or a weight for each class, by which its share of the vote is multiplied.
    """

    def __init__(
        self,
        epsilon: float | None = None,
        m: int | None = None,
        views: tuple[str, ...] = VIEWS,
        random_state: Any = 0,
        n_jobs: int | None = None,
        paper: bool = False,
        class_weight: Any = None,
    ) -> None:
        self.epsilon = epsilon
        self.m = m
        self.views = views
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.paper = paper
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row with a whole `sample_weight` counts as that many rows. Other weights are met by resampling."""
        return self._start(X, y, sample_weight, None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far, and fit on them all. The first call may name all the `classes`."""
        if not hasattr(self, "model_"):
            return self._start(X, y, sample_weight, classes)
        columns, y = self._typed_columns(X), column_or_1d(y, warn=True)
        check_consistent_length(columns[0].numbers if columns[0].numbers is not None else columns[0].texts, y)
        if len(new := np.setdiff1d(y, self.classes_)):
            raise GramloomError(f"y has the new class {new[0]}; name all the classes in the first call")
        categories = (
            None if known is None else tuple(dict.fromkeys([*known, *filter(None, column.texts)]))
            for known, column in zip(self.layout_.categories, columns)
        )
        self.layout_ = replace(self.layout_, categories=tuple(categories))
        seen = self.rows_
        return self._fit(
            _Rows(
                np.hstack([seen.columns, self.layout_.encode(columns)]),
                np.append(seen.classes, self.classes_.searchsorted(y)),
                np.append(seen.weights, _weights(sample_weight, y)),
                seen.names + _row_names(X, len(y), len(seen.names)),
                seen.target,
            )
        )

    def _start(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> Self:
        target = str(getattr(y, "name", None) or "class")
        columns, y = self._training_columns(X, y)
        positions = self._classes(y if classes is None else np.concatenate([y, classes]))[: len(y)]
        return self._fit(_Rows(columns, positions, _weights(sample_weight, y), _row_names(X, len(y)), target))

    def _fit(self, rows: _Rows) -> Self:
        self.rows_, columns = rows, rows.columns.copy()
        for name, kind, column in zip(self.layout_.names, self.layout_.kinds, columns):
            if kind == "number" and len(columns) > 1 and numbers_rows(name, column):
                column[:] = np.nan
        order = np.lexsort([*columns, rows.classes])  # so that the order of the rows changes nothing
        copies, factors = _as_copies(rows.weights[order], rows.classes[order])
        order = np.repeat(order, copies)
        self.present_, classes = np.unique(rows.classes[order], return_inverse=True)
        balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        if self.class_weight is not None and not balanced:
            named = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
            factors = factors * named[: len(factors)]
        factors = factors[self.present_]
        settings = Settings(
            epsilon=self.epsilon,
            m=self.m,
            views=tuple(self.views),
            seed=self._seed(),
            paper=self.paper,
            balanced=balanced,
            class_weights=tuple(factors.tolist()) if np.ptp(factors) else (),
        )
        vocabulary = table_vocabulary(rows.target, list(zip(self.layout_.names, self.layout_.categories)))
        check_width(vocabulary)
        graphs = table_graphs(np.ascontiguousarray(columns[:, order]))
        with self._threads() as threads:
            classifier = Classifier(Examples(graphs, classes, vocabulary), settings, threads)
        self.model_ = Model(
            classifier, list(map(str, self.classes_[self.present_])), [rows.names[n] for n in order]
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote."""
        graphs = table_graphs(self._new_columns(X))
        shares = np.zeros((len(graphs), len(self.classes_)))
        with self._threads() as threads:
            shares[:, self.present_] = self.model_.classifier.classify(
                graphs, self._settings(), threads
            ).shares
        return shares

    def predict(self, X: Any) -> np.ndarray:
        positions = self.predict_proba(X).argmax(1)
        return self.classes_[positions]

    def explain(self, X: Any) -> list[Explanation]:
        """For each row, its neighbours and a short clause that covers it."""
        graphs = table_graphs(self._new_columns(X))
        names = enumerate(_row_names(X, len(graphs)))
        return [
            self.model_.explain_graph(graphs.take(np.array([n])), name, self._settings()) for n, name in names
        ]

    def rules(self) -> Rules:
        """A few clauses that describe each class."""
        check_is_fitted(self)
        return self.model_.rules()

    def _settings(self) -> Settings:
        return replace(self.model_.classifier.settings, epsilon=self.epsilon, m=self.m)

    def _threads(self) -> Threads:
        return Threads(self._jobs())


def _row_names(X: Any, count: int, first: int = 0) -> list[str]:
    return list(map(str, X.index if hasattr(X, "iloc") else range(first, first + count)))


def _weights(sample_weight: Any, y: np.ndarray) -> np.ndarray:
    if sample_weight is None:
        return np.ones(len(y))
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != y.shape or weights.min() < 0 or not weights.any():
        raise GramloomError(
            "sample_weight needs a number for each row, with no weight below zero and not all zero"
        )
    return weights


def _as_copies(weights: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How often each row is to be taken, and a factor for each class.

    What the rows of a class share goes into its factor, since a copy would vouch for its row in leave-one-out.
    """
    means = np.bincount(classes, weights) / np.maximum(np.bincount(classes, weights > 0), 1)
    relative = weights / np.maximum(means[classes], 1e-300)
    is_whole = not (weights % 1).any() and weights.mean() <= _MOST_COPIES
    if is_whole and not np.allclose(relative[weights > 0], 1):
        return weights.astype(np.int64), np.ones(len(means))
    return np.diff(np.round(relative.cumsum()), prepend=0).astype(np.int64), means  # systematic resampling

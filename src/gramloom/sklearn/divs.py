"""The disjunctive version space as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gramloom.formats.tables.row_numbers import numbers_rows
from gramloom.relational.classifier import VIEWS, Classifier, Settings
from gramloom.relational.data.examples import Examples, check_width
from gramloom.relational.data.graphs import table_graphs
from gramloom.relational.data.vocabulary import table_vocabulary
from gramloom.relational.model import Model
from gramloom.relational.results import Explanation, Rules
from gramloom.runtime.parallel.threads import Threads
from gramloom.sklearn.frames import FrameEstimator


class DiVSClassifier(ClassifierMixin, FrameEstimator):
    """Every training row is a seed, and the seeds of which a new row is a neighbour vote on its class.

    A neighbour meets at least `m` selectors against all but `epsilon` of a seed's counter-examples: a share if
    below 1, or else a number. None has them chosen inside the training data. Both are read when predicting, so
    `set_params` changes them with no new `fit`. `views=("summaries",)` is plain DiVS on all the columns.
    """

    def __init__(
        self,
        epsilon: float | None = None,
        m: int | None = None,
        views: tuple[str, ...] = VIEWS,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.epsilon = epsilon
        self.m = m
        self.views = views
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        target = str(getattr(y, "name", None) or "class")
        columns, y = self._training_columns(X, y)
        for name, kind, column in zip(self.layout_.names, self.layout_.kinds, columns):
            if kind == "number" and len(columns) > 1 and numbers_rows(name, column):
                column[:] = np.nan
        classes = self._classes(y)
        vocabulary = table_vocabulary(target, list(zip(self.layout_.names, self.layout_.categories)))
        check_width(vocabulary)
        settings = Settings(epsilon=self.epsilon, m=self.m, views=tuple(self.views), seed=self._seed())
        with self._threads() as threads:
            classifier = Classifier(Examples(table_graphs(columns), classes, vocabulary), settings, threads)
        self.model_ = Model(classifier, list(map(str, self.classes_)), _row_names(X, len(y)))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote."""
        graphs = table_graphs(self._new_columns(X))
        with self._threads() as threads:
            return self.model_.classifier.classify(graphs, self._settings(), threads).shares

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


def _row_names(X: Any, count: int) -> list[str]:
    return list(map(str, X.index if hasattr(X, "iloc") else range(count)))

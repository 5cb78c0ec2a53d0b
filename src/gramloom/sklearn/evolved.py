"""Evolved formulas and networks as scikit-learn estimators."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from html import escape
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from gramloom.errors import GramloomError
from gramloom.evolution.charts import front_svg
from gramloom.evolution.pareto import undominated
from gramloom.formats.grammars import load_grammar, read_grammar
from gramloom.formats.tables.columns import Column
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar
from gramloom.models.dataset import Dataset, Task
from gramloom.models.fit import fit_model
from gramloom.models.model import Model
from gramloom.sklearn.frames import FrameEstimator


class Candidate(NamedTuple):
    """A model on the front. `error` is its RRSE or error rate on the training rows."""

    size: int
    error: float
    formula: str
    model: Model


@dataclass(repr=False, eq=False)
class _Evolved(FrameEstimator):
    """After `fit`: `model_`, its text `formula_`, `front_` from small to large, and the search's `result_`."""

    grammar: Grammar | PathLike | None = None
    _: KW_ONLY
    method: str = "cfggp"
    population: int | None = None
    generations: int | None = None
    time_limit: float | None = None
    max_size: int | None = None
    settings: Mapping[str, Any] | None = None
    random_state: Any = 0
    n_jobs: int | None = None

    @property
    def formula_(self) -> str:
        """The fitted model as Python."""
        return self.model_.formula

    def sympy(self) -> Any:
        """The fitted model as a SymPy expression."""
        check_is_fitted(self)
        return self.model_.sympy()

    def latex(self) -> str:
        """The fitted model as LaTeX."""
        check_is_fitted(self)
        return self.model_.latex()

    def _fit(
        self,
        columns: np.ndarray,
        y: np.ndarray,
        name: Any,
        task: Task,
        weights: np.ndarray | None,
        **more: Any,
    ) -> Self:
        table, target = self._table(columns), "y" if name is None else str(name)
        while target in table:
            target += "_"
        if task == "regression" and (y == y[0]).all():
            self.model_, self.result_ = Model(target, (), (), repr(float(y[0]))), None
            self.front_ = [Candidate(1, 0.0, self.model_.formula, self.model_)]
            return self
        layout = self.layout_
        numeric = {
            name: Column(name, kind, [], table[name], unit)
            for name, kind, unit in zip(layout.names, layout.kinds, layout.units)
            if kind != "text"
        }
        data = Dataset(table | numeric | {target: y}, target, task).weighted(weights)
        limits = {
            key: getattr(self, key)
            for key in ("method", "population", "generations", "time_limit", "max_size")
        }
        settings: dict[str, Any] = (
            limits | {"seed": self._seed(), "jobs": self._jobs()} | more | dict(self.settings or {})
        )
        fitted = fit_model(data, grammar=self._grammar(data), **settings)
        if fitted.result.stopped == "interrupted":  # or else a grid search would carry on
            raise KeyboardInterrupt
        self.model_, self.result_ = fitted.model, fitted.result
        cells, answers = data.cells(), data.answers()
        found = [
            Candidate(each.size, each.error(cells, answers, data.weights), each.formula, each)
            for each in fitted.front
        ]
        self.front_ = [found[at] for at in undominated(*np.array([each[:2] for each in found]).T)]
        self._errors = {each.formula: each.error for each in found}
        return self

    def _grammar(self, data: Dataset) -> Grammar | None:
        if self.grammar is None or isinstance(self.grammar, Grammar):
            return self.grammar
        if isinstance(self.grammar, str) and "::=" in self.grammar:
            return read_grammar(self.grammar)
        if not isinstance(self.grammar, str | os.PathLike):
            raise GramloomError(f"{self.grammar!r:.60} is not a grammar; give one, or its file or its text")
        return load_grammar(self.grammar, variables=data.sizes)

    def _table(self, columns: np.ndarray) -> dict[str, np.ndarray]:
        """A text that `fit` has not seen equals no text of the model, and is not missing."""
        return {
            name: column
            if texts is None
            else np.array([*texts, "\0unseen", None], object)[np.nan_to_num(column, nan=-1).astype(np.int64)]
            for name, texts, column in zip(self.layout_.names, self.layout_.categories, columns)
        }

    def _repr_html_(self) -> str:
        heading = f"<p><code>{escape(repr(self))}</code></p>"
        if not hasattr(self, "model_"):
            return heading
        model = self.model_
        if model.network or len(self.front_) < 2:
            return heading + model._repr_html_()
        chosen = model.size, self._errors.get(model.formula, 0.0)
        measure = "training error rate" if model.classes else "training RRSE"
        return heading + model._repr_html_() + front_svg([each[:3] for each in self.front_], chosen, measure)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


def _weighted(
    columns: np.ndarray, y: np.ndarray, weights: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The columns, the target and the weights, without the rows whose weight is 0."""
    if weights is None:
        return columns, y, None
    weights = np.asarray(weights, np.float64)
    if weights.shape != y.shape:
        raise GramloomError(f"sample_weight has the shape {weights.shape}; give one weight for each row")
    if not weights.any():
        raise GramloomError("every sample weight is zero; give some rows more")
    return columns[:, weights != 0], y[weights != 0], weights[weights != 0]


class GrammarRegressor(RegressorMixin, _Evolved):
    """A formula for a number, from `grammar` or from one that is made to suit the columns.

    `grammar` is a `Grammar`, its file or its text. `settings` holds any other keywords of `gramloom.evolve`.
    Without `time_limit` the work is fixed, and `random_state` repeats a fit exactly. To use another member of
    the front, assign its `model` to `model_`.

    Args:
        method: The representation: "cfggp", "ge", "sge" or "dsge"; or "random".
        population: Individuals in each generation.
        generations: Stop after this many.
        max_size: The most nodes in a derivation.
        n_jobs: How many cores to use, as in joblib.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        columns, target, weights = _weighted(*self._training_columns(X, y), sample_weight)
        try:
            target = target.astype(np.float64)
        except (TypeError, ValueError):
            raise GramloomError("y holds text; use GrammarClassifier") from None
        return self._fit(columns, target, getattr(y, "name", None), "regression", weights)

    def predict(self, X: Any) -> np.ndarray:
        columns = self._new_columns(X)
        return self.model_.predict(self._table(columns))


@dataclass(repr=False, eq=False)
class _EvolvedClassifier(ClassifierMixin, _Evolved):
    _: KW_ONLY
    class_weight: Mapping[Any, float] | str | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        columns, target, weights = _weighted(*self._training_columns(X, y), sample_weight)
        self._classes(target)
        if self.class_weight is not None:
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=target)
            weights = by_class[np.searchsorted(self.classes_, target)] * (1 if weights is None else weights)
            columns, target, weights = _weighted(columns, target, weights)
            self._classes(target)
        if len(self.classes_) < 2:
            raise GramloomError("y has 1 class only; give rows of two classes or more")
        target = target if target.dtype.kind in "biuf" else np.array(target.tolist())
        return self._fit(columns, target, getattr(y, "name", None), "classification", weights, **self._more())

    def predict_proba(self, X: Any) -> np.ndarray:
        columns = self._new_columns(X)
        return self.model_.probabilities(self._table(columns))[:, np.argsort(self._places())]

    def predict(self, X: Any) -> np.ndarray:
        columns = self._new_columns(X)
        return self.classes_[self._places()[np.maximum(self.model_.positions(self._table(columns)), 0)]]

    def _places(self) -> np.ndarray:
        """Where the model's classes are in `classes_`. Only TRUE and false come in another order."""
        texts = self.classes_.tolist() if isinstance(self.classes_[0], str) else []
        return np.array(
            [texts.index(each.name) if texts else n for n, each in enumerate(self.model_.classes)]
        )

    def _more(self) -> dict[str, Any]:
        return {}


class GrammarClassifier(_EvolvedClassifier):
    """A formula whose sign picks one of two classes or, for more classes, a formula for each.

    `class_weight` maps classes to weights, or is "balanced". The other arguments are those of `GrammarRegressor`.

    Args:
        grammar: A `Grammar`, its file or its text; one is made by default.
        method: The representation: "cfggp", "ge", "sge" or "dsge"; or "random".
        population: Individuals in each generation.
        generations: Stop after this many.
        time_limit: Stop after this many seconds.
        max_size: The most nodes in a derivation.
        settings: Other keywords of `gramloom.evolve`.
        random_state: The seed of every random choice.
        n_jobs: How many cores to use, as in joblib.
    """


@dataclass(repr=False, eq=False)
class NetworkClassifier(_EvolvedClassifier):
    """A small neural network, whose nodes, layers and links are evolved and whose weights are then trained.

    `layers` is the most hidden layers, and `decay` the charge for large weights, chosen by cross-validation if
    None. `members` trainings are averaged into one network. With `paper`, weights are spelled by the grammar and
    never trained. The other arguments are those of `GrammarClassifier`.

    Args:
        grammar: A grammar of networks; one is made by default.
        class_weight: A weight for each class, or "balanced".
        method: The representation: "cfggp", "ge", "sge" or "dsge"; or "random".
        population: Individuals in each generation.
        generations: Stop after this many.
        time_limit: Stop after this many seconds.
        max_size: The most nodes in a derivation.
        settings: Other keywords of `gramloom.evolve`.
        random_state: The seed of every random choice.
        n_jobs: How many cores to use, as in joblib.
    """

    _: KW_ONLY
    layers: int | None = None
    decay: float | None = None
    members: int = 1
    paper: bool = False

    def _more(self) -> dict[str, Any]:
        options = {"layers": self.layers, "decay": self.decay, "members": self.members}
        return {"network": True, "paper": self.paper, "options": options}

"""Chooses among formulas for a number, on rows that no search has seen, with a linear model as the one to beat."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gramloom.models.dataset import Dataset
from gramloom.models.features import Feature
from gramloom.models.formulas import algebra
from gramloom.models.formulas.algebra import Sum
from gramloom.models.formulas.expression import CONSTANT, parse
from gramloom.models.formulas.search_rows import many_probes
from gramloom.models.formulas.simplification import EXACT_ERROR, Rows

_NATS_A_NODE = 1.5  # about the logarithm of the choices that a node stands for
# A formula with a pole or a blow-up must have this many times less error, as a true law with one has.
_RISK = 3.0
_WILD = 3.0  # a prediction this many times the target's range from its middle is a blow-up
_STEEPEST = 12  # a larger exponent only imitates some other curve, and explodes just outside the data
# The best of many formulas is partly the luckiest, so only a few may challenge the linear model, and must win clearly.
_CHALLENGERS, _STANDARD_ERRORS = 3, 1.5
# This many times less squared error wins too: where a few rows hold it all, no gain is significant.
_OVERWHELMING = 5.0
_NEGLIGIBLE = 1e-4  # of R². A true law with fewer terms loses about this much to the full plane by chance
_LAW_ERROR = 0.1  # with more error than this, a plane is no law, and leaving out its weak terms is a gamble
_WORTH_A_TERM = 0.5  # of χ². Dropping stronger terms cost accuracy on small tables
_MOST_PRUNED = 500  # features; pruning is cubic in them
_RIDGES = 10.0 ** np.arange(-14, 2.1, 0.5)  # for each row, on standardised columns


class Candidate(NamedTuple):
    """`nats` is its description length. `formula` is None where the text does not survive being put in normal form."""

    nats: float
    size: int
    error: float
    text: str
    formula: Sum | None


class Selector:
    """Scores formulas that were fitted to `training`. Without `validation`, those rows are all the evidence."""

    def __init__(self, training: Dataset, validation: Dataset | None) -> None:
        self.training, self.validation = Rows(training), Rows(validation) if validation else None
        made_up = many_probes(training)
        probes = training.take(np.zeros(made_up.shape[1], np.int64))
        probes.columns = list(made_up)
        self._probes, self._low, self._high = Rows(probes), training.target.min(), training.target.max()
        self._variance = float(np.var(training.target))

    def candidate(self, text: str, formula: Sum | None) -> Candidate:
        tree, rows = parse(text), self.training.count
        error = self.training.error(text)
        pooled = error * error
        if self.validation:
            rows += self.validation.count
            pooled = (pooled + float(np.mean(self._squares(text))) / self._variance) / 2
        # A constant must be given as exactly as a row is.
        constants = sum(term.name == CONSTANT and isinstance(term.value, float) for term in tree.terms())
        doubt = _RISK if pooled > EXACT_ERROR**2 and self._is_risky(text, formula) else 1.0
        fit = (
            max(rows - constants, 1) * math.log(doubt * max(math.sqrt(pooled), EXACT_ERROR))
            if pooled < math.inf
            else math.inf
        )
        return Candidate(fit + _NATS_A_NODE * tree.size, tree.size, error, text, formula)

    def choose(self, candidates: Iterable[Candidate], linear: Candidate | None) -> Candidate:
        """The shortest description, if that formula clearly beats `linear` on the validation rows."""
        ranked = sorted(candidates, key=lambda each: each[:2])
        if linear is None or self.validation is None:
            return ranked[0]
        plain = self._squares(linear.text)
        for each in ranked[:_CHALLENGERS]:
            squares = self._squares(each.text)
            gains = plain - squares
            significant = gains.mean() > _STANDARD_ERRORS * gains.std() / math.sqrt(len(gains))
            if significant or _OVERWHELMING * squares.mean() < plain.mean() or each.error < EXACT_ERROR:
                return each
            # A law that is a plane with fewer terms need only be no worse.
            is_plane = each.error < _LAW_ERROR and each.formula and _is_linear(each.formula)
            if is_plane and gains.mean() > -_NEGLIGIBLE * self._variance:
                return each
        return linear

    def _squares(self, text: str) -> np.ndarray:
        assert self.validation is not None
        with np.errstate(all="ignore"):
            squares = (
                (self.validation.predictions(text) - self.validation.target) * self.validation.roots
            ) ** 2
        return np.minimum(np.nan_to_num(squares, nan=np.inf), 1e100 * self._variance)

    def _is_risky(self, text: str, formula: Sum | None) -> bool:
        """Whether it blows up on a made-up row, or has a pole between two: a divisor that takes both signs."""
        formula = formula or algebra.read(text)
        if any(role == "exponent" and abs(value) > _STEEPEST for value, role in algebra.numbers(formula)):
            return True
        with np.errstate(all="ignore"):
            stray = np.abs(self._probes.predictions(text) - (self._low + self._high) / 2).max()
            for part in algebra.singularities(formula):
                values = np.append(
                    algebra.values(part, self._probes.leaf), algebra.values(part, self.training.leaf)
                )
                if values.min() <= 0 <= values.max():
                    return True
        return not stray <= _WILD * (self._high - self._low)


def _is_linear(formula: Sum) -> bool:
    products = [product for _, product in formula.terms if product]
    return all(
        len(product) == 1 and isinstance(product[0][0], str) and product[0][1] == 1 for product in products
    )


def linear_formula(data: Dataset, features: Sequence[Feature]) -> Sum:
    """Ridge regression on the features, less those whose weights lie well within their uncertainty of 0."""
    references, rows = dict(zip(data.names, data.references())), Rows(data)
    texts = [
        each.text(references[each.column]) if each.kind == "category" else references[each.column]
        for each in features
    ]
    texts = [text for text in texts if 0 < rows.leaf(text).std() < math.inf and np.ptp(rows.leaf(text))]
    if not texts:
        return algebra.constant(float(np.average(data.target, weights=data.weights)))
    columns = np.array([rows.leaf(text) for text in texts]).reshape(len(texts), data.rows)
    means, mean = np.average(columns, 1, data.weights), float(np.average(data.target, weights=data.weights))
    spreads, aim = columns.std(1), (data.target - mean) * rows.roots
    inputs = (columns.T - means) / spreads * rows.roots[:, None]
    kept, (weights, root) = list(range(len(texts))), _ridge(inputs, aim)
    if len(texts) < min(data.rows, _MOST_PRUNED):
        kept = _worth_keeping(weights, root.T @ root)
        weights = _ridge(inputs[:, kept], aim)[0] if kept else weights[:0]
    weights /= spreads[kept]
    terms = (Sum(((weight, ((texts[at], 1.0),)),)) for weight, at in zip(weights.tolist(), kept))
    return algebra.add([*terms, algebra.constant(mean - float(weights @ means[kept]))])


def _ridge(inputs: np.ndarray, aim: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights and a root of their covariance. Generalised cross-validation chooses the penalty."""
    rows = len(aim)
    left, sizes, right = np.linalg.svd(inputs, full_matrices=False)
    along, kept = left.T @ aim, sizes**2 / (sizes**2 + rows * _RIDGES[:, None])
    squares = aim @ aim - along @ along + (((1 - kept) * along) ** 2).sum(1)
    freedom = np.maximum(rows - 1 - kept.sum(1), 1e-9)
    best = np.argmin(squares / freedom**2)
    precisions = sizes**2 + rows * _RIDGES[best]
    variance = max(squares[best] / freedom[best], EXACT_ERROR**2 * (aim @ aim) / rows)
    return right.T @ (sizes / precisions * along), np.sqrt(variance / precisions)[:, None] * right


def _worth_keeping(weights: np.ndarray, covariance: np.ndarray) -> list[int]:
    """Backward elimination by Wald's statistic."""
    kept = list(range(len(weights)))
    while kept:
        statistics = weights[kept] ** 2 / np.maximum(covariance[kept, kept], 1e-300)
        if not statistics.min() < _WORTH_A_TERM:
            break
        at = kept.pop(statistics.argmin())
        moves = covariance[at] / covariance[at, at]
        weights, covariance = weights - moves * weights[at], covariance - np.outer(moves, covariance[at])
    return kept

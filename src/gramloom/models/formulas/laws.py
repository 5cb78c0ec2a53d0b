"""Searches for the shapes that laws have, on the target and on transforms of it.

Least squares weighs a formula's terms, so a transform decides what needs no search: under a logarithm, it finds the
exponents of a product, and under a square or an inverse, the weights inside a root or a divisor.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gramloom.grammar.model import Grammar
from gramloom.models.dataset import Dataset
from gramloom.models.formulas import algebra
from gramloom.models.formulas.algebra import Sum
from gramloom.models.formulas.macros import Macros
from gramloom.models.formulas.simplification import Rows
from gramloom.models.shorthand import shaped
from gramloom.models.vm import bytecode as b

MAX_COLUMNS = 16  # a law has few variables, and each takes one of a formula's 24 terms
_HEAVIEST = 0.8  # the quantile at which rows' weights are capped, so that a few rows do not decide a search

# Products with few constants, unlike the general grammar, whose fitted curves come close to anything.
_PRODUCTS = {
    "term": "<factor> @3 | <term> * <factor> @2 | <term> / <factor> @1.5",
    "factor": "<column> @12 | square(<column>) @3 | inv(<column>) | <curve> @4",
    "curve": "(<sum>) @4 | square(<sum>) @1.5 | sqrt(<sum>) @0.7 | sin(<angle>) @1.5 | cos(<angle>) @1.5"
    " | square(sin(<angle>)) @0.3 | exp(<rate>) @0.7 | log(<term>) @0.4 | tanh(<term>) @0.2 | arctan(<term>) @0.1",
    "sum": "<column> - <column> @2 | <column> + <column> | <term> + <term> | <term> - <term> | 1 + <term> @1.5"
    " | 1 - <term> @1.5 | <number> + <term> @0.5 | <sum> + <term> @0.7 | <sum> - <term> @0.3",
    "angle": "<column> @4 | <term> @2 | <number> * <term> | <column> - <column>"
    " | (<column> - <column>) * <term> * <number> @0.3",
    "rate": "<term> | -<term> | <number> * <term> | -<number> * <term>",
}
_NUMBERS = ("0.5", "2.0", "0.15", "6.0")  # from which fitting starts: near 1, and near 2π and its inverse


class LawSearch(NamedTuple):
    """`inverse` turns a formula for `data`'s target into one for the real target. `share` is its part of the work."""

    data: Dataset
    grammar: Grammar
    inverse: Callable[[Sum], Sum]
    share: float


def law_searches(data: Dataset, macros: Macros) -> Iterator[LawSearch]:
    """Those that suit the table, the likeliest to succeed first. Their shares add up to 1 at most."""
    columns = {
        name: values
        for name, values, kind in zip(data.references(), data.columns, data.kinds)
        if kind == b.NUMBER and len(np.unique(values[:1000])) > 2
    }
    if not 0 < len(columns) <= MAX_COLUMNS:
        return
    shapes, leaves = dict(_PRODUCTS), {"column": list(columns), "number": _NUMBERS}
    for name, (parameters, _) in macros.definitions.items():
        shapes["curve"] += f" | {name}({', '.join(['<angle>'] * len(parameters))}) @2"
    sums = shaped({"formula": "<term> | <formula> + <term> @2"} | shapes, leaves)
    y, rows, sign = data.target, Rows(data), 1 if np.median(data.target) >= 0 else -1
    usual = np.flatnonzero(y * sign > 0)

    def search(kept: np.ndarray, values: np.ndarray, slopes: np.ndarray) -> Dataset:
        """A row's weight undoes what the transform does to its noise."""
        amplitudes = np.minimum(1 / np.abs(slopes), np.quantile(1 / np.abs(slopes), _HEAVIEST))
        other = data.take(kept).with_target(values, "regression")
        other.weights = (amplitudes / amplitudes.max()) ** 2 * (
            1 if data.weights is None else data.weights[kept]
        )
        return other

    if len(np.unique(np.abs(y[nonzero := np.flatnonzero(y)]))) > 2 and len(nonzero) > 0.9 * data.rows:
        logs = [f"rlog({name})" for name, values in columns.items() if values.all()] or ["1"]
        parts = {
            "parts": "<part> @2 | <parts> + <part>",
            "part": "rlog(<curve>) @3 | rlog(<sum>) @3 | <term> @2",
        }
        grammar = shaped(
            {"formula": "<logs> | <logs> + <parts> @20"} | parts | shapes,
            leaves | {"logs": [" + ".join(logs)]},
        )
        logged = search(nonzero, np.log(np.abs(y[nonzero])), 1 / y[nonzero])
        yield LawSearch(logged, grammar, lambda formula: _signed(algebra.call("exp", formula), rows), 0.4)
    yield LawSearch(data, sums, lambda formula: formula, 0.3)
    if len(usual) > 0.9 * data.rows and len(np.unique(y[usual])) > 2:  # noise may carry a few rows past 0
        own = y[usual]
        yield LawSearch(
            search(usual, own**2, own),
            sums,
            lambda formula: algebra.scaled(algebra.power(formula, 0.5), sign),
            0.1,
        )
        yield LawSearch(
            search(usual, 1 / own, own**-2), sums, lambda formula: algebra.power(formula, -1), 0.1
        )
    # It may be an angle, and not so small that its sine is itself.
    if 0.5 < np.abs(y).max() < 1.02 * np.pi / 2:
        everything = np.arange(data.rows)
        yield LawSearch(
            search(everything, np.sin(y), np.cos(y)),
            sums,
            lambda formula: algebra.call("arcsin", formula),
            0.05,
        )
        yield LawSearch(
            search(everything, np.tan(y), np.cos(y) ** -2),
            sums,
            lambda formula: algebra.call("arctan", formula),
            0.05,
        )


def _signed(formula: Sum, rows: Rows) -> Sum:
    """A logarithm loses signs, which a factor that takes both gets back from a whole exponent."""
    if len(formula.terms) != 1:
        return formula
    weight, product = formula.terms[0]
    factors = [algebra.constant(weight)]
    for base, exponent in product:
        factor = algebra.factor(base)
        with np.errstate(all="ignore"):
            values = algebra.values(factor, rows.leaf)
        whole = np.min(values) < 0 < np.max(values) and abs(exponent - round(exponent)) < 0.25
        factor = algebra.scaled(factor, -1) if np.max(values) < 0 else factor
        factors.append(algebra.power(factor, float(round(exponent)) if whole else exponent))
    return algebra.multiply(factors)

"""The whole model that a program stands for: its fitted constants, its terms' weights and its class labels."""

from collections.abc import Callable

import numpy as np

from gramloom.evolution.evaluators.base import EXACT
from gramloom.models.dataset import Dataset
from gramloom.models.formulas import printing, variable_projection
from gramloom.models.formulas.printing import Phrase
from gramloom.models.formulas.variable_projection import DataMatrix, Fit
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.tokens import rounded

_DIGITS = (3, 4, 6, 9, 12, 17)  # tried in turn; 17 give any double exactly
_ROUNDING_COST = 1e-4  # the share by which rounding may raise the error


def model_text(
    code: np.ndarray, fit: Fit, data: Dataset, matrix: DataMatrix, values_of: Callable[[str], np.ndarray]
) -> str:
    """Fitted code, written with few digits."""
    reading, count = fit.form.tolist()
    names, rows = data.references(code["op"].tolist()), len(matrix.target)
    if reading != variable_projection.SCALED:
        return _labelled(printing.phrase(code, data, names), reading, data)
    deviation = np.sqrt(matrix.spread / rows)
    used = np.flatnonzero(fit.weights[:count])
    weights, columns = fit.weights[used], fit.store.columns[fit.slots[used], :rows]
    codes = [code[code["start"][end - 1] : end] for end in fit.ends[used]]
    roots = matrix.roots if len(matrix.roots) else np.ones(rows)
    terms = list(zip(weights.tolist(), codes, _size(columns).tolist()))

    def written(digits: int) -> tuple[Phrase, float]:
        least, parts = 10.0 ** -min(digits, 14) * deviation, []
        for weight, term, spread in terms:
            scale, rest = printing.product(term, data, names, digits)
            if rest and abs(weight) * spread >= least:
                parts.append((rounded(weight * scale, digits), rest))
        with np.errstate(all="ignore"):
            left = matrix.aim - roots * values_of(printing.weighted_sum(parts, 0).text)
            shift = float(np.mean(left * roots))
            exact = shift + matrix.mean
            constant = rounded(exact, digits) if abs(exact) >= least else 0.0
            return printing.weighted_sum(parts, constant), np.hypot(
                _size(left - shift * roots), exact - constant
            ) / deviation

    enough = max(_size(matrix.aim - weights @ columns) / deviation * (1 + _ROUNDING_COST), EXACT)
    for digits in _DIGITS:
        model, error = written(digits)
        if error <= enough:
            break
    return _labelled(model, reading, data)


def _size(values: np.ndarray) -> np.ndarray:
    """The root mean square of each row."""
    return np.sqrt(np.mean(values * values, -1))


def _labelled(model: Phrase, reading: int, data: Dataset) -> str:
    if reading == variable_projection.DIRECT or not len(data.classes):
        return model.text
    condition = model.within(b.P_OR) if model.truth else f"{model.within(b.P_BIT_OR)} > 0"
    if data.classes.tolist() == [0, 1]:
        return condition
    low, high = data.labels()[:: -1 if reading == variable_projection.NOT_POSITIVE else 1]
    return f"{high} if {condition} else {low}"

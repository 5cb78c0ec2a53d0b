"""The grammar of formulas for a table."""

from collections import Counter

import numpy as np

from gramloom.grammar.model import Grammar
from gramloom.models.dataset import Dataset
from gramloom.models.features import Feature
from gramloom.models.formulas.macros import Macros
from gramloom.models.shorthand import shaped
from gramloom.models.vm.tokens import rounded

_COMBINATIONS = "<formula> + <formula> @4 | <formula> * <formula> @3 | <column> @6"
_CURVES = (
    " | (<formula> + <formula>) @0.5 | (<formula> - <formula>) @0.7 | (<formula> / <formula>) @1.5"
    " | <function>(<formula>) @1.5 | <function>(<scaled>) | <scaled> | <centred>"
    " | (<formula> + <number>) @0.7 | (<number> * <formula>) @0.5 | <number> @0.5"
)
_DIVISORS = "<scaled> @4 | <divisor> + <divisor> | <divisor> * <divisor> | <function>(<divisor>) | <number>"
_TURNS = (1, 3, 6)  # how far a scaled column runs over its range
_FUNCTIONS = {
    "function": {"square": 2.0, "sqrt": 1.0, "exp": 1.0, "log": 1.0, "sin": 1.0, "cos": 1.0, "tanh": 0.5},
    "number": dict.fromkeys(["1.0", "-1.0", "0.5", "2.0", "0.1", "5.0"], 1.0),
}


def formula_grammar(data: Dataset, features: list[Feature], macros: Macros = Macros()) -> Grammar:  # noqa: B008
    """Sums of products, ratios and functions of the features.

    Constants start at each column's own scale, centre and quartiles, from where they can be fitted.
    """
    references, cells = dict(zip(data.names, data.references())), data.cells()
    shares = Counter(feature.column for feature in features)
    leaves: dict[str, dict[str, float]] = {"column": {}, "scaled": {}, "centred": {}, "condition": {}}
    for feature in features:
        name, values = references[feature.column], cells[feature.column]
        if feature.kind == "category":
            leaves["column"][feature.text(name)] = shares[feature.column] ** -0.5
        elif values.min() < values.max():
            leaves["column"][name] = 1.0
            if ((values > values.min()) & (values < values.max())).any():
                _add_forms(leaves, name, values)
    leaves = {head: texts for head, texts in leaves.items() if texts}
    if not leaves:
        leaves["column"] = {"1.0": 1.0}
    parts = _COMBINATIONS + (_CURVES if "scaled" in leaves else "")
    if "condition" in leaves:
        parts += f" | <condition> @{2 if len(data.classes) else 0.3}"
    for name, (parameters, _) in macros.definitions.items():
        parts += f" | {name}({', '.join(['<formula>'] * len(parameters))})"
    if "scaled" not in leaves:
        return shaped({"formula": parts}, leaves)
    shapes = {"formula": parts}
    if len(leaves["column"]) > len(leaves["scaled"]) // len(_TURNS):  # never divide by a yes or no
        shapes = {"formula": parts.replace("/ <formula>", "/ (<divisor>)"), "divisor": _DIVISORS}
    return shaped(shapes, {**leaves, **_FUNCTIONS})


def _add_forms(leaves: dict[str, dict[str, float]], name: str, values: np.ndarray) -> None:
    reach = float(np.ptp(values))
    digits = 1 - int(np.floor(np.log10(reach)))
    leaves["scaled"] |= {f"{rounded(turns / reach, 1)!r} * {name}": 1.0 for turns in _TURNS}
    for cut in np.quantile(values, [0.1, 0.3, 0.5, 0.7, 0.9]).tolist():
        cut = round(cut, digits)
        leaves["centred"][f"({name} {'-+'[cut < 0]} {abs(cut)!r})"] = 1.0
        leaves["condition"][f"({name} > {cut!r})"] = 0.5
        leaves["condition"][f"max({name}, {cut!r})"] = 0.25
        leaves["condition"][f"min({name}, {cut!r})"] = 0.25

"""Grammars made to suit a table."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.dataset import Dataset
from gramloom.evolution.evaluators.formula import rounded
from gramloom.evolution.features import Feature
from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule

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
_WIDTH = 12  # h1 to h12 reach each node of a layer of up to 12 nodes


def shaped(shapes: Mapping[str, str], leaves: Mapping[str, Iterable[str]]) -> Grammar:
    """`shapes` has alternatives between bars, with non-terminals in angle brackets and perhaps a weight after @.

    `leaves` are plain texts, or map them to weights.
    """
    rules = []
    for head, alternatives in shapes.items():
        for alternative in alternatives.split(" | "):
            shape, _, weight = alternative.partition(" @")
            parts = enumerate(re.split(r"<(\w+)>", shape))
            body = tuple(NonTerminal(part) if at % 2 else Literal(part) for at, part in parts if part)
            rules.append(Rule(head, body, float(weight or 1)))
    for head, texts in leaves.items():
        weights = texts if isinstance(texts, Mapping) else dict.fromkeys(texts, 1.0)
        rules += [Rule(head, (Literal(text),), weight) for text, weight in weights.items()]
    return Grammar(tuple(rules))


def formula_grammar(data: Dataset, features: list[Feature]) -> Grammar:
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
    parts += f" | <condition> @{2 if len(data.classes) else 0.3}" * ("condition" in leaves)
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


def network_grammar(
    inputs: int, outputs: int = 1, *, layers: int | None = None, paper: bool = False
) -> Grammar:
    """Networks over x1 to x`inputs`, with up to `layers` hidden layers: by default 2, or 1 with `paper`.

    With `paper`, weights are spelled digit by digit and each link is chosen singly. One layer and one output
    then give the grammar of the last slide. Without it, a node may also read all inputs or a whole layer at once.
    """
    layers = 2 - paper if layers is None else layers
    if not 1 <= layers <= 20:
        raise GramloomError(f"layers is {layers}; give a whole number from 1 to 20")
    leaves = {"features": [f"x{number + 1}" for number in range(inputs)]}
    if paper:
        numbers = {"weight": "<number>", "bias": "<number>"}
        numbers["number"] = "<digit>.<digit><digit> | -<digit>.<digit><digit>"
        leaves["digit"] = list("0123456789")
    else:
        numbers = {}
        leaves["weight"] = leaves["bias"] = [str(number) for number in range(-9, 10) if number]
    node, link = "sig(<sum> + <bias>)", "<weight> * <features> | <sum> + <sum>"
    if paper and layers == outputs == 1:
        shapes = {"sigexpr": "<node> | <node> + <sigexpr>", "node": f"<weight> * {node}", "sum": link}
        return shaped(shapes | numbers, leaves)
    last = ", ".join(["<output>"] * outputs)
    depths = (f"<layer>; {'<deeper>; ' * more}{last} @{3.0**-more}" for more in range(layers))
    shapes = {"network": " | ".join(depths), "layer": "<node> | <node>, <layer>", "node": node, "sum": link}
    shapes |= {"output": "sig(<mix> + <bias>)", "mix": "<weight> * <hidden> | <mix> + <mix>"}
    if layers > 1:
        shapes |= {
            "deeper": "<inner> | <inner>, <deeper>",
            "inner": "sig(<mix> + <bias>) @3 | sig(<mix> + <sum> + <bias>)",
        }
    if paper:
        leaves["hidden"] = [f"h{number + 1}" for number in range(_WIDTH)]
    else:
        shapes["layer"] = "<node> | <node>, <layer> @20"
        shapes["sum"] = "<weight> * x @2 | <links>"
        shapes["links"] = "<weight> * <features> | <weight> * <features> + <links>"
        shapes["mix"] = "<weight> * h"
        shapes["output"] = "sig(<mix> + <bias>) @4 | sig(<mix> + <sum> + <bias>)"
    return shaped(shapes | numbers, leaves)

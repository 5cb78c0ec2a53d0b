"""A model in SymPy and in LaTeX. Expressions are built from the tree, since `sympify` would run the text."""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean
from sympy.printing.latex import LatexPrinter

from gramloom.models.features import Feature
from gramloom.models.formulas.expression import COLUMN, CONSTANT, Term
from gramloom.models.networks.network import Network

_OF_NUMBERS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "**": operator.pow, "power": operator.pow,
    "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge, "==": sympy.Eq, "!=": sympy.Ne,
    "negative": operator.neg, "abs": sympy.Abs, "sign": sympy.sign, "floor": sympy.floor, "ceil": sympy.ceiling,
    "sin": sympy.sin, "cos": sympy.cos, "tan": sympy.tan, "tanh": sympy.tanh, "exp": sympy.exp,
    "minimum": sympy.Min, "maximum": sympy.Max, "pdiv": operator.truediv, "pmod": sympy.Mod,
    "arcsin": sympy.asin, "arccos": sympy.acos, "arctan": sympy.atan, "safe_log": sympy.log, "psqrt": sympy.sqrt,
    "pinv": lambda x: 1 / x,
    "pfloordiv": lambda x, y: sympy.floor(x / y),
    "aq": lambda x, y: x / sympy.sqrt(1 + y**2),
    "plog": lambda x: sympy.log(1 + abs(x)),
    "rlog": lambda x: sympy.log(abs(x)),
    "ppow": lambda x, y: abs(x) ** y,
    "ppow2": lambda x, y: sympy.sign(x) * abs(x) ** y,
    "sigmoid": lambda x: 1 / (1 + sympy.exp(-x)),
}  # fmt: skip
_LOGIC = {"and": sympy.And, "&": sympy.And, "or": sympy.Or, "|": sympy.Or, "^": sympy.Xor}
_LATEX_SPELLINGS = {"\\": r"\backslash", "^": r"\wedge", "~": r"\sim"} | {c: "\\" + c for c in "#$%&_{}"}


class _Text(sympy.Symbol):
    """A text such as "red". It is a symbol, so that a comparison with a column stays open."""


def formula_to_sympy(tree: Term, guarded: Collection[tuple[int, int]]) -> Any:
    """Columns become symbols of their names. The protected calls at the spans `guarded` keep their protection."""

    def meaning(term: Term, *parts: Any) -> Any:
        name = term.name
        if name == COLUMN:
            return sympy.Symbol(term.value)
        if name == CONSTANT:
            return _constant(term.value)
        if name == "not":
            return sympy.Not(_truth(parts[0]))
        if name in _LOGIC and all(map(_is_truth, parts)):
            return _LOGIC[name](*parts)
        if name == "where":
            return sympy.Piecewise((_number(parts[1]), _truth(parts[0])), (_number(parts[2]), True))
        numbers = list(map(_number, parts))
        if name in ("and", "or"):
            yes, no = numbers[:: -1 if name == "and" else 1]
            return sympy.Piecewise((yes, _truth(parts[0])), (no, True))
        if name == "highest":
            return _highest(numbers[::2], numbers[1::2])
        if name not in _OF_NUMBERS:
            return sympy.Function({"&": "bit_and", "|": "bit_or", "^": "bit_xor"}.get(name, name))(*numbers)
        return _protected(name, numbers) if term.span in guarded else _OF_NUMBERS[name](*numbers)

    return tree.fold(meaning)


def network_to_sympy(network: Network, classes: Sequence[float | str]) -> Any:
    values = list(map(_feature, network.inputs))
    for number, node in enumerate(network.nodes):
        total = sympy.Add(*(weight * values[source] for source, weight in node.links), node.bias)
        values.append(_OF_NUMBERS["sigmoid"](total) if number < network.hidden else total)
    labels = list(map(_constant, classes))
    if network.outputs == 1:
        return sympy.Piecewise((labels[1], values[-1] > 0), (labels[0], True))
    return _highest(labels, values[-network.outputs :])


def _constant(value: Any) -> Any:
    if isinstance(value, str):
        return _Text(f'"{value}"')
    if isinstance(value, bool):
        return sympy.true if value else sympy.false
    return sympy.Integer(int(value)) if value % 1 == 0 and abs(value) < 1e15 else sympy.Float(value)


def _feature(feature: Feature) -> Any:
    column = sympy.Symbol(feature.column)
    if feature.kind == "number":
        return sympy.Function("fill")(column, feature.value) if feature.gaps else column
    if feature.kind == "missing":
        return sympy.Function("missing")(column)
    return _number(sympy.Eq(column, _constant(feature.value)))


def _protected(name: str, parts: list[Any]) -> Any:
    if name == "psqrt":
        return sympy.sqrt(abs(parts[0]))
    fallback = (0, parts[0] <= 0) if name == "safe_log" else (1, sympy.Eq(parts[-1], 0))
    return sympy.Piecewise(fallback, (_OF_NUMBERS[name](*parts), True))


def _highest(labels: list[Any], scores: list[Any]) -> Any:
    """Left unevaluated, since SymPy takes very long to compare large sums."""
    cases = [
        (label, sympy.Ge(scores[at], sympy.Max(*scores[at + 1 :], evaluate=False), evaluate=False))
        for at, label in enumerate(labels[:-1])
    ]
    return sympy.Piecewise(*cases, (labels[-1], True), evaluate=False)


def _is_truth(value: Any) -> bool:
    return isinstance(value, Boolean) and not isinstance(value, sympy.Symbol)


def _truth(value: Any) -> Any:
    return value if _is_truth(value) else sympy.Ne(value, 0)


def _number(value: Any) -> Any:
    return sympy.Piecewise((1, value), (0, True)) if _is_truth(value) else value


class _Printer(LatexPrinter):
    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        """Names from a table stay text, whatever they hold."""
        if re.fullmatch("[A-Za-z][0-9]*", symbol.name):
            return super()._print_Symbol(symbol, style)
        # MathJax reads no escapes inside \text, so the special characters stand outside it.
        pieces = filter(None, re.split(r"([\\^~#$%&_{}])", " ".join(symbol.name.split())))
        return "{" + "".join(_LATEX_SPELLINGS.get(piece) or rf"\text{{{piece}}}" for piece in pieces) + "}"

    def _print_Float(self, number: Any) -> str:
        digits, _, power = f"{float(number):.6g}".partition("e")
        return rf"{digits} \cdot 10^{{{int(power)}}}" if power else digits


def to_latex(expression: Any) -> str:
    return _Printer({"mul_symbol": r"\,", "ln_notation": True}).doprint(expression)

"""A finished formula as a tree. Python's parser reads the text, and nothing in it is ever run."""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gramloom import functions
from gramloom.errors import GramloomError
from gramloom.models.features import Columns
from gramloom.models.formulas import printing
from gramloom.models.vm.tokens import INFIXES

COLUMN, CONSTANT = "column", "constant"
_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Pow: "**", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or", ast.Not: "not", ast.USub: "negative",
}  # fmt: skip
_MEANINGS: dict[str, Callable[..., Any]] = {
    **{name: getattr(functions, name) for name in functions.__all__},
    **{text: lambda x, y, op=op: printing.apply(op, x, y) for text, (op, _) in INFIXES.items()},
    "abs": np.abs,
    "negative": np.negative,
    "not": lambda x: 1.0 * (x == 0),
    "==": lambda x, y: 1.0 * (x == y),
    "!=": lambda x, y: 1.0 * (x != y),
    "highest": lambda *pairs: functions.highest(dict(zip(pairs[::2], pairs[1::2]))),
}


class Term(NamedTuple):
    """An operation on `parts`, a column or a constant. `span` is its place in the text's UTF-8."""

    name: str
    parts: tuple["Term", ...] = ()
    value: Any = None
    span: tuple[int, int] = (0, 0)

    def terms(self) -> Iterator["Term"]:
        """Itself and all that it is made of, each before its parts."""
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending += term.parts

    def fold(self, meaning: Callable[..., Any]) -> Any:
        """`meaning` gets each term, and then the meanings of its parts."""
        stack: list[Any] = []
        for term in reversed(list(self.terms())):
            first = len(stack) - len(term.parts)
            stack[first:] = [meaning(term, *stack[first:])]
        return stack[0]

    def values(self, columns: Columns, rows: int) -> np.ndarray:
        def meaning(term: Term, *parts: Any) -> Any:
            if term.name == COLUMN:
                return columns[term.value]
            if term.name == CONSTANT:
                return term.value if isinstance(term.value, str) else float(term.value)
            return _MEANINGS[term.name](*parts)

        return np.broadcast_to(self.fold(meaning), rows)

    @property
    def size(self) -> int:
        return sum(1 for _ in self.terms())

    @property
    def columns(self) -> set[str]:
        return {term.value for term in self.terms() if term.name == COLUMN}


def parse(text: str) -> Term:
    try:
        nodes, pending = [], [ast.parse(text, mode="eval").body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise GramloomError(f"{text[:60]!r} is not a formula, or is nested too deeply") from None
    while pending:  # without recursion, since a long sum is a deep tree
        node = pending.pop()
        name, parts, value = _shape(node)
        nodes.append((name, len(parts), value, (node.col_offset, node.end_col_offset or 0)))
        pending += parts
    stack: list[Term] = []
    for name, count, value, span in reversed(nodes):
        first = len(stack) - count
        if name in ("and", "or"):
            stack[first:] = [reduce(lambda x, y: Term(name, (x, y), None, span), stack[first:])]
        else:
            stack[first:] = [Term(name, tuple(stack[first:]), value, span)]
    return stack[0]


def _shape(node: ast.expr) -> tuple[str, list[Any], Any]:
    match node:
        case ast.Name(name) | ast.Subscript(ast.Name("x"), ast.Constant(str(name))):
            return COLUMN, [], name
        case ast.Constant(int() | float() | str() as value):
            return CONSTANT, [], value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return CONSTANT, [], -number
        case ast.IfExp(test, yes, no):
            return "where", [test, yes, no], None
        case ast.Call(ast.Name("highest"), [ast.Dict(keys, scores)], []) if keys and all(keys):
            return "highest", [part for pair in zip(keys, scores) for part in pair], None
        case ast.Call(ast.Name(name), arguments, []) if name in (*functions.__all__, "abs"):
            return name, arguments, None
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)], [left, right], None
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)], [operand], None
        case ast.BoolOp(joint, operands):
            return _OPERATORS[type(joint)], operands, None
    raise GramloomError(f"{ast.unparse(node)[:60]!r} has no place in a formula")


def substitute(text: str, replacements: Mapping[str, str]) -> str:
    """The text with other operands in place of some columns."""
    if not replacements:
        return text
    encoded = bytearray(text.encode())
    found = [term for term in parse(text).terms() if term.name == COLUMN and term.value in replacements]
    for term in sorted(found, key=lambda term: term.span, reverse=True):
        encoded[slice(*term.span)] = replacements[term.value].encode()
    return encoded.decode()


def excerpt(text: str, term: Term) -> str:
    return text.encode()[slice(*term.span)].decode()

"""The tokens that compiled evaluators know, and compiling with them."""

import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from gramloom.evolution.evaluators import bytecode as b
from gramloom.evolution.evaluators.base import Programs
from gramloom.evolution.evaluators.compiler import PENDING, compile_all
from gramloom.evolution.kernels import Ragged, probe, text_hash


class Token(NamedTuple):
    role: int
    op: int = b.NONE
    prefix: int = b.NONE
    precedence: int = 0
    kind: int = b.NUMBER
    argument: int = 0
    value: float = 0.0


class Compiled(NamedTuple):
    """A program with a fault has no code. `need` is the tallest stack of any."""

    code: Ragged
    faults: np.ndarray
    need: int


FAULTS = {
    b.BAD_SYNTAX: "the text is not a Python expression",
    b.BAD_TYPES: "an operation was given a kind of value that it does not take, such as text in a sum",
    b.BAD_ARGUMENTS: "a function was given the wrong number of arguments",
}
INFIXES = {
    "or": (b.OR, b.P_OR),
    "and": (b.AND, b.P_AND),
    "<": (b.LESS, b.P_COMPARE),
    "<=": (b.AT_MOST, b.P_COMPARE),
    ">": (b.GREATER, b.P_COMPARE),
    ">=": (b.AT_LEAST, b.P_COMPARE),
    "==": (b.EQUAL, b.P_COMPARE),
    "!=": (b.UNEQUAL, b.P_COMPARE),
    "|": (b.BIT_OR, b.P_BIT_OR),
    "|_div_|": (b.DIVIDE, b.P_BIT_OR),
    "^": (b.BIT_XOR, b.P_BIT_XOR),
    "&": (b.BIT_AND, b.P_BIT_AND),
    "+": (b.ADD, b.P_SUM),
    "-": (b.SUBTRACT, b.P_SUM),
    "*": (b.MULTIPLY, b.P_PRODUCT),
    "/": (b.DIVIDE, b.P_PRODUCT),
    "//": (b.FLOOR_DIVIDE, b.P_PRODUCT),
    "%": (b.MODULO, b.P_PRODUCT),
    "**": (b.POWER, b.P_POWER),
}
PUNCTUATION = {
    "(": Token(b.OPEN),
    ")": Token(b.CLOSE, b.THEN, precedence=b.P_THEN),
    ",": Token(b.COMMA, b.THEN, precedence=b.P_THEN),
    "if": Token(b.IF, b.CHOOSE, precedence=b.P_IF),
    "else": Token(b.ELSE, b.CHOOSE, precedence=b.P_IF),
}
_PREFIXES = {"+": b.UNCHANGED, "-": b.NEGATE}
OPERATORS = {
    **{
        text: Token(b.OPERATOR, op, _PREFIXES.get(text, b.NONE), rank) for text, (op, rank) in INFIXES.items()
    },
    "not": Token(b.OPERATOR, prefix=b.NOT, precedence=b.P_NOT),
    "~": Token(b.OPERATOR, prefix=b.NOT, precedence=b.P_SIGN),
    "True": Token(b.VALUE, b.CONSTANT, argument=b.TRUTH, value=1.0),
    "False": Token(b.VALUE, b.CONSTANT, argument=b.TRUTH),
}

# The first name of each is the one printed, unless it has an operator. The others are NumPy's and the peers'.
SPELLINGS = {
    b.NEGATE: "neg negative",
    b.NOT: "not_ logical_not",
    b.ABS: "abs fabs absolute",
    b.SQUARE: "square",
    b.SQRT: "psqrt sqrt _sqrt_",
    b.INVERSE: "pinv inv _inv_",
    b.SIGN: "sign",
    b.FLOOR: "floor",
    b.CEIL: "ceil",
    b.SIN: "sin",
    b.COS: "cos",
    b.TAN: "tan",
    b.TANH: "tanh",
    b.SIGMOID: "sigmoid sig _sig_",
    b.EXP: "exp _exp_",
    b.LOG: "safe_log log _log_",
    b.PLOG: "plog",
    b.RLOG: "rlog",
    b.ADD: "add",
    b.SUBTRACT: "sub subtract",
    b.MULTIPLY: "mul multiply",
    b.DIVIDE: "pdiv div divide protdiv",
    b.AQ: "aq",
    b.MINIMUM: "minimum min",
    b.MAXIMUM: "maximum max",
    b.FLOOR_DIVIDE: "pfloordiv",
    b.MODULO: "pmod mod",
    b.POWER: "power pow",
    b.PPOW: "ppow",
    b.PPOW2: "ppow2",
    b.LESS: "less less_than",
    b.AT_MOST: "less_equal less_than_or_equal",
    b.GREATER: "greater greater_than",
    b.AT_LEAST: "greater_equal greater_than_or_equal",
    b.EQUAL: "equal",
    b.UNEQUAL: "not_equal",
    b.BOTH: "and_ logical_and",
    b.EITHER: "or_ logical_or",
    b.NAND: "nand_ nand",
    b.NOR: "nor_ nor",
    b.XOR: "xor_ xor logical_xor",
    b.WHERE: "where if_",
}
FUNCTIONS = {name: Token(b.FUNCTION, op) for op, names in SPELLINGS.items() for name in names.split()}


class Language:
    """Compiles texts made of `tokens`, and of whatever `resolve` makes of others when they first occur.

    `resolve` also learns whether a bracket follows, and raises where it knows no meaning. Threads may share this.
    """

    def __init__(self, tokens: Mapping[str, Token], resolve: Callable[[str, bool], Token]) -> None:
        self._tokens, self._resolve, self._lock = dict(tokens), resolve, threading.Lock()
        self._table = self._tabulate(1024)
        self._local = threading.local()

    def compile(self, programs: Programs) -> Compiled:
        """The code lasts until this thread compiles again, since fresh memory costs more than compiling."""
        lengths = programs.ends - programs.starts
        code = getattr(self._local, "code", None)
        if code is None or len(code) < 4 * lengths.sum():
            code = self._local.code = np.empty(6 * lengths.sum(), b.INSTRUCTION)
        starts, faults = np.zeros(programs.total + 1, np.int64), np.zeros(programs.total, np.int64)
        pending, unknown, done = np.empty(lengths.max(initial=0) + 2, PENDING), np.zeros(3, np.int64), 0
        while (
            done := compile_all(programs, done, *self._table, code, starts, faults, pending, unknown)
        ) < len(faults):
            text = programs.data[programs.starts[done] : programs.ends[done]].tobytes()
            self._learn(
                text[unknown[0] : unknown[1]].decode("utf-8", "surrogatepass"),
                text[unknown[1] :].lstrip()[:1] == b"(",
            )
        return Compiled(Ragged(code, starts), faults, int(unknown[2]))

    def _learn(self, text: str, called: bool) -> None:
        with self._lock:
            if text not in self._tokens:
                self._tokens[text] = self._resolve(text, called)
                keys, tokens = self._table
                if 4 * len(self._tokens) > len(keys):
                    self._table = self._tabulate(4 * len(keys))
                else:
                    _enter(keys, tokens, text, self._tokens[text])

    def _tabulate(self, slots: int) -> tuple[np.ndarray, np.ndarray]:
        table = np.zeros(slots, np.uint64), np.zeros(slots, b.TOKEN)
        for text, token in self._tokens.items():
            _enter(*table, text, token)
        return table


def _enter(keys: np.ndarray, tokens: np.ndarray, text: str, token: Token) -> None:
    data, _, ends = Programs.of_texts([text])
    key = np.uint64(text_hash(data, 0, int(ends[0])))
    slot = probe(keys, key)
    tokens[slot] = tuple(token)
    keys[slot] = key  # last, since another thread may be reading

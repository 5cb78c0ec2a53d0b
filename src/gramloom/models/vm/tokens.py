"""How formulas spell operations and values."""

from typing import NamedTuple

from gramloom.models.vm import bytecode as b


class Token(NamedTuple):
    role: int
    op: int = b.NONE
    prefix: int = b.NONE
    precedence: int = 0
    kind: int = b.NUMBER
    argument: int = 0
    value: float = 0.0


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
    b.ARCSIN: "arcsin asin",
    b.ARCCOS: "arccos acos",
    b.ARCTAN: "arctan atan",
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


def quoted(text: str) -> str:
    """A Python string, in double quotes where that needs no escape."""
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")

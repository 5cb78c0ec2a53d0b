"""Postfix code for expressions, and the tokens that it is compiled from."""

import numpy as np

# Operations, grouped by how many operands they take.
CONSTANT, COLUMN, MOVE, LEFT, RIGHT, FOOD_AHEAD = range(6)
NEGATE, NOT, ABS, SQUARE, SQRT, INVERSE, SIGN, FLOOR, CEIL = range(6, 15)
SIN, COS, TAN, TANH, SIGMOID, EXP, LOG, PLOG, RLOG, ARCSIN, ARCCOS, ARCTAN = range(15, 27)
ADD, SUBTRACT, MULTIPLY, DIVIDE, AQ, MINIMUM, MAXIMUM = range(27, 34)
FLOOR_DIVIDE, MODULO, POWER, PPOW, PPOW2 = range(34, 39)
LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL = range(39, 45)
AND, OR, BOTH, EITHER, NAND, NOR, XOR, BIT_AND, BIT_OR, BIT_XOR, THEN = range(45, 56)
CHOOSE, WHERE = range(56, 58)  # a if c else b; where(c, a, b)
FIRST_UNARY, FIRST_BINARY, FIRST_TERNARY = NEGATE, ADD, CHOOSE

# What a value is. A text is a number that stands for it, and an action is the ant's.
NUMBER, TEXT, ACTION = range(3)

# `start` is where the instruction's operands begin, counted from its program's start, and `need` is how high
# they make the stack. `argument` is a column's number; a constant has one of the marks below.
INSTRUCTION = np.dtype(
    [("op", "i2"), ("kind", "i2"), ("argument", "i4"), ("start", "i4"), ("need", "i4"), ("value", "f8")]
)
WHOLE, REAL, TRUTH = range(3)

# The roles of tokens. `prefix` is the operation of a token that may stand before a value.
VALUE, FUNCTION, OPERATOR, OPEN, CLOSE, COMMA, IF, ELSE = range(8)
_TOKEN_FIELDS = ("role", "op", "prefix", "precedence", "kind", "argument")
TOKEN = np.dtype([*((name, "i4") for name in _TOKEN_FIELDS), ("value", "f8")])
NONE, UNCHANGED = -1, -2

# Python's precedences. A chain is the `and` hidden in a < b < c.
P_THEN, P_IF, P_OR, P_AND, P_NOT, P_CHAIN, P_COMPARE, P_BIT_OR, P_BIT_XOR, P_BIT_AND = range(1, 11)
P_SUM, P_PRODUCT, P_SIGN, P_POWER, P_ATOM = range(11, 16)

# Why a text has no code, or no score. It is tried again after UNKNOWN_TOKEN and TOO_LARGE, and as numbers after
# NOT_LOGIC.
BAD_SYNTAX, BAD_TYPES, BAD_ARGUMENTS, UNKNOWN_TOKEN, TOO_LARGE, NOT_LOGIC = range(-1, -7, -1)

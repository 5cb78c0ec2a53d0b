"""The names by which programs refer to a table's columns, and to functions and constants."""

import ast
import keyword
import math
import re
from difflib import get_close_matches

from gramloom.errors import GramloomError
from gramloom.models.dataset import Dataset
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.tokens import FUNCTIONS, Token
from gramloom.phrasing import listed

_POSITION = re.compile(r"[xX]\[\s*(?::\s*,\s*)?(\d+)\s*\]")
_MODULE = re.compile(r"^(np|numpy|math)\.")
_CONSTANTS = {"pi": math.pi, "e": math.e}


def resolve(data: Dataset, token: str, called: bool) -> Token:
    """What a name or a string in a program stands for."""
    bare = _MODULE.sub("", token)
    if (column := _column(data, token)) is not None and not (called and bare in FUNCTIONS):
        data.require_complete(data.columns[column], data.names[column])
        return Token(b.VALUE, b.COLUMN, kind=data.kinds[column], argument=column)
    if bare in FUNCTIONS:
        data.called.add(FUNCTIONS[bare].op)
        return FUNCTIONS[bare]
    if bare in _CONSTANTS:
        return Token(b.VALUE, b.CONSTANT, argument=b.REAL, value=_CONSTANTS[bare])
    if re.fullmatch(r"c\[\d+\]", token):  # PonyGE2's constants, which are there to be fitted
        return Token(b.VALUE, b.CONSTANT, argument=b.REAL, value=1.0)
    if (text := _string(token)) is not None:
        return Token(b.VALUE, b.CONSTANT, kind=b.TEXT, value=data.number_of(text))
    raise _unknown(data, token, called)


def _column(data: Dataset, token: str) -> int | None:
    name = _string(token[2:-1].strip()) if token[:2] == "x[" else token
    if name in data.names:
        return data.names.index(name)
    if position := _POSITION.fullmatch(token):
        return int(position[1]) if int(position[1]) < len(data.names) else None
    alike = [at for at, title in enumerate(data.names) if name and title.casefold() == name.casefold()]
    if len(alike) == 1 and token not in FUNCTIONS and token not in _CONSTANTS:
        return alike[0]
    return 0 if token == "x" and len(data.names) == 1 and data.target_name != "x" else None


def _unknown(data: Dataset, token: str, called: bool) -> GramloomError:
    otherwise = "to score any text, give your own function with --fitness"
    if data.target_name in (token, _string(token[2:-1])):
        return GramloomError(f"the grammar uses {token}, which is the target; take it out")
    if _POSITION.fullmatch(token):
        return GramloomError(f"the grammar uses {token}, but the inputs end at x[{len(data.names) - 1}]")
    if called:
        close = get_close_matches(token, FUNCTIONS, n=1, cutoff=0.8)
        hint = f" (did you mean {close[0]}?)" if close else ""
        return GramloomError(
            f"the grammar calls {token}, which is not a built-in function{hint}; {otherwise}"
        )
    if token[0].isidentifier() and not keyword.iskeyword(token):
        inputs = listed(data.references(()))
        return GramloomError(f"the grammar uses {token}, which is not a column; the inputs are {inputs}")
    return GramloomError(f"the grammar uses {token!r}, which has no place in a formula; {otherwise}")


def _string(token: str) -> str | None:
    if not re.fullmatch(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", token):
        return None
    try:
        return ast.literal_eval(token)
    except (SyntaxError, ValueError):
        return None

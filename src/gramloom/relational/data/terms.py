"""Prolog's terms, in which all data are held."""

import re
from dataclasses import dataclass
from typing import Any

MAX_NESTING = 100

# A number, a tuple for a list, or any other ground term as its Prolog text.
Constant = Any

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'"} | {chr(n): f"\\x{n:x}\\" for n in [*range(32), 127]})
_ESCAPE = re.compile(r"''|\\x([0-9a-fA-F]{1,5})\\|\\([\s\S])")


@dataclass(frozen=True, slots=True)
class Compound:
    """`name(arguments)`. Brackets alone have the name "", and a run of operators and operands has " "."""

    name: str
    arguments: tuple


def atom(text: str) -> str:
    """Any text as one Prolog atom."""
    return text if text[:1].islower() and text.isidentifier() else f"'{text.translate(_ESCAPES)}'"


def plain(constant: Constant) -> str:
    """A constant as users would type it outside Prolog."""
    text = show(constant)
    if not text.startswith("'"):
        return text
    letters = {"n": "\n", "t": "\t", "\n": "", None: "'"}
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else letters.get(m[2], m[2]), text[1:-1])


def show(term: Any) -> str:
    if isinstance(term, Compound):
        inner = map(show, term.arguments)
        return " ".join(inner) if term.name == " " else f"{term.name}({','.join(inner)})"
    if isinstance(term, float):
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(term))
    return f"[{','.join(map(show, term))}]" if isinstance(term, tuple) else str(term)


def constant(term: Any) -> Constant:
    if isinstance(term, tuple):
        return tuple(map(constant, term))
    return show(term) if isinstance(term, Compound) else term

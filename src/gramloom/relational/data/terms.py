"""Prolog's terms, in which all data are held."""

import re
from dataclasses import dataclass
from typing import Any

from gramloom.errors import GramloomError

MAX_NESTING = 100

# A number, a tuple for a list, or any other ground term as its Prolog text.
Constant = Any

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'"} | {chr(n): f"\\x{n:x}\\" for n in [*range(32), 127]})
_ESCAPE = re.compile(r"''|\\(?:x([0-9a-fA-F]+)\\?|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([0-7]+)\\?|([\s\S]))")
_LETTERS = dict(zip("abfnrtves\\'\"`", "\a\b\f\n\r\t\v\x1b \\'\"`")) | {"\n": ""}
_is_quoted = re.compile(r"'(?:[^'\\]|\\x[0-9a-f]+\\|\\['\\])*+'").fullmatch  # as `atom` writes one

# By name: the priority and the type. These are ISO's, SWI-Prolog's, and Aleph's #.
INFIX = {
    name: (priority, kind)
    for priority, kind, names in [
        (1200, "xfx", ":- --> =>"),
        (1100, "xfy", "; |"),
        (1050, "xfy", "-> *->"),
        (800, "xfx", ":="),
        (700, "xfx", "= \\= == \\== @< @> @=< @>= =.. is =:= =\\= < > =< >= =@= \\=@= as"),
        (500, "yfx", "+ - /\\ \\/ xor"),
        (400, "yfx", "* / // mod rem << >> div rdiv"),
        (200, "xfx", "**"),
        (200, "xfy", "^ :"),
    ]
    for name in names.split()
}
PREFIX = {"\\+": (900, "fy"), "#": (500, "fy"), "-": (200, "fy"), "+": (200, "fy"), "\\": (200, "fy")}
PREFIX |= dict.fromkeys(["dynamic", "discontiguous", "initialization", "multifile", "table"], (1150, "fx"))


@dataclass(frozen=True, slots=True)
class Compound:
    """`name(arguments)`. An operator's term is one too. Brackets around several terms have the name ""."""

    name: str
    arguments: tuple


def atom(text: str) -> str:
    """Any text as one Prolog atom."""
    return text if text[:1].islower() and text.isidentifier() else f"'{text.translate(_ESCAPES)}'"


def plain(constant: Constant) -> str:
    """A constant as users would type it outside Prolog."""
    text = str(constant) if type(constant) in (str, int) else show(constant)
    if text[:1] != "'" or not _is_quoted(text):
        return text
    return unescaped(text[1:-1]) if "\\" in text else text[1:-1]


def unescaped(quoted: str) -> str:
    """The text that stands between a pair of quotes."""

    def character(found: re.Match[str]) -> str:
        *hexadecimals, octal, letter = found.groups()
        if found[0] == "''":
            return "'"
        if letter in _LETTERS:
            return _LETTERS[letter]
        code = -1 if letter else int(octal, 8) if octal else int(next(filter(None, hexadecimals)), 16)
        if not 0 <= code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise GramloomError(f"{found[0][:12]} is no escape in Prolog, where a backslash is written twice")
        return chr(code)

    return _ESCAPE.sub(character, quoted)


def show(term: Any, most: int = 999) -> str:
    """As Prolog reads it back, in brackets if its operator's priority is above `most`."""
    if isinstance(term, Compound):
        operator = {1: PREFIX, 2: INFIX}.get(len(term.arguments), {}).get(term.name)
        if operator is None or operator[0] > 1100:
            return f"{term.name}({','.join(map(show, term.arguments))})"
        priority, kind = operator
        sides = zip(term.arguments, kind.replace("f", ""))
        *left, right = (show(argument, priority - (side == "x")) for argument, side in sides)
        text = " ".join([*left, term.name, right])
        return f"({text})" if priority > most else text
    if isinstance(term, float):
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(term))
    return f"[{','.join(map(show, term))}]" if isinstance(term, tuple) else str(term)


def constant(term: Any) -> Constant:
    if isinstance(term, tuple):
        return tuple(map(constant, term))
    return show(term) if isinstance(term, Compound) else term

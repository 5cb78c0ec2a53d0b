"""Python's regular expressions as grammar symbols."""

import re
import sys
from dataclasses import dataclass
from functools import cache
from re import _parser
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import Body, CharClass, Group, Lazy, Literal, Repeat, sequence
from gramloom.grammar.rewriting import join_literals

_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_REFUSED = {
    "ASSERT": "a look-ahead",
    "ASSERT_NOT": "a negative look-ahead",
    "FAILURE": "a negative look-ahead",
    "AT": "an anchor or word boundary",
    "GROUPREF": "a back-reference",
    "GROUPREF_EXISTS": "a conditional back-reference",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repetition",
}


@dataclass(frozen=True, slots=True)
class Behind(CharClass):
    """A look-behind: it reads nothing, and the character before it is one of these."""


def regex_body(pattern: str, flags: str, place: Place) -> Body:
    """The strings that `pattern` matches whole. A body with `Lazy` or `Behind` is for `backtracking` to finish."""
    try:
        parsed = _parser.parse(pattern, sum(getattr(re, flag.upper()) for flag in set(flags) - {"l"}))
    except (re.error, OverflowError) as error:
        raise GramloomError(f"/{pattern}/ is not a regular expression ({error}); correct it", place) from None

    def convert(nodes: Any, active: int) -> Body:
        return join_literals(symbol for kind, value in nodes for symbol in part(str(kind), value, active))

    def part(kind: str, value: Any, active: int) -> Body:
        if kind in _ONE_CHARACTER:
            chars = _char_class(kind, value, active)
            return (Literal(next(iter(chars))) if len(chars) == 1 else chars,)
        if kind == "SUBPATTERN":
            return convert(value[3], (active | value[1]) & ~value[2])
        if kind == "BRANCH":
            return (Group(tuple(convert(option, active) for option in value[1])),)
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            least, most, item = value[0], value[1], sequence(convert(value[2], active))
            repeat = Repeat if kind == "MAX_REPEAT" or least == most else Lazy
            return (repeat(item, least, None if most == _parser.MAXREPEAT else most),)
        if kind in ("ASSERT", "ASSERT_NOT") and value[0] < 0:
            if len(value[1]) != 1 or (inner := str(value[1][0][0])) not in _ONE_CHARACTER:
                raise refusal("a look-behind of other than one character")
            chars = _char_class(inner, value[1][0][1], active)
            return (Behind((chars if kind == "ASSERT" else chars.complement()).ranges),)
        raise refusal(f"{_REFUSED.get(kind, kind)}, which a context-free rule cannot express")

    def refusal(construct: str) -> GramloomError:
        shown = pattern.replace("\n", r"\n")
        return GramloomError(f"/{shown}/ has {construct}; write the terminal without it", place)

    return convert(parsed, parsed.state.flags)


def _char_class(kind: str, value: Any, flags: int) -> CharClass:
    if kind == "ANY":
        return CharClass.of_chars("" if flags & re.DOTALL else "\n").complement()
    ranges: list[tuple[int, int]] = []
    negated = kind == "NOT_LITERAL"
    for member, detail in value if kind == "IN" else [("LITERAL", value)]:
        negated |= str(member) == "NEGATE"
        if str(member) == "CATEGORY":
            ranges += _category(str(detail), flags & re.ASCII).ranges
        elif str(member) != "NEGATE":
            ranges.append((detail, detail) if str(member) == "LITERAL" else detail)
    chars = CharClass.of(ranges)
    if flags & re.IGNORECASE:
        chars = chars.in_either_case()
    return chars.complement() if negated else chars


@cache
def _category(name: str, flags: int) -> CharClass:
    letter = name.rpartition("_")[2][0].lower()
    every_char = "".join(map(chr, range(sys.maxunicode + 1)))
    chars = CharClass.of(
        (run.start(), run.end() - 1) for run in re.finditer(rf"\{letter}+", every_char, flags)
    )
    return chars.complement() if "NOT" in name else chars

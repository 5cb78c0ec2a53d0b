"""Python's regular expressions as grammar symbols, and back."""

import re
import sys
from functools import cache
from re import _parser
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import (
    ANY_CHAR,
    Body,
    CharClass,
    Group,
    Lazy,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Symbol,
    sequence,
)
from gramloom.grammar.notation import Notation, escape
from gramloom.grammar.rewriting import join_literals

_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_REFUSED = {
    "GROUPREF": "a back-reference",
    "GROUPREF_EXISTS": "a conditional back-reference",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repetition",
}


def regex_body(pattern: str, flags: str, place: Place) -> Body:
    """`pattern` as that of a token."""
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
        if kind in ("ASSERT", "ASSERT_NOT"):
            inner = convert(value[1], active)
            if value[0] < 0 and (len(value[1]) != 1 or str(value[1][0][0]) not in _ONE_CHARACTER):
                raise refusal("a look-behind of other than one character")
            return (Lookaround((inner,), negated=kind == "ASSERT_NOT", behind=value[0] < 0),)
        if kind == "FAILURE":
            return (Lookaround(((),), negated=True),)
        if kind == "AT":
            return (_anchor(str(value), active),)
        raise refusal(f"{_REFUSED.get(kind, kind)}, which no automaton can match")

    def refusal(construct: str) -> GramloomError:
        shown = pattern.replace("\n", r"\n")
        return GramloomError(f"/{shown}/ has {construct}; write the terminal without it", place)

    return convert(parsed, parsed.state.flags)


def _anchor(name: str, flags: int) -> Symbol:
    if name.endswith("BOUNDARY"):
        word = ((_category("CATEGORY_WORD", flags & re.ASCII),),)
        same = "NON" in name
        sides = [
            (Lookaround(word, edge, behind=True), Lookaround(word, edge == same)) for edge in (True, False)
        ]
        return Group(tuple(sides))
    by_line = flags & re.MULTILINE and not name.endswith("STRING")
    chars = CharClass.of_chars("\n").complement() if by_line else ANY_CHAR
    edge = Lookaround(((chars,),), negated=True, behind="BEGINNING" in name)
    if name == "AT_END" and not by_line:  # it holds before a last line end too
        return Group(((edge,), (Lookaround(((Literal("\n"), edge),)),)))
    return edge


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


class RegexNotation(Notation):
    """A regular symbol as a Python regular expression, with the escapes that Lark needs."""

    def __init__(self, options: dict[str, Group]) -> None:
        self.options = options

    def name(self, name: str) -> str:
        return self.group(self.options[name])

    def empty(self) -> str:
        return ""

    def literal(self, text: str) -> str:
        return "".join("\\" + char if char in ".*+?(){}$" else self.class_member(char) for char in text)

    def class_member(self, char: str) -> str:
        # Lark takes a backslash and a quote for one escape, even where that backslash is itself escaped.
        return r"\x22" if char == '"' else escape(char, "[]^-/&~|")

    def group(self, group: Group) -> str:
        options = "|".join(map(self.body, group.options))
        if isinstance(group, Lookaround):
            return f"(?{'<' if group.behind else ''}{'!' if group.negated else '='}{options})"
        return options if len(group.options) == 1 else f"(?:{options})"

    def repeated(self, repeat: Repeat) -> str:
        item = repeat.item
        while isinstance(item, NonTerminal) or (type(item) is Group and [*map(len, item.options)] == [1]):
            item = self.options[item.name] if isinstance(item, NonTerminal) else item.options[0][0]
        single = isinstance(item, Literal) and len(item.text) == 1
        whole = single or isinstance(item, CharClass) or (isinstance(item, Group) and len(item.options) > 1)
        return self.symbol(item) if whole else f"(?:{self.symbol(item)})"

    def repeat(self, repeat: Repeat) -> str:
        return super().repeat(repeat) + ("?" if isinstance(repeat, Lazy) and repeat.most != 0 else "")

    def counted(self, item: str, least: int, most: int | None) -> str:
        return "" if most == 0 else super().counted(item, least, most)

    def body(self, body: Body) -> str:
        return "".join(map(self.symbol, body))

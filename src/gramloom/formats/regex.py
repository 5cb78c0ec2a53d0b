"""Python's regular expressions as grammar symbols."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from re import _parser
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import (
    Body,
    CharClass,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    sequence,
    walk,
)
from gramloom.grammar.rewriting import join_literals

_REFUSED = {
    "ASSERT": "a look-ahead or look-behind",
    "ASSERT_NOT": "a negative look-ahead or look-behind",
    "FAILURE": "a negative look-ahead",
    "AT": "an anchor or word boundary",
    "GROUPREF": "a back-reference",
    "GROUPREF_EXISTS": "a conditional back-reference",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repetition",
}


@dataclass(frozen=True, slots=True)
class _Lazy(Repeat):
    """`*?` and its kin, until `settle_lazy` has seen what follows."""


def regex_body(pattern: str, flags: str, place: Place) -> Body:
    """The strings that `pattern` matches whole. Pass the token's finished body to `settle_lazy`."""
    try:
        parsed = _parser.parse(pattern, sum(getattr(re, flag.upper()) for flag in set(flags) - {"l"}))
    except (re.error, OverflowError) as error:
        raise GramloomError(f"/{pattern}/ is not a regular expression ({error}); correct it", place) from None

    def convert(nodes: Any, active: int) -> Body:
        return join_literals(symbol for kind, value in nodes for symbol in part(str(kind), value, active))

    def part(kind: str, value: Any, active: int) -> Body:
        if kind in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            chars = _char_class(kind, value, active)
            return (Literal(next(iter(chars))) if len(chars) == 1 else chars,)
        if kind == "SUBPATTERN":
            return convert(value[3], (active | value[1]) & ~value[2])
        if kind == "BRANCH":
            return (Group(tuple(convert(option, active) for option in value[1])),)
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            least, most, item = value[0], value[1], sequence(convert(value[2], active))
            repeat = Repeat if kind == "MAX_REPEAT" or least == most else _Lazy
            return (repeat(item, least, None if most == _parser.MAXREPEAT else most),)
        message = f"/{pattern}/ has {_REFUSED.get(kind, kind)}, which a context-free rule cannot express"
        raise GramloomError(f"{message}; write the terminal without it", place)

    return convert(parsed, parsed.state.flags)


def settle_lazy(body: Body, new_name: Callable[[], str], place: Place) -> tuple[Body, list[Rule]]:
    """Give a token that ends like `.*?-->` its meaning: up to the first closer. Returns the rules it needs."""
    rules: list[Rule] = []
    match body:
        case (*before, _Lazy(item, least, None), Literal(closer)) if (chars := _one_char(item)) is not None:
            states = [new_name() for _ in closer]
            rules = _until(chars, closer, states, place.line)
            body = (*before, *[chars] * least, NonTerminal(states[0]))
    if any(isinstance(symbol, _Lazy) for symbol in walk(body)):
        message = "a lazy repetition such as *? is read only where fixed text follows it and ends the token"
        raise GramloomError(f"{message}; use a class that leaves out what comes next", place)
    return body, rules


def _until(chars: CharClass, closer: str, states: list[str], line: int) -> list[Rule]:
    """State n has just read the first n characters of `closer`."""
    if not all(char in chars for char in closer[:-1]):
        raise GramloomError(f"a lazy repetition cannot match the start of {closer!r}; make it greedy")
    rules = []
    special = sorted(set(closer))
    others = CharClass.of([*chars.complement().ranges, *CharClass.of_chars(special).ranges]).complement()
    for seen, state in enumerate(states):
        if len(others):
            rules.append(Rule(state, (others, NonTerminal(states[0])), line=line))
        for char in special:
            reached = max(n for n in range(seen + 2) if (closer[:seen] + char).endswith(closer[:n]))
            if reached == len(closer):
                rules.append(Rule(state, (Literal(char),), line=line))
            elif char in chars:
                rules.append(Rule(state, (Literal(char), NonTerminal(states[reached])), line=line))
    return rules


def _one_char(symbol: Symbol) -> CharClass | None:
    match symbol:
        case CharClass():
            return symbol
        case Literal(text) if len(text) == 1:
            return CharClass.of_chars(text)
        case Group(options):
            parts = [_one_char(option[0]) if len(option) == 1 else None for option in options]
            if None not in parts:
                return CharClass.of(span for part in parts if part for span in part.ranges)
    return None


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
        cases = (case for char in chars for case in (char, char.lower(), char.upper()) if len(case) == 1)
        chars = CharClass.of_chars(cases)
    return chars.complement() if negated else chars


@cache
def _category(name: str, flags: int) -> CharClass:
    letter = name.rpartition("_")[2][0].lower()
    every_char = "".join(map(chr, range(sys.maxunicode + 1)))
    chars = CharClass.of(
        (run.start(), run.end() - 1) for run in re.finditer(rf"\{letter}+", every_char, flags)
    )
    return chars.complement() if "NOT" in name else chars

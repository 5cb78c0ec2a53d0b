"""Splitting a text into *units*: single characters, escapes such as `\\d`, and ranges such as `a-z`.

A *span* is a bracket in which no other nests, as `[...]` in a regular expression. Its units are not those outside it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gramloom.induction.lexing import usual
from gramloom.induction.oracles.asking import Oracle

RANGE = "a-z"  # stands for all ranges
# What may follow the escape mark to give a character's number: a specimen of each kind, and its pattern.
CODES = {
    "x41": "x[0-9A-Fa-f]{2}",
    "u0041": "u[0-9A-Fa-f]{4}",
    "U00000041": "U00(0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4}",
    "101": "[0-3][0-7]{2}",
}
_ESCAPE_MARKS = "\\%"
_QUOTES = "\"'"
_HOSTS = 5  # examples in which a convention is tried, so that an odd one is outvoted


class Unit(NamedTuple):
    """`opener` is that of the span which it stands in, or `closes`."""

    text: str
    opener: str = ""
    closes: bool = False


@dataclass(frozen=True)
class Splitter:
    """`brackets` and `spans` have the closer of each opener. No closer ends a span that is `unfinished`, as `[^` is.

    `codes` are the kinds of `CODES` that the format has.
    """

    escape: str
    codes: tuple[str, ...] = ()
    brackets: Mapping[str, str] = field(default_factory=dict)
    spans: Mapping[str, str] = field(default_factory=dict)
    unfinished: frozenset[str] = frozenset()
    has_ranges: bool = False

    def split(self, text: str) -> list[Unit]:
        units, opener, content, at = list[Unit](), "", "", 0
        while at < len(text):
            piece = self._piece(text, at)
            if not opener:
                units.append(Unit(piece))
                opener, content = piece if piece in self.spans else "", ""
            elif piece == self.spans[opener] and opener + content not in self.unfinished:
                units.append(Unit(piece, opener, closes=True))
                opener = ""
            else:
                end = at + len(piece)
                if self.has_ranges and text[end : end + 1] == "-":
                    last, is_prefix = self._piece(text, end + 1), opener + content + piece in self.unfinished
                    if last and last != self.spans[opener] and not is_prefix:
                        piece += "-" + last
                units.append(Unit(piece, opener))
                content += piece
            at += len(piece)
        return units

    def join(self, units: list[Unit]) -> str | None:
        """None if the text would split otherwise, as two characters with a hyphen between them are a range."""
        text = "".join(unit.text for unit in units)
        return text if self.split(text) == units else None

    def is_range(self, text: str) -> bool:
        return self._piece(text, 0) != text

    def is_bracket(self, unit: Unit) -> bool:
        return unit.closes or (not unit.opener and unit.text in self._marks)

    def is_special(self, unit: Unit) -> bool:
        """Whether it can change how the rest of its span is split, and so is like no other unit."""
        if not unit.opener:
            return False
        is_hyphen = self.has_ranges and unit.text == "-"
        return is_hyphen or unit.text == self.spans[unit.opener] or unit.opener + unit.text in self.unfinished

    @cached_property
    def _marks(self) -> set[str]:
        return {*self.brackets, *self.brackets.values(), *self.spans}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        ends = "|".join([*(CODES[code] for code in self.codes), "."])
        return re.compile(f"{re.escape(self.escape)}(?:{ends})|." if self.escape else ".", re.DOTALL)

    def _piece(self, text: str, at: int) -> str:
        found = self._pattern.match(text, at)
        return found[0] if found else ""


def escape_mark(texts: Sequence[str], oracle: Oracle) -> str:
    """The mark that makes the next character plain, outside any quotes, or else nothing.

    A text cannot end with it, but can with two of it, or with it and a lone bracket.
    """
    for mark in _ESCAPE_MARKS:
        for start in _starts(texts, mark):
            if oracle.accepts(start + mark) and oracle.accepts(start + ")") and not oracle.accepts(start):
                return mark
    return ""


def infer_splitter(texts: Sequence[str], escape: str, oracle: Oracle) -> Splitter:
    """`texts` are shortest first. A pair of marks encloses a span if a lone bracket may stand in it."""
    splitter = Splitter(escape, _codes(texts, escape, oracle) if escape else ())
    for opener, closer in [*usual.BRACKETS, *zip(_QUOTES, _QUOTES)]:
        places = list(islice(_enclosures(splitter, texts, opener, closer), _HOSTS))
        lone = "(" if opener == closer else opener
        if _are_closed(places, oracle) and _most([start + lone + rest for start, rest in places], oracle):
            splitter = _with_span(splitter, texts, opener, closer, oracle)
    for opener, closer in usual.BRACKETS:
        places = list(islice(_enclosures(splitter, texts, opener, closer), _HOSTS))
        if opener not in splitter.spans and _are_closed(places, oracle):
            splitter = replace(splitter, brackets={**splitter.brackets, opener: closer})
    return splitter


def _codes(texts: Sequence[str], escape: str, oracle: Oracle) -> tuple[str, ...]:
    """Those that are valid after the escape mark, where their first character alone is not."""
    starts = (start for start in _starts(texts, escape) if oracle.accepts(start + escape))
    start = next(starts, escape)
    return tuple(
        code for code in CODES if oracle.accepts(start + code) and not oracle.accepts(start + code[0])
    )


def _starts(texts: Sequence[str], mark: str) -> list[str]:
    """The shortest beginnings of the texts that end with their first such mark."""
    starts = {text[: text.index(mark) + 1] for text in texts if mark in text}
    return sorted(starts, key=lambda start: (len(start), start))[:_HOSTS]


def _with_span(
    splitter: Splitter, texts: Sequence[str], opener: str, closer: str, oracle: Oracle
) -> Splitter:
    start, rest = next(_enclosures(splitter, texts, opener, closer))
    before = start[: start.rindex(opener)]

    def holds(content: str) -> bool:
        return oracle.accepts(before + opener + content + rest)

    firsts = {first for text in texts for first in re.findall(f"(?<={re.escape(opener)})\\W", text)}
    firsts = {""} | firsts - {closer, splitter.escape}
    unfinished = {opener + first for first in sorted(firsts) if not holds(first) and holds(first + closer)}
    return replace(
        splitter,
        spans={**splitter.spans, opener: closer},
        unfinished=splitter.unfinished | unfinished,
        has_ranges=splitter.has_ranges or (holds(RANGE) and not holds(RANGE[::-1])),
    )


def _enclosures(
    splitter: Splitter, texts: Sequence[str], opener: str, closer: str
) -> Iterator[tuple[str, str]]:
    """The texts that have one such pair with something in it, each cut before the closer."""
    for text in texts:
        units = splitter.split(text)
        places = [at for at, unit in enumerate(units) if unit in (Unit(opener), Unit(closer))]
        if [units[at].text for at in places] == [opener, closer] and places[1] > places[0] + 1:
            cut = sum(len(unit.text) for unit in units[: places[1]])
            yield text[:cut], text[cut:]


def _are_closed(places: Sequence[tuple[str, str]], oracle: Oracle) -> bool:
    """Whether the closer is needed."""
    return bool(places) and not _most([start + rest[1:] for start, rest in places], oracle)


def _most(texts: Sequence[str], oracle: Oracle) -> bool:
    return 2 * sum(oracle.verdicts(texts)) > len(texts)

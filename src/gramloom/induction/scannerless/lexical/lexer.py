"""Splitting text into lexemes, by conventions that the examples are seen to follow."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Literal, NamedTuple

from gramloom.induction.brackets import Brackets

Kind = Literal["word", "digits", "string", "text", "mark", "gap"]

SPACES, LINE_ENDS = " \t", "\n\r"
RUNS = re.compile(r"[0-9]+|[^0-9]+")
_QUOTES = ('"""', "'''", '"', "'", "`")
_LINE_END = re.compile(r"([ \t]*)(\r?\n)")
_OPERATORS = r"[=!<>~:]=|<>|=>|(?<!-)->|&&|:-(?![0-9])|::|://"
_MOST_UNITS = 10  # as px and em; with more endings, words just start with digits
_UNIT = re.compile(r"([0-9]+)([^\W\d_]{1,3})([0-9]*)")


class Lexeme(NamedTuple):
    """`gap` is the layout that comes before it."""

    kind: Kind
    text: str
    gap: str

    def opened(self) -> "list[Lexeme]":
        """A string as its quotes and the lexemes between them, and a word as its runs of letters and of digits."""
        if self.kind == "string":
            parts = _BARE.split(self.text).lexemes
        elif self.kind == "word":
            parts = [
                Lexeme("digits" if run.isdigit() else "word", run, "") for run in RUNS.findall(self.text)
            ]
        else:
            return [self]
        return [parts[0]._replace(gap=self.gap), *parts[1:]]


class Lexed(NamedTuple):
    lexemes: list[Lexeme]
    tail: str

    def replacing(self, texts: dict[int, str]) -> str:
        return (
            "".join(each.gap + texts.get(at, each.text) for at, each in enumerate(self.lexemes)) + self.tail
        )

    def opening(self, places: Collection[int]) -> "Lexed":
        parts = (each.opened() if at in places else [each] for at, each in enumerate(self.lexemes))
        return Lexed(list(chain(*parts)), self.tail)

    def around(self, at: int) -> tuple[str, str]:
        return self.shape(at - 1), self.shape(at + 1)

    def shape(self, at: int) -> str:
        """A mark's text or another lexeme's kind; nothing beyond either end."""
        if not 0 <= at < len(self.lexemes):
            return ""
        return self.lexemes[at].text if self.lexemes[at].kind == "mark" else self.lexemes[at].kind


@dataclass(frozen=True)
class Splitter:
    """`layout` is the characters that only separate lexemes. Each of `texts` is a string that opens free text,
    and the strings that end it. With `units`, `10px` and `1e5` are several lexemes, unless they
    match `numbers`, the pattern of a number that is more than digits."""

    strings: tuple[str, ...] = ()
    accents: str = ""
    units: bool = False
    numbers: str = "(?!)"
    layout: str = SPACES + LINE_ENDS
    texts: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def for_examples(cls, examples: Sequence[str]) -> "Splitter":
        whole = "\n".join(examples)
        strings = _string_patterns(whole)
        accents = "".join(sorted(char for char in set(whole) if unicodedata.category(char)[0] == "M"))
        bare = re.sub("|".join(strings), " ", whole) if strings else whole
        mixed = [_UNIT.fullmatch(word) for word in sorted(set(re.findall(r"\b[0-9]+[^\W0-9]\w*", bare)))]
        units = Counter(match[2].lower() for match in mixed if match)
        fitting = units.total() >= 0.8 * len(mixed) and (
            len(units) <= min(len(mixed) / 2, _MOST_UNITS) or set(units) == {"e"}
        )
        return cls(tuple(strings), accents, fitting)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        letter = rf"[\w{self.accents}]"
        unit = rf"(?=[^\W\d_]{{1,3}}[0-9]*(?!{letter}))" if self.units else "(?!)"
        return re.compile(
            f"(?P<gap>[{self.layout}]*+)".replace("[]*+", "")
            + f"(?:(?P<string>{'|'.join(self.strings) or '(?!)'})"
            + rf"|(?P<digits>(?:{self.numbers}|[0-9]+)(?![0-9])(?:(?!{letter})|{unit}))"
            + rf"|(?P<word>(?<=[0-9])[^\W\d_]+|{letter}+)"
            + rf"|(?P<mark>{_OPERATORS}|\r\n|.))",
            re.DOTALL,
        )

    @cached_property
    def _free_texts(self) -> list[tuple[str, re.Pattern[str], bool]]:
        """Each opener, its text, and whether the end of the line must close it and so is no mere layout."""
        return [
            (
                opener,
                re.compile(f"(?:(?!{'|'.join(map(_ending, ends))}).)*+", re.DOTALL),
                set(ends) <= set(LINE_ENDS) <= set(self.layout),
            )
            for opener, ends in sorted(self.texts, key=lambda pair: -len(pair[0]))
        ]

    def split(self, text: str) -> Lexed:
        lexemes, at = [], 0
        while match := self._pattern.match(text, at):
            kind: Kind = match.lastgroup  # type: ignore[assignment]
            lexemes.append(Lexeme(kind, match[kind], match["gap"]))
            at = match.end()
            free_texts = self._free_texts if kind == "mark" else ()
            for opener, free, closing in free_texts:
                spaced = opener[-1] in self.layout and opener[-1] == " "
                if text.endswith(opener, 0, at + spaced) and (run := free.match(text, at)):
                    if core := run[0].strip(self.layout).lstrip(" "):
                        gap = run[0][: run[0].index(core)]
                        blanks = "" if " " in self.layout else gap
                        lexemes += [Lexeme("mark", blank, "") for blank in blanks]
                        lexemes.append(Lexeme("text", core, gap[len(blanks) :]))
                        at += len(gap) + len(core)
                    if closing and (end := _LINE_END.match(text, at)):
                        lexemes.append(Lexeme("mark", end[2], end[1]))
                        at = end.end()
                    break
        return Lexed(lexemes, text[at:])


def _ending(end: str) -> str:
    return r"\r?\n" if end == "\n" else re.escape(end)


_BARE = Splitter(layout="")


def with_numbers(lexer: Splitter, examples: Sequence[str]) -> Splitter:
    """A sign or a point is part of a number, unless somewhere it divides numbers, as in `3-1` or `1.2.3`."""
    lexemes = (
        lexeme for example in examples for lexeme in (*lexer.split(example).lexemes, Lexeme("mark", "\0", ""))
    )
    bare = "".join(gap + (text if kind not in ("string", "text") else "s") for kind, text, gap in lexemes)
    bare = re.sub(r"(?<=[0-9])[eE][-+](?=[0-9])", "", bare)
    sign = "" if re.search(r"[\w)\]] *[-+][0-9]", bare) else "[-+]?"
    fraction = "" if re.search(r"[0-9]\.[0-9]+\.[0-9]", bare) else r"(?:\.[0-9]+)?"
    return replace(lexer, numbers=f"{sign}[0-9]+{fraction}" + "(?:[eE][-+]?[0-9]+)?" * lexer.units)


def _string_patterns(text: str) -> list[str]:
    """A pattern for each quote that mostly comes in pairs, where it is not inside another's."""
    chosen = {quote: _strings(quote)[0] for quote in _QUOTES if quote in text}

    def strays(quote: str, pattern: str) -> int:
        return re.sub("|".join((chosen | {quote: pattern}).values()), " ", text).count(quote)

    for quote in list(chosen):
        chosen[quote] = min(_strings(quote), key=partial(strays, quote))
        paired = sum(quote_of(string) == quote for string in re.findall("|".join(chosen.values()), text))
        if not paired or strays(quote, chosen[quote]) > 2 * paired:
            del chosen[quote]
    return list(chosen.values())


def _strings(quote: str) -> list[str]:
    """Patterns for a quoted string, with escapes and without. The apostrophe of `it's` opens none."""
    if len(quote) > 1:
        return [rf"{quote}(?s:.*?){quote}(?!{quote[0]})"]
    opening = r"(?<![^\W\d_]{2})'" if quote == "'" else quote
    return [rf"{opening}(?:[^{quote}\\\n]|\\.)*+{quote}", rf"{opening}[^{quote}\n]*+{quote}"]


def quote_of(string: str) -> str:
    return string[:3] if len(string) >= 6 and string[:3] == string[0] * 3 else string[0]


def lines_matter(lexed: Sequence[Lexed]) -> bool:
    """Whether line ends come mostly outside all brackets, as they do where each line is a record."""
    shapes = [[each.shape(at) for at in range(len(each.lexemes))] for each in lexed]
    brackets, outside = Brackets.found_in(shapes, str), Counter[bool]()
    for each, shape in zip(lexed, shapes):
        levels = brackets.levels(shape)
        outside.update(levels[at] < 0 for at, lexeme in enumerate(each.lexemes) if at and "\n" in lexeme.gap)
    return outside[True] > outside[False] / 2

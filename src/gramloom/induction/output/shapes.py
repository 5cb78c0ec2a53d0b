"""The forms that a token's pattern takes. A pattern is a rule's body with no non-terminal in it."""

import random
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from string import hexdigits

from gramloom.grammar.model import Body, CharClass, Group, Literal, Repeat, Symbol
from gramloom.induction.output.algebra import choice, repeat


def span(low: str, high: str) -> CharClass:
    return CharClass.of([(ord(low), ord(high))])


NONE = CharClass(())
LOWER, UPPER, NONZERO, DIGIT = span("a", "z"), span("A", "Z"), span("1", "9"), span("0", "9")
HEX = CharClass.of_chars(hexdigits)
BEYOND_ASCII = span("\xa0", chr(sys.maxunicode))
PRINTABLE = span(" ", chr(sys.maxunicode))


def union(classes: Iterable[CharClass]) -> CharClass:
    return CharClass.of(piece for each in classes for piece in each.ranges)


def minus(chars: CharClass, others: CharClass) -> CharClass:
    return union([chars.complement(), others]).complement()


@lru_cache(maxsize=4096)
def group_of(char: str) -> CharClass:
    """The characters that tend to be allowed wherever `char` is: for a letter, its neighbours in the alphabet."""
    if char in NONZERO:
        return NONZERO
    low = high = ord(char)
    while char.isalpha() and chr(low - 1).isalpha():
        low -= 1
    while char.isalpha() and chr(high + 1).isalpha():
        high += 1
    return CharClass.of([(low, high)])


def one_of(chars: CharClass) -> Body:
    return (Literal(next(iter(chars))) if len(chars) == 1 else chars,)


def exactly(values: Iterable[str]) -> Body:
    return choice((Literal(value),) if value else () for value in sorted(values))


@dataclass(frozen=True)
class Run:
    """One character of `single`, or from `least` to `most` characters with their own classes at the ends."""

    single: CharClass
    first: CharClass = NONE
    middle: CharClass = NONE
    last: CharClass = NONE
    least: int = 2
    most: int | None = None

    def body(self) -> Body:
        if not (self.first and self.last):
            return one_of(self.single) if self.single else ()
        joined = self.least == 2 and not minus(self.first, self.single)
        first, middle, last = map(one_of, (self.first, self.middle or self.last, self.last))
        least, most = self.least - joined, self.most if self.middle else 2
        if first == middle == last:
            longer = repeat(first, least, most)
        elif middle == last:
            longer = first + repeat(last, least - 1, most and most - 1)
        else:
            rest = (repeat(middle, self.least - 2, most and most - 2) if most != 2 else ()) + last
            longer = first + (repeat(rest, 0, 1) if joined else rest)
        single = minus(self.single, self.first) if joined else self.single
        return choice([one_of(single), longer] if single else [longer])


def quoted(quote: str, plain: CharClass, escapes: Iterable[Body], least: int) -> Body:
    escaped = list(escapes)
    options = [one_of(plain)] * bool(plain) + [(Literal("\\"), *choice(escaped))] * bool(escaped)
    return (Literal(quote), *(repeat(choice(options), least) if options else ()), Literal(quote))


def number_range(low: int, high: int, width: int) -> Body:
    """The numbers from `low` to `high`, padded with zeros to `width` unless that is 0."""
    if width:
        return numerals(str(low).zfill(width), str(high).zfill(width))
    lengths = range(len(str(low)), len(str(high)) + 1)
    return choice(
        numerals(str(max(low, 10 ** (n - 1) * (n > 1))), str(min(high, 10**n - 1))) for n in lengths
    )


def numerals(low: str, high: str) -> Body:
    """The strings of digits from `low` to `high`, which have one length."""
    if not low:
        return ()
    if set(low) == {"0"} and set(high) == {"9"}:
        return repeat((DIGIT,), len(low), len(low))
    if low[0] == high[0]:
        return (Literal(low[0]), *numerals(low[1:], high[1:]))
    zeros, nines = "0" * (len(low) - 1), "9" * (len(low) - 1)
    begin, end = int(low[0]) + (low[1:] != zeros), int(high[0]) - (high[1:] != nines)
    rest = repeat((DIGIT,), len(zeros), len(zeros)) if zeros else ()
    options = [numerals(low, low[0] + nines)] * (low[1:] != zeros)
    options += [one_of(span(str(begin), str(end))) + rest] if begin <= end else []
    return choice(options + [numerals(high[0] + zeros, high)] * (high[1:] != nines))


@lru_cache(maxsize=1024)
def _compiled(pattern: Body) -> re.Pattern[str]:
    return re.compile(_regex(pattern))


def matches(pattern: Body, value: str) -> bool:
    return _compiled(pattern).fullmatch(value) is not None


def covering(pattern: Body, values: Iterable[str]) -> Body:
    """`pattern`, or any of `values` that it misses."""
    regex = _compiled(pattern)
    missed = [value for value in values if not regex.fullmatch(value)]
    return choice([pattern, exactly(missed)]) if missed else pattern


def _regex(body: Body) -> str:
    return "".join(map(_regex_of, body))


def _regex_of(symbol: Symbol) -> str:
    if isinstance(symbol, CharClass):
        return "[" + "".join(rf"\U{low:08x}-\U{high:08x}" for low, high in symbol.ranges) + "]"
    if isinstance(symbol, Group):
        return f"(?:{'|'.join(map(_regex, symbol.options))})"
    if isinstance(symbol, Repeat):
        return f"(?:{_regex_of(symbol.item)}){{{symbol.least},{'' if symbol.most is None else symbol.most}}}"
    assert isinstance(symbol, Literal)
    return re.escape(symbol.text)


def draw(pattern: Body, rng: random.Random) -> str:
    """A short random match."""
    text = ""
    for symbol in pattern:
        if isinstance(symbol, CharClass):
            low, high = rng.choice(symbol.ranges)
            text += chr(rng.randint(low, min(high, low + 94)))
        elif isinstance(symbol, Group):
            text += draw(rng.choice(symbol.options), rng)
        elif isinstance(symbol, Repeat):
            most = symbol.least + 4 if symbol.most is None else symbol.most
            text += draw((symbol.item,) * rng.randint(symbol.least, most), rng)
        elif isinstance(symbol, Literal):
            text += symbol.text
    return text

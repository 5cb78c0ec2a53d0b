"""A token's pattern, from its values alone. A restriction is kept only where chance would not explain it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from gramloom.grammar.model import Body, CharClass, Literal
from gramloom.induction.output import shapes
from gramloom.induction.output.algebra import choice, repeat
from gramloom.induction.output.shapes import (
    DIGIT,
    HEX,
    NONE,
    NONZERO,
    PRINTABLE,
    UPPER,
    Run,
    exactly,
    minus,
    union,
)
from gramloom.induction.scannerless.lexical.lexer import RUNS, quote_of
from gramloom.induction.scannerless.lexical.tokens import LISTED, TokenClass

ESCAPE = re.compile(r"\\(.)([0-9a-fA-F]*)", re.DOTALL)

_ZERO = CharClass.of_chars("0")
_UNDERSCORE = CharClass.of_chars("_")
_NUMBER = re.compile(r"([-+]?)([0-9]+)(?:\.([0-9]+))?(?:([eE][-+]?)([0-9]+))?")
_SURPRISE = 5.0  # so many expected, and none seen
_RICH = 4  # kinds of punctuation, past which a text may hold anything
_MOST_LISTED = 60  # values of a closed list, which a rule spells out
_PLENTY = 150  # values
_MOST_CODES = 8  # numerals that are a list, as statuses are, and not a range
_MOST_FORMS = 4  # of letters and digits in turn; more is a free mixture
_FEW_LETTERS = 5  # so few may be an alphabet though they are no range, as in DNA
_MANY = 8  # values, after which capitals that only ever start one are taken to do just that
# Months, hours, days, minutes, and years.
_USUAL_RANGES = ((1, 12), (0, 23), (1, 31), (0, 59), (1900, 2099))


def infer(token: TokenClass, values: Counter[str], strict: bool = False) -> Body:
    """A pattern that matches all of `values`. A `strict` one allows no character that they lack in its place."""
    if token.kind == "gap":
        return _gap(values, strict)
    if token.mark.startswith(LISTED) or (
        is_closed(values) and (token.kind != "digits" or _are_codes(values))
    ):
        return exactly(values)
    if token.kind == "string":
        quote = quote_of(next(iter(values)))
        pattern = _string(quote, [value[len(quote) : -len(quote)] for value in values], strict)
    elif token.kind == "text":
        reserved = CharClass.of_chars(set(token.mark) - set("".join(values)))
        pattern = repeat(shapes.one_of(minus(_alphabet(values, strict, wide=True), reserved)), 1)
    elif token.kind == "digits" and not all(map(str.isdigit, values)) and all(map(_NUMBER.match, values)):
        pattern = _number(values, strict)
    else:
        pattern = _usual_range(values) or _range(values) or _parts(values, strict) or _run(values, strict)
    return shapes.covering(pattern, values)


def is_closed(values: Counter[str]) -> bool:
    """Whether new values have all but stopped coming: those seen once estimate the share of the unseen."""
    once = sum(count == 1 for count in values.values())
    return (
        len(values) <= _MOST_LISTED and values.total() >= 4 * len(values) + 4 and once <= values.total() / 200
    )


def _are_codes(numerals: Collection[str]) -> bool:
    """A few small numbers may be counts that happen to be low. A few like 200 and 404 are not."""
    return len(numerals) < 3 or (len(numerals) <= _MOST_CODES and min(map(len, numerals)) > 2)


def _gap(values: Collection[str], strict: bool) -> Body:
    if len(set(values) - {""}) <= 1 or strict:
        return exactly(values)
    if all("\n" in value for value in values):
        lines = [value.rpartition("\n") for value in values]
        ahead, indents = {line[0] for line in lines}, {line[2] for line in lines}
        return (*_gap(ahead, strict), Literal("\n"), *_gap(indents, strict))
    return repeat(shapes.one_of(CharClass.of_chars("".join(values))), int("" not in values))


def _group(char: str) -> CharClass:
    return DIGIT if char in DIGIT else shapes.group_of(char)


def _alphabet(values: Collection[str], strict: bool, wide: bool = False) -> CharClass:
    """`wide` lets varied punctuation stand for any character."""
    counts = Counter("".join(values))
    seen = CharClass.of_chars(counts)
    if strict:
        return seen
    if wide and sum(not char.isalnum() for char in counts) >= _RICH:
        return union([seen, PRINTABLE])
    members = defaultdict[CharClass, dict[str, int]](dict)
    for char, count in counts.items():
        members[_group(char)][char] = count
    # Part of a group, as in hexadecimal or DNA, is believed when each member has been seen several times.
    whole = [group for group, found in members.items() if not _is_part(found, group)]
    if wide and not "".join(counts).isascii():
        whole.append(shapes.BEYOND_ASCII)
    return union([seen, *whole])


def _is_part(counts: dict[str, int], group: CharClass) -> bool:
    orderly = len(counts) <= _FEW_LETTERS or len(CharClass.of_chars(counts).ranges) == 1
    return orderly and min(counts.values()) >= 4 and len(counts) <= 0.6 * len(group)


def _run(values: Collection[str], strict: bool) -> Body:
    alphabet, lengths = _alphabet(values, strict), sorted(map(len, values))
    overall = Counter(map(_group, "".join(values)))
    longer = [value for value in values if len(value) > 1]

    def allowed(chars: str, leading: bool = False) -> CharClass:
        if strict:
            return CharClass.of_chars(chars)
        present, scale = set(map(_group, set(chars))), len(chars) / overall.total()
        absent = [
            group for group, count in overall.items() if group not in present and count * scale >= _SURPRISE
        ]
        # Names seldom start with a digit or an underscore, so these need no evidence to be ruled out.
        absent += [group for group in (DIGIT, _UNDERSCORE) if leading and present and group not in present]
        if not leading and len(values) >= _MANY and present and UPPER not in present:
            absent.append(UPPER)  # capitalised words
        if leading and len(chars) >= 8 and present == {DIGIT} and "0" not in chars:
            absent.append(_ZERO)  # numerals
        return minus(alphabet, union(absent))

    short_numerals = lengths[0] < 4 and all(value.isdigit() and value[0] != "0" for value in values)
    fixed = lengths[0] == lengths[-1] and (strict or len(values) >= (50 if short_numerals else 6))
    if fixed and lengths[0] == 1:
        return shapes.one_of(allowed("".join(values)))
    numerals = all(map(str.isdigit, values))
    first = allowed("".join(value[0] for value in (longer if numerals or strict else values)), leading=True)
    middle, last = (
        allowed("".join(value[part] for value in longer)) for part in (slice(1, -1), slice(-1, None))
    )
    if not (strict or fixed):
        # That digits come only at the end is a habit. That something never does takes many values to believe.
        middle = union([middle, last])
        last = last if len(longer) >= _PLENTY else middle
    singles = "".join(value for value in values if len(value) == 1)
    single = union(
        [CharClass.of_chars(singles), first if singles or not (strict or minus(first, last)) else NONE]
    )
    if not strict and first == NONZERO and single:
        single = DIGIT
    if fixed:
        return Run(NONE, first, middle, last, lengths[0], lengths[0]).body()
    return Run(single, first, middle, last, 2, lengths[-1] if strict else None).body()


def _number(values: Collection[str], strict: bool) -> Body:
    """Each part that some value lacks is optional."""
    signs, wholes, fractions, marks, powers = zip(
        *(match.groups("") for match in map(_NUMBER.match, values) if match)
    )

    def part(found: Sequence[str], body: Body) -> Body:
        return repeat(body, int(all(found)), 1) if any(found) else ()

    def digits(found: Sequence[str]) -> Body:
        distinct = set(filter(None, found))
        fixed = strict or (len(distinct) >= 20 and len(set(map(len, distinct))) == 1)
        return _run(distinct, strict) if fixed and distinct else repeat((DIGIT,), 1)

    letters, ups = {mark[0] for mark in marks if mark}, {mark[1:] for mark in marks if mark}
    exponent = exactly(letters) + exactly(ups | {"-", "+"} if any(ups) else ups) + digits(powers)
    fraction = (Literal("."), *digits(fractions))
    return (
        exactly(set(signs)) + _run(set(wholes), strict) + part(fractions, fraction) + part(powers, exponent)
    )


def _range(values: Counter[str]) -> Body:
    """Small numbers that fill a range and then stop short, as minutes and bytes do."""
    if len(values) < 10 or not all(
        value.isascii() and value.isdigit() and len(value) <= 3 for value in values
    ):
        return ()
    numbers = sorted(map(int, values.elements()))
    low, high = numbers[0], numbers[-1]
    if (
        len(values) >= 20
        and low < 50
        and 220 < high <= 255
        and "0" not in {value[:-1][:1] for value in values}
    ):
        return shapes.number_range(0, 255, 0)
    top = sum(number > high - (high - low) / 4 for number in numbers)
    if top < max(30, (high - low) / 4) or len(values) < 0.7 * (high - low):
        return ()
    padded = len(set(map(len, values))) == 1 and min(values)[0] == "0"
    slack = int(_SURPRISE * (high - low) / (4 * top))  # the largest may not have turned up
    return shapes.number_range(
        max(0, low - slack), min(high + slack, 10 ** len(str(high)) - 1), len(min(values)) * padded
    )


def _usual_range(values: Counter[str]) -> Body:
    """A part of a date or a time, if the numerals have one width and it is no chance that they all fit."""
    width = len(next(iter(values)))
    if len(values) < 3 or not all(
        len(value) == width and value.isascii() and value.isdigit() for value in values
    ):
        return ()
    least, most = int(min(values)), int(max(values))
    fitting = [
        (low, high) for low, high in _USUAL_RANGES if low <= least <= most <= high < 10**width < 50 * high
    ]
    if not fitting or (width == 2 and least >= 10):
        return ()
    low, high = fitting[0]
    wider = fitting[1][1] - fitting[1][0] + 1 if len(fitting) > 1 else 10**width
    if values.total() * math.log(wider / (high - low + 1)) < _SURPRISE / 2:
        low, high = fitting[-1]
    evident = values.total() * math.log(10**width / (high - low + 1)) > _SURPRISE
    return shapes.number_range(low, high, width) if evident else ()


def _parts(values: Counter[str], strict: bool) -> Body:
    """Digits and letters that alternate in the same few ways in every value, as in `AB1234` and `rc2`."""
    forms = defaultdict[tuple[bool, ...], list[list[str]]](list)
    for parts in map(RUNS.findall, values):
        forms[tuple(map(str.isdigit, parts))].append(parts)
    mixed = sum(len(found) for form, found in forms.items() if len(form) > 1)
    if mixed < max(4, 0.8 * len(values)) or len(forms) > _MOST_FORMS or len(values) < 4 * len(forms) ** 2:
        return ()
    if min(map(len, forms.values())) < 2 or not all(value.replace("_", "a").isalnum() for value in values):
        return ()

    def column(texts: Sequence[str]) -> Body:
        counts = Counter(texts)
        few = not texts[0].isdigit() and min(map(len, counts)) > 1 and 1 not in counts.values()
        return exactly(counts) if few or is_closed(counts) or len(counts) == 1 else _run(counts, strict)

    return choice(sum(map(column, zip(*found)), ()) for found in forms.values())


def _string(quote: str, contents: list[str], strict: bool) -> Body:
    widths = defaultdict(list)
    escaping = not any(re.sub(r"(?s)\\.", "", content).endswith("\\") for content in contents)
    if escaping:
        for letter, digits in ESCAPE.findall("".join(f"{content} " for content in contents)):
            widths[letter].append(len(digits))
    plain = [re.sub(r"(?s)\\.", "", content) for content in contents] if widths else contents
    backslash_is_plain = not widths and any("\\" in text for text in plain)
    ends = CharClass.of_chars(quote[0] if backslash_is_plain else quote[0] + "\\")
    chars = _alphabet(plain, strict, wide=True) if any(plain) else PRINTABLE
    coded = {
        letter: min(found) // 2 * 2 for letter, found in widths.items() if min(found) > 1 and letter in "uUx"
    }
    implied = quote[0] + "\\" if widths and not strict else ""
    simple = CharClass.of_chars([*(set(widths) - set(coded)), *implied])
    escapes = [shapes.one_of(simple)] if simple else []
    escapes += [
        (Literal(letter), *repeat((HEX,), min(n, 4), min(n, 4))) for letter, n in sorted(coded.items())
    ]
    return shapes.quoted(
        quote, minus(chars, ends), escapes, int("" not in contents and (strict or len(contents) >= 60))
    )

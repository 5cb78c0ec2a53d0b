"""Patterns for samples that stay close to the values seen: their marks, their vocabulary, and their numbers' ranges."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from gramloom.grammar.model import Body, Literal, Symbol
from gramloom.grammar.rewriting import join_literals
from gramloom.induction.lexing.conventions import pattern
from gramloom.induction.output.algebra import choice, repeat
from gramloom.induction.output.shapes import exactly, number_range
from gramloom.induction.passive.vocabulary import LETTERS

RUN = re.compile(r"([A-Za-z0-9]+)")

_MOST_VALUES = 8  # of a run; more would lengthen the rule for rare values
_PLENTY = 12  # distinct hexadecimal values, after which a digit that never varies is no accident
_FEW = 3  # distinct numbers, which may be codes
_SHORTEST_HASH = 8  # hexadecimal digits; fewer may be a code such as `2d20`
_MOST_PARTS = 5  # runs of letters and of digits in a code; more make a random key


def templates(splits: Iterable[Sequence[str]], may_quote: Callable[[str], bool], most: int) -> Counter[Body]:
    """One for each of the commonest ways in which the fixed text goes, with its uses.

    Each of the `splits` has a value's fixed text and its variable runs in turn. A run that fails `may_quote` gets a
    pattern, however often it was seen.
    """
    alike = defaultdict[tuple[str, ...], list[Sequence[str]]](list)
    for split in splits:
        alike[tuple(split[::2])].append(split)
    found = Counter[Body]()
    for group in sorted(alike.values(), key=len, reverse=True)[:most]:
        whole = Counter(map("".join, group))
        if len(whole) <= _FEW and all(may_quote(run) for split in group for run in split[1::2]):
            found.update({joined([Literal(text)]): uses for text, uses in whole.items()})
            continue
        body: Body = ()
        for at, column in enumerate(zip(*group)):
            body += _typical(column, may_quote) if at % 2 else (Literal(column[0]),)
        found[joined(body)] += len(group)
    return found


def joined(symbols: Iterable[Symbol]) -> Body:
    """With each run of literals as one, and no empty one."""
    return join_literals(symbol for symbol in symbols if symbol != Literal(""))


def is_number(run: Sequence[str]) -> bool:
    """Whether these are decimal numbers, or hexadecimal ones of one width."""
    varied = len(set(map(len, run))) == 1 and len(set(run)) > _FEW
    return all(map(str.isdecimal, run)) or (
        varied and re.fullmatch("[0-9a-f]+|[0-9A-F]+", "".join(run)) is not None
    )


def digits_of(run: Sequence[str]) -> str:
    whole = "".join(run)
    return "[0-9]" if whole.isdigit() else "[0-9a-f]" if whole.islower() else "[0-9A-F]"


def _typical(run: Sequence[str], may_quote: Callable[[str], bool]) -> Body:
    counts, widths = Counter(run), Counter(map(len, run))
    width, is_decimal = widths.most_common(1)[0][0], "".join(run).isdecimal()
    usual = sorted(value for value in counts if len(value) == width)
    if len(usual) <= _FEW or not is_number(run) or (width == 1 and not is_decimal):
        commonest = [value for value, _ in counts.most_common(_MOST_VALUES)]
        if quoted := list(filter(may_quote, commonest)):
            return exactly(quoted)
        return choice(pattern(regex) for regex in sorted({_alike(value, may_quote) for value in commonest}))
    if width <= 4 and is_decimal:
        return number_range(int(usual[0]), int(usual[-1]), width)
    if not all(map(may_quote, usual)) and (is_decimal or len(usual) < _PLENTY):
        return pattern(_number_like(usual[0]) if is_decimal else f"{digits_of(run)}{{{width}}}")
    if width in (6, 8) and len(widths) == 1 and is_decimal:  # as a date or a time with no marks is
        pairs = ([int(value[at : at + 2]) for value in usual] for at in range(0, width, 2))
        return sum((number_range(min(pair), max(pair), 2) for pair in pairs), ())
    if not is_decimal and len(usual) >= _PLENTY:  # a digit may be a code, as the version of a UUID is
        columns = ("".join(sorted(set(column))) for column in zip(*usual))
        classes = (f"[{chars}]" if len(chars) <= _FEW + 1 else digits_of(run) for chars in columns)
        return pattern(
            "".join(f"{chars}{{{len(list(same))}}}".removesuffix("{1}") for chars, same in groupby(classes))
        )
    shared = next(at for at in range(width) if usual[0][at] != usual[-1][at])
    first = pattern(f"[{usual[0][shared]}-{usual[-1][shared]}]") * is_decimal
    rest = width - shared - len(first)
    others = repeat(pattern(digits_of(run)), rest, rest) if rest else ()
    return (Literal(usual[0][:shared]), *first, *others)


def _alike(value: str, may_quote: Callable[[str], bool]) -> str:
    """A pattern for runs of its kind. One or two letters among digits, as in `4x3`, are the format's."""
    parts = re.findall(r"\d+|\D+", value)
    if value.isdecimal():
        return _number_like(value)
    if len(parts) > 1 and len(value) >= _SHORTEST_HASH and re.fullmatch("[0-9a-f]+|[0-9A-F]+", value):
        return f"{digits_of([value])}{{{len(value)}}}"
    if 1 < len(parts) <= _MOST_PARTS:
        is_kept = [not part.isdecimal() and (len(part) <= 2 or may_quote(part)) for part in parts]
        return "".join(part if kept else _alike(part, may_quote) for part, kept in zip(parts, is_kept))
    if value.isupper():
        return LETTERS.upper()
    return "[A-Z]" + LETTERS if value[0].isupper() else LETTERS


def _number_like(digits: str) -> str:
    """Numbers of its width. They could be a part of a date or a time, or a byte, if it could."""
    if len(digits) == 2 and digits < "60":
        return "0[1-9]" if digits[0] == "0" else "1[0-2]"
    if len(digits) == 3 and "100" <= digits <= "255":
        return "1[0-9]{2}"
    if len(digits) == 4 and digits[:2] in ("19", "20"):
        return "20[0-2][0-9]"
    return "[1-9]" + ("[0-9]" * (len(digits) - 1) if len(digits) < 3 else f"[0-9]{{{len(digits) - 1}}}")

"""Patterns for samples that stay close to the values seen: their marks, their words, and their numbers' ranges."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from gramloom.grammar.model import Body, Literal, Symbol
from gramloom.induction.lexical.shapes import exactly, number_range
from gramloom.induction.lexing.conventions import pattern
from gramloom.induction.output.algebra import repeat

RUN = re.compile(r"([A-Za-z0-9]+)")

_MOST_VALUES = 8
_PLENTY = 12
_FEW = 3  # distinct numbers, which may be codes


def templates(values: Iterable[str], variable: re.Pattern[str], most: int) -> Counter[Body]:
    """One for each of the commonest ways in which the text around the `variable` parts goes, with its uses."""
    alike = defaultdict[tuple[str, ...], list[list[str]]](list)
    for split in map(variable.split, values):
        alike[tuple(split[::2])].append(split)
    found = Counter[Body]()
    for splits in sorted(alike.values(), key=len, reverse=True)[:most]:
        if len(whole := Counter(map("".join, splits))) <= _FEW:
            found.update({joined([Literal(text)]): uses for text, uses in whole.items()})
            continue
        columns = (_typical(run) if at % 2 else (Literal(run[0]),) for at, run in enumerate(zip(*splits)))
        found[joined(symbol for body in columns for symbol in body)] += len(splits)
    return found


def joined(symbols: Iterable[Symbol]) -> Body:
    """With each run of literals as one."""
    body: list[Symbol] = []
    for symbol in symbols:
        if body and isinstance(symbol, Literal) and isinstance(last := body[-1], Literal):
            body[-1] = Literal(last.text + symbol.text)
        elif symbol != Literal(""):
            body.append(symbol)
    return tuple(body)


def is_number(run: Sequence[str]) -> bool:
    """Whether these are decimal numbers, or hexadecimal ones of one width."""
    varied = len(set(map(len, run))) == 1 and len(set(run)) > _FEW
    return all(map(str.isdigit, run)) or (
        varied and re.fullmatch("[0-9a-f]+|[0-9A-F]+", "".join(run)) is not None
    )


def digits_of(run: Sequence[str]) -> str:
    whole = "".join(run)
    return "[0-9]" if whole.isdigit() else "[0-9a-f]" if whole.islower() else "[0-9A-F]"


def _typical(run: Sequence[str]) -> Body:
    counts, widths = Counter(run), Counter(map(len, run))
    width, is_decimal = widths.most_common(1)[0][0], "".join(run).isdigit()
    usual = sorted(value for value in counts if len(value) == width)
    if len(usual) <= _FEW or not is_number(run) or (width == 1 and not is_decimal):
        return exactly(value for value, _ in counts.most_common(_MOST_VALUES))
    if width <= 4 and is_decimal:
        return number_range(int(usual[0]), int(usual[-1]), width)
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
    return (Literal(usual[0][:shared]), *first, *repeat(pattern(digits_of(run)), rest, rest) * bool(rest))

"""Numbers as people write them: with either decimal mark, groups of thousands, a currency or a percent sign."""

import math
import re

MARKS = (".", ",")
BLANK = frozenset({"", "?"})
# Among numbers these are gaps. Among text they are words like any other: NA may be Namibia.
NO_NUMBER = BLANK | {"na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "\\n", "none", "-", "–", "—", "."}
UNITS = "$€£¥%"

_SPACES = " '’\xa0\u202f\u2009"
_AROUND = " \xa0\u202f" + UNITS
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}  # from full width


def _spelling(mark: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}{_SPACES}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", "," + _SPACES), ",": str.maketrans(",", ".", "." + _SPACES)}


def read_number(cell: str, mark: str) -> float | None:
    """The value of a stripped cell under this decimal mark, or None if it is no number. 12% is 0.12."""
    if not cell:
        return None
    bare = cell if cell.isascii() else cell.translate(_TO_ASCII)
    divisor = 100 if "%" in bare else 1
    if bare[-1] == "-" and ("." in bare or "," in bare):  # as ledgers print it
        bare = "-" + bare[:-1]
    if bare[0] == "(" and bare[-1] == ")":  # an accountant's minus
        bare = "-" + bare[1:-1]
    bare = ("-" + bare[1:].strip(_AROUND)) if bare[0] == "-" else bare.strip(_AROUND)
    if not _SPELLINGS[mark].fullmatch(bare):
        return None
    value = float(bare.translate(_TO_PLAIN[mark])) / divisor
    return value if math.isfinite(value) else None


def any_number(cell: str) -> float | None:
    """The value under whichever decimal mark reads the cell, the point first."""
    value = read_number(cell, ".")
    return read_number(cell, ",") if value is None else value


def unit_of(cell: str) -> str:
    """The currency or percent sign of a number, or the empty string."""
    bare = cell if cell.isascii() else cell.translate(_TO_ASCII)
    return next((sign for sign in UNITS if sign in bare), "")

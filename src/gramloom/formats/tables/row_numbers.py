"""Tells a column that only numbers the rows. In a sorted table it would give the target away."""

import re

import numpy as np

_IDENTIFIER_NAME = re.compile(
    r"|#|\.\.\.1|.*[a-z]I[dD]|(?i:unnamed: \d+|row[ _.]?(names?|num(ber)?)?|index|idx|key|serial"
    r"|(.*[ _.])?(id|n[or]\.?)|obs(ervation)?|record|case|subject|patient|sample)"
)
# Rows may well be numbered by these, and a target may well depend on them.
_QUANTITY_NAME = re.compile(
    r"(?i:[tx]|(.*[\W_])?(time|second|minute|hour|day|week|month|quarter|year|age|step|epoch|generation)s?([\W_].*)?)"
)
LEAST_ROWS = 8  # fewer whole numbers may run in order by chance
_YEARS = (1500, 2200)  # consecutive numbers between these are taken for years
_SPARSEST = 3  # a filter may have left one row in this many


def is_identifier_name(name: str) -> bool:
    """Whether the name is one that row numbers and identifiers go by."""
    return bool(_IDENTIFIER_NAME.fullmatch(name))


def numbers_rows(name: str, numbers: np.ndarray) -> bool:
    """Whether distinct whole numbers count the rows, in order or shuffled, or go by an identifier's name."""
    if len(numbers) < 2 or (numbers % 1).any() or len(np.unique(numbers)) < len(numbers):  # NaN is not whole
        return False
    if is_identifier_name(name):
        return True
    low, high, steps = numbers.min(), numbers.max(), np.diff(numbers)
    if len(numbers) < LEAST_ROWS or low < 0 or _YEARS[0] < low < high < _YEARS[1]:
        return False
    if _QUANTITY_NAME.fullmatch(name):
        return bool(name == "X" and low == 1 and (steps == 1).all())  # as R reads its row names back
    in_order = bool((steps > 0).all() or (steps < 0).all())
    if high - low + 1 == len(numbers):
        return in_order or low <= 1
    return in_order and np.abs(steps).min() == 1 and high - low < _SPARSEST * len(numbers)

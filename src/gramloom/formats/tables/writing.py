"""Results as CSV: a column for each variable, and a row for each observation."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def tidy_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """None is an empty cell. A text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.lstrip(" '").startswith(_FORMULA_STARTS) else cell
            for cell in row
        )
    return text.getvalue()

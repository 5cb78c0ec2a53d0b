"""Gives the columns of a data frame, or any arrays, the types that the same table would have in a file."""

from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.formats.tables.binary import cell_text
from gramloom.formats.tables.columns import Column, read_columns
from gramloom.formats.tables.table import Table


def frame_column(name: str, values: Any, numeric: bool | None = None) -> Column:
    """`numeric` says whether the column must be numbers or dates, or text; by default that is worked out.

    Truth values count as 0 and 1, and durations in seconds. A categorical column is text, and so is one of digits
    that are held as strings, such as postcodes.
    """
    if numeric is None and str(getattr(values, "dtype", "")).lower().startswith(("categor", "enum")):
        numeric = False
    cells = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if cells.ndim != 1:
        raise GramloomError(f"column {name!r} is not a list of values; give one value a row")
    if cells.dtype == object and numeric is not False and set(map(type, cells)) <= {float, int, bool}:
        cells = cells.astype(np.float64)
    if cells.dtype.kind in "biuf" and numeric is not False:
        if np.isinf(numbers := cells.astype(np.float64)).any():
            raise GramloomError(f"column {name!r} contains infinity; replace it with a number, or with NaN")
        return Column(name, "number", [], numbers)
    if cells.dtype.kind in "mM":  # nanoseconds would come out as whole numbers
        cells = cells.astype(f"{cells.dtype.kind}8[us]")
    items = cells.tolist()
    written, strings = list(map(cell_text, items)), [item for item in items if isinstance(item, str)]
    if numeric is None and any(isinstance(item, dict | list | set | tuple | bytes) for item in items):
        numeric = False
    elif numeric is None and not strings and set(written) <= {"True", "False", ""}:
        numeric = True
    elif numeric is None and len(strings) >= len(written) - written.count("") and "".join(strings).isdigit():
        numeric = False
    try:
        table = Table("", [name], [written], range(1, len(written) + 1))
        return read_columns(table, {} if numeric is None else {name: numeric})[0]
    except GramloomError as error:
        raise GramloomError(f"row {error.place.line - 1}: {error.message}") from None

import logging
import re
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

from gramloom.cli.console import print_json, print_lines
from gramloom.cli.options import OUTPUT, Encoding, Flag, Json, Quiet

if TYPE_CHECKING:
    from gramloom.formats.tables.columns import Column
    from gramloom.models.model import Model

log = logging.getLogger(__name__)


def predict(
    model: str,
    data: str,
    /,
    *,
    output: Annotated[str | None, OUTPUT] = None,
    probabilities: Flag = False,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Apply a model from `gramloom evolve -o` to a table, and print a prediction for each row.

    If the table has the target too, the predictions are scored against it.

    Args:
        model: The saved model.
        data: A table with the columns that the model uses, in any order.
        output: Write the table to this CSV file, with the predictions as a last column.
        probabilities: Add each class's probability.
    """
    import math

    from gramloom.formats.tables.writing import tidy_csv
    from gramloom.formats.text import check_output, write_text
    from gramloom.models.files import load_model, read_rows

    if output:
        check_output(output, [model, data])
    loaded = load_model(model)
    table, columns, target = read_rows(loaded, data)
    found = loaded.predict(columns, len(table.rows)).tolist()
    if not loaded.classes:
        found = [float(f"{value:.14g}") if math.isfinite(value) else None for value in found]
    shares = (
        loaded.probabilities(columns, len(found)).round(6).tolist() if probabilities else [[]] * len(found)
    )
    names = [label.name for label in loaded.classes]
    rows = [["" if value is None else value, *more] for value, more in zip(found, shares)]
    if None in found:
        line = table.lines[found.index(None)]
        log.warning("the model has no value for %d rows, the first on line %d", found.count(None), line)
    score = _score(loaded, found, target) if target else {}
    if output:
        titles = [f"predicted {loaded.target}", *(f"probability of {name}" for name in names * probabilities)]
        joined = ([*map(_signed, cells + more)] for cells, more in zip(table.rows, rows))
        write_text(output, tidy_csv(table.header + titles, joined))
    if json:
        print_json(
            {"predictions": found}
            | ({"classes": names, "probabilities": shares} if probabilities else {})
            | score
        )
    elif not output:
        print_lines("\t".join(map(str, row)) for row in rows)


def _signed(cell: Any) -> Any:
    """A negative number as a number, so that it is not marked as text."""
    return (
        Decimal(cell)
        if isinstance(cell, str) and re.fullmatch(r"-\d*\.?\d+([eE][-+]?\d{1,3})?", cell)
        else cell
    )


def _score(model: "Model", found: list[Any], target: "Column") -> dict[str, float]:
    import numpy as np

    from gramloom.models.formulas.printing import rrse

    known = [row for row, text in enumerate(target.texts) if text is not None]
    if model.classes and known:
        accuracy = float(np.mean([_same(found[row], target.texts[row]) for row in known]))
        log.info(
            "Accuracy %.1f%% on the %s rows that have %r.", 100 * accuracy, f"{len(known):,}", target.name
        )
        return {"accuracy": accuracy}
    if target.numbers is None or len(set(target.numbers[known])) < 2 or None in found:
        return {}
    error = rrse(np.array(found)[known], target.numbers[known])
    r2 = 1 - error * error
    log.info("R² %.4g on the %s rows that have %r.", r2, f"{len(known):,}", target.name)
    return {"r2": r2} if np.isfinite(r2) else {}


def _same(name: str | None, cell: str | None) -> bool:
    """1.0 is the class 1, and TRUE the class true."""
    if name == cell or name is None or cell is None:
        return name == cell
    return (name.casefold() in ("true", "false") and name.casefold() == cell.casefold()) or (
        name == cell.replace(",", ".").rstrip("0").removesuffix(".") and not cell.isdigit()
    )

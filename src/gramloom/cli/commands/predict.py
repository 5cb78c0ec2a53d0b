import logging
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from gramloom.cli.console import print_json, print_lines, showing_progress
from gramloom.cli.options import OUTPUT, Encoding, Flag, Json, Quiet

if TYPE_CHECKING:
    import numpy as np

    from gramloom.formats.tables.columns import Column
    from gramloom.formats.tables.table import Table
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
        output: Write the table to this CSV or TSV file, with the predictions as a last column.
        probabilities: Add each class's probability.
    """
    import numpy as np

    from gramloom.formats.tables.writing import check_table_output
    from gramloom.models.files import load_model, read_rows

    if output:
        check_table_output(output, [model, data])
    loaded = load_model(model)
    with showing_progress(quiet) as progress:
        table, columns, target = read_rows(loaded, data, progress)
        values = loaded.predict(columns, len(table.lines))
        names = [label.name for label in loaded.classes]
        lacking = np.flatnonzero(np.equal(values, np.array(None)) if names else ~np.isfinite(values)).tolist()
        found = values.tolist() if names else list(map("{:.14}".format, values.tolist()))
        for row in lacking:
            found[row] = ""
        shares = (
            loaded.probabilities(columns, len(found)).round(6) if probabilities else np.zeros((len(found), 0))
        )
        added = [found, *(list(map(str, column)) for column in shares.T.tolist())]
        if output:
            _write(output, table, loaded, added)
    if lacking:
        log.warning(
            "the model has no value for %d rows, the first on line %d", len(lacking), table.lines[lacking[0]]
        )
    score = _score(loaded, values, target) if target else {}
    if json:
        predictions = [(text if names else float(text)) if text else None for text in found]
        more = {"classes": names, "probabilities": shares.tolist()} if probabilities else {}
        print_json({"predictions": predictions} | more | score)
    elif not output:
        print_lines(map("\t".join, zip(*added)) if probabilities else found)


def _write(path: str, table: "Table", model: "Model", added: list[list[str]]) -> None:
    from gramloom.formats.tables.writing import write_extended

    titles = [f"predicted {model.target}", *(f"probability of {label.name}" for label in model.classes)]
    columns = dict(zip(titles, added))
    write_extended(path, table, columns, numeric=titles[1:] if model.classes else titles)


def _score(model: "Model", values: "np.ndarray", target: "Column") -> dict[str, float]:
    import numpy as np

    from gramloom.formats.percentages import percent
    from gramloom.models.formulas.printing import rrse
    from gramloom.models.model import r_squared

    if target.numbers is None:
        pairs = Counter(pair for pair in zip(values.tolist(), target.texts) if pair[1] is not None)
        if not pairs:
            return {}
        right, rows = sum(count for pair, count in pairs.items() if _same(*pair)), pairs.total()
        log.info("Accuracy %s on the %s rows that have %r.", percent(right / rows), f"{rows:,}", target.name)
        return {"accuracy": right / rows}
    known = ~np.isnan(target.numbers)
    if not known.any() or not np.ptp(target.numbers[known]) or not np.isfinite(values[known]).all():
        return {}
    r2 = 1 - rrse(values[known], target.numbers[known]) ** 2
    log.info("R² %s on the %s rows that have %r.", r_squared(r2), f"{known.sum():,}", target.name)
    return {"r2": r2} if np.isfinite(r2) else {}


def _same(name: str | None, cell: str | None) -> bool:
    """1.0 is the class 1, and TRUE the class true."""
    if name == cell or name is None or cell is None:
        return name == cell
    return (name.casefold() in ("true", "false") and name.casefold() == cell.casefold()) or (
        name == cell.replace(",", ".").rstrip("0").removesuffix(".") and not cell.isdigit()
    )

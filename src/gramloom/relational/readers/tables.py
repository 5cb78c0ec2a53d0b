"""One table, or several that keys link. The table with the target column holds the examples."""

import logging
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.columns import Column, read_columns
from gramloom.formats.table import Table, read_table
from gramloom.relational.facts import Argument, Dataset, Relation, by_signature
from gramloom.relational.prolog import Constant, atom
from gramloom.relational.readers.sheets import Sheet, link_sheets, read_sheet

log = logging.getLogger(__name__)

_BLANK = ("", "?")
_DATE = re.compile(r"[1-9]\d{3}-\d\d-\d\d")
_TARGET_NAMES = ("label", "class", "target")
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")


def read_tables(
    paths: Sequence[Path],
    target: str | None,
    fold_column: str | None,
    roles: Mapping[str, str],
    labelled: bool = True,
) -> Dataset:
    """Unless `labelled`, the target column may be absent, and `target` is `table.column`."""
    names = [path.name.split(".")[0] for path in paths] if len(paths) > 1 else ["table"]
    sheets = [read_sheet(name, _with_dates_as_numbers(read_table(path))) for name, path in zip(names, paths)]
    if len(set(names)) < len(names):
        raise GramloomError(f"two tables are named {Counter(names).most_common(1)[0][0]!r}; rename one")
    link_sheets(sheets, roles)
    main, label = _find_target(sheets, target, labelled)
    main.references.pop(-1 if label is None else label, None)
    fold = None if fold_column is None else main.table.find(fold_column)
    if fold_column is not None and fold is None:
        advice = "give a number of folds, a column or a folder"
        raise GramloomError(f"has no column named {fold_column!r}; {advice}", Place(main.table.source))
    if main.key in (label, fold):
        main.key = None
    titles = Counter(title for sheet in sheets for title in sheet.table.header)
    relations = []
    skipped = {label, fold}
    if len(sheets) == 1 and main.key is not None and len(main.distinct(main.key)) < len(main.table.rows):
        skipped, main.key = skipped | {main.key}, None  # nothing refers to it, so row numbers serve instead
    for sheet in _joined_to(main, sheets):
        relations += _relations(sheet, sheet is main, skipped if sheet is main else set(), titles, roles)
    title = main.table.header[label] if label is not None else (target or "").rpartition(".")[2]
    head = Relation(atom(title), (Argument(f"{main.name}.{title}", main.name),), [(x,) for x in _ids(main)])
    labels = (
        [None] * len(head.rows) if label is None else [None if c in _BLANK else c for c in main.cells(label)]
    )
    folds = None if fold is None else main.cells(fold)
    return Dataset(head, list(labels), by_signature(relations), main.table.source, folds, tuple(paths))


def _with_dates_as_numbers(table: Table) -> Table:
    """2024-01-31 becomes 20240131, which keeps its order and can still be read in a clause."""
    for n in range(len(table.header)):
        if all(_DATE.fullmatch(row[n].strip()) or row[n].strip() in _BLANK for row in table.rows):
            for row in table.rows:
                row[n] = row[n].replace("-", "")
    return table


def _joined_to(main: Sheet, sheets: list[Sheet]) -> list[Sheet]:
    names = {main.name}
    for sheet in sheets * len(sheets):
        if names & (ends := {sheet.name, *sheet.references.values()}):
            names |= ends
    for sheet in sheets:
        if sheet.name not in names:
            advice = "name a linking column after its table, as in customer_id"
            log.warning("left out %s, which no column links to %s; %s", sheet.table.source, main.name, advice)
    return [sheet for sheet in sheets if sheet.name in names]


def _find_target(sheets: list[Sheet], target: str | None, labelled: bool) -> tuple[Sheet, int | None]:
    for name in [target] if target else _TARGET_NAMES:
        for sheet in sorted(sheets, key=lambda each: len(each.references)):
            for title in (name, name.removeprefix(f"{sheet.name}.")):
                if (column := sheet.table.find(title)) is not None and (
                    target or len(sheets) == 1 or column not in sheet.references
                ):
                    return sheet, column
    if target:
        named = [sheet for sheet in sheets if target.startswith(f"{sheet.name}.")]
        if named and not labelled:
            return named[0], None
        raise GramloomError(
            f"no table has a column named {target!r}; check --target", Place(sheets[0].table.source)
        )
    tops = [sheet for sheet in sheets if set(sheet.references.values()) <= {sheet.name}]
    if len(tops) != 1:
        raise GramloomError("cannot tell which table holds the labels; give --target TABLE.COLUMN")
    log.info("Took the last column, %r, as the target; --target names another.", tops[0].table.header[-1])
    return tops[0], len(tops[0].table.header) - 1


def _cell(text: str | None) -> Constant:
    return None if not text else int(text) if _WHOLE.fullmatch(text) else atom(text)


def _ids(sheet: Sheet) -> list[Constant]:
    if sheet.key is None:
        return list(range(1, len(sheet.table.rows) + 1))
    seen: set[str] = set()
    for cell, line in zip(sheet.cells(sheet.key), sheet.table.lines):
        if not cell or cell in seen:
            raise GramloomError(
                f"the key {cell!r} is empty or repeated; correct or delete the row",
                Place(sheet.table.source, line),
            )
        seen.add(cell)
    return list(map(atom, sheet.cells(sheet.key)))


def _constants(column: Column) -> list[Constant]:
    if column.numbers is None:
        known = {text: _cell(text) for text in set(column.texts)}
        return [known[text] for text in column.texts]
    numbers = column.numbers.tolist()
    return [None if math.isnan(x) else int(x) if x.is_integer() and abs(x) < 1e15 else x for x in numbers]


def _relations(
    sheet: Sheet, main: bool, skipped: set[int | None], titles: Counter, roles: Mapping[str, str]
) -> list[Relation]:
    """A predicate for each column of a table of things, and one for the whole of any other table."""
    header = sheet.table.header
    given = {n: sheet.role(n, roles) for n in range(len(header))}
    texts = skipped | set(filter(sheet.holds_codes, range(len(header))))
    numeric = {
        header[n]: role == "number"
        for n, role in given.items()
        if (role or n in texts) and (role != "category" or sheet.key is not None or main)
    }
    columns = {}
    for n, column in enumerate(read_columns(sheet.table, numeric)):
        if n != sheet.key and n not in skipped:
            name, linked = f"{sheet.name}.{header[n]}", sheet.references.get(n)
            role = None if linked else "category" if column.numbers is None else "number"
            values = [text and atom(text) for text in column.texts] if linked else _constants(column)
            columns[header[n]] = Argument(name, linked or name, role), values  # type: ignore[arg-type]
    if sheet.key is None and not main:
        arguments, contents = zip(*columns.values())
        if len(sheet.references) == 2:  # a few whole numbers on a link are its labels, as a bond's type is
            labels = [a.role == "number" and set(v) <= set(range(10)) for a, v in zip(arguments, contents)]
            arguments = tuple(
                a._replace(role="category") if label else a for a, label in zip(arguments, labels)
            )
        return [Relation(atom(sheet.name), arguments, list(zip(*contents)))]
    ids = _ids(sheet)
    own = Argument(f"{sheet.name}.{'row' if sheet.key is None else header[sheet.key]}", sheet.name)
    return [
        Relation(
            atom(title if titles[title] == 1 else f"{sheet.name}_{title}"),
            (own, argument),
            [row for row in zip(ids, values) if row[1] is not None],
        )
        for title, (argument, values) in columns.items()
    ]

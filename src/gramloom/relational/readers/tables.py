"""One table, or several that keys link. The table with the target column holds the examples."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.columns import read_columns
from gramloom.formats.tables.spellings import respelled
from gramloom.formats.tables.table import split_table_name
from gramloom.relational.data.dataset import Argument, ByColumn, Dataset, Relation, Role, by_signature, filled
from gramloom.relational.data.terms import atom
from gramloom.relational.readers.cells import (
    DATE,
    as_labels,
    number_constants,
    numbers_of,
    text_constants,
)
from gramloom.relational.readers.foreign_keys import Sheet, link_sheets, read_sheets

log = logging.getLogger(__name__)

_TARGET_NAMES = ("label", "class", "target")


def read_linked_tables(
    paths: Sequence[Path],
    target: str | None,
    fold_column: str | None,
    roles: Mapping[str, str],
    labelled: bool,
) -> Dataset:
    """Unless `labelled`, the target column may be absent."""
    sheets = read_sheets(paths)
    for sheet in sheets:
        if not sheet.table.lines and not sheet.declared:
            raise GramloomError("has no rows under its header", Place(sheet.table.source))
    link_sheets(sheets, roles, [target] if target else _TARGET_NAMES)
    main, label = _find_target(sheets, target, labelled)
    main.references = {n: other for n, other in main.references.items() if n != label}
    fold = None if fold_column is None else _find_folds(main, fold_column)
    if main.key in (label, fold):
        main.key = None
    skipped = {label, fold, main.key}
    if len(sheets) == 1 and not main.references:
        main.drop_faulty_key()
    titles = Counter(title.casefold() for sheet in sheets for title in sheet.table.header)
    relations = []
    for sheet in _joined_to(main, sheets):
        relations += _relations(
            sheet, sheet is main, skipped if sheet is main else {sheet.key}, titles, roles
        )
    title, labels = "class", [None] * len(main.table.lines)
    if label is not None:
        title = main.table.header[label]
        labels = respelled(as_labels(main.cells(label)), title, main.table.place)
    head = Relation(atom(title), (Argument(f"{main.name}.{title}", main.name),), ByColumn([main.ids()]))
    folds = None if fold is None else main.names(fold)
    files = (Path(split_table_name(each)[0]) for each in paths)
    return Dataset(head, list(labels), by_signature(relations), main.table.source, folds, tuple(files))


def _find_folds(main: Sheet, title: str) -> int:
    if (column := main.table.find(title)) is None:
        advice = "give a number of folds, a column or a folder"
        raise GramloomError(f"has no column named {title!r}; {advice}", Place(main.table.source))
    if "" in (folds := main.names(column)):
        place = Place(main.table.source, main.table.lines[folds.index("")])
        raise GramloomError(f"the cell of column {title!r} is empty; give the row a fold", place)
    return column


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
            table, _, bare = name.partition(".")
            for title in [name, bare] if bare and table.casefold() == sheet.name.casefold() else [name]:
                if (column := sheet.table.find(title)) is not None and (
                    target or len(sheets) == 1 or column not in sheet.references
                ):
                    return sheet, column
    if target and labelled:
        raise GramloomError(
            f"no table has a column named {target!r}; check --target", Place(sheets[0].table.source)
        )
    tops = [sheet for sheet in sheets if (target or "").startswith(f"{sheet.name}.")]
    tops = tops or [sheet for sheet in sheets if set(sheet.references.values()) <= {sheet.name}]
    if len(tops) != 1:
        raise GramloomError("cannot tell which table holds the labels; give --target TABLE.COLUMN")
    if not labelled:
        return tops[0], None
    log.info("Took the last column, %r, as the target; --target names another.", tops[0].table.header[-1])
    return tops[0], len(tops[0].table.header) - 1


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
        name = f"{sheet.name}.{header[n]}"
        if n in sheet.references and n not in skipped:
            columns[header[n]] = Argument(name, sheet.references[n]), sheet.links(n)
        elif n not in skipped and column.numbers is None:
            cells = (
                column.texts
                if given[n] == "ignore"
                else respelled(column.texts, column.name, sheet.table.place)
            )
            columns[header[n]] = Argument(name, name, "category"), text_constants(cells)
        elif n not in skipped:
            # In a sorted table, a row's number gives the class away.
            role: Role = "ignore" if column.is_row_number else "number"
            unit = DATE if column.kind == "date" else column.unit
            columns[header[n]] = Argument(name, name, role, unit=unit), number_constants(numbers_of(column))
    if sheet.key is None and not main:
        arguments, contents = zip(*columns.values())
        if len(sheet.references) == 2:  # a few whole numbers on a link are its labels, as a bond's type is
            labels = [a.role == "number" and set(v) <= set(range(10)) for a, v in zip(arguments, contents)]
            arguments = tuple(
                a._replace(role="category") if label else a for a, label in zip(arguments, labels)
            )
        return [Relation(atom(sheet.name), arguments, ByColumn(contents))]
    ids = sheet.ids()
    own = Argument(f"{sheet.name}.{'row' if sheet.key is None else header[sheet.key]}", sheet.name)
    return [
        Relation(
            atom(title if titles[title.casefold()] == 1 else f"{sheet.name}_{title}"),
            (own, argument),
            filled(ids, values),
        )
        for title, (argument, values) in columns.items()
    ]

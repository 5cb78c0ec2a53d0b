"""One table, or several that keys link. The table with the target column holds the examples."""

import logging
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.columns import Column, read_columns
from gramloom.formats.table import Table, read_table
from gramloom.relational.facts import Argument, Dataset, Relation, by_signature
from gramloom.relational.prolog import Constant, atom

log = logging.getLogger(__name__)

_SQL_TYPE = re.compile(
    r"(var)?char|text|string|(tiny|small|big)?int(eger)?|float|double|real|decimal|bool\w*|date\w*"
)
_REFERENCE = re.compile(r"foreign key \[([^.\]]+)")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|key))|.*[a-z]I[dD]|")
_TARGET_NAMES = ("label", "class", "target")
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")


@dataclass
class _Sheet:
    """A table, its key column, and the table that each of its other key columns points to."""

    name: str
    table: Table
    key: int | None = None
    references: dict[int, str] = field(default_factory=dict)
    declared: bool = False
    texts: set[int] = field(default_factory=set)

    def cells(self, column: int) -> list[str]:
        return [row[column].strip() for row in self.table.rows]

    def role(self, column: int, roles: Mapping[str, str]) -> str | None:
        title = self.table.header[column]
        return roles.get(f"{self.name}.{title}") or roles.get(title)

    def is_unique(self, column: int) -> bool:
        return len(set(self.cells(column)) - {""}) == len(self.table.rows)


def read_tables(
    paths: Sequence[Path],
    target: str | None,
    fold_column: str | None,
    roles: Mapping[str, str],
    labelled: bool = True,
) -> Dataset:
    """Unless `labelled`, the target column may be absent, and `target` is `table.column`."""
    names = [path.name.split(".")[0] for path in paths] if len(paths) > 1 else ["table"]
    sheets = [_sheet(name, read_table(path)) for name, path in zip(names, paths)]
    if len(set(names)) < len(names):
        raise GramloomError(f"two tables are named {Counter(names).most_common(1)[0][0]!r}; rename one")
    _link(sheets, roles)
    main, label = _find_target(sheets, target, labelled)
    fold = None if fold_column is None else main.table.find(fold_column)
    if fold_column is not None and fold is None:
        advice = "give a number of folds, a column or a folder"
        raise GramloomError(f"has no column named {fold_column!r}; {advice}", Place(main.table.source))
    if main.key in (label, fold):
        main.key = None
    titles = Counter(title for sheet in sheets for title in sheet.table.header)
    relations = []
    for sheet in sheets:
        skipped = {label, fold} if sheet is main else set()
        relations += _relations(sheet, sheet is main, skipped, titles, roles)
    title = main.table.header[label] if label is not None else (target or "").rpartition(".")[2]
    head = Relation(atom(title), (Argument(f"{main.name}.{title}", main.name),), [(x,) for x in _ids(main)])
    labels = (
        [None] * len(head.rows)
        if label is None
        else [None if c in ("", "?") else c for c in main.cells(label)]
    )
    folds = None if fold is None else main.cells(fold)
    return Dataset(head, list(labels), by_signature(relations), main.table.source, folds, tuple(paths))


def _sheet(name: str, table: Table) -> _Sheet:
    """Two rows under the header may give the columns' SQL types and their keys."""
    if not table.rows:
        raise GramloomError("has no rows under its header", Place(table.source))
    if twice := [title for title, count in Counter(table.header).items() if count > 1]:
        raise GramloomError(f"two columns are named {twice[0]!r}; rename one", Place(table.source))
    types = [cell.strip().lower() for cell in table.rows[0]]
    if len(table.rows) < 2 or not all(map(_SQL_TYPE.match, types)) or " key" not in "".join(table.rows[1]):
        return _Sheet(name, table)
    marks = table.rows[1]
    primary = [n for n, mark in enumerate(marks) if "primary key" in mark]
    return _Sheet(
        name,
        replace(table, rows=table.rows[2:], lines=table.lines[2:]),
        primary[0] if len(primary) == 1 else None,
        {n: found[1] for n, mark in enumerate(marks) if (found := _REFERENCE.search(mark))},
        declared=True,
        texts={n for n, kind in enumerate(types) if kind.startswith(("varchar", "char", "text", "string"))},
    )


def _stem(title: str) -> str:
    return re.sub(r"[\W_\d]|(id|key)$", "", title.lower()).removesuffix("s")


def _link(sheets: list[_Sheet], roles: Mapping[str, str]) -> None:
    """Find the keys that are not declared, by the columns' names and contents."""
    undeclared = [sheet for sheet in sheets if not sheet.declared]
    for sheet in undeclared:
        for n, title in enumerate(sheet.table.header):
            others = {_stem(other.name) for other in sheets if other is not sheet}
            words = n == 0 and all(cell[:1].isalpha() for cell in sheet.cells(n))
            named = _IDENTIFIER.fullmatch(title) or (len(sheets) > 1 and _stem(title) == _stem(sheet.name))
            value = len(sheets) == 1 and sheet.role(n, roles) in ("number", "category")
            if (named or words) and not value and _stem(title) not in others and sheet.is_unique(n):
                sheet.key = n
                break
        if len(sheets) == 1:
            sheet.key = next(
                (n for n in range(len(sheet.table.header)) if sheet.role(n, roles) == "key"), sheet.key
            )
    keys = {sheet.name: (sheet, set(sheet.cells(sheet.key))) for sheet in sheets if sheet.key is not None}
    for sheet in undeclared:
        for n, title in enumerate(sheet.table.header):
            cells, scores = set(sheet.cells(n)) - {""}, {}
            for name, (other, ids) in keys.items():
                if (
                    cells
                    and 2 * len(cells & ids) > min(len(cells), len(ids))
                    and (other, n) != (sheet, sheet.key)
                ):
                    stems = {_stem(name), _stem(other.table.header[other.key or 0])} - {""}
                    named = any(stem in _stem(title) for stem in stems)
                    words = not any(map(_WHOLE.fullmatch, cells))
                    # Whole numbers overlap by chance, so the name must suggest a link too.
                    hinted = _IDENTIFIER.fullmatch(title) or title.lower() in (
                        "from",
                        "to",
                        "source",
                        "parent",
                    )
                    if named or (n != sheet.key and cells <= ids and (words or hinted)):
                        scores[name] = (named, len(cells & ids) / len(ids))
            if scores and n != sheet.key:
                sheet.references[n] = max(scores, key=scores.__getitem__)
    for sheet in sheets:
        for name in sheet.references.values():
            if name not in keys:
                message = f"refers to table {name!r}, which is absent or has no key column; add it"
                raise GramloomError(message, Place(sheet.table.source))


def _find_target(sheets: list[_Sheet], target: str | None, labelled: bool) -> tuple[_Sheet, int | None]:
    for name in [target] if target else _TARGET_NAMES:
        for sheet in sorted(sheets, key=lambda each: len(each.references)):
            for title in (name, name.removeprefix(f"{sheet.name}.")):
                if (column := sheet.table.find(title)) is not None and (
                    target or column not in sheet.references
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


def _ids(sheet: _Sheet) -> list[Constant]:
    if sheet.key is None:
        return list(range(1, len(sheet.table.rows) + 1))
    seen: set[str] = set()
    for cell, line in zip(sheet.cells(sheet.key), sheet.table.lines):
        if not cell or cell in seen:
            raise GramloomError(f"the key {cell!r} is empty or repeated", Place(sheet.table.source, line))
        seen.add(cell)
    return list(map(atom, sheet.cells(sheet.key)))


def _constants(column: Column) -> list[Constant]:
    if column.numbers is None:
        known = {text: _cell(text) for text in set(column.texts)}
        return [known[text] for text in column.texts]
    numbers = column.numbers.tolist()
    return [None if math.isnan(x) else int(x) if x.is_integer() and abs(x) < 1e15 else x for x in numbers]


def _relations(
    sheet: _Sheet, main: bool, skipped: set[int | None], titles: Counter, roles: Mapping[str, str]
) -> list[Relation]:
    """A predicate for each column of a table of things, and one for the whole of any other table."""
    header = sheet.table.header
    given = {n: sheet.role(n, roles) for n in range(len(header))}
    texts = sheet.texts | skipped | {sheet.key, *sheet.references}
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
        if not sheet.references:
            log.warning("left out %s: none of its columns holds another table's keys", sheet.table.source)
            return []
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

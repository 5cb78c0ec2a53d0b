"""The keys of tables, and the links between them: declared, or found from the columns' names and contents."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.columns import cleaned
from gramloom.formats.tables.numbers import BLANK
from gramloom.formats.tables.spellings import as_name
from gramloom.formats.tables.table import Table, read_tables
from gramloom.relational.data.terms import Constant, atom
from gramloom.runtime.progress import Listener, ignore

log = logging.getLogger(__name__)

ONLY_TABLE = "table"
_TEXT_TYPE = re.compile(r"(var)?char|text|string")
_SQL_TYPE = re.compile(rf"{_TEXT_TYPE.pattern}|(tiny|small|big)?int|float|double|real|decimal|bool|date")
_KEY_MARKS = ("primary key", "foreign key")
_REFERENCE = re.compile(r"foreign key \[([^.\]]+)")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|key))|.*[a-z]I[dD]|")
_LINK_NAMES = ("from", "to", "source", "target", "src", "dst", "parent", "child", "next")
_SHORTEST_STEM = 3  # letters; a key named A1 does not make "amount" a link
_WIDELY = 0.3  # the share of a table's keys that a true link usually uses
_NEARLY_ALL = 0.9  # a key or a link is still one with a few faulty cells, which are then reported


@dataclass
class Sheet:
    """A table, its key column, and the table that each of its other key columns points to."""

    name: str
    table: Table
    key: int | None = None
    references: dict[int, str] = field(default_factory=dict)
    declared: bool = False
    texts: set[int] = field(default_factory=set)
    _names: dict[int, list[str]] = field(default_factory=dict)

    def cells(self, column: int) -> list[str]:
        return list(map(cleaned, self.table.columns[column]))

    def names(self, column: int) -> list[str]:
        """The cells as keys. A missing one is empty."""
        if column not in self._names:
            self._names[column] = ["" if cell in BLANK else as_name(cell) for cell in self.cells(column)]
        return self._names[column]

    def distinct(self, column: int) -> set[str]:
        return set(self.names(column)) - {""}

    def links(self, column: int) -> list[Constant]:
        return [atom(name) if name else None for name in self.names(column)]

    def ids(self) -> list[Constant]:
        """Each row's key or, without one, its number."""
        if self.key is None:
            return list(range(1, len(self.table.lines) + 1))
        if len(self.distinct(self.key)) == len(self.table.lines):
            return self.links(self.key)
        seen = {""}
        for name, line in zip(self.names(self.key), self.table.lines):
            if name in seen:
                message = f"the key {name!r} is empty or repeated; correct or delete the row"
                raise GramloomError(message, Place(self.table.source, line))
            seen.add(name)
        return self.links(self.key)

    def drop_faulty_key(self) -> None:
        """For a table that nothing refers to, whose row numbers serve as well."""
        if self.key is not None and len(self.distinct(self.key)) < len(self.table.lines):
            self.key = None

    def has_any(self, titles: Sequence[str]) -> bool:
        own = {name.casefold() for title in self.table.header for name in (title, f"{self.name}.{title}")}
        return any(title.casefold() in own for title in titles)

    def holds_codes(self, column: int) -> bool:
        """Whether its cells name things, even if they look like numbers."""
        keys = {self.key, *self.references, *self.texts}
        return column in keys or bool(_IDENTIFIER.fullmatch(self.table.header[column]))

    def role(self, column: int, roles: Mapping[str, str]) -> str | None:
        title = self.table.header[column]
        return roles.get(f"{self.name}.{title}") or roles.get(title)


def read_sheets(paths: Sequence[Path], progress: Listener = ignore) -> list[Sheet]:
    """A table goes by its own name in a workbook or a database, or else by its file's, unless it is the only one."""
    named = [
        (name.split(".")[0], table) for path in paths for name, table in read_tables(path, progress).items()
    ]
    if len(named) == 1:
        return [_sheet(ONLY_TABLE, named[0][1])]
    if twice := [name for name, count in Counter(name.casefold() for name, _ in named).items() if count > 1]:
        raise GramloomError(f"two tables are named {twice[0]!r}; rename one")
    if not any(table.references for _, table in named):
        return [_sheet(name, table) for name, table in named]
    return [
        Sheet(
            name,
            table,
            None if table.key is None else table.header.index(table.key),
            {table.header.index(title): other for title, other in table.references.items()},
            declared=True,
        )
        for name, table in named
    ]


def _sheet(name: str, table: Table) -> Sheet:
    """Two rows under the header may give the columns' SQL types and their keys."""
    if twice := [title for title, count in Counter(table.header).items() if count > 1]:
        raise GramloomError(f"two columns are named {twice[0]!r}; rename one", Place(table.source))
    if len(table.lines) < 2:
        return Sheet(name, table)
    types, marks = ([cell.strip().casefold() for cell in row] for row in table.take(slice(2)).rows)
    if not any(map(_SQL_TYPE.match, types)) or not any(mark.startswith(_KEY_MARKS) for mark in marks):
        return Sheet(name, table)
    primary = [n for n, mark in enumerate(marks) if "primary key" in mark]
    return Sheet(
        name,
        table.take(slice(2, None)),
        primary[0] if len(primary) == 1 else None,
        {n: found[1] for n, mark in enumerate(marks) if (found := _REFERENCE.search(mark))},
        declared=True,
        texts={n for n, kind in enumerate(types) if _TEXT_TYPE.match(kind)},
    )


def link_sheets(sheets: list[Sheet], roles: Mapping[str, str], targets: Sequence[str]) -> None:
    """`targets` are names that the column of classes may have."""
    undeclared = [sheet for sheet in sheets if not sheet.declared]
    for sheet in undeclared:
        sheet.key = find_key(sheet, sheets, roles)
    keys = {sheet.name: (sheet, sheet.distinct(sheet.key)) for sheet in sheets if sheet.key is not None}
    for sheet in sorted(undeclared, key=lambda each: (len(each.table.lines), each.has_any(targets))):
        if sheet.name in keys and any(_extends(*keys[sheet.name], *other) for other in keys.values()):
            sheet.key = None
            del keys[sheet.name]
    for sheet in undeclared:
        for n, title in enumerate(sheet.table.header):
            cells = sheet.distinct(n) if keys and n != sheet.key else set()
            fits = [
                (fit, name) for name, (other, ids) in keys.items() if (fit := _fit(title, cells, other, ids))
            ]
            if fits:
                sheet.references[n] = max(fits)[1]
    spelled = {name.casefold(): name for name in keys}
    for sheet in sheets:
        for n, name in sheet.references.items():
            if name.casefold() not in spelled:
                message = f"refers to table {name!r}, which is absent or has no key column; add it"
                raise GramloomError(message, Place(sheet.table.source))
            sheet.references[n] = spelled[name.casefold()]
            report_lost_keys(sheet, n, keys[sheet.references[n]][0])


def _extends(sheet: Sheet, own: set[str], other: Sheet, ids: set[str]) -> bool:
    """Whether what looks like a table's own key points to another's, which it says more about."""
    if sheet is other or not own <= ids:
        return False
    first, second = (_stem(each.table.header[each.key or 0]) for each in (sheet, other))
    return bool(first and first == second) or (_are_words(own) and (own < ids or first == second))


def report_lost_keys(sheet: Sheet, column: int, other: Sheet) -> None:
    """A key that differs from a true one only in letter case, or in leading zeros, is an error."""
    ids = set() if other.key is None else other.distinct(other.key)
    if lost := sorted(sheet.distinct(column) - ids):
        near = {name.casefold().lstrip("0"): name for name in sorted(ids)}
        first = next((name for name in lost if name.casefold().lstrip("0") in near), lost[0])
        place = Place(sheet.table.source, sheet.table.lines[sheet.names(column).index(first)])
        if meant := near.get(first.casefold().lstrip("0")):
            raise GramloomError(
                f"{other.name} has {meant!r} but not {first!r}; write the key alike in both", place
            )
        log.warning("%s: %s has no row for %r (%d such keys in all)", place, other.name, first, len(lost))


def _stem(title: str) -> str:
    return re.sub(r"[\W_\d]|(id|key)$", "", title.lower()).removesuffix("s")


def _are_words(cells: set[str]) -> bool:
    return bool(cells) and all(cell[0].isalpha() for cell in cells)


def find_key(sheet: Sheet, sheets: list[Sheet], roles: Mapping[str, str]) -> int | None:
    """A column of distinct cells that is named like a key, or that comes first and holds names or recurs."""
    alone, header = len(sheets) == 1, sheet.table.header
    others = {_stem(other.name) for other in sheets if other is not sheet}
    elsewhere = {title.casefold() for other in sheets if other is not sheet for title in other.table.header}
    is_named_elsewhere = _stem(sheet.name) in map(_stem, elsewhere)  # as district is by district_id
    given = [sheet.role(n, roles) if alone else None for n in range(len(header))]
    if "key" in given:
        return given.index("key")
    for n, title in enumerate(header):
        named = _IDENTIFIER.fullmatch(title) or (not alone and _stem(title) == _stem(sheet.name))
        if (named or n == 0) and given[n] not in ("number", "category") and _stem(title) not in others:
            cells, filled = sheet.distinct(n), sum(map(bool, sheet.names(n)))
            if named and len(cells) >= _NEARLY_ALL * len(sheet.table.lines):
                return n
            if (_are_words(cells) or title.casefold() in elsewhere or is_named_elsewhere) and len(
                cells
            ) == filled >= _NEARLY_ALL * len(sheet.table.lines):
                return n
    return None


def _fit(title: str, cells: set[str], other: Sheet, ids: set[str]) -> tuple[bool, float] | None:
    """How well a column suits as a link to another table, if it does at all."""
    shared = len(cells & ids)
    if 2 * shared <= min(len(cells), len(ids)):
        return None
    key = other.table.header[other.key or 0]
    stems = [stem for stem in (_stem(other.name), _stem(key)) if len(stem) >= _SHORTEST_STEM]
    is_alike = title.casefold() == key.casefold() or _stem(title) == _stem(other.name)
    named = any(stem in _stem(title) for stem in stems) or (is_alike and bool(_stem(title)))
    if not named and shared < _NEARLY_ALL * len(cells):
        return None
    # Whole numbers overlap by chance, so they need two signs of three: the table's name, "id", and wide use.
    keylike = bool(_IDENTIFIER.fullmatch(title)) or title.lower() in _LINK_NAMES
    signs = named + keylike + (shared >= _WIDELY * len(ids))
    return (named, shared / len(ids)) if signs >= 2 or not any(map(str.isdigit, cells & ids)) else None

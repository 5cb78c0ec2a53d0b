"""New tables for a model. Keys, links and types are those of training, since a few rows would not show them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.columns import Column, read_columns
from gramloom.formats.tables.scales import Range, refuse_other_scale
from gramloom.formats.tables.spellings import loosely
from gramloom.formats.tables.table import Table
from gramloom.phrasing import listed
from gramloom.relational.data.dataset import Argument, ByColumn, Dataset, Relation, filled
from gramloom.relational.data.examples import Examples
from gramloom.relational.data.terms import Constant, plain
from gramloom.relational.data.vocabulary import Vocabulary
from gramloom.relational.readers.cells import (
    DATE,
    as_labels,
    number_constants,
    numbers_of,
    text_constants,
)
from gramloom.relational.readers.foreign_keys import (
    ONLY_TABLE,
    Sheet,
    find_key,
    read_sheets,
    report_lost_keys,
)
from gramloom.runtime.progress import Listener


def read_known_tables(
    paths: Sequence[Path], trained: Examples, labels: list[str], progress: Listener
) -> Dataset:
    """The target column may be absent, and columns that the model does not know are passed over."""
    vocabulary, target = trained.vocabulary, trained.vocabulary.head.arguments[0]
    arguments = [argument for shape in vocabulary.shapes.values() for argument in shape.arguments]
    sheets = _known_sheets(paths, progress, {_table(argument) for argument in [target, *arguments]})
    main = sheets[_table(target)]
    if not main.table.lines:
        raise GramloomError("has no rows under its header", Place(main.table.source))
    owns = {
        own
        for own, *_ in (shape.arguments for shape in vocabulary.shapes.values())
        if own.type == _table(own)
    }
    others = [argument for argument in dict.fromkeys(arguments) if argument not in owns]
    _set_keys(sheets, owns, {str(argument.type) for argument in others})
    ids = {name: sheet.ids() for name, sheet in sheets.items()}
    values = {own: ids[_table(own)] for own in owns}
    for name, sheet in sheets.items():
        values |= _columns(sheet, [each for each in others if _table(each) == name], sheets, trained)
    relations = {}
    for signature, (name, own, _) in vocabulary.shapes.items():
        columns = [values[argument] for argument in own]
        relations[signature] = Relation(name, own, filled(*columns) if own[0] in owns else ByColumn(columns))
    column = main.table.find(_title(target))
    found = [None] * len(main.table.lines) if column is None else as_labels(main.cells(column), labels)
    head = Relation(vocabulary.head.name, (target,), ByColumn([ids[main.name]]))
    return Dataset(head, list(found), relations, main.table.source, files=tuple(paths))


def _table(argument: Argument) -> str:
    return argument.name.partition(".")[0]


def _title(argument: Argument) -> str:
    return argument.name.partition(".")[2]


def _known_sheets(paths: Sequence[Path], progress: Listener, names: set[str]) -> dict[str, Sheet]:
    given = {sheet.name.casefold(): sheet for sheet in read_sheets(paths, progress)}
    if len(names) == len(given) == 1:
        given = {name.casefold(): sheet for name, sheet in zip(names, given.values())}
    if any(name.casefold() not in given for name in names):
        wanted = "one table" if names == {ONLY_TABLE} else listed(sorted(names))
        raise GramloomError(
            f"these are not the kind of data that the model was fitted on ({wanted})", Place(str(paths[0]))
        )
    for name in names:
        given[name.casefold()].name = name
    return {name: given[name.casefold()] for name in sorted(names)}


def _set_keys(sheets: dict[str, Sheet], owns: set[Argument], referred: set[str]) -> None:
    titles = {_table(own): _title(own) for own in owns}
    for name, sheet in sheets.items():
        if name in titles:
            sheet.key = (
                None if titles[name] == "row" and name not in referred else sheet.table.find(titles[name])
            )
        elif sheet.key is None and name in referred:
            sheet.key = find_key(sheet, list(sheets.values()), {})
        if name not in referred:
            sheet.drop_faulty_key()
        elif sheet.key is None and sheet.table.lines:
            raise _absent(sheet, titles.get(name, "id"))


def _columns(
    sheet: Sheet, arguments: list[Argument], sheets: dict[str, Sheet], trained: Examples
) -> dict[Argument, list[Constant]]:
    found: dict[Argument, list[Constant]] = {}
    places = {title: n for n, title in enumerate(sheet.table.header)}
    numeric, read = dict.fromkeys(places, False), {}
    for argument in arguments:
        column = places[title] if (title := _title(argument)) in places else sheet.table.find(title)
        if argument.role == "ignore":
            found[argument] = [None] * len(sheet.table.lines)
        elif column is None:
            raise _absent(sheet, title)
        elif argument.type != argument.name:
            found[argument] = sheet.links(column)
            if argument.type in sheets:
                report_lost_keys(sheet, column, sheets[argument.type])
        else:
            numeric[sheet.table.header[column]], read[argument] = argument.role == "number", column
    columns, categories = read_columns(sheet.table, numeric), _categories(trained.vocabulary)
    for argument, column in read.items():
        if argument.role == "number":
            _check_scale(argument, columns[column], sheet.table, trained)
            found[argument] = number_constants(numbers_of(columns[column]))
        else:
            values, known = text_constants(columns[column].texts), categories[argument]
            spellings = {loosely(plain(value)): value for value in sorted(known, key=repr)}
            meant = {
                value: spellings.get(loosely(plain(value)), value) for value in set(values) - known - {None}
            }
            found[argument] = [meant.get(value, value) for value in values] if meant else values
    return found


def _check_scale(argument: Argument, column: Column, table: Table, trained: Examples) -> None:
    """Refuse numbers that would be read on another scale than in training, such as a spreadsheet's day counts."""
    vocabulary, numbers = trained.vocabulary, numbers_of(column)
    attributes = enumerate(vocabulary.attributes)
    own = [n for n, each in attributes if each.form == "number" and vocabulary.argument(each) == argument]
    old, rows = trained.graphs.values[own], np.flatnonzero(~np.isnan(numbers))
    if not len(old := old[~np.isnan(old)]) or not len(rows):
        return
    seen = Range(old.min(), old.max(), argument.unit, not (old % 1).any())
    if column.kind == "number" and argument.unit != DATE:
        refuse_other_scale(seen, float(np.median(old)), column, table)
    elif (column.kind == "date") != (argument.unit == DATE) and seen.is_far_from(numbers[rows]).any():
        was, now = ("dates", "numbers") if column.kind == "number" else ("numbers", "dates")
        message = f"column {column.name!r} held {was} in training, and now {now}; write it as in training"
        raise GramloomError(message, table.place(rows[0]))


def _categories(vocabulary: Vocabulary) -> defaultdict[Argument, set[Constant]]:
    """The values that each column had in training."""
    found = defaultdict[Argument, set[Constant]](set)
    for attribute in vocabulary.attributes:
        if attribute.categories:
            found[vocabulary.argument(attribute)].update(attribute.categories)
    for link in vocabulary.links:
        shape = vocabulary.shapes[link.relation]
        for position, value in zip(shape.positions("category"), link.values):
            found[shape.arguments[position]].add(value)
    return found


def _absent(sheet: Sheet, title: str) -> GramloomError:
    message = (
        f"has no column named {title!r}, which the model was fitted with; add it, with empty cells if need be"
    )
    return GramloomError(message, Place(sheet.table.source))

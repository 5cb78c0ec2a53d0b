"""New tables for a model. Keys, links and types are those of training, since a few rows would not show them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.relational.data.dataset import Argument, Dataset, Relation
from gramloom.relational.data.terms import Constant, plain
from gramloom.relational.data.vocabulary import Vocabulary
from gramloom.relational.readers.cells import as_labels, loosely, read_values
from gramloom.relational.readers.sheets import ONLY_TABLE, Sheet, find_key, read_sheets, report_lost_keys


def read_known_tables(paths: Sequence[Path], vocabulary: Vocabulary, labels: list[str]) -> Dataset:
    """The target column may be absent, and columns that the model does not know are passed over."""
    target = vocabulary.head.arguments[0]
    arguments = [argument for shape in vocabulary.shapes.values() for argument in shape.arguments]
    sheets = _known_sheets(paths, {_table(argument) for argument in [target, *arguments]})
    main = sheets[_table(target)]
    if not main.table.rows:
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
        values |= _columns(sheet, [each for each in others if _table(each) == name], sheets, vocabulary)
    relations = {}
    for signature, (name, own, _) in vocabulary.shapes.items():
        rows = zip(*map(values.__getitem__, own))
        relations[signature] = Relation(
            name, own, [row for row in rows if own[0] not in owns or row[1] is not None]
        )
    column = main.table.find(_title(target))
    found = [None] * len(main.table.rows) if column is None else as_labels(main.cells(column), labels)
    head = Relation(vocabulary.head.name, (target,), [(key,) for key in ids[main.name]])
    return Dataset(head, list(found), relations, main.table.source, files=tuple(paths))


def _table(argument: Argument) -> str:
    return argument.name.partition(".")[0]


def _title(argument: Argument) -> str:
    return argument.name.partition(".")[2]


def _known_sheets(paths: Sequence[Path], names: set[str]) -> dict[str, Sheet]:
    given = {sheet.name.casefold(): sheet for sheet in read_sheets(paths)}
    if len(names) == len(given) == 1:
        given = {name.casefold(): sheet for name, sheet in zip(names, given.values())}
    if any(name.casefold() not in given for name in names):
        wanted = "one table" if names == {ONLY_TABLE} else ", ".join(sorted(names)[:8])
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
        elif sheet.key is None and sheet.table.rows:
            raise _absent(sheet, titles.get(name, "id"))


def _columns(
    sheet: Sheet, arguments: list[Argument], sheets: dict[str, Sheet], vocabulary: Vocabulary
) -> dict[Argument, list[Constant]]:
    found: dict[Argument, list[Constant]] = {}
    places = {title: n for n, title in enumerate(sheet.table.header)}
    numeric, read = dict.fromkeys(places, False), {}
    for argument in arguments:
        column = places[title] if (title := _title(argument)) in places else sheet.table.find(title)
        if argument.role == "ignore":
            found[argument] = [None] * len(sheet.table.rows)
        elif column is None:
            raise _absent(sheet, title)
        elif argument.type != argument.name:
            found[argument] = sheet.links(column)
            if argument.type in sheets:
                report_lost_keys(sheet, column, sheets[argument.type])
        else:
            numeric[sheet.table.header[column]], read[argument] = argument.role == "number", column
    columns = read_values(sheet.table, numeric)
    categories = _categories(vocabulary)
    for argument, column in read.items():
        values = columns[column][0]
        if argument.role != "number":
            known = categories[argument]
            spellings = {loosely(plain(value)): value for value in sorted(known, key=repr)}
            meant = {
                value: spellings.get(loosely(plain(value)), value) for value in set(values) - known - {None}
            }
            values = [meant.get(value, value) for value in values]
        found[argument] = values
    return found


def _categories(vocabulary: Vocabulary) -> defaultdict[Argument, set[Constant]]:
    """The values that each column had in training."""
    found = defaultdict[Argument, set[Constant]](set)
    for attribute in vocabulary.attributes:
        if attribute.categories:
            signature, position = (
                attribute.via[-1] if attribute.via else (attribute.relation, attribute.position)
            )
            found[vocabulary.shapes[signature].arguments[position]].update(attribute.categories)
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

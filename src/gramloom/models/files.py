"""A model as a JSON file, and the tables that it is applied to."""

import json
from dataclasses import asdict
from typing import NamedTuple

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.columns import Column, read_columns
from gramloom.formats.tables.scales import Range
from gramloom.formats.tables.table import Table, read_table
from gramloom.formats.text import PathLike, read_text, source_name, write_text
from gramloom.models.features import Feature
from gramloom.models.inputs import Input, check_column
from gramloom.models.model import Label, Model
from gramloom.models.networks.network import Network, Node
from gramloom.phrasing import listed
from gramloom.runtime.progress import Listener, ignore

FORMAT, VERSION = "gramloom evolved model", 1


class NewRows(NamedTuple):
    """A table, the columns of it that a model reads, and its target if it has one."""

    table: Table
    columns: dict[str, Column]
    target: Column | None


def save_model(model: Model, path: PathLike) -> None:
    """Write a model as JSON, for `load_model` and `gramloom predict`.

    Args:
        model: The model.
        path: The file.
    """
    fields = {"format": FORMAT, "version": VERSION} | asdict(model)
    fields["inputs"] = [each[:5] for each in model.inputs]
    if ranges := {each.name: each.range for each in model.inputs if each.range}:
        fields["ranges"] = ranges
    lines = (
        f" {json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items()
    )
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def load_model(path: PathLike) -> Model:
    """Read what `save_model` wrote. The formula is parsed, and never run.

    Args:
        path: The file.
    """
    text, place = read_text(path), Place(source_name(path))
    try:
        stored = json.loads(text)
        kind, version = stored["format"], stored["version"]
    except (ValueError, TypeError, KeyError, RecursionError):
        kind = version = None
    if kind != FORMAT:
        advice = (
            "use `gramloom still predict`" if "still" in str(kind) else "write one with `gramloom evolve -o`"
        )
        raise GramloomError(f"is not a whole file of an evolved model; {advice}", place)
    if version != VERSION:
        raise GramloomError(
            f"has format version {version}, and this gramloom reads {VERSION}; upgrade it", place
        )
    try:
        ranges = {
            name: Range(float(low), float(high), str(unit), bool(whole))
            for name, (low, high, unit, whole) in stored.get("ranges", {}).items()
        }
        model = Model(
            str(stored["target"]),
            tuple(
                Input(str(name), kind, float(usual), bool(gaps), tuple(map(str, texts)), ranges.get(name))
                for name, kind, usual, gaps, texts in stored["inputs"]
            ),
            tuple(Label(value, str(name)) for value, name in stored["classes"]),
            stored["formula"],
            stored["network"] and _network(**stored["network"]),
            float(stored["sharpness"]),
            tuple((start, end) for start, end in stored["guarded"]),
        )
        trial = {each.name: [None, None] for each in model.inputs}
        (model.probabilities if model.classes else model.predict)(trial, 2)
        model.predict(trial, 2)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
        raise GramloomError("has been changed or damaged; fit the model again", place) from None
    return model


def _network(inputs: list, spreads: list, nodes: list, outputs: int) -> Network:
    made = tuple(Node(tuple((source, float(w)) for source, w in links), float(bias)) for links, bias in nodes)
    return Network(tuple(Feature(*each) for each in inputs), tuple(map(float, spreads)), made, outputs)


def read_rows(model: Model, path: PathLike, progress: Listener = ignore) -> NewRows:
    """Columns are found by name, and read as they were in training, whatever their cells look like now."""
    table = read_table(path, model.inputs[0].name if model.inputs else None, progress)
    places = {each.name: table.find(each.name) for each in model.inputs}
    if absent := [repr(name) for name, place in places.items() if place is None]:
        message = f"the model needs {', '.join(absent)}, and the table has {listed(table.header)}"
        raise GramloomError(f"{message}; add or rename the columns", Place(table.source))
    numeric = dict.fromkeys(table.header, False)
    numeric |= {table.header[places[each.name] or 0]: each.kind != "text" for each in model.inputs}
    if (target := table.find(model.target)) is not None and not model.classes:
        numeric[table.header[target]] = True
    read = read_columns(table, numeric)
    columns = {each.name: read[places[each.name] or 0] for each in model.inputs}
    for each in model.inputs:
        check_column(each, columns[each.name], table)
    return NewRows(table, columns, None if target is None else read[target])

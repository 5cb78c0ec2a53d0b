"""A model as a JSON file, and the tables that it is applied to."""

import json
import logging
from collections import Counter
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.columns import Column, read_columns
from gramloom.formats.tables.table import Table, read_table_with
from gramloom.formats.text import PathLike, read_text, source_name, write_text
from gramloom.models.features import Feature, folded
from gramloom.models.model import Input, Label, Model
from gramloom.models.networks.network import Network, Node

log = logging.getLogger(__name__)

FORMAT, VERSION = "gramloom evolved model", 1


class Rows(NamedTuple):
    """A table, the columns of it that a model reads, and its target if it has one."""

    table: Table
    columns: dict[str, np.ndarray]
    target: Column | None


def save_model(model: Model, path: PathLike) -> None:
    fields = {"format": FORMAT, "version": VERSION} | asdict(model)
    lines = (
        f" {json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items()
    )
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def load_model(path: PathLike) -> Model:
    """Read what `save_model` wrote. The formula is parsed, and never run."""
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
        model = Model(
            str(stored["target"]),
            tuple(
                Input(str(name), kind, float(usual), bool(gaps), tuple(map(str, texts)))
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


def read_rows(model: Model, path: PathLike) -> Rows:
    """Columns are found by name, and read as they were in training, whatever their cells look like now."""
    table = read_table_with(path, model.inputs[0].name if model.inputs else None)
    places = {each.name: table.find(each.name) for each in model.inputs}
    if absent := [repr(name) for name, place in places.items() if place is None]:
        message = f"the model needs {', '.join(absent)}, and the table has {', '.join(table.header[:20])}"
        raise GramloomError(f"{message}; add or rename the columns", Place(table.source))
    numeric = dict.fromkeys(table.header, False)
    numeric |= {table.header[places[each.name] or 0]: each.kind == "number" for each in model.inputs}
    if (target := table.find(model.target)) is not None and not model.classes:
        numeric[table.header[target]] = True
    read, columns = read_columns(table, numeric), {}
    for each in model.inputs:
        column = read[places[each.name] or 0]
        columns[each.name] = _as_known(column, each, table) if column.numbers is None else column.numbers
        if each.kind != "text" and not each.gaps and (empty := column.texts.count(None)):
            message = "%r is empty in %s of %s rows; its median in training, %g, is used"
            log.warning(message, each.name, f"{empty:,}", f"{len(table.rows):,}", each.usual)
    return Rows(table, columns, None if target is None else read[target])


def _as_known(column: Column, known: Input, table: Table) -> np.ndarray:
    """Texts spelled as in training, where only letter case or width differs."""
    counts = Counter(map(folded, known.texts))
    spellings = {folded(text): text for text in known.texts if counts[folded(text)] == 1}
    texts = [text and spellings.get(folded(text), text) for text in column.texts]
    usual = {*known.texts, *[None] * known.gaps}
    if known.texts and (odd := [row for row, text in enumerate(texts) if text not in usual]):
        message = (
            "%r has a value that training did not see in %s rows, the first %r on line %d; it matches no text"
        )
        log.warning(message, known.name, f"{len(odd):,}", texts[odd[0]] or "", table.lines[odd[0]])
    return np.array(texts, object)

"""A model as a JSON file, which holds the training examples and what was learned from them."""

import base64
import hashlib
import json
import zlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, check_output, read_text, source_name, write_text
from gramloom.relational.classifier import Classifier, Learned, Settings
from gramloom.relational.clauses.features import Features, Focus
from gramloom.relational.clauses.patterns import Node, Step, Summary, Test
from gramloom.relational.data.dataset import Argument
from gramloom.relational.data.examples import Examples
from gramloom.relational.data.graphs import Graphs
from gramloom.relational.data.vocabulary import Attribute, Link, Shape, Vocabulary
from gramloom.relational.divs.voting import EPSILONS, LeaveOneOut

FORMAT, VERSION = "gramloom still model", 1

# These names, and the order of each type's fields, are the format. A new field goes last, with a default.
_TYPES: dict[str, type] = {
    "Argument": Argument,
    "Attribute": Attribute,
    "Features": Features,
    "Focus": Focus,
    "Graphs": Graphs,
    "Learned": Learned,
    "Link": Link,
    "Node": Node,
    "Record": LeaveOneOut,
    "Settings": Settings,
    "Shape": Shape,
    "Step": Step,
    "Summary": Summary,
    "Test": Test,
    "Vocabulary": Vocabulary,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}
_ARRAYS = {"i": "<i8", "f": "<f8"}


def save(path: PathLike, classifier: Classifier, labels: list[str], names: list[str]) -> None:
    check_output(path)
    model = _pack((*classifier.examples, classifier.settings, classifier.learned, labels, names))
    write_text(
        path, json.dumps({"format": FORMAT, "version": VERSION, "sha256": _digest(model), "model": model})
    )


def load(path: PathLike) -> tuple[Classifier, list[str], list[str]]:
    text, place = read_text(path), Place(source_name(path))
    try:
        stored = json.loads(text)
        version = stored["version"] if stored["format"] == FORMAT else None
    except (ValueError, TypeError, KeyError, RecursionError):
        version = None
    if version is None:
        raise GramloomError("is not a whole model file; write one with `gramloom still fit`", place)
    if version != VERSION:
        raise GramloomError(
            f"has format version {version!r}, and this gramloom reads {VERSION}; fit again", place
        )
    try:
        if stored["sha256"] != _digest(stored["model"]):
            raise ValueError
        graphs, classes, vocabulary, settings, learned, labels, names = _unpack(stored["model"])
        _check_graphs(graphs, classes)
        classifier = Classifier(Examples(graphs, classes, vocabulary), settings, learned=learned)
        _check_records(classifier)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):
        raise GramloomError("has been changed or damaged; fit the model again", place) from None
    return classifier, list(labels), list(names)


def _digest(model: Any) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()


def _check_graphs(graphs: Graphs, classes: np.ndarray) -> None:
    """Kernels do not check their indices, so those that come from a file are checked here."""
    starts, size = graphs.starts, len(graphs.kinds)
    sound = starts[0] == 0 and starts[-1] == size == graphs.values.shape[1] and (np.diff(starts) > 0).all()
    if not sound or len(classes) != len(graphs) or graphs.links.min(initial=0) < 0:
        raise ValueError
    if (graphs.owners[graphs.links[0]] != graphs.owners[graphs.links[1]]).any():
        raise ValueError


def _check_records(classifier: Classifier) -> None:
    for name, record in classifier.learned.records.items():
        members = classifier.learned.members[name]
        within = record.seeds.min() >= 0 and record.seeds.max() < len(members)
        within &= members.min() >= 0 and (np.diff(members) > 0).all()
        if not within or record.neighbour_counts.shape != (len(record.seeds), len(record.ms), len(EPSILONS)):
            raise ValueError


def _pack(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        data = zlib.compress(value.astype(_ARRAYS[value.dtype.kind]).tobytes(), 1)
        return {"array": [value.dtype.kind, value.shape, base64.b64encode(data).decode()]}
    if type(value) in _NAMES:
        parts = [getattr(value, each.name) for each in fields(value)] if is_dataclass(value) else list(value)
        return {_NAMES[type(value)]: _pack(parts)}
    if isinstance(value, dict):
        return {"dict": _pack(list(value.items()))}
    if isinstance(value, list | tuple):
        return [_pack(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_unpack, value))
    if not isinstance(value, dict):
        return value
    [(name, parts)] = value.items()
    if name == "array":
        kind, shape, text = parts
        return np.frombuffer(zlib.decompress(base64.b64decode(text)), _ARRAYS[kind]).reshape(shape).copy()
    return dict(_unpack(parts)) if name == "dict" else _TYPES[name](*_unpack(parts))

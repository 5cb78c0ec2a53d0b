"""A model as a JSON file, which holds the training examples and what was learned from them."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from gramloom.formats.model_files import SealedFormat, pack_array, unpack_array
from gramloom.formats.text import PathLike
from gramloom.relational.classifier import Classifier, Learned, Settings
from gramloom.relational.clauses.features import Features, Focus
from gramloom.relational.clauses.patterns import Node, Step, Summary, Test
from gramloom.relational.data.dataset import Argument
from gramloom.relational.data.examples import Examples
from gramloom.relational.data.graphs import Graphs
from gramloom.relational.data.vocabulary import Attribute, Link, Shape, Vocabulary
from gramloom.relational.divs.voting import EPSILONS, LeaveOneOut
from gramloom.relational.forest.random_forest import Forest

_FORMAT = SealedFormat("gramloom still model", 1, "gramloom still fit")

# These names, and the order of each type's fields, are the format. A new field goes last, with a default.
_TYPES: dict[str, type] = {
    "Argument": Argument,
    "Attribute": Attribute,
    "Features": Features,
    "Focus": Focus,
    "Forest": Forest,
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


def save(path: PathLike, classifier: Classifier, labels: list[str], names: list[str]) -> None:
    _FORMAT.save(path, _pack((*classifier.examples, classifier.settings, classifier.learned, labels, names)))


def load(path: PathLike) -> tuple[Classifier, list[str], list[str]]:
    return _FORMAT.load(path, _build)


def _build(stored: Any) -> tuple[Classifier, list[str], list[str]]:
    graphs, classes, vocabulary, settings, learned, labels, names = _unpack(stored)
    _check_graphs(graphs, classes)
    classifier = Classifier(Examples(graphs, classes, vocabulary), settings, learned=learned)
    _check_records(classifier)
    return classifier, list(labels), list(names)


def _check_graphs(graphs: Graphs, classes: np.ndarray) -> None:
    """Kernels do not check their indices, so those that come from a file are checked here."""
    starts, size = graphs.starts, len(graphs.kinds)
    sound = starts[0] == 0 and starts[-1] == size == graphs.values.shape[1] and (np.diff(starts) > 0).all()
    if not sound or len(classes) != len(graphs) or graphs.links.min(initial=0) < 0:
        raise ValueError
    if (graphs.owners[graphs.links[0]] != graphs.owners[graphs.links[1]]).any():
        raise ValueError


def _check_records(classifier: Classifier) -> None:
    if classifier.forest:
        classifier.forest.check()
    for name, record in classifier.learned.records.items():
        members = classifier.learned.members[name]
        within = record.seeds.min() >= 0 and record.seeds.max() < len(members)
        within &= members.min() >= 0 and (np.diff(members) > 0).all()
        if not within or record.neighbour_counts.shape != (len(record.seeds), len(record.ms), len(EPSILONS)):
            raise ValueError


def _pack(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": pack_array(value)}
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
        return unpack_array(parts)
    return dict(_unpack(parts)) if name == "dict" else _TYPES[name](*_unpack(parts))

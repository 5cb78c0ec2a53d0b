"""Labelled examples as graphs: what every learner here starts from."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.relational.data.dataset import Dataset
from gramloom.relational.data.graphs import Graphs, build_graphs, with_joins, with_rings
from gramloom.relational.data.roles import assign_roles
from gramloom.relational.data.terms import plain
from gramloom.relational.data.vocabulary import Vocabulary, build_vocabulary
from gramloom.runtime.seeds import generator

log = logging.getLogger(__name__)

MAX_CLASSES = 200
MAX_ATTRIBUTES = 30_000  # the kernel counts selectors in 16 bits
MOST_SEARCHED = 3000  # examples that clauses are sought in
_SAMPLED_OBJECTS = 150_000  # in the examples that are searched, which bounds the search's time


class Examples(NamedTuple):
    """`classes` numbers each example's class from 0."""

    graphs: Graphs
    classes: np.ndarray
    vocabulary: Vocabulary

    def take(self, positions: np.ndarray) -> "Examples":
        return Examples(self.graphs.take(positions), self.classes[positions], self.vocabulary)

    def sample(self, seed: int, most: int = MOST_SEARCHED) -> np.ndarray:
        """The positions of up to `most` examples, and of fewer if they are very large."""
        fitting = _SAMPLED_OBJECTS * len(self.graphs) // len(self.graphs.kinds)
        return spread(self.classes, min(most, max(fitting, 50)), seed)


def spread(classes: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Up to `most` examples, in order, with classes as even as their sizes allow."""
    if len(classes) <= most:
        return np.arange(len(classes))
    order = generator(seed, 0, 0).permutation(len(classes))
    turns = np.empty(len(classes))
    for label, size in enumerate(np.bincount(classes)):
        turns[order[classes[order] == label]] = np.arange(size) / np.sqrt(size or 1)
    return np.sort(np.argsort(turns, kind="stable")[:most])


class Prepared(NamedTuple):
    """The labelled part of the data, as read and as graphs. `labels` names the classes."""

    data: Dataset
    examples: Examples
    labels: list[str]


def prepare(data: Dataset, roles: Mapping[str, str] | None) -> Prepared:
    place = Place(data.source)
    labels, classes = number_classes(
        [label for label in data.labels if label is not None], data.head.name, place
    )
    if unlabelled := data.labels.count(None):
        log.info("Left out %d examples that have no label.", unlabelled)
        data = data.take([n for n, label in enumerate(data.labels) if label is not None])
    data = assign_roles(data, roles or {})
    vocabulary = build_vocabulary(data)
    check_width(vocabulary)
    graphs, vocabulary = with_joins(*with_rings(build_graphs(data, vocabulary), vocabulary), data)
    if len(graphs.kinds) == len(graphs) and not np.nan_to_num(graphs.values, nan=0).any():
        raise GramloomError(
            f"no fact or column says anything about the examples, such as {data.names[0]}", place
        )
    log.info("Roles (--role NAME=ROLE changes one):\n  %s", "\n  ".join(vocabulary.describe()))
    return Prepared(data, Examples(graphs, classes, vocabulary), labels)


def number_classes(labels: list[str], target: str, place: Place) -> tuple[list[str], np.ndarray]:
    """The distinct labels, and each example's position among them."""
    numbers = {label: n for n, label in enumerate(sorted(set(labels)))}
    if len(numbers) < 2:
        found = f"every labelled example is {labels[0]}" if labels else "no example has a label"
        raise GramloomError(f"{found}; give examples of two classes or more", place)
    if len(numbers) > min(MAX_CLASSES, max(10, len(labels) // 2)):
        message = f"{plain(target)} has {len(numbers):,} different values, which are too many for classes"
        raise GramloomError(f"{message}; choose another target, or group the values", place)
    return list(numbers), np.array([numbers[label] for label in labels])


def check_width(vocabulary: Vocabulary) -> None:
    if len(vocabulary.attributes) > MAX_ATTRIBUTES:
        raise LimitError(f"there are over {MAX_ATTRIBUTES:,} attributes or columns; leave some out")

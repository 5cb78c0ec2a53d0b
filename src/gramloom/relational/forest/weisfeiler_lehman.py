"""Weisfeiler-Lehman subtree features: how often each example has each neighbourhood of an object.

An object's label stands for its kind and its categories. Each round adds the labels of its neighbours.
"""

import numpy as np

from gramloom.relational.data.graphs import Graphs
from gramloom.relational.data.vocabulary import Vocabulary

_ROUNDS = 3  # in a molecule, that reaches across a ring of six; wider neighbourhoods seldom recur
_LEAST_EXAMPLES = 3  # a neighbourhood that fewer have says nothing about new examples
_MOST_CELLS, _MOST_LABELS = 50_000_000, 8000  # of the table of counts, which takes a byte for each
_ODD = np.uint64(0x9E3779B97F4A7C15)


def common_labels(graphs: Graphs, vocabulary: Vocabulary) -> np.ndarray:
    """The labels that most examples have, sorted."""
    labels, owners = _labels(graphs, vocabulary)
    distinct, places = np.unique(labels, return_inverse=True)
    holders = np.bincount(np.unique(places * len(graphs) + owners) // len(graphs), minlength=len(distinct))
    commonest = np.argsort(-holders, kind="stable")[: min(_MOST_LABELS, _MOST_CELLS // len(graphs))]
    return np.sort(distinct[commonest[holders[commonest] >= _LEAST_EXAMPLES]])


def count_labels(graphs: Graphs, vocabulary: Vocabulary, known: np.ndarray) -> np.ndarray:
    """By known label and example, up to 255."""
    counts = np.zeros((len(known), len(graphs)), np.uint8)
    if len(known):
        labels, owners = _labels(graphs, vocabulary)
        places = known.searchsorted(labels).clip(max=len(known) - 1)
        cells, found = np.unique((places * len(graphs) + owners)[known[places] == labels], return_counts=True)
        counts.flat[cells] = found.clip(max=255)
    return counts


def _labels(graphs: Graphs, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """Every round's label of every object that has a link, and its example. Stored models hold these hashes."""
    label = _mixed(graphs.kinds.astype(np.uint64))
    for attribute, values in zip(vocabulary.attributes, graphs.values):
        if attribute.kind and attribute.form != "number":
            label = _mixed(label + np.nan_to_num(values + 1).astype(np.uint64))
    sources, targets, links = graphs.links
    linked, ways, rounds = np.unique(graphs.links[:2]), 2 * links.astype(np.uint64), []
    for _ in range(_ROUNDS):
        around = _mixed(label)
        np.add.at(around, sources, _mixed(label[targets] * _ODD + ways))
        np.add.at(around, targets, _mixed(label[sources] * _ODD + ways + np.uint64(1)))
        label = _mixed(around)
        rounds.append(label[linked])
    return np.concatenate(rounds).view(np.int64), np.tile(graphs.owners[linked], _ROUNDS)


def _mixed(values: np.ndarray) -> np.ndarray:
    for _ in range(2):
        values = (values + _ODD) * _ODD
        values ^= values >> np.uint64(31)
    return values

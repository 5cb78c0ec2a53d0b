"""Examples as graphs of objects with attributes, in flat arrays."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.relational.facts import Dataset, Relation, is_no_value
from gramloom.relational.prolog import Constant, show
from gramloom.relational.vocabulary import FLAG, HEAD, Attribute, Link, Vocabulary

MAX_OBJECTS = 20_000  # in one example
MAX_CELLS = 200_000_000  # objects times attributes, in all
MAX_NUMBER = 1e100  # so that totals and their squares stay finite
NETWORK_RADIUS = 2
_UNUSED = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Graphs:
    """Example n has objects `starts[n]` up to `starts[n + 1]`, of which the first is its root.

    `values` has a row for each attribute: NaN if unknown, and for a category its position in the vocabulary.
    `links` has a column for each link, in order of example: source, target and position in the vocabulary.
    """

    starts: np.ndarray
    kinds: np.ndarray
    values: np.ndarray
    links: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def owners(self) -> np.ndarray:
        """Each object's example."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def take(self, examples: np.ndarray) -> "Graphs":
        """Some of the examples, which must be in ascending order."""
        if len(examples) == len(self):
            return self
        chosen = np.zeros(len(self), bool)
        chosen[examples] = True
        kept = chosen[self.owners]
        links, renumbered = self.links[:, kept[self.links[0]]], np.cumsum(kept) - 1
        links[:2] = renumbered[links[:2]]
        starts = np.concatenate([[0], np.cumsum(np.diff(self.starts)[chosen])])
        return Graphs(starts, self.kinds[kept], self.values.compress(kept, axis=1), links)


def joined(first: Graphs, second: Graphs) -> Graphs:
    size = len(first.kinds)
    return Graphs(
        np.concatenate([first.starts[:-1], second.starts + size]),
        np.concatenate([first.kinds, second.kinds]),
        np.hstack([first.values, second.values]),
        np.hstack([first.links, second.links + np.array([[size], [size], [0]])]),
    )


def table_graphs(columns: np.ndarray) -> Graphs:
    """A table's rows as examples that are only a root."""
    count = columns.shape[1]
    return Graphs(np.arange(count + 1), np.zeros(count, np.int64), columns, np.zeros((3, 0), np.int64))


def build_graphs(data: Dataset, vocabulary: Vocabulary) -> Graphs:
    walk = _Walk(data, vocabulary)
    for key, name in zip(data.head.rows, data.names):
        walk.add_example(key, name)
    kinds = np.array(walk.kinds, np.int64)
    if len(kinds) * len(vocabulary.attributes) > MAX_CELLS:
        size = f"{len(kinds):,} objects with {len(vocabulary.attributes):,} attributes"
        raise LimitError(f"{size} make over {MAX_CELLS:,} cells; ignore some relations", Place(data.source))
    uses = {}
    for signature, found in walk.uses.items():
        width = 2 + len(vocabulary.shapes[signature].positions("object"))
        uses[signature] = np.array(found, np.int64).reshape(-1, width)
    values = np.full((len(vocabulary.attributes), len(kinds)), np.nan)
    for attribute, row in zip(vocabulary.attributes, values):
        if attribute.form == "flag":
            row[kinds == vocabulary.kinds.index(attribute.kind)] = 0
        if attribute.relation == HEAD:
            row[walk.heads[attribute.position :: len(data.head.arguments)]] = 1
        elif len(used := uses.get(attribute.relation, _UNUSED)):
            subjects = used[:, 1 if attribute.kind in ("", attribute.relation) else 2]
            row[subjects] = _column(attribute, data, vocabulary)[used[:, 0]]
            if attribute.position != FLAG and len(np.unique(subjects)) < len(used):
                message = f"{attribute.relation} gives one thing two values, and in training it never did"
                raise GramloomError(f"{message}; remove the extra fact", Place(data.source))
    return Graphs(
        np.array([*walk.starts, len(kinds)], np.int64), kinds, values, _links(uses, data, vocabulary)
    )


class _Walk:
    """Collects each example's facts: those with its key, and those that its objects lead to."""

    def __init__(self, data: Dataset, vocabulary: Vocabulary) -> None:
        self.source, self.vocabulary = data.source, vocabulary
        self.starts: list[int] = []
        self.kinds: list[int] = []
        self.heads: list[int] = []
        # For each fact in an example: its row, the root or the record, and its objects.
        self.uses: dict[str, list[int]] = {}
        self._about: list[dict[Constant, list]] = [defaultdict(list) for _ in vocabulary.kinds]
        for signature, shape in vocabulary.shapes.items():
            if shape.layout == "lookup" or signature not in data.relations:
                continue
            objects = [
                (n, vocabulary.kinds.index(str(shape.arguments[n].type))) for n in shape.positions("object")
            ]
            record = vocabulary.kinds.index(signature) if shape.layout == "record" else 0
            plan = self.uses.setdefault(signature, []), objects, record
            entries = [(n, 0) for n in shape.positions("key")[:1]] or objects
            for n, kind in entries[-1:] if signature.startswith("member of ") else entries:
                about = self._about[kind]
                for number, row in enumerate(data.relations[signature].rows):
                    if None not in row or all(row[m] is not None for m, _ in objects):
                        about[row[n]].append((plan, number, row))

    def add_example(self, key: tuple, name: str) -> None:
        kinds, root = self.kinds, len(self.kinds)
        self.starts.append(root)
        kinds.append(0)
        numbers: dict[tuple[int, Constant], int] = {}
        pending, bounded, seen = [(0, key[0], 0)], set(), set()
        if self.vocabulary.network:
            heads = [
                (self.vocabulary.kinds.index(str(a.type)), c)
                for a, c in zip(self.vocabulary.head.arguments, key)
            ]
            pending, bounded = [(*head, 0) for head in dict.fromkeys(heads)], {kind for kind, _ in heads}
            numbers = {(kind, value): root + 1 + n for n, (kind, value, _) in enumerate(pending)}
            kinds += [kind for kind, _ in numbers]
            self.heads += [numbers[head] for head in heads]
        for kind, value, distance in pending:
            for (uses, objects, record), number, row in self._about[kind].get(value, ()):
                if kind and len(objects) > 1:
                    outside = distance >= NETWORK_RADIUS and any(
                        other in bounded and (other, row[n]) not in numbers for n, other in objects
                    )
                    if outside or (id(uses), number) in seen:
                        continue
                    seen.add((id(uses), number))
                uses += number, len(kinds) if record else root
                if record:
                    kinds.append(record)
                for n, other in objects:
                    found = numbers.get((other, row[n]))
                    if found is None:
                        found = numbers[other, row[n]] = len(kinds)
                        kinds.append(other)
                        pending.append((other, row[n], distance + (other in bounded)))
                    uses.append(found)
            if len(kinds) - root > MAX_OBJECTS:
                advice = "if examples share these, give them the role category"
                raise LimitError(
                    f"example {name} has over {MAX_OBJECTS:,} objects; {advice}", Place(self.source)
                )


def _column(attribute: Attribute, data: Dataset, vocabulary: Vocabulary) -> np.ndarray:
    """The attribute's value in each fact of its relation."""
    relation = data.relations[attribute.relation]
    if attribute.position == FLAG:
        return np.ones(len(relation.rows))
    column = relation.column(attribute.position)
    for signature, position in attribute.via:
        rows = data.relations.get(signature, Relation("", ())).rows
        table = {row[0]: 1 if position == FLAG else row[position] for row in rows}
        column = [table.get(value, 0 if position == FLAG else None) for value in column]
    if attribute.form == "category":
        codes = {None: math.nan} | {value: n for n, value in enumerate(attribute.categories)}
        return np.array([codes.get(value, len(attribute.categories)) for value in column], np.float64)
    distinct = set(column) - {None}
    if odd := {value for value in distinct if isinstance(value, str | tuple) or abs(value) > MAX_NUMBER}:
        if mistakes := [value for value in column if value in odd and not is_no_value(value)]:
            message = f"{vocabulary.name(attribute)} holds numbers, but {show(mistakes[0])[:80]} is not one below 1e100"
            raise GramloomError(f"{message}; correct it, or give the role category", Place(data.source))
        column = [None if value in odd else value for value in column]
    return np.array(column, np.float64)


def _links(uses: dict[str, np.ndarray], data: Dataset, vocabulary: Vocabulary) -> np.ndarray:
    numbers = {link: n for n, link in enumerate(vocabulary.links)}
    parts = [np.zeros((3, 0), np.int64)]
    for signature, used in uses.items():
        shape = vocabulary.shapes[signature]
        if shape.layout == "link":
            relation, positions = data.relations[signature], shape.positions("category")
            own = {link.values: n for link, n in numbers.items() if link.relation == signature}
            rows = zip(*map(relation.column, positions)) if positions else [()] * len(relation.rows)
            labels = np.array([own.get(row, -1) for row in rows], np.int64)[used[:, 0]]
            parts.append(np.stack([used[:, 2], used[:, 3], labels])[:, labels >= 0])
        elif shape.layout == "record":
            for n, position in enumerate(shape.positions("object")):
                label = np.full(len(used), numbers[Link(signature, position=position)])
                parts.append(np.stack([used[:, 1], used[:, 2 + n], label]))
    links = np.concatenate(parts, axis=1)
    return links[:, np.lexsort(links[::-1])]

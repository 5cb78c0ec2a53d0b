"""Examples as graphs of objects with attributes, in flat arrays."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.relational.data.dataset import Dataset, Relation, is_no_value
from gramloom.relational.data.joins import candidate_joins, holds
from gramloom.relational.data.rings import largest_sought, neighbours, on_rings
from gramloom.relational.data.saturation import saturate
from gramloom.relational.data.terms import show
from gramloom.relational.data.vocabulary import FLAG, HEAD, ROOT, Attribute, Link, Vocabulary

MAX_CELLS = 200_000_000  # objects times attributes, in all
MAX_NUMBER = 1e100  # so that totals and their squares stay finite
_JOIN_WORK = 5_000_000  # joins tried times facts, which takes seconds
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

    def slice(self, first: int, end: int) -> "Graphs":
        """Like `take`, in a time that does not grow with the other examples."""
        if first == 0 and end >= len(self):
            return self
        starts = self.starts[first : end + 1]
        low, high = starts[0], starts[-1]
        # Links are in order of example, which is all that a binary search for an example's first object needs.
        links = self.links[:, bisect_left(self.links[0], low) : bisect_left(self.links[0], high)]
        values = np.ascontiguousarray(self.values[:, low:high])
        return Graphs(starts - low, self.kinds[low:high], values, links - np.array([[low], [low], [0]]))

    def take(self, examples: np.ndarray) -> "Graphs":
        """Some of the examples, which must be in ascending order."""
        if len(examples) == len(self):
            return self
        chosen = np.zeros(len(self), bool)
        chosen[examples] = True
        kept = chosen[self.owners]
        links, dropped = self.links.compress(kept[self.links[0]], axis=1), np.cumsum(~kept)
        links[:2] -= dropped[links[0]]  # both ends are in one example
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
    starts, kinds, heads, uses = saturate(data, vocabulary, MAX_CELLS // max(len(vocabulary.attributes), 1))
    values = np.full((len(vocabulary.attributes), len(kinds)), np.nan)
    for attribute, row in zip(vocabulary.attributes, values):
        if attribute.form == "flag":
            row[kinds == vocabulary.kinds.index(attribute.kind)] = 0
        if attribute.relation == HEAD:
            row[heads[:, attribute.position]] = 1
        elif attribute.join:
            row[starts[:-1]] = holds(attribute.join, data)
        elif not attribute.ring and len(used := uses.get(attribute.relation, _UNUSED)):
            subjects = used[:, 1 if attribute.kind in ("", attribute.relation) else 2]
            row[subjects] = _column(attribute, data, vocabulary)[used[:, 0]]
            if attribute.position != FLAG and np.bincount(subjects).max() > 1:
                message = f"{attribute.relation} gives one thing two values, and in training it never did"
                raise GramloomError(f"{message}; remove the extra fact", Place(data.source))
    graphs = Graphs(starts, kinds, values, _links(uses, data, vocabulary))
    largest = {
        each.relation: each.ring for each in vocabulary.attributes if each.ring
    }  # they are in order of size
    rings = {name: on_rings(*_neighbours(graphs, vocabulary, name), size) for name, size in largest.items()}
    for attribute, row in zip(vocabulary.attributes, values):
        if attribute.ring:
            row += rings[attribute.relation][attribute.ring]
    return graphs


def with_rings(graphs: Graphs, vocabulary: Vocabulary) -> tuple[Graphs, Vocabulary]:
    """With a flag for each size of ring that the examples have. A network's would depend on where examples end."""
    attributes, rows = [], []
    for signature, shape in vocabulary.shapes.items():
        kinds = {str(shape.arguments[n].type) for n in shape.positions("object")}
        if shape.layout == "link" and len(kinds) == 1 and not vocabulary.network:
            kind, (firsts, targets) = kinds.pop(), _neighbours(graphs, vocabulary, signature)
            for size, flags in enumerate(on_rings(firsts, targets, largest_sought(firsts))):
                if flags.any():
                    attributes.append(Attribute(kind, signature, FLAG, "flag", ring=size))
                    rows.append(np.where(graphs.kinds == vocabulary.kinds.index(kind), flags, np.nan))
    return _extended(graphs, vocabulary, attributes, rows)


def with_joins(graphs: Graphs, vocabulary: Vocabulary, data: Dataset) -> tuple[Graphs, Vocabulary]:
    """With a flag for each join that tells some examples from others, in a way that no earlier one does."""
    size = len(data) + max((len(relation.rows) for relation in data.relations.values()), default=0)
    found: dict[bytes, tuple[Attribute, np.ndarray]] = {}
    for join in islice(candidate_joins(vocabulary), _JOIN_WORK // size):
        if (flags := holds(join, data)).any() and not flags.all():
            row = np.full(len(graphs.kinds), np.nan)
            row[graphs.starts[:-1]] = flags
            found.setdefault(flags.tobytes(), (Attribute(ROOT, join[1][0], FLAG, "flag", join=join), row))
    return _extended(
        graphs, vocabulary, [each for each, _ in found.values()], [row for _, row in found.values()]
    )


def _extended(
    graphs: Graphs, vocabulary: Vocabulary, attributes: list[Attribute], rows: list[np.ndarray]
) -> tuple[Graphs, Vocabulary]:
    if not rows:
        return graphs, vocabulary
    extended = replace(vocabulary, attributes=(*vocabulary.attributes, *attributes))
    return replace(graphs, values=np.vstack([graphs.values, *rows])), extended


def _neighbours(graphs: Graphs, vocabulary: Vocabulary, relation: str) -> tuple[np.ndarray, np.ndarray]:
    return neighbours(
        graphs.links[:, np.isin(graphs.links[2], vocabulary.links_of(relation))], len(graphs.kinds)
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

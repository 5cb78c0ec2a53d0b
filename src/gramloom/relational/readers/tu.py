"""Graphs in the layout of the TU Dortmund collection: NAME_A.txt and its companions."""

import math
import re
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import read_text
from gramloom.relational.data.dataset import Argument, Dataset, Relation, Role, by_signature
from gramloom.relational.readers.companions import companion

EDGE_FILE = re.compile(r"([^.].*)_A\.txt(?:\.gz)?", re.IGNORECASE)
_DECIMAL_COMMAS = re.compile(r"\d,\d+,?\s+-?\d+,\d").search  # as in "0,5, 1,25"
_KEY = Argument("graph.id", "graph", "key")
_NODE, _FROM, _TO = (Argument(name, "node", "object") for name in ("node.id", "edge.from", "edge.to"))


def read_tu(edge_file: Path) -> Dataset:
    stem, files = EDGE_FILE.sub(r"\1", edge_file.name), [edge_file]

    def file(part: str) -> Path:
        files.append(companion(edge_file.parent, f"{stem}_{part}.txt"))
        return files[-1]

    def rows(part: str, count: int, width: int | None = None) -> list[tuple]:
        if not (path := file(part)).is_file():
            return [()] * count
        if len(found := _numbers(path, width)) != count:
            raise GramloomError(
                f"has {len(found)} lines, but the other files call for {count}", Place(str(path))
            )
        return list(found.values())

    def relation(name: str, ids: tuple[Argument, ...], id_rows: list[tuple]) -> Relation:
        labels = [()] * len(id_rows) if name == "graph" else rows(f"{name}_labels", len(id_rows))
        amounts = rows(f"{name}_attributes", len(id_rows))
        values = *_values(name, "label", labels, "category"), *_values(name, "value", amounts, "number")
        facts = [a + b + c for a, b, c in zip(id_rows, labels, amounts)]
        return Relation(name, (*ids, *values), facts, unused=name == "graph")

    owners = _owners(file("graph_indicator"))
    graphs = [(graph,) for graph in sorted(set(owners))]
    relations = [
        relation("graph", (_KEY,), graphs),
        relation("node", (_KEY, _NODE), [(graph, node) for node, graph in enumerate(owners, 1)]),
        relation("edge", (_KEY, _FROM, _TO), _edges(edge_file, owners)),
    ]
    # In this layout a graph's attributes are regression targets, so they are no input.
    targets = rows("graph_labels", len(graphs), 1)
    if not any(targets) and len(relations[0].arguments) == 2:
        targets = [row[1:] for row in relations[0].rows]
    labels = [None if row in ((), (None,)) else str(row[0]) for row in targets]
    used = by_signature([each for each in relations if len(each.arguments) > 1])
    return Dataset(
        Relation("class", (_KEY,), graphs), labels, used, str(edge_file.parent), files=tuple(files)
    )


def _owners(path: Path) -> list[int]:
    rows = _numbers(path, 1)
    for line, (graph,) in rows.items():
        if not isinstance(graph, int):
            raise GramloomError("expected the whole number of a graph", Place(str(path), line))
    if not rows:
        raise GramloomError("is empty; give each node's graph on a line", Place(str(path)))
    return [graph for (graph,) in rows.values()]


def _edges(path: Path, owners: list[int]) -> list[tuple]:
    edges = []
    for line, (source, target) in _numbers(path, 2).items():
        if not all(isinstance(node, int) and 0 < node <= len(owners) for node in (source, target)):
            raise GramloomError(f"the nodes are numbered 1 to {len(owners)}", Place(str(path), line))
        if owners[source - 1] != owners[target - 1]:
            raise GramloomError("this edge joins two graphs; remove it", Place(str(path), line))
        edges.append((owners[source - 1], source, target))
    return edges


def _values(owner: str, name: str, rows: list[tuple], role: Role) -> list[Argument]:
    width = len(rows[0]) if rows else 0
    names = [f"{owner}.{name}{n + 1 if width > 1 else ''}" for n in range(width)]
    return [Argument(each, each, role) for each in names]


def _numbers(path: Path, width: int | None) -> dict[int, tuple]:
    """Each line's numbers, by line. None stands for nan."""
    rows = {}
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if cells := text.replace(",", " ").split():
            try:
                row = list(map(float, cells))
            except ValueError:
                row = []
            width = width or len(row)
            if not row or len(row) != width or any(map(math.isinf, row)) or _DECIMAL_COMMAS(text):
                wanted = "one number" if width == 1 else f"{width or 'some'} numbers, such as 0.5, 2"
                message = f"expected {wanted}, and found {text[:80]!r}"
                raise GramloomError(message, Place(str(path), line))
            rows[line] = tuple(int(x) if x.is_integer() else None if math.isnan(x) else x for x in row)
    return rows

"""Graphs in the layout of the TU Dortmund collection: NAME_A.txt and its companions."""

import math
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import read_text
from gramloom.relational.facts import Argument, Dataset, Relation, Role, by_signature


def read_tu(edge_file: Path) -> Dataset:
    def file(part: str) -> Path:
        return edge_file.with_name(edge_file.name.removesuffix("A.txt") + f"{part}.txt")

    def rows(part: str, count: int) -> list[tuple]:
        return _numbers(file(part), count=count) if file(part).is_file() else [()] * count

    owners = [row[0] for row in _numbers(file("graph_indicator"))]
    edges = _numbers(edge_file, width=2)
    for line, edge in enumerate(edges, 1):
        if not all(isinstance(n, int) and 0 < n <= len(owners) for n in edge):
            raise GramloomError(f"the nodes are numbered 1 to {len(owners)}", Place(str(edge_file), line))
        if owners[edge[0] - 1] != owners[edge[1] - 1]:
            raise GramloomError("this edge joins two graphs; remove it", Place(str(edge_file), line))
    graphs = sorted(set(owners))
    key = Argument("graph.id", "graph", "key")
    node, other = (Argument(f"edge.{end}", "node", "object") for end in ("from", "to"))

    def relation(name: str, ids: tuple[Argument, ...], id_rows: list[tuple], labelled: bool) -> Relation:
        labels = rows(f"{name}_labels", len(id_rows)) if labelled else [()] * len(id_rows)
        amounts = rows(f"{name}_attributes", len(id_rows))
        arguments = (
            *ids,
            *_values(name, "label", labels, "category"),
            *_values(name, "value", amounts, "number"),
        )
        return Relation(name, arguments, [a + b + c for a, b, c in zip(id_rows, labels, amounts)])

    relations = [
        relation("graph", (key,), [(graph,) for graph in graphs], False),
        relation(
            "node", (key, node._replace(name="node.id")), [(g, n) for n, g in enumerate(owners, 1)], True
        ),
        relation("edge", (key, node, other), [(owners[a - 1], a, b) for a, b in edges], True),
    ]
    labels = [str(row[0]) if row else None for row in rows("graph_labels", len(graphs))]
    head = Relation("class", (key,), [(graph,) for graph in graphs])
    used = [each for each in relations if len(each.arguments) > 1]
    files = tuple(edge_file.parent.glob("*.txt"))
    return Dataset(head, labels, by_signature(used), str(edge_file.parent), files=files)


def _values(owner: str, name: str, rows: list[tuple], role: Role) -> list[Argument]:
    width = len(rows[0]) if rows else 0
    names = [f"{owner}.{name}{n + 1 if width > 1 else ''}" for n in range(width)]
    return [Argument(each, each, role) for each in names]


def _numbers(path: Path, count: int | None = None, width: int | None = None) -> list[tuple]:
    rows = []
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if cells := text.replace(",", " ").split():
            width = width or len(cells)
            try:
                row = tuple(int(x) if x.is_integer() else x for x in map(float, cells))
            except ValueError:
                row = ()
            if len(row) != width or any(map(math.isinf, row)):
                message = f"expected {width} numbers with commas between, and found {text[:80]!r}"
                raise GramloomError(message, Place(str(path), line))
            rows.append(row)
    if count is not None and len(rows) != count:
        raise GramloomError(f"has {len(rows)} lines, but the other files call for {count}", Place(str(path)))
    return rows

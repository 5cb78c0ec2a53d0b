"""Parse trees as relational examples. Each non-terminal node is an object."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gramloom.errors import LimitError
from gramloom.grammar.tree import Tree
from gramloom.relational.facts import Argument
from gramloom.relational.graphs import MAX_CELLS, Graphs
from gramloom.relational.prolog import atom
from gramloom.relational.vocabulary import FLAG, Attribute, Link, Shape, Vocabulary

MAX_NESTED_PAIRS = 20_000_000  # pairs of a node and one inside it, over all trees
ATTRIBUTES = ("symbol", "text", "value", "width", "children", "nesting")  # and then a flag for each terminal
SYMBOL, TEXT, VALUE, WIDTH, CHILDREN, NESTING = range(len(ATTRIBUTES))
LINKS = ("child", "contains", "next")
CHILD, CONTAINS, NEXT = range(len(LINKS))

_MOST_TERMINALS = 100
_LONGEST_TEXT = 30
_NUMBER = re.compile(r"[-+]? ?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


class TreeGraphs(NamedTuple):
    """`terminals` are those that have a flag, in order."""

    graphs: Graphs
    vocabulary: Vocabulary
    terminals: list[str]


class _Nodes:
    """The objects of all trees, in preorder. `ends` has the object after each one's last descendant."""

    def __init__(self) -> None:
        self.symbols: list[str | None] = []
        self.texts: list[str | None] = []
        self.widths: list[float] = []
        self.nestings: list[float] = []
        self.ends: list[int] = []
        self.children: list[list[int]] = []
        self.holders: dict[str, list[int]] = {}  # the nodes that have each terminal as a child

    def _add(self, symbol: str | None, nesting: float) -> int:
        self.symbols.append(symbol)
        self.texts.append(None)
        self.widths.append(math.nan)
        self.nestings.append(nesting)
        self.ends.append(len(self.ends) + 1)
        self.children.append([])
        return len(self.ends) - 1

    def add_tree(self, tree: Tree) -> None:
        self._add(None, math.nan)
        text, gap, position = tree.text, tree.tokens == "words", 0
        opened: list[tuple[int, int]] = []  # a node, and where its text starts
        around: Counter[str | None] = Counter()
        for label, depth, leaf in [*tree.nodes(), ("", 0, True)]:
            while len(opened) > depth:
                node, start = opened.pop()
                width = max(position - gap - start, 0)
                self.widths[node], self.ends[node] = width, len(self.ends)
                self.texts[node] = text[start : start + width] if width <= _LONGEST_TEXT else None
                around[self.symbols[node]] -= 1
            if not leaf:
                around[label] += 1
                node = self._add(label, around[label])
                if opened:
                    self.children[opened[-1][0]].append(node)
                opened.append((node, position))
            elif opened:
                self.holders.setdefault(label, []).append(opened[-1][0])
                position += len(label) + gap

    def links(self) -> np.ndarray:
        below = np.array(self.ends) - np.arange(len(self.ends)) - 1
        if below.sum() > MAX_NESTED_PAIRS:
            size = f"{below.sum():,} pairs of a node and one inside it"
            raise LimitError(
                f"the trees have {size}, over {MAX_NESTED_PAIRS:,}; give fewer or shorter inputs"
            )
        outer = np.repeat(np.arange(len(below)), below)
        inner = outer + 1 + np.arange(len(outer)) - np.repeat(below.cumsum() - below, below)
        direct = [(node, child, CHILD) for node, children in enumerate(self.children) for child in children]
        direct += [(*pair, NEXT) for children in self.children for pair in pairwise(children)]
        links = np.hstack(
            [np.array(direct, np.int64).reshape(-1, 3).T, [outer, inner, np.full(len(outer), CONTAINS)]]
        )
        return links[:, np.argsort(links[0], kind="stable")]


def tree_graphs(trees: Sequence[Tree]) -> TreeGraphs:
    nodes = _Nodes()
    for tree in trees:
        nodes.add_tree(tree)
    kinds = np.array([symbol is not None for symbol in nodes.symbols], np.int64)
    owners = np.cumsum(kinds == 0)
    spread = {terminal: len(np.unique(owners[holders])) for terminal, holders in nodes.holders.items()}
    terminals = sorted((t for t in spread if spread[t] > 1), key=lambda t: (-spread[t], t))[:_MOST_TERMINALS]
    if len(kinds) * (len(ATTRIBUTES) + len(terminals)) > MAX_CELLS:
        raise LimitError(
            f"the trees have {len(kinds):,} nodes, which is too many; give fewer or shorter inputs"
        )
    values = np.zeros((len(ATTRIBUTES) + len(terminals), len(kinds)))
    categories = {}
    for row, column in [(SYMBOL, nodes.symbols), (TEXT, nodes.texts)]:
        categories[row] = sorted({each for each in column if each is not None})
        codes = {None: math.nan} | {each: n for n, each in enumerate(categories[row])}
        values[row] = [codes[each] for each in column]
    numbers = {text: float(text.replace(" ", "")) for text in categories[TEXT] if _NUMBER.fullmatch(text)}
    values[VALUE] = [numbers.get(text or "", math.nan) for text in nodes.texts]
    values[WIDTH], values[NESTING] = nodes.widths, nodes.nestings
    values[CHILDREN] = list(map(len, nodes.children))
    for row, terminal in enumerate(terminals, len(ATTRIBUTES)):
        values[row, nodes.holders[terminal]] = 1
    values[:, kinds == 0] = math.nan
    graphs = Graphs(np.append(np.flatnonzero(kinds == 0), len(kinds)), kinds, values, nodes.links())
    return TreeGraphs(graphs, _vocabulary(categories, terminals), terminals)


def _vocabulary(categories: dict[int, list[str]], terminals: list[str]) -> Vocabulary:
    key, node = Argument("input", "input", "key"), Argument("node", "node", "object")
    shapes = {}
    attributes = []
    for row, name in enumerate(ATTRIBUTES):
        attribute = Attribute("node", name, 1, "number")
        if row in categories:
            attribute = attribute._replace(form="category", categories=tuple(map(atom, categories[row])))
        shapes[name] = Shape(
            name, (node, Argument(name, name, "category" if row in categories else "number")), "property"
        )
        attributes.append(attribute)
    for terminal in terminals:
        shapes[f"has {terminal}"] = Shape(atom(f"has {terminal}"), (node,), "property")
        attributes.append(Attribute("node", f"has {terminal}", FLAG, "flag"))
    shapes |= {name: Shape(name, (node, node), "link") for name in LINKS}
    head = Shape("label", (key,), "property")
    return Vocabulary(head, shapes, tuple(attributes), tuple(map(Link, LINKS)), LINKS, comparable=(TEXT,))

"""Parse trees as relational examples. Each non-terminal node is an object."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gramloom.errors import LimitError
from gramloom.grammar.tree import Tree
from gramloom.relational.data.dataset import Argument
from gramloom.relational.data.graphs import MAX_CELLS, Graphs
from gramloom.relational.data.terms import atom
from gramloom.relational.data.vocabulary import FLAG, Attribute, Bias, Link, Shape, Vocabulary

MAX_NESTED_PAIRS = 20_000_000  # pairs of a node and one inside it, over all trees

# The attributes, which a flag for each terminal follows. A twin has the same symbol and the same text.
CATEGORIES = ("symbol", "text", "start", "end")
NUMBERS = ("value", "width", "children", "nesting")
FLAGS = ("first", "last", "twin sibling", "twin cousin", "twin")
ATTRIBUTES = (*CATEGORIES, *NUMBERS, *FLAGS)
SYMBOL, TEXT, START, END, VALUE, WIDTH, CHILDREN, NESTING = range(len(CATEGORIES) + len(NUMBERS))
FIRST, LAST, TWIN_SIBLING, TWIN_COUSIN, TWIN = range(NESTING + 1, len(ATTRIBUTES))
LINKS = ("child", "contains", "next")
CHILD, CONTAINS, NEXT = range(len(LINKS))

_MOST_TERMINALS = 100  # each is a column of flags for every node
_LONGEST_TEXT = 30  # a longer text hardly ever occurs twice
_NUMBER = re.compile(r"[-+]? ?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


class TreeGraphs(NamedTuple):
    """`terminals` are those that have a flag, in order."""

    graphs: Graphs
    vocabulary: Vocabulary
    terminals: list[str]


class _TreeVocabulary(Vocabulary):
    # A node's place or ends often only stand in for the symbols around it, which say the same more plainly.
    bias = Bias(SYMBOL, ((START, 1.0), (END, 1.0), (FIRST, 2.5), (LAST, 2.5)), totals=False)


class _Node(NamedTuple):
    """`after` is the object after its last descendant. A root, which stands for a whole input, has no symbol."""

    parent: int
    after: int
    symbol: str | None = None
    text: str | None = None
    start: str | None = None
    end: str | None = None
    width: float = math.nan
    nesting: float = math.nan


def without_white_space(trees: list[Tree]) -> list[Tree]:
    """The trees without the nodes of those symbols that never hold anything else."""
    solid, spaced = {tree.labels[0] for tree in trees}, set[str]()
    for tree in trees:
        path: list[str] = []
        for label, depth, leaf in tree.nodes():
            del path[depth:]
            if leaf:
                (solid if label.strip() else spaced).update(path)
            else:
                path.append(label)
    spaced -= solid

    def bare(tree: Tree) -> Tree:
        kept, skipped_depth = [], math.inf
        for label, depth, leaf in tree.nodes():
            if depth <= skipped_depth:
                skipped_depth = depth if not leaf and label in spaced else math.inf
                kept += [(label, depth, leaf)] if skipped_depth == math.inf else []
        labels, depths, leaves = zip(*kept)
        return Tree(labels, depths, leaves, tree.tokens)

    return list(map(bare, trees)) if spaced else trees


def tree_graphs(trees: Sequence[Tree]) -> TreeGraphs:
    """The nodes of all trees, with their attributes and the links between them."""
    nodes: list[_Node] = []
    holders: dict[str, list[int]] = {}
    for tree in trees:
        _add_tree(tree, nodes, holders)
    parents, afters, *texts, widths, nestings = zip(*nodes)
    kinds = np.array([symbol is not None for symbol in texts[SYMBOL]], np.int64)
    owners = np.cumsum(kinds == 0)
    spread = {terminal: len(np.unique(owners[own])) for terminal, own in holders.items()}
    terminals = sorted((t for t in spread if spread[t] > 1), key=lambda t: (-spread[t], t))[:_MOST_TERMINALS]
    if len(kinds) * (len(ATTRIBUTES) + len(terminals)) > MAX_CELLS:
        raise LimitError(
            f"the trees have {len(kinds):,} nodes, which is too many; give fewer or shorter inputs"
        )
    links = _links(np.array(parents), np.array(afters), kinds)
    values = np.zeros((len(ATTRIBUTES) + len(terminals), len(kinds)))
    categories = [sorted(set(column) - {None}) for column in texts]
    for row, column in enumerate(texts):
        codes = {None: math.nan} | {each: n for n, each in enumerate(categories[row])}
        values[row] = [codes[each] for each in column]
    numbers = {text: float(text.replace(" ", "")) for text in categories[TEXT] if _NUMBER.fullmatch(text)}
    values[VALUE] = [numbers.get(text, math.nan) for text in texts[TEXT]]
    values[WIDTH], values[NESTING] = widths, nestings
    _fill_in_family(values, np.array(parents), owners, links)
    for row, terminal in enumerate(terminals, len(ATTRIBUTES)):
        values[row, holders[terminal]] = 1
    values[:, kinds == 0] = math.nan
    graphs = Graphs(np.append(np.flatnonzero(kinds == 0), len(kinds)), kinds, values, links)
    return TreeGraphs(graphs, _vocabulary(categories, terminals), terminals)


def _add_tree(tree: Tree, nodes: list[_Node], holders: dict[str, list[int]]) -> None:
    """Add the nodes in preorder, and to `holders` those that have each terminal as a child."""
    root, text, gap, position = len(nodes), tree.text, tree.tokens == "words", 0
    nodes.append(_Node(root, root + 1))
    opened: list[tuple[int, str, int, int]] = []  # a node, its symbol, and where its text and leaves start
    leaves: list[str] = []
    around: Counter[str] = Counter()
    for label, depth, leaf in [*tree.nodes(), ("", 0, True)]:
        while len(opened) > depth:
            node, symbol, start, first = opened.pop()
            width, parent = max(position - gap - start, 0), opened[-1][0] if opened else root
            own = text[start : start + width] if width <= _LONGEST_TEXT else None
            opening, closing = (leaves[first], leaves[-1]) if first < len(leaves) else (None, None)
            nodes[node] = _Node(parent, len(nodes), symbol, own, opening, closing, width, around[symbol])
            around[symbol] -= 1
        if not leaf:
            around[label] += 1
            opened.append((len(nodes), label, position, len(leaves)))
            nodes.append(nodes[root])  # until its end is known
        elif opened:
            holders.setdefault(label, []).append(opened[-1][0])
            leaves.append(label)
            position += len(label) + gap


def _links(parents: np.ndarray, afters: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    below = afters - np.arange(len(afters)) - 1
    if below.sum() > MAX_NESTED_PAIRS:
        size = f"{below.sum():,} pairs of a node and one inside it"
        raise LimitError(f"the trees have {size}, over {MAX_NESTED_PAIRS:,}; give fewer or shorter inputs")
    outer = np.repeat(np.arange(len(below)), below)
    inner = outer + 1 + np.arange(len(outer)) - np.repeat(below.cumsum() - below, below)
    children = np.flatnonzero(kinds[parents])
    followed = children[afters[children] < afters[parents[children]]]
    pairs = {
        CHILD: (parents[children], children),
        NEXT: (followed, afters[followed]),
        CONTAINS: (outer, inner),
    }
    links = np.hstack([[*ends, np.full(len(ends[0]), link)] for link, ends in pairs.items()])
    return links[:, np.argsort(links[0], kind="stable")]


def _fill_in_family(values: np.ndarray, parents: np.ndarray, owners: np.ndarray, links: np.ndarray) -> None:
    """The attributes that a node has from its place among the others."""
    values[CHILDREN] = np.bincount(links[0, links[2] == CHILD], minlength=len(parents))
    before, after = links[:2, links[2] == NEXT]
    values[[FIRST, LAST]] = 1
    values[FIRST, after] = values[LAST, before] = 0
    short = np.flatnonzero(~np.isnan(values[TEXT]))
    looks = np.unique(values[SYMBOL, short] * len(parents) + values[TEXT, short], return_inverse=True)[1]
    for row, family in [(TWIN_SIBLING, parents), (TWIN_COUSIN, parents[parents]), (TWIN, owners)]:
        _, groups, sizes = np.unique(
            family[short] * len(parents) + looks, return_inverse=True, return_counts=True
        )
        values[row] = math.nan
        values[row, short] = sizes[groups] > 1


def _vocabulary(categories: list[list[str]], terminals: list[str]) -> Vocabulary:
    key, node = Argument("input", "input", "key"), Argument("node", "node", "object")
    attributes = [
        *(
            Attribute("node", name, 1, "category", (), tuple(map(atom, own)))
            for name, own in zip(CATEGORIES, categories)
        ),
        *(Attribute("node", name, 1, "number") for name in NUMBERS),
        *(Attribute("node", name, FLAG, "flag") for name in [*FLAGS, *(f"has {each}" for each in terminals)]),
    ]
    shapes = {name: Shape(name, (node, node), "link") for name in LINKS}
    for _, name, _, form, *_ in attributes:
        arguments = (node,) if form == "flag" else (node, Argument(name, name, form))
        shapes[name] = Shape(atom(name), arguments, "property")
    head = Shape("label", (key,), "property")
    return _TreeVocabulary(
        head, shapes, tuple(attributes), tuple(map(Link, LINKS)), LINKS, comparable=(TEXT,)
    )

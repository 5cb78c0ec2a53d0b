"""Parse trees as flat tuples, so that depth costs no recursion."""

import json
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import compress
from typing import Any

from gramloom.grammar.model import TokenMode, join_tokens
from gramloom.grammar.notation import Notation, quote
from gramloom.grammar.tree_drawing import MOST_NODES, tree_svg

# Past this depth the outline shows depths as numbers, since indenting would make it quadratic.
_DEEPEST_INDENT = 40
_REMEMBERED_TEXTS = 4_096  # most leaves repeat, and quoting is slow


class Tree:
    """Nodes in preorder. A label is a non-terminal's name or, where `leaves` is true, the text matched.

    Args:
        labels: Each node's label.
        depths: Each node's depth; the root's is 0.
        tokens: Whether a token is a character ("chars") or a word ("words").
    """

    def __init__(
        self,
        labels: Iterable[str],
        depths: Iterable[int],
        leaves: Iterable[bool],
        tokens: TokenMode = "chars",
    ) -> None:
        self._columns, self.tokens = (tuple(labels), tuple(depths), tuple(leaves)), tokens

    @property
    def labels(self) -> tuple[str, ...]:
        return self._columns[0]

    @property
    def depths(self) -> tuple[int, ...]:
        return self._columns[1]

    @property
    def leaves(self) -> tuple[bool, ...]:
        return self._columns[2]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and (self._columns, self.tokens) == (other._columns, other.tokens)

    def __hash__(self) -> int:
        return hash(self._columns)

    def __reduce__(self) -> tuple:
        return Tree, (*self._columns, self.tokens)

    def __len__(self) -> int:
        return len(self.labels)

    def nodes(self) -> Iterator[tuple[str, int, bool]]:
        return zip(*self._columns)

    @property
    def text(self) -> str:
        return join_tokens(compress(self.labels, self.leaves), self.tokens)

    def children(self, node: int = 0) -> list[int]:
        """The positions of a node's children."""
        return [n for n in range(node + 1, self._end(node)) if self.depths[n] == self.depths[node] + 1]

    def subtree(self, node: int) -> "Tree":
        span = slice(node, self._end(node))
        depths = tuple(depth - self.depths[node] for depth in self.depths[span])
        return Tree(self.labels[span], depths, self.leaves[span], self.tokens)

    def _end(self, node: int) -> int:
        return next((n for n in range(node + 1, len(self)) if self.depths[n] <= self.depths[node]), len(self))

    def __str__(self) -> str:
        """The tree on one line, in brackets."""
        name, pieces, opened = Notation().name, [], 0
        for label, depth, leaf in self.nodes():
            pieces.append(")" * (opened - depth) + " " + (quote(label) if leaf else f"({name(label)}"))
            opened = depth + (not leaf)
        return "".join(pieces)[1:] + ")" * opened

    def __repr__(self) -> str:
        return f"<Tree {self}>"

    def _repr_svg_(self) -> str | None:
        labels = [quote(label) if leaf else label for label, _, leaf in self.nodes()]
        return tree_svg(labels, self.depths, self.leaves) if len(self) <= MOST_NODES else None

    def outline(self) -> str:
        """The tree with one node a line."""
        return "\n".join(self.outline_lines())

    def outline_lines(self) -> Iterator[str]:
        name, quoted = cache(Notation().name), lru_cache(_REMEMBERED_TEXTS)(quote)
        for label, depth, leaf in self.nodes():
            indent = "  " * min(depth, _DEEPEST_INDENT) + (f"[{depth}] " if depth > _DEEPEST_INDENT else "")
            yield indent + (quoted(label) if leaf else name(label))

    def json_pieces(self) -> Iterator[str]:
        """The text of `to_json`, in pieces, without holding the nodes of a large tree."""
        quoted, comma = lru_cache(_REMEMBERED_TEXTS)(json.dumps), ""
        yield f'{{"tokens": "{self.tokens}", "nodes": ['
        for label, depth, leaf in self.nodes():
            key = "text" if leaf else "symbol"
            yield f'{comma}{{"{key}": {quoted(label)}, "depth": {depth}}}'
            comma = ", "
        yield "]}"

    def to_json(self) -> dict[str, Any]:
        """Flat, so that `json` takes any depth."""
        nodes = [{"text" if leaf else "symbol": label, "depth": depth} for label, depth, leaf in self.nodes()]
        return {"tokens": self.tokens, "nodes": nodes}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Tree":
        nodes = [(n.get("text", n.get("symbol")), n["depth"], "text" in n) for n in data["nodes"]]
        labels, depths, leaves = zip(*nodes)
        return cls(labels, depths, leaves, data["tokens"])

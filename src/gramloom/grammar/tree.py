"""Parse trees as flat tuples, so that depth costs no recursion."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gramloom.grammar.model import TokenMode
from gramloom.grammar.notation import Notation, quote
from gramloom.grammar.plain import PlainGrammar, PlainSymbol
from gramloom.grammar.tree_drawing import MOST_NODES, tree_svg

# Past this depth the outline shows depths as numbers, since indenting would make it quadratic.
_DEEPEST_INDENT = 40


@dataclass(frozen=True, repr=False)
class Tree:
    """Nodes in preorder. A label is a non-terminal's name or, where `leaves` is true, the text matched."""

    labels: tuple[str, ...]
    depths: tuple[int, ...]
    leaves: tuple[bool, ...]
    tokens: TokenMode = "chars"

    @classmethod
    def from_derivation(cls, plain: PlainGrammar, rules: Iterable[int], tokens: Sequence[str]) -> "Tree":
        """The tree of a leftmost derivation of `tokens`. Groups and repetitions leave no node."""
        nodes: list[tuple[str, int, bool]] = []
        pending: list[tuple[PlainSymbol, int]] = [(0, 0)]
        chosen, position = iter(rules), 0
        gap = " " if plain.tokens == "words" else ""
        while pending:
            symbol, depth = pending.pop()
            if isinstance(symbol, int):
                if symbol < plain.named:
                    nodes.append((plain.names[symbol], depth, False))
                    depth += 1
                pending.extend((child, depth) for child in reversed(plain.rules[next(chosen)].body))
            else:
                end = position + plain.width(symbol)
                nodes.append((gap.join(tokens[position:end]), depth, True))
                position = end
        labels, depths, leaves = zip(*nodes)
        return cls(labels, depths, leaves, plain.tokens)

    def __len__(self) -> int:
        return len(self.labels)

    def nodes(self) -> Iterator[tuple[str, int, bool]]:
        return zip(self.labels, self.depths, self.leaves)

    @property
    def text(self) -> str:
        return (" " if self.tokens == "words" else "").join(label for label, _, leaf in self.nodes() if leaf)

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
        name, lines = Notation().name, []
        for label, depth, leaf in self.nodes():
            indent = "  " * min(depth, _DEEPEST_INDENT) + (f"[{depth}] " if depth > _DEEPEST_INDENT else "")
            lines.append(indent + (quote(label) if leaf else name(label)))
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        """Flat, so that `json` takes any depth."""
        nodes = [{"text" if leaf else "symbol": label, "depth": depth} for label, depth, leaf in self.nodes()]
        return {"tokens": self.tokens, "nodes": nodes}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Tree":
        nodes = [(n.get("text", n.get("symbol")), n["depth"], "text" in n) for n in data["nodes"]]
        labels, depths, leaves = zip(*nodes)
        return cls(labels, depths, leaves, data["tokens"])

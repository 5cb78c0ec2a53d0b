"""Parse trees as flat tuples, so that depth costs no recursion."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Any

from gramloom.grammar.model import TokenMode, join_tokens
from gramloom.grammar.notation import Notation, quote
from gramloom.grammar.plain import NamedToken, PlainGrammar, PlainSymbol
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
        """The tree of a leftmost derivation of `tokens`. Groups and repetitions leave no node.

        A named token is a node above its text. One of the layout has no text, and is given as "".
        """
        nodes: list[tuple[str, int, bool]] = []
        chosen, pending = iter(rules), list[PlainSymbol | None]([0])  # None closes a node
        depth = position = 0
        while pending:
            symbol = pending.pop()
            if symbol is None:
                depth -= 1
            elif isinstance(symbol, int):
                if symbol < plain.named:
                    nodes.append((plain.names[symbol], depth, False))
                    pending.append(None)
                    depth += 1
                pending += plain.rules[next(chosen)].body[::-1]
            elif plain.lexer:
                if plain.lexer.passable and symbol != NamedToken(plain.lexer.passable.name):
                    position += not tokens[position]  # the parser passed over it
                if isinstance(symbol, NamedToken):
                    nodes.append((symbol.text, depth, False))
                if tokens[position]:
                    nodes.append((tokens[position], depth + isinstance(symbol, NamedToken), True))
                position += 1
            else:
                text = tokens[position : (position := position + plain.width(symbol))]
                nodes.append((text if isinstance(text, str) else plain.join(text), depth, True))
        labels, depths, leaves = zip(*nodes)
        return cls(labels, depths, leaves, plain.tokens)

    def __len__(self) -> int:
        return len(self.labels)

    def nodes(self) -> Iterator[tuple[str, int, bool]]:
        return zip(self.labels, self.depths, self.leaves)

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
        name, quoted, lines = cache(Notation().name), cache(quote), []
        for label, depth, leaf in self.nodes():
            indent = "  " * min(depth, _DEEPEST_INDENT) + (f"[{depth}] " if depth > _DEEPEST_INDENT else "")
            lines.append(indent + (quoted(label) if leaf else name(label)))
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

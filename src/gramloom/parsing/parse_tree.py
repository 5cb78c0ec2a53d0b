"""The parser's trees, which stay a derivation and then arrays until their nodes are asked for."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import offsets
from gramloom.grammar.plain import NamedToken, PlainGrammar
from gramloom.grammar.tree import Tree
from gramloom.parsing.lexing.kernel import DEDENT, NEWLINE
from gramloom.parsing.lexing.scanner import Tokens
from gramloom.runtime.jit import jit_bare

_NODES_AT_A_TIME = 1 << 14  # so that a large tree is never held whole


class Shapes(NamedTuple):
    """What each rule adds to a tree. Groups and repetitions leave no node, and a named token is one above its text."""

    symbols: np.ndarray  # each body backwards: a non-terminal's number, or ~n for terminal n
    rule_starts: np.ndarray
    named: int  # the non-terminals from here on are helpers
    widths: np.ndarray  # of each terminal, in tokens
    labels: np.ndarray  # of each terminal: the number of its name, or -1 for a literal
    passable: int  # the terminal that the parser may pass over; -1 if no rule has it, and -2 if there is none


def tree_shapes(plain: PlainGrammar) -> tuple[Shapes, list[str]]:
    """Also the names that nodes have."""
    terminals = {terminal: number for number, terminal in enumerate(plain.terminals)}
    symbols = [
        s if isinstance(s, int) else ~terminals[s] for rule in plain.rules for s in reversed(rule.body)
    ]
    names, labels = list(plain.names[: plain.named]), []
    for terminal in terminals:
        labels.append(len(names) if isinstance(terminal, NamedToken) else -1)
        names += [terminal.text] if isinstance(terminal, NamedToken) else []
    passable = plain.lexer and plain.lexer.passable
    return Shapes(
        np.array(symbols, np.int32),
        offsets(len(rule.body) for rule in plain.rules),
        plain.named,
        np.array([*map(plain.width, terminals)], np.int32),
        np.array(labels, np.int32),
        terminals.get(NamedToken(passable.name), -1) if passable else -2,
    ), names


class ParseTree(Tree):
    """`derivation` gives the rules, leftmost first, and `scan` the tokens of `text` where there is a lexer."""

    def __init__(
        self,
        plain: PlainGrammar,
        shapes: tuple[Shapes, list[str]],
        derivation: Callable[[], np.ndarray],
        text: str,
        scan: Callable[[str], Tokens],
    ) -> None:
        self._plain, (self._shapes, self._names), self._derivation = plain, shapes, derivation
        self._text, self._scan, self.tokens = text, scan, plain.tokens

    @cached_property
    def _columns(self) -> tuple[tuple, tuple, tuple]:  # type: ignore[override]
        labels, depths, leaves = zip(*self.nodes())
        return labels, depths, leaves

    def nodes(self) -> Iterator[tuple[str, int, bool]]:
        if "_columns" in vars(self):
            yield from super().nodes()
            return
        plain, names, text = self._plain, self._names, self._text
        tokens = self._scan(text) if plain.lexer else None
        words = text.split() if plain.tokens == "words" and not tokens else None
        rules, kinds = self._derivation(), tokens.kinds if tokens else np.zeros(0, np.int32)
        stack, cursor = np.zeros((64, 2), np.int32), np.array([1, 0, 0])
        nodes = np.empty((min(_NODES_AT_A_TIME, 8 * len(rules) + 8), 4), np.int32)
        longest = int(np.diff(self._shapes.rule_starts).max())
        while cursor[0]:
            if cursor[0] + longest >= len(stack):
                stack = np.vstack([stack, np.zeros((len(stack) + longest, 2), np.int32)])
            found = nodes[: _walk(self._shapes, rules, kinds, stack, longest, cursor, nodes)]
            if tokens:
                leaves = found[:, 0] < 0
                first = found[leaves, 2]
                found[leaves, 2], found[leaves, 3] = tokens.starts[first], tokens.ends[first]
            for label, depth, start, end in found.tolist():
                if label >= 0:
                    yield names[label], depth, False
                else:
                    yield text[start:end] if words is None else " ".join(words[start:end]), depth, True


@jit_bare
def _walk(
    shapes: Shapes,
    rules: np.ndarray,
    kinds: np.ndarray,
    stack: np.ndarray,
    longest: int,
    cursor: np.ndarray,
    nodes: np.ndarray,
) -> int:
    """Fill `nodes` with labels (-1 for a leaf), depths and leaves' ranges of tokens, and return how many.

    `stack` holds symbols with their depths, and `cursor` its height, the next rule and the next token.
    """
    height, step, token = cursor
    count = 0

    def add(label: int, depth: int, width: int) -> None:
        nonlocal count
        nodes[count, 0], nodes[count, 1], nodes[count, 2], nodes[count, 3] = (
            label,
            depth,
            token,
            token + width,
        )
        count += 1

    while height and count + 2 <= len(nodes) and height + longest < len(stack):
        height -= 1
        symbol, depth = stack[height, 0], stack[height, 1]
        if symbol >= 0:
            if symbol < shapes.named:
                add(symbol, depth, 0)
                depth += 1
            for at in range(shapes.rule_starts[rules[step]], shapes.rule_starts[rules[step] + 1]):
                stack[height, 0], stack[height, 1] = shapes.symbols[at], depth
                height += 1
            step += 1
            continue
        if shapes.passable > -2 and ~symbol != shapes.passable and kinds[token] == NEWLINE:
            token += 1
        if shapes.labels[~symbol] >= 0:
            add(shapes.labels[~symbol], depth, 0)
            depth += 1
        if not len(kinds) or kinds[token] > DEDENT:
            add(-1, depth, shapes.widths[~symbol])
        token += shapes.widths[~symbol]
    cursor[0], cursor[1], cursor[2] = height, step, token
    return count

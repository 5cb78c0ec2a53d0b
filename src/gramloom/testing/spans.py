"""A parse tree as spans of its text, so that editing a subtree is slicing a string.

Each token's span includes the white space and comments after it. Where indentation is nesting, the text is held with
marks in place of the indentation, so that a block can move to any depth.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from gramloom.errors import LimitError
from gramloom.grammar.flat import Batch, from_code_points
from gramloom.grammar.model import CharClass, Grammar, Literal
from gramloom.grammar.plain import NamedToken
from gramloom.parsing.earley import MAX_STEPS
from gramloom.parsing.lexing.kernel import DEDENT, INDENT, NEWLINE
from gramloom.parsing.parser import Parser

LINE_MARK, INDENT_MARK, DEDENT_MARK = (
    "\ud800",
    "\ud801",
    "\ud802",
)  # no decoded text holds a lone high surrogate
_LINE_START = re.compile(f"{LINE_MARK}[{INDENT_MARK}{DEDENT_MARK}]*")
_NO_SYMBOL = -1


def _numbers() -> "array[int]":
    return array("i")  # a ninth of a list's memory


@dataclass
class SpanTree:
    """Nodes in preorder. Node n has `symbols[n]`, and covers the tokens from `firsts[n]` up to `ends[n]`.

    Attributes:
        marked: The text, in which token t starts at `bounds[t]`.
        kinds: With a lexer, a character for each token's kind.
        afters: The first node that is not in node n's subtree.
        inners: The largest of the nearest descendants that have node n's symbol, or 0.
        tied: The nodes that cannot change alone, as the name in an opening tag cannot.
    """

    marked: str
    bounds: Sequence[int]
    kinds: str = ""
    indent: str = ""
    ending: str = ""  # added to the text, so that its last token ends as the others do
    symbols: "array[int]" = field(default_factory=_numbers)
    firsts: "array[int]" = field(default_factory=_numbers)
    ends: "array[int]" = field(default_factory=_numbers)
    afters: "array[int]" = field(default_factory=_numbers)
    inners: "array[int]" = field(default_factory=_numbers)
    tied: set[int] = field(default_factory=set)

    def span(self, node: int) -> tuple[int, int]:
        """Where a node starts and ends in `marked`."""
        return self.bounds[self.firsts[node]], self.bounds[self.ends[node]]

    def text_of(self, marked: str) -> str:
        """The text for an edited copy of `marked`."""
        if self.indent:
            depth = 0

            def indentation(marks: re.Match[str]) -> str:
                nonlocal depth
                depth += marks[0].count(INDENT_MARK) - marks[0].count(DEDENT_MARK)
                return self.indent * depth

            marked = _LINE_START.sub(indentation, marked).replace(INDENT_MARK, "").replace(DEDENT_MARK, "")
        return marked.removesuffix(self.ending)


class SpanParser(Parser):
    """Symbols are numbered: the plain grammar's non-terminals, and then its `leaves`, which are classes and tokens."""

    def __init__(self, grammar: Grammar, step_limit: int = MAX_STEPS) -> None:
        super().__init__(grammar, step_limit)
        plain = self.plain
        open_ended = (s for rule in plain.rules for s in rule.body if isinstance(s, CharClass | NamedToken))
        self.leaves: dict[Literal | CharClass, int] = {
            leaf: number for number, leaf in enumerate(dict.fromkeys(open_ended), len(plain.names))
        }
        self._bodies = [[self._step(symbol) for symbol in reversed(rule.body)] for rule in plain.rules]
        lexer = grammar.lexer
        self._layout = lexer.layout if lexer else "free"
        self._newline = self.leaves.get(NamedToken("EOF" if self._layout == "eof" else "NEWLINE"))
        self._ties = {
            (plain.names.index(head), self.leaves.get(NamedToken(name)))
            for head, name in (lexer.same if lexer else ())
        }

    def _step(self, symbol: int | Literal | CharClass) -> tuple[int, int]:
        """A symbol's number, and its width in tokens if it is a terminal."""
        if isinstance(symbol, int):
            return symbol, -1
        return self.leaves.get(symbol, _NO_SYMBOL), self.plain.width(symbol)

    def parses(self, text: str) -> bool:
        """Like `accepts`, but false for a text that is past a limit."""
        try:
            return self.accepts(text)
        except LimitError:
            return False

    def kinds_of(self, texts: Sequence[str]) -> list[str]:
        """With a lexer, a character for each token's kind in each text. With contextual lexing, a likely guess."""
        kinds, starts = self._split(Batch.of_strings(texts))
        joined = from_code_points(kinds)
        return [joined[start:end] for start, end in pairwise(starts.tolist())]

    def spans(self, text: str) -> SpanTree:
        """The most probable tree. Raises `ParseError` if there is none."""
        rules, tree = iter(self.derivation(text)), self._tokenised(text)
        symbols, firsts, ends, afters, inners = tree.symbols, tree.firsts, tree.ends, tree.afters, tree.inners
        opened: dict[int, list[int]] = defaultdict(list)
        passable = chr(NEWLINE) if self.lexed and self.lexed.passable else None
        pending, position = [(0, -1)], 0  # a width of -2 closes a node
        while pending:
            symbol, width = pending.pop()
            if width == -2:
                node = opened[symbol].pop()
                ends[node], afters[node] = position, len(symbols)
                if opened[symbol]:
                    rival = inners[outer := opened[symbol][-1]]
                    if not rival or position - firsts[node] > ends[rival] - firsts[rival]:
                        inners[outer] = node
                continue
            if symbol != _NO_SYMBOL:
                symbols.append(symbol)
                firsts.append(position)
                ends.append(position + width)
                afters.append(len(symbols))
                inners.append(0)
            if width < 0:
                opened[symbol].append(len(symbols) - 1)
                pending.append((symbol, -2))
                pending += self._bodies[next(rules)]
                continue
            if passable and symbol != self._newline and tree.kinds[position] == passable:
                position += 1
                if symbol != _NO_SYMBOL:
                    firsts[-1], ends[-1] = position, position + width
            position += width
        if self._ties:
            self._find_tied(tree)
        return tree

    def _tokenised(self, text: str) -> SpanTree:
        if self.plain.tokens == "chars":
            return SpanTree(text, range(len(text) + 1))
        if not self.lexed:
            words = [f"{word} " for word in text.split()]
            return SpanTree("".join(words), list(accumulate(map(len, words), initial=0)), ending=" ")
        tokens = self.scan(text)
        kinds, starts = tokens.kinds.tolist(), [*tokens.starts.tolist(), len(text)]
        pieces, indent, ending = [text[start:end] for start, end in pairwise(starts)], "", ""
        for at, kind in enumerate(kinds if self._layout not in ("free", "eof") else ()):
            if kind == NEWLINE and "\n" not in pieces[at]:
                pieces[at] += (ending := "\n")
            if kind == NEWLINE and self._layout == "indentation":
                before, _, margin = pieces[at].rpartition("\n")
                pieces[at] = f"{before}\n{LINE_MARK}"
                indent = indent or (margin if margin.isspace() else "")
            elif kind in (INDENT, DEDENT):
                pieces[at] += INDENT_MARK if kind == INDENT else DEDENT_MARK
        if self._layout == "indentation":
            indent = indent or "    "
        bounds = list(accumulate(map(len, pieces), initial=starts[0]))
        return SpanTree(
            text[: starts[0]] + "".join(pieces), bounds, from_code_points(tokens.kinds), indent, ending
        )

    def _find_tied(self, tree: SpanTree) -> None:
        """A tied token, and the groups and repetitions between it and its rule."""
        path: list[int] = []
        for node, symbol in enumerate(tree.symbols):
            while path and tree.afters[path[-1]] <= node:
                path.pop()
            if symbol >= len(self.plain.names):
                owner = len(path) - 1
                while tree.symbols[path[owner]] >= self.plain.named:
                    owner -= 1
                if (tree.symbols[path[owner]], symbol) in self._ties:
                    tree.tied.update([node, *path[owner + 1 :]])
            path.append(node)

"""Contextual lexing: at each place, the best match among the tokens that the parser can take there.

The scanner guesses, from the token before alone. A guess that the parser takes is right, since the best of
many tokens is the best of any fewer that include it. Where the parser refuses one, both go back one token.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from gramloom.grammar.flat import STOP, Batch, FlatGrammar
from gramloom.parsing.earley import POSITION, SCANS, Workspace
from gramloom.parsing.lexing.kernel import DEDENT, ERROR, INDENT, NEWLINE, START, Output
from gramloom.parsing.lexing.scanner import Scanner, Tokens, new_output
from gramloom.parsing.tables import ANY, Tables, token_bit

_FIRST_STRIDE = 256  # tokens scanned ahead of the parser; it doubles while no guess is wrong
_LONGEST_STRIDE = 4096  # a wrong guess has this many scanned again


class Parse(Protocol):
    """A parse in progress, which stays before a token that it refuses."""

    def take(self, tokens: np.ndarray, count: int) -> int:
        """Parse on through the first `count` tokens, and return how many are taken."""

    def expected(self, tokens: np.ndarray, count: int) -> set[int]:
        """The tokens that may follow the `count` that were taken."""


class EarleyParse:
    """`fill` parses tokens in `workspace`, going on from where it last stopped if told to."""

    def __init__(
        self, flat: FlatGrammar, workspace: Workspace, fill: Callable[[np.ndarray, bool], object]
    ) -> None:
        self._flat, self._workspace, self._fill, self._begun = flat, workspace, fill, False

    def take(self, tokens: np.ndarray, count: int) -> int:
        tokens[count : count + 1] = ANY
        self._fill(tokens[: count + 1], self._begun)
        self._begun = True
        return int(self._workspace.chart.state[POSITION])

    def expected(self, tokens: np.ndarray, count: int) -> set[int]:
        self.take(tokens, count)
        chart = self._workspace.chart
        dots = chart.nodes["dot"][chart.scans[: chart.state[SCANS]]]
        return {kind for dot in set(dots.tolist()) for kind in _kinds_at(self._flat, dot)}


class ContextualScanner:
    def __init__(self, scanner: Scanner, flat: FlatGrammar, tables: Tables) -> None:
        self._bits = [token_bit(kind) for kind in range(len(scanner.kinds))]
        self._follows = np.zeros((len(scanner.kinds), tables.viable.shape[1]), np.uint64)
        for dot in np.flatnonzero((flat.symbols < 0) & (flat.symbols != STOP)).tolist():
            self._follows[_kinds_at(flat, dot)] |= tables.viable[dot + 1]
        self._follows[START] = tables.first[0]
        # The scanner does not count these as the token before.
        self._follows[[START, NEWLINE]] |= self._follows[INDENT] | self._follows[DEDENT]
        if tables.passable:
            self._follows |= self._follows[NEWLINE]
        self.guesser = scanner.restricted(self._may_follow)

    def read(self, text: str, parse: Parse) -> Tokens:
        """Scan and parse `text` as far as the first token that the parser refuses, or else up to its end."""
        texts = Batch.of_strings([text])
        out, stride = new_output(texts), _FIRST_STRIDE
        cursor = out.cursor[0]
        while True:
            before = out.cursor.copy(), out.stacks.copy()
            cursor["pause"] = cursor["count"] + stride
            out = self.guesser.resume(texts, out)
            refused = parse.take(out.kinds, int(cursor["count"]))
            stride = min(2 * stride, _LONGEST_STRIDE)
            if refused < cursor["count"]:
                if out.kinds[refused] <= DEDENT:
                    return Tokens.of(out)
                expected = parse.expected(out.kinds, refused)
                out.kinds[refused] = ERROR
                out.cursor[:], out.stacks[:, : before[1].shape[1]] = before
                out = self._scan_again(texts, out, refused, expected)
                if parse.take(out.kinds, int(cursor["count"])) < cursor["count"]:
                    return Tokens.of(out)
                stride = _FIRST_STRIDE
            if cursor["text"]:
                return Tokens.of(out)

    def _scan_again(self, texts: Batch, out: Output, refused: int, expected: set[int]) -> Output:
        """From an earlier pause, up to and with a token in the place of the refused one."""
        cursor, last = out.cursor[0], refused
        while last and out.kinds[last - 1] <= DEDENT:
            last -= 1
        if last > cursor["count"]:
            cursor["pause"] = last
            out = self.guesser.resume(texts, out)
        cursor["entry"], cursor["entry_at"] = self.guesser.entry_for(out, expected), cursor["last"]
        cursor["pause"] = last + 1
        out = self.guesser.resume(texts, out)
        cursor["entry"] = 0
        return out

    def _may_follow(self, previous: int) -> set[int]:
        follows = self._follows[previous].tolist()
        return {kind for kind, (word, mask) in enumerate(self._bits) if follows[word] & mask}


def _kinds_at(flat: FlatGrammar, dot: int) -> list[int]:
    return [kind for low, high in flat.spans(int(flat.symbols[dot])) for kind in range(low, high + 1)]

"""The inside-outside algorithm over many texts: their probabilities, and the rules' expected uses."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from gramloom.grammar.flat import Batch, FlatGrammar, Text, offsets
from gramloom.grammar.model import CharClass, Grammar
from gramloom.parsing.earley import ACCEPTED, MAX_STEPS, TOO_AMBIGUOUS, Chart, fill
from gramloom.parsing.forest import add_empty_uses, add_uses
from gramloom.parsing.parser import Parser
from gramloom.parsing.semirings import NOTHING, TOTAL
from gramloom.parsing.tables import Tables, Weights
from gramloom.runtime.jit import jit
from gramloom.runtime.parallel.threads import Threads

_SLICE_TOKENS = 5_000  # Ctrl-C is seen between slices, and threads share them out


class InsideOutside(Parser):
    """A parser for one list of texts, under any probabilities of the rules.

    The members of a character class are equally likely. With a lexer, a text is its kinds of token.
    """

    def __init__(self, grammar: Grammar, texts: Iterable[Text], step_limit: int = MAX_STEPS) -> None:
        super().__init__(grammar, step_limit)
        self._texts = list(texts)
        codes = [self._codes(text) for text in self._texts]
        self._batch = Batch(np.concatenate([np.zeros(0, np.int32), *codes]), offsets(map(len, codes)))
        cuts = np.searchsorted(self._batch.starts, np.arange(0, self._batch.starts[-1], _SLICE_TOKENS))
        self._slices = list(pairwise(sorted({0, *cuts.tolist(), len(codes)})))
        self._class_nats = np.array(
            [
                sum(math.log(len(symbol)) for symbol in rule.body if isinstance(symbol, CharClass))
                for rule in self.plain.rules
            ]
        )

    @property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each text."""
        return np.diff(self._batch.starts)

    def log_probabilities(self) -> np.ndarray:
        """Of each text, under the grammar's own weights. A rejected text has minus infinity."""
        weights = self._weigh(np.log(self.plain.probabilities) - self._class_nats, TOTAL)
        return np.array([self._read(text, weights)[1] for text in self._texts], float)

    def expectation(
        self, probabilities: np.ndarray, counts: np.ndarray, threads: Threads
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each text's log probability, and each rule's expected uses if the texts occur `counts` times."""
        weights = self._weigh(np.log(probabilities) - self._class_nats, TOTAL)
        logs = np.zeros(len(counts))

        def uses_in(span: tuple[int, int]) -> np.ndarray:
            begin, end = span
            part = Batch(self._batch.codes, self._batch.starts[begin : end + 1])
            arguments = self._flat, self._tables, weights, part, counts[begin:end], logs[begin:end]
            verdict, uses = self._workspace.run(_expected_uses, *arguments)
            self._accepted(verdict)
            return uses

        return logs, sum(threads.map(uses_in, self._slices), np.zeros(len(probabilities)))


@jit
def _expected_uses(
    chart: Chart,
    grammar: FlatGrammar,
    tables: Tables,
    weights: Weights,
    batch: Batch,
    counts: np.ndarray,
    logs: np.ndarray,
) -> tuple[int, np.ndarray]:
    """Fills in `logs`. Returns TOO_AMBIGUOUS if any text is, and the uses."""
    uses, empty_uses = np.zeros(len(grammar.heads)), np.zeros(len(tables.order))
    start, unit = 0, 1.0  # the uses are held in units of the latest count, which seldom changes
    for index in range(len(counts)):
        tokens = batch.codes[batch.starts[index] : batch.starts[index + 1]]
        verdict, inside = fill(chart, grammar, tables, weights, tokens, start, True)
        if verdict == TOO_AMBIGUOUS:
            return verdict, uses
        logs[index] = inside if verdict == ACCEPTED else NOTHING
        if verdict == ACCEPTED:
            scale_uses(uses, empty_uses, unit / counts[index])
            unit = counts[index]
            add_uses(chart, tables, start, uses, empty_uses)
    scale_uses(uses, empty_uses, unit)
    add_empty_uses(grammar, tables, weights, uses, empty_uses)
    return ACCEPTED, uses


@jit
def scale_uses(uses: np.ndarray, empty_uses: np.ndarray, factor: float) -> None:
    if factor != 1:
        for counts in (uses, empty_uses):
            for at in range(len(counts)):
                counts[at] *= factor

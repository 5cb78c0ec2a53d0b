"""A corpus as automata read it, and the automata that state merging finds for it."""

import math
from collections.abc import Iterator

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.induction.automata.alergia import alergia
from gramloom.induction.automata.baum_welch import Automaton
from gramloom.induction.automata.deterministic import Dfa, fitted, minimised
from gramloom.induction.automata.edsm import edsm
from gramloom.induction.automata.prefix_tree import PrefixTree, prefix_tree
from gramloom.induction.corpus import Corpus
from gramloom.induction.rules import FIRST_TERMINAL, START, Rules, StateRules

MOST_STATES = 256  # for statistical merging, whose time grows with their square
_TREE_CELLS = 10_000_000  # of eight bytes; a larger sample is merged from a part
_EDSM_WORK = 60_000_000  # cells visited: about half a second
_SPARE_NATS = 25.0  # an automaton may cost this much more than the labels that it explains


class Sample:
    """`strings` are the positives and then the negatives, with symbols from 0."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self.symbols = corpus, corpus.terminals
        codes, starts = Batch.of_strings(corpus.positives + corpus.negatives)
        self.strings = Batch(codes - np.int32(FIRST_TERMINAL), starts)
        self._weights = np.append(corpus.counts, np.full(len(corpus.negatives), -1))

    def statistical(self, most_states: int = MOST_STATES) -> Dfa | None:
        """The automaton of the positives' distribution, unless it accepts a negative."""
        tree, taken = self._tree(np.maximum(self._weights, 0))
        table = alergia(tree, most_states)
        return fitted(table, self.strings, self._weights if self._corpus.negatives else taken)

    def consistent(self, random: np.random.Generator) -> Iterator[Dfa]:
        """Minimal automata that accept the positives and reject the negatives, one for each order of their states."""
        tables = [alergia(self._tree(np.maximum(self._weights, 0))[0], MOST_STATES)]
        if self._corpus.negatives:
            valid, invalid = len(self._corpus.positives), len(self._corpus.negatives)
            label_nats = math.lgamma(valid + invalid + 1) - math.lgamma(valid + 1) - math.lgamma(invalid + 1)
            tables += edsm(self._tree(self._weights)[0], label_nats + _SPARE_NATS, _EDSM_WORK, random)
        for table in {table.tobytes(): table for table in tables}.values():
            if dfa := fitted(table, self.strings, self._weights):
                yield minimised(dfa)

    def _tree(self, weights: np.ndarray) -> tuple[PrefixTree, np.ndarray]:
        """Of all the strings, or of an even share of their occurrences, and the weights that went into it."""
        cells = int(np.diff(self.strings.starts) @ (weights != 0)) * self.symbols
        stride = 1 + cells // _TREE_CELLS
        taken = np.sign(weights) * np.diff(np.cumsum(np.abs(weights)) // stride, prepend=0)
        return prefix_tree(self.strings, taken, self.symbols), taken

    def with_back_off(self, uses: Automaton) -> StateRules:
        """The automaton's rules beside a bigram model's, which takes the strings that are too rare for it."""
        corpus, first = self._corpus, len(uses.stops) + 1
        table = np.tile(np.arange(1, self.symbols + 1, dtype=np.int32), (self.symbols + 1, 1))
        bigrams = fitted(table, self.strings, self._weights)
        assert bigrams  # it accepts every positive, and there are no negatives
        # By Good and Turing, what was seen once shows how much is unseen.
        rare = 1 + np.count_nonzero((uses.moves > 0) & (uses.moves < 1.5))
        choice = {START + chr(1): float(corpus.counts.sum()), START + chr(first): float(rare)}
        return StateRules(choice | rules_of(uses, 1) | rules_of(bigrams.weighted, first))


def rules_of(uses: Automaton, first: int = 0) -> Rules:
    """A right-linear grammar, with a non-terminal for each state that leads to a stop, numbered from `first`."""
    ending, count = uses.stops > 0, 0
    while ending.sum() > count:
        count, ending = ending.sum(), ending | (uses.moves[:, :, ending] > 0).any(axis=(0, 2))
    rules = {chr(first + state): float(uses.stops[state]) for state in np.flatnonzero(uses.stops)}
    for symbol, state, target in np.argwhere(uses.moves * ending > 0).tolist():
        rule = chr(first + state) + chr(FIRST_TERMINAL + symbol) + chr(first + target)
        rules[rule] = float(uses.moves[symbol, state, target])
    return rules

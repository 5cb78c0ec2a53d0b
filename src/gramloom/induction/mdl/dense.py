"""The attempt for dense languages: anneal on the short strings, and add those that the result gets wrong."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.annealing import Chain, build_puzzle, shortest_labelled, to_rules
from gramloom.induction.mdl.attempt import Attempt, Grown
from gramloom.induction.rules import START

_MOST_TERMINALS = 6
_FEWEST_OF_A_KIND = 8
_ROUNDS_A_CHAIN = 200
_CORRECTIONS = 4
_LONGEST_CORRECTION = 24
_SCORED_TOKENS = 3_000


def may_be_dense(corpus: Corpus, rate: float) -> bool:
    """`rate` is what a token costs under the best grammar so far."""
    short = (sum(len(string) <= 12 for string in kind) for kind in (corpus.positives, corpus.negatives))
    few_terminals = corpus.terminals <= _MOST_TERMINALS
    return few_terminals and min(short) >= _FEWEST_OF_A_KIND and rate >= 0.25 * math.log(corpus.terminals)


class Annealing(Attempt):
    def _steps(self) -> Iterator[Grown | None]:
        corpus = self._corpus
        labels = shortest_labelled(
            dict.fromkeys(corpus.positives, True) | dict.fromkeys(corpus.negatives, False)
        )
        active = np.cumsum(corpus.lengths) <= _SCORED_TOKENS
        genes = None
        while True:
            genes = yield from self._solve(labels, genes)
            rules = to_rules(genes, corpus.terminals)
            if "" in corpus.positives[:1]:
                rules[START] = 1.0
            hypothesis = self._judge.score(rules, corpus.evidence(active, active))
            missed = np.flatnonzero(~self._judge.accepted(hypothesis, corpus.batch))[:_CORRECTIONS]
            wrong = dict.fromkeys((corpus.positives[index] for index in missed), True)
            wrong |= dict.fromkeys(self._setting.negatives.accepted(hypothesis, 0)[:_CORRECTIONS], False)
            if not wrong:
                self.stage = "done"
                yield Grown(hypothesis, active, np.zeros_like(active), len(active))
                return
            labels |= {string: label for string, label in wrong.items() if len(string) <= _LONGEST_CORRECTION}
            yield None

    def _solve(self, labels: dict[str, bool], genes: np.ndarray | None) -> Generator[None, None, np.ndarray]:
        """Genes with no error on `labels`. There may be none, so this goes on for as long as it is asked to."""
        puzzle, random = build_puzzle(labels, self._corpus.terminals), self._setting.random
        while True:
            chains = [
                Chain(puzzle, random.integers(2**64, dtype=np.uint64), start) for start in (genes, None)
            ]
            genes = None
            for _ in range(_ROUNDS_A_CHAIN):
                self._judge.work += sum(self._judge.map(Chain.advance, chains, heavy=True)) / 25
                if solved := [chain for chain in chains if chain.solved]:
                    self._judge.work += sum(self._judge.map(Chain.shrink, solved, heavy=True)) / 25
                    return min((chain.best for chain in solved), key=lambda best: np.unpackbits(best).sum())
                yield None

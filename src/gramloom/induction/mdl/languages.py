"""Comparing grammars by their languages alone.

Description length also rewards rules that only bend the weights, and punishes ambiguity. Between grammars
that agree on most sentences, what counts is their size and how much one allows beyond the other.
"""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from gramloom.errors import GramloomError
from gramloom.grammar.flat import Batch
from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl import moves, proposals, specialising
from gramloom.induction.mdl.descent import Descent
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.induction.mdl.moves import Move
from gramloom.induction.rules import START, is_terminal
from gramloom.parsing.sampling import sample

_SENTENCES = (40, 1500)  # a first look, and a close one
_LONGEST = 100


class Languages:
    def __init__(self, corpus: Corpus, judge: Judge) -> None:
        self._corpus, self._judge = corpus, judge
        usual = int(np.quantile(corpus.lengths, 0.9))
        lengths = int(corpus.lengths[0]), max(int(corpus.lengths[0]), min(usual, _LONGEST))
        self._lengths = lengths if corpus.prior.lengths_given else None

    def excess(self, wide: Hypothesis, narrow: Hypothesis, most: float = math.inf) -> float:
        """The nats that `wide` wastes on sentences outside `narrow`, or infinity if it is clearly over `most`."""
        rules = [
            Rule(rule[0], tuple(Literal(s) if is_terminal(s) else NonTerminal(s) for s in rule[1:]), count)
            for rule, count in wide.rules.items()
        ]
        for count in _SENTENCES:
            try:
                sentences = sample(Grammar(tuple(rules), START), count, length=self._lengths, weighted=True)
            except GramloomError:
                return math.inf  # its sentences are too long to draw
            inside = self._judge.accepted(narrow, Batch.of_strings(sentences)).sum()
            if not inside or -math.log(min(1, (inside + 2) / count)) * self._corpus.size > most:
                return math.inf
        return -math.log(inside / count) * self._corpus.size

    def agree(self, first: Hypothesis, second: Hypothesis) -> bool:
        return self.excess(first, second, 0) == 0 and self.excess(second, first, 0) == 0

    def simplify(self, current: Hypothesis, descent: Descent, work: float) -> Iterator[Hypothesis]:
        """Yields ever smaller grammars that derive the same strings, and hardly any others."""
        refused: set[Move] = set()
        accepted = self._judge.accepted(current, self._corpus.batch)
        end = self._judge.work + work
        while self._judge.work < end:
            before = current
            for move in self._shrinking(current, refused):
                if self._judge.work > end:
                    return
                smaller = descent.after(current, move)
                if smaller and self._may_replace(smaller, current, accepted):
                    current = smaller
                    yield current
                else:
                    refused.add(move)
            if current is before:
                return

    def _may_replace(self, smaller: Hypothesis, current: Hypothesis, accepted: np.ndarray) -> bool:
        saving = (current.size - smaller.size) / 4  # a quarter, since the excess is only an estimate
        if saving < 0.05 or (smaller.score.parsed < current.score.parsed).any():
            return False
        if self.excess(smaller, current, saving) >= saving:
            return False
        return bool((self._judge.accepted(smaller, self._corpus.batch) >= accepted).all())

    def _shrinking(self, current: Hypothesis, refused: set[Move]) -> list[Move]:
        rules, judge = current.rules, self._judge
        proposed = chain(
            *(
                propose(rules, rules)
                for propose in (proposals.merges, proposals.shifts, proposals.reductions)
            ),
            specialising.hoists(rules, judge.rules_taken(current), rules),
            (Move(moves.delete, (rule,), reparse=True) for rule in rules if current.score.ambiguity > 0.1),
        )
        fresh = [move for move in dict.fromkeys(proposed) if move not in refused]
        sizes = judge.map(lambda move: judge.size_after(current, move), fresh)
        return [fresh[at] for at in np.argsort(sizes, kind="stable") if sizes[at] < current.size - 0.2]

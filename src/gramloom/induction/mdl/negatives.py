"""What stands against a grammar: the invalid strings."""

import math

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.parsing.earley import REJECTED

_SUSPECTS = 32


def tolerated(examples: int, noise: float) -> int:
    """How many examples a grammar may contradict: the number expected to be wrong, and a margin for chance."""
    return math.ceil(noise * examples + 2 * math.sqrt(noise * examples))


class Negatives:
    """`tolerated` of the strings may be wrongly labelled."""

    def __init__(self, strings: list[str], judge: Judge, tolerated: int = 0) -> None:
        self._judge, self.tolerated = judge, tolerated
        self._strings = strings
        self._batch = Batch.of_strings(self._strings)
        # A string that refuted one candidate tends to refute the next, so these are tried first.
        self._suspects: list[str] = []

    def accepted(self, hypothesis: Hypothesis, most: float) -> list[str]:
        """The invalid strings that `hypothesis` accepts. The count stops somewhere past `most`."""
        verdicts = self._judge.verdicts(hypothesis, Batch.of_strings(self._suspects))
        found = dict.fromkeys(self._suspects[index] for index in np.flatnonzero(verdicts != REJECTED))
        begin = 0
        while begin < len(self._strings) and len(found) <= most:
            end = 3 * begin + 16
            part = Batch(self._batch.codes, self._batch.starts[begin : end + 1])
            verdicts = self._judge.verdicts(hypothesis, part)
            found |= dict.fromkeys(
                self._strings[begin + index] for index in np.flatnonzero(verdicts != REJECTED)
            )
            begin = end
        self._suspects = list(dict.fromkeys([*list(found)[: self.tolerated + 1], *self._suspects]))[
            :_SUSPECTS
        ]
        return list(found)

    def refute(self, hypothesis: Hypothesis) -> bool:
        return len(self.accepted(hypothesis, self.tolerated)) > self.tolerated

    def repaired(self, hypothesis: Hypothesis) -> Hypothesis:
        """`hypothesis` less the rarest rule of each invalid string that it should not accept."""
        while wrong := self.accepted(hypothesis, self.tolerated)[self.tolerated :]:
            rules = hypothesis.rules
            rarest = min(self._judge.rules_used(hypothesis, wrong[0]), key=rules.__getitem__)
            hypothesis = self._judge.score(
                {r: n for r, n in rules.items() if r != rarest}, hypothesis.evidence
            )
        return hypothesis

"""Growing a grammar until it derives every string, taking up first the strings that it nearly derives."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.attempt import Grown
from gramloom.induction.mdl.bridges import Bridger
from gramloom.induction.mdl.descent import Descent, Examined
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.induction.rules import START, Rules, spelled_out

_STEPS_A_SCORE = 200_000  # parsed strings join the evidence, shortest first, until scoring takes this long


class Pace(NamedTuple):
    view: int  # how many unparsed strings are in play at a time
    jitter: float  # the randomness in choosing them
    empty_rules: bool = True
    reward: float = math.inf  # the most that a grammar gains by parsing one more string that is not required


class Growth:
    def __init__(
        self, corpus: Corpus, judge: Judge, descent: Descent, random: np.random.Generator, pace: Pace
    ) -> None:
        self._corpus, self._judge, self._descent = corpus, judge, descent
        self._random, (self._view, self._jitter, _, self._reward) = random, pace

    def grow(self, start: Grown, rules: Rules, examined: Examined) -> Iterator[Grown]:
        """Yields each step from `rules`, on the strings of `start` at first. The last derives every string."""
        corpus, judge = self._corpus, self._judge
        active, excused, required = start.active, start.excused, np.zeros_like(start.active)
        current = judge.score(rules, corpus.evidence(active, required))
        swept, descended = current.score.parsed.sum(), False
        while True:
            parsed = judge.accepted(current, corpus.batch) & ~excused
            missing = np.flatnonzero(~parsed & ~excused)
            nearest = self._nearest(current, missing)
            grown = (active & (parsed | required)) | self._affordable(current, parsed)
            grown[nearest] = True
            forced = nearest[~required[nearest]][: max(self._view // 16, required.sum() // 4, 1)]
            required[forced] = True
            if not len(missing):
                required = grown.copy()
            settled = descended and not len(missing) and grown.sum() <= 1.1 * active.sum()
            active, rules = grown, self._with_stragglers(current, nearest, forced)
            current = judge.score(rules, corpus.evidence(active, required, current.rate, self._reward))
            if settled:
                yield Grown(current, active, excused, int(parsed.sum()))
                return
            if current.score.parsed.sum() > 1.5 * swept:  # so much more evidence may overturn old verdicts
                swept, examined = current.score.parsed.sum(), Examined()
            for step in self._descent.descend(current, examined):
                yield Grown(step, active, excused, int(max(parsed.sum(), step.score.parsed.sum())))
            current, descended = step, True

    def _with_stragglers(self, current: Hypothesis, nearest: np.ndarray, forced: np.ndarray) -> Rules:
        """Where even required strings stay unparsed, every bridge lets in a negative. Spell them out."""
        if len(forced) or not len(nearest):
            return current.rules
        return spelled_out(current.rules, [self._corpus.positives[index] for index in nearest])

    def _affordable(self, current: Hypothesis, parsed: np.ndarray) -> np.ndarray:
        """Steps are taken to grow with the square of the length, as far as they have outrun the tokens."""
        lengths, scored = self._corpus.lengths, np.diff(current.evidence.strings.starts)[current.score.parsed]
        linear = min(6.0, max(2.0, current.score.steps / (scored.sum() + 1)))
        square = max(0.0, current.score.steps - linear * scored.sum()) / ((scored**2).sum() + 1)
        return parsed & (np.cumsum(parsed * lengths * (linear + square * lengths)) < _STEPS_A_SCORE)

    def _nearest(self, current: Hypothesis, missing: np.ndarray) -> np.ndarray:
        """The strings that need the shortest new rule, which counts for less where several need it."""
        candidates = missing[: 4 * self._view]
        strings = [START + self._corpus.positives[index] for index in candidates]
        bridger, judge = Bridger(current.rules, self._corpus.terminals), self._judge
        found = judge.map(lambda string: bridger.bridges(judge.workspace, string, 2), strings)
        support = Counter(bridge for bridges in found for bridge, _ in bridges)
        sizes = [
            min([len(string), *(len(bridge) / support[bridge] ** 0.5 for bridge, _ in bridges)])
            + len(string) / 8
            for string, bridges in zip(strings, found)
        ]
        shaken = np.array(sizes) * np.exp(self._jitter * self._random.standard_normal(len(sizes)))
        return candidates[np.argsort(shaken, kind="stable")[: self._view]]

"""The search for a grammar: grow it from the shortest strings to all of them, then shake it."""

import math

import numpy as np

from gramloom.induction import moves
from gramloom.induction.corpus import Corpus
from gramloom.induction.descent import GAIN, Descent
from gramloom.induction.judge import BudgetSpentError, Hypothesis, Judge
from gramloom.induction.negatives import Negatives, Veto
from gramloom.induction.rules import START, Rules, fresh_nonterminals
from gramloom.parsing.chart import ACCEPTED
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, Progress
from gramloom.runtime.seeds import generator
from gramloom.runtime.threads import Threads

_UNPARSED_IN_VIEW = 80
_STEPS_A_SCORE = 150_000
_LOOKS_AHEAD = 12


def search(
    corpus: Corpus,
    budget: Budget,
    seed: int,
    jobs: int | None,
    progress: Listener,
    *,
    start: Rules | None = None,
    veto: Veto | None = None,
    noise: float = 0.0,
) -> Rules:
    """The best rules found. However early the search is stopped, they derive every positive and no negative.

    The search goes on from `start`, less any rules that let a negative in. About a share `noise` of the
    examples may be contradicted.
    """
    with Threads(jobs) as threads:
        searcher = _Search(corpus, Judge(threads, budget), seed, progress, veto, noise)
        try:
            searcher.run(start or {})
        except BudgetSpentError:
            pass
        except KeyboardInterrupt:
            budget.interrupted = True
        return searcher.result()


class _Search:
    def __init__(
        self, corpus: Corpus, judge: Judge, seed: int, progress: Listener, veto: Veto | None, noise: float
    ) -> None:
        self.corpus, self.judge, self.progress = corpus, judge, progress
        self.random = generator(seed)
        wrong = noise * (len(corpus.positives) + len(corpus.negatives))
        self.negatives = Negatives(corpus, judge, veto, math.ceil(wrong + 2 * math.sqrt(wrong)))
        self.descent = Descent(judge, self.negatives, self.watch)
        self.best: Hypothesis | None = None
        self.stage = "growing"

    def watch(self, current: Hypothesis) -> None:
        if self.best is None or (current.evidence is self.best.evidence and current.nats < self.best.nats):
            self.best = current
        best = self.best
        figures = {
            "rules": len(best.score.counts),
            "parsed": f"{best.score.parsed.sum()}/{len(self.corpus.positives)}",
            "bits": round(best.nats / math.log(2)),
        }
        self.progress(Progress(self.stage, self.judge.budget.seconds, figures))

    def run(self, start: Rules) -> None:
        total = len(self.corpus.positives)
        active, required = np.zeros(total, bool), np.zeros(total, bool)
        current = self.judge.score(start, self.corpus.evidence(active | bool(start), required))
        while accepted := self.negatives.accepted(current, 0)[self.negatives.tolerated :]:
            rarest = min(self.judge.rules_used(current, accepted[0]), key=current.rules.__getitem__)
            current = self.judge.score(moves.delete(current.rules, rarest) or {}, current.evidence)
        if not self.judge.budget.steps > 1:
            self.judge.budget.restart_clock()
        settled = False
        while True:
            parsed = self.judge.verdicts(current, self.corpus.batch) == ACCEPTED
            before = active.sum() + required.sum()
            missing = np.flatnonzero(~parsed)
            active[missing[:_UNPARSED_IN_VIEW]] = True
            if start and not before:
                active |= parsed
            rate = max(3.0, current.score.steps / max(1, np.diff(current.evidence.strings.starts).sum()))
            room = np.cumsum(self.corpus.lengths * parsed) * rate < _STEPS_A_SCORE
            horizon = missing[_UNPARSED_IN_VIEW] if len(missing) > _UNPARSED_IN_VIEW else total
            active[:horizon] |= room[:horizon]
            required[missing[: max(4, required.sum() // 4)]] = True
            if not len(missing):
                required |= active
            if active.sum() + required.sum() == before and settled:
                break
            self.best = current = self.judge.score(current.rules, self.corpus.evidence(active, required))
            current = self.descent.descend(current)
            improved = self.look_ahead(current, _LOOKS_AHEAD if len(missing) else 4 * _LOOKS_AHEAD)
            current, settled = improved, improved is current

    def look_ahead(self, current: Hypothesis, count: int) -> Hypothesis:
        """Make moves that do not help by themselves, and keep those that lead on to something better."""
        seen: set[float] = set()
        for estimate, move in self.descent.near_misses:
            if len(seen) == count:
                break
            if round(estimate, 2) in seen:
                continue
            seen.add(round(estimate, 2))
            if worse := self.descent.after(current, move):
                result = self.descent.descend(worse, base=current)
                if result.nats < current.nats - GAIN:
                    current = result
        return current

    def result(self) -> Rules:
        rules, parsed = {}, np.zeros(len(self.corpus.positives), bool)
        if self.best is not None:
            rules, parsed = self.best.rules, self.judge.verdicts(self.best, self.corpus.batch) == ACCEPTED
        left = {START + self.corpus.positives[index]: 1.0 for index in np.flatnonzero(~parsed)}
        if left and any(START in rule[1:] for rule in rules):
            # Below a recursive start symbol, these strings could combine into a negative.
            inner = next(fresh_nonterminals(rules))
            rules = {START + inner: float(parsed.sum())} | moves.merge(rules, inner, START)
        return rules | left

"""Sharing out effort: a leading attempt, and challengers until they bring nothing better."""

import math
from contextlib import nullcontext
from dataclasses import replace
from enum import Enum, auto

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.ahead import Buffered, Runner
from gramloom.induction.mdl.attempt import Attempt, Grown, Setting
from gramloom.induction.mdl.challengers import Challengers
from gramloom.induction.mdl.dense import Annealing, may_be_dense
from gramloom.induction.mdl.descent import Descent
from gramloom.induction.mdl.growth import Pace
from gramloom.induction.mdl.judge import SECOND, Hypothesis, Judge
from gramloom.induction.mdl.languages import Languages
from gramloom.induction.mdl.local_search import LocalSearch
from gramloom.induction.mdl.negatives import Negatives
from gramloom.induction.mdl.regular import Regular
from gramloom.induction.rules import Rules
from gramloom.induction.run import Run
from gramloom.runtime.parallel.threads import job_count
from gramloom.runtime.seeds import generator

_FIRST_PACE = Pace(view=40, jitter=0.0, empty_rules=False)
_FIRST_ALLOWANCE = 1.5 * SECOND
_RUN_AHEAD = 2  # challengers; a contest seldom ends before it has tried two more
_PATIENCE = 9 * SECOND  # of challengers that neither win nor agree
_DENSE_PATIENCE = 25 * SECOND
_ANNEALING_SHARE = 4  # allowances, which is about what all the other attempts have in a round


class _Verdict(Enum):
    BETTER = auto()
    NEATER = auto()  # the same language, or very nearly, from a better grammar
    SAME = auto()
    CLOSE = auto()  # worse, but more work may change that
    WORSE = auto()


class Contest:
    """`regular` is an automaton that stands beside the attempts, and ends them if they get nowhere."""

    def __init__(
        self, corpus: Corpus, judge: Judge, negatives: Negatives, run: Run, regular: Regular | None
    ) -> None:
        self._regular = regular
        self._corpus, self._judge, self._negatives, self._run = corpus, judge, negatives, run
        self._setting = Setting(corpus, judge, negatives, generator(run.seed), self._watch)
        self._languages = Languages(corpus, judge)
        self._annealing: Annealing | None = None
        self._runner: Runner | None = None
        self._attempts: list[Attempt] = []
        self._grown: dict[tuple[int, float], Attempt] = {}  # by cost and size, which names do not change
        self.leader: Attempt | None = None

    def run(self, start: Rules, trusted: bool, effort: float | None) -> None:
        def first(setting: Setting) -> Attempt:
            return LocalSearch(setting.apart(generator(self._run.seed)), start, _FIRST_PACE, trusted=trusted)

        run = self._run
        # A journal's entries come in one order, and an executor's workers run ahead already.
        spare = effort is None and job_count(run.jobs) > 1 and not (run.journal or run.executor)
        leader = self.leader = Buffered(self._setting, first) if spare else first(self._setting)
        self._attempts.append(leader)
        if effort is not None:
            leader.run(effort * SECOND)
            return
        with (
            Challengers(self._setting, run) as challengers,
            Runner() if spare else nullcontext() as self._runner,
        ):
            challengers.send_ahead(_FIRST_ALLOWANCE)
            self._run_ahead(challengers, 0, _FIRST_ALLOWANCE)
            leader.run(math.inf if trusted else 2 * _FIRST_ALLOWANCE)
            if self._regular:
                self._regular.split_states(self.best[0])
            self._challenge(leader, challengers)

    def _run_ahead(self, challengers: Challengers, leading: float, growing: float) -> None:
        """Have the spare core give the leader, and then the next challengers, about so much more work."""
        if self._runner:
            goals = [(each, growing, False) for each in challengers.upcoming(_RUN_AHEAD)]
            if isinstance(self.leader, Buffered) and leading:
                goals.insert(0, (self.leader, self.leader.work + leading, True))
            self._runner.aim(*goals)

    @property
    def best(self) -> tuple[Hypothesis | None, bool]:
        """The leading grammar, and whether it derives every positive."""
        if not self.leader or not self.leader.state:
            return None, False
        return self.leader.state.hypothesis, self.leader.complete

    @property
    def _work(self) -> float:
        return self._judge.work + sum(attempt.work for attempt in self._attempts)

    def finish(self, hurried: bool = False) -> None:
        """Prefer a simple and general grammar to one that fits the sample a little better.

        When `hurried`, only the second half is done, which is quick and adds most to recall.
        """
        leader = self.leader
        if not leader or leader.trusted or not (state := leader.state):
            return
        descent = Descent(self._judge, self._negatives)
        work = 0.0 if hurried else max(2 * SECOND, self._work / 4)
        for smaller in self._languages.simplify(state.hypothesis, descent, work):
            leader.state = state = replace(state, hypothesis=smaller)
        # A near tie goes to the general reading, the more so where rules seen once show that others are unseen.
        singles, strings = sum(count < 1.5 for count in state.hypothesis.rules.values()), state.active.sum()
        doubt = min(2 + 2 * math.log1p(singles), strings / 150)
        leader.state = replace(state, hypothesis=descent.broadened(state.hypothesis, doubt, strings / 10))

    def _challenge(self, leader: Attempt, challengers: Challengers) -> None:
        allowance, agreed, tried, idle, annealed = _FIRST_ALLOWANCE, 0, 0, 0.0, False
        while not self._settled(leader, agreed, tried, idle):
            began, work = self._work, max(allowance, 1.2 * leader.growth_work * leader.done)
            annealed = self._dense() and not annealed
            challenger = self._annealer() if annealed else challengers.next(work)
            if challenger not in self._attempts:
                self._attempts.append(challenger)
            self._run_ahead(challengers, (2 + tried) * allowance, 1.4 * work)
            challenger.run(work * (_ANNEALING_SHARE if annealed else 1), polish=False)
            verdict = self._compare(challenger, leader)
            if verdict is _Verdict.CLOSE and (twin := self._twin(challenger)):
                verdict = _Verdict.SAME if twin is leader else _Verdict.WORSE
            elif verdict is _Verdict.CLOSE:
                challenger.run(
                    allowance + leader.work - leader.growth_work if challenger.complete else 4 * allowance
                )
                verdict = self._compare(challenger, leader)
            agreed += verdict in (_Verdict.SAME, _Verdict.NEATER)
            tried, idle = tried + 1, idle + self._work - began
            if verdict is _Verdict.BETTER:
                agreed, tried, idle = 0, 0, 0.0
            if verdict in (_Verdict.BETTER, _Verdict.NEATER):
                leader = self.leader = challenger
            if not leader.done and not annealed:
                self._run_ahead(challengers, 0, 1.4 * work)
                leader.run((1 + tried) * allowance)  # the longer it stays ahead, the more it is trusted
                allowance *= 1.4

    def _twin(self, challenger: Attempt) -> Attempt | None:
        """An earlier attempt that grew the same grammar, and has been polished to the end."""
        if not (challenger.complete and challenger.state):
            return None
        grown = challenger.state.hypothesis
        twin = self._grown.setdefault((round(grown.nats), round(grown.size, 3)), challenger)
        return twin if twin is not challenger and twin.done else None

    def _annealer(self) -> Annealing:
        """The same one takes turn after turn, until it is done."""
        if not self._annealing or self._annealing.done:
            random = generator(self._run.seed, 2, len(self._attempts))
            self._annealing = Annealing(self._setting.apart(random))
        return self._annealing

    def _dense(self) -> bool:
        state = self.leader and self.leader.state
        rate = state.hypothesis.rate if state and self.leader and self.leader.complete else math.inf
        return not self._negatives.tolerated and may_be_dense(self._corpus, rate)

    def _settled(self, leader: Attempt, agreed: int, tried: int, idle: float) -> bool:
        """Whether to stop, given the challengers since the last gain: those that agreed, all, and their work."""
        if self._regular and leader.state and self._regular.outlasts(leader.state.hypothesis, self._work):
            return True
        if agreed > 1 and leader.complete:
            return True
        if not leader.done:
            return False
        if leader.trusted:
            return tried >= 2
        if agreed:
            return idle > SECOND
        if self._dense() and not isinstance(leader, Annealing):
            return idle > _DENSE_PATIENCE
        return tried >= 10 or (tried >= 2 and idle > max(_PATIENCE, leader.work / 2))

    def _compare(self, challenger: Attempt, leader: Attempt) -> _Verdict:
        new, old = challenger.state, leader.state
        if new is None or old is None:
            return _Verdict.WORSE
        if self._negatives.refute(new.hypothesis):  # it has yet to heed them
            promising = (
                new.explained == len(self._corpus.positives) and new.hypothesis.size < old.hypothesis.size
            )
            return (
                _Verdict.CLOSE
                if promising and self._by_score(new, old, True, 1.25) is not _Verdict.WORSE
                else _Verdict.WORSE
            )
        verdict = self._by_language(new, old) if challenger.complete and leader.complete else None
        verdict = verdict or self._by_score(new, old, challenger.complete or leader.complete)
        if verdict is _Verdict.CLOSE and (challenger.done or not challenger.complete):
            return _Verdict.WORSE
        return verdict

    def _by_language(self, new: Grown, old: Grown) -> _Verdict | None:
        """None where the score is the better judge: the languages are far apart, or ambiguity is no handicap."""
        strings = len(self._corpus.positives)
        pairs = (new.hypothesis, old.hypothesis), (old.hypothesis, new.hypothesis)
        wasted = [self._languages.excess(wide, narrow, 0.2 * strings) for wide, narrow in pairs]
        if max(wasted) == math.inf:
            return None
        gain = old.hypothesis.size + wasted[1] - new.hypothesis.size - wasted[0]
        if max(wasted) <= 0.001 * strings:
            return _Verdict.NEATER if gain > 0.5 else _Verdict.SAME
        if max(new.hypothesis.score.ambiguity, old.hypothesis.score.ambiguity) < new.active.sum() / 4:
            return None
        return _Verdict.BETTER if gain > 0 else _Verdict.CLOSE

    def _by_score(self, new: Grown, old: Grown, required: bool, margin: float = 1.05) -> _Verdict:
        active = (new.active | old.active) & ~(new.excused | old.excused)
        evidence = self._corpus.evidence(active, active & required)
        fresh, known = (self._judge.score(state.hypothesis.rules, evidence).nats for state in (new, old))
        if fresh < known - 1:
            return _Verdict.BETTER
        return _Verdict.CLOSE if fresh < margin * known else _Verdict.WORSE

    def _watch(self, running: Attempt) -> None:
        if self.leader and (state := self.leader.state):
            stage = running.stage if running is self.leader and not running.done else "trying again"
            explained = f"{state.explained:,} of {len(self._corpus.positives):,}"
            self._run.report(stage, rules=len(state.hypothesis.rules), explained=explained)

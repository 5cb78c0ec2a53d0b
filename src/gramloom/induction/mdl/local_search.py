"""The usual attempt: grow a grammar move by move, set aside any noise, and then shake it."""

import math
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np

from gramloom.induction.mdl import moves, proposals, specialising
from gramloom.induction.mdl.attempt import Attempt, Grown, Setting
from gramloom.induction.mdl.descent import GAIN, Descent, Examined
from gramloom.induction.mdl.growth import Growth, Pace
from gramloom.induction.mdl.judge import SECOND, Hypothesis
from gramloom.induction.mdl.languages import Languages
from gramloom.induction.mdl.moves import Move
from gramloom.induction.mdl.negatives import Negatives
from gramloom.induction.rules import Rules, is_terminal

Step = TypeVar("Step")

_DOUBT = 6.0  # nats
_KICKS = 40
_AGREEMENTS = 40
_LAYERINGS_RANKED, _LAYERINGS = 150, 3
_RARE = (1.5, 4.5)  # rules used less often than these are thrown out and learned again
_AMBIGUOUS = 0.5  # nats; about one string with two readings
_MOST_RELEARNED = 0.25  # uses a string; without a commoner rule, growth would begin all over again


class LocalSearch(Attempt):
    """A `heedless` search leaves the negatives till last, as the way to the right grammar may accept some.

    A `trusted` start is only mended where the examples contradict it.
    """

    def __init__(
        self, setting: Setting, start: Rules, pace: Pace, heedless: bool = False, trusted: bool = False
    ) -> None:
        super().__init__(setting)
        self._start, self._pace, self._heedless, self.trusted = start, pace, heedless, trusted

    def _steps(self) -> Iterator[Grown | None]:
        corpus, negatives = self._corpus, self._setting.negatives
        nothing = np.zeros(len(corpus.positives), bool)
        active = nothing | bool(self._start)
        state = Grown(self._judge.score(self._start, corpus.evidence(active, nothing)), active, nothing)
        if self._heedless:
            self._heed(Negatives([], self._judge))
            state = yield from _shown(self._growth.grow(state, state.hypothesis.rules, Examined()))
            if negatives.refute(state.hypothesis):
                state = yield from self._polish(state)
        self._heed(negatives)
        rules = negatives.repaired(state.hypothesis).rules
        state = yield from _shown(self._growth.grow(state, rules, Examined(rules if self.trusted else ())))
        state = yield from self._without_noise(state)
        self.stage = "polishing"
        yield state
        if not self.trusted:
            state = yield from self._polish(state)
        if state.excused.any() and not self.trusted:
            # Under the polished grammar, several strings that were set aside may turn out to share a rule.
            again = Grown(state.hypothesis, state.active, nothing)
            state = yield from _hidden(self._growth.grow(again, state.hypothesis.rules, Examined()))
            yield (yield from self._without_noise(state))

    def _heed(self, negatives: Negatives) -> None:
        self._descent = Descent(self._judge, negatives)
        descent = Descent(self._judge, negatives, self._pace.empty_rules)
        self._growth = Growth(self._corpus, self._judge, descent, self._setting.random, self._pace)

    def _without_noise(self, state: Grown) -> Generator[None, None, Grown]:
        """Set aside the strings that need a rule almost to themselves, as many as may be wrong."""
        tolerated = self._setting.negatives.tolerated
        while state.excused.sum() < tolerated:
            rules, excused = state.hypothesis.rules, state.excused
            for rule in proposals.slips(rules, tolerated):
                fewer = moves.delete(rules, rule) or {}
                without = self._judge.score(fewer, state.hypothesis.evidence)
                lost = excused | ~self._judge.accepted(without, self._corpus.batch)
                if lost.sum() <= tolerated and without.rules:
                    rules, excused = fewer, lost
            if (excused == state.excused).all():
                break
            start = Grown(state.hypothesis, state.active & ~excused, excused)
            state = yield from _hidden(self._growth.grow(start, rules, Examined()))
        return state

    def _polish(self, state: Grown) -> Generator[Grown | None, None, Grown]:
        """Rounds of kicks and regrowth, for as long as they change the language."""
        languages = Languages(self._corpus, self._judge)
        while True:
            before = state.hypothesis
            best = yield from self._kick(before)
            for rare in (0.0, *_RARE):
                kept = {rule: count for rule, count in best.rules.items() if count > rare}
                if (len(kept) < len(best.rules)) if rare else best is not before:
                    regrown = yield from _hidden(self._growth.grow(state, kept, Examined(kept)))
                    if self._is_better(regrown, state):
                        state, best = regrown, regrown.hypothesis
                        yield state
            small_gain = before.nats - state.hypothesis.nats < 0.02 * before.nats
            if state.hypothesis is before or (small_gain and languages.agree(before, state.hypothesis)):
                if not (relearned := (yield from self._relearned(state))):
                    return state
                yield (state := relearned)

    def _relearned(self, state: Grown) -> Generator[None, None, Grown | None]:
        """A better grammar, grown again without one rule of non-terminals alone, if there is one.

        No terminal holds such a rule in place, so where the grammar is ambiguous it may join the wrong parts.
        """
        if self._corpus.prior.designed or state.hypothesis.score.ambiguity < _AMBIGUOUS:
            return None
        rules, end = state.hypothesis.rules, self._judge.work + max(SECOND, self.growth_work / 2)
        for rule in sorted(rules, key=rules.__getitem__):
            if rules[rule] > _MOST_RELEARNED * state.active.sum():
                break
            if rule[1:] and not any(map(is_terminal, rule)):
                kept = moves.delete(rules, rule) or {}
                for regrown in self._growth.grow(state, kept, Examined(kept)):  # noqa: B007
                    yield None
                    if self._judge.work > end:
                        return None
                if self._is_better(regrown, state):
                    return regrown
        return None

    def _kick(self, start: Hypothesis) -> Generator[None, None, Hypothesis]:
        """Make moves that do not help by themselves, and keep those that lead on to something better."""
        examined = Examined()
        best = yield from _hidden(self._descent.descend(start, examined))
        while layered := (yield from self._layered(best)):
            best = layered
        if best.rules.keys() - examined.rules[0]:
            best = yield from _hidden(self._descent.descend(best, examined))
        if (wider := self._descent.broadened(best, _DOUBT)) is not best:
            trial = yield from _hidden(self._descent.descend(wider, Examined(best.rules), undone=best))
            best = trial if trial.nats < best.nats - GAIN else best
        end = self._judge.work + max(SECOND, self.growth_work)
        for move in self._kicks(examined):
            if self._judge.work < end and (worse := self._descent.kicked(best, move)):
                trial = yield from _hidden(self._descent.descend(worse, Examined(best.rules), undone=best))
                if trial is worse and trial.nats < best.nats - GAIN:
                    trial = self._judge.score(trial.rules, trial.evidence, rival=best)
                best = trial if trial.nats < best.nats - GAIN else best
        return best

    def _layered(self, current: Hypothesis) -> Generator[None, None, Hypothesis | None]:
        """A better grammar with one more agreement, or level of nesting told apart, if there is one."""
        taken = self._judge.rules_taken(current)
        for change, move in self._descent.rank(current, islice(specialising.agreements(taken), _AGREEMENTS))[
            :1
        ]:
            if change < -_DOUBT and (trial := self._descent.after(current, move, current.nats - _DOUBT)):
                return (yield from _hidden(self._descent.descend(trial, Examined(current.rules))))
        layerings = specialising.layerings(current.rules, taken)
        for _, move in self._descent.rank(current, islice(layerings, _LAYERINGS_RANKED))[:_LAYERINGS]:
            if trial := self._descent.after(current, move):
                if trial.nats > current.nats - _DOUBT:
                    trial = yield from _hidden(
                        self._descent.descend(trial, Examined(current.rules), undone=current)
                    )
                if trial.nats < current.nats - GAIN:
                    return trial
        return None

    def _kicks(self, examined: Examined) -> list[Move]:
        distinct = {round(loss, 2): move for move, loss in examined.losses.items() if loss < math.inf}
        return [distinct[loss] for loss in sorted(distinct)[:_KICKS]]

    def _is_better(self, rival: Grown, state: Grown) -> bool:
        active = rival.active | state.active
        evidence = self._corpus.evidence(active, active)
        new, old = (self._judge.score(each.hypothesis.rules, evidence).nats for each in (rival, state))
        return new < old - 2 * GAIN


def _shown(steps: Iterable[Step]) -> Generator[Step, None, Step]:
    """Pass each step on, and return the last."""
    for step in steps:
        yield step
    return step


def _hidden(steps: Iterable[Step]) -> Generator[None, None, Step]:
    """Allow a pause at each step, and return the last."""
    for step in steps:  # noqa: B007
        yield None
    return step

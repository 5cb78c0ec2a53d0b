"""Fresh attempts in other orders. Each depends on its number alone, so a cluster can grow them ahead of their turn."""

import logging
import math
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.ahead import Buffered, Pause
from gramloom.induction.mdl.attempt import Attempt, Grown, Setting
from gramloom.induction.mdl.growth import Pace
from gramloom.induction.mdl.judge import Judge
from gramloom.induction.mdl.local_search import LocalSearch
from gramloom.induction.mdl.negatives import Negatives
from gramloom.induction.run import Run
from gramloom.runtime.budget import Budget
from gramloom.runtime.parallel.tasks import width_of
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.seeds import generator
from gramloom.runtime.user_code.outcomes import describe

_MOST_AHEAD = 10  # a contest ends after this many have lost
_ALLOWANCES_AHEAD = 3

log = logging.getLogger(__name__)


def _challenger(setting: Setting, seed: int, number: int) -> LocalSearch:
    view, jitter = (20, 80, 8, 40)[number % 4], (0.2, 0.4, 0.1)[number % 3]
    pace = Pace(view, jitter, empty_rules=number % 4 > 1, reward=(25.0, 10.0, math.inf)[number % 3])
    return LocalSearch(setting.apart(generator(seed, 1, number)), {}, pace, heedless=number % 2 == 0)


def _scout(corpus: Corpus, tolerated: int, seed: int, number: int, work: float) -> list[Pause]:
    """A worker's task: the course of one challenger's growth, for this much work."""
    trail, judge = [], Judge(Threads(1), Budget())

    def note(attempt: Attempt) -> None:
        trail.append(Pause(attempt.state, attempt.stage, attempt.work, judge.budget.steps))

    setting = Setting(corpus, judge, Negatives(corpus.negatives, judge, tolerated), generator(seed), note)
    _challenger(setting, seed, number).run(work, polish=False)
    return trail


class _Scouted(Attempt):
    """Follows a worker's trail. The few challengers that are wanted beyond its end are then run again here."""

    def __init__(self, setting: Setting, trail: list[Pause], local: Attempt) -> None:
        super().__init__(replace(setting, judge=setting.judge.apart()))
        self._trail, self._local = trail, local

    def _steps(self) -> Iterator[Grown | None]:
        budget, charged = self._judge.budget, 0
        for state, self.stage, self._judge.work, steps in self._trail:  # noqa: B020
            budget.steps, charged = budget.steps + steps - charged, steps
            yield state
        budget.steps -= charged
        for _ in self._trail:
            self._local.step()
        while True:
            self._local.step()
            self.stage, self._judge.work = self._local.stage, self._local.work
            yield self._local.state


class Challengers:
    """Leaving its `with` block cancels the tasks that are left."""

    def __init__(self, setting: Setting, run: Run) -> None:
        self._setting, self._run, self._executor = setting, run, run.executor
        self._sent: dict[int, Future[list[Pause]]] = {}
        self._buffered: dict[int, Buffered] = {}
        self._number = 0

    def upcoming(self, count: int) -> list[Buffered]:
        """The next few, for a thread to run ahead."""
        numbers = range(self._number, self._number + count)
        for number in numbers:
            if number not in self._buffered:
                make = partial(_challenger, seed=self._run.seed, number=number)
                self._buffered[number] = Buffered(self._setting, make)
        return [self._buffered[number] for number in numbers]

    def send_ahead(self, allowance: float) -> None:
        """Keep the executor's workers busy with the next few, which will be allowed about this much work."""
        if not self._executor:
            return
        task = self._setting.corpus, self._setting.negatives.tolerated, self._run.seed
        for number in range(self._number, self._number + min(width_of(self._executor) or 2, _MOST_AHEAD)):
            if number not in self._sent:
                try:
                    future = self._executor.submit(_scout, *task, number, _ALLOWANCES_AHEAD * allowance)
                except RuntimeError as error:
                    self._go_on_here(error)
                    return
                self._sent[number] = future

    def next(self, allowance: float) -> Attempt:
        self.send_ahead(allowance)
        number, self._number = self._number, self._number + 1
        if number in self._buffered:
            return self._buffered.pop(number)
        local = _challenger(self._setting, self._run.seed, number)
        if not (future := self._sent.get(number)):
            return local
        while not wait([future], 0.05).done:
            self._run.budget.check()
        try:
            return _Scouted(self._setting, self._sent.pop(number).result(), local)
        except Exception as error:
            self._go_on_here(error)
            return local

    def _go_on_here(self, error: Exception) -> None:
        log.warning("the executor failed (%s), so the search goes on here", describe(error))
        self._executor = None
        self.__exit__()

    def __enter__(self) -> "Challengers":
        return self

    def __exit__(self, *_: object) -> None:
        while self._sent:
            self._sent.popitem()[1].cancel()

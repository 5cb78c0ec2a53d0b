"""Running attempts ahead of their turn on a spare core.

Much of one attempt cannot be shared among threads. But no attempt depends on another, so a thread can take the steps
that will be wanted next. They are counted only when their turn comes, and so the result is the same on any cores.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from gramloom.induction.mdl.attempt import Attempt, Grown, Setting
from gramloom.runtime.budget import Budget, StopReason


class Pause(NamedTuple):
    """Where an attempt stood after a step, with the work and the budget's steps up to then."""

    state: Grown | None
    stage: str
    work: float
    steps: int


class _Credit(Budget):
    """Counts steps of its own, and is spent when the run's budget is."""

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self._budget = budget

    @property
    def spent(self) -> StopReason | None:
        return "interrupted" if self.interrupted else self._budget.spent


class Buffered(Attempt):
    """The attempt that `make` gives for a setting, whose steps any thread may take in advance."""

    def __init__(self, setting: Setting, make: Callable[[Setting], Attempt]) -> None:
        super().__init__(replace(setting, judge=setting.judge.apart()))
        self.credit = _Credit(setting.judge.budget)
        own = setting.judge.apart()
        own.budget = self.credit
        self.local = make(replace(setting, judge=own))
        self.trusted, self.running = self.local.trusted, False
        self._trail, self._lock = deque[Pause | BaseException](), threading.Lock()

    def run(self, work: float, polish: bool = True) -> None:
        self.running = True
        try:
            super().run(work, polish)
        finally:
            self.running = False

    def step_ahead(self) -> bool:
        """Returns false if the step failed. The failure is raised when its turn comes."""
        with self._lock:
            try:
                self._take_step()
            except Exception as error:
                self._trail.append(error)
                return False
        return True

    def _take_step(self) -> None:
        self.local.step()
        self._trail.append(Pause(self.local.state, self.local.stage, self.local.work, self.credit.steps))

    def _steps(self) -> Iterator[Grown | None]:
        budget, charged = self._judge.budget, 0
        while True:
            if not self._trail:
                with self._lock:
                    if not self._trail:
                        self._take_step()
            if isinstance(pause := self._trail.popleft(), BaseException):
                raise pause
            state, self.stage, self._judge.work, steps = pause
            budget.steps, charged = budget.steps + steps - charged, steps
            yield state


class Runner:
    """A thread that steps the first of its attempts that is short of its goal and is not running. Use it in `with`."""

    def __init__(self) -> None:
        self._goals: list[tuple[Buffered, float, bool]] = []
        self._changed, self._ended = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="gramloom-ahead", daemon=True)

    def aim(self, *goals: tuple[Buffered, float, bool]) -> None:
        """Each goal is an attempt, the work to take it up to, and whether to go on once it is complete."""
        self._goals = list(goals)
        self._changed.set()

    def _work(self) -> None:
        while not self._ended:
            self._changed.clear()
            for attempt, work, polish in self._goals:
                local = attempt.local
                if (
                    not attempt.running
                    and local.work < work
                    and not (local.done if polish else local.complete)
                ):
                    if not attempt.step_ahead():
                        return
                    break
            else:
                self._changed.wait()

    def __enter__(self) -> "Runner":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        for attempt, _work, _polish in self._goals:
            attempt.credit.interrupted = True
        self._changed.set()

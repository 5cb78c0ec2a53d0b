"""The settings that every stage of one call of `learn` shares."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass

from gramloom.induction.journal import Journal
from gramloom.runtime.budget import Budget, BudgetSpentError
from gramloom.runtime.progress import Listener, Progress, ignore


@dataclass(frozen=True)
class Run:
    budget: Budget
    seed: int = 0
    jobs: int | None = 1
    progress: Listener = ignore
    noise: float = 0.0
    journal: Journal | None = None
    executor: Executor | None = None

    def check(self) -> None:
        """Count a step, or raise `BudgetSpentError`."""
        self.budget.check()
        self.budget.steps += 1

    @contextmanager
    def limited(self, steps: float) -> Iterator[None]:
        """A block in which the budget runs out after at most `steps` more steps."""
        limit = self.budget.max_steps
        self.budget.max_steps = min(limit, self.budget.steps + steps)
        try:
            yield
        finally:
            self.budget.max_steps = limit

    @contextmanager
    def stage(self) -> Iterator[None]:
        """A block that ends quietly at a limit or on Ctrl-C."""
        try:
            yield
        except BudgetSpentError:
            pass
        except KeyboardInterrupt:
            self.budget.interrupted = True

    def report(self, stage: str, **figures: object) -> None:
        self.progress(Progress(stage, self.budget.seconds, figures))

"""The settings that every stage of one call of `learn` shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gramloom.induction.corpus import Corpus
from gramloom.induction.journal import Journal
from gramloom.induction.judge import BudgetSpentError
from gramloom.induction.rules import Rules
from gramloom.induction.search import search
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, Progress


@dataclass(frozen=True)
class Run:
    budget: Budget
    seed: int
    jobs: int | None
    progress: Listener
    noise: float
    journal: Journal | None = None

    def check(self) -> None:
        """Count a step, or raise `BudgetSpentError`."""
        if self.budget.spent:
            raise BudgetSpentError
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

    def search(self, corpus: Corpus, start: Rules | None = None, thorough: bool = True) -> Rules:
        settings = self.budget, self.seed, self.jobs, self.progress
        return search(
            corpus, *settings, start=start, noise=self.noise, thorough=thorough, journal=self.journal
        )

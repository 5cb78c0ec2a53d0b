"""When a search has to stop."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from gramloom.errors import GramloomError

StopReason = Literal["converged", "time limit", "step limit", "interrupted"]


class BudgetSpentError(Exception):
    """Raised at a limit, to end a search from however deep inside it."""


class Budget:
    """Limits on time and steps, and a flag that any thread may raise. The clock starts at creation."""

    def __init__(self, time_limit: float | None = None, max_steps: int | None = None) -> None:
        for name, limit in [("time limit", time_limit), ("step limit", max_steps)]:
            if limit is not None and not limit >= 0:
                raise GramloomError(f"the {name} is {limit}; give 0 or more")
        self.time_limit = math.inf if time_limit is None else time_limit
        self.max_steps = math.inf if max_steps is None else max_steps
        self.steps = 0
        self.interrupted = False
        self.restart_clock()

    def restart_clock(self, seconds: float = 0.0) -> None:
        """Call this once kernels are compiled, so that a first run searches as long as later ones.

        A resumed run gives the `seconds` that it has spent already.
        """
        self._started = time.monotonic() - seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock, as for compiling."""
        began = self.seconds
        try:
            yield
        finally:
            self._started += self.seconds - began

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def spent(self) -> StopReason | None:
        """Why the search must stop now, if it must."""
        if self.interrupted:
            return "interrupted"
        if self.steps >= self.max_steps:
            return "step limit"
        return "time limit" if self.seconds >= self.time_limit else None

    def check(self) -> None:
        if self.spent:
            raise BudgetSpentError

"""What the engine asks of an evaluator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.identity import fitness_identity
from gramloom.evolution.kernels import Programs
from gramloom.evolution.work_stealing import Stop
from gramloom.grammar.model import Grammar
from gramloom.phrasing import shortened
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.user_code.identity import is_plain

WORST_CASE = 1e30  # large, but a sum of such still fits a float32
SHOWN_LENGTH = 80  # of a text in a message
EXACT = 1e-12  # an error below this is rounding
MAX_CASES = 64  # compiled evaluators add up the errors of several rows as one case


@dataclass
class Scores:
    """`fitness` is what users see. `loss` is what selection minimises: NaN until known, infinite on failure.

    `cases` has a row of errors for each program, for lexicase selection. `cause` is that of the first failure,
    and `culprit` its whole text.
    """

    loss: np.ndarray
    fitness: np.ndarray
    cases: np.ndarray
    cause: str = ""
    culprit: str = ""

    @classmethod
    def pending(cls, count: int, cases: int = 0) -> "Scores":
        return cls(np.full(count, np.nan), np.zeros(count), np.zeros((count, cases), np.float32))

    def __len__(self) -> int:
        return len(self.loss)

    @property
    def objectives(self) -> np.ndarray:
        """In a run with several objectives, `cases` holds those to minimise, each float64 in two cells."""
        return self.cases.view(np.float64)

    def make_cases(self, cases: int) -> None:
        self.cases = np.zeros((len(self), cases), np.float32)

    def take(self, which: np.ndarray | slice) -> "Scores":
        """A view for a slice, and otherwise a copy."""
        cases = self.cases[which] if isinstance(which, slice) else self.cases.take(which, 0)
        return Scores(self.loss[which], self.fitness[which], cases)

    def put(self, which: np.ndarray, other: "Scores") -> None:
        self.loss[which], self.fitness[which] = other.loss, other.fitness
        if other.cases.shape[1]:
            self.cases[which] = other.cases


class RunContext(NamedTuple):
    """What an evaluator may need to know of the run."""

    grammar: Grammar
    maximize: bool = False
    paper: bool = False
    jobs: int | None = None
    objectives: int | None = None


class Evaluator:
    """Scores programs by their text alone. Only `evaluate` has to be written."""

    defaults: Mapping[str, Any] = {}  # the settings that suit it
    cases = 0  # how many errors it can give for each program
    ideal = -np.inf  # a fitness this low cannot be improved on
    generation: int | None = None  # set this to 0 if scores depend on it, and the run keeps it up to date
    failures_are_usual = True  # then they draw a remark, and no warning
    slow_to_finish = False  # then, after Ctrl-C, only the best program is finished

    def prepare(self, examples: Programs, context: RunContext) -> None:
        """Called before the clock starts, with random programs: compile, and refuse what cannot be scored."""

    def evaluate(self, programs: Programs, scores: Scores, threads: Threads, stop: Stop) -> None:
        """Fill in `scores`. Ask `stop` every fraction of a second, and leave the rest unknown if it says so."""
        raise NotImplementedError

    def finish(self, text: str, fitness: float) -> tuple[str, float]:
        """A program and its fitness as the result shows them."""
        return text, fitness

    def choose(self, front: Sequence[tuple[str, float]]) -> int:
        """Which of the finished programs, from the smallest to the fittest, is the result."""
        return len(front) - 1

    def identity(self) -> dict[str, Any]:
        """What a checkpoint records of the prepared evaluator, so that it can refuse another.

        By default: the class's name, and its attributes that are numbers, texts or arrays.
        """
        setup = {name: value for name, value in vars(self).items() if is_plain(value)}
        return fitness_identity(type(self).__name__.lstrip("_"), setup)

    def close(self) -> None:
        """Called when a run ends, however it ends."""


def failed(text: str, cause: str) -> str:
    """A failure as it is reported."""
    return f"{cause}, on {shortened(text, SHOWN_LENGTH)!r}"


def require_one_error(context: RunContext) -> None:
    if context.maximize:
        raise GramloomError("this fitness is an error, which is minimised; leave out maximize")
    if context.objectives:
        raise GramloomError(
            "this fitness is one error, and the front weighs it against size; leave out objectives"
        )

"""What the engine asks of an evaluator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.kernels import WORD
from gramloom.grammar.model import Grammar
from gramloom.runtime.threads import Result, Threads

Stop = Callable[[], bool]

WORST_CASE = 1e30
MAX_CASES = 64  # compiled evaluators add up the errors of several rows as one case


class Programs(NamedTuple):
    """Texts in UTF-8: program i is `data[starts[i] : ends[i]]`. `data` ends with a spare WORD."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Programs":
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        bounds = np.cumsum([0, *map(len, encoded)])
        return cls(
            np.frombuffer(bytearray().join([*encoded, bytes(WORD)]), np.uint8), bounds[:-1], bounds[1:]
        )

    @property
    def total(self) -> int:
        return len(self.starts)

    def take(self, which: np.ndarray | slice) -> "Programs":
        return Programs(self.data, self.starts[which], self.ends[which])

    def text(self, index: int) -> str:
        return self.data[self.starts[index] : self.ends[index]].tobytes().decode("utf-8", "surrogatepass")

    def texts(self) -> list[str]:
        data, spans = self.data.tobytes(), zip(self.starts.tolist(), self.ends.tolist())
        if data.isascii():
            text = data.decode()
            return [text[start:end] for start, end in spans]
        return [data[start:end].decode("utf-8", "surrogatepass") for start, end in spans]


@dataclass
class Scores:
    """`fitness` is what users see. `loss` is what selection minimises: NaN until known, infinite on failure.

    `cases` has a row of errors for each program, for lexicase selection. `cause` is that of the first failure.
    """

    loss: np.ndarray
    fitness: np.ndarray
    cases: np.ndarray
    cause: str = ""

    @classmethod
    def pending(cls, count: int, cases: int = 0) -> "Scores":
        return cls(np.full(count, np.nan), np.zeros(count), np.zeros((count, cases), np.float32))

    def __len__(self) -> int:
        return len(self.loss)

    def make_cases(self, cases: int) -> None:
        self.cases = np.zeros((len(self), cases), np.float32)

    def take(self, which: np.ndarray | slice) -> "Scores":
        """A view for a slice, and otherwise a copy."""
        return Scores(self.loss[which], self.fitness[which], self.cases[which])

    def put(self, which: np.ndarray, other: "Scores") -> None:
        self.loss[which], self.fitness[which] = other.loss, other.fitness
        if other.cases.shape[1]:
            self.cases[which] = other.cases


class Aim(NamedTuple):
    """What an evaluator may need to know of the run."""

    grammar: Grammar
    maximize: bool = False
    paper: bool = False
    jobs: int | None = None


class Evaluator:
    """Scores programs by their text alone. Only `evaluate` has to be written."""

    defaults: Mapping[str, Any] = {}  # the settings that suit it
    cases = 0  # how many errors it can give for each program
    ideal = -np.inf  # a fitness this low cannot be improved on
    slow_to_finish = False  # then, after Ctrl-C, only the best program is finished

    def prepare(self, examples: Programs, aim: Aim) -> None:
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

    def close(self) -> None:
        """Called when a run ends, however it ends."""


def in_slices(
    work: Callable[[slice], Result], count: int, most: int, threads: Threads, stop: Stop
) -> list[Result]:
    """Share out `count` items in slices of at most `most`. After a stop, the results cover the first only."""
    rounds = -(-count // (most * threads.jobs))
    step = -(-count // (rounds * threads.jobs)) if count else 1
    slices = [slice(start, min(start + step, count)) for start in range(0, count, step)]
    results: list[Result] = []
    for first in range(0, len(slices), threads.jobs):
        if first and stop():
            break
        results += threads.map(work, slices[first : first + threads.jobs])
    return results


def never() -> bool:
    return False


def failed(text: str, cause: str) -> str:
    """A failure as it is reported."""
    return f"{cause}, on {text[:80] + '…' * (len(text) > 80)!r}"


def refuse_maximum(aim: Aim) -> None:
    if aim.maximize:
        raise GramloomError("this fitness is an error, which is minimised; leave out maximize")

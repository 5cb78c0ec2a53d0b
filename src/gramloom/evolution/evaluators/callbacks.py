"""Fitness from users' own code: a Python function or a command."""

import copy
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import WORST_CASE, Evaluator, RunContext, Scores, failed
from gramloom.evolution.kernels import Programs
from gramloom.evolution.work_stealing import Stop, never
from gramloom.formats.checkpoint import code_fingerprint
from gramloom.formats.text import PathLike
from gramloom.grammar.marks import finish_text
from gramloom.grammar.model import Grammar
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.user_code.commands import Command, Finished
from gramloom.runtime.user_code.functions import takes_generation, wrapped
from gramloom.runtime.user_code.identity import code_identity
from gramloom.runtime.user_code.outcomes import Failure
from gramloom.runtime.user_code.workers import DEFAULT_TIMEOUT, Workers

_SAME_SCORE = 1e-9  # another machine may round the last digits otherwise
_PLAIN_NUMBERS = {int, float, bool, np.float64, np.int64}


class FunctionFitness(Evaluator):
    """A function of the text that returns a number, or a list of errors that add up to one.

    With `batch` it takes a list of texts and returns as many results. It runs in the calling thread, unless
    `processes` or `executor` says otherwise. A call that raises, takes over `timeout` seconds for each text, or
    returns no finite number is a failure: it is counted, and the run goes on.

    A function with a parameter named `generation` gets the generation's number there. Every text is then scored
    anew in each generation, and the result is the best of the last.

    Args:
        function: The function.
    """

    failures_are_usual = False

    def __init__(
        self,
        function: Callable[[Any], Any] | Command,
        *,
        batch: bool = False,
        timeout: float | None = DEFAULT_TIMEOUT,
        processes: bool = False,
        executor: Executor | None = None,
    ) -> None:
        self.function, self.batch, self.timeout = function, batch, timeout
        self._where: dict[str, Any] = {"processes": processes, "executor": executor}
        self._workers: Workers | None = None
        if takes_generation(function):
            self.generation, self.defaults = 0, {**self.defaults, "cache": False}

    def on(self, executor: Executor) -> Self:
        """The same fitness, called on `executor`."""
        other = copy.copy(self)
        other._where = self._where | {"executor": executor}
        return other

    def prepare(self, examples: Programs, context: RunContext) -> None:
        code: Any = self.function
        code = code if self.generation is None else wrapped(code, _call_with_generation)
        self._workers = Workers(code, timeout=self.timeout, jobs=context.jobs, **self._where)
        self._context, self._has_worked, self.cases = context, False, 2 * (context.objectives or 0)

    def evaluate(self, programs: Programs, scores: Scores, threads: Threads, stop: Stop) -> None:
        """The first scores may be known already, from a checkpoint."""
        assert self._workers is not None
        texts, done = finished(programs, self._context.grammar), int(np.count_nonzero(~np.isnan(scores.loss)))
        while done < len(texts) and not (done and stop()):
            # Until one call works, a few at a time, so that the run sees early if none does.
            few = max(self._workers.width, done // 2)
            span = slice(done, len(texts) if self._has_worked or self.batch else done + few)
            self._score(self._workers, texts, span, scores, stop)
            self._has_worked, done = self._has_worked or bool((scores.loss < np.inf).any()), span.stop
        self.cases = scores.cases.shape[1]

    def _score(self, workers: Workers, texts: list[str], span: slice, scores: Scores, stop: Stop) -> None:
        outcomes: list[Any] = []
        entered = 0

        def enter() -> None:
            nonlocal entered
            new = outcomes[entered:]
            record(new, scores, span.start + entered, self._context.maximize, texts, self._context.objectives)
            entered += len(new)

        def enter_and_ask() -> bool:
            """A generation can take hours, so progress and checkpoints see each score soon."""
            try:
                enter()
            except GramloomError:
                return True  # raised again below, where it cannot pass for an error of the function
            return stop()

        try:
            self._call(workers, texts[span], enter_and_ask, outcomes)
        finally:
            enter()

    def _call(self, workers: Workers, texts: list[str], stop: Stop, outcomes: list[Any]) -> None:
        if not self.batch:
            workers.map(self._items(texts), stop=stop, into=outcomes)
            return
        step = -(-len(texts) // workers.width)
        batches = [texts[start : start + step] for start in range(0, len(texts), step)]
        workers.timeout = (self.timeout or math.inf) * step
        for batch, values in zip(batches, workers.map(self._items(batches), stop=stop)):
            if isinstance(values, Failure):
                values = [values] * len(batch)
            if not isinstance(values, Sequence | np.ndarray) or len(values) != len(batch):
                message = f"the fitness function got {len(batch):,} texts and returned {values!r:.60}"
                raise GramloomError(f"{message}; return a list with one result for each")
            outcomes += list(values)

    def _items(self, arguments: list[Any]) -> list[Any]:
        return arguments if self.generation is None else [(each, self.generation) for each in arguments]

    def finish(self, text: str, fitness: float) -> tuple[str, float]:
        return finish_text(text, self._context.grammar), fitness

    def identity(self) -> dict[str, Any]:
        name = code_identity(self.function)[0]
        return {"the fitness": name, "the fitness's code": code_fingerprint(self.function)}

    def contradiction(self, texts: Sequence[str], saved: Sequence[float]) -> str | None:
        """How the function now scores one of these finished texts otherwise than was saved, if it does.

        A function that disagrees with itself is noisy, and contradicts nothing.
        """
        for text, then, now in zip(texts, saved, self._fitness_of(texts)):
            if not math.isclose(now, then, rel_tol=_SAME_SCORE) and self._fitness_of([text]) == [now]:
                change = "fails now" if now == math.inf else f"is now {now:.10g}"
                return failed(text, f"the fitness was {then:.10g} and {change}")
        return None

    def _fitness_of(self, texts: Sequence[str]) -> list[float]:
        assert self._workers is not None
        outcomes: list[Any] = []
        self._call(self._workers, list(texts), never, outcomes)
        return [
            math.inf if isinstance(values, str) else float(values.sum()) for values in map(_numbers, outcomes)
        ]

    def close(self) -> None:
        if self._workers:
            self._workers.close()


class CommandFitness(FunctionFitness):
    """A command that gets the text on standard input, or in a file where `{}` stands.

    It prints a number, or several errors that add up to one, on its last line. It runs in a scratch folder, or in
    `workdir`.

    Args:
        command: The command line, or its words.
        options: As for `FunctionFitness`.
    """

    defaults = {"population": 100, "generations": 50}  # noqa: RUF012

    def __init__(
        self, command: str | Sequence[str], *, workdir: PathLike | None = None, **options: Any
    ) -> None:
        super().__init__(Command(command, workdir), **options)


def _call_with_generation(function: Callable[..., Any], item: tuple[Any, int]) -> Any:
    return function(item[0], generation=item[1])


def finished(programs: Programs, grammar: Grammar) -> list[str]:
    """The texts as users' code gets them."""
    return [finish_text(text, grammar) for text in programs.texts()] if grammar.marks else programs.texts()


def record(
    outcomes: Sequence[Any],
    scores: Scores,
    at: int,
    maximize: bool,
    texts: Sequence[str] = (),
    objectives: int | None = None,
) -> None:
    """Enter what users' code returned, from position `at` on."""
    sign, span = -1.0 if maximize else 1.0, slice(at, at + len(outcomes))
    odd: Sequence[int] = range(len(outcomes))
    if set(map(type, outcomes)) <= _PLAIN_NUMBERS and not scores.cases.shape[1]:
        try:
            scores.fitness[span] = outcomes
            scores.loss[span] = sign * scores.fitness[span]
            odd = np.flatnonzero(~np.isfinite(scores.loss[span])).tolist()
        except OverflowError:
            pass
    for index in odd:
        values, place = _numbers(outcomes[index]), at + index
        if isinstance(values, str):
            scores.loss[place] = np.inf
            if not scores.cause:
                scores.cause = failed(texts[place], values) if texts else values
                scores.culprit = texts[place] if texts else ""
            continue
        scores.fitness[place] = values.sum()
        scores.loss[place] = sign * scores.fitness[place]
        if objectives:
            if len(values) != objectives:
                raise GramloomError(
                    f"the fitness gave {len(values):,} numbers; give one for each of the {objectives} objectives"
                )
            scores.objectives[place] = sign * values
            continue
        if len(values) > 1 and not scores.cases.shape[1]:
            earlier = np.flatnonzero(scores.loss[:place] < np.inf)
            scores.make_cases(len(values))
            scores.cases[earlier] = WORST_CASE
        if len(values) == scores.cases.shape[1]:
            scores.cases[place] = np.minimum(np.maximum(sign * values, -WORST_CASE), WORST_CASE)
        elif len(values) == 1:  # a lone number among lists of errors is a penalty
            scores.cases[place] = WORST_CASE
        else:
            counts = f"{len(values):,} errors for one program and {scores.cases.shape[1]:,} for another"
            raise GramloomError(f"the fitness gave {counts}; give the same cases for each")


def _numbers(outcome: Any) -> np.ndarray | str:
    """The errors in an outcome, or why there are none."""
    if isinstance(outcome, Failure):
        return outcome.message
    value = outcome
    if isinstance(outcome, Finished):
        if outcome.status:
            complaint = outcome.errors.strip().rpartition("\n")[2][:200]
            ending = f" ({complaint})" if complaint else ""
            return f"the command ended with exit status {outcome.status}{ending}"
        line = outcome.output.strip().rpartition("\n")[2]
        value, fault = line.split(), f"the command's last line was {line[:60]!r}, which is no finite number"
    try:
        if isinstance(outcome, Finished) or np.asarray(value).dtype.kind in "biufO":
            values = np.asarray(value, np.float64).ravel()
            if len(values) and math.isfinite(values.sum()):
                return values
    except (TypeError, ValueError, OverflowError):
        pass
    if isinstance(outcome, Finished):
        return fault
    shown = "a vast integer" if isinstance(outcome, int) else f"{outcome!r:.60}"
    return f"the fitness was {shown}, which is no finite number"

"""One run of a study."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import Evaluator
from gramloom.evolution.result import Step
from gramloom.evolution.run import evolve
from gramloom.evolution.work_stealing import Stop, never
from gramloom.models.dataset import Dataset
from gramloom.models.formulas.fitness import TableFitness
from gramloom.models.networks.fitness import NetworkFitness
from gramloom.studies.problem_specs import ProblemSpec

_TESTED_STEPS = 50  # finishing a model to test it takes time, so a curve has about this many at most


class Trial(NamedTuple):
    problem: str
    method: str
    seed: int
    spec: ProblemSpec
    settings: dict[str, Any]


class Point(NamedTuple):
    """The best so far. `individuals` count duplicates and invalid ones too, as papers count evaluations.

    Attributes:
        generation: The generation, from 0.
        evaluations: How many programs had been scored.
        seconds: The time so far.
        fitness: Its fitness.
        test: Its error on the rows held out, if any.
    """

    generation: int
    individuals: int
    evaluations: int
    seconds: float
    fitness: float
    test: float | None


class Run(NamedTuple):
    """`test` is the RRSE or error rate on the rows held out. `curve` has a point where the best changed.

    Attributes:
        problem: The problem's name.
        method: The method's name.
        seed: Its seed.
        fitness: The best program's fitness.
        size: The nodes in the best program's derivation.
        generations: How many followed the first.
        individuals: How many were bred, duplicates and invalid ones included.
        evaluations: How many programs were scored.
        invalid: How many individuals gave no program.
        failures: How many of those failed.
        first_failure: The cause of the first failure.
        seconds: How long it took.
        stopped: Why it ended.
        best: The best program's text.
    """

    problem: str
    method: str
    seed: int
    fitness: float
    test: float | None
    size: int
    generations: int
    individuals: int
    evaluations: int
    invalid: int
    failures: int
    first_failure: str
    seconds: float
    stopped: str
    best: str
    curve: Sequence[Point]


def attempt(trial: Trial, stop: Stop = never) -> Run:
    """The same search as `evolve` makes with these settings and this seed."""
    try:
        grammar, evaluator, held_out = trial.spec.for_run(trial.seed, trial.settings.get("paper", False))
        settings: dict[str, Any] = trial.settings | {"maximize": trial.spec.maximize, "seed": trial.seed}
        result = evolve(grammar, evaluator, jobs=1, stop=stop, report_failures=False, **settings)
        tester = None if held_out is None else _Tester(evaluator, held_out)
        population, curve = result.settings.population, []
        for step in _thinned(result.history) if tester else result.history:
            test = (
                tester.error(evaluator.finish(step.text, step.fitness)[0]) if tester and not stop() else None
            )
            individuals = (step.generation + 1) * population
            curve.append(
                Point(step.generation, individuals, step.evaluations, step.seconds, step.fitness, test)
            )
        return Run(
            *trial[:3],
            fitness=result.fitness,
            test=tester.error(result.best) if tester else None,
            size=result.size,
            generations=result.generations,
            individuals=result.evaluations + result.duplicates + result.invalid,
            evaluations=result.evaluations,
            invalid=result.invalid,
            failures=result.failures,
            first_failure=result.first_failure,
            seconds=result.seconds,
            stopped=result.stopped,
            best=result.best,
            curve=curve,
        )
    except GramloomError as error:
        raise GramloomError(f"{trial.method} on {trial.problem}, seed {trial.seed}: {error}") from None


class _Tester:
    def __init__(self, evaluator: Evaluator, rows: Dataset) -> None:
        self._evaluator, self._rows = evaluator, rows
        self._table = None if isinstance(evaluator, NetworkFitness) else TableFitness(rows)

    def error(self, model: str) -> float:
        """Infinite if the model has no value on some row."""
        if isinstance(self._evaluator, NetworkFitness):
            return 1 - self._evaluator.accuracy(model, self._rows)
        assert self._table is not None
        error = self._table.score(model)
        return math.inf if math.isnan(error) else error


def _thinned(history: Sequence[Step]) -> list[Step]:
    span = 1 + history[-1].generation // _TESTED_STEPS
    return list({-(-step.generation // span): step for step in history}.values())

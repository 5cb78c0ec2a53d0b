"""`study`: every method on every problem with every seed."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import Any

from gramloom.errors import GramloomError, LimitError
from gramloom.evolution.checkpoints import SPOT_CHECKS
from gramloom.evolution.settings import METHODS, Settings
from gramloom.formats.checkpoint import Checkpoint
from gramloom.formats.text import PathLike
from gramloom.runtime.parallel.tasks import completed
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.studies.outcome import Study
from gramloom.studies.problem_specs import SETTINGS, check_keys, read_problem
from gramloom.studies.trials import Point, Run, Trial, attempt

SEEDS, MAX_RUNS = 30, 1_000_000

Named = str | Sequence[str] | Mapping[str, Mapping[str, Any]]

log = logging.getLogger(__name__)


def study(
    methods: Named = METHODS,
    problems: Named = (),
    seeds: int = SEEDS,
    *,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
    progress: Listener = ignore,
    **settings: Any,
) -> Study:
    """Run `evolve` with each method on each problem, for `seeds` seeds from `seed` on.

    Methods and problems are names, or map names of your choice to settings; docs/studies.md lists those. A
    method's settings win over a problem's, and those over `settings`. Runs take place on `jobs` threads or on
    `executor`. Finished ones are kept in `checkpoint`, also on Ctrl-C, which returns them with `interrupted` set.

    Args:
        methods: The methods to compare.
        problems: The problems to compare them on.
        progress: Gets an event as the work goes on.
    """
    began, refusals = time.monotonic(), []
    # A checkpoint goes on with its tables as the version that began it read them.
    for earlier in (
        False,
        True,
    ):
        trials = _trials(methods, problems, seeds, seed, settings, earlier)
        first = [trial for trial in trials if trial.seed == seed]
        try:
            finished = _SavedRuns(checkpoint, first)
            break
        except GramloomError as refusal:
            refusals.append(refusal)
    else:
        raise refusals[0]
    # Seed by seed, so that a fault in any method or problem shows early.
    waiting = sorted(
        (trial for trial in trials if trial[:3] not in finished.runs), key=lambda trial: trial.seed
    )
    done, interrupted = len(trials) - len(waiting), False
    if done:
        log.info("%s: resuming with %s of %s runs done", checkpoint, f"{done:,}", f"{len(trials):,}")
    try:
        with _place(executor, jobs) as (work, pool):
            for _, run in completed(work, waiting, pool, finished.save_if_due):
                finished.add(run)
                done += 1
                figures = {"last": f"{run.method} on {run.problem}", "fitness": f"{run.fitness:.6g}"}
                progress(Progress(f"run {done:,} of {len(trials):,}", time.monotonic() - began, figures))
    except KeyboardInterrupt:
        interrupted = True
    finally:
        finished.save()
    given: dict[str, dict[str, Any]] = {}
    for trial in first:
        given.setdefault(trial.problem, {})[trial.method] = trial.settings
    runs = [finished.runs[trial[:3]] for trial in trials if trial[:3] in finished.runs]
    for trial in {trial.problem: trial for trial in first if trial.spec.function}.values():
        _warn_of_failures([run for run in runs if run.problem == trial.problem and run.failures])
    maximized = frozenset(trial.problem for trial in first if trial.spec.maximize)
    return Study(runs, maximized, given, time.monotonic() - began, interrupted)


def saved_runs(checkpoint: PathLike | None) -> list[Run]:
    return list(_SavedRuns(checkpoint, []).runs.values())


def _warn_of_failures(runs: Sequence[Run]) -> None:
    if runs:
        count = f"{sum(run.failures for run in runs):,}"
        log.warning("%s: %s evaluations failed; the first: %s", runs[0].problem, count, runs[0].first_failure)


def _trials(
    methods: Named, problems: Named, seeds: int, first: int, settings: dict[str, Any], earlier: bool
) -> list[Trial]:
    check_keys(settings, tuple(key for key in SETTINGS if key != "method"))
    if not (type(seeds) is int and seeds >= 1 and type(first) is int):
        raise GramloomError(
            f"seeds is {seeds!r}, from seed {first!r}; give whole numbers, and 1 seed or more"
        )
    variants, specs = {}, {}
    for name, given in named(methods, "method").items():
        with _about("method", name):
            check_keys(given, SETTINGS)
            variants[name] = {"method": name} | dict(given)
            Settings(method=variants[name]["method"])
    for name, given in named(problems, "problem").items():
        with _about("problem", name):
            specs[name] = read_problem(name, given, earlier)
    if len(variants) * len(specs) * seeds > MAX_RUNS:
        raise LimitError(f"the study has over {MAX_RUNS:,} runs; use fewer seeds")
    trials = []
    for problem, spec in specs.items():
        for method, variant in variants.items():
            layers = (*settings.items(), *spec.settings.items(), *variant.items())
            merged = {key: value for key, value in layers if value is not None}
            trials += [Trial(problem, method, seed, spec, merged) for seed in range(first, first + seeds)]
    return trials


def named(given: Named, kind: str) -> Mapping[str, Mapping[str, Any]]:
    names = [given] if isinstance(given, str) else given
    if not (names and isinstance(names, Sequence | Mapping) and all(isinstance(name, str) for name in names)):
        raise GramloomError(f"the {kind}s are {given!r:.60}; give one name or more, or a table for each")
    return names if isinstance(names, Mapping) else {name: {} for name in names}


@contextmanager
def _about(kind: str, name: str) -> Iterator[None]:
    try:
        yield
    except GramloomError as error:
        raise GramloomError(str(error) if repr(name) in str(error) else f"{kind} {name}: {error}") from None


@contextmanager
def _place(executor: Executor | None, jobs: int | None) -> Iterator[tuple[Any, Executor]]:
    """The work, and where it is done. Our own threads are told when the study ends."""
    if executor:
        yield attempt, executor
        return
    with Threads(jobs) as threads:
        yield partial(attempt, stop=threads.ended.is_set), threads.executor


class _SavedRuns:
    """Finished runs. A later study may add seeds, methods and problems, but a name must keep its meaning."""

    def __init__(self, path: PathLike | None, trials: Sequence[Trial]) -> None:
        self._checkpoint, self._unsaved = Checkpoint(path, "study", {}), False
        self.runs: dict[tuple[Any, ...], Run] = {}
        self._meanings: dict[str, Any] = {}
        if saved := self._checkpoint.load():
            try:
                for *figures, curve in saved.state["runs"]:
                    self.runs[tuple(figures[:3])] = Run._make([*figures, list(map(Point._make, curve))])
                self._meanings = dict(saved.state["meanings"])
            except (LookupError, TypeError, ValueError):
                raise self._checkpoint.damaged() from None
        if not path:
            return
        begun = {key[:2] for key in self.runs}
        for trial in trials:
            name, meaning = f"{trial.method} on {trial.problem}", trial.spec.identity() | trial.settings
            if trial[:2] in begun:
                self._checkpoint.require_same(self._meanings.get(name, {}), meaning, f"for {name}, ")
            self._meanings[name] = meaning
        for trial in {trial.problem: trial for trial in trials if trial.settings.get("cache", True)}.values():
            runs = [run for run in self.runs.values() if run.problem == trial.problem][:SPOT_CHECKS]
            if runs and (
                change := trial.spec.contradiction([run.best for run in runs], [run.fitness for run in runs])
            ):
                cause = f"is from another run: for {trial.problem}, {change}"
                raise self._checkpoint.refusal(cause, "undo the change, or ")

    def add(self, run: Run) -> None:
        self.runs[run[:3]], self._unsaved = run, True

    def save_if_due(self) -> None:
        if self._checkpoint.due:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._unsaved = not self._checkpoint.save(
                {"meanings": self._meanings, "runs": list(self.runs.values())}
            )

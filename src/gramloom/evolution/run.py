"""`evolve`: from a grammar and a fitness to a program."""

import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import closing, suppress
from tempfile import NamedTemporaryFile
from typing import Any, Never

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.checkpoints import Checkpointer
from gramloom.evolution.engine import Counts, Evolution
from gramloom.evolution.evaluators.base import SHOWN_LENGTH, Evaluator, RunContext, Scores
from gramloom.evolution.evaluators.callbacks import FunctionFitness
from gramloom.evolution.pareto import undominated
from gramloom.evolution.result import Ending, Evolved, Member, Step
from gramloom.evolution.settings import Settings
from gramloom.evolution.work_stealing import Stop, never
from gramloom.formats.samples import Samples
from gramloom.formats.text import PathLike
from gramloom.grammar.flat import Text
from gramloom.grammar.model import Grammar
from gramloom.phrasing import shortened
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.runtime.seeds import kernel_seed
from gramloom.runtime.user_code import scratch
from gramloom.runtime.user_code.calls import runs_in_scratch

log = logging.getLogger(__name__)

_EXAMPLES = 500  # random programs that an evaluator sees first: enough to meet each token of a usual grammar
_SHRINKING = 20  # once solved, the search goes on until this many generations find nothing smaller
_BARREN = 50  # this many generations with no new program mean that the language is used up
_HOPELESS = 2_000  # with no success, a run ends after this many failures, or sooner if they are slow
_SLOW_FAILURES, _SLOW_SECONDS = 3, 25  # so that a fitness that always times out does not run for hours
_OVERTIME_SECONDS = 0.7  # past the time limit, users' code gets this long to give a first score
_SECONDS_BETWEEN_EVENTS = 0.1


def evolve(
    grammar: Grammar,
    fitness: Callable[[str], Any] | Evaluator,
    method: str | None = None,
    *,
    population: int | None = None,
    generations: int | None = None,
    time_limit: float | None = None,
    maximize: bool = False,
    goal: float | None = None,
    start_from: Samples | Iterable[Text] = (),
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
    progress: Listener = ignore,
    stop: Stop = never,
    report_failures: bool = True,
    objectives: int | None = None,
    selection: str | None = None,
    tournament: int | None = None,
    elite: float | None = None,
    crossover: float | None = None,
    mutation: float | None = None,
    max_size: int | None = None,
    max_depth: int | None = None,
    recursion: int | None = None,
    recursion_of: Mapping[str, int] | None = None,
    initial_size: int | None = None,
    initial_depth: int | None = None,
    codon_bits: int | None = None,
    wraps: int | None = None,
    codon_for_single: bool | None = None,
    patience: int | None = None,
    cache: bool | None = None,
    paper: bool | None = None,
    **misspelled: Never,
) -> Evolved:
    """Search the grammar's language for the text of least fitness, or of greatest with `maximize`.

    At a limit or on Ctrl-C the best so far is returned, and its `stopped` says why. A setting that is None is left
    to suit the fitness; docs/evolution.md has those values.

    Args:
        grammar: The language to search.
        fitness: A function of the text, or an evaluator such as `FunctionFitness` or `TableFitness`.
        method: The representation: "cfggp" (the default), "ge", "sge" or "dsge"; or "random" for random search.
        population: Individuals in each generation.
        generations: Stop after this many. Unlike a time limit, this repeats exactly.
        time_limit: Stop after this many seconds. Without `generations`, the whole time is used.
        maximize: A higher fitness is better.
        goal: Stop at this fitness.
        start_from: Texts for the first population.
        seed: The seed of every random choice.
        jobs: How many cores to use; all by default.
        executor: Where to call a function or a command.
        checkpoint: The file in which the run is saved as it goes, and from which it resumes. The limits then count
            the earlier work too.
        progress: Gets an event about ten times a second.
        stop: Asked several times a second, so that another thread can interrupt the run.
        report_failures: Log how many evaluations failed, and the first.
        objectives: The fitness returns this many numbers, and the result has their Pareto front.
        selection: "tournament", "lexicase" or "epsilon-lexicase".
        tournament: Individuals in each tournament.
        elite: The share of the population that survives unchanged.
        crossover: The share of children with two parents.
        mutation: The rate for each codon (ge), tree (cfggp), list (sge) or gene (dsge).
        max_size: The most nodes in a derivation.
        max_depth: The greatest depth of a derivation.
        recursion: In sge and dsge, how often a non-terminal may recur inside itself.
        recursion_of: Lower limits of that kind, by the names of non-terminals.
        initial_size: How many nodes above the least a derivation of the first population may have.
        initial_depth: With `paper`, the depth of the first population's trees.
        codon_bits: The width of a codon in ge.
        wraps: How often ge may start its codons again.
        codon_for_single: In ge, a rule with one alternative takes a codon too, as in PonyGE2.
        patience: Restart after this many generations with no gain.
        cache: Score each text once. Turn it off for a noisy fitness.
        paper: Use the plain settings of the structured GE papers.
        **misspelled: Refused, with the nearest name of a setting.
    """
    given = {
        name: value for name, value in locals().items() if name in Settings.__dataclass_fields__
    } | misspelled
    budget = Budget(time_limit)
    evaluator = fitness if isinstance(fitness, Evaluator) else FunctionFitness(fitness)
    if executor and isinstance(evaluator, FunctionFitness):
        evaluator = evaluator.on(executor)
    elif executor:
        log.warning("this fitness is compiled, and runs on this machine alone; a study spreads whole runs")
    suited = {**evaluator.defaults, **({} if time_limit is None else {"generations": None})}
    options = {"maximize": maximize, "start_from": start_from, "seed": seed, "jobs": jobs, "suited": suited}
    with Evolution(grammar, **options, **given) as engine, closing(evaluator):  # type: ignore[arg-type]
        examples = engine.breeder.fresh(_EXAMPLES, kernel_seed(seed), engine.threads)
        evaluator.prepare(
            examples.programs.take(examples.sizes > 0),
            RunContext(grammar, maximize, engine.settings.paper, jobs, engine.settings.objectives),
        )
        run = _Run(
            engine, evaluator, budget, goal, progress, stop, Checkpointer(checkpoint, engine, evaluator)
        )
        result = run.result(run.search())
    if result.failures and report_failures:
        share = f"{result.failures:,} of {result.evaluations:,}"
        level = logging.INFO if evaluator.failures_are_usual else logging.WARNING
        log.log(level, "%s evaluations failed; the first: %s", share, _kept(engine.counts))
    return result


def _kept(counts: Counts) -> str:
    """The first failure. A text that is too long to show is saved in a file of its own."""
    if len(counts.first_failed_text) > SHOWN_LENGTH:
        with (
            suppress(OSError),
            NamedTemporaryFile(prefix="gramloom-failed-", suffix=".txt", delete=False) as file,
        ):
            file.write(counts.first_failed_text.encode("utf-8", "surrogatepass"))
            return f"{counts.first_failure} (the whole text is in {file.name})"
    return counts.first_failure


class _Run:
    def __init__(
        self,
        engine: Evolution,
        evaluator: Evaluator,
        budget: Budget,
        goal: float | None,
        progress: Listener,
        interrupted: Stop,
        checkpointer: Checkpointer,
    ) -> None:
        self.engine, self.evaluator, self.checkpointer = engine, evaluator, checkpointer
        self.budget, self.goal, self.progress, self.interrupted = budget, goal, progress, interrupted
        self.history = [Step(*step) for step in checkpointer.resumed.history]
        self.last_new = checkpointer.resumed.last_new
        self.scores = Scores.pending(0)  # those of the generation under way
        self.cut_short = False
        self.next_event = 0.0
        budget.restart_clock(checkpointer.resumed.seconds)

    def search(self) -> Ending:
        ending: Ending | None = None
        try:
            ending = self.ending() if self.engine.counts.generations else None
            if ending == "time limit" and self.checkpointer.has_scores:
                ending = None  # they belong in the result
            while not ending:
                self.generation()
                ending = self.ending()
                self.report()
            return ending
        except KeyboardInterrupt:
            ending = "interrupted"
            if self.engine.best is None:
                raise
            return ending
        finally:
            self.checkpointer.close(self.budget.seconds, ending == "interrupted")

    def generation(self) -> None:
        engine, evaluator = self.engine, self.evaluator
        programs = engine.propose(self.stop)
        cases = (
            0
            if engine.settings.selection == "tournament" and not engine.settings.objectives
            else evaluator.cases
        )
        if evaluator.generation is not None:
            evaluator.generation = engine.counts.generations
        self.scores = self.checkpointer.begin_generation(programs, engine.proposed_hashes, cases)
        try:
            if programs.total:
                self.last_new = engine.counts.generations
                evaluator.evaluate(programs, self.scores, engine.threads, self.stop)
        finally:  # after Ctrl-C too, so that the programs scored so far count
            scores, self.scores = self.scores, Scores.pending(0)
            if (
                evaluator.generation is not None
                and (scores.loss < np.inf).any()
                and not np.isnan(scores.loss).any()
            ):
                engine.forget_records()
            elif evaluator.generation is not None and engine.front.texts:
                scores.loss[scores.loss < np.inf] = np.nan  # the last whole generation stands
            engine.accept(scores)
            if engine.front.texts and (not self.history or self.history[-1].text != engine.front.texts[-1]):
                done = engine.counts.generations - 1, engine.counts.evaluations, self.budget.seconds
                self.history.append(Step(*done, float(engine.front.fitness[-1]), engine.front.texts[-1]))
        if not self.cut_short:
            self.checkpointer.end_generation(self.history, self.last_new)

    def stop(self) -> bool:
        self.report()
        if self.engine.best is not None or (self.scores.loss < np.inf).any():
            stopping = bool(self.budget.spent)
        else:
            stopping = self.hopeless()
        self.cut_short |= stopping
        return stopping

    def hopeless(self) -> bool:
        counts = self.engine.counts
        failures = counts.failures + counts.invalid + np.count_nonzero(self.scores.loss == np.inf)
        slow = failures >= _SLOW_FAILURES and self.budget.seconds >= _SLOW_SECONDS
        overdue = self.budget.seconds >= self.budget.time_limit + _OVERTIME_SECONDS
        hangs = overdue and isinstance(self.evaluator, FunctionFitness)
        return bool(failures >= _HOPELESS or slow or hangs or (failures and self.budget.spent))

    def ending(self) -> Ending | None:
        engine = self.engine
        generation, best, settings = engine.counts.generations - 1, engine.fitness, engine.settings
        last = settings.generations is not None and generation >= settings.generations
        if best is None:
            if self.hopeless():
                return "converged"
        elif self.goal is not None and (best >= self.goal if engine.maximize else best <= self.goal):
            return "solved"
        elif best <= self.evaluator.ideal:
            shrunk = settings.paper or generation >= self.history[-1].generation + _SHRINKING
            return "solved" if shrunk or last or self.budget.spent else None
        if last:
            return "step limit"
        return self.budget.spent or ("converged" if generation >= self.last_new + _BARREN else None)

    def report(self) -> None:
        self.budget.interrupted = self.interrupted()
        if self.checkpointer.due:
            self.checkpointer.save(self.budget.seconds)
        if self.progress is not ignore and (seconds := self.budget.seconds) >= self.next_event:
            self.next_event, engine = seconds + _SECONDS_BETWEEN_EVENTS, self.engine
            evaluations = engine.counts.evaluations + np.count_nonzero(~np.isnan(self.scores.loss))
            figures: dict[str, object] = {"evaluations": f"{evaluations:,}"}
            if engine.best is not None:
                shown = "".join(char if char.isprintable() else " " for char in shortened(engine.best, 100))
                figures |= {"fitness": f"{engine.fitness:.6g}", "best": shown}
            self.progress(Progress(f"generation {max(engine.counts.generations - 1, 0)}", seconds, figures))

    def finished(self, ending: Ending) -> tuple[list[Member], Ending]:
        """The front as users see it. The best is finished first, so Ctrl-C here costs only the others."""
        front, members = self.engine.front, list[Member]()
        pending = list(map(Member, front.sizes.tolist(), front.fitness.tolist(), front.texts))
        while pending and not (members and ending == "interrupted" and self.evaluator.slow_to_finish):
            try:
                text, fitness = self.evaluator.finish(pending[-1].text, pending[-1].fitness)
            except KeyboardInterrupt:
                if ending == "interrupted":
                    raise
                ending = "interrupted"
                continue
            size = pending.pop().size
            members += [Member(size, fitness, text)] if np.isfinite(fitness) else []
        if not members:
            raise GramloomError("no program has a finite value on every row; search on more rows")
        sizes, values = np.array([member[:2] for member in members]).T
        loss = np.maximum(-values if self.engine.maximize else values, self.evaluator.ideal)
        return [members[at] for at in undominated(sizes, loss)], ending

    def result(self, ending: Ending) -> Evolved:
        engine, counts, front = self.engine, self.engine.counts, self.engine.front
        if not front.texts and counts.failures:
            message = f"all {counts.failures:,} evaluations failed; the first: {_kept(counts)}"
            moved = isinstance(self.evaluator, FunctionFitness) and runs_in_scratch(self.evaluator.function)
            raise GramloomError(f"{message}. {scratch.ADVICE}" if moved else message)
        if not front.texts and self.budget.spent and not counts.evaluations:
            raise GramloomError(
                "the fitness gave no score within the time limit; mend it, or raise the limit"
            )
        if not front.texts:
            advice = "raise the limits on size and depth, or allow wraps"
            raise GramloomError(f"all {counts.invalid:,} individuals were invalid; {advice}")
        members, ending = self.finished(ending)
        best = members[self.evaluator.choose([(member.text, member.fitness) for member in members])]
        return Evolved(
            best=best.text,
            fitness=best.fitness,
            size=best.size,
            evaluations=counts.evaluations,
            duplicates=counts.duplicates,
            invalid=counts.invalid,
            failures=counts.failures,
            first_failure=counts.first_failure,
            first_failed_text=counts.first_failed_text,
            generations=counts.generations - 1,
            seconds=self.budget.seconds,
            stopped=ending,
            front=tuple(members),
            history=tuple(self.history),
            settings=engine.settings,
            pareto_front=engine.pareto_front,
        )

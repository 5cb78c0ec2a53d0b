"""Grammar-based fuzzing: run a target on mutants, then reduce and explain each distinct failure."""

import math
import os
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from gramloom.errors import GramloomError
from gramloom.formats.checkpoint import Checkpoint, code_fingerprint, fingerprint
from gramloom.formats.folders import check_folder
from gramloom.formats.samples import Samples
from gramloom.formats.text import PathLike
from gramloom.grammar.flat import Text
from gramloom.grammar.model import Grammar
from gramloom.parsing.near_misses import near_misses as near_misses_of
from gramloom.parsing.sampling import sample
from gramloom.runtime.budget import Budget, BudgetSpentError
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.runtime.seeds import kernel_seed
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.functions import wrapped
from gramloom.runtime.user_code.workers import Workers
from gramloom.testing.mutation import Mutator
from gramloom.testing.reduction import Reducer
from gramloom.testing.target_words import target_words
from gramloom.testing.triage import Verdict, observe, verdict_on
from gramloom.workflows.fuzzing_results import Fault, FaultFolder, Fuzzed, described

DEFAULT_SECONDS, DEFAULT_TIMEOUT = 60.0, 5.0
MAX_FAULTS = 100  # past this many signatures, the target's messages are more likely to vary than its faults

_ROUND = 500  # inputs that are made at once, from one seed
# Of a round's inputs, at most: seeds and first sentences, new sentences, near misses, and damaged texts.
_UNCHANGED, _RANDOM_SENTENCES, _NEAR_MISSES, _DAMAGED = 170, 40, 40, 290
_DAMAGED_KINDS = (1, 2, 2)  # seeds, sentences and parents; sentences are short, and have the rare rules
_PARENTS, _NEW_PARENTS = 200, 10  # mutants that are mutated further, and how many each round adds
_TRACED = 2  # inputs on which a function is watched, to find the files whose constants make the dictionary
_LONGEST_PARENT = 4_000  # longer mutants are slow to parse, and their children longer still
_MOST_TESTS = 2_000  # to reduce one input
_NEIGHBOURS, _GENERATIONS = {"crash": 120, "hang": 10}, 5  # mutants of a failing input, for `explain`
_NEIGHBOUR_SLACK = 60  # characters
_MOST_EXPLAINED = 20  # faults; each explanation runs the target many times
_SECONDS_TO_EXPLAIN = 1.0  # kept back from the time limit, for each failure
# Once one hang is certain, a run this much slower than usual counts as another.
_SLOWER, _LEAST_TIMEOUT = 100, 0.1


def fuzz(
    grammar: Grammar,
    target: Callable[[str], Any] | Command | str,
    seeds: Samples | Iterable[Text] = (),
    *,
    runs: int | None = None,
    time_limit: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    rejects: Collection[str | type[BaseException]] = (),
    crash_statuses: Collection[int] = (),
    near_misses: bool = False,
    output: PathLike | None = None,
    extension: str = "txt",
    explain: bool = True,
    checkpoint: PathLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Listener = ignore,
) -> Fuzzed:
    """Run a target on sentences of a grammar, and keep each distinct way in which it fails.

    Args:
        grammar: The format of the target's input.
        target: A function, which fails by raising, or a command, which fails by a signal. Either fails by a time-out.
        seeds: Inputs to mutate. Without any, random sentences are mutated.
        runs: How many inputs to try. Finding a function's words, reducing and explaining take further calls.
        time_limit: Seconds for the search; 60 if `runs` is not given either.
        timeout: Seconds after which a run is a hang.
        rejects: Exceptions, or their names, by which a function merely rejects its input.
        crash_statuses: Exit statuses by which a command reports a crash. Others merely reject.
        near_misses: Try invalid inputs too.
        output: A folder in which to save each failing input, as soon as it is found.
        extension: The extension of those files.
        explain: Find what the inputs that fail in each way have in common.
        checkpoint: A file in which the run is saved, and from which it resumes.
        seed: The seed of every random choice.
        jobs: How many cores to use; all by default.
        executor: Where to run the target, such as a cluster.
        progress: Gets the counts as they grow.
    """
    code = Command(target) if isinstance(target, str) else target
    names = sorted((each if isinstance(each, str) else each.__name__).rpartition(".")[2] for each in rejects)
    if names if isinstance(code, Command) else crash_statuses:
        raise GramloomError(
            "a function has exceptions and a command has exit statuses; name the target's own kind"
        )
    budget = Budget(DEFAULT_SECONDS if time_limit is None and runs is None else time_limit, runs)
    if output is not None:
        check_folder(output, (), overwrite=False)
    folder = None if output is None else FaultFolder(os.fspath(output), extension, code)
    mutator = Mutator(grammar, seeds, seed=seed)
    description = {
        "the grammar": fingerprint(str(grammar)),
        "the seeds": fingerprint(mutator.seeds),
        "the target": code_fingerprint(code),
        "the rejections": names,
        "the crash statuses": sorted(crash_statuses),
        "near misses": near_misses,
        "seed": seed,
    }
    if not isinstance(code, Command):
        with Workers(wrapped(code, target_words), timeout=timeout, jobs=1, executor=executor) as workers:
            met = workers.map((mutator.seeds or mutator.sentences)[:_TRACED], stop=lambda: bool(budget.spent))
        mutator.add_words(word for words in met if isinstance(words, list) for word in words)
    watched = code if isinstance(code, Command) else wrapped(code, partial(observe, names))
    with Workers(watched, timeout=timeout, jobs=jobs, executor=executor) as workers:
        campaign = _Campaign(mutator, workers, budget, Checkpoint(checkpoint, "fuzz", description), progress)
        campaign.run(seed, near_misses, crash_statuses, folder, explain)
    faults = list(campaign.faults.values())
    for number, fault in enumerate(faults, 1):
        try:
            if fault.neighbours and not budget.interrupted:
                progress(Progress("explaining", budget.seconds, {"failure": f"{number}/{len(faults)}"}))
                fault.explanation = described(grammar, fault.neighbours, seed, jobs)
        except KeyboardInterrupt:
            budget.interrupted = True
        if folder:
            folder.save(fault)
    return Fuzzed(
        tuple(faults), budget.steps, campaign.rejected, budget.seconds, campaign.stopped or "interrupted"
    )


class _EnoughTestsError(Exception):
    """Ends a reduction."""


class _Campaign:
    """The search. An input depends only on the seed, its number and the parents of earlier rounds, so it can resume."""

    def __init__(
        self, mutator: Mutator, workers: Workers, budget: Budget, checkpoint: Checkpoint, progress: Listener
    ) -> None:
        self._mutator, self._workers, self._budget = mutator, workers, budget
        self._checkpoint, self._progress, self._timeout = checkpoint, progress, workers.timeout
        self.faults: dict[str, Fault] = {}
        self.rejected, self.stopped, seconds = 0, budget.spent, 0.0
        self._parents: list[tuple[int, str]] = []  # each with the number of its run
        self._rejections: set[str] = set()
        if saved := checkpoint.load():
            try:
                budget.steps, self.rejected, seconds = saved.state["counts"]
                self.faults = {fields["signature"]: Fault(**fields) for fields in saved.state["faults"]}
                self._parents = [(int(run), str(text)) for run, text in saved.state["parents"]]
                self._rejections = set(saved.state["rejections"])
            except (LookupError, TypeError, ValueError):
                raise checkpoint.damaged() from None
        budget.restart_clock(seconds)

    def run(
        self, seed: int, invalid: bool, statuses: Collection[int], folder: FaultFolder | None, explain: bool
    ) -> None:
        self._statuses, budget = statuses, self._budget
        number, inputs = -1, list[str]()
        try:
            while True:
                for fault in [fault for fault in self.faults.values() if not fault.finished]:
                    self._study(fault, folder, explain and len(self.faults) <= _MOST_EXPLAINED)
                if budget.spent:
                    break
                if number != budget.steps // _ROUND:
                    number = budget.steps // _ROUND
                    inputs = self._round(number, int(kernel_seed(seed, number)), invalid)
                self._try(
                    inputs[budget.steps % _ROUND :][: int(min(_ROUND, budget.max_steps - budget.steps))]
                )
        except BudgetSpentError:
            pass
        except KeyboardInterrupt:
            budget.interrupted = True
        finally:
            self.stopped = budget.spent
            self._save()

    def _round(self, number: int, seed: int, invalid: bool) -> list[str]:
        mutator, grammar = self._mutator, self._mutator.parser.grammar
        parents = [text for run, text in self._parents if run < number * _ROUND][-_PARENTS:]
        inputs = [*mutator.seeds, *mutator.sentences][number * _UNCHANGED :][:_UNCHANGED]
        inputs += sample(grammar, _RANDOM_SENTENCES, seed)
        if invalid:
            random = Random(seed)
            inputs += near_misses_of(grammar, _NEAR_MISSES, seed)
            kinds = mutator.seeds, mutator.sentences, parents
            for texts in random.choices(kinds, _DAMAGED_KINDS, k=min(_DAMAGED, _ROUND - len(inputs))):
                inputs.append(
                    mutator.damage(random.choice(texts or mutator.sentences), random.getrandbits(32))
                )
        left = _ROUND - len(inputs)
        inputs += islice(mutator.mutants(seed + 1, parents), left // 2 if parents else 0)
        return inputs + list(islice(mutator.mutants(seed), _ROUND - len(inputs)))

    def _try(self, texts: list[str]) -> None:
        """Run the target on `texts`, up to the first new failure."""
        outcomes: list[Any] = []
        first, known = self._budget.steps, len(self.faults)

        def count_and_ask() -> bool:
            for at in range(self._budget.steps - first, len(outcomes)):
                self._count(texts[at], verdict_on(outcomes[at], texts[at], self._statuses))
            self._report("fuzzing")
            if self._checkpoint.due:
                self._save()
            return len(self.faults) > known or self._out_of_time()

        try:
            self._workers.map(texts, stop=count_and_ask, into=outcomes)
        finally:
            count_and_ask()

    def _count(self, text: str, verdict: Verdict) -> None:
        run, signature = self._budget.steps, verdict.signature
        self._budget.steps += 1
        if verdict.kind in ("crash", "hang"):
            if signature in self.faults:
                self.faults[signature].count += 1
            elif len(self.faults) < MAX_FAULTS:
                self.faults[signature] = Fault(
                    verdict.kind, signature, verdict.cause, verdict.details, text, text, run + 1
                )
            return
        self.rejected += verdict.kind == "rejected"
        # A new kind of rejection shows that the input reached new code.
        is_novel = signature not in self._rejections
        is_due = not signature and _ROUND - run % _ROUND <= _NEW_PARENTS
        if (is_novel or is_due) and len(text) <= _LONGEST_PARENT:
            self._rejections.add(signature)
            self._parents = [*self._parents[-_PARENTS - _ROUND :], (run, text)]

    def _study(self, fault: Fault, folder: FaultFolder | None, explain: bool) -> None:
        """Make sure of a new failure, reduce its input, and try that input's neighbours."""
        if folder and fault.kind == "crash":
            folder.save(fault)
        if not self._fails(fault, fault.input, self._timeout):
            fault.repeats, fault.finished = False, True
            if fault.kind == "hang":  # the machine was busy
                del self.faults[fault.signature]
            return
        if fault.kind == "hang":
            usual = self._seconds_for(self._mutator.sentences[0])
            self._workers.timeout = min(self._timeout, max(_LEAST_TIMEOUT, _SLOWER * usual))
        tests = 0

        def is_interesting(text: str) -> bool:
            nonlocal tests
            tests += 1
            self._report("reducing", characters=len(reducer.text))
            if tests > _MOST_TESTS:
                raise _EnoughTestsError
            return self._fails(fault, text, self._workers.timeout)

        reducer = Reducer(self._mutator.parser, fault.reduced, is_interesting)
        try:
            if folder:
                folder.save(fault)
            with suppress(_EnoughTestsError):
                reducer.run()
        finally:
            fault.reduced = reducer.text if fault.kind == "crash" else fault.reduced
        if fault.kind == "hang" and self._fails(fault, reducer.text, self._timeout):
            fault.reduced = reducer.text
        if explain and self._mutator.parser.parses(fault.reduced):
            fault.neighbours = self._neighbours(fault)
            self._budget.time_limit -= _SECONDS_TO_EXPLAIN
        fault.finished = True
        if folder:
            folder.save(fault)

    def _neighbours(self, fault: Fault) -> list[tuple[str, bool]]:
        """Short mutants of the reduced input, and of theirs in turn, of which as many fail so as do not."""
        found, size = {fault.reduced: True}, _NEIGHBOURS[fault.kind]
        longest = 2 * len(fault.reduced) + _NEIGHBOUR_SLACK
        for step in range(_GENERATIONS):
            mutants = dict.fromkeys(islice(self._mutator.mutants(step, list(found)), size))
            texts = [text for text in mutants if text not in found and len(text) <= longest]
            for text, outcome in zip(texts, self._workers.map(texts, stop=self._out_of_time)):
                found[text] = verdict_on(outcome, text, self._statuses).signature == fault.signature
        failing, others = ([pair for pair in found.items() if pair[1] == side] for side in (True, False))
        return [pair for pairs in zip(failing[::-1], others) for pair in pairs][: 2 * size]

    def _fails(self, fault: Fault, text: str, timeout: float) -> bool:
        """Whether `text` fails as `fault` does."""
        usual, self._workers.timeout = self._workers.timeout, timeout
        try:
            outcomes = [] if self._out_of_time() else self._workers.map([text], stop=self._out_of_time)
        finally:
            self._workers.timeout = usual
        if not outcomes:
            raise BudgetSpentError
        verdict = verdict_on(outcomes[0], text, self._statuses)
        if verdict.signature == fault.signature and verdict.kind == "crash":
            fault.cause, fault.details = verdict.cause, verdict.details  # those of the shortest input so far
        return verdict.signature == fault.signature

    def _seconds_for(self, text: str) -> float:
        """The least of a few timings, as the first may start a worker."""
        least = math.inf
        for _ in range(3):
            began = self._budget.seconds
            self._workers.call(text, _LEAST_TIMEOUT)
            least = min(least, self._budget.seconds - began)
        return least

    def _out_of_time(self) -> bool:
        return self._budget.interrupted or self._budget.seconds >= self._budget.time_limit

    def _report(self, stage: str, **more: object) -> None:
        budget = self._budget
        figures = {
            "runs": f"{budget.steps:,}",
            "rejected": f"{self.rejected:,}",
            "failures": len(self.faults),
        }
        self._progress(Progress(stage, budget.seconds, figures | more))

    def _save(self) -> None:
        if self._checkpoint.path is not None:
            counts = self._budget.steps, self.rejected, self._budget.seconds
            faults, rejections = list(map(asdict, self.faults.values())), sorted(self._rejections)
            self._checkpoint.save(
                {"counts": counts, "faults": faults, "parents": self._parents, "rejections": rejections}
            )

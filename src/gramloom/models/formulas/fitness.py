"""Fitness from a table: how well an expression over its columns predicts the target."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import (
    EXACT,
    MAX_CASES,
    Evaluator,
    RunContext,
    Scores,
    failed,
    require_one_error,
)
from gramloom.evolution.identity import fitness_identity
from gramloom.evolution.kernels import Programs, private
from gramloom.evolution.pareto import records
from gramloom.evolution.selection import ranking
from gramloom.evolution.work_stealing import ALONE, Schedule, Stop
from gramloom.formats.text import PathLike
from gramloom.models.dataset import Dataset, Task
from gramloom.models.formulas import printing, variable_projection
from gramloom.models.formulas.macros import Macros
from gramloom.models.formulas.model_text import model_text
from gramloom.models.formulas.names import resolve
from gramloom.models.formulas.search_rows import make_matrix, many_probes
from gramloom.models.formulas.variable_projection import DataMatrix, Fit
from gramloom.models.vm import bit_parallel
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.compiler import Batch, Workspace
from gramloom.models.vm.interpreter import Machine, run
from gramloom.models.vm.language import FAULTS, Language
from gramloom.models.vm.tokens import OPERATORS, PUNCTUATION, quoted
from gramloom.runtime.parallel.threads import Threads

SEARCH_ROWS = 10_000  # more rows barely change which formula is best, and slow every evaluation
_ROUND_WORK = 500_000_000  # bytes of text times rows, between two looks at the clock
_COMPILING = 25  # costs as much as this many rows
_REFINED_SHARE = 0.02  # of each generation, the best, the concise and a few others have constants fitted
_STEPS, _LAST_STEPS = 6, 100  # of Levenberg-Marquardt, in the search and for its results
# Random starts for a result's constants. Where a grammar has few programs, as when it is one form with constants
# to fit, they are all the search that there is.
_STARTS, _MANY_STARTS, _FEW_PROGRAMS = 4, 400, 20
_ROWS_FOR_ALL_STARTS = 1_000  # on more, there are fewer starts, so that the time stays the same


class _Scratch(threading.local):
    def __init__(self, matrix: DataMatrix) -> None:
        self.fit, self._machine = Fit.of_matrix(matrix), Machine.of_height(1)

    def machine(self, height: int) -> Machine:
        if len(self._machine.places) < height:
            self._machine = Machine.of_height(height)
        return self._machine


class TableFitness(Evaluator):
    """The RRSE of a formula over the columns or, where the target is a class, its error rate.

    `data` is a table's path, a mapping of names to columns such as a data frame, or a `Dataset`. Unless
    `scaling` is off, each term of the formula's outermost sum gets a least-squares weight; unless `constants`
    is off, so do the numbers inside the terms. The search sees at most about `rows` rows, and the result is
    scored on all. Under the paper's settings there is no scaling, no fitting and no limit on rows.

    `functions` is a Python file of functions that return a formula, which programs may then call.

    Args:
        target: The column to predict; the last by default.
        task: "regression" or "classification"; worked out by default.
    """

    ideal = EXACT
    parsimony = 0.0  # the least share by which a term must lower the error, to be worth having
    nats_a_node = 1.0
    stored_name = "TableFitness"  # in checkpoints

    def __init__(
        self,
        data: PathLike | Mapping[str, Any] | Dataset,
        target: str | None = None,
        *,
        task: Task | None = None,
        scaling: bool | None = None,
        constants: bool | None = None,
        rows: int | None = None,
        functions: PathLike | Macros | None = None,
    ) -> None:
        if rows is not None and rows < 2:
            raise GramloomError(f"the number of rows to search on is {rows}; give 2 or more")
        self.data = Dataset.of(data, target, task)
        self.macros = functions if isinstance(functions, Macros) else Macros.load(functions)
        self._wishes = scaling, constants, rows
        self.language = Language(PUNCTUATION | OPERATORS, partial(resolve, self.data))
        self.slow_to_finish = self.data.rows > SEARCH_ROWS
        truth = np.array(
            [((column == 0) | (column == 1)).all() for column in [*self.data.columns, self.data.target]]
        )
        self._boolean = truth[:-1] & truth[-1] & bool(len(self.data.classes))
        self.defaults = {"population": 1000, "generations": 300, "selection": "tournament", "max_size": 250}
        if self._boolean.all():
            self.defaults |= {"selection": "lexicase", "max_size": 1000}

    def prepare(self, examples: Programs, context: RunContext) -> None:
        require_one_error(context)
        examples = self._expanded(examples)
        scaling, constants, rows = self._wishes
        scaling = not context.paper if scaling is None else scaling
        self._bits = None
        if self._boolean.any() and self.data.weights is None:
            truths = [column == 1 for column in (*self.data.columns, self.data.target)]
            self._bits = bit_parallel.pack(np.array([*truths, np.ones(self.data.rows, np.bool_)]))
            if (self._score_logic(examples, Scores.pending(examples.total), ALONE) == b.NOT_LOGIC).any():
                self._bits = None
        if self._bits is not None:
            scaling, rows = False, self.data.rows
        self._matrix = make_matrix(
            self.data, rows or (self.data.rows if context.paper else SEARCH_ROWS), scaling
        )
        self._matrix = self._matrix._replace(parameter_cost=max(self._matrix.parameter_cost, self.parsimony))
        self._refining = scaling and constants is not False and len(self.data.classes) <= 2
        self._few_programs = len(set(examples.texts())) <= _FEW_PROGRAMS
        self.cases = min(len(self._matrix.target), MAX_CASES)
        self._scratch, first = _Scratch(self._matrix), examples.take(slice(1))
        if self._bits is None:
            self._score_numbers(first, np.arange(first.total), Scores.pending(1), 0, ALONE)

    def evaluate(self, programs: Programs, scores: Scores, threads: Threads, stop: Stop) -> None:
        programs = self._expanded(programs)
        rows, length = len(self._matrix.target), 20 + len(programs.data) // max(programs.total, 1)
        most = _ROUND_WORK // (length * (_COMPILING + rows))
        schedule = Schedule(threads, stop, most, 4 if rows < 2_000 else 1)
        if self._bits is None:
            faults = self._score_numbers(programs, np.arange(programs.total), scores, 0, schedule)
        else:
            faults = self._score_logic(
                programs, scores, schedule._replace(most=_ROUND_WORK // (length * (_COMPILING + rows // 64)))
            )
            if len(others := np.flatnonzero(faults == b.NOT_LOGIC)):
                faults[others] = self._score_numbers(programs, others, scores, 0, schedule)[others]
        scores.loss[faults != 0] = np.inf
        for index in np.flatnonzero(scores.loss == np.inf)[:1]:
            text = programs.text(index)
            scores.cause = failed(text, FAULTS.get(faults[index]) or self._misfit(text))
        if self._refining and not stop():
            chosen = _promising(scores.loss, programs.ends - programs.starts)
            self._score_numbers(programs, chosen, scores, _STEPS, Schedule(threads, stop, most // 30))

    def finish(self, text: str, fitness: float) -> tuple[str, float]:
        """The whole model, and its fitness on all rows."""
        code = self.language.compile(self.macros.expand(text))
        if self._bits is None:
            starts = _MANY_STARTS if self._few_programs else _STARTS
            starts = min(starts, starts * _ROWS_FOR_ALL_STARTS // len(self._matrix.target))
            room = self._scratch.machine(self.language.workspace().height), self._scratch.fit
            variable_projection.fit_from_starts(
                code, self._matrix, *room, _LAST_STEPS * self._refining, starts
            )
            text = model_text(code, self._scratch.fit, self.data, self._matrix, self._on_matrix)
        else:
            text = printing.phrase(code, self.data, self.data.references(code["op"].tolist())).text
        return text, self.score(text)

    def choose(self, front: Sequence[tuple[str, float]]) -> int:
        """A long search fits noise too, so of fitted models the one with the shortest description wins."""
        errors = np.array([fitness for _, fitness in front])
        if not self._matrix.scaling or errors[-1] <= EXACT:
            return len(front) - 1
        codes = [self.language.compile(text) for text, _ in front]
        if classes := len(self.data.classes):
            errors = np.minimum(errors, 1 - 1 / classes)
            nats = -self.data.rows * (
                errors * np.log(errors / (classes - 1)) + (1 - errors) * np.log1p(-errors)
            )
        else:  # a constant must be given as exactly as a row is
            constants = [np.sum((code["op"] == b.CONSTANT) & (code["argument"] == b.REAL)) for code in codes]
            probes = many_probes(self.data)
            machine = self._scratch.machine(self.language.workspace().height)
            risks = [variable_projection.risk_on(code, self._matrix, probes, machine) for code in codes]
            nats = np.maximum(self.data.rows - np.array(constants), 0) * np.log(errors * risks)
        return int(np.argmin(nats + self.nats_a_node * np.array(list(map(len, codes)))))

    def score(self, model: str) -> float:
        """The fitness on this table of a finished model as it stands, with nothing fitted."""
        predictions = printing.values(self.language.compile(model), self.data.columns)
        target = self.data.target
        if len(self.data.classes):
            return float(np.average(predictions != target, weights=self.data.weights))
        return printing.rrse(predictions, target, self.data.weights)

    def identity(self) -> dict[str, Any]:
        setup: dict[str, Any] = {
            "_bits": self._bits,
            "_boolean": self._boolean,
            "_refining": self._refining,
            "_wishes": self._wishes,
            "cases": self.cases,
            "slow_to_finish": self.slow_to_finish,
        }
        if self.macros.source:
            setup["functions"] = self.macros.source
        if self.parsimony:
            setup |= {"parsimony": self.parsimony, "nats_a_node": self.nats_a_node}
        return fitness_identity(self.stored_name, setup) | self.data.identity()

    def _expanded(self, programs: Programs) -> Programs:
        return (
            Programs.of_texts(list(map(self.macros.expand, programs.texts())))
            if self.macros.source
            else programs
        )

    def _score_logic(self, programs: Programs, scores: Scores, schedule: Schedule) -> np.ndarray:
        def work(batch: Batch, workspace: Workspace) -> None:
            assert self._bits is not None
            table = self._bits, self._boolean, self.data.rows
            room = np.empty((2 * workspace.height, bit_parallel.BLOCK), np.uint64), private(workspace.height)
            bit_parallel.score_logic(
                batch, workspace, *table, *room, scores.fitness, scores.loss, scores.cases
            )

        return self.language.run(work, programs, np.arange(programs.total), schedule)

    def _score_numbers(
        self, programs: Programs, chosen: np.ndarray, scores: Scores, steps: int, schedule: Schedule
    ) -> np.ndarray:
        def work(batch: Batch, workspace: Workspace) -> None:
            room = self._scratch.machine(workspace.height), self._scratch.fit
            variable_projection.score(
                batch, workspace, self._matrix, *room, steps, scores.fitness, scores.loss, scores.cases
            )

        return self.language.run(work, programs, chosen, schedule)

    def _on_matrix(self, text: str) -> np.ndarray:
        """A formula's value on each row that the search sees."""
        code, values = self.language.compile(text), np.empty(len(self._matrix.target))
        run(code, self._matrix.columns, self._scratch.machine(int(code["need"][-1])), False, values)
        return values

    def _misfit(self, text: str) -> str:
        """Why a program that has code has no score."""
        if self.language.compile(text)["kind"][-1] == self.data.kind or len(self.data.classes) == 2:
            return "the value is not finite on some row"
        if self.data.kind == b.TEXT:
            example = quoted(self.data.text_of(self.data.classes[0]))
            return f"the value is a number, but the target is a class such as {example}"
        return "the value is text, but the target is a number"


def _promising(loss: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The best programs, those shorter than all better ones, and a few of the others."""
    order = ranking(loss, lengths)[: np.count_nonzero(loss < np.inf)]
    chosen, best = records(lengths[order]), 2 + int(_REFINED_SHARE * len(order))
    chosen[:best] = chosen[best :: round(1 / _REFINED_SHARE)] = True
    return order[chosen]

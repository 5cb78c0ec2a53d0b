"""Fitness from a table: how well an expression over its columns predicts the target."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators import bits, fitting, formula
from gramloom.evolution.evaluators import bytecode as b
from gramloom.evolution.evaluators.base import (
    MAX_CASES,
    Aim,
    Evaluator,
    Programs,
    Scores,
    Stop,
    failed,
    in_slices,
    refuse_maximum,
)
from gramloom.evolution.evaluators.dataset import Dataset, Task, quoted
from gramloom.evolution.evaluators.fitting import EXACT, Fit
from gramloom.evolution.evaluators.language import FAULTS, OPERATORS, PUNCTUATION, Compiled, Language
from gramloom.evolution.evaluators.models import model_text
from gramloom.evolution.evaluators.numbers import Machine
from gramloom.evolution.evaluators.sheets import make_sheet
from gramloom.evolution.front import undominated
from gramloom.formats.text import PathLike
from gramloom.runtime.threads import Threads

SEARCH_ROWS = 10_000
_SLICE_CELLS = 5_000_000  # programs times rows between two looks at the clock
_REFINED_SHARE = 0.02  # of each generation, the best, the concise and a few others have constants fitted
_STEPS, _LAST_STEPS = 6, 100


class TableFitness(Evaluator):
    """The RRSE of a formula over the columns or, where the target is a class, its error rate.

    `data` is a table's path, a mapping of names to columns such as a data frame, or a `Dataset`. Unless
    `scaling` is off, each term of the formula's outermost sum gets a least-squares weight; unless `constants`
    is off, so do the numbers inside the terms. The search sees at most about `rows` rows, and the result is
    scored on all. Under the paper's settings there is no scaling, no fitting and no limit on rows.
    """

    ideal = EXACT
    parsimony = 0.0  # the least share by which a term must lower the error, to be worth having
    nats_a_node = 1.0

    def __init__(
        self,
        data: PathLike | Mapping[str, Any] | Dataset,
        target: str | None = None,
        *,
        task: Task | None = None,
        scaling: bool | None = None,
        constants: bool | None = None,
        rows: int | None = None,
    ) -> None:
        if rows is not None and rows < 2:
            raise GramloomError(f"the number of rows to search on is {rows}; give 2 or more")
        self.data = Dataset.of(data, target, task)
        self._wishes = scaling, constants, rows
        self.language = Language(PUNCTUATION | OPERATORS, self.data.resolve)
        self.slow_to_finish = self.data.rows > SEARCH_ROWS
        truth = np.array(
            [((column == 0) | (column == 1)).all() for column in [*self.data.columns, self.data.target]]
        )
        self._boolean = truth[:-1] & truth[-1] & bool(len(self.data.classes))
        self.defaults = {"population": 1000, "generations": 300, "selection": "tournament", "max_size": 250}
        if self._boolean.all():
            self.defaults |= {"selection": "lexicase", "max_size": 1000}

    def prepare(self, examples: Programs, aim: Aim) -> None:
        refuse_maximum(aim)
        scaling, constants, rows = self._wishes
        scaling = not aim.paper if scaling is None else scaling
        self._bits, self._local = None, threading.local()
        compiled = self.language.compile(examples)
        if self._boolean.any():
            truths = [column == 1 for column in (*self.data.columns, self.data.target)]
            self._bits = bits.pack(np.array([*truths, np.ones(self.data.rows, np.bool_)]))
            if len(self._score_logic(compiled, Scores.pending(examples.total))):
                self._bits = None
        if self._bits is not None:
            scaling, rows = False, self.data.rows
        self._sheet = make_sheet(self.data, rows or (self.data.rows if aim.paper else SEARCH_ROWS), scaling)
        self._sheet = self._sheet._replace(parameter_cost=max(self._sheet.parameter_cost, self.parsimony))
        self._refining = scaling and constants is not False and len(self.data.classes) <= 2
        self.cases = min(len(self._sheet.target), MAX_CASES)
        self._score(examples.take(slice(1)), Scores.pending(min(examples.total, 1)), 0)

    def evaluate(self, programs: Programs, scores: Scores, threads: Threads, stop: Stop) -> None:
        def work(span: slice) -> str:
            return self._score(programs.take(span), scores.take(span), 0)

        most = max(1, min(1_000, _SLICE_CELLS * (1 if self._bits is None else 64) // len(self._sheet.target)))
        scores.cause = next(filter(None, in_slices(work, programs.total, most, threads, stop)), "")
        if self._refining and not stop():
            order = np.argsort(scores.loss, kind="stable")[: np.count_nonzero(scores.loss < np.inf)]
            best = 2 + int(_REFINED_SHARE * len(order))
            concise = order[undominated((programs.ends - programs.starts)[order], scores.loss[order])]
            chosen = np.unique(
                np.concatenate([order[:best], concise, order[best :: round(1 / _REFINED_SHARE)]])
            )

            def refine(span: slice) -> None:
                part = scores.take(chosen[span])
                self._score(programs.take(chosen[span]), part, _STEPS)
                scores.put(chosen[span], part)

            in_slices(refine, len(chosen), max(1, most // 30), threads, stop)

    def finish(self, text: str, fitness: float) -> tuple[str, float]:
        """The whole model, and its fitness on all rows."""
        code = self._compile(text)
        if self._bits is None:
            text = model_text(code, self.data, self._sheet, _LAST_STEPS * self._refining, self._compile)
        else:
            text = formula.phrase(code, self.data, self.data.references(code["op"].tolist())).text
        return text, self.score(text)

    def choose(self, front: Sequence[tuple[str, float]]) -> int:
        """A long search fits noise too, so of fitted models the one with the shortest description wins."""
        errors = np.array([fitness for _, fitness in front])
        if not self._sheet.scaling or errors[-1] <= EXACT:
            return len(front) - 1
        if len(self.data.classes):
            errors = np.minimum(errors, 1 - 1 / len(self.data.classes))
            surprise = -errors * np.log(errors / (len(self.data.classes) - 1)) - (1 - errors) * np.log1p(
                -errors
            )
        else:
            surprise = np.log(errors)
        sizes = np.array([len(self._compile(text)) for text, _ in front])
        return int(np.argmin(self.data.rows * surprise + self.nats_a_node * sizes))

    def score(self, model: str) -> float:
        """The fitness on this table of a finished model as it stands, with nothing fitted."""
        predictions, target = formula.values(self._compile(model), self.data.columns), self.data.target
        if len(self.data.classes):
            return float(np.mean(predictions != target))
        with np.errstate(all="ignore"):
            return float(np.sqrt(np.mean((predictions - target) ** 2) / target.var()))

    def _compile(self, text: str) -> np.ndarray:
        code, faults, _ = self.language.compile(Programs.of_texts([text]))
        if faults[0]:
            raise GramloomError(failed(text, FAULTS[faults[0]]))
        return code.row(0).copy()

    def _score_logic(self, compiled: Compiled, scores: Scores) -> np.ndarray:
        """Score what is pure logic, and return the positions of the other programs that have code."""
        slots, places = (
            np.empty((2 * compiled.need, bits.BLOCK), np.uint64),
            np.empty(compiled.need, np.int64),
        )
        assert self._bits is not None
        bits.score_logic(
            compiled.code,
            self._bits,
            self._boolean,
            self.data.rows,
            slots,
            places,
            scores.fitness,
            scores.cases,
        )
        scores.loss[:] = np.maximum(scores.fitness, EXACT)
        return np.flatnonzero(np.isnan(scores.fitness) & (compiled.faults == 0))

    def _score(self, programs: Programs, scores: Scores, steps: int) -> str:
        """Returns the cause of the first failure."""
        compiled = self.language.compile(programs)
        chosen = (
            np.flatnonzero(compiled.faults == 0)
            if self._bits is None
            else self._score_logic(compiled, scores)
        )
        if len(chosen):
            if not hasattr(self._local, "fit"):
                self._local.fit = Fit.of_sheet(self._sheet)
            room = self._sheet, Machine.of_height(compiled.need), self._local.fit
            fitting.score(compiled.code, chosen, *room, steps, scores.fitness, scores.loss, scores.cases)
        scores.loss[compiled.faults != 0] = np.inf
        for index in np.flatnonzero(scores.loss == np.inf)[:1]:
            return failed(programs.text(index), self._fault(compiled, index))
        return ""

    def _fault(self, compiled: Compiled, index: int) -> str:
        if compiled.faults[index]:
            return FAULTS[compiled.faults[index]]
        if compiled.code.row(index)["kind"][-1] == self.data.kind or len(self.data.classes) == 2:
            return "the value is not finite on some row"
        if self.data.kind == b.TEXT:
            example = quoted(self.data.text_of(self.data.classes[0]))
            return f"the value is a number, but the target is a class such as {example}"
        return "the value is text, but the target is a number"

"""Symbolic regression with no grammar given: several searches, whose results are simplified and compared."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.result import Evolved, Member
from gramloom.evolution.run import evolve
from gramloom.models.dataset import Dataset
from gramloom.models.features import Feature
from gramloom.models.formulas import algebra
from gramloom.models.formulas.algebra import Sum
from gramloom.models.formulas.expression import parse
from gramloom.models.formulas.fitness import TableFitness
from gramloom.models.formulas.laws import LawSearch, law_searches
from gramloom.models.formulas.macros import Macros
from gramloom.models.formulas.model_selection import Candidate, Selector, linear_formula
from gramloom.models.formulas.rewriting import expanded, shrunk
from gramloom.models.formulas.simplification import EXACT_ERROR, Rows, refitted, shortest_text, simplified
from gramloom.models.searches import as_one, front_of, general_searches, run_in_sequence, usual_generations

LEAST_ROWS_TO_VALIDATE = 40  # a fifth of fewer is no evidence, and the search needs them
_VALIDATION_SHARE = 0.2  # as in five-fold cross-validation
_LAW_SHARE = 0.4  # of a time limit. The general searches get what is left
_LAW_SETTINGS = {
    "population": 500,
    "selection": "tournament",
    "max_size": 70,
    "initial_size": 25,
    "patience": 12,
}
_LAW_PARSIMONY = 0.03  # a law's every term lowers the error by much more than this share
_LAW_ROWS = 1_000  # a law shows on these as well as on more
# Of each search's front, the most promising. Simplifying one costs as much as 5,000 evaluations.
_SIMPLIFIED = 3
_JUDGED_ROWS, _REFITTED_ROWS = 2_000, 20_000  # enough to choose a formula, and to fix its constants
_MOST_EXPANDED_TERMS = 8  # multiplying out helps where terms then cancel, which among many they seldom do
_LARGEST_SHRUNK = 50  # nodes. Rewriting tries every part, and a larger formula stays hard to read anyway
_LARGEST_REFIT = 200  # nodes. A fit's memory grows with them, times the rows and the constants


@np.errstate(all="ignore")  # a formula that overflows gets an infinite error, and is not chosen
def fit_formula(
    data: Dataset,
    features: Sequence[Feature],
    options: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> Evolved:
    """The front's sizes count operations, columns and constants, and its errors are those on all of `data`.

    A part of the rows is kept from the searches, to choose among their results.
    """
    enough = data.rows >= LEAST_ROWS_TO_VALIDATE and len(np.unique(data.target)) > 2
    training, validation = data.split(_VALIDATION_SHARE if enough else 0, settings.get("seed", 0))
    if np.ptp(training.target) == 0:
        training, validation = data, None
    pool = _Pool(
        _sample(training, _JUDGED_ROWS),
        validation and _sample(validation, _JUDGED_ROWS),
        settings.get("max_size"),
    )
    laws, general, began = list[Evolved](), list[Evolved](), time.monotonic()
    try:
        for search in law_searches(
            _sample(training, options.get("rows") or _LAW_ROWS), options.get("functions") or Macros()
        ):
            with suppress(GramloomError):  # a transform may overflow. A bad setting is refused again below
                laws.append(_search_for_law(search, options, settings))
                pool.add(laws[-1], search.inverse)
            if pool.is_solved or pool.interrupted:
                break
        # A checkpoint belongs to the general searches, so they run even if there is nothing left to find.
        if not pool.interrupted and (settings.get("checkpoint") or not pool.is_solved):
            limit = settings.get("time_limit")
            left = {"time_limit": limit * (1 - _LAW_SHARE)} if limit and laws else {}
            general = run_in_sequence(
                general_searches(training, features, options), {**settings, **left}, alternatives=True
            )
            for result in general:
                pool.add(result, lambda formula: formula)
    except KeyboardInterrupt:
        if not pool.candidates:
            raise
        pool.interrupted = True
    front, best = pool.front(linear_formula(_sample(training, _REFITTED_ROWS), features), data, features)
    result = as_one(general or laws, front, best)
    extra = laws if general else []
    return replace(
        result,
        evaluations=result.evaluations + sum(each.evaluations for each in extra),
        seconds=max(result.seconds, time.monotonic() - began),
        stopped="interrupted"
        if pool.interrupted
        else "solved"
        if best.fitness < EXACT_ERROR
        else result.stopped,
    )


def with_plain_best(result: Evolved, data: Dataset) -> Evolved:
    """An exact formula with its constants snapped, since those of a given grammar may trade off against each other."""
    if len(data.classes) or not 0 < result.fitness < EXACT_ERROR:
        return result
    rows, formula = Rows(_sample(data, _JUDGED_ROWS)), algebra.read(result.best)
    text = shortest_text(simplified(formula, rows), rows) if algebra.is_finite(formula) else result.best
    if len(text) >= len(result.best) or not (error := Rows(data).error(text)) < EXACT_ERROR:
        return result
    front = tuple(
        each._replace(fitness=error, text=text) if each.text == result.best else each for each in result.front
    )
    return replace(result, best=text, fitness=error, front=front)


def _sample(data: Dataset, rows: int) -> Dataset:
    """About this many rows, with the target's extremes, so that it is never constant."""
    if data.rows <= rows:
        return data
    return data.take(np.union1d(data.shuffled(0)[:rows], [data.target.argmin(), data.target.argmax()]))


def _search_for_law(search: LawSearch, options: Mapping[str, Any], settings: Mapping[str, Any]) -> Evolved:
    fitness = TableFitness(search.data, **options)
    fitness.parsimony, fitness.defaults = _LAW_PARSIMONY, {**fitness.defaults, **_LAW_SETTINGS}
    own = {
        name: value for name, value in settings.items() if name not in ("checkpoint", "start_from", "goal")
    }
    generations, limit = own.get("generations"), own.get("time_limit")
    if limit:
        own["time_limit"] = limit * _LAW_SHARE * search.share
    if generations or (generations is None and limit is None):
        own["generations"] = math.ceil(search.share * (generations or usual_generations(search.data.rows)))
    return evolve(search.grammar, fitness, **own)


class _Pool:
    """The formulas that the searches have found, by their texts."""

    def __init__(self, training: Dataset, validation: Dataset | None, max_size: int | None) -> None:
        self.selector, self.max_size = Selector(training, validation), max_size or math.inf
        self.candidates: dict[str, Candidate] = {}
        self.interrupted = False

    @property
    def is_solved(self) -> bool:
        return bool(self.candidates) and min(each[:4] for each in self.candidates.values())[2] < EXACT_ERROR

    def add(self, result: Evolved, inverse: Callable[[Sum], Sum]) -> None:
        """Enter a search's front, and then the most promising of it simplified."""
        self.interrupted |= result.stopped == "interrupted"
        found = []
        for member in result.front:
            formula = algebra.read(member.text)
            found.append(self._enter(inverse(formula)))
            if inverse(formula) == formula and not (
                found[-1] and found[-1].error < 1.01 * member.fitness + EXACT_ERROR
            ):
                found[-1] = self._keep(self.selector.candidate(member.text, None))  # it relies on protection
        ranked = sorted((each for each in found if each and each.formula), key=lambda each: each[:2])
        for each in [*ranked[:_SIMPLIFIED], *found[-1:]]:
            if each and each.formula and each.size <= _LARGEST_REFIT and not self.interrupted:
                simple = simplified(each.formula, self.selector.training)
                self._enter_shrunk(simple)
                if (flat := expanded(simple)) != simple and len(flat.terms) <= _MOST_EXPANDED_TERMS:
                    self._enter_shrunk(simplified(flat, self.selector.training))

    def front(
        self, linear: Sum, data: Dataset, features: Sequence[Feature]
    ) -> tuple[tuple[Member, ...], Member]:
        """The best formula of each size, and the chosen one, whose constants are fitted again to all of `data`."""
        baseline = self._enter(linear)
        if baseline and baseline.size <= _LARGEST_REFIT:
            self._enter(simplified(linear, self.selector.training))
        self._enter(algebra.constant(float(np.average(data.target, weights=data.weights))))
        chosen, some = self.selector.choose(self.candidates.values(), baseline), _sample(data, _REFITTED_ROWS)
        text, rows = chosen.text, Rows(some)
        if chosen == baseline:
            text = shortest_text(linear_formula(some, features), rows)
        elif chosen.formula and chosen.size <= _LARGEST_REFIT:
            text = min(shortest_text(refitted(chosen.formula, rows), rows), text, key=rows.error)
        rows = Rows(data)
        best = Member(parse(text).size, rows.error(text), text)
        others = front_of([Member(each.size, each.error, each.text) for each in self.candidates.values()])
        members = [member._replace(fitness=rows.error(member.text)) for member in others]
        # A formula that seems to beat the chosen one in both size and error has been passed over as unsafe.
        return front_of(
            [best, *(each for each in members if each.size > best.size or each.fitness > best.fitness)]
        ), best

    def _enter(self, formula: Sum) -> Candidate | None:
        if not algebra.is_finite(formula):
            return None
        return self._keep(self.selector.candidate(shortest_text(formula, self.selector.training), formula))

    def _enter_shrunk(self, formula: Sum) -> None:
        if (entered := self._enter(formula)) and entered.size <= _LARGEST_SHRUNK:
            self._enter(shrunk(formula))

    def _keep(self, candidate: Candidate) -> Candidate | None:
        if candidate.size > self.max_size or not math.isfinite(candidate.nats):
            return None
        return self.candidates.setdefault(candidate.text, candidate)

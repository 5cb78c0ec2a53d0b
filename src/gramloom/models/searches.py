"""The searches of a default fit. They share one set of limits, and are reported as one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gramloom.evolution.pareto import undominated
from gramloom.evolution.result import Evolved, Member
from gramloom.evolution.run import evolve
from gramloom.grammar.model import Grammar
from gramloom.models.dataset import Dataset
from gramloom.models.features import Feature
from gramloom.models.formulas.fitness import SEARCH_ROWS, TableFitness
from gramloom.models.formulas.grammar import formula_grammar

_TOTALS = ("evaluations", "duplicates", "invalid", "failures", "generations", "seconds")
# These were chosen on the development problems of benchmarks/regression_problems.py. Checkpoints record them.
_POPULATION, _GENERATIONS, _LEAST_GENERATIONS = 500, 1_000, 20
_USUAL_ROWS = 500  # on more rows than these, a default search has fewer generations
_FREE = {"selection": "tournament", "max_size": 100, "patience": 25}
_STRICT = {"max_size": 80, "patience": 12}
# The strict search charges for size, so that its formula is short. The free one gets the rest of the work.
_PARSIMONY, _STRICT_SHARE, _NATS_A_NODE = 0.03, 0.7, 1.5


class Search(NamedTuple):
    """`share` is its part of the time limit and of the generations."""

    grammar: Grammar
    fitness: TableFitness
    share: float


def usual_generations(rows: int) -> float:
    """The work of a default fit. Few rows cannot support a long search, and many make each generation slow."""
    return _GENERATIONS * min(rows / 100, 1.0, (_USUAL_ROWS / rows) ** 0.7)


def table_search(
    data: Dataset,
    grammar: Grammar | None,
    features: Sequence[Feature],
    options: Mapping[str, Any],
    share: float,
) -> Search:
    """A search of `grammar`, or of the one made for the table. `options` go to `TableFitness`."""
    fitness = TableFitness(data, **options)
    generations = share * usual_generations(min(data.rows, options.get("rows") or SEARCH_ROWS))
    generations /= 2 if len(data.classes) else 1
    suited = {"population": _POPULATION, "generations": max(round(generations), _LEAST_GENERATIONS)}
    fitness.defaults = {**fitness.defaults, **suited, **({} if grammar else _FREE)}
    return Search(grammar or formula_grammar(data, list(features), fitness.macros), fitness, share)


def general_searches(data: Dataset, features: Sequence[Feature], options: Mapping[str, Any]) -> list[Search]:
    """Two for a number: one in which every term must gain much, and one that may add up many small terms."""
    strict, free = (
        table_search(data, None, features, options, share) for share in (_STRICT_SHARE, 1 - _STRICT_SHARE)
    )
    strict.fitness.parsimony, strict.fitness.nats_a_node = _PARSIMONY, _NATS_A_NODE
    strict.fitness.defaults = {**strict.fitness.defaults, **_STRICT}
    return [strict, free]


def run_in_sequence(
    searches: Iterable[Search], settings: Mapping[str, Any], alternatives: bool = False
) -> list[Evolved]:
    """Searches after the first keep their checkpoints in FILE.2, FILE.3 and so on.

    Of `alternatives`, one is enough, so a solution or Ctrl-C ends them. Others then still run, but briefly.
    """
    results: list[Evolved] = []
    for number, (grammar, fitness, share) in enumerate(searches, 1):
        own = dict(settings)
        if own.get("time_limit"):
            own["time_limit"] *= share
        if isinstance(own.get("generations"), int) and own["generations"] > 0:
            own["generations"] = max(1, round(share * own["generations"]))
        if own.get("checkpoint") and results:
            own["checkpoint"] = f"{os.fspath(own['checkpoint'])}.{number}"
        if any(result.stopped == "interrupted" for result in results):
            own |= {"generations": 0, "population": 50, "checkpoint": None}
        results.append(evolve(grammar, fitness, **own))
        if alternatives and results[-1].stopped in ("solved", "interrupted"):
            break
    return results


def best_of(searches: Sequence[Search], settings: Mapping[str, Any]) -> Evolved:
    """Alternative searches as one, with the result that the first one's fitness chooses from all their fronts."""
    results = run_in_sequence(searches, settings, alternatives=True)
    front = front_of([member for result in results for member in result.front])
    return as_one(
        results, front, front[searches[0].fitness.choose([(member.text, member.fitness) for member in front])]
    )


def front_of(members: Sequence[Member]) -> tuple[Member, ...]:
    return tuple(members[at] for at in undominated(*np.array([member[:2] for member in members]).T))


def as_one(results: Sequence[Evolved], front: tuple[Member, ...], best: Member) -> Evolved:
    """The work adds up, and the histories follow each other."""
    totals: dict[str, Any] = dict.fromkeys(_TOTALS, 0)
    history = []
    for result in results:
        history += [
            step._replace(
                generation=totals["generations"] + step.generation,
                evaluations=totals["evaluations"] + step.evaluations,
                seconds=totals["seconds"] + step.seconds,
            )
            for step in result.history
        ]
        totals = {name: total + getattr(result, name) for name, total in totals.items()}
    last = next((result for result in results if result.stopped == "interrupted"), results[-1])
    return replace(
        last,
        best=best.text,
        fitness=best.fitness,
        size=best.size,
        front=front,
        history=tuple(history),
        **totals,
    )

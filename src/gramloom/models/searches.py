"""Several searches that share one set of limits, and are reported as one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gramloom.evolution.pareto import undominated
from gramloom.evolution.result import Evolved, Member
from gramloom.evolution.run import evolve
from gramloom.grammar.model import Grammar
from gramloom.models.formulas.fitness import TableFitness

_TOTALS = ("evaluations", "duplicates", "invalid", "failures", "generations", "seconds")


class Search(NamedTuple):
    """`share` is its part of the time limit and of the generations."""

    grammar: Grammar
    fitness: TableFitness
    share: float


def run_in_turn(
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

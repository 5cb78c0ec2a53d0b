"""The settings of a run, and where those that the user leaves open come from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from gramloom.errors import GramloomError, LimitError
from gramloom.evolution.productions import Extent, Productions

METHODS = ("random", "ge", "cfggp", "sge", "dsge")
SELECTIONS = ("tournament", "lexicase", "epsilon-lexicase")
MAX_POPULATION = 10_000_000
MAX_SIZE = 4_000_000
MAX_SORTED_POPULATION = 10_000  # sorting by several objectives compares every pair

_PAPER = {
    "population": 1000,
    "generations": 50,
    "selection": "tournament",
    "tournament": 3,
    "crossover": 0.9,
    "elite": 0.1,
    "max_size": 2000,
    "patience": None,
}
_PAPER_BY_METHOD: dict[str, dict[str, Any]] = {
    "random": {"max_depth": 17},
    "ge": {"mutation": 0.05, "max_depth": 17},
    "cfggp": {"mutation": 0.1, "max_depth": 17},
    "sge": {"mutation": 0.05, "recursion": 6},
    "dsge": {"recursion": 16},
}
# NSGA-II: the better half of parents and children survives, and parents win tournaments of two.
_SEVERAL_OBJECTIVES = {"elite": 0.5, "tournament": 2, "selection": "tournament", "patience": None}
_WHOLE_NUMBERS = {
    "population": (1, MAX_POPULATION),
    "generations": (0, math.inf),
    "tournament": (1, math.inf),
    "max_size": (1, MAX_SIZE),
    "max_depth": (0, MAX_SIZE),
    "recursion": (0, 10_000),
    "initial_size": (0, MAX_SIZE),
    "initial_depth": (1, MAX_SIZE),
    "codon_bits": (1, 31),
    "wraps": (0, 10_000),
    "patience": (1, math.inf),
    "objectives": (1, 100),
}


@dataclass(frozen=True)
class Settings:
    """docs/evolution.md says what each means. None is no limit, or a choice left to the engine.

    Attributes:
        method: The representation: "cfggp" (the default), "ge", "sge" or "dsge"; or "random" for random search.
        population: Individuals in each generation.
        generations: Stop after this many. Unlike a time limit, this repeats exactly.
        selection: "tournament", "lexicase" or "epsilon-lexicase".
        tournament: Individuals in each tournament.
        elite: The share of the population that survives unchanged.
        crossover: The share of children with two parents.
        mutation: The rate for each codon (ge), tree (cfggp), list (sge) or gene (dsge).
        max_size: The most nodes in a derivation.
        max_depth: The greatest depth of a derivation.
        recursion: In sge and dsge, how often a non-terminal may recur inside itself.
        initial_size: How many nodes above the least a derivation of the first population may have.
        initial_depth: With `paper`, the depth of the first population's trees.
        codon_bits: The width of a codon in ge.
        wraps: How often ge may start its codons again.
        codon_for_single: In ge, a rule with one alternative takes a codon too, as in PonyGE2.
        patience: Restart after this many generations with no gain.
        cache: Score each text once. Turn it off for a noisy fitness.
        paper: Use the plain settings of the structured GE papers.
        objectives: The fitness returns this many numbers, and the result has their Pareto front.
        recursion_of: Lower limits of that kind, by the names of non-terminals.
    """

    method: str = "cfggp"
    population: int = 500
    generations: int | None = 100
    selection: str | None = None
    tournament: int = 5
    elite: float = 0.01
    crossover: float = 0.5
    mutation: float | None = None
    max_size: int = 500
    max_depth: int | None = None
    recursion: int | None = None
    initial_size: int = 40
    initial_depth: int = 6
    codon_bits: int = 8
    wraps: int = 0
    codon_for_single: bool = False
    patience: int | None = 150
    cache: bool = True
    paper: bool = False
    objectives: int | None = None
    recursion_of: Mapping[str, int] | None = None

    def __post_init__(self) -> None:
        for name, choices in [("method", METHODS), ("selection", (None, *SELECTIONS))]:
            if (value := getattr(self, name)) not in choices:
                raise GramloomError(f"{value!r} is not a {name}; use {', '.join(filter(None, choices))}")
        for name, (low, high) in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and low <= int(value) <= high):
                span = f"of {low} or more" if high == math.inf else f"from {low} to {high:,}"
                raise GramloomError(f"{name.replace('_', ' ')} is {value!r}; give a whole number {span}")
        for name in ("elite", "crossover", "mutation"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
                raise GramloomError(f"{name} is {value!r}; give a share from 0 to 1")
        if self.objectives and self.selection != "tournament":
            raise GramloomError("several objectives are selected for by tournaments; leave out the selection")
        if self.objectives and self.population > MAX_SORTED_POPULATION:
            raise LimitError(f"with several objectives the population is at most {MAX_SORTED_POPULATION:,}")


def settle(
    given: Mapping[str, Any],
    suited: Mapping[str, Any],
    productions: Productions,
    samples: Sequence[Extent] = (),
) -> Settings:
    """The user's settings, over the paper's or those `suited` to the fitness.

    A limit that the user leaves open makes room for the grammar and the samples. One that is given must do so.
    """
    names = [field.name for field in fields(Settings)]
    for name in given.keys() - names:
        close = get_close_matches(name, names, n=1)
        advice = f"did you mean {close[0]}?" if close else f"use {', '.join(names)}"
        raise GramloomError(f"{name} is not a setting; {advice}")
    given = {name: value for name, value in given.items() if value is not None}
    if given.get("objectives") == 1:
        del given["objectives"]
    several = _SEVERAL_OBJECTIVES if "objectives" in given else {}
    settings = Settings(**{**suited, **several, **given})
    if settings.paper:
        needed_by_fitness = {"cache": settings.cache}
        settings = Settings(
            **{**_PAPER, **_PAPER_BY_METHOD[settings.method], **needed_by_fitness, **several, **given}
        )
    if settings.method == "sge" and settings.recursion is None:
        settings = replace(settings, recursion=8 if productions.branches else 64)
    if settings.method not in ("sge", "dsge") and (settings.recursion is not None or settings.recursion_of):
        raise GramloomError("only sge and dsge have a recursion level; limit the depth instead")
    least = Extent(productions.least_size, productions.least_depth, 0)
    if least.size > MAX_SIZE:
        raise LimitError(f"the smallest derivation has over {MAX_SIZE:,} nodes; use a smaller grammar")
    for place, (name, measure) in enumerate(
        [("max_size", "size"), ("max_depth", "depth"), ("recursion", "level")]
    ):
        limit, needed = getattr(settings, name), max(extent[place] for extent in [least, *samples])
        if name not in given and limit is not None and limit < needed * (2 if name == "max_size" else 1):
            settings = replace(settings, **{name: min(2 * needed, MAX_SIZE)})  # type: ignore[arg-type]
        elif limit is not None and limit < needed:
            whose = "the grammar's least" if needed == least[place] else "a sample's"
            label = name.replace("_", " ")
            raise GramloomError(f"{label} is {limit}, but {whose} {measure} is {needed:,}; give that or more")
    return settings

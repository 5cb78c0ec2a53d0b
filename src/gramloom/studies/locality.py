"""Locality and redundancy: how far mutations carry a program, and how often one does nothing."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError, LimitError
from gramloom.evolution.productions import Productions
from gramloom.evolution.settings import METHODS, settle
from gramloom.grammar.model import Grammar
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.runtime.seeds import generator
from gramloom.studies.mutations import Mutator
from gramloom.studies.tree_distance import Shape, distance

MAX_STEPS, MAX_NODES = 10_000_000, 5_000  # an edit distance takes time and memory quadratic in the nodes


class Drift(NamedTuple):
    """Programs after some `mutations` in a row, against those they began as.

    `unchanged` and `invalid` are shares of all; after one mutation, `unchanged` is the redundancy. Distances are
    tree edit distances between derivations, over the valid programs, and None if there are none. `changed_mean`
    leaves out the unchanged programs too. `error` is the standard error of `mean`.

    Leaving out the invalid flatters a representation whose largest changes fail. So `relative` is the mean over all
    of 2d / (d + both sizes), from 0 to 1, where an invalid program is the empty tree and scores 1.

    Attributes:
        method: The representation: "cfggp", "ge", "sge" or "dsge"; or "random".
        relative_error: The standard error of `relative`.
        median: The median distance.
    """

    method: str
    mutations: int
    unchanged: float
    invalid: float
    relative: float
    relative_error: float
    mean: float | None
    error: float | None
    median: float | None
    changed_mean: float | None


def locality(
    grammar: Grammar,
    methods: Sequence[str] = METHODS,
    *,
    mutations: int = 10,
    programs: int = 300,
    seed: int = 0,
    progress: Listener = ignore,
    **settings: Any,
) -> list[Drift]:
    """Mutate the same random programs in each representation. `settings` are those of `evolve`.

    `random` draws a new program each time, which shows how far apart unrelated programs are.

    Args:
        grammar: The grammar.
        methods: The representations to compare.
        mutations: How many in a row.
        programs: How many random programs to start from.
        seed: The seed of every random choice.
        progress: Gets an event as the work goes on.
    """
    if mutations < 1 or programs < 2:
        raise GramloomError(f"there are {programs} programs and {mutations} mutations; give at least 2 and 1")
    if mutations * programs > MAX_STEPS:
        raise LimitError(f"that is over {MAX_STEPS:,} mutations for each method; ask for fewer")
    productions, began = Productions(grammar), time.monotonic()
    chosen = {method: settle(settings | {"method": method}, {}, productions) for method in methods}
    if not chosen:
        raise GramloomError("there is no method to measure; name one or more")
    if max(each.max_size for each in chosen.values()) > MAX_NODES:
        raise LimitError(f"edit distances are for trees of up to {MAX_NODES:,} nodes; use a smaller grammar")
    # Programs of a default first population, within the limits of every method.
    limits: dict[str, Any] = {
        name: min(
            (getattr(each, name) for each in chosen.values() if getattr(each, name) is not None), default=None
        )
        for name in ("recursion", "max_depth")
    }
    common = replace(next(iter(chosen.values())), method="random", paper=False, **limits)
    source, arities = Mutator(productions, common, generator(seed)), productions.tables.rules["arity"]
    starts = [each for each in (source.fresh() for _ in range(programs)) if each.text_hash]
    found = []
    for method, own in chosen.items():
        mutator = Mutator(
            productions, common if method == "random" else own, generator(seed, 1 + METHODS.index(method))
        )
        distances, sizes = np.full((2, mutations, len(starts)), np.nan)
        for number, start in enumerate(starts):
            progress(
                Progress(f"{method}: program {number + 1:,} of {len(starts):,}", time.monotonic() - began)
            )
            shape, current = Shape.of(start.derivation, arities), mutator.adopt(start.derivation)
            for step in range(mutations):
                current = mutator.mutate(current)
                sizes[step, number] = len(start.derivation) + len(current.derivation)
                if current.text_hash == start.text_hash:
                    distances[step, number] = 0
                elif current.text_hash:
                    distances[step, number] = distance(shape, Shape.of(current.derivation, arities))
        found += [_drift(method, step, *rows) for step, rows in enumerate(zip(distances, sizes), 1)]
    return found


def _drift(method: str, mutations: int, distances: np.ndarray, sizes: np.ndarray) -> Drift:
    valid, changed = distances[~np.isnan(distances)], distances[distances > 0]
    relative = np.nan_to_num(2 * distances / (distances + sizes), nan=1)
    shares = float(np.mean(distances == 0)), float(np.isnan(distances).mean()), *_mean_and_error(relative)
    if not len(valid):
        return Drift(method, mutations, *shares, None, None, None, None)
    averages = *_mean_and_error(valid), float(np.median(valid))
    return Drift(method, mutations, *shares, *averages, float(changed.mean()) if len(changed) else None)


def _mean_and_error(values: np.ndarray) -> tuple[float, float]:
    return float(values.mean()), float(values.std() / np.sqrt(len(values)))

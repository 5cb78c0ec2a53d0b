"""An `Evolution` between two generations, as a checkpoint holds it."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from gramloom.evolution.cache import Cache
from gramloom.evolution.engine import Counts, Evolution
from gramloom.evolution.evaluators.base import Scores
from gramloom.evolution.kernels import Programs, Ragged
from gramloom.evolution.nsga2 import Archive
from gramloom.evolution.offspring import Individuals

Arrays = dict[str, np.ndarray]

_SCORES = ("loss", "fitness", "cases")
_FRONT = ("sizes", "loss", "fitness")


class Snapshot:
    """Cheap enough to take after every generation: the engine replaces arrays or adds rows, but changes none."""

    def __init__(self, engine: Evolution) -> None:
        self._population, self._scores = engine.population, engine.scores
        self._cache, self._front = copy.copy(engine.cache), copy.copy(engine.front)
        self._counts, self._archive = copy.copy(engine.counts), engine.archive

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        cache = self._cache
        known = (cache.keys != 0) & (cache.rows < cache.count)
        hashes = np.zeros(cache.count, np.uint64)
        hashes[cache.rows[known]] = cache.keys[known]
        arrays = {
            "cache.hashes": hashes[1:],
            **scores_as_arrays("cache", cache.scores.take(slice(cache.count))),
        }
        arrays |= {f"front.{name}": getattr(self._front, name) for name in _FRONT}
        if self._population is not None:
            genomes, _, sizes, hashes = self._population
            genes, starts = genomes.packed()
            arrays |= {"genes": genes, "starts": starts, "sizes": sizes, "hashes": hashes}
            arrays |= scores_as_arrays("living", self._scores)
        state = {"counts": vars(self._counts), "front": self._front.texts, "room": len(cache.scores)}
        if self._archive.texts:
            state["archive"] = self._archive.texts
            arrays |= {"archive.sizes": self._archive.sizes, "archive.values": self._archive.values}
        return state, arrays


def restore(engine: Evolution, state: Mapping[str, Any], arrays: Arrays) -> None:
    engine.counts, engine.front.texts = Counts(**state["counts"]), state["front"]
    for name in _FRONT:
        setattr(engine.front, name, arrays[f"front.{name}"])
    if "archive" in state:
        engine.archive = Archive(tuple(state["archive"]), arrays["archive.sizes"], arrays["archive.values"])
    known, cache = scores_from_arrays("cache", arrays), Cache()
    room, cases = state["room"], known.cases.shape[1]  # the room decides when the cache next forgets
    cache.scores = Scores(np.empty(room), np.zeros(room), np.zeros((room, cases), np.float32))
    cache.claim(arrays["cache.hashes"])
    cache.scores.put(np.arange(cache.count), known)
    engine.cache = cache
    if "genes" in arrays:
        genomes = Ragged.of_bounds(arrays["genes"], arrays["starts"])
        engine.population = Individuals(genomes, Programs.of_texts([]), arrays["sizes"], arrays["hashes"])
        engine.scores = scores_from_arrays("living", arrays)


def scores_as_arrays(name: str, scores: Scores) -> Arrays:
    return {f"{name}.{part}": getattr(scores, part) for part in _SCORES}


def scores_from_arrays(name: str, arrays: Arrays) -> Scores:
    loss, fitness, cases = (arrays[f"{name}.{part}"] for part in _SCORES)
    return Scores(loss, fitness, cases)

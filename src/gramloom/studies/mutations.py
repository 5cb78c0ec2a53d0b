"""Exactly one mutation of a genotype, in each representation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gramloom.evolution.breeding import Breeder
from gramloom.evolution.kernels import Ragged
from gramloom.evolution.offspring import ADOPT, CLONE, FRESH
from gramloom.evolution.productions import Productions
from gramloom.evolution.representations.ge import RANDOM_LENGTH
from gramloom.evolution.representations.sge import GENES, LENGTH, USED
from gramloom.evolution.settings import Settings
from gramloom.runtime.parallel.threads import Threads


class Individual(NamedTuple):
    """An invalid one has no derivation, and a text hash of 0."""

    genome: np.ndarray
    derivation: np.ndarray
    text_hash: int


class Mutator:
    """Changes only what the mapping read, since a change elsewhere says nothing of the representation."""

    def __init__(self, productions: Productions, settings: Settings, rng: np.random.Generator) -> None:
        self._breeder = Breeder(productions, replace(settings, crossover=0.0, mutation=1.0))
        self._settings, self._rng, self._threads = settings, rng, Threads(1)
        self._choices = np.repeat(productions.tables.heads["count"], np.diff(self._breeder.work.first_lists))

    def fresh(self) -> Individual:
        return self._make(np.zeros(0, np.int32), FRESH)

    def adopt(self, derivation: np.ndarray) -> Individual:
        made = self._make(derivation, ADOPT)
        if self._settings.method == "ge" and self._settings.paper:
            tail = self._rng.integers(
                1 << self._settings.codon_bits, size=max(0, RANDOM_LENGTH + 1 - len(made.genome))
            )
            return made._replace(genome=np.append(made.genome, tail.astype(np.int32)))
        return made

    def mutate(self, parent: Individual) -> Individual:
        method, genome = self._settings.method, parent.genome.copy()
        if method == "random":
            return self.fresh()
        if not len(genome):  # lists that passed the limit on size are not kept
            return parent
        if method == "cfggp":
            return self._make(genome, 0)
        places, counts = self._codons(genome) if method == "ge" else self._genes(genome)
        if len(places):
            pick = self._rng.integers(len(places))
            place, count = places[pick], counts[pick]
            genome[place] = (int(genome[place]) + self._rng.integers(1, count)) % count
        return self._make(genome, CLONE)

    def _codons(self, genome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(1, 1 + genome[0]), np.full(genome[0], 1 << self._settings.codon_bits)

    def _genes(self, genome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the used genes with a choice are, and how many values each has."""
        places, counts, start, values = list[int](), list[int](), 0, genome.tolist()
        for choices in self._choices.tolist():
            used = values[start + USED] * (choices > 1)
            places += range(start + GENES, start + GENES + used)
            counts += [choices] * used
            start += GENES + values[start + LENGTH]
        return np.array(places), np.array(counts)

    def _make(self, genome: np.ndarray, father: int) -> Individual:
        parents, seed = Ragged.of_rows([genome]), self._rng.integers(2**64, dtype=np.uint64)
        made = self._breeder.breed(parents, np.array([[0, father]]), seed, self._threads)
        return Individual(
            made.genomes.row(0), self._breeder.work.tree[: made.sizes[0]].copy(), int(made.hashes[0])
        )

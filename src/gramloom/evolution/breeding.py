"""Makes individuals: new ones, children of parents, and those that users bring."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gramloom.errors import LimitError
from gramloom.evolution.derivation import NO_LIMIT, NODE, Plan, Work
from gramloom.evolution.evaluators.base import Programs, Stop, in_slices, never
from gramloom.evolution.kernels import WORD, Ragged
from gramloom.evolution.offspring import CHILD, FRESH, Brood, breed
from gramloom.evolution.productions import Productions
from gramloom.evolution.representations.codons import RANDOM_LENGTH
from gramloom.evolution.representations.lists import GENES
from gramloom.evolution.settings import METHODS, Settings
from gramloom.runtime.threads import Threads

MAX_GENES = 1 << 28
NOBODY = Ragged.of_rows([])
NOTHING_SEEN = np.zeros(1, np.uint64)
_ATTEMPTS = 4
_SLICE_NODES = 2_000_000
_FIRST_ROOM = 1 << 18


class Individuals(NamedTuple):
    """`sizes` count the nodes of the derivations. An invalid individual has size 0 and hash 0."""

    genomes: Ragged
    programs: Programs
    sizes: np.ndarray
    hashes: np.ndarray


class Breeder:
    def __init__(self, productions: Productions, settings: Settings) -> None:
        self.tables = productions.tables
        self.plan = Plan(
            method=METHODS.index(settings.method),
            max_size=int(settings.max_size),
            max_depth=NO_LIMIT if settings.max_depth is None else int(settings.max_depth),
            recursion=NO_LIMIT if settings.recursion is None else int(settings.recursion),
            initial_size=int(min(settings.initial_size, settings.max_size - productions.least_size)),
            initial_depth=int(max(settings.initial_depth, productions.least_depth)),
            plain=bool(settings.paper),
            attempts=1 if settings.paper else _ATTEMPTS,
            crossover=float(settings.crossover),
            mutation=-1.0 if settings.mutation is None else float(settings.mutation),
            codon_bits=int(settings.codon_bits),
            wraps=int(settings.wraps),
            codon_for_single=bool(settings.codon_for_single),
        )
        heads = self.tables.heads
        levels = self.plan.recursion * heads["recursive"] * (settings.method == "sge")
        self._first_lists = np.append(0, np.cumsum((1 + levels) * (settings.method in ("sge", "dsge"))))
        self._list_shape = int(self._first_lists[-1]), GENES + settings.max_size + 1
        genes = self._list_shape[0] * self._list_shape[1]
        if genes > MAX_GENES:
            message = f"{settings.method} needs room for over {MAX_GENES:,} genes on this grammar"
            raise LimitError(f"{message}; use cfggp, or lower the recursion level or the greatest size")
        codons = -(-int(heads["count"].max()).bit_length() // settings.codon_bits)
        self._genome_room = max(genes, 3 * settings.max_size * codons + RANDOM_LENGTH + 1)
        self._local = threading.local()

    @property
    def work(self) -> Work:
        """This thread's scratch space."""
        if not hasattr(self._local, "work"):
            self._local.work = Work(
                stream=np.zeros(16, np.uint64),  # a cache line of its own
                stack=np.empty(self.plan.max_size + 2, NODE),
                tree=np.empty(self.plan.max_size, np.int32),
                genome=np.empty(self._genome_room, np.int32),
                lists=np.empty(self._list_shape, np.int32),
                first_lists=self._first_lists,
            )
            self._local.room = _FIRST_ROOM
        return self._local.work

    def fresh(self, count: int, seed: np.uint64, threads: Threads) -> Individuals:
        return self.breed(NOBODY, np.full((count, 2), FRESH), seed, threads)

    def breed(
        self,
        parents: Ragged,
        couples: np.ndarray,
        seed: np.uint64,
        threads: Threads,
        seen: np.ndarray = NOTHING_SEEN,
        stop: Stop = never,
    ) -> Individuals:
        """A child for each row of `couples`, which holds a mother and a father, or FRESH, CLONE or ADOPT."""

        def fill(span: slice) -> list[Brood]:
            work, done, parts = self.work, span.start, []
            while done < span.stop:
                room, waiting = self._local.room, couples[done : span.stop]
                brood = Brood(
                    np.empty(room, np.int32), np.empty(room, np.uint8), np.empty(len(waiting), CHILD)
                )
                made = breed(self.tables, self.plan, work, parents, waiting, seen, seed, done, brood)
                children = brood.children[:made]
                genomes, texts = (
                    brood.genomes[: children["genome"].sum()],
                    brood.texts[: children["text"].sum()],
                )
                parts.append(Brood(genomes, texts, children))
                done += made
                if done < span.stop:
                    self._local.room *= 2
            return parts

        most = max(1, _SLICE_NODES // self.plan.max_size)
        return _join([part for parts in in_slices(fill, len(couples), most, threads, stop) for part in parts])


def _join(parts: Sequence[Brood]) -> Individuals:
    spare = Brood(NOBODY.items, np.zeros(WORD, np.uint8), np.empty(0, CHILD))
    genomes, texts, children = (np.concatenate(arrays) for arrays in zip(*parts, spare))
    ends = np.cumsum(children["text"])
    programs = Programs(texts, ends - children["text"], ends)
    genotypes = Ragged.of_lengths(genomes, children["genome"])
    return Individuals(genotypes, programs, children["size"].copy(), children["hash"].copy())

"""Makes individuals: new ones, children of parents, and those that users bring."""

import threading

import numpy as np

from gramloom.errors import LimitError
from gramloom.evolution.derivation import NO_LIMIT, NODE, Plan, Work
from gramloom.evolution.kernels import Programs, Ragged, private
from gramloom.evolution.offspring import FRESH, GENES, LOT, PAGE, TEXTS, Individuals, Offspring
from gramloom.evolution.productions import Productions
from gramloom.evolution.representations import cfggp, ge, sge
from gramloom.evolution.selection import MatingPool, tournament
from gramloom.evolution.settings import METHODS, Settings
from gramloom.evolution.work_stealing import Schedule, Stop, WorkQueues, in_parallel, never
from gramloom.runtime.parallel.threads import Threads

MAX_GENES = 1 << 28  # a gigabyte for each thread
NOBODY = Ragged.of_rows([])
NOTHING_SEEN = np.zeros(1, np.uint64)
NO_MATING_POOL = tournament(np.zeros(0, np.int64), 1)
_KERNELS = {
    "random": cfggp.breed,
    "ge": ge.breed,
    "cfggp": cfggp.breed,
    "sge": sge.breed,
    "dsge": sge.breed,
}
_ATTEMPTS = 4  # at a child that is new. Late in a run most are repeats, and more attempts only cost time
_ROUND_NODES = 4_000_000  # bred between two looks at the clock


class _Scratch(threading.local):
    def __init__(self, max_size: int, genome_room: int, first_lists: np.ndarray) -> None:
        self.work = Work(
            stream=private(2, np.uint64),
            parents=private(LOT + 1),
            stack=np.empty(max_size + 2, NODE),
            tree=np.empty(max_size, np.int32),
            genome=np.empty(genome_room, np.int32),
            lists=np.empty((first_lists[-1], sge.GENES + max_size + 1), np.int32),
            first_lists=first_lists,
        )


class Breeder:
    def __init__(self, productions: Productions, settings: Settings) -> None:
        self.tables = productions.limited(settings.recursion_of or {})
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
        first_lists = np.append(0, np.cumsum((1 + levels) * (settings.method in ("sge", "dsge"))))
        genes = int(first_lists[-1]) * (sge.GENES + settings.max_size + 1)
        if genes > MAX_GENES:
            message = f"{settings.method} needs room for over {MAX_GENES:,} genes on this grammar"
            raise LimitError(f"{message}; use cfggp, or lower the recursion level or the greatest size")
        for_a_choice = -(-int(heads["count"].max()).bit_length() // settings.codon_bits)
        genome_room = max(genes, 3 * settings.max_size * for_a_choice + ge.RANDOM_LENGTH + 1)
        self._scratch = _Scratch(settings.max_size, genome_room, first_lists)
        self._kernel = _KERNELS[settings.method]
        self._child_room = [256, 256]  # for genes and for text

    @property
    def work(self) -> Work:
        """This thread's scratch space."""
        return self._scratch.work

    def fresh(self, count: int, seed: np.uint64, threads: Threads) -> Individuals:
        return self.breed(NOBODY, np.full((count, 2), FRESH), seed, threads)

    def breed(
        self,
        parents: Ragged,
        couples: np.ndarray,
        seed: np.uint64,
        threads: Threads,
        mating_pool: MatingPool = NO_MATING_POOL,
        seen: np.ndarray = NOTHING_SEEN,
        stop: Stop = never,
    ) -> Individuals:
        """A child for each row of `couples`: a mother, and a father or one of the orders in `offspring`."""

        def fill(queues: WorkQueues) -> None:
            self._kernel(self.tables, self.plan, self.work, offspring, mating_pool.room(), queues)

        count, schedule = len(couples), Schedule(threads, stop, _ROUND_NODES // self.plan.max_size, LOT)
        spare = 4 * PAGE * threads.jobs
        while True:
            rooms = [each * count + spare for each in self._child_room]
            offspring = Offspring(
                parents, couples, mating_pool, seen, seed, _unborn(count, *rooms), private(2)
            )
            done, used = in_parallel(fill, count, schedule), offspring.used.tolist()
            for kind in (GENES, TEXTS):  # the sizes change seldom, so that the allocator can reuse the memory
                self._child_room[kind] *= 1 + (used[kind] > rooms[kind] - self._child_room[kind] * count // 5)
            if used[GENES] <= rooms[GENES] and used[TEXTS] <= rooms[TEXTS]:
                return _first(offspring.children, done, *used)


def _unborn(count: int, genes: int, text: int) -> Individuals:
    figures = np.empty((5, count), np.int64)
    genomes = Ragged(np.empty(genes, np.int32), figures[0], figures[1])
    programs = Programs(np.empty(text, np.uint8), figures[2], figures[3])
    return Individuals(genomes, programs, figures[4], np.empty(count, np.uint64))


def _first(children: Individuals, count: int, genes: int, text: int) -> Individuals:
    (items, starts, ends), programs, sizes, hashes = children
    genomes = Ragged(items[:genes], starts[:count], ends[:count])
    programs = Programs(programs.data[:text], programs.starts[:count], programs.ends[:count])
    return Individuals(genomes, programs, sizes[:count], hashes[:count])

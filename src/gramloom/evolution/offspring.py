"""The loop that makes a generation. Each representation compiles it with a `make` of its own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gramloom.evolution.derivation import ANY_SIZE, GE, INVALID, Plan, Tables, Work, grow, spell
from gramloom.evolution.kernels import Programs, Ragged, copy, prefetch, probe, reserve, text_hash
from gramloom.evolution.selection import MatingPool, winner
from gramloom.evolution.work_stealing import NO_ITEM, WorkQueues, next_item
from gramloom.runtime.jit import jit_bare, jit_inline
from gramloom.runtime.seeds import below, start_stream

# In place of a father: a random program, the mother as she is, the mother's row read as a derivation, or both
# parents from the mating pool. Couples to SELECT come last.
FRESH, CLONE, ADOPT, SELECT = -1, -2, -3, -4

GENES, TEXTS = 0, 1
PAGE = 1 << 12  # a thread reserves room for genes and for texts at least this much at a time
LOT = 16  # children that a thread makes in a row
_VALID_ATTEMPTS = 30  # then the mother is copied, so that tight limits cannot stall a generation


class Individuals(NamedTuple):
    """`sizes` count the nodes of the derivations. An invalid individual has size 0 and hash 0."""

    genomes: Ragged
    programs: Programs
    sizes: np.ndarray
    hashes: np.ndarray


class Offspring(NamedTuple):
    """A generation in the making. `used` counts the GENES and TEXTS reserved, and passes their room if it fails."""

    parents: Ragged
    couples: np.ndarray
    mating_pool: MatingPool
    seen: np.ndarray
    seed: np.uint64
    children: Individuals
    used: np.ndarray


@jit_bare
def first_tree(tables: Tables, plan: Plan, work: Work, sample: np.ndarray, order: int, attempt: int) -> int:
    """Write the derivation to ADOPT, or a FRESH one, to `work.tree`, and return its size."""
    if order == ADOPT:
        return copy(sample, 0, len(sample), work.tree, 0)
    room, spare = plan.max_depth, below(work.stream, (plan.initial_size >> attempt // 3) + 1)
    if plan.plain:
        room, spare = min(room, plan.initial_depth), ANY_SIZE
    return grow(tables, plan, work, 0, room, spare, work.tree)


@jit_bare
def _select(offspring: Offspring, work: Work, room: np.ndarray, first: int) -> None:
    """Choose the parents of a lot ahead of their use, since their genes may be in another core's cache."""
    items, starts, ends = offspring.parents
    start_stream(work.stream, offspring.seed, -1 - first)
    for number in range(LOT + 1):
        work.parents[number] = parent = winner(offspring.mating_pool, work.stream, room)
        for at in range(starts[parent], min(ends[parent], starts[parent] + 256), 16):
            prefetch(items, at)


@jit_inline
def fill_offspring(
    make: Callable[..., tuple[int, int]],
    tables: Tables,
    plan: Plan,
    work: Work,
    offspring: Offspring,
    room: np.ndarray,
    queues: WorkQueues,
) -> None:
    """Make a child of each couple. `make` writes one to `work`, and returns its genome's length and its size.

    A child that is invalid, or whose hash is in the table `seen`, is made again a few times. Child i depends
    only on the seed and on i.
    """
    (items, starts, ends), (genomes, programs, sizes, hashes) = offspring.parents, offspring.children
    gene_at = gene_end = text_at = text_end = 0
    index = NO_ITEM
    while True:
        index = next_item(queues, index)
        if index == NO_ITEM:
            return
        first, order = offspring.couples[index, 0], offspring.couples[index, 1]
        if index % LOT == 0 and offspring.couples[min(index + LOT, len(sizes)) - 1, 1] == SELECT:
            _select(offspring, work, room, index)
        if order == SELECT:  # a child's father is the next child's mother
            first, order = work.parents[index % LOT], work.parents[index % LOT + 1]
        mother = items[:0] if order == FRESH else items[starts[first] : ends[first]]
        father = mother if order < 0 else items[starts[order] : ends[order]]
        if len(mother) == 0 or len(father) == 0:
            order = FRESH
        start_stream(work.stream, offspring.seed, index)
        length, size, written, digest = 0, 0, 0, np.uint64(0)
        for attempt in range(_VALID_ATTEMPTS + 1):
            if attempt == _VALID_ATTEMPTS and order >= 0:
                order = CLONE
            length, size = make(tables, plan, work, mother, father, order, attempt)
            written, digest = 0, np.uint64(0)
            if size != INVALID:
                while True:
                    written = spell(tables, work.tree[:size], work.stack, programs.data[text_at:text_end])
                    if written != INVALID:
                        break
                    more = PAGE + 2 * (text_end - text_at)
                    text_at = reserve(offspring.used, TEXTS, more)
                    text_end = text_at + more
                    if text_end > len(programs.data):
                        return
                digest = text_hash(programs.data, text_at, text_at + written)
                if attempt + 1 >= plan.attempts or offspring.seen[probe(offspring.seen, digest)] == 0:
                    break
            if (plan.method == GE and plan.plain) or order in (CLONE, ADOPT):
                break
        if gene_at + length > gene_end:
            gene_at = reserve(offspring.used, GENES, PAGE + length)
            gene_end = gene_at + PAGE + length
            if gene_end > len(genomes.items):
                return
        genomes.starts[index], programs.starts[index] = gene_at, text_at
        gene_at, text_at = copy(work.genome, 0, length, genomes.items, gene_at), text_at + written
        genomes.ends[index], programs.ends[index] = gene_at, text_at
        sizes[index], hashes[index] = max(size, 0), digest

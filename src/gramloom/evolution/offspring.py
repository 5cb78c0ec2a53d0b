"""The kernel that makes a generation, whatever the representation."""

from typing import NamedTuple

import numpy as np

from gramloom.evolution.derivation import (
    ANY_SIZE,
    CFGGP,
    DSGE,
    GE,
    INVALID,
    SGE,
    Plan,
    Tables,
    Work,
    grow,
    spell,
)
from gramloom.evolution.kernels import Ragged, copy, probe, text_hash
from gramloom.evolution.representations import codons, lists, trees
from gramloom.runtime.jit import jit_bare
from gramloom.runtime.seeds import below, start_stream, uniform

# In place of a father: a random program, the mother as she is, or the mother's row read as a derivation.
FRESH, CLONE, ADOPT = -1, -2, -3

# An invalid child has size 0 and hash 0.
CHILD = np.dtype([("genome", "i8"), ("text", "i8"), ("size", "i8"), ("hash", "u8")])

_VALID_ATTEMPTS = 30


class Brood(NamedTuple):
    """Where children are written: their genomes and texts end to end, and for each a CHILD of lengths."""

    genomes: np.ndarray
    texts: np.ndarray
    children: np.ndarray


@jit_bare
def _fresh_tree(tables: Tables, plan: Plan, work: Work, attempt: int) -> int:
    room, spare = plan.max_depth, below(work.stream, (plan.initial_size >> attempt // 3) + 1)
    if plan.plain:
        room, spare = min(room, plan.initial_depth), ANY_SIZE
    return grow(tables, plan, work, 0, room, spare, work.tree)


@jit_bare
def _make(
    tables: Tables, plan: Plan, work: Work, mother: np.ndarray, father: np.ndarray, order: int, attempt: int
) -> tuple[int, int]:
    """One child, as the length of its genome and the size of its derivation."""
    method, size = plan.method, 0
    encoding = order == ADOPT or (order == FRESH and not (plan.plain and method in (GE, SGE)))
    if encoding:
        adopted = order == ADOPT
        size = (
            copy(mother, 0, len(mother), work.tree, 0)
            if adopted
            else _fresh_tree(tables, plan, work, attempt)
        )
        if size == INVALID:
            return 0, INVALID
    if method == GE:
        if encoding:
            return codons.encode(tables, plan, work, size), size
        if order == FRESH:
            length = codons.pad(plan, work, 1, codons.RANDOM_LENGTH)
        elif order == CLONE:
            length = copy(mother, 0, len(mother), work.genome, 0)
        else:
            length = codons.vary(plan, work, mother, father)
        return length, codons.derive(tables, plan, work, length)
    if method in (SGE, DSGE):
        if order in (FRESH, ADOPT):
            lists.encode(tables, plan, work, size)
        else:
            crossing = order != CLONE and uniform(work.stream) < plan.crossover
            lists.cross(work, mother, father, 0.5 if crossing else 0.0)
            if order != CLONE:
                lists.mutate(tables, plan, work)
        size = lists.derive(tables, plan, work)
        return (0 if size == INVALID else lists.pack(work)), size
    if order == CLONE:
        size = copy(mother, 0, len(mother), work.tree, 0)
    elif method == CFGGP and not encoding:
        size = trees.vary(tables, plan, work, mother, father)
    return copy(work.tree, 0, max(size, 0), work.genome, 0), size


@jit_bare
def breed(
    tables: Tables,
    plan: Plan,
    work: Work,
    parents: Ragged,
    couples: np.ndarray,
    seen: np.ndarray,
    seed: np.uint64,
    first: int,
    brood: Brood,
) -> int:
    """Make a child of each couple until `brood` is full, and return how many there are.

    A child that is invalid, or whose hash is in the table `seen`, is made again a few times. Child i depends
    only on the seed and `first + i`.
    """
    items, starts = parents
    genomes, texts = brood.genomes, brood.texts
    keeps_invalid = plan.method == GE and plan.plain
    for index in range(len(couples)):
        start_stream(work.stream, seed, first + index)
        order, mother, father = couples[index, 1], items[:0], items[:0]
        if order != FRESH:
            mother = father = items[starts[couples[index, 0]] : starts[couples[index, 0] + 1]]
        if order >= 0:
            father = items[starts[order] : starts[order + 1]]
        if len(mother) == 0 or len(father) == 0:
            order = FRESH
        length, size, written, digest = 0, 0, 0, np.uint64(0)
        for attempt in range(_VALID_ATTEMPTS + 1):
            if attempt == _VALID_ATTEMPTS and order >= 0:
                order = CLONE
            length, size = _make(tables, plan, work, mother, father, order, attempt)
            written, digest = 0, np.uint64(0)
            if size != INVALID:
                written = spell(tables, work.tree[:size], work.stack, texts)
                if written == INVALID:
                    return index
                digest = text_hash(texts, 0, written)
                if attempt + 1 >= plan.attempts or seen[probe(seen, digest)] == 0:
                    break
            if keeps_invalid or order in (CLONE, ADOPT):
                break
        if length > len(genomes):
            return index
        child = brood.children[index]
        child.genome, child.text, child.size, child.hash = length, written, max(size, 0), digest
        genomes, texts = genomes[copy(work.genome, 0, length, genomes, 0) :], texts[written:]
    return len(couples)

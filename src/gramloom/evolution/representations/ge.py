"""Grammatical evolution (GE): each codon, modulo the number of alternatives, picks the next rule.

A genome holds how many codons its mapping read, and then the codons.
"""

import math

import numpy as np

from gramloom.evolution.derivation import INVALID, Plan, Tables, Work, begin, expand
from gramloom.evolution.kernels import copy
from gramloom.evolution.offspring import ADOPT, CLONE, FRESH, Offspring, fill_offspring, first_tree
from gramloom.evolution.work_stealing import WorkQueues
from gramloom.runtime.jit import jit_bare, jit_bare_inline, jit_inline, widen
from gramloom.runtime.seeds import below, uniform

RANDOM_LENGTH = 200  # codons in a genome of the first population


@jit_bare_inline
def _codons_for(plan: Plan, count: int) -> int:
    """A choice among more alternatives than a codon has values reads several codons as one number."""
    needed = 1 if count > 1 or plan.codon_for_single else 0
    while 1 << (plan.codon_bits * needed) < count:
        needed += 1
    return needed


@jit_bare
def _derive(tables: Tables, plan: Plan, work: Work, length: int) -> int:
    """Map the genome to `work.tree`, and return the tree's size."""
    codons, stack = work.genome[1:length], work.stack
    top, size, at, wraps = begin(stack, 0, plan.max_depth), 0, 0, 0
    work.genome[0] = len(codons)
    while top:
        head, value = tables.heads[stack[top - 1].head], 0
        for _ in range(_codons_for(plan, head.count)):
            if at == len(codons):
                if wraps == plan.wraps or at == 0:
                    return INVALID
                at, wraps = 0, wraps + 1
            value = value << plan.codon_bits | codons[at]
            at += 1
        number = head.first + widen(np.uint64(value) % np.uint64(head.count))
        rule = tables.rules[number]
        if rule.depth > stack[top - 1].room or size + top + rule.arity > plan.max_size:
            return INVALID
        work.tree[size] = number
        size += 1
        top = expand(tables, rule, stack, top)
    if not wraps:
        work.genome[0] = at
    return size


@jit_bare
def _pad(plan: Plan, work: Work, length: int, more: int) -> int:
    """Add random codons to the genome, and return its length."""
    end = min(length + more, len(work.genome))
    for at in range(length, end):
        work.genome[at] = below(work.stream, 1 << plan.codon_bits)
    return end


@jit_bare
def _encode(tables: Tables, plan: Plan, work: Work, size: int) -> int:
    """Write one of the genomes that map to `work.tree`, with an unused tail, and return its length."""
    length = 1
    for number in work.tree[:size]:
        head = tables.heads[tables.rules[number].head]
        needed, choice = _codons_for(plan, head.count), number - head.first
        values = 1 << (plan.codon_bits * needed)
        value = choice + head.count * below(work.stream, (values - 1 - choice) // head.count + 1)
        for place in range(needed - 1, -1, -1):
            work.genome[length] = value >> (plan.codon_bits * place) & ((1 << plan.codon_bits) - 1)
            length += 1
    work.genome[0] = length - 1
    return _pad(plan, work, length, length // 2 + 16)


@jit_bare
def _vary(plan: Plan, work: Work, mother: np.ndarray, father: np.ndarray) -> int:
    """One-point crossover within the used codons, then new values for some codons. Returns the length."""
    genome, stream, used = work.genome, work.stream, widen(mother[0])
    if uniform(stream) < plan.crossover:
        cut, other = 1 + below(stream, used + 1), 1 + below(stream, father[0] + 1)
        if not plan.plain and uniform(stream) < 0.5:
            other = min(cut, len(father))  # codons that keep their place often keep their meaning
        length = copy(mother, 0, cut, genome, 0)
        length = copy(father, other, min(len(father), other + len(genome) - cut), genome, length)
        used = cut + max(0, father[0] - other)
    else:
        length = copy(mother, 0, len(mother), genome, 0)
    rate = 1 / max(used, 2) if plan.mutation < 0 else plan.mutation
    if rate > 0:
        at, scale = 0.0, 1 / math.log1p(-rate)
        while True:
            at += 1 + np.floor(math.log(1 - uniform(stream)) * scale)  # the gap to the next change
            if at >= length:
                break
            genome[int(at)] = below(stream, 1 << plan.codon_bits)
    return length if plan.plain else _pad(plan, work, min(length, 2 * used + 32), max(0, used + 16 - length))


@jit_inline
def _make(
    tables: Tables, plan: Plan, work: Work, mother: np.ndarray, father: np.ndarray, order: int, attempt: int
) -> tuple[int, int]:
    if order == ADOPT or (order == FRESH and not plan.plain):
        size = first_tree(tables, plan, work, mother, order, attempt)
        return (0 if size == INVALID else _encode(tables, plan, work, size)), size
    if order == FRESH:
        length = _pad(plan, work, 1, RANDOM_LENGTH)
    elif order == CLONE:
        length = copy(mother, 0, len(mother), work.genome, 0)
    else:
        length = _vary(plan, work, mother, father)
    return length, _derive(tables, plan, work, length)


@jit_bare
def breed(
    tables: Tables, plan: Plan, work: Work, offspring: Offspring, room: np.ndarray, queues: WorkQueues
) -> None:
    fill_offspring(_make, tables, plan, work, offspring, room, queues)

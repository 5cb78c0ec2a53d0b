"""Structured grammatical evolution (SGE), and its dynamic form (DSGE).

A genome has a list of choices for each non-terminal, and in SGE for each of its levels of recursion.
A list is stored as its length, how many of its genes were used, a seed, and the genes. SGE's lists have fixed
sizes, which can be vast, so only the genes read so far are stored: the others follow from the seed.
"""

from typing import Any

import numpy as np

from gramloom.evolution.derivation import (
    ANY,
    ENDING,
    INVALID,
    SGE,
    Plan,
    Tables,
    Work,
    begin,
    draw,
    expand,
    fits,
)
from gramloom.evolution.kernels import copy
from gramloom.evolution.offspring import ADOPT, CLONE, FRESH, Offspring, fill_offspring, first_tree
from gramloom.evolution.work_stealing import WorkQueues
from gramloom.runtime.jit import jit_bare, jit_bare_inline, jit_inline, widen
from gramloom.runtime.seeds import below, start_stream, uniform

LENGTH, USED, SEED, GENES = range(4)
_ENDING_SHARE = 0.6  # drawn by weight alone, the extensions of most grammars would run up to the limits


@jit_bare_inline
def _list_of(tables: Tables, plan: Plan, work: Work, node: Any) -> int:
    unrolled = plan.method == SGE and tables.heads[node.head].recursive != 0
    return work.first_lists[node.head] + (node.level if unrolled else 0)


@jit_bare
def _new_gene(tables: Tables, plan: Plan, work: Work, node: Any, genes: np.ndarray) -> int:
    stream = work.stream
    if plan.method == SGE:
        stream = work.stream[1:]
        start_stream(stream, np.uint64(genes[SEED]), widen(genes[USED]))
    wish = ENDING if not plan.plain and uniform(stream) < _ENDING_SHARE else ANY
    return draw(tables.heads, tables.rules, node, plan.recursion, wish, stream)


@jit_bare
def _derive(tables: Tables, plan: Plan, work: Work) -> int:
    """Map `work.lists` to `work.tree`, and return its size.

    A gene that is missing, or would break a limit, is drawn and kept, so the lists map the same way again.
    """
    stack, size = work.stack, 0
    for genes in work.lists:
        genes[USED] = 0
    top = begin(stack, 0, plan.max_depth)
    while top:
        node = stack[top - 1]
        genes, first = work.lists[_list_of(tables, plan, work, node)], tables.heads[node.head].first
        at = genes[USED]
        if at == genes[LENGTH] or not fits(tables.rules[first + genes[GENES + at]], node, plan.recursion):
            genes[GENES + at] = _new_gene(tables, plan, work, node, genes) - first
            genes[LENGTH] = max(genes[LENGTH], at + 1)
        genes[USED] = at + 1
        rule = tables.rules[first + genes[GENES + at]]
        if size + top + rule.arity > plan.max_size:
            return INVALID
        work.tree[size] = first + genes[GENES + at]
        size += 1
        top = expand(tables, rule, stack, top)
    return size


@jit_bare
def _encode(tables: Tables, plan: Plan, work: Work, size: int) -> None:
    """Start new lists with the choices of `work.tree`."""
    for genes in work.lists:
        genes[LENGTH], genes[USED], genes[SEED] = 0, 0, below(work.stream, 1 << 31)
    top = begin(work.stack, 0, plan.max_depth)
    for number in work.tree[:size]:
        node = work.stack[top - 1]
        genes = work.lists[_list_of(tables, plan, work, node)]
        genes[GENES + genes[LENGTH]] = number - tables.heads[node.head].first
        genes[LENGTH] += 1
        top = expand(tables, tables.rules[number], work.stack, top)


@jit_bare
def _cross(work: Work, mother: np.ndarray, father: np.ndarray, share: float) -> None:
    """Take each list whole from the father with probability `share`, and otherwise from the mother."""
    for genes in work.lists:
        parent = father if uniform(work.stream) < share else mother
        copy(parent, 0, GENES + parent[LENGTH], genes, 0)
        mother, father = mother[GENES + mother[LENGTH] :], father[GENES + father[LENGTH] :]


@jit_bare
def _mutate(tables: Tables, plan: Plan, work: Work) -> None:
    """Give used genes other values: the rate is for each list in SGE, and for each gene in DSGE."""
    stream, firsts, choices = work.stream, work.first_lists, 0
    for head in range(len(tables.heads)):
        for genes in work.lists[firsts[head] : firsts[head + 1]]:
            choices += genes[USED] * (tables.heads[head].count > 1)
    rate = 1 / max(choices, 2) if plan.mutation < 0 else plan.mutation
    by_list = plan.method == SGE and plan.mutation >= 0
    for head in range(len(tables.heads)):
        count = tables.heads[head].count
        for genes in work.lists[firsts[head] : firsts[head + 1] if count > 1 else 0]:
            for trial in range(min(genes[USED], 1) if by_list else genes[USED]):
                if uniform(stream) < rate:
                    at = GENES + (below(stream, genes[USED]) if by_list else trial)
                    genes[at] = (genes[at] + 1 + below(stream, count - 1)) % count


@jit_bare
def _pack(work: Work) -> int:
    """Write the lists end to end as the genome, and return its length."""
    length = 0
    for genes in work.lists:
        length = copy(genes, 0, GENES + genes[LENGTH], work.genome, length)
    return length


@jit_inline
def _make(
    tables: Tables, plan: Plan, work: Work, mother: np.ndarray, father: np.ndarray, order: int, attempt: int
) -> tuple[int, int]:
    if order in (FRESH, ADOPT):
        random_lists = order == FRESH and plan.plain and plan.method == SGE
        size = 0 if random_lists else first_tree(tables, plan, work, mother, order, attempt)
        if size == INVALID:
            return 0, INVALID
        _encode(tables, plan, work, size)
    else:
        crossing = order != CLONE and uniform(work.stream) < plan.crossover
        _cross(work, mother, father, 0.5 if crossing else 0.0)
        if order != CLONE:
            _mutate(tables, plan, work)
    size = _derive(tables, plan, work)
    return (0 if size == INVALID else _pack(work)), size


@jit_bare
def breed(
    tables: Tables, plan: Plan, work: Work, offspring: Offspring, room: np.ndarray, queues: WorkQueues
) -> None:
    fill_offspring(_make, tables, plan, work, offspring, room, queues)

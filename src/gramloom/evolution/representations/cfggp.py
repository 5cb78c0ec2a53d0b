"""Context-free grammar genetic programming (CFG-GP), and random search.

The genome is the derivation itself, as its rules in leftmost order, so a subtree is a slice of it.
"""

import numpy as np

from gramloom.evolution.derivation import (
    ANY_SIZE,
    INVALID,
    NO_LIMIT,
    Plan,
    Tables,
    Work,
    begin,
    expand,
    grow,
)
from gramloom.evolution.kernels import copy
from gramloom.evolution.offspring import ADOPT, CLONE, FRESH, Offspring, fill_offspring, first_tree
from gramloom.evolution.work_stealing import WorkQueues
from gramloom.runtime.jit import jit_bare, jit_bare_inline, jit_inline
from gramloom.runtime.seeds import below, uniform

_REGROW, _SWAP_RULE, _INSERT = 0.4, 0.6, 0.8  # cumulative shares of the mutations; the rest delete
_NEW_NODES = 12  # about the most that one mutation adds or removes, so that a child stays like its parent


@jit_bare
def _end(rules: np.ndarray, tree: np.ndarray, at: int) -> int:
    pending = 1
    while pending:
        pending += rules[tree[at]].arity - 1
        at += 1
    return at


@jit_bare
def _room_at(tables: Tables, plan: Plan, stack: np.ndarray, tree: np.ndarray, at: int) -> int:
    """The depth left for node `at`, or INVALID if an earlier node is too deep."""
    if plan.max_depth == NO_LIMIT:
        return NO_LIMIT
    top = begin(stack, 0, plan.max_depth)
    for number in tree[:at]:
        if tables.rules[number].depth > stack[top - 1].room:
            return INVALID
        top = expand(tables, tables.rules[number], stack, top)
    return stack[top - 1].room if top else 0


@jit_bare
def _any_node(tables: Tables, tree: np.ndarray, stream: np.ndarray) -> int:
    """A random node, if possible one at which the grammar leaves a choice."""
    at = 0
    for _ in range(8):
        at = below(stream, len(tree))
        if tables.heads[tables.rules[tree[at]].head].count > 1:
            break
    return at


@jit_bare
def _node_of(rules: np.ndarray, tree: np.ndarray, head: int, stream: np.ndarray) -> int:
    """A random node of the non-terminal `head`, or INVALID."""
    for _ in range(min(len(tree), 8)):
        at = below(stream, len(tree))
        if rules[tree[at]].head == head:
            return at
    found, count = INVALID, 0
    for at in range(len(tree)):
        if rules[tree[at]].head == head:
            count += 1
            found = at if below(stream, count) == 0 else found
    return found


@jit_bare_inline
def _splice(tree: np.ndarray, start: int, end: int, graft: np.ndarray, out: np.ndarray) -> int:
    if len(tree) - (end - start) + len(graft) > len(out):
        return INVALID
    return copy(tree, end, len(tree), out, copy(graft, 0, len(graft), out, copy(tree, 0, start, out, 0)))


@jit_bare
def _cross(tables: Tables, work: Work, mother: np.ndarray, father: np.ndarray, out: np.ndarray) -> int:
    """Replace one of the mother's subtrees by one of the father's with the same non-terminal."""
    rules, at = tables.rules, _any_node(tables, mother, work.stream)
    other = _node_of(rules, father, rules[mother[at]].head, work.stream)
    if other == INVALID:
        return copy(mother, 0, len(mother), out, 0)
    return _splice(mother, at, _end(rules, mother, at), father[other : _end(rules, father, other)], out)


@jit_bare
def _mutate(tables: Tables, plan: Plan, work: Work, tree: np.ndarray, out: np.ndarray) -> int:
    """Grow a subtree afresh. Unless the plan is plain: or swap a rule, or insert or delete above a subtree."""
    rules, stream = tables.rules, work.stream
    at = _any_node(tables, tree, stream)
    head, end = rules[tree[at]].head, _end(rules, tree, at)
    kind = 0.0 if plan.plain else uniform(stream)
    if _REGROW <= kind < _SWAP_RULE:
        for _ in range(6):
            other = tables.heads[head].first + below(stream, tables.heads[head].count)
            if other != tree[at] and rules[other].twin == rules[tree[at]].twin:
                size = copy(tree, 0, len(tree), out, 0)
                out[at] = other
                return size
    if kind >= _INSERT:
        inner = at + 1 + _node_of(rules, tree[at + 1 : min(end, at + _NEW_NODES)], head, stream)
        if inner > at:
            return _splice(tree, at, end, tree[inner : _end(rules, tree, inner)], out)
    room = _room_at(tables, plan, work.stack, tree, at)
    if room < rules[tree[at]].depth:
        return INVALID
    spare = int(_NEW_NODES * uniform(stream) ** 2)
    inserting = _SWAP_RULE <= kind < _INSERT
    if plan.plain:
        room, spare = min(room, max(plan.initial_depth, rules[tree[at]].depth)), ANY_SIZE
    graft = work.genome[plan.max_size : 2 * plan.max_size]
    size = grow(tables, plan, work, head, room, spare + inserting, graft)
    if size == INVALID:
        return INVALID
    inner = 1 + _node_of(rules, graft[1:size], head, stream) if inserting else 0
    if inner:
        fresh, graft = graft[:size], work.genome[2 * plan.max_size : 3 * plan.max_size]
        size = _splice(fresh, inner, _end(rules, fresh, inner), tree[at:end], graft)
    return INVALID if size == INVALID else _splice(tree, at, end, graft[:size], out)


@jit_inline
def _vary(tables: Tables, plan: Plan, work: Work, mother: np.ndarray, father: np.ndarray) -> int:
    """Write a child to `work.tree`, and return its size."""
    crossing = uniform(work.stream) < plan.crossover
    mutating = not crossing if plan.mutation < 0 else uniform(work.stream) < plan.mutation
    if crossing:
        out = work.genome[: plan.max_size] if mutating else work.tree
        size = _cross(tables, work, mother, father, out)
        if size == INVALID:
            return INVALID
        mother = out[:size]
    if mutating:
        size = _mutate(tables, plan, work, mother, work.tree)
    elif not crossing:
        size = copy(mother, 0, len(mother), work.tree, 0)
    if size > plan.max_depth and _room_at(tables, plan, work.stack, work.tree, size) == INVALID:
        return INVALID
    return size


@jit_inline
def _make(
    tables: Tables, plan: Plan, work: Work, mother: np.ndarray, father: np.ndarray, order: int, attempt: int
) -> tuple[int, int]:
    if order in (FRESH, ADOPT, CLONE):
        size = first_tree(tables, plan, work, mother, FRESH if order == FRESH else ADOPT, attempt)
    else:
        size = _vary(tables, plan, work, mother, father)
    return copy(work.tree, 0, max(size, 0), work.genome, 0), size


@jit_bare
def breed(
    tables: Tables, plan: Plan, work: Work, offspring: Offspring, room: np.ndarray, queues: WorkQueues
) -> None:
    fill_offspring(_make, tables, plan, work, offspring, room, queues)

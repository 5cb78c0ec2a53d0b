"""Kernels that make derivations within the limits, and spell them."""

from typing import Any, NamedTuple

import numpy as np

from gramloom.evolution.kernels import WORD, copy, load_word, store_word
from gramloom.runtime.jit import jit_bare, jit_bare_inline, widen
from gramloom.runtime.seeds import below, uniform

# `cost` is what a node adds to the depth. An endless non-terminal has derivations of any size.
HEAD = np.dtype([(name, "i8") for name in ("first", "count", "cost", "recursive", "endless")])

# `depth` is the least depth of the rule's derivations, and `extra` how much larger they are than the head's
# smallest. `growers` counts endless children. Rules with the same `twin` have the same children. A rule that
# `recurs` is used only below the level `limit`.
_RULE_FIELDS = ("head", "piece", "arity", "depth", "extra", "recurs", "growers", "twin", "limit")
RULE = np.dtype([*((name, "i8") for name in _RULE_FIELDS), ("odds", "f8")])

# A body is pieces: text, then a child (-1 after the last piece). `step` is what the child adds to the level
# of recursion. Every cycle of non-terminals has a step of 1, and every non-terminal a rule without one.
# `more` says whether anything follows the child. The very last piece is a blank one, which `spell` needs.
PIECE = np.dtype([(name, "i8") for name in ("start", "end", "child", "step", "more")])
LEAVES = -1  # the step to a child that cannot lead back, where the level starts again from 0

# A node that waits for its rule. `room` is the depth left, and `spare` the size wished for above the least.
NODE = np.dtype([(name, "i8") for name in ("head", "room", "level", "spare")])

NO_LIMIT = 1 << 40
INVALID = -1
ANY_SIZE = -1
ANY, ENDING, GROWING = 0, 1, 2
RANDOM, GE, CFGGP, SGE, DSGE = range(5)


class Tables(NamedTuple):
    heads: np.ndarray
    rules: np.ndarray
    pieces: np.ndarray
    text: np.ndarray  # UTF-8
    skip: int  # 1 where every word comes with a space before it


class Plan(NamedTuple):
    """The settings as kernels read them. A negative `mutation` asks for about one change to each child."""

    method: int
    max_size: int
    max_depth: int
    recursion: int
    initial_size: int
    initial_depth: int
    plain: bool
    attempts: int
    crossover: float
    mutation: float
    codon_bits: int
    wraps: int
    codon_for_single: bool


class Work(NamedTuple):
    """One thread's scratch space. The child is made in `genome`, and its derivation in `tree`."""

    stream: np.ndarray
    parents: np.ndarray
    stack: np.ndarray
    tree: np.ndarray
    genome: np.ndarray
    lists: np.ndarray
    first_lists: np.ndarray


@jit_bare_inline
def fits(rule: Any, node: Any, recursion: int) -> bool:
    return rule.depth <= node.room and (node.level < min(recursion, rule.limit) or not rule.recurs)


@jit_bare_inline
def _suits(rule: Any, node: Any, recursion: int, wish: int) -> bool:
    unwanted = (wish == ENDING and rule.recurs != 0) or (wish == GROWING and rule.growers == 0)
    return not unwanted and fits(rule, node, recursion)


@jit_bare
def draw(
    heads: np.ndarray, rules: np.ndarray, node: Any, recursion: int, wish: int, stream: np.ndarray
) -> int:
    """A rule for `node` that keeps the limits and, if one does, the wish. Weights set the odds."""
    first, count = heads[node.head].first, heads[node.head].count
    if count == 1:
        return first
    for _ in range(8):
        point = uniform(stream) * count
        rule = rules[first + int(point)]
        if point - int(point) < rule.odds and _suits(rule, node, recursion, wish):
            return first + int(point)
    chosen = INVALID
    for wanted in (wish, widen(ANY)):
        total = 0.0
        for number in range(first, first + count):
            if _suits(rules[number], node, recursion, wanted):
                total += rules[number].odds
                if uniform(stream) * total < rules[number].odds:
                    chosen = number
        if chosen != INVALID:
            break
    return chosen


@jit_bare_inline
def begin(stack: np.ndarray, head: int, room: int) -> int:
    stack[0].head, stack[0].room, stack[0].level = head, room, 0
    return 1


@jit_bare_inline
def expand(tables: Tables, rule: Any, stack: np.ndarray, top: int) -> int:
    """Replace the top node by the children of `rule`, the leftmost on top. Returns the stack's height."""
    room, level = stack[top - 1].room - tables.heads[rule.head].cost, stack[top - 1].level
    top -= 1
    for number in range(rule.piece + rule.arity - 1, rule.piece - 1, -1):
        piece, child = tables.pieces[number], stack[top]
        child.head, child.room = piece.child, room
        child.level = 0 if piece.step == LEAVES else level + piece.step
        top += 1
    return top


@jit_bare
def grow(tables: Tables, plan: Plan, work: Work, head: int, room: int, spare: int, out: np.ndarray) -> int:
    """Write a random derivation of `head` to `out`, and return its size.

    It has about `spare` nodes more than the least. With ANY_SIZE, rules are drawn by weight alone.
    """
    stack, stream, size = work.stack, work.stream, 0
    top = begin(stack, head, room)
    stack[0].spare = spare
    while top:
        node, wish = stack[top - 1], ANY
        left = node.spare
        if spare != ANY_SIZE and tables.heads[node.head].endless:
            wish = ENDING if left <= 0 else GROWING if uniform(stream) < 0.95 else ANY
        number = draw(tables.heads, tables.rules, node, plan.recursion, wish, stream)
        rule = tables.rules[number]
        if size + top + rule.arity > min(plan.max_size, len(out)):
            return INVALID
        out[size] = number
        size += 1
        top = expand(tables, rule, stack, top)
        left, growers = max(0, left - max(rule.extra, rule.recurs)), rule.growers
        for place in range(top - rule.arity, top):
            share = 0
            if tables.heads[stack[place].head].endless:
                share = left if growers == 1 else min(left, below(stream, 2 * left // growers + 1))
                left, growers = left - share, growers - 1
            stack[place].spare = share
    return size


@jit_bare_inline
def _write(text: np.ndarray, piece: Any, out: np.ndarray, length: int) -> int:
    """Add a piece's text if there is room, and return the length that the whole then has."""
    end = length + piece.end - piece.start
    if end + WORD <= len(out):
        store_word(out, length, load_word(text, piece.start))
        for offset in range(WORD, piece.end - piece.start, WORD):
            store_word(out, length + offset, load_word(text, piece.start + offset))
    return end


@jit_bare
def spell(tables: Tables, tree: np.ndarray, stack: np.ndarray, out: np.ndarray) -> int:
    """Write a derivation's text. Returns its length, or INVALID if `out` is too short."""
    pieces, text, length, top = tables.pieces, tables.text, 0, 1
    stack[0].spare = blank = len(pieces) - 1  # the stack holds the pieces that follow the open children
    for number in tree:
        at = tables.rules[np.uint32(number)].piece
        piece = pieces[np.uint64(at)]
        length, leaf = _write(text, piece, out, length), widen(piece.child < 0)
        stack[np.uint64(top)].spare, top = at + 1, top + piece.more
        # Only a leaf goes on with its parent's next piece. A branch on that would be a coin toss.
        at, top = blank + (stack[np.uint64(top - 1)].spare - blank) * leaf, top - leaf
        while True:
            piece = pieces[np.uint64(at)]
            length = _write(text, piece, out, length)
            if piece.child >= 0:
                break
            at, top = stack[np.uint64(top - 1)].spare, top - 1
        stack[np.uint64(top)].spare, top = at + 1, top + piece.more
    if length + WORD > len(out):
        return INVALID
    return copy(out, 1, length, out, 0) if tables.skip else length

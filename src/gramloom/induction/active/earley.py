"""Earley's recogniser, on the arrays that a hypothesis edits in place.

`parsing.earley` compiles a grammar once and then parses much. Here the grammar changes between two parses, so
nothing is prepared: a slot's members are a row of bits, and so are the phrases predicted at a position.
"""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.bits import lowest_bit
from gramloom.runtime.jit import jit_bare, jit_bare_inline

# Columns of `slots`. Each compound phrase has a last row that stands for its end, whose NEXT is -1.
NEXT, OWNER, OPTIONAL, REPEATED = range(4)
# Columns of `phrases`. ALSO is the class that a soft keyword belongs to as well, or -1.
FIRST, ALSO = range(2)
# Columns of `items`. An item waits at SLOT. It came from item BEFORE, by finding MEMBER (item CHILD) in slot FILLED.
SLOT, ORIGIN, BEFORE, FILLED, MEMBER, CHILD, TWIN = range(7)
# Entries of `state`. WORDS is how many words of a row of bits are in use, and SOFT the token that may be passed over.
SIZE, WORDS, ROOT, SOFT, ACCEPTING = range(5)
FULL = -1


class Matrix(NamedTuple):
    """A hypothesis. Phrases below `state[ROOT]` are single tokens."""

    members: np.ndarray  # uint64: a row of bits for each slot
    slots: np.ndarray  # int32
    phrases: np.ndarray  # int32
    state: np.ndarray  # int64


class Chart(NamedTuple):
    items: np.ndarray  # int32
    starts: np.ndarray  # int32: each position's first item
    predicted: np.ndarray  # uint64: a row of bits for each position
    latest: np.ndarray  # int32: the last item that waits at each slot


@jit_bare
def recognise(matrix: Matrix, chart: Chart, tokens: np.ndarray, everywhere: bool) -> int:
    """How many tokens begin a sentence, one more if they are one, or FULL if `chart.items` is too small.

    With `everywhere`, each phrase is looked for at each position, and no token is passed over.
    """
    members, slots, phrases, state = matrix
    items, starts, predicted, _ = chart
    root, words = state[ROOT], state[WORDS]
    state[SIZE], state[ACCEPTING], starts[0] = 0, -1, 0
    _add(matrix, chart, 0, phrases[root, FIRST], 0, -1, -1, -1, -1)
    for position in range(len(tokens) + 1):
        if position:
            starts[position] = state[SIZE]
            token = tokens[position - 1]
            _complete(matrix, chart, position, token, position - 1, -1)
            if phrases[token, ALSO] >= 0:
                _complete(matrix, chart, position, phrases[token, ALSO], position - 1, -1)
            if token == state[SOFT] and not everywhere:
                for old in range(starts[position - 1], starts[position]):
                    if slots[items[old, SLOT], NEXT] >= 0 or slots[items[old, SLOT], OWNER] == root:
                        _add(matrix, chart, position, items[old, SLOT], items[old, ORIGIN], old, -1, -1, -1)
        for word in range(words):
            predicted[position, word] = ~np.uint64(0) if everywhere else np.uint64(0)
        item = starts[position]
        while item < state[SIZE]:
            slot, origin = items[item, SLOT], items[item, ORIGIN]
            if slots[slot, NEXT] >= 0:
                for word in range(words):
                    predicted[position, word] |= members[slot, word]
                if slots[slot, OPTIONAL]:
                    _add(matrix, chart, position, slots[slot, NEXT], origin, item, -1, -1, -1)
            elif slots[slot, OWNER] != root:
                _complete(matrix, chart, position, slots[slot, OWNER], origin, item)
            elif position == len(tokens):
                state[ACCEPTING] = item
            item += 1
        if state[SIZE] >= len(items):
            return FULL
        if not everywhere:
            if state[SIZE] == starts[position]:
                return position - 1
            _predict(matrix, chart, position)
    starts[len(tokens) + 1] = state[SIZE]
    return len(tokens) + (state[ACCEPTING] >= 0)


@jit_bare_inline
def _predict(matrix: Matrix, chart: Chart, position: int) -> None:
    """Add to a position's phrases all that they can begin with. The next row holds those already done."""
    members, slots, phrases, state = matrix
    predicted, words = chart.predicted, state[WORDS]
    for word in range(words):
        predicted[position + 1, word] = 0
    word = state[ROOT] >> 6
    while word < words:
        fresh = predicted[position, word] & ~predicted[position + 1, word]
        if not fresh:
            word += 1
            continue
        predicted[position + 1, word] |= fresh
        while fresh:
            slot = phrases[64 * word + np.int64(lowest_bit(fresh)), FIRST]
            fresh &= fresh - np.uint64(1)
            while slot >= 0 and slots[slot, NEXT] >= 0:
                for other in range(words):
                    predicted[position, other] |= members[slot, other]
                slot = slots[slot, NEXT] if slots[slot, OPTIONAL] else -1
        word = state[ROOT] >> 6


@jit_bare
def _complete(matrix: Matrix, chart: Chart, position: int, phrase: int, origin: int, child: int) -> None:
    members, slots, phrases, state = matrix
    items, starts, predicted, _ = chart
    column, bit = phrase >> 6, np.uint64(1) << np.uint64(phrase & 63)
    if not predicted[origin, column] & bit:
        return
    for item in range(starts[origin], starts[origin + 1]):
        if members[items[item, SLOT], column] & bit:
            _advance(matrix, chart, position, items[item, SLOT], items[item, ORIGIN], item, phrase, child)
    for word in range(state[ROOT] >> 6, state[WORDS]):
        starting = predicted[origin, word]
        while starting:
            owner = 64 * word + np.int64(lowest_bit(starting))
            starting &= starting - np.uint64(1)
            slot = phrases[owner, FIRST] if owner > state[ROOT] else -1
            while slot >= 0:
                if members[slot, column] & bit:
                    _advance(matrix, chart, position, slot, origin, -1, phrase, child)
                slot = slots[slot, NEXT] if slots[slot, OPTIONAL] else -1


@jit_bare_inline
def _advance(
    matrix: Matrix, chart: Chart, position: int, slot: int, origin: int, before: int, member: int, child: int
) -> None:
    _add(matrix, chart, position, matrix.slots[slot, NEXT], origin, before, slot, member, child)
    if matrix.slots[slot, REPEATED]:
        _add(matrix, chart, position, slot, origin, before, slot, member, child)


@jit_bare
def _add(
    matrix: Matrix,
    chart: Chart,
    position: int,
    slot: int,
    origin: int,
    before: int,
    filled: int,
    member: int,
    child: int,
) -> None:
    items, starts, _, latest = chart
    size, twin = matrix.state[SIZE], latest[slot]
    # `latest` is never cleared, so what an earlier parse left there is told apart by looking.
    if not (starts[position] <= twin < size and items[twin, SLOT] == slot):
        twin = -1
    other = twin
    while other >= 0:
        if items[other, ORIGIN] == origin:
            return
        other = items[other, TWIN]
    if size < len(items):
        items[size, SLOT], items[size, ORIGIN], items[size, TWIN] = slot, origin, twin
        items[size, BEFORE], items[size, FILLED] = before, filled
        items[size, MEMBER], items[size, CHILD] = member, child
        latest[slot], matrix.state[SIZE] = size, size + 1

"""What is new in a candidate, so that scoring it need not redo what its parent settled.

A derivation that the parent lacked uses a new rule, and so holds all that rule's terminals. A set of terminals is
kept as a *signature* of 64 bits, which several terminals may share.
"""

import numpy as np

from gramloom.induction.rules import RULE_END
from gramloom.runtime.jit import jit, jit_bare_inline

_MOST_SIGNATURES = 16  # with more new rules, checking each costs about what it saves


@jit
def rule_keys(cells: np.ndarray) -> np.ndarray:
    """A hash table of the rules: each slot has a rule's hash, or 0."""
    size = 64
    while size < len(cells):  # a rule has two cells or more, so half the slots stay empty
        size *= 2
    table, key = np.zeros(size, np.int64), 1
    for cell in cells:
        key = _extended(key, cell)
        if cell == RULE_END:
            table[_slot(table, key)], key = key, 1
    return table


@jit
def new_signatures(cells: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Those of the rules that the table `known` lacks."""
    found, count, key, begin = np.zeros(_MOST_SIGNATURES, np.int64), 0, 1, 0
    for at in range(len(cells)):
        key = _extended(key, cells[at])
        if cells[at] == RULE_END:
            if not known[_slot(known, key)]:
                if count == _MOST_SIGNATURES:
                    return np.zeros(1, np.int64)
                found[count] = _signature(cells, begin, at)
                count += 1
            key, begin = 1, at + 1
    return found[:count]


@jit_bare_inline
def may_use(signatures: np.ndarray, cells: np.ndarray, begin: int, end: int) -> bool:
    """Whether `cells[begin:end]` may have a derivation with a rule that has one of these signatures."""
    own = _signature(cells, begin, end)
    for signature in signatures:
        if signature & own == signature:
            return True
    return False


@jit_bare_inline
def _signature(cells: np.ndarray, begin: int, end: int) -> int:
    bits = 0
    for at in range(begin, end):
        if cells[at] > RULE_END:
            bits |= 1 << (cells[at] & 63)
    return bits


@jit_bare_inline
def _extended(key: int, cell: int) -> int:
    """The hash wraps around in 64 bits, and is never 0."""
    key = (key + 2 * cell) * 0x2545F4914F6CDD1D
    return (key ^ (key >> 31)) | 1


@jit_bare_inline
def _slot(table: np.ndarray, key: int) -> int:
    """Where `key` is, or would go."""
    slot = (key >> 8) & (len(table) - 1)
    while table[slot] and table[slot] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot

"""Deterministic automata: fitting them to strings, minimising them, and what they cost to write down."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.induction.automata.baum_welch import Automaton
from gramloom.induction.automata.prefix_tree import NONE
from gramloom.runtime.jit import jit


class Dfa(NamedTuple):
    """State 0 is the start. It has only the transitions and the final states that positives use."""

    table: np.ndarray  # targets by state and symbol, or NONE
    uses: np.ndarray  # by state: of each symbol, and then of stopping

    @property
    def weighted(self) -> Automaton:
        states, symbols = np.nonzero(self.table != NONE)
        moves = np.zeros((self.table.shape[1], len(self.table), len(self.table)), np.float32)
        moves[symbols, states, self.table[states, symbols]] = self.uses[states, symbols]
        return Automaton(moves, self.uses[:, -1].astype(np.float32))

    @property
    def nats(self) -> float:
        """Which cells are filled, and the targets. The states' numbers carry nothing."""
        states, filled = len(self.table), np.count_nonzero(self.uses)
        choices = (
            math.lgamma(self.uses.size + 2)
            - math.lgamma(filled + 1)
            - math.lgamma(self.uses.size - filled + 1)
        )
        return (
            choices + np.count_nonzero(self.table != NONE) * math.log(states) - math.lgamma(states) + states
        )


def fitted(table: np.ndarray, strings: Batch, weights: np.ndarray) -> Dfa | None:
    """The part of `table` that the positives use, or None if it gets a string wrong. Weights are as in the tree."""
    uses = np.zeros((len(table), table.shape[1] + 1))
    if not _count_uses(table, strings, weights, uses):
        return None
    return Dfa(np.where(uses[:, :-1] > 0, table, NONE).astype(np.int32), uses)


def minimised(dfa: Dfa) -> Dfa:
    """The same language with the fewest states, by Moore's algorithm."""
    blocks, count = (dfa.uses[:, -1] > 0).astype(np.int64), 0
    while len(set(blocks.tolist())) > count:
        count, numbers = len(set(blocks.tolist())), dict[bytes, int]()
        rows = np.column_stack([blocks, np.append(blocks, NONE)[dfa.table]])
        blocks = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
    table, uses = np.zeros((count, dfa.table.shape[1]), np.int32), np.zeros((count, dfa.uses.shape[1]))
    table[blocks] = np.append(blocks, NONE)[dfa.table]
    np.add.at(uses, blocks, dfa.uses)
    return Dfa(table, uses)


def most_often_found(automata: Iterable[Dfa]) -> list[Dfa]:
    """For each size, those that occur most often, once each.

    Labels cannot decide between consistent automata of one size. The one that most orders of merging lead to has
    made half as many errors as the one whose weights happen to fit best.
    """
    by_size: dict[float, dict[bytes, list[Dfa]]] = defaultdict(lambda: defaultdict(list))
    for dfa in automata:
        # The sorted uses do not depend on how the states are numbered.
        by_size[dfa.nats][np.sort(dfa.uses, axis=None).tobytes()].append(dfa)
    kept = []
    for groups in by_size.values():
        most = max(map(len, groups.values()))
        kept += [copies[0] for copies in groups.values() if len(copies) == most]
    return kept


@jit
def _count_uses(table: np.ndarray, strings: Batch, weights: np.ndarray, uses: np.ndarray) -> bool:
    """The positives come first, so that the negatives can be held against what those use."""
    for index in range(len(weights)):
        state, weight = 0, max(weights[index], 0)
        for symbol in strings.codes[strings.starts[index] : strings.starts[index + 1]]:
            uses[state, symbol] += weight
            state = table[state, symbol] if uses[state, symbol] else NONE
            if state == NONE:
                break
        if state != NONE:
            uses[state, -1] += weight
        if weights[index] and (state != NONE and uses[state, -1] > 0) != (weight > 0):
            return False
    return True

"""A grammar's SLR(1) table, conflicts included. A state's row is worked out when a text first reaches it."""

import threading
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import STOP, FlatGrammar
from gramloom.parsing.tables import END, Tables, token_bit

REFUSE, UNKNOWN = 0, -1
SHIFT = -1
DIRECT_TOKENS = 256  # these have their column in a table, and the others are looked up by bisection
MAX_CELLS = 1 << 24  # 64 MB

# `rule` is SHIFT, or the rule to reduce by. `target` is then the next state, or the column of the rule's head.
# `other` is the next action of the same cell, or REFUSE.
ACTION = np.dtype([(name, "i4") for name in ("rule", "length", "target", "other")])


class UndecidedError(Exception):
    """LR parsing does not suit this grammar or text."""


class SlrTable(NamedTuple):
    cells: np.ndarray  # for each state, a first action for each column of tokens, then a state for each head
    actions: np.ndarray  # of ACTION
    cuts: np.ndarray  # the lowest token of each column
    direct: np.ndarray


class SlrAutomaton:
    """Threads may share it. State 0 is the start, and a text is accepted once END is shifted."""

    def __init__(self, grammar: FlatGrammar, tables: Tables) -> None:
        self.grammar, self._tables = grammar, tables
        spans = {
            symbol: grammar.spans(symbol) for symbol in set(grammar.symbols.tolist()) if STOP < symbol < 0
        }
        end = STOP + 1  # a symbol that no grammar has
        spans[end] = [[END, END]]
        cuts = np.unique([cut for own in spans.values() for low, high in own for cut in (low, high + 1)])
        column_at = {cut: column for column, cut in enumerate(cuts.tolist())}
        self._columns = {
            symbol: [column for low, high in own for column in range(column_at[low], column_at[high + 1])]
            for symbol, own in spans.items()
        }
        self._words, self._masks = (np.array(part, np.uint64) for part in zip(*map(token_bit, column_at)))
        self._symbols = [*grammar.symbols.tolist(), 0, end, STOP]
        self._first_dots = [
            dots.tolist() for dots in np.split(grammar.rule_starts[:-1], grammar.head_starts[1:-1])
        ]
        self._kernels: list[tuple[int, ...]] = [(len(grammar.symbols),)]
        self._states = {self._kernels[0]: 0}
        self._actions: dict[tuple[int, int, int, int], int] = {(0, 0, 0, REFUSE): REFUSE}
        self._lock = threading.Lock()
        cells = np.full((1, len(cuts) + len(self._first_dots)), UNKNOWN, np.int32)
        direct = np.searchsorted(cuts, np.arange(DIRECT_TOKENS), "right") - 1
        self.table = SlrTable(cells, np.zeros(1, ACTION), cuts, direct)

    def expand(self, state: int) -> None:
        """Fill the row of `state`."""
        with self._lock:
            if self.table.cells.size > MAX_CELLS:
                raise UndecidedError
            tokens, known = len(self.table.cuts), len(self._actions)
            row = [REFUSE] * self.table.cells.shape[1]
            moves = defaultdict(list)
            for dot in self._closure(state):
                symbol = self._symbols[dot]
                if symbol == STOP:
                    self._add_reduction(row, dot)
                else:
                    for column in self._columns[symbol] if symbol < 0 else [tokens + symbol]:
                        moves[column].append(dot + 1)
            for column, dots in moves.items():
                target = self._state(tuple(sorted(dots)))
                row[column] = target if column >= tokens else self._action(SHIFT, 0, target, row[column])
            self._make_room()
            # Other threads are reading, so whatever a cell leads to is written before it.
            self.table.actions[known : len(self._actions)] = self._newest_actions(known)
            self.table.cells[state, tokens:] = row[tokens:]
            self.table.cells[state, :tokens] = row[:tokens]

    def _closure(self, state: int) -> list[int]:
        dots, predicted = list(self._kernels[state]), set()
        for dot in dots:
            if (symbol := self._symbols[dot]) >= 0 and symbol not in predicted:
                predicted.add(symbol)
                dots += self._first_dots[symbol]
        return dots

    def _add_reduction(self, row: list[int], dot: int) -> None:
        rule = int(self._tables.rule_at[dot])
        length = dot - int(self.grammar.rule_starts[rule])
        head = len(self.table.cuts) + int(self.grammar.heads[rule])
        for column in np.flatnonzero(self._tables.viable[dot][self._words] & self._masks).tolist():
            row[column] = self._action(rule, length, head, row[column])

    def _state(self, kernel: tuple[int, ...]) -> int:
        if kernel not in self._states:
            self._states[kernel] = len(self._kernels)
            self._kernels.append(kernel)
        return self._states[kernel]

    def _action(self, rule: int, length: int, target: int, other: int) -> int:
        return self._actions.setdefault((rule, length, target, other), len(self._actions))

    def _newest_actions(self, known: int) -> list[tuple[int, int, int, int]]:
        return [*islice(reversed(self._actions), len(self._actions) - known)][::-1]

    def _make_room(self) -> None:
        """Both arrays are replaced together, so that a thread which holds the old ones sees no change."""
        cells, actions = self.table[:2]
        if len(self._kernels) > len(cells) or len(self._actions) > len(actions):
            more = np.full((3 * len(self._kernels) // 2 - len(cells), cells.shape[1]), UNKNOWN, np.int32)
            actions = np.resize(actions, 2 * len(self._actions))
            self.table = self.table._replace(cells=np.vstack([cells, more]), actions=actions)

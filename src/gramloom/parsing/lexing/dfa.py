"""The lexer's deterministic automaton, by the subset construction. It is built as texts need it, as in RE2."""

import threading
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gramloom.errors import LimitError
from gramloom.grammar.model import Lexer, TokenRule
from gramloom.parsing.lexing.nfa import Nfa, Threads

MAX_STATES = 200_000
DEAD, UNKNOWN = 0, -1
DIRECT_CHARS = 256  # these have their column in a table, and the others are looked up by bisection


class DfaTables(NamedTuple):
    """All arrays are int32."""

    moves: np.ndarray  # for each state and column, the next state, or UNKNOWN
    accepts: np.ndarray  # for each state, the best rule that has matched (or -1), and how many characters ago
    direct: np.ndarray
    cuts: np.ndarray
    columns: np.ndarray


class Dfa:
    """Threads may share it. An entry state first reads the character before the token, for look-behinds."""

    def __init__(self, rules: Sequence[TokenRule], lexer: Lexer) -> None:
        self._priorities = [rule.priority for rule in rules]
        self._nfa = nfa = Nfa(rules, lexer)
        self._cuts = nfa.cuts.tolist()
        self._lock = threading.Lock()
        self._states: list[Threads | frozenset[int]] = [()]
        self._numbers: dict[Threads | frozenset[int], int] = {(): DEAD}
        direct = nfa.columns[np.searchsorted(nfa.cuts, np.arange(DIRECT_CHARS), "right") - 1]
        moves, accepts = np.full((64, nfa.edge + 1), UNKNOWN, np.int32), np.full((64, 2), -1, np.int32)
        self.tables = DfaTables(moves, accepts, direct, nfa.cuts, nfa.columns)

    def entry(self, rules: frozenset[int]) -> int:
        """The state from which only `rules` are tried."""
        with self._lock:
            return self._number(rules)

    def move(self, state: int, column: int) -> int:
        """Work out one move, and all the others of that state that must be the same."""
        with self._lock:
            threads = self._states[state]
            if isinstance(threads, frozenset):
                target = self._number(self._nfa.start(sorted(threads), column))
                threads = ()
            else:
                target = self._number(self._nfa.step(threads, column))
            width = self._nfa.edge + 1
            alike = np.frombuffer(
                self._nfa.alike(threads, column).to_bytes(width // 8 + 1, "little"), np.uint8
            )
            self.tables.moves[state, np.unpackbits(alike, count=width, bitorder="little").view(bool)] = target
            return target

    def whole_match(self, entry: int, text: str) -> int:
        """The best rule that matches all of `text`, or -1."""
        state, best = self._follow(entry, self._nfa.edge), []
        for char in text:
            state = self._follow(state, int(self._nfa.columns[bisect_right(self._cuts, ord(char)) - 1]))
        for overrun, last in enumerate([state, self._follow(state, self._nfa.edge)]):
            threads = self._states[last]
            if not isinstance(threads, frozenset):
                best += [thread.rule for thread in Nfa.matches(threads) if thread.overrun == overrun]
        return min(best, key=lambda rule: (-self._priorities[rule], rule), default=-1)

    def _follow(self, state: int, column: int) -> int:
        target = int(self.tables.moves[state, column])
        return self.move(state, column) if target == UNKNOWN else target

    def _number(self, threads: Threads | frozenset[int]) -> int:
        if threads in self._numbers:
            return self._numbers[threads]
        number = len(self._states)
        if number == MAX_STATES:
            raise LimitError(f"the lexer needs over {MAX_STATES:,} states; simplify the tokens' patterns")
        if number == len(self.tables.moves):
            moves, accepts = (np.vstack([table, np.full_like(table, -1)]) for table in self.tables[:2])
            self.tables = self.tables._replace(moves=moves, accepts=accepts)
        if not isinstance(threads, frozenset) and (matches := Nfa.matches(threads)):
            best = min(matches, key=lambda match: (-self._priorities[match.rule], match.overrun, match.rule))
            self.tables.accepts[number] = best.rule, best.overrun
        self._states.append(threads)
        self._numbers[threads] = number
        return number

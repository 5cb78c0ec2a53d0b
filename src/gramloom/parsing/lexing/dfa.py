"""The lexer's deterministic automaton, by the subset construction. It is built as texts need it, as in RE2."""

import sys
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gramloom.errors import LimitError
from gramloom.grammar.model import CharClass, Lexer, TokenRule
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
        self._columns = nfa.columns.tolist()
        self._at_end: dict[int, list[int]] = {}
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
        state = self.first_state(entry)
        for char in text:
            state = self._follow(state, self._columns[bisect_right(self._cuts, ord(char)) - 1])
        return next(iter(self.matches_at_end(state)), -1)

    def first_state(self, entry: int) -> int:
        """Where `entry` leads at the start of a text."""
        return self._follow(entry, self._nfa.edge)

    def matches_at_end(self, state: int) -> list[int]:
        """The rules that have matched if the text ends in `state`, the best first."""
        if state not in self._at_end:
            rules = self._matched(state, 0) + self._matched(self._follow(state, self._nfa.edge), 1)
            self._at_end[state] = sorted(rules, key=lambda rule: (-self._priorities[rule], rule))
        return self._at_end[state]

    def moves_from(self, state: int, dead: bool = False) -> dict[int, CharClass]:
        """The characters that lead to each state. That which matches nothing is left out, unless `dead`."""
        while (unknown := np.flatnonzero(self.tables.moves[state] == UNKNOWN)).size:
            self.move(state, int(unknown[0]))
        targets = self.tables.moves[state][self._nfa.columns]
        firsts = np.flatnonzero(np.diff(targets, prepend=UNKNOWN))
        lows = self._nfa.cuts[firsts].tolist()
        spans = defaultdict(list)
        for target, low, end in zip(targets[firsts].tolist(), lows, [*lows[1:], sys.maxunicode + 1]):
            if (dead or target != DEAD) and low < end:
                spans[target].append((low, end - 1))
        classes = {target: CharClass.of(ranges) for target, ranges in spans.items()}
        return {target: chars for target, chars in classes.items() if chars.ranges}

    def reads(self, state: int, rule: int) -> bool:
        """Whether all that led to `state` can be a part of a match of `rule`."""
        return any(thread.rule == rule and not thread.overrun for thread in self._threads(state))

    def recursion(self, state: int) -> int:
        """How often a pattern is open inside itself."""
        stacks = (thread.stack for thread in self._threads(state))
        return max((len(stack) - len(set(stack)) for stack in stacks), default=0)

    def ends_before(self, state: int, following: int, rule: int) -> bool:
        """Whether `rule` has matched in `state`, and nothing reads on with the move to `following`."""
        matched = rule in self._matched(state, 0) + self._matched(following, 1)
        return matched and all(thread.overrun for thread in self._threads(following))

    def _matched(self, state: int, overrun: int) -> list[int]:
        return [thread.rule for thread in Nfa.matches(self._threads(state)) if thread.overrun == overrun]

    def _threads(self, state: int) -> Threads:
        threads = self._states[state]
        return () if isinstance(threads, frozenset) else threads

    def _follow(self, state: int, column: int) -> int:
        target = self.tables.moves.item(state, column)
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

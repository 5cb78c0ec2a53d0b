"""Token patterns as one automaton, by Thompson's construction, and how its threads step over a character.

Threads are kept in order of preference, as in Pike's machine, which is what gives lazy repetition its meaning.
A named pattern is called, not copied, so patterns may be recursive, as nested comments are.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gramloom.errors import NOWHERE, GramloomError, LimitError
from gramloom.grammar.lexer_checks import single_characters
from gramloom.grammar.model import (
    Body,
    CharClass,
    Group,
    Lazy,
    Lexer,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Symbol,
    TokenRule,
)

MAX_NODES = 1_000_000

# What a node does. `Nfa.operands` holds what is named in brackets.
_READ = 0  # reads a character (the number of its class)
_SPLIT = 1  # goes on at several nodes (those, the preferred one first)
_LAZY_SPLIT = 2
_CALL = 3  # matches a named pattern (its name)
_RETURN = 4
_AHEAD = 5  # tests what follows (the test's first node, and whether it must fail)
_BEHIND = 6  # tests the character before (the number of a class, and whether it must fail)
_ACCEPT = 7


class Thread(NamedTuple):
    """One way in which a rule may still match."""

    node: int
    rule: int
    stack: tuple[int, ...] = ()  # where to go on after each pattern that was called
    lazy: bool = False  # whether it yields to a preferred thread's match, as after a lazy repetition
    guards: tuple[tuple[bool, tuple["Thread", ...]], ...] = ()  # open look-aheads: negated, and their threads
    overrun: int = 0  # characters read past the match, to decide those


Threads = tuple[Thread, ...]


class Nfa:
    """Reads columns: sets of characters that no pattern tells apart. A set of columns is a bit mask.

    The last column, `edge`, stands for the start and the end of the text.
    """

    def __init__(self, rules: Sequence[TokenRule], lexer: Lexer) -> None:
        self._actions, self._nexts = [_ACCEPT, _RETURN], [-1, -1]
        self._first_match = lexer.first_match
        self._operands: list = [None, None]
        self._classes: dict[CharClass, int] = {}
        self._letters: dict[tuple[str, bool], int] = {}
        self._behind: list[int] = []
        self._called: dict[str, int] = {}
        self.entries = [self._body(rule.pattern, 0, rule.ignore_case) for rule in rules]
        while names := [name for name, entry in self._called.items() if entry < 0]:
            for name in names:
                if name not in lexer.definitions:
                    raise GramloomError(f"a token's pattern uses <{name}>, which is no token rule; define it")
                options = [self._body(rule.pattern, 1, rule.ignore_case) for rule in lexer.definitions[name]]
                self._called[name] = self._add(_SPLIT, options)
        self.cuts, self.columns, self._masks = _columns(list(self._classes))
        self.edge = int(self.columns.max()) + 1

    def start(self, rules: Iterable[int], before: int) -> Threads:
        """The threads of `rules` at the start of a token that comes after column `before`."""
        return self._close(
            [Thread(self.entries[rule], rule, (), self._first_match) for rule in rules], before
        )

    def step(self, threads: Threads, column: int) -> Threads:
        moved = []
        for node, rule, stack, lazy, guards, overrun in threads:
            if node == 0:
                if not guards:
                    continue
                overrun += 1
            elif self._masks[self._operands[node]] >> column & 1:
                node = self._nexts[node]
            else:
                continue
            stepped = self._undecided((negated, self.step(inner, column)) for negated, inner in guards)
            if stepped is not None:
                moved.append(Thread(node, rule, stack, lazy, stepped, overrun))
        return self._close(moved, column)

    def alike(self, threads: Threads, column: int) -> int:
        """The columns over which `threads` step as they do over `column`."""
        same = (2 << self.edge) - 1
        for number in {*self._behind, *self._read_by(threads)}:
            mask = self._masks[number]
            same &= mask if mask >> column & 1 else ~mask
        return same

    @staticmethod
    def matches(threads: Threads) -> list[Thread]:
        return [thread for thread in threads if thread.node == 0 and not thread.guards]

    def _read_by(self, threads: Threads) -> Iterable[int]:
        for thread in threads:
            if thread.node:
                yield self._operands[thread.node]
            for _, inner in thread.guards:
                yield from self._read_by(inner)

    def _undecided(self, guards: Iterable[tuple[bool, Threads]]) -> tuple | None:
        """Those of `guards` that need more text, or None if one has failed."""
        left = []
        for negated, inner in guards:
            found = bool(self.matches(inner))
            if inner and not found:
                left.append((negated, inner))
            elif found == negated:
                return None
        return tuple(left)

    def _close(self, threads: list[Thread], before: int) -> Threads:
        """Follow each thread, depth first, until it reads a character or matches."""
        closed, seen, matched = [], set(), set()
        pending = threads[::-1]
        while pending:
            thread = pending.pop()
            node, rule, stack, lazy, guards, _ = thread
            if thread in seen or (lazy and rule in matched):
                continue
            seen.add(thread)
            action, operand, after = self._actions[node], self._operands[node], self._nexts[node]
            if action in (_READ, _ACCEPT):
                closed.append(thread)
                if action == _ACCEPT and not guards:
                    matched.add(rule)
            elif action in (_SPLIT, _LAZY_SPLIT):
                lazy |= action == _LAZY_SPLIT
                pending += [Thread(target, rule, stack, lazy, guards) for target in reversed(operand)]
            elif action == _CALL:
                # A call that ends a pattern needs no return of its own, so right recursion is a loop.
                returns = stack if after == 1 else (*stack, after)
                pending.append(Thread(self._called[operand], rule, returns, lazy, guards))
                if len(seen) > MAX_NODES // 100 + 100 * len(self._actions):
                    raise GramloomError(f"the pattern <{operand}> starts with itself; use a repetition")
            elif action == _RETURN:
                pending.append(Thread(stack[-1], rule, stack[:-1], lazy, guards))
            elif action == _BEHIND:
                if self._masks[operand[0]] >> before & 1 != operand[1]:
                    pending.append(Thread(after, rule, stack, lazy, guards))
            else:
                guard = self._undecided([(operand[1], self._close([Thread(operand[0], rule)], before))])
                if guard is not None:
                    pending.append(Thread(after, rule, stack, lazy, tuple(dict.fromkeys(guards + guard))))
        return tuple(closed)

    def _add(self, action: int, operand: object, after: int = -1) -> int:
        if len(self._actions) == MAX_NODES:
            raise LimitError(f"the token patterns expand to over {MAX_NODES:,} parts; use smaller counts")
        self._actions.append(action)
        self._operands.append(operand)
        self._nexts.append(after)
        return len(self._actions) - 1

    def _class(self, chars: CharClass, ignore_case: bool) -> int:
        return self._classes.setdefault(chars.ignoring_case() if ignore_case else chars, len(self._classes))

    def _body(self, body: Body, after: int, ignore_case: bool) -> int:
        """Add nodes that match `body` and go on at `after`. Returns the first."""
        for symbol in reversed(body):
            after = self._symbol(symbol, after, ignore_case)
        return after

    def _symbol(self, symbol: Symbol, after: int, ignore_case: bool) -> int:
        match symbol:
            case Literal(text):
                for char in reversed(text):
                    if (char, ignore_case) not in self._letters:
                        self._letters[char, ignore_case] = self._class(CharClass.of_chars(char), ignore_case)
                    after = self._add(_READ, self._letters[char, ignore_case], after)
                return after
            case CharClass():
                return self._add(_READ, self._class(symbol, ignore_case), after)
            case NonTerminal(name):
                self._called.setdefault(name, -1)
                return self._add(_CALL, name, after)
            case Lookaround(options, negated, True):
                self._behind.append(
                    self._class(single_characters(options, "a look-behind", NOWHERE), ignore_case)
                )
                return self._add(_BEHIND, (self._behind[-1], negated), after)
            case Lookaround(options, negated):
                return self._add(_AHEAD, (self._symbol(Group(options), 0, ignore_case), negated), after)
            case Group(options):
                return self._add(_SPLIT, [self._body(option, after, ignore_case) for option in options])
            case Repeat():
                return self._repeat(symbol, after, ignore_case)

    def _repeat(self, repeat: Repeat, after: int, ignore_case: bool) -> int:
        lazy, entry = isinstance(repeat, Lazy), after
        for _ in range(1 if repeat.most is None else repeat.most - repeat.least):
            split = self._add(_LAZY_SPLIT if lazy else _SPLIT, None)
            again = self._symbol(repeat.item, split if repeat.most is None else entry, ignore_case)
            self._operands[split] = [after, again] if lazy else [again, after]
            entry = split
        return self._body((repeat.item,) * repeat.least, entry, ignore_case)


def _columns(classes: list[CharClass]) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The lowest code point of each span of characters, each span's column, and each class's columns."""
    cuts = sorted({0, *(cut for chars in classes for low, high in chars.ranges for cut in (low, high + 1))})
    span_at = {cut: span for span, cut in enumerate(cuts)}
    members = [0] * len(cuts)
    for number, chars in enumerate(classes):
        for low, high in chars.ranges:
            for span in range(span_at[low], span_at[high + 1]):
                members[span] |= 1 << number
    column_of = {member: column for column, member in enumerate(dict.fromkeys(members))}
    masks = [0] * len(classes)
    for member, column in column_of.items():
        while member:
            number = member.bit_length() - 1
            masks[number] |= 1 << column
            member ^= 1 << number
    return np.array(cuts, np.int32), np.array([column_of[member] for member in members], np.int32), masks

"""The LR(1) test, by Knuth's canonical item sets. A grammar that passes it has a deterministic language."""

from collections import defaultdict
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

from gramloom.errors import LimitError
from gramloom.grammar.analysis import checked
from gramloom.grammar.flat import Encoding
from gramloom.grammar.model import CharClass, Grammar

MAX_STATES = 200_000  # the canonical automaton can be exponential in the grammar
_END = 1  # the look-ahead bit for the end of the text

# A rule and a dot, with the set of look-aheads as bits.
Items = dict[tuple[int, int], int]


class _Conflict(NamedTuple):
    rules: list[int]
    with_shift: bool


def is_lr1(grammar: Grammar) -> bool:
    """Whether a left-to-right parser can choose every step from one token of look-ahead.

    Args:
        grammar: The grammar.
    """
    plain = checked(grammar)
    if any(isinstance(symbol, CharClass) for symbol in plain.terminals):
        raise LimitError("the LR(1) test takes no character classes; list their characters as alternatives")
    flat = Encoding(plain).flat
    symbols = flat.symbols.tolist()
    bodies = [tuple(symbols[begin : end - 1]) for begin, end in pairwise(flat.rule_starts.tolist())]
    return not conflicting_rules(list(zip(flat.heads.tolist(), bodies)))


def conflicting_rules(rules: list[tuple[int, tuple[int, ...]]]) -> list[int]:
    """The positions of the rules in one LR(1) conflict, if there is any.

    Terminals are negative, and non-terminal 0 is the start.
    """
    automaton = _Automaton(rules)
    # Merging states, as LALR does, is far quicker, and can add conflicts only between two reductions.
    conflict = automaton.conflict(merge=True)
    if conflict and not conflict.with_shift:
        conflict = automaton.conflict(merge=False)
    return [rule for rule in conflict.rules if rule < len(rules)] if conflict else []


class _Automaton:
    def __init__(self, rules: list[tuple[int, tuple[int, ...]]]) -> None:
        self.bodies = [*(body for _, body in rules), (0,)]
        self.rules_of = defaultdict(list)
        for number, (head, _) in enumerate(rules):
            self.rules_of[head].append(number)
        terminals = {symbol for body in self.bodies for symbol in body if symbol < 0}
        self.first = defaultdict(int, {symbol: 2 << bit for bit, symbol in enumerate(terminals)})
        self.nullable: set[int] = set()
        before, after = (-1, -1), (0, 0)
        while before != after:
            for head, body in rules:
                starts = self.starts(body, _END)
                self.first[head] |= starts & ~_END
                if starts & _END:
                    self.nullable.add(head)
            before, after = after, (sum(self.first.values()), len(self.nullable))

    def starts(self, symbols: tuple[int, ...], after: int) -> int:
        """The tokens that can come first in `symbols` followed by one of `after`."""
        found = 0
        for symbol in symbols:
            found |= self.first[symbol]
            if symbol not in self.nullable:
                return found
        return found | after

    def closure(self, kernel: Items) -> Items:
        items, pending = dict(kernel), list(kernel)
        predicted: dict[int, int] = defaultdict(int)
        while pending:
            rule, dot = item = pending.pop()
            body = self.bodies[rule]
            if dot < len(body) and (head := body[dot]) >= 0:
                ahead = predicted[head] | self.starts(body[dot + 1 :], items[item])
                if ahead != predicted[head]:
                    predicted[head] = ahead
                    fresh = [(number, 0) for number in self.rules_of[head]]
                    items.update(dict.fromkeys(fresh, ahead))
                    pending += fresh
        return items

    def conflict(self, merge: bool) -> _Conflict | None:
        states: dict[frozenset, Items] = {}
        queue: dict[frozenset, Items] = {frozenset(): {(len(self.bodies) - 1, 0): _END}}
        while queue:
            items = self.closure(queue.pop(next(iter(queue))))
            moves: dict[int, Items] = defaultdict(dict)
            for (rule, dot), ahead in items.items():
                if dot < len(self.bodies[rule]):
                    moves[self.bodies[rule][dot]][rule, dot + 1] = ahead
            if found := self.clash(items, moves):
                return found
            for kernel in moves.values():
                known = states.setdefault(key := frozenset(kernel if merge else kernel.items()), {})
                if any(ahead & ~known.get(item, 0) for item, ahead in kernel.items()):
                    known.update({item: ahead | known.get(item, 0) for item, ahead in kernel.items()})
                    queue[key] = known
            if len(states) > MAX_STATES:
                raise LimitError(f"the LR(1) test needs over {MAX_STATES:,} states; use a smaller grammar")
        return None

    def clash(self, items: Items, moves: dict[int, Items]) -> _Conflict | None:
        complete = {rule: ahead for (rule, dot), ahead in items.items() if dot == len(self.bodies[rule])}
        shifts = reduce(or_, (self.first[symbol] for symbol in moves if symbol < 0), 0) if complete else 0
        for rule, ahead in complete.items():
            if ahead & shifts:
                rivals = [
                    r for s, kernel in moves.items() if s < 0 and self.first[s] & ahead for r, _ in kernel
                ]
                return _Conflict([rule, *rivals], True)
            if rivals := [other for other in complete if other != rule and complete[other] & ahead]:
                return _Conflict([rule, *rivals], False)
        return None

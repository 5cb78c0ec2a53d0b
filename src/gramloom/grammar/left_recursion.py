"""Removing left recursion, direct, indirect and hidden, for tools that parse from the top down."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from gramloom.errors import LimitError, Place
from gramloom.grammar.analysis import components
from gramloom.grammar.empty_rules import filled, may_be_empty, with_start, without_empty
from gramloom.grammar.model import Body, Grammar, Group, NonTerminal, Repeat, Rule, walk
from gramloom.grammar.rewriting import Names, without_unreachable
from gramloom.grammar.symbols import choice

MAX_HELPER_RULES = 200_000
_INLINE_SYMBOLS = 12  # a longer part is named, since copies of it would multiply

# A rule's alternatives, by the member of its cycle that they start with (None for the rest), less that member.
_Row = dict[str | None, list[Body]]


def without_left_recursion(grammar: Grammar) -> Grammar:
    """The same language with no left recursion, in which only the start symbol can be empty. Weights are lost."""
    rules, empty = without_empty(without_unreachable(grammar))
    if rules:
        rules, _ = without_empty(_Solver(replace(grammar, rules=rules)).solve())
    return without_unreachable(with_start(grammar, rules, empty))


def _corners(body: Body) -> Iterator[str]:
    """The names that can come first in a body that `without_empty` has made."""
    for symbol in body:
        match symbol:
            case NonTerminal(name):
                yield name
            case Repeat(item):
                yield from _corners((item,))
            case Group(options):
                for option in options:
                    yield from _corners(option)
        if not may_be_empty(symbol):
            return


class _Solver:
    """Solves each cycle as linear equations, by A = A t | b giving A = b t*. Naming the parts keeps it cubic."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.bodies = {head: [rule.body for rule in rules] for head, rules in grammar.alternatives.items()}
        self.names = Names(self.bodies)
        self.helpers: dict[str, list[Rule]] = defaultdict(list)
        self.size = 0

    def solve(self) -> Grammar:
        number = {head: at for at, head in enumerate(self.bodies)}
        edges = [
            {number[name] for body in bodies for name in _corners(body)} for bodies in self.bodies.values()
        ]
        cycles = defaultdict(list)
        for head, part in zip(self.bodies, components(edges)):
            cycles[part].append(head)
        for members in cycles.values():
            if members[1:] or number[members[0]] in edges[number[members[0]]]:
                self._solve_cycle(members)
        rules = []
        for head, bodies in self.bodies.items():
            rules += [*(Rule(head, body) for body in dict.fromkeys(bodies)), *self.helpers[head]]
        return replace(self.grammar, rules=tuple(rules))

    def _solve_cycle(self, members: list[str]) -> None:
        cycle = set(members)
        rows = {head: self._row(self.bodies[head], cycle) for head in members}
        while rows:
            head, row = rows.popitem()
            tails = [tail for tail in row.pop(head, []) if tail]
            if tails and list(row) == [None]:
                row[None], tails = self._flatten_lists(head, row[None], tails)
            if tails:
                loop = Repeat(choice([self._shorten(head, "tail", tails)]))
                row = {first: [(*self._shorten(head, "base", rest), loop)] for first, rest in row.items()}
            users = [(name, other) for name, other in rows.items() if head in other]
            if users:
                row = {first: [self._shorten(head, "base", rest)] for first, rest in row.items()}
            for name, other in users:
                after = self._shorten(name, "tail", other.pop(head))
                for first, (body,) in row.items():
                    other.setdefault(first, []).append(body + after)
            self.bodies[head] = [
                body if first is None else (NonTerminal(first), *body) for first in row for body in row[first]
            ]

    def _row(self, bodies: list[Body], cycle: set[str]) -> _Row:
        row: _Row = {}
        pending = bodies[::-1]
        while pending:
            body = pending.pop()
            if cycle.isdisjoint(_corners(body)):
                row.setdefault(None, []).append(body)
                continue
            first, rest = body[0], body[1:]
            if isinstance(first, NonTerminal):
                row.setdefault(first.name, []).append(rest)
            elif isinstance(first, Group):
                pending += [option + rest for option in reversed(first.options)]
            elif may_be_empty(first):
                pending += [rest, (filled(first), *rest)]
            elif isinstance(first, Repeat):
                more = Repeat(first.item, first.least - 1, first.most and first.most - 1)
                pending.append((first.item, *rest) if more.most == 0 else (first.item, more, *rest))
        return row

    def _flatten_lists(
        self, head: str, bases: list[Body], tails: list[Body]
    ) -> tuple[list[Body], list[Body]]:
        """In `b ("," A)*` the inner A may as well be b. That ends the ambiguity of A = A "," A, which stalls tools."""
        end = (NonTerminal(head),)
        if all(body[-1:] != end for body in bases + tails):
            return bases, tails
        item = NonTerminal(self.names.new(f"{head}_item"))
        bases, tails = ([(*b[:-1], item) if b[-1:] == end else b for b in each] for each in (bases, tails))
        self.helpers[head] += [Rule(item.name, body) for body in dict.fromkeys(bases)]
        return [(item,)], tails

    def _shorten(self, head: str, kind: str, bodies: list[Body]) -> Body:
        """A short body that stands for any of `bodies`."""
        bodies = list(dict.fromkeys(bodies))
        if sum(1 for body in bodies for _ in walk(body)) <= _INLINE_SYMBOLS:
            return bodies[0] if len(bodies) == 1 else (Group(tuple(bodies)),)
        self.size += len(bodies)
        if self.size > MAX_HELPER_RULES:
            message = (
                f"removing the left recursion of <{head}> takes over {MAX_HELPER_RULES:,} rules; use .lark"
            )
            raise LimitError(message, Place(self.grammar.source))
        name = self.names.new(f"{head}_{kind}")
        self.helpers[head] += [Rule(name, body) for body in bodies]
        return (NonTerminal(name),)

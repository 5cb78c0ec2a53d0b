"""Recursion as repetition, and helpers folded into the rules that use them."""

from collections import Counter
from collections.abc import Collection
from itertools import count

from gramloom.grammar.model import Body, NonTerminal, Repeat, Symbol, walk
from gramloom.induction.brackets import Brackets
from gramloom.induction.output.algebra import (
    Definitions,
    balanced,
    choice,
    merged,
    names_in,
    options_of,
    repeat,
    rewrite,
    size,
    substitute,
)

_SHORT = 4  # symbols; a definition of this size reads better in place than under a name
_MOST_INLINED = 60


def restructure(
    plain: Definitions, brackets: Brackets[Symbol], together: Collection[Symbol] = ()
) -> Definitions:
    """The same language from plain rules. Only the start symbol may derive the empty string afterwards.

    Matching brackets, and the symbols in `together`, are gathered into one rule where that is possible.
    """
    shape = _Shape(plain, brackets, together)
    empty = shape.remove_empty()
    while shape.unroll_lists() or shape.inline_one():
        pass
    for name, bodies in shape.rules.items():
        shape.rules[name] = merged(bodies, brackets)
    while shape.inline_one():
        pass
    rules = {name: merged(bodies, brackets) for name, bodies in reachable(shape.rules).items()}
    if not empty:
        return rules
    if any(shape.start in names_in(body) for bodies in rules.values() for body in bodies):
        return {shape.fresh(): [repeat((NonTerminal(shape.start),), 0, 1)]} | rules
    bodies = rules[shape.start]
    return rules | {shape.start: [repeat(bodies[0], 0, 1)] if len(bodies) == 1 else [*bodies, ()]}


def reachable(rules: Definitions) -> Definitions:
    """The definitions that the start symbol needs, in the order that a reader meets them."""
    names = list(rules)[:1]
    seen = set(names)
    for name in names:
        met = dict.fromkeys(used for body in rules[name] for used in names_in(body) if used in rules)
        names += (used for used in met if used not in seen)
        seen.update(met)
    return {name: rules[name] for name in names}


class _Shape:
    def __init__(self, rules: Definitions, brackets: Brackets[Symbol], together: Collection[Symbol]) -> None:
        self.rules, self.start = reachable(rules), next(iter(rules))
        self.brackets, self.together = brackets, together
        self._numbers = count()

    def fresh(self) -> str:
        return f"part {next(self._numbers)}"

    def remove_empty(self) -> bool:
        """Make every use of a nullable symbol optional instead. Returns whether the start symbol was one."""
        nullable: set[Symbol] = set()
        solid: set[Symbol] = set()
        for _ in self.rules:
            before = len(nullable), len(solid)
            for name, bodies in self.rules.items():
                if any(all(symbol in nullable for symbol in body) for body in bodies):
                    nullable.add(NonTerminal(name))
                if any(not self._defined(symbol) or symbol in solid for body in bodies for symbol in body):
                    solid.add(NonTerminal(name))
            if before == (len(nullable), len(solid)):
                break
        for name, bodies in self.rules.items():
            self.rules[name] = []
            for body in bodies:
                body = tuple(symbol for symbol in body if symbol in solid or symbol not in nullable)
                optional = tuple(Repeat(symbol, 0, 1) if symbol in nullable else symbol for symbol in body)
                if not nullable.issuperset(body):
                    self.rules[name] += self._without_optional_self(name, optional)
                else:
                    for at, symbol in enumerate(body):
                        self.rules[name] += self._without_optional_self(name, (symbol, *optional[at + 1 :]))
        return NonTerminal(self.start) in nullable

    def _defined(self, symbol: Symbol) -> bool:
        return isinstance(symbol, NonTerminal) and symbol.name in self.rules

    @staticmethod
    def _without_optional_self(name: str, body: Body) -> list[Body]:
        """Spell out an optional `name` at either end, so that a list is recognised as one."""
        own = NonTerminal(name)
        bodies = [(own, *body[1:]), body[1:]] if body[0] == Repeat(own, 0, 1) else [body]
        if body[-1] == Repeat(own, 0, 1):
            bodies = [variant for old in bodies for variant in ((*old[:-1], own), old[:-1])]
        return list(filter(None, bodies))

    def unroll_lists(self) -> bool:
        return any([self._unroll(name) for name in list(self.rules)])  # noqa: C419 (each must be tried)

    def _unroll(self, name: str) -> bool:
        own = NonTerminal(name)
        bodies = self.rules[name] = [body for body in dict.fromkeys(self.rules[name]) if body != (own,)]
        joins = [body[1:-1] for body in bodies if body[0] == own == body[-1]]
        others = [body for body in bodies if not body[0] == own == body[-1]]
        if joins:
            # A list of lists is a list, so a rule that ends in one needs only its first item.
            item = NonTerminal(self.fresh())
            self.rules[item.name] = [
                tuple(item if s == own and at in (0, len(body) - 1) else s for at, s in enumerate(body))
                for body in others
            ]
            self.rules[name] = [rewrite((item, *repeat((*self._either(joins), item))), lambda s: (s,))]
            return True
        tails = [body[1:] for body in others if body[0] == own]
        heads = [body[:-1] for body in others if body[-1] == own]
        bases = [body for body in others if own not in (body[0], body[-1])]
        if not tails and (
            not heads or len(merged(bases, self.brackets)) > 1 or len(merged(heads, self.brackets)) > 1
        ):
            return False  # such as `while (x) statement`, which reads best as it is
        before, after = (repeat(self._either(parts)) if parts else () for parts in (heads, tails))
        self.rules[name] = [rewrite(before + self._either(bases) + after, lambda s: (s,))]
        return True

    def _either(self, options: list[Body]) -> Body:
        options = merged(options, self.brackets)
        if len(options) == 1 or all(len(option) <= 1 for option in options) or () in options:
            return choice(options)
        name = self.fresh()
        self.rules[name] = options
        return (NonTerminal(name),)

    def inline_one(self) -> bool:
        uses = Counter(name for bodies in self.rules.values() for body in bodies for name in names_in(body))
        match self.rules[self.start]:
            case [(NonTerminal(name),)] if name in self.rules:
                self.start, self.rules = name, {name: self.rules[name]} | self.rules
                self.rules = reachable(self.rules)
                return True
        for name, bodies in reversed(self.rules.items()):
            if name == self.start or any(name in names_in(body) for body in bodies):
                continue
            loose = sum(map(size, bodies)) <= _MOST_INLINED and any(map(self._loose, bodies))
            if loose or not uses[name] or self._needless(name, uses[name]):
                self._inline(name, distribute=loose or any(len(body) > 1 for body in bodies))
                return True
        return False

    def _loose(self, body: Body) -> bool:
        return (
            not balanced(body, self.brackets)
            or sum(symbol in self.together for symbol in walk(body)) % 2 == 1
        )

    def _needless(self, name: str, uses: int) -> bool:
        bodies, own = self.rules[name], NonTerminal(name)
        if len(bodies) == 1 and size(bodies[0]) == 1:
            return True
        if uses > 1:
            return False
        host, body = next((h, b) for h, options in self.rules.items() for b in options if name in names_in(b))
        hides_recursion = len(body) == 2 and {*body} == {own, NonTerminal(host)} and max(map(len, bodies)) > 1
        short = sum(map(size, bodies)) <= _SHORT and (len(bodies) == 1 or max(map(len, bodies)) == 1)
        return body == (own,) or hides_recursion or short or len(bodies) == 1

    def _inline(self, name: str, distribute: bool) -> None:
        options, own = self.rules.pop(name), NonTerminal(name)
        for host, bodies in self.rules.items():
            edited: list[Body] = []
            for body in bodies:
                if distribute and own in body and list(names_in(body)).count(name) == 1:
                    edited += (substitute(body, name, option) for option in options)
                else:
                    edited += (
                        options_of(substitute(body, name, choice(options)))
                        if name in names_in(body)
                        else [body]
                    )
            self.rules[host] = edited

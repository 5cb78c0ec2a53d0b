"""Random target grammars: steps 2 to 4 of the competition's five."""

import random
from collections import Counter
from itertools import count, islice, product
from string import ascii_lowercase
from typing import NamedTuple, TypeAlias

from gramloom.grammar.analysis import components, reachable
from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule
from gramloom.omphalos.lr1 import conflicting_rules
from gramloom.omphalos.recipes import CORE_RULES

# A head and a body. Terminal t is written ~t, and non-terminal 0 is the start.
NumberedRule: TypeAlias = tuple[int, tuple[int, ...]]

_NONTERMINAL_SHARE = 0.4  # of a body's symbols; the terminals between them keep LR(1) conflicts rare
_TERMINAL_RULE_SHARE = 0.2  # of the rules have no non-terminal, so that derivations end
_REDRAWS = 10  # in a large grammar, a redrawn rule brings about as many conflicts as it removes


class Shape(NamedTuple):
    terminals: int
    nonterminals: int
    rules: int
    longest_body: int


def random_target(shape: Shape, deterministic: bool, skewed: bool, rng: random.Random) -> Grammar | None:
    """A self-embedding grammar of exactly that shape with no useless symbol, or None if this draw fails."""
    builder = _TargetBuilder(shape._replace(rules=shape.rules - (0 if deterministic else CORE_RULES)), rng)
    if not builder.build():
        return None
    rules = builder.rules
    if not deterministic:
        # No left-to-right parser can tell where the middle of an even palindrome is.
        head, (a, b) = rng.randrange(shape.nonterminals), rng.sample(range(-shape.terminals, 0), 2)
        rules += [(head, (a, head, a)), (head, (b, head, b)), (head, (a, a))]
        if len(set(rules)) < len(rules):
            return None
    words = ("".join(letters) for size in count(1) for letters in product(ascii_lowercase, repeat=size))
    names = list(islice(words, shape.terminals))
    spelled = (
        Rule(
            f"N{head}",
            tuple(NonTerminal(f"N{symbol}") if symbol >= 0 else Literal(names[~symbol]) for symbol in body),
            round(rng.lognormvariate(0, 1), 2) + 0.01 if skewed else 1.0,
        )
        for head, body in sorted(rules, key=lambda rule: rule[0])
    )
    return Grammar(tuple(spelled), "N0", "words")


class _TargetBuilder:
    """Draws rules at random, and mends them until they make an LR(1) grammar of the wanted shape."""

    def __init__(self, shape: Shape, rng: random.Random) -> None:
        self.shape, self.rng = shape, rng
        self.heads = range(shape.nonterminals)
        ending = rng.sample(self.heads, min(shape.nonterminals, shape.rules // 2))
        self.rules: list[NumberedRule] = [(head, self.terminal_body()) for head in ending]

    def build(self) -> bool:
        """Add what the grammar lacks and take out what conflicts, until it has every property at once."""
        conflicts = 0
        for _ in range(100 + 5 * self.shape.rules):
            if missing := self.repair(self.rules):
                self.rules.append(missing)
            elif len(self.rules) < self.shape.rules:
                self.rules += [self.random_rule() for _ in range(self.shape.rules - len(self.rules))]
            elif len(self.rules) > self.shape.rules:
                self.drop(list(range(len(self.rules))))
            elif not self.use_every_terminal():
                return False
            elif conflict := conflicting_rules(self.rules):
                conflicts += 1
                if conflicts <= _REDRAWS:
                    self.drop(conflict)
                else:
                    self.delimit(conflict)
            else:
                return True
        return False

    def terminal(self) -> int:
        return ~self.rng.randrange(self.shape.terminals)

    def terminal_body(self) -> tuple[int, ...]:
        longest = self.shape.longest_body
        size = self.rng.randint(1, 3) if longest <= 5 else self.rng.randint(2, longest - 1)
        return tuple(self.terminal() for _ in range(size))

    def mixed_body(self) -> list[int]:
        return [
            self.rng.choice(self.heads) if self.rng.random() < _NONTERMINAL_SHARE else self.terminal()
            for _ in range(self.rng.randint(2, self.shape.longest_body))
        ]

    def random_rule(self) -> NumberedRule:
        body = self.terminal_body() if self.rng.random() < _TERMINAL_RULE_SHARE else self.mixed_body()
        return self.rng.choice(self.heads), tuple(body)

    def repair(self, rules: list[NumberedRule]) -> NumberedRule | None:
        """A rule that mends the first fault: an unproductive symbol, an unreachable one, or no self-embedding."""
        productive: set[int] = set()
        while fresh := {h for h, body in rules if all(s < 0 or s in productive for s in body)} - productive:
            productive |= fresh
        if unproductive := [head for head in self.heads if head not in productive]:
            return self.rng.choice(unproductive), self.terminal_body()
        edges: list[set[int]] = [set() for _ in self.heads]
        for head, symbols in rules:
            edges[head].update(symbol for symbol in symbols if symbol >= 0)
        reached = reachable(edges, 0)
        if unreachable := [head for head in self.heads if head not in reached]:
            body = self.mixed_body()
            body[self.rng.randrange(len(body))] = self.rng.choice(unreachable)
            return self.rng.choice(sorted(reached)), tuple(body)
        if not _self_embedding(rules, components(edges)):
            head = self.rng.choice(self.heads)
            return head, (self.terminal(), head, self.terminal())
        return None

    def drop(self, choices: list[int]) -> None:
        """Take out one of these rules, and if possible one that leaves nothing to repair."""
        self.rng.shuffle(choices)
        harmless = (at for at in choices if not self.repair(self.rules[:at] + self.rules[at + 1 :]))
        del self.rules[next(harmless, choices[0])]

    def delimit(self, conflict: list[int]) -> None:
        """Make a conflicting rule start and end with terminals, which tell a parser where it is."""
        number = conflict[0] if self.rng.random() < 0.7 else self.rng.choice(conflict)
        head, body = self.rules[number]
        body = (self.terminal(), *body) if body[0] >= 0 else body
        self.rules[number] = head, (*body[: self.shape.longest_body - 1], self.terminal())

    def use_every_terminal(self) -> bool:
        """Put each unused terminal in the place of a repeated one."""
        uses = Counter(symbol for _, body in self.rules for symbol in body if symbol < 0)
        unused = [symbol for symbol in range(-self.shape.terminals, 0) if symbol not in uses]
        places = [(n, at) for n, (_, body) in enumerate(self.rules) for at, s in enumerate(body) if s < 0]
        shuffled = self.rng.sample(places, len(places)) if unused else []
        for number, at in shuffled:
            head, body = self.rules[number]
            if unused and uses[body[at]] > 1:
                uses[body[at]] -= 1
                self.rules[number] = head, (*body[:at], unused.pop(), *body[at + 1 :])
        return not unused


def _self_embedding(rules: list[NumberedRule], parts: list[int]) -> bool:
    """Whether some A derives u A v with neither u nor v empty. No rule here is empty."""
    loops = [
        (parts[head], at > 0, at < len(body) - 1)
        for head, body in rules
        for at, symbol in enumerate(body)
        if symbol >= 0 and parts[symbol] == parts[head]
    ]
    return bool({part for part, left, _ in loops if left} & {part for part, _, right in loops if right})

"""What it costs to write a grammar's rules down, in nats."""

import math
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import FlatGrammar
from gramloom.induction.rules import FIRST_TERMINAL
from gramloom.runtime.jit import jit

# A body is a run of choices between a terminal, a non-terminal and the end.
TERMINAL_NATS, NONTERMINAL_NATS, END_NATS = -math.log(0.55), -math.log(0.25), -math.log(0.2)
_TANGLE = 10.0  # for a rule whose brackets do not match
_KNOT = 4.0  # for a non-terminal in a recursion that is neither a list nor enclosed
_REUSE = 1.0  # more for each further use of a non-terminal


class Prior(NamedTuple):
    """Any grammar may lie behind a formal language. One that people `designed` is mostly sequences, options and lists.

    `nesting` has, for each terminal, 1 if it opens a bracket and -1 if it closes one. `terminal` is what one costs,
    and all other costs are times `scale`.
    """

    terminals: int
    designed: bool
    lengths_given: bool
    nesting: np.ndarray
    terminal: float
    scale: float

    @classmethod
    def formal(cls, terminals: int) -> "Prior":
        return cls(terminals, False, True, np.zeros(0, np.int64), TERMINAL_NATS + math.log(terminals), 1.0)


@jit
def symbol_nats(terminals: int, nonterminals: int) -> tuple[float, float]:
    """What a terminal and a non-terminal cost in a body."""
    return TERMINAL_NATS + math.log(terminals), NONTERMINAL_NATS + math.log(nonterminals)


@jit
def rule_nats(grammar: FlatGrammar, prior: Prior) -> float:
    used = 0
    for head in range(len(grammar.head_starts) - 1):
        used += grammar.head_starts[head + 1] > grammar.head_starts[head]
    terminal, nonterminal = symbol_nats(prior.terminals, max(used, 1))
    if prior.designed:
        return prior.scale * _designed_nats(
            grammar, prior, prior.terminal / prior.scale, nonterminal + _REUSE
        )
    nats = used * END_NATS + len(grammar.heads) * (END_NATS - terminal)
    for symbol in grammar.symbols:
        nats += nonterminal if symbol >= 0 else terminal
    return nats


@jit
def _designed_nats(grammar: FlatGrammar, prior: Prior, terminal: float, nonterminal: float) -> float:
    """As in EBNF, a non-terminal's first use and a list's own recursion need no name, and `?` is no alternative."""
    named, nats = np.zeros(len(grammar.head_starts), np.int64), 0.0
    named[0] = 1
    for rule in range(len(grammar.heads)):
        first, last = grammar.rule_starts[rule], grammar.rule_starts[rule + 1] - 2
        depth, tangled = 0, False
        for dot in range(first, last + 1):
            symbol = grammar.symbols[dot]
            if symbol < 0:
                nats += terminal
                depth += prior.nesting[~symbol - FIRST_TERMINAL]
                tangled |= depth < 0
            elif symbol == grammar.heads[rule] and not first < dot < last:
                nats += NONTERMINAL_NATS
            else:
                nats += nonterminal if named[symbol] else NONTERMINAL_NATS
                named[symbol] = 1
        nats += END_NATS * (first <= last) + _TANGLE * (tangled or depth != 0)
    return nats + _KNOT * knots(grammar)


@jit
def knots(grammar: FlatGrammar) -> int:
    """About how many non-terminals lead back to themselves through others, with no terminals on both sides."""
    links, size = np.zeros(2 * len(grammar.symbols), np.int64), 0
    for rule in range(len(grammar.heads)):
        kept = -1  # the links before the rule's first terminal
        for symbol in grammar.symbols[grammar.rule_starts[rule] : grammar.rule_starts[rule + 1] - 1]:
            if symbol < 0:
                size = kept = size if kept < 0 else kept
            elif symbol != grammar.heads[rule]:
                links[size], links[size + 1] = grammar.heads[rule], symbol
                size += 2
    # Those with no link in or none out are dropped, until all that are left have both.
    sides, left, before = np.zeros(len(grammar.head_starts), np.int64), 0, -1
    while left != before:
        found = np.zeros(len(sides), np.int64)
        for at in range(0, size, 2):
            if before < 0 or sides[links[at]] & sides[links[at + 1]] == 3:
                found[links[at]] |= 1
                found[links[at + 1]] |= 2
        sides, left, before = found, 0, left
        for both in sides:
            left += both == 3
    return left

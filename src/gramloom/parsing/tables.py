"""What the chart parser works out about a grammar before it sees a text."""

import math
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import FIRST_CLASS, STOP, FlatGrammar
from gramloom.parsing.semirings import BEST, COUNT, NOTHING, TOTAL, plus, times
from gramloom.runtime.jit import jit, jit_inline

# Look-ahead sets are 256 bits whatever the alphabet. Tokens that share a bit only weaken the filter.
SET_WORDS = 4
END = -2  # the token after the last
ANY = -1  # a token that matches every terminal and the end
_TOKEN_BITS = 64 * SET_WORDS - 2
_MAX_ROUNDS = 100_000  # sums over a cycle converge slowly where its weight is near 1


class Tables(NamedTuple):
    symbols: np.ndarray  # the grammar's, and two more dots for the item that waits for the start symbol
    rule_at: np.ndarray  # the rule of each dot
    viable: np.ndarray  # for each dot, the tokens that may come next
    first: np.ndarray  # for each non-terminal, the tokens that may begin it
    nullable: np.ndarray
    order: np.ndarray  # non-terminals, each after those that can span the same text below it
    rank: np.ndarray  # each non-terminal's place in `order`
    cyclic: np.ndarray  # true where a non-terminal has infinitely many derivations of whatever it derives
    passable: int  # the parser may pass over a token whose code is below this


class Weights(NamedTuple):
    semiring: int
    rules: np.ndarray  # a rule of weight NOTHING is switched off
    empty: np.ndarray  # for each non-terminal, the weight of deriving the empty string
    empty_rule: np.ndarray  # under BEST, the rule that does so


@jit
def token_bit(token: int) -> tuple[int, np.uint64]:
    """The word and the mask that stand for `token` in a look-ahead set."""
    bit = token + 2 if token < 0 else token % _TOKEN_BITS + 2
    return bit >> 6, np.uint64(1) << np.uint64(bit & 63)


@jit_inline
def _unite(sets: np.ndarray, target: int, others: np.ndarray, source: int) -> bool:
    grew = False
    for word in range(SET_WORDS):
        grew |= (others[source, word] & ~sets[target, word]) != 0
        sets[target, word] |= others[source, word]
    return grew


@jit
def build_tables(grammar: FlatGrammar) -> Tables:
    dots = len(grammar.symbols)
    symbols = np.full(dots + 2, STOP, np.int32)
    rule_at = np.zeros(dots + 2, np.int32)
    for rule in range(len(grammar.heads)):
        for dot in range(grammar.rule_starts[rule], grammar.rule_starts[rule + 1]):
            symbols[dot], rule_at[dot] = grammar.symbols[dot], rule
    nullable = _nullable(grammar)
    viable, first = _look_ahead(grammar, nullable)
    order, rank, cyclic = _same_span_order(grammar, nullable)
    return Tables(symbols, rule_at, viable, first, nullable, order, rank, cyclic, 0)


@jit
def _nullable(grammar: FlatGrammar) -> np.ndarray:
    symbols, heads = grammar.symbols, grammar.heads
    nullable = np.zeros(len(grammar.head_starts) - 1, np.bool_)
    grew = True
    while grew:
        grew = False
        for rule in range(len(heads) - 1, -1, -1):
            dot = grammar.rule_starts[rule]
            while symbols[dot] >= 0 and nullable[symbols[dot]]:
                dot += 1
            if symbols[dot] == STOP and not nullable[heads[rule]]:
                nullable[heads[rule]] = grew = True
    return nullable


@jit
def _terminal_sets(grammar: FlatGrammar) -> np.ndarray:
    """For each dot before a terminal, the tokens that it matches."""
    sets = np.zeros((len(grammar.symbols) + 2, SET_WORDS), np.uint64)
    for dot in range(len(grammar.symbols)):
        code = ~grammar.symbols[dot]
        if 0 <= code < FIRST_CLASS:
            word, mask = token_bit(code)
            sets[dot, word] |= mask
        elif FIRST_CLASS <= code < ~STOP:
            number = code - FIRST_CLASS
            for span in range(grammar.class_starts[number], grammar.class_starts[number + 1]):
                low, high = grammar.ranges[span, 0], grammar.ranges[span, 1]
                for token in range(low, min(high + 1, low + _TOKEN_BITS)):
                    word, mask = token_bit(token)
                    sets[dot, word] |= mask
        sets[dot, 0] |= token_bit(ANY)[1]
    return sets


@jit
def _look_ahead(grammar: FlatGrammar, nullable: np.ndarray) -> tuple:
    symbols, heads = grammar.symbols, grammar.heads
    viable = _terminal_sets(grammar)
    first = np.zeros((len(nullable), SET_WORDS), np.uint64)
    follow = np.zeros((len(nullable), SET_WORDS), np.uint64)
    at_end = token_bit(END)[1] | token_bit(ANY)[1]
    viable[len(symbols) + 1, 0] = at_end
    for head in range(len(nullable)):
        follow[head, 0] = at_end  # any non-terminal may be asked for as the start
    for following in (False, True):
        grew, backwards = True, not following
        while grew:
            grew = False
            for step in range(len(heads)):
                rule = len(heads) - 1 - step if backwards else step
                begin, stop = grammar.rule_starts[rule], grammar.rule_starts[rule + 1] - 1
                if following:
                    _unite(viable, stop, follow, heads[rule])
                for dot in range(stop - 1, begin - 1, -1):
                    if symbols[dot] >= 0:
                        _unite(viable, dot, first, symbols[dot])
                        if nullable[symbols[dot]]:
                            _unite(viable, dot, viable, dot + 1)
                        if following:
                            grew |= _unite(follow, symbols[dot], viable, dot + 1)
                if not following:
                    grew |= _unite(first, heads[rule], viable, begin)
            backwards = not backwards  # sweeping both ways settles long chains in a few rounds
    return viable, first


@jit
def _same_span_children(grammar: FlatGrammar, nullable: np.ndarray) -> np.ndarray:
    """Marks the dots before a non-terminal whose siblings can all be empty."""
    symbols = grammar.symbols
    alone = np.zeros(len(symbols), np.bool_)
    for rule in range(len(grammar.heads)):
        begin, stop = grammar.rule_starts[rule], grammar.rule_starts[rule + 1] - 1
        solid = 0
        for dot in range(begin, stop):
            solid += symbols[dot] < 0 or not nullable[symbols[dot]]
        for dot in range(begin, stop):
            alone[dot] = symbols[dot] >= 0 and solid == (0 if nullable[symbols[dot]] else 1)
    return alone


@jit
def _same_span_order(grammar: FlatGrammar, nullable: np.ndarray) -> tuple:
    """Tarjan's strongly connected components, children first, with explicit stacks."""
    count, alone = len(nullable), _same_span_children(grammar, nullable)
    order, rank = np.zeros(count, np.int32), np.full(count, -1, np.int32)
    cyclic = np.zeros(count, np.bool_)
    entered, low = np.zeros(count, np.int32), np.zeros(count, np.int32)
    next_dot, path, waiting = np.zeros(count, np.int32), np.zeros(count, np.int32), np.zeros(count, np.int32)
    clock = placed = held = 0
    for root in range(count):
        path[0], depth = root, 0 if entered[root] else 1
        while depth:
            node = path[depth - 1]
            if not entered[node]:
                clock += 1
                entered[node] = low[node] = clock
                next_dot[node] = grammar.rule_starts[grammar.head_starts[node]]
                waiting[held] = node
                held += 1
            dot = next_dot[node]
            if dot == grammar.rule_starts[grammar.head_starts[node + 1]]:
                depth -= 1
                while low[node] == entered[node] and rank[node] < 0:
                    held -= 1
                    order[placed], rank[waiting[held]] = waiting[held], placed
                    placed += 1
                continue
            child = grammar.symbols[dot]
            if alone[dot] and not entered[child]:
                path[depth] = child
                depth += 1
                continue
            if alone[dot] and rank[child] < 0:
                low[node] = min(low[node], low[child])
                cyclic[node] = True
            next_dot[node] += 1
    return order, rank, cyclic


@jit
def empty_weight(grammar: FlatGrammar, weights: Weights, rule: int) -> float:
    """The weight with which `rule` derives the empty string."""
    value = weights.rules[rule]
    for dot in range(grammar.rule_starts[rule], grammar.rule_starts[rule + 1] - 1):
        symbol = grammar.symbols[dot]
        if symbol < 0 or value == NOTHING or weights.empty[symbol] == NOTHING:
            return NOTHING
        value = times(weights.semiring, value, weights.empty[symbol])
    return value


@jit
def weigh(grammar: FlatGrammar, tables: Tables, rules: np.ndarray, semiring: int) -> Weights:
    """Complete the rules' weights with those of empty derivations, which the chart never builds."""
    empty = np.full(len(tables.order), NOTHING)
    weights = Weights(semiring, rules, empty, np.zeros(len(empty), np.int32))
    for _ in range(_MAX_ROUNDS):
        settled = True
        for head in tables.order:
            if not tables.nullable[head]:
                continue
            total = empty[head] if semiring == BEST else NOTHING
            for rule in range(grammar.head_starts[head], grammar.head_starts[head + 1]):
                value = empty_weight(grammar, weights, rule)
                if value > total:
                    weights.empty_rule[head] = rule
                total = plus(semiring, total, value)
            if tables.cyclic[head]:
                total = total if semiring <= TOTAL else math.inf if semiring == COUNT else 0.0
                settled &= total <= empty[head] + 1e-14
            empty[head] = total
        if settled:
            break
    return weights

"""The learner's grammars. A rule is a string, its head and then its body, so that moves are string edits."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import TypeAlias

import numpy as np

from gramloom.grammar.flat import code_points, from_code_points

# Each rule, and how often the examples use it.
Rules: TypeAlias = dict[str, float]


class StateRules(dict[str, float]):
    """The rules of an automaton that is shown as it is, with its counts as its weights."""


# Non-terminal n is chr(n), and token t is chr(FIRST_TERMINAL + t). Kernels see the same numbers, as *cells*.
START = "\0"
MAX_NONTERMINALS = 0x8000
RULE_END = 0xFFFF
FIRST_TERMINAL = 0x10000
MAX_TERMINALS = 0x100000

_END = chr(RULE_END)


def is_terminal(symbol: str) -> bool:
    return symbol > _END


def nonterminals_in(body: str) -> Iterator[tuple[int, str]]:
    return ((place, symbol) for place, symbol in enumerate(body) if symbol < _END)


def nonterminals_of(rules: Iterable[str]) -> set[str]:
    return {symbol for symbol in set("".join(rules)) if symbol < _END}


def bodies_by_head(rules: Iterable[str]) -> dict[str, list[str]]:
    bodies = defaultdict(list)
    for rule in rules:
        bodies[rule[0]].append(rule[1:])
    return dict(bodies)


def fresh_nonterminals(rules: Iterable[str]) -> Iterator[str]:
    used = {rule[0] for rule in rules}
    return (symbol for symbol in map(chr, range(1, MAX_NONTERMINALS)) if symbol not in used)


def summed(pairs: Iterable[tuple[str, float]]) -> Rules:
    rules: Rules = {}
    for rule, count in pairs:
        rules[rule] = rules.get(rule, 0.0) + count
    return rules


def joined(rules: Iterable[str]) -> str:
    return _END.join([*rules, ""])


def to_cells(rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    return code_points(joined(rules)), np.fromiter(rules.values(), np.float64, len(rules))


def split_cells(cells: np.ndarray) -> list[str]:
    return from_code_points(cells).split(_END)[:-1]


def spelled_out(rules: Rules, strings: Iterable[str]) -> Rules:
    """The language of `rules`, with exactly these strings added."""
    added = dict.fromkeys((START + string for string in strings), 1.0)
    if not added or not any(START in rule[1:] for rule in rules):
        return rules | added
    inner = next(fresh_nonterminals(rules))  # below a recursive start, the strings would combine
    roots = sum(count * ((rule[0] == START) - rule.count(START, 1)) for rule, count in rules.items())
    return (
        {START + inner: roots} | {rule.replace(START, inner): count for rule, count in rules.items()} | added
    )


def shortest_first(strings: Iterable[str]) -> list[str]:
    """Distinct, and in one order however they came."""
    return sorted(set(strings), key=lambda string: (len(string), string))


def common_prefix(strings: Collection[str]) -> str:
    first, last = min(strings, default=""), max(strings, default="")
    for at, symbol in enumerate(first):
        if symbol != last[at]:
            return first[:at]
    return first

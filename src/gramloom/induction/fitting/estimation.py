"""Expectation maximisation for a probabilistic grammar (Baker 1979; Lari and Young 1990)."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gramloom.grammar.analysis import checked
from gramloom.grammar.model import Grammar
from gramloom.grammar.plain import PlainGrammar
from gramloom.parsing.inside_outside import InsideOutside
from gramloom.runtime.parallel.threads import Threads

_TOLERANCE = 1e-7  # of the examples' whole cost; a round that gains less is the last
_UNIFORM_SHARE = 1e-3  # of the starting weights, so that an alternative of weight 0 can recover
_PROPER = 0.995  # the iteration below starts at .999, and is slow to rise from there on long chains
_TERMINATION_ROUNDS = 1_000
_RENORMALISATIONS = 20


class Estimate(NamedTuple):
    """`uses` are the expected uses of each non-terminal's alternatives, and `logs` the texts' log probabilities."""

    grammar: Grammar
    uses: dict[str, np.ndarray]
    logs: np.ndarray
    nats: float  # the cost of the texts that parse


def estimate(
    grammar: Grammar,
    counts: Mapping[str, int],
    smoothing: float,
    threads: Threads,
    rounds: int,
    step_limit: int,
    check: Callable[[], None],
) -> Estimate:
    """Fit the alternatives' weights. Groups and repetitions keep their fixed odds. `check` runs before each round."""
    parser = InsideOutside(grammar, counts, step_limit)
    plain, repeats = parser.plain, np.fromiter(counts.values(), float, len(counts))
    heads = np.array([rule.head for rule in plain.rules])
    free, given = heads < plain.named, np.array(plain.probabilities)
    probabilities = np.where(free, _shares(heads, given + _UNIFORM_SHARE / np.bincount(heads)[heads]), given)
    before, earlier = np.inf, None
    for _ in range(rounds):
        check()
        logs, uses = parser.expectation(probabilities, repeats, threads)
        nats = -float(repeats @ np.where(logs > -np.inf, logs, 0.0))
        reached = free & (np.bincount(heads, uses)[heads] > 0)
        probabilities = np.where(reached, _shares(heads, np.maximum(uses, max(smoothing, 1e-100))), given)
        if abs(before - nats) <= _TOLERANCE * nats or (earlier is not None and np.allclose(uses, earlier)):
            break
        before, earlier = nats, uses
    starts = np.searchsorted(heads, np.arange(plain.named + 1))
    by_head = dict(zip(plain.names[: plain.named], np.split(uses, starts[1:])))
    return Estimate(_with_weights(grammar, probabilities), by_head, logs, nats)


def is_proper(grammar: Grammar) -> bool:
    """Whether its derivations end with probability 1, so that the sentences' probabilities sum to 1."""
    plain = checked(grammar)
    return bool(_termination(plain, np.array(plain.probabilities))[0][0] > _PROPER)


def renormalised(grammar: Grammar) -> Grammar:
    """The grammar given that its derivations end (Chi 1999), as far as its groups and repetitions allow."""
    plain = checked(grammar)
    heads, probabilities = np.array([rule.head for rule in plain.rules]), np.array(plain.probabilities)
    for _ in range(_RENORMALISATIONS):
        ending, by_rule = _termination(plain, probabilities)
        if ending[0] > _PROPER:
            break
        probabilities = np.where(heads < plain.named, _shares(heads, by_rule), probabilities)
    return _with_weights(grammar, probabilities)


def _termination(plain: PlainGrammar, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability that a derivation from each non-terminal ends, and each rule's part in that."""
    calls = [(n, s) for n, rule in enumerate(plain.rules) for s in rule.body if isinstance(s, int)]
    callers, callees = np.array(calls, np.int64).reshape(-1, 2).T
    heads = np.array([rule.head for rule in plain.rules])
    ending = np.full(len(plain.names), 0.999)  # from any start below 1, this finds the least fixed point
    for _ in range(_TERMINATION_ROUNDS):
        by_rule = probabilities * np.exp(np.bincount(callers, np.log(ending)[callees], len(heads))) + 1e-300
        before, ending = ending, np.minimum(np.bincount(heads, by_rule), 1.0)
        if np.abs(ending - before).max() < 1e-9:
            break
    return ending, by_rule


def _shares(heads: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values / np.bincount(heads, values)[heads]


def _with_weights(grammar: Grammar, probabilities: np.ndarray) -> Grammar:
    """The plain form has the grammar's own rules first, by head."""
    weights = iter(probabilities.tolist())
    by_head = {head: iter([next(weights) for _ in rules]) for head, rules in grammar.alternatives.items()}
    return replace(grammar, rules=tuple(replace(r, weight=next(by_head[r.head])) for r in grammar.rules))

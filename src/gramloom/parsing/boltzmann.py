"""Weights and lengths that give varied sentences where a grammar's own weights do not settle them.

With equal weights, a branching process either dies out at once or never ends. So each recursion is tuned to be
nearly critical, as in Boltzmann sampling, and a sentence's length is drawn before the sentence.
"""

import numpy as np

from gramloom.grammar.analysis import children, components
from gramloom.grammar.model import Grammar, Repeat, walk
from gramloom.grammar.plain import PlainGrammar

SPREAD = 120  # sentences have up to this many tokens more than the shortest
_SHORT = 20  # with nesting, a length is as likely as 1 / (this + its excess)
_TEMPER = 1 / 3  # without, as this power of its probability, which gives a repetition four or five items
_TICKETS = 10_000  # shared out among the lengths
_GROWTH = 0.9  # how many nodes of a recursion each generation has for one of the last
_LOG_FACTORS = -5.0, 2.0  # the range of the factor for each recursive child of a rule
_BISECTIONS, _GENERATIONS = 10, 40  # these find the factor to 1%, and let the growth rate settle


def _recursions(plain: PlainGrammar) -> tuple[np.ndarray, list[tuple[int, int]], np.ndarray]:
    """Each non-terminal's component, each recursive call as a rule and a callee, and which components nest."""
    parts = np.array(components(children(plain)))
    calls, nests = [], np.zeros(len(parts), bool)
    for number, (head, body, *_) in enumerate(plain.rules):
        for at, symbol in enumerate(body):
            if isinstance(symbol, int) and parts[symbol] == parts[head]:
                calls.append((number, symbol))
                nests[parts[head]] |= symbol != head or 0 < at < len(body) - 1 or body.count(head) > 1
    return parts, calls, nests


def weights_leave_size_open(grammar: Grammar, plain: PlainGrammar) -> bool:
    """Whether rules nest, and some sizes are chosen by an option or a repetition, which has no weight."""
    symbols = (symbol for rule in grammar.rules for symbol in walk(rule.body))
    repeats = any(isinstance(symbol, Repeat) and symbol.least != symbol.most for symbol in symbols)
    return repeats and bool(_recursions(plain)[2].any())


def tuned_weights(plain: PlainGrammar) -> np.ndarray | None:
    """Each rule's probability, or None if the only recursions are plain lists."""
    parts, calls, nests = _recursions(plain)
    heads = np.array([rule.head for rule in plain.rules])
    if not nests.any():
        return None
    callers, callees = np.array(calls).T
    arity = np.bincount(callers, minlength=len(heads)) * nests[parts[heads]]
    low, high = (np.full(len(parts), bound) for bound in _LOG_FACTORS)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        weights = np.array(plain.probabilities) * np.exp(np.clip(middle[parts[heads]] * arity, -50, 50))
        weights /= np.bincount(heads, weights)[heads]
        sizes = np.ones(len(parts))
        for _ in range(_GENERATIONS):
            sizes = np.bincount(heads[callers], weights[callers] * sizes[callees], len(parts)) / _GROWTH
        grows = np.bincount(parts, sizes, len(parts)) > np.bincount(parts, minlength=len(parts))
        low, high = np.where(grows, low, middle), np.where(grows, middle, high)
    return weights


def length_tickets(probabilities: np.ndarray, nested: bool) -> np.ndarray:
    """Lengths, each as often as it should be drawn, given the probability that a sentence has each length."""
    lengths = np.flatnonzero((probabilities > 0) & (probabilities < np.inf))
    if not len(lengths):
        return lengths
    shares = 1 / (lengths - lengths[0] + _SHORT) if nested else probabilities[lengths] ** _TEMPER
    return np.repeat(lengths, np.rint(_TICKETS * shares / shares.sum()).astype(np.int64))

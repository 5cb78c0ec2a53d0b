"""Tokens that keep the same company, such as nouns. A large vocabulary is learned as its few classes first.

The classes are those of the likeliest model in which each token's class depends on the one before it.
"""

import math

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.induction.rules import FIRST_TERMINAL
from gramloom.runtime.jit import jit, jit_inline

MOST_CLASSES = 120
_PRIOR = 0.1  # few classes may follow any one class
_SWEEPS = 20


def word_classes(strings: Batch, terminals: int) -> np.ndarray:
    """A class for each terminal, numbered from 0."""
    tokens = np.insert(strings.codes.astype(np.int64) - FIRST_TERMINAL, strings.starts, terminals)
    pairs, counts = np.unique(tokens[:-1] * (terminals + 1) + tokens[1:], return_counts=True)
    left, right = np.divmod(pairs, terminals + 1)
    # Each pair is listed under both of its tokens: the other token, which side that is on, and how often.
    owners = np.concatenate([left, right])
    links = np.stack(
        [np.concatenate([right, left]), np.repeat([1, 0], len(pairs)), np.tile(counts, 2)], axis=1
    )
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(terminals + 2))
    uses = np.bincount(tokens, minlength=terminals + 1)
    classes = _exchange(links[order], starts, uses, np.argsort(-uses[:terminals], kind="stable"))
    return np.unique(classes[:terminals], return_inverse=True)[1]


@jit_inline
def _rise(count: float, added: float) -> float:
    return math.lgamma(count + added) - math.lgamma(count)


@jit
def _exchange(links: np.ndarray, starts: np.ndarray, uses: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Move each token in turn to its best class, or to a new one. Class 0 is the string's edge.

    The frequent tokens start in classes of their own, since classes join up far more easily than they part.
    The rest start together, and move first.
    """
    size = MOST_CLASSES + 2
    classes: np.ndarray = np.ones(len(uses), np.int64)
    classes[len(uses) - 1] = 0
    for place in range(min(len(order), MOST_CLASSES)):
        classes[order[place]] = place + 2
    follows, totals, members = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for token in range(len(uses)):
        totals[classes[token]] += uses[token]
        members[classes[token]] += 1
        for link in range(starts[token], starts[token + 1]):
            follows[classes[token], classes[links[link, 0]]] += links[link, 1] * links[link, 2]
    beside, met = np.zeros((2, size)), np.zeros(size, np.int64)

    def shift(token: int, target: int, kinds: int, doubled: float, sign: float) -> None:
        for other in met[:kinds]:
            follows[other, target] += sign * beside[0, other]
            follows[target, other] += sign * beside[1, other]
        follows[target, target] += sign * doubled
        totals[target] += sign * uses[token]
        members[target] += sign

    for sweep in range(_SWEEPS):
        moved = sweep < 3
        for token in order[MOST_CLASSES if sweep < 3 else 0 :]:
            kinds, doubled = 0, 0.0
            for link in range(starts[token], starts[token + 1]):
                other = classes[links[link, 0]]
                if links[link, 0] == token:
                    doubled += links[link, 1] * links[link, 2]
                    continue
                if beside[0, other] + beside[1, other] == 0:
                    met[kinds] = other
                    kinds += 1
                beside[links[link, 1], other] += links[link, 2]
            shift(token, classes[token], kinds, doubled, -1.0)
            best, most, tried_new = classes[token], -math.inf, False
            for target in range(1, size):
                if members[target] == 0 and tried_new:
                    continue
                tried_new |= members[target] == 0
                # The chance of the class, of the token within it, and of the steps to and from it.
                gain = math.log(members[target] + 1) - _rise(totals[target] + size * _PRIOR, uses[token])
                gain += math.lgamma(uses[token] + 1)
                gain -= math.lgamma(totals[target] + uses[token] + members[target] + 1) - math.lgamma(
                    members[target] + 1
                )
                if members[target]:
                    gain += math.lgamma(totals[target] + members[target]) - math.lgamma(members[target])
                gain += _rise(
                    follows[target, target] + _PRIOR, doubled + beside[0, target] + beside[1, target]
                )
                for other in met[:kinds]:
                    if other != target and beside[0, other]:
                        gain += _rise(follows[other, target] + _PRIOR, beside[0, other])
                    if other != target and beside[1, other]:
                        gain += _rise(follows[target, other] + _PRIOR, beside[1, other])
                if gain > most:
                    best, most = target, gain
            shift(token, best, kinds, doubled, 1.0)
            moved |= best != classes[token]
            classes[token] = best
            for other in met[:kinds]:
                beside[0, other] = beside[1, other] = 0.0
        if not moved:
            break
    return classes

"""State merging from positives alone, after ALERGIA (Carrasco and Oncina 1994), with Bayes factors as its test.

The blue node that most strings reach is merged into the red state whose future is most surely the same.
"""

import math

import numpy as np

from gramloom.induction.automata.prefix_tree import NONE, PrefixTree, table_of
from gramloom.runtime.jit import jit, jit_bare, widen

_CONCENTRATION = (
    1.0  # of the Dirichlet prior on what follows a state, in all; small, as most states allow little
)
_MOST_CONCENTRATION = 100.0
_VETO = 6.0  # nats against at one pair of nodes, which no agreement elsewhere outweighs
_VETOED = -1e6
_DOUBT = 3.0  # nats against in all, below which a new state does not pay
_PAIRS = 300  # compared for one merge, from the top; deeper nodes have too few strings to add much


def alergia(tree: PrefixTree, most_states: int) -> np.ndarray:
    """A deterministic automaton, as a table of targets by state and symbol. This uses up the tree."""
    children, counts, _ = tree
    return table_of(children, _run(children, counts, _priors(children, counts), most_states))


def _priors(children: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A Dirichlet prior on what follows each symbol, by the method of moments, and a last one that knows nothing.

    It is sharp where a prefix settles what comes next, so that there one disagreement keeps two states apart.
    """
    symbols = children.shape[1]
    priors = np.full((symbols + 1, symbols + 1), _CONCENTRATION / (symbols + 1))
    for symbol in range(symbols):
        rows = counts[children[children[:, symbol] != NONE, symbol]].astype(float)
        totals = rows.sum(axis=1)
        mean = priors[symbol] + np.einsum("n,nc->c", 1 / totals, rows)
        mean /= mean.sum()
        rows, totals, chance = rows[totals > 1], totals[totals > 1], mean @ mean
        alike = (((rows * (rows - 1)).sum(axis=1) / (totals * (totals - 1))).sum() + (1 + chance) / 2) / (
            len(rows) + 1
        )
        priors[symbol] = mean * (1 - alike) / max(alike - chance, (1 - alike) / _MOST_CONCENTRATION)
    return priors


@jit_bare
def _bayes_factor(counts: np.ndarray, first: int, second: int, priors: np.ndarray, symbol: int) -> float:
    """The nats in favour of one distribution behind both rows of counts."""
    nats = one = other = weight = 0.0
    for column in range(counts.shape[1]):
        left, right, prior = counts[first, column], counts[second, column], priors[symbol, column]
        one, other, weight = one + left, other + right, weight + prior
        if left and right:
            nats += math.lgamma(left + right + prior) + math.lgamma(prior)
            nats -= math.lgamma(left + prior) + math.lgamma(right + prior)
    nats += math.lgamma(one + weight) + math.lgamma(other + weight)
    return nats - math.lgamma(one + other + weight) - math.lgamma(weight)


@jit_bare
def _evidence(
    children: np.ndarray, counts: np.ndarray, priors: np.ndarray, red: int, blue: int, pairs: np.ndarray
) -> float:
    pairs[0, 0], pairs[0, 1], pairs[0, 2] = red, blue, children.shape[1]
    visited, queued, total = 0, 1, 0.0
    while visited < min(queued, _PAIRS):
        kept, gone = pairs[visited, 0], pairs[visited, 1]
        nats = _bayes_factor(counts, kept, gone, priors, pairs[visited, 2])
        visited += 1
        if nats < -_VETO:
            return nats + _VETOED / visited  # where a merge is forced, a later veto is better
        total += nats
        for symbol in range(children.shape[1]):
            if children[kept, symbol] != NONE and children[gone, symbol] != NONE:
                pairs[queued, 0], pairs[queued, 1] = children[kept, symbol], children[gone, symbol]
                pairs[queued, 2], queued = symbol, queued + 1
    return total


@jit
def _run(children: np.ndarray, counts: np.ndarray, priors: np.ndarray, most_states: int) -> np.ndarray:
    """Merge in place, and return the red nodes. A row of `counts` has each symbol's, and then the end's."""
    symbols, pairs = children.shape[1], np.empty((len(children), 3), np.int64)
    reds, is_red, count = np.zeros(most_states, np.int64), np.zeros(len(children), np.bool_), 1
    is_red[0] = True
    while True:
        parent, last, most = 0, 0, 0.0
        for red in reds[:count]:
            for symbol in range(symbols):
                if counts[red, symbol] > most and not is_red[children[red, symbol]]:
                    parent, last, most = red, symbol, counts[red, symbol]
        if not most:
            return reds[:count]
        blue, best, chosen = widen(children[parent, last]), -math.inf, 0
        for red in reds[:count]:
            evidence = _evidence(children, counts, priors, red, blue, pairs)
            if evidence > best:
                best, chosen = evidence, red
        if best < -_DOUBT and count < most_states:
            reds[count], is_red[blue] = blue, True
            count += 1
            continue
        children[parent, last], pairs[0, 0], pairs[0, 1], queued = chosen, chosen, blue, 1
        while queued:
            queued -= 1
            kept, gone = pairs[queued, 0], pairs[queued, 1]
            for column in range(symbols + 1):
                counts[kept, column] += counts[gone, column]
            for symbol in range(symbols):
                if children[kept, symbol] == NONE:
                    children[kept, symbol] = children[gone, symbol]
                elif children[gone, symbol] != NONE:
                    pairs[queued, 0], pairs[queued, 1] = children[kept, symbol], children[gone, symbol]
                    queued += 1

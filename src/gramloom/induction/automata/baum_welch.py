"""Weighted automata, and the forward-backward algorithm (Baum et al. 1970)."""

import math
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.runtime.jit import jit_sums

_BEAM = 1e-4  # a state with less of a prefix's probability is not followed, which makes sparse automata quick


class Automaton(NamedTuple):
    """Probabilities or counts. State 0 is the start."""

    moves: np.ndarray  # by symbol, state and target; float32
    stops: np.ndarray  # by state

    @property
    def visits(self) -> np.ndarray:
        return self.moves.sum(axis=(0, 2)) + self.stops

    def normalised(self) -> "Automaton":
        totals = np.maximum(self.visits, np.float32(1e-20))
        return Automaton(self.moves / totals[:, None], self.stops / totals)

    def log_totals(self, longest: int) -> np.ndarray:
        """For each length up to `longest`, the logarithm of the weight of all its strings."""
        step, shares = self.moves.sum(axis=0, dtype=float), np.eye(1, len(self.stops))[0]
        logs, scale = np.zeros(longest + 1), 0.0
        for length in range(longest + 1):
            logs[length] = scale + math.log(shares @ self.stops + 1e-300)
            shares = np.einsum("s,st->t", shares, step)
            total = shares.sum() + 1e-300
            shares, scale = shares / total, scale + math.log(total)
        return logs

    def among(self, states: np.ndarray) -> "Automaton":
        return Automaton(np.ascontiguousarray(self.moves[:, states][:, :, states]), self.stops[states])


class Expectation(NamedTuple):
    uses: Automaton
    logs: np.ndarray  # each string's log probability


@jit_sums
def forward_backward(
    automaton: Automaton, strings: Batch, chosen: np.ndarray, counts: np.ndarray, backward: bool
) -> Expectation:
    """Over the strings at the positions `chosen`, which occur `counts` times. Uses are found only with `backward`."""
    moves, stops = automaton
    size, longest = len(stops), 0
    for index in chosen:
        longest = max(longest, strings.starts[index + 1] - strings.starts[index])
    uses, ends = np.zeros(moves.shape, np.float32), np.zeros(size, np.float32)
    logs, scales = np.full(len(chosen), -math.inf), np.zeros(longest + 1, np.float32)
    # For each position, the states that are followed and their shares, as a sparse matrix.
    live, shares = (
        np.zeros((longest + 1) * size + 1, np.uint32),
        np.ones((longest + 1) * size + 1, np.float32),
    )
    firsts = np.zeros(longest + 2, np.int64)
    ahead, behind = np.zeros(size, np.float32), np.zeros(size, np.float32)
    for number in range(len(chosen)):
        begin = strings.starts[chosen[number]]
        length, log, firsts[1] = strings.starts[chosen[number] + 1] - begin, 0.0, 1
        for at in range(length):
            symbol = np.uint32(strings.codes[begin + at])
            for target in range(size):
                ahead[target] = 0
            for entry in range(firsts[at], firsts[at + 1]):
                state, share = live[entry], shares[entry]
                for target in range(size):
                    ahead[target] += share * moves[symbol, state, target]
            total, filled = np.float32(1e-30), np.uint64(firsts[at + 1])
            for target in range(size):
                total += ahead[target]
            scale = np.float32(1) / total
            for target in range(size):
                live[filled], shares[filled] = target, ahead[target] * scale
                filled += np.uint64(ahead[target] * scale > _BEAM)
            scales[at], firsts[at + 2], log = scale, filled, log + math.log(total)
        total = np.float32(0)
        for entry in range(firsts[length], firsts[length + 1]):
            total += shares[entry] * stops[live[entry]]
        if total < 1e-30:
            continue
        logs[number] = log + math.log(total)
        if not backward:
            continue
        for target in range(size):
            ahead[target] = 0
        for entry in range(firsts[length], firsts[length + 1]):
            ahead[live[entry]] = stops[live[entry]] * counts[number] / total
            ends[live[entry]] += shares[entry] * ahead[live[entry]]
        for at in range(length - 1, -1, -1):
            symbol = np.uint32(strings.codes[begin + at])
            for target in range(size):
                behind[target], ahead[target] = ahead[target] * scales[at], 0
            for entry in range(firsts[at], firsts[at + 1]):
                state, share, total = live[entry], shares[entry], np.float32(0)
                for target in range(size):
                    total += moves[symbol, state, target] * behind[target]
                for target in range(size):
                    uses[symbol, state, target] += share * behind[target]
                ahead[state] = total if total * share > 1e-12 else 0  # subnormal numbers are slow
    flat_uses, flat_moves = uses.reshape(-1), moves.reshape(-1)
    for at in range(len(flat_uses)):
        flat_uses[at] *= flat_moves[at]
    return Expectation(Automaton(uses, ends), logs)

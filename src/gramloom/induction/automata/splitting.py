"""A non-deterministic automaton that predicts a large sample, by splitting states and training them.

Training is stepwise EM (Liang and Klein 2009), which leaves plateaus far sooner than passes over all the strings.
States are split for as long as that predicts held-out strings better, as in Petrov et al. (2006).
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.induction.automata.baum_welch import Automaton, Expectation, forward_backward

MOST_STATES = 96
_MOST_RULES = 5_000  # parsing takes about a step for each, at each token
_HELD_OUT = 8  # one string in so many
_BATCH = 500  # strings
_BATCH_TOKENS = 12_000
_STEPS, _SETTLING_STEPS = 300, 150
_PACE, _LAST_PACE = 0.6, 0.03  # the share of the counts that one batch replaces
_LEAK = (
    0.2  # the share of each transition that goes to random targets at first, so that mistaken merges can heal
)
_GROWTH = 1.5
_FLOOR = np.float32(1e-3)  # the count of an unused transition, from which it can still grow
_DISCOUNT = np.float32(
    0.7
)  # taken off each count in the last passes, which drops what one string needs by chance
_LAST_PASSES = 4
_WORST = -30.0  # nats a token; a held-out string that is rejected counts for this
_GAIN = 0.002  # nats a string, which is a fifth of a per cent of perplexity
_FAILURES = 2


class Trainer:
    """For distinct `strings` that occur `counts` times. `step` is called before each batch, and may raise."""

    def __init__(
        self, strings: Batch, counts: np.ndarray, random: np.random.Generator, step: Callable[[], None]
    ) -> None:
        self._strings, self._counts, self._random, self._step = strings, counts, random, step
        pool = random.permutation(np.repeat(np.arange(len(counts)), counts))
        self._held_out, self._pool = np.split(pool, [len(pool) // _HELD_OUT])
        self._lengths = np.diff(strings.starts) + 1
        self._batch = max(1, min(_BATCH, int(_BATCH_TOKENS / self._lengths[pool].mean())))

    def improvements(self, start: Automaton, rival: Automaton, bar: float) -> Iterator[Automaton]:
        """Ever better automata, as counts over all the strings. The first is within `bar` nats a string of `rival`."""
        best, failures = self._held_out_nats(rival) + bar, 0
        noise = self._random.random(start.moves.shape, np.float32) * np.float32(2 * _LEAK / len(start.stops))
        uses = Automaton(start.moves + start.moves.sum(axis=2, keepdims=True) * noise, start.stops)
        while True:
            uses = self._trained(self._trained(uses, _STEPS, _PACE), _SETTLING_STEPS, _LAST_PACE)
            uses = uses.among(np.flatnonzero((uses.visits > 1) | (np.arange(len(uses.stops)) == 0)))
            nats = self._held_out_nats(uses)
            if nats < best - _GAIN:
                best, failures = nats, 0
                yield self._finished(uses)
            else:
                failures += 1
            full = len(uses.stops) >= MOST_STATES or np.count_nonzero(uses.moves > 1) > _MOST_RULES / _GROWTH
            if full or failures == _FAILURES:
                return
            uses = self._split(uses)

    def _expect(
        self, automaton: Automaton, chosen: np.ndarray, counts: np.ndarray, backward: bool
    ) -> Expectation:
        self._step()
        return forward_backward(
            automaton.normalised(), self._strings, chosen, counts.astype(np.float32), backward
        )

    def _trained(self, uses: Automaton, steps: int, last_pace: float) -> Automaton:
        batches = max(1, len(self._pool) // self._batch)
        for step, pace in enumerate(np.geomspace(_PACE, last_pace, steps, dtype=np.float32)):
            if step % batches == 0:
                self._random.shuffle(self._pool)
            chosen, counts = np.unique(self._pool[step % batches :: batches], return_counts=True)
            fresh = self._expect(_floored(uses), chosen, counts, True).uses
            uses = Automaton(*((1 - pace) * old + pace * batches * new for old, new in zip(uses, fresh)))
        return uses

    def _held_out_nats(self, uses: Automaton) -> float:
        chosen, counts = np.unique(self._held_out, return_counts=True)
        logs = self._expect(_floored(uses), chosen, counts, False).logs
        return -float(np.maximum(logs, _WORST * self._lengths[chosen]) @ counts) / len(self._held_out)

    def _split(self, uses: Automaton) -> Automaton:
        """The busiest states become two, which differ at random."""
        count = len(uses.stops)
        busiest = np.argsort(-uses.visits, kind="stable")[
            : min(max(4, math.ceil(count * (_GROWTH - 1))), MOST_STATES - count)
        ]
        origins = np.append(np.arange(count), busiest)
        shares, (moves, stops) = (
            np.float32(1) / np.bincount(origins)[origins].astype(np.float32),
            uses.among(origins),
        )
        noise = np.exp(self._random.standard_normal(moves.shape, np.float32))
        return Automaton(moves * shares[:, None] * shares * noise, stops * shares)

    def _finished(self, uses: Automaton) -> Automaton:
        """Fitted to all the strings, and sparse. A few of them may be rejected."""
        uses, everything = _floored(uses), np.arange(len(self._counts))
        for _ in range(_LAST_PASSES):
            found = self._expect(uses, everything, self._counts, True).uses
            uses = Automaton(*(np.maximum(counts - _DISCOUNT, 0) for counts in found))
        return uses


def _floored(uses: Automaton) -> Automaton:
    return Automaton(uses.moves + _FLOOR, uses.stops + _FLOOR)

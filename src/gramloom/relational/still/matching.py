"""Stochastic matching (STILL; Sebag and Rouveirol): sampled maps from a seed's objects to another example's.

Each map turns that example into a row for DiVS.
"""

from typing import NamedTuple

import numpy as np

from gramloom.relational.divs.version_space import UNKNOWN
from gramloom.runtime.jit import jit, jit_bare
from gramloom.runtime.seeds import below, start_stream, uniform

# What a slot holds: an object's attribute, whether the object has a match, whether two objects have a link,
# whether they have the same value, or the difference of their values.
VALUE, MATCHED, LINK, SAME, DIFFERENCE = range(5)
_WILD = 0.05  # how often an object is matched blindly, so that every matching can turn up
# a kept link outweighs one attribute; reusing an object only breaks ties
_LINK_WORTH, _REUSE_COST = 1.5, 0.05


class Coded(NamedTuple):
    """Graphs for the kernel. `codes` has a row for each attribute, and `scales` 1 / range for the numeric ones.

    Object n's links are `firsts[n]` up to `firsts[n + 1]`, each with a target and a bit for every step it is.
    """

    starts: np.ndarray
    kinds: np.ndarray
    codes: np.ndarray
    scales: np.ndarray
    firsts: np.ndarray
    targets: np.ndarray
    steps: np.ndarray


class Seeds(NamedTuple):
    """For each seed: `kinds` and `codes` by object, `steps` by pair of objects, its slots and its random key.

    A slot is its type, two objects, and an attribute or step. Seeds are padded to one size; `sizes` has the
    true numbers of objects and of slots.
    """

    sizes: np.ndarray
    kinds: np.ndarray
    codes: np.ndarray
    steps: np.ndarray
    slots: np.ndarray
    keys: np.ndarray


@jit
def describe(seeds: Seeds, graphs: Coded, draws: np.ndarray, rows: np.ndarray, exclusive: bool) -> None:
    """Fill `rows[seed, matching]` with the slots' values under `draws[seed, example]` matchings into each example.

    The matchings depend on the seed's key and the example's content, not on its place among the others. With
    `exclusive`, no two objects share a match.
    """
    starts, _, codes, _, firsts, targets, steps = graphs
    most, widest = seeds.kinds.shape[1], 1
    for example in range(len(starts) - 1):
        widest = max(widest, starts[example + 1] - starts[example])
    likeness, score = np.empty((most, widest), np.float32), np.empty(widest, np.float32)
    image, ready, stream = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(1, np.uint64)
    for seed in range(len(draws)):
        size, ties, slots, row = seeds.sizes[seed, 0], seeds.steps[seed], seeds.slots[seed], 0
        for example in range(len(starts) - 1):
            if draws[seed, example] == 0:
                continue
            base, width = starts[example], starts[example + 1] - starts[example]
            _compare(seeds, seed, graphs, base, width, likeness)
            start_stream(stream, seeds.keys[seed], width)
            for _ in range(draws[seed, example]):
                for own in range(size):
                    image[own], ready[own] = -1, own > 0
                image[0] = base
                for _ in range(size - 1):
                    own = _next_object(ready, size, stream)
                    for other in range(width):
                        score[other] = likeness[own, other]
                    for done in range(1, size):
                        ready[done] += ready[done] == 1 and ties[own, done] != 0
                        if image[done] >= 0:
                            score[image[done] - base] -= np.inf if exclusive else _REUSE_COST
                            if ties[done, own]:
                                for link in range(firsts[image[done]], firsts[image[done] + 1]):
                                    if steps[link] & ties[done, own]:
                                        score[targets[link] - base] += _LINK_WORTH
                    chosen = _pick(score, width, stream)
                    image[own] = base + chosen if chosen >= 0 else -1
                for slot in range(seeds.sizes[seed, 1]):
                    kind, what = slots[slot, 0], slots[slot, 3]
                    first, second = image[slots[slot, 1]], image[slots[slot, 2]]
                    value = UNKNOWN
                    if kind == MATCHED:
                        value = first >= 0
                    elif first < 0 or second < 0:
                        pass
                    elif kind == VALUE:
                        value = codes[what, first]
                    elif kind == LINK:
                        value = 0
                        for link in range(firsts[first], firsts[first + 1]):
                            if targets[link] == second:
                                value = steps[link] >> what & 1
                    elif codes[what, first] != UNKNOWN and codes[what, second] != UNKNOWN:
                        value = codes[what, first] - codes[what, second]
                        value = value == 0 if kind == SAME else value
                    rows[seed, row, slot] = value
                row += 1


@jit_bare
def _compare(seeds: Seeds, seed: int, graphs: Coded, base: int, width: int, likeness: np.ndarray) -> None:
    """How like each of the seed's objects each of the example's is: 0 at best, -inf for another kind."""
    kinds, codes = graphs.kinds, graphs.codes
    for own in range(1, seeds.sizes[seed, 0]):
        for other in range(width):
            likeness[own, other] = 0 if kinds[base + other] == seeds.kinds[seed, own] else -np.inf
        for attribute in range(len(graphs.scales)):
            code, scale = np.float32(seeds.codes[seed, attribute, own]), graphs.scales[attribute]
            if code != UNKNOWN:
                for other in range(width):
                    gap = abs(np.float32(codes[attribute, base + other]) - code) * scale
                    likeness[own, other] -= min(gap, np.float32(1))


@jit_bare
def _next_object(ready: np.ndarray, size: int, stream: np.ndarray) -> int:
    """Take an object at random: one that is linked to those taken (2) if possible, or else any (1)."""
    start, chosen = below(stream, size), 0
    for n in range(size):
        own = start + n - size * (start + n >= size)
        if ready[own] > ready[chosen]:
            chosen = own
    ready[chosen] = 0
    return chosen


@jit_bare
def _pick(score: np.ndarray, width: int, stream: np.ndarray) -> int:
    """An object with the best score, or now and then any of the right kind; -1 if there is none."""
    floor = np.float32(-1e30)
    if uniform(stream) >= _WILD:
        for other in range(width):
            floor = max(floor, score[other])
    ties = 0
    for other in range(width):
        ties += score[other] >= floor
    skip = below(stream, ties)
    for other in range(width):
        skip -= score[other] >= floor
        if skip < 0:
            return other
    return -1

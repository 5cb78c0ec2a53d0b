"""The kernels of the beam search: the coverage and information gain of every one-literal refinement."""

from typing import NamedTuple

import numpy as np

from gramloom.runtime.bits import lowest_bit
from gramloom.runtime.jit import jit, jit_bare, widen

# The columns of `best_refinements`. LABEL is the favoured class, and WORTH is GAIN less the cost.
STEP, TEST, LABEL, COVERED, GAIN, WORTH = range(6)


class Moves(NamedTuple):
    """Object n's moves are `starts[n]` up to `starts[n + 1]`. Step 0 stays on the object.

    Bit j of an object's row in `passes` says whether it passes test j of its kind. The other tables have a row
    for each step: how many tests its target has, and each test's cost and group.
    """

    starts: np.ndarray
    steps: np.ndarray
    targets: np.ndarray
    passes: np.ndarray
    widths: np.ndarray
    costs: np.ndarray
    groups: np.ndarray


def by_source(
    pairs: list[tuple[np.ndarray, np.ndarray]], size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `starts`, `steps` and `targets` of `Moves`, from each step's sources and targets."""
    starts = np.zeros(size + 1, np.int64)
    np.cumsum(sum(np.bincount(sources, minlength=size) for sources, _ in pairs), out=starts[1:])
    free, moves = starts.copy(), np.empty((2, starts[-1]), np.int32)
    for step, (sources, targets) in enumerate(pairs):
        _place(step, sources, targets, free, moves)
    return starts, moves[0], moves[1]


@jit_bare
def _place(step: int, sources: np.ndarray, targets: np.ndarray, free: np.ndarray, moves: np.ndarray) -> None:
    for n in range(len(sources)):
        moves[0, free[sources[n]]], moves[1, free[sources[n]]] = step, targets[n]
        free[sources[n]] += 1


@jit
def count_refinements(
    moves: Moves, members: np.ndarray, bounds: np.ndarray, classes: np.ndarray, counts: np.ndarray
) -> None:
    """Add to `counts[step, test, class]` each example in which a member has a move to an object that passes.

    An example whose class is negative is left out.
    """
    starts, steps, targets, passes, widths, _, _ = moves
    reached = np.zeros((len(widths), passes.shape[1]), np.uint64)
    for example in range(len(classes)):
        if classes[example] < 0:
            continue
        for member in range(bounds[example], bounds[example + 1]):
            if members[member]:
                for move in range(starts[member], starts[member + 1]):
                    step, target = steps[move], targets[move]
                    for word in range((widths[step] + 63) >> 6):
                        reached[step, word] |= passes[target, word]
        for step in range(len(widths)):
            for word in range((widths[step] + 63) >> 6):
                bits = reached[step, word]
                reached[step, word] = 0
                while bits:
                    counts[step, 64 * word + widen(lowest_bit(bits)), classes[example]] += 1
                    bits &= bits - np.uint64(1)


@jit
def best_refinements(
    moves: Moves, counts: np.ndarray, totals: np.ndarray, before: int, wanted: int, xlogx: np.ndarray
) -> np.ndarray:
    """A row for each group's best test.

    The gain is in nats. A test must cover other than `before` examples, and favour `wanted` unless that is
    negative. The last class is for an example that must stay covered, and `totals` says if there is one.
    """
    found = np.empty((counts.shape[0] * counts.shape[1], 6))
    size, classes, total, entropy = 0, len(totals) - 1, 0, 0.0
    for label in range(classes):
        total += totals[label]
        entropy -= xlogx[totals[label]]
    for step in range(counts.shape[0]):
        group = -1
        for test in range(moves.widths[step]):
            covered, gain = 0, entropy + xlogx[total]
            for label in range(classes):
                inside = counts[step, test, label]
                covered += inside
                gain += xlogx[inside] + xlogx[totals[label] - inside]
            if covered == 0 or covered == before or counts[step, test, classes] < totals[classes]:
                continue
            gain -= xlogx[covered] + xlogx[total - covered]
            favoured, excess = 0, -1 << 60
            for label in range(classes):
                own = counts[step, test, label] * total - totals[label] * covered
                if own > excess and (wanted < 0 or label == wanted):
                    favoured, excess = label, own
            if excess < 0:
                gain = -gain
            worth = gain - moves.costs[step, test]
            if moves.groups[step, test] != group:
                group = moves.groups[step, test]
                size += 1
            elif worth <= found[size - 1, WORTH]:
                continue
            row = found[size - 1]
            row[STEP], row[TEST], row[LABEL] = step, test, favoured
            row[COVERED], row[GAIN], row[WORTH] = covered, gain, worth
    return found[:size]

"""Which objects lie on a ring of each size, by depth-first search for simple cycles.

The clause search grows trees of facts, which cannot see a ring. With these flags it can, and a clause that uses
one is printed with the ring's links.
"""

import numpy as np

from gramloom.runtime.jit import jit_bare

LARGEST_RING = 6  # as large as most rings of molecules
_MOST_PATHS = 500  # from a typical object; in denser graphs only smaller rings are sought
_MOST_STEPS = 100_000  # from any one object, which bounds the time where a few are hubs


def neighbours(links: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Object n's neighbours, in either direction, are `targets[firsts[n] : firsts[n + 1]]`."""
    ends = links[:2, links[0] != links[1]]
    sources, targets = np.divmod(np.unique(np.hstack([ends, ends[::-1]]).T @ np.array([size, 1])), size)
    return sources.searchsorted(np.arange(size + 1)), targets


def largest_sought(firsts: np.ndarray) -> int:
    degrees = np.diff(firsts)
    onward = (degrees * (degrees - 1)).sum() / max(degrees.sum(), 1)  # the ways on from the end of a link
    return max(
        (size for size in range(3, LARGEST_RING + 1) if onward ** (size - 1) <= _MOST_PATHS), default=0
    )


def on_rings(firsts: np.ndarray, targets: np.ndarray, largest: int) -> np.ndarray:
    """By size and object, whether it lies on a ring of that size."""
    found = np.zeros((largest + 1, len(firsts) - 1), bool)
    _search(firsts, targets, np.empty((2, largest + 1), np.int64), found)
    return found


@jit_bare
def _search(firsts: np.ndarray, targets: np.ndarray, stack: np.ndarray, found: np.ndarray) -> None:
    """Each ring is found from its lowest object. `stack` has the path, and the next link to try from each on it."""
    path, links = stack[0], stack[1]
    for start in range(len(firsts) - 1):
        path[0], links[0], depth, steps = start, firsts[start], 0, 0
        while depth >= 0 and steps < _MOST_STEPS:
            if links[depth] == firsts[path[depth] + 1]:
                depth -= 1
                continue
            target, steps = targets[links[depth]], steps + 1
            links[depth] += 1
            if target == start and depth >= 2:
                for at in range(depth + 1):
                    found[depth + 1, path[at]] = True
            is_new = target > start and depth + 2 < len(found)
            for at in range(depth + 1):
                is_new &= path[at] != target
            if is_new:
                depth += 1
                path[depth], links[depth] = target, firsts[target]

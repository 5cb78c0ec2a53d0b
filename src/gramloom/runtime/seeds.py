"""Random streams. Each derives from the seed and a task's index, never from the worker that runs it."""

import numpy as np

from gramloom.runtime.jit import jit, jit_inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's increment


def generator(seed: int, *task: int) -> np.random.Generator:
    """A NumPy generator for one task."""
    return np.random.default_rng([seed % 2**64, *task])


def kernel_seed(seed: int, *task: int) -> np.uint64:
    """Any Python integer, and a task, as the seed that `start_stream` takes."""
    return generator(seed, *task).integers(2**64, dtype=np.uint64)


@jit
def scramble(value: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser, which also serves as a hash."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@jit_inline
def start_stream(stream: np.ndarray, seed: np.uint64, index: int) -> None:
    """Point `stream`, an array of one uint64, at the numbers of task `index`."""
    stream[0] = scramble(seed + scramble(np.uint64(index) + _GOLDEN))


@jit_inline
def uniform(stream: np.ndarray) -> float:
    """A number from 0 up to, but not including, 1."""
    stream[0] += _GOLDEN
    return float(np.int64(scramble(stream[0]) >> np.uint64(11))) * 2.0**-53


@jit_inline
def below(stream: np.ndarray, bound: int) -> int:
    """A whole number from 0 up to, but not including, `bound`."""
    return int(uniform(stream) * bound)

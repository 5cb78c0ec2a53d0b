"""A custom mutator for AFL++, which loads it by `AFL_PYTHON_MODULE=gramloom.afl`.

`GRAMLOOM_GRAMMAR` names the grammar, and `GRAMLOOM_SEEDS` may name the folder of files whose parts are reused.
"""

import itertools
import os
from collections.abc import Iterator

from gramloom import GramloomError, Mutator, load_grammar, load_samples

_mutator: Mutator
_seeds: Iterator[int]


def init(seed: int) -> None:
    global _mutator, _seeds
    if "GRAMLOOM_GRAMMAR" not in os.environ:
        raise GramloomError("set GRAMLOOM_GRAMMAR to the grammar's file")
    folder = os.environ.get("GRAMLOOM_SEEDS")
    seeds = load_samples(folder, format="whole") if folder else ()
    _mutator = Mutator(load_grammar(os.environ["GRAMLOOM_GRAMMAR"]), seeds)
    _seeds = itertools.count(seed << 32)


def fuzz(data: bytearray, _other: bytearray, max_size: int) -> bytearray:
    return bytearray(_mutator.mutate_bytes(bytes(data), max_size, next(_seeds)))


def deinit() -> None:
    """AFL++ requires this function."""

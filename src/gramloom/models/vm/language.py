"""Compiles programs on all threads, learning their tokens as they occur."""

import threading
from collections.abc import Callable, Mapping

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import failed
from gramloom.evolution.kernels import Programs, private, probe, text_hash
from gramloom.evolution.work_stealing import NO_ITEM, Schedule, WorkQueues, in_parallel
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.compiler import (
    ITEM,
    PENDING,
    UNKNOWN_END,
    UNKNOWN_START,
    Batch,
    Workspace,
    compile_text,
)
from gramloom.models.vm.tokens import Token

FAULTS = {
    b.BAD_SYNTAX: "the text is not a Python expression",
    b.BAD_TYPES: "an operation was given a kind of value that it does not take, such as text in a sum",
    b.BAD_ARGUMENTS: "a function was given the wrong number of arguments",
}


class _Room(threading.local):
    """For texts of up to `length` bytes."""

    def __init__(self, length: int) -> None:
        self.length, self.state = length, private(4)
        self.code, self.pending = np.empty(4 * length, b.INSTRUCTION), np.empty(length + 2, PENDING)


class Language:
    """Compiles texts made of `tokens`, and of whatever `resolve` makes of others when they first occur.

    `resolve` also learns whether a bracket follows, and raises where it knows no meaning.
    """

    def __init__(self, tokens: Mapping[str, Token], resolve: Callable[[str, bool], Token]) -> None:
        self._tokens, self._resolve = dict(tokens), resolve
        self._table, self._room, self._height = self._tabulate(1024), _Room(1 << 13), 32

    def workspace(self) -> Workspace:
        """This thread's."""
        room = self._room
        room.state[ITEM] = NO_ITEM
        return Workspace(*self._table, room.code, room.pending, room.state, self._height)

    def compile(self, text: str) -> np.ndarray:
        size = self._prepare_for(Programs.of_texts([text]), 0)
        if size < 0:
            raise GramloomError(failed(text, FAULTS[size]))
        return self._room.code[:size].copy()

    def run(
        self,
        work: Callable[[Batch, Workspace], None],
        programs: Programs,
        chosen: np.ndarray,
        schedule: Schedule,
    ) -> np.ndarray:
        """Call `work` on each thread, for a kernel that uses `compile_next`. Returns each program's fault, or 0."""
        faults, few = np.zeros(programs.total, np.int64), 16

        def call(queues: WorkQueues) -> None:
            work(Batch(programs, chosen, faults, queues), self.workspace())

        while len(chosen):
            whole = in_parallel(call, len(chosen), schedule) == len(chosen)
            if not np.count_nonzero(faults):
                break
            chosen = np.flatnonzero((faults == b.UNKNOWN_TOKEN) | (faults == b.TOO_LARGE))
            faults[chosen] = 0
            if not whole:
                break
            for index in chosen[:few].tolist():  # what these need is most likely what the others do
                self._prepare_for(programs, index)
            few *= 4
        return faults

    def _prepare_for(self, programs: Programs, index: int) -> int:
        """Learn a program's tokens and make room for it. Returns the size of its code, or its fault."""
        text = programs.data[programs.starts[index] : programs.ends[index]]
        if len(text) > self._room.length:
            self._room = _Room(2 * len(text))
        while (size := compile_text(text, self.workspace())) == b.UNKNOWN_TOKEN:
            start, end = self._room.state[[UNKNOWN_START, UNKNOWN_END]]
            called = text[end:].tobytes().lstrip().startswith(b"(")
            self._learn(text[start:end].tobytes().decode("utf-8", "surrogatepass"), called)
        if size > 0 and (need := int(self._room.code["need"][size - 1])) > self._height:
            self._height = 2 * need
        return size

    def _learn(self, text: str, called: bool) -> None:
        self._tokens[text] = self._resolve(text, called)
        if 4 * len(self._tokens) > len(self._table[0]):
            self._table = self._tabulate(4 * len(self._table[0]))
        else:
            _enter(*self._table, text, self._tokens[text])

    def _tabulate(self, slots: int) -> tuple[np.ndarray, np.ndarray]:
        table = np.zeros(slots, np.uint64), np.zeros(slots, b.TOKEN)
        for text, token in self._tokens.items():
            _enter(*table, text, token)
        return table


def _enter(keys: np.ndarray, tokens: np.ndarray, text: str, token: Token) -> None:
    data, _, ends = Programs.of_texts([text])
    key = np.uint64(text_hash(data, 0, int(ends[0])))
    slot = probe(keys, key)
    keys[slot], tokens[slot] = key, tuple(token)

"""Shares a generation's work among threads. Each calls the kernel once, and takes items from a common counter."""

import threading
import weakref
from collections.abc import Callable, Iterable
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from gramloom.evolution.kernels import private, reserve
from gramloom.runtime.jit import jit_bare_inline
from gramloom.runtime.threads import Result, Task, Threads

Stop = Callable[[], bool]

NO_TURN = -1
_END, _LOT, _NEXT = 0, 1, 16  # the counter has a cache line of its own


def never() -> bool:
    return False


class Crew(Threads):
    """For tasks of a millisecond, where futures cost too much. The caller takes the first task itself."""

    def __init__(self, jobs: int | None = None) -> None:
        super().__init__(jobs)
        self._inboxes: list[SimpleQueue] = []
        weakref.finalize(self, _dismiss, self._inboxes)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        tasks = list(tasks)
        if not 1 < len(tasks) <= self.jobs:
            return super().map(work, tasks)
        while len(self._inboxes) < len(tasks) - 1:
            self._inboxes.append(SimpleQueue())
            threading.Thread(target=_serve, args=self._inboxes[-1:], name="gramloom", daemon=True).start()
        answers: list[SimpleQueue] = [SimpleQueue() for _ in tasks[1:]]
        for inbox, task, answer in zip(self._inboxes, tasks[1:], answers):
            inbox.put((work, task, answer))
        results = [work(tasks[0])]
        for answer in answers:
            result, error = answer.get()
            if error:
                raise error
            results.append(result)
        return results

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        _dismiss(self._inboxes)


def _serve(inbox: SimpleQueue) -> None:
    for work, task, answer in iter(inbox.get, None):
        try:
            answer.put((work(task), None))
        except BaseException as error:
            answer.put((None, error))
        del work, task  # they lead back to the crew, which could then never be collected


def _dismiss(inboxes: list[SimpleQueue]) -> None:
    while inboxes:
        inboxes.pop().put(None)


class Pace(NamedTuple):
    """Items are taken `lot` at a time, a power of two. After about `most` for each thread, `stop` is asked."""

    threads: Threads
    stop: Stop = never
    most: int = 1 << 30
    lot: int = 1


ALONE = Pace(Threads(1))


@jit_bare_inline
def next_turn(turns: np.ndarray, last: int) -> int:
    """This thread's next item, or NO_TURN when none is left. `last` is NO_TURN at first."""
    item = last + 1 if (last + 1) & (turns[_LOT] - 1) else reserve(turns, _NEXT, turns[_LOT])
    return item if item < turns[_END] else NO_TURN


def in_turns(work: Callable[[np.ndarray], Any], count: int, pace: Pace) -> int:
    """Call `work` on each thread with an argument for `next_turn`, and return how many items were done."""
    threads, stop, most, lot = pace
    step = -(-max(most, 1) // lot) * lot * threads.jobs
    for start in range(0, count, step):
        if start and stop():
            return start
        turns, end = private(_NEXT + 1), min(start + step, count)
        turns[_END], turns[_LOT], turns[_NEXT] = end, lot, start
        threads.map(work, [turns] * min(threads.jobs, -(-(end - start) // lot)))
    return count

"""Shares a generation's work among threads. Each calls the kernel once, and takes items until none is left."""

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
_APART = 16  # words between counters, so that each has a cache line of its own


def never() -> bool:
    return False


class Crew(Threads):
    """For tasks of a millisecond, on which the futures of `Threads` would cost a tenth of the time."""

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


class Turns(NamedTuple):
    """Each thread has a range of the items, as the next one and the end. One that is done helps the others.

    So a child is mostly scored by the core that bred it, and cores seldom write to the same cache line.
    """

    ranges: np.ndarray
    own: int
    lot: int
    end: int


@jit_bare_inline
def next_turn(turns: Turns, last: int) -> int:
    """This thread's next item, or NO_TURN when none is left. `last` is NO_TURN at first."""
    if (last + 1) & (turns.lot - 1) and last + 1 < turns.end:
        return last + 1
    for step in range(0, len(turns.ranges), _APART):
        at = (turns.own * _APART + step) % len(turns.ranges)
        item = reserve(turns.ranges, at, turns.lot)
        if item < turns.ranges[at + 1]:
            return item
    return NO_TURN


def in_turns(work: Callable[[Turns], Any], count: int, pace: Pace) -> int:
    """Call `work` on each thread, and return how many items were done."""
    threads, stop, most, lot = pace
    step = -(-max(most, 1) // lot) * lot * threads.jobs
    for start in range(0, count, step):
        if start and stop():
            return start
        end = min(start + step, count)
        lots = -(-(end - start) // lot)
        jobs = min(threads.jobs, lots)
        bounds = [min(start + lot * (lots * job // jobs), end) for job in range(jobs + 1)]
        ranges = private(_APART * jobs)
        ranges[::_APART], ranges[1::_APART] = bounds[:-1], bounds[1:]
        threads.map(work, [Turns(ranges, job, lot, end) for job in range(jobs)])
    return count

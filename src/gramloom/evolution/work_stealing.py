"""Shares a generation's work among threads by work stealing. Each calls the kernel once, and takes items in a loop."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gramloom.evolution.kernels import private, reserve
from gramloom.runtime.jit import jit_bare_inline
from gramloom.runtime.parallel.threads import Threads

Stop = Callable[[], bool]

NO_ITEM = -1
_APART = 16  # words between counters, so that each has a cache line of its own


def never() -> bool:
    return False


class Schedule(NamedTuple):
    """Items are taken `lot` at a time, a power of two. After about `most` for each thread, `stop` is asked."""

    threads: Threads
    stop: Stop = never
    most: int = 1 << 30
    lot: int = 1


ALONE = Schedule(Threads(1))


class WorkQueues(NamedTuple):
    """Each thread has a range of the items, as the next one and the end. One that is done helps the others.

    So a child is mostly scored by the core that bred it, and cores seldom write to the same cache line.
    """

    ranges: np.ndarray
    own: int
    lot: int
    end: int


@jit_bare_inline
def next_item(queues: WorkQueues, last: int) -> int:
    """This thread's next item, or NO_ITEM when none is left. `last` is NO_ITEM at first."""
    if (last + 1) & (queues.lot - 1) and last + 1 < queues.end:
        return last + 1
    for step in range(0, len(queues.ranges), _APART):
        at = (queues.own * _APART + step) % len(queues.ranges)
        item = reserve(queues.ranges, at, queues.lot)
        if item < queues.ranges[at + 1]:
            return item
    return NO_ITEM


def in_parallel(work: Callable[[WorkQueues], Any], count: int, schedule: Schedule) -> int:
    """Call `work` on each thread, and return how many items were done."""
    threads, stop, most, lot = schedule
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
        threads.map(work, [WorkQueues(ranges, job, lot, end) for job in range(jobs)])
    return count

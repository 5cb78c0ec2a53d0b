"""Threads for kernels, which release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Self, TypeVar

from gramloom.errors import GramloomError

Task = TypeVar("Task")
Result = TypeVar("Result")


def job_count(jobs: int | None) -> int:
    """`jobs`, or every core that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise GramloomError(f"the number of jobs is {jobs}; give 1 or more")
    return jobs


class Threads:
    """A pool for the length of a `with` block. Results come back in the order of the tasks.

    The caller of `map` works on its tasks, helped by any thread that is idle. So a task may call `map` too.
    """

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = job_count(jobs)
        self.executor = ThreadPoolExecutor(self.jobs, thread_name_prefix="gramloom")
        self._ended = False

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Once the `with` block has ended, this raises, which ends any task that is still calling it."""
        waiting, results = deque(enumerate(tasks)), dict[int, Result]()
        count = len(waiting)

        def drain() -> None:
            try:
                while not self._ended:
                    try:
                        number, task = waiting.popleft()
                    except IndexError:
                        return
                    results[number] = work(task)
                raise CancelledError
            finally:
                waiting.clear()  # after an error, the other threads start nothing more

        helpers = [self.executor.submit(drain) for _ in range(min(self.jobs, count) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results.pop(number) for number in range(count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        self.executor.shutdown(wait=False, cancel_futures=True)

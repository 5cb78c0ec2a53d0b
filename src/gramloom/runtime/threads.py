"""Threads for kernels, which release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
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
    """A pool for the length of a `with` block. Results come back in the order of the tasks."""

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = job_count(jobs)
        self._pool = ThreadPoolExecutor(self.jobs, thread_name_prefix="gramloom")

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        tasks = list(tasks)
        if self.jobs == 1 or len(tasks) == 1:
            return [work(task) for task in tasks]
        return list(self._pool.map(work, tasks))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

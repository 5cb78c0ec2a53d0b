"""The thread pool, for kernels, which release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from queue import Empty, Queue, SimpleQueue
from typing import Any, Self, TypeVar

from gramloom.errors import GramloomError

Task = TypeVar("Task")
Result = TypeVar("Result")

# A future costs a tenth of a millisecond, too much for a generation of `evolve`. So a thread that has helped with
# one `map` waits this long for the next.
_LINGER_SECONDS = 0.002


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
    `executor` takes single tasks, and `ended` is set when the block ends.
    """

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = job_count(jobs)
        self.executor = ThreadPoolExecutor(self.jobs, thread_name_prefix="gramloom")
        self.ended = threading.Event()
        self._lingering: list[Queue[_Batch]] = []

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Once the `with` block has ended, this raises, which ends any task that is still calling it."""
        batch = _Batch(work, tasks, self.ended)
        for _ in range(0 if self.ended.is_set() else min(self.jobs, batch.count) - 1):
            try:
                self._lingering.pop().put(batch)
            except IndexError:
                self.executor.submit(self._help, batch)
        return batch.finish()

    def _help(self, batch: "_Batch") -> None:
        # In Python 3.11, SimpleQueue.get waits for ever if the thread is held up for its whole time-out.
        inbox = Queue[_Batch]()
        while batch.help():
            self._lingering.append(inbox)
            try:
                batch = inbox.get(timeout=_LINGER_SECONDS)
            except Empty:
                try:
                    self._lingering.remove(inbox)
                    return
                except ValueError:  # a `map` has just taken the inbox
                    batch = inbox.get(timeout=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        self.executor.shutdown(wait=False, cancel_futures=True)


class _Batch:
    """The tasks of one `map`."""

    def __init__(self, work: Callable[[Any], Any], tasks: Iterable[Any], ended: threading.Event) -> None:
        self._work, self._waiting, self._ended = work, deque(enumerate(tasks)), ended
        self.count = len(self._waiting)
        self._answers = SimpleQueue[tuple[int, Any] | BaseException]()

    def _take(self) -> tuple[int, Any] | None:
        """Do the next task, if one is left, and return its number and result."""
        try:
            number, task = self._waiting.popleft()
        except IndexError:
            return None
        try:
            if self._ended.is_set():
                raise CancelledError
            return number, self._work(task)
        except BaseException:
            self._waiting.clear()  # the other threads start nothing more
            raise

    def help(self) -> bool:
        """Do tasks for the caller, and return whether there were any."""
        helped = False
        try:
            while answer := self._take():
                self._answers.put(answer)
                helped = True
        except BaseException as error:
            self._answers.put(error)
        return helped

    def finish(self) -> list[Any]:
        results = {}
        while own := self._take():
            results[own[0]] = own[1]
        while len(results) < self.count:
            answer = self._answers.get()
            if isinstance(answer, BaseException):
                raise answer
            results[answer[0]] = answer[1]
        return [results[number] for number in range(self.count)]

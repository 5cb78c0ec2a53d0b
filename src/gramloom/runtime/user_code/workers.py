"""The process pool in which all users' code runs: fitness functions, oracles, tests and targets.

It is our own because Pebble leaves a timed-out call's children running, and takes eight times as long over a call.

with Workers(FileFunction("score.py:fitness"), timeout=5) as workers:
    for outcome in workers.map(texts):
        if isinstance(outcome, Failure): ...  # outcome.kind, outcome.message
"""

import math
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from typing import Any, Self

from gramloom.errors import GramloomError
from gramloom.runtime.parallel.tasks import broken, width_of
from gramloom.runtime.parallel.threads import job_count
from gramloom.runtime.user_code.calls import Code, Stop, call_each
from gramloom.runtime.user_code.children import Children
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.functions import FileFunction
from gramloom.runtime.user_code.outcomes import timed_out
from gramloom.runtime.user_code.remote import RemoteCode, call_on_worker
from gramloom.runtime.user_code.worker_process import WorkerLostError, WorkerProcess, pack

DEFAULT_TIMEOUT = 10.0  # long enough for a compiler or a JVM to start on a busy machine
BATCH_SECONDS = 0.1  # long beside the cost of a message, and short beside a user's patience
EXECUTOR_BATCH_SECONDS = 2.0  # a task costs a cluster milliseconds
EXECUTOR_TASKS = 256  # in flight at once on an Executor that does not say how many workers it has
_SHORTEST_TIMEOUT = 0.05  # a call that starts just before a time limit may still end
_LATE = 1.1  # a batch on an executor may take this many times as long as expected

_Batch = tuple[list[Any], float]
_WAITING = object()


class Workers:
    """Calls `code` on many items, for the length of a `with` block. No process outlives the block.

    `code` is a function of one argument, a FileFunction or a Command. Where it runs:

    - A function, by default: in the calling thread, so closures and side effects work and a call costs about 0.1
      microseconds. A call past `timeout` is interrupted, unless it is stuck in compiled code.
    - A FileFunction, or a function with `processes`: in `jobs` worker processes (all cores by default), in batches
      sized by the measured cost.
      A crash, a hang of any kind or running out of memory costs only the item that caused it; the
      rest of its batch is run again. A value that cannot be pickled comes back as the name of its type.
    - A Command: `jobs` at a time. Its value is a `commands.Finished`.
    - Either, with `executor`: there, in batches; with `processes` too, in a child of each of its workers. The
      executor stays open, and is the caller's to shut down. Its own errors are raised, and are no outcome.

    `timeout` is in seconds for one call; None or infinity sets no limit.
    """

    def __init__(
        self,
        code: Code,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        processes: bool = False,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise GramloomError(f"the time-out is {timeout}; give more than 0 seconds")
        if not (callable(code) or isinstance(code, Command)):
            raise GramloomError(f"{code!r} is not a function; give one that takes the text")
        processes = processes or isinstance(code, FileFunction)
        self.code = code
        self.timeout = math.inf if timeout is None else timeout
        self.jobs = job_count(jobs)
        self.inline = executor is None and not processes and not isinstance(code, Command)
        self._executor = executor
        self._packed = b"" if self.inline or executor or isinstance(code, Command) else pack(code)
        self._threads = ThreadPoolExecutor(self.jobs, thread_name_prefix="gramloom-worker")
        self._children = Children()
        self._idle: deque[WorkerProcess] = deque()
        self._remote_code = RemoteCode(code, processes and not isinstance(code, Command))
        self._batch_size, self._seconds_a_call = 1, 0.0

    @property
    def width(self) -> int:
        """How many calls run at once, as far as is known."""
        return 1 if self.inline else (self._executor and width_of(self._executor)) or self.jobs

    def call(self, item: Any, seconds: float = math.inf) -> Any:
        """One outcome, with less overhead than `map`. `seconds` shortens the time-out for this call."""
        timeout = min(self.timeout, max(seconds, _SHORTEST_TIMEOUT))
        if self._executor:
            deadline = time.monotonic() + seconds
            found = self.map([item], stop=lambda: time.monotonic() > deadline)
            return found[0] if found else timed_out(seconds)
        if isinstance(self.code, Command):
            return self.code.run(item, timeout, self._children)
        if self.inline:
            call_each(self.code, [item], timeout, found := [], None)
            return found[0]
        worker = self._idle_worker()
        try:
            outcome = worker.call(item, timeout)
        except WorkerLostError as lost:
            return lost.failure
        self._idle.append(worker)
        return outcome

    def map(
        self, items: Sequence[Any], *, stop: Stop | None = None, into: list[Any] | None = None
    ) -> list[Any]:
        """For each item in order, what the code returned or an `outcomes.Failure`.

        An item is usually a text; to call a batch function, make each item a list of texts.

        `stop` is asked about 20 times a second, as in `stop=lambda: budget.spent`. Once it is true no more calls
        start, none is waited for, and the result covers only the first items. Pass an empty list as `into` to have
        the result put there as it grows, so that `stop`, or a caller who catches KeyboardInterrupt, sees it.
        """
        outcomes = [] if into is None else into
        if self.inline and callable(self.code):
            call_each(self.code, items, self.timeout, outcomes, stop)
        else:
            self._spread(items, outcomes, stop)
        return outcomes

    def _spread(self, items: Sequence[Any], outcomes: list[Any], stop: Stop | None) -> None:
        found = [_WAITING] * len(items)
        waiting = deque([range(len(items))] if items else [])
        running: dict[Future[_Batch], range] = {}
        try:
            while waiting or running:
                width, share = self._shares(len(items), sum(map(len, [*waiting, *running.values()])))
                while waiting and len(running) < width:
                    span, size = waiting.popleft(), min(self._batch_size, share)
                    if span[size:]:
                        waiting.appendleft(span[size:])
                    running[self._submit([items[index] for index in span[:size]])] = span[:size]
                for future in wait(running, 0.05, FIRST_COMPLETED).done:
                    span = running.pop(future)
                    values = self._collect(future, len(span))
                    found[span.start : span.start + len(values)] = values
                    if not values:  # one of these items took the worker down
                        waiting.extendleft([span[len(span) // 2 :], span[: len(span) // 2]])
                    elif span[len(values) :]:
                        waiting.appendleft(span[len(values) :])
                while len(outcomes) < len(found) and found[len(outcomes)] is not _WAITING:
                    outcomes.append(found[len(outcomes)])
                if stop and stop():
                    break
        except (BrokenExecutor, CancelledError) as error:
            raise broken(error) from None
        finally:
            for future in running:
                future.cancel()

    def _shares(self, count: int, left: int) -> tuple[int, int]:
        """How many batches to have under way, and the most items in one."""
        if not self._executor:
            return 2 * self.jobs, math.ceil(count / (2 * self.jobs))
        if width := width_of(self._executor):  # a task costs a cluster milliseconds, so one for each worker
            return width, math.ceil(left / width)
        return EXECUTOR_TASKS, math.ceil(count / 64)

    def _submit(self, batch: list[Any]) -> Future[_Batch]:
        if not self._executor:
            return self._threads.submit(self._run_here, batch)
        # A batch that runs late hands back its last items, for the workers that are idle by then.
        seconds = BATCH_SECONDS + _LATE * len(batch) * self._seconds_a_call
        return self._executor.submit(call_on_worker, seconds, self._remote_code, batch, self.timeout)

    def _run_here(self, batch: list[Any]) -> _Batch:
        if isinstance(self.code, Command):
            return [self.code.run(batch[0], self.timeout, self._children)], math.inf  # never worth batching
        worker = self._idle_worker()
        result = worker.call_for(4 * BATCH_SECONDS, batch, self.timeout)
        self._idle.append(worker)
        return result

    def _idle_worker(self) -> WorkerProcess:
        try:
            return self._idle.pop()
        except IndexError:
            return WorkerProcess(self._packed, self._children)

    def _collect(self, future: Future[_Batch], size: int) -> list[Any]:
        """The outcomes of a batch's first items. None are known when a batch of several loses its worker."""
        try:
            values, seconds = future.result()
        except (GramloomError, BrokenExecutor, CancelledError):
            raise
        except WorkerLostError as lost:
            return [lost.failure] if size == 1 else []
        except Exception as error:
            if not self._executor:
                raise
            raise broken(error) from None
        self._seconds_a_call = max(seconds, 1e-6) / len(values)
        fitting = int((EXECUTOR_BATCH_SECONDS if self._executor else BATCH_SECONDS) / self._seconds_a_call)
        self._batch_size = max(1, min(fitting, 8 * self._batch_size))
        return values

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._children.close()
        self._threads.shutdown()
        while self._idle:
            self._idle.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""One pool of threads for the folds, and for the tasks inside them."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial

from gramloom.runtime.threads import Result, Task, Threads


class Crew(Threads):
    """A task on `executor` may call `map`. It does that work itself, helped by any thread that is idle."""

    @property
    def executor(self) -> Executor:
        return self._pool

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Once the `with` block has ended, this raises, which ends the task that called it."""
        waiting, results = deque(enumerate(partial(work, task) for task in tasks)), dict[int, Result]()
        count = len(waiting)

        def drain() -> None:
            while True:
                try:
                    number, call = waiting.popleft()
                except IndexError:
                    return
                results[number] = call()

        helpers = [self._pool.submit(drain) for _ in range(max(min(self.jobs, count) - 1, 1))]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results.pop(n) for n in range(count)]

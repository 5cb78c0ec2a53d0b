"""Large independent tasks, such as searches, runs and folds, on any `concurrent.futures.Executor`."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from itertools import islice

from gramloom.errors import GramloomError
from gramloom.runtime.parallel.threads import Result, Task
from gramloom.runtime.user_code.outcomes import describe

_TASKS_UNDER_WAY = 256  # on an executor that does not say how many workers it has


def width_of(executor: Executor) -> int:
    """How many tasks an executor runs at once, or 0 if it does not say."""
    return getattr(executor, "_max_workers", 0)


def broken(error: BaseException) -> GramloomError:
    """An executor's own error, in the user's terms."""
    if isinstance(error, ImportError):
        return GramloomError(f"a task cannot run: {error}")
    if _is_killed_worker(error):
        advice = "give them more memory, or run a function that crashes with processes=True"
        return GramloomError(f"workers keep dying on one task; {advice}")
    cause = "it dropped its tasks" if isinstance(error, CancelledError) else describe(error)
    return GramloomError(f"the executor has broken down ({cause}); start a new one")


def _is_killed_worker(error: BaseException) -> bool:
    return type(error).__name__ == "KilledWorker"  # Dask's, which need not be installed


def completed(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    executor: Executor,
    stop: Callable[[], object] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Each task's position and result, as it ends. `work` and the tasks must pickle, to leave this process.

    `stop` is asked about 20 times a second. Once it is true, and on any error, the other tasks are cancelled.
    """
    waiting, running = enumerate(tasks), dict[Future[Result], int]()
    try:
        while not (stop and stop()):
            room = (2 * width_of(executor) or _TASKS_UNDER_WAY) - len(running)
            for position, task in islice(waiting, max(room, 0)):
                running[executor.submit(work, task)] = position
            if not running:
                break
            for future in wait(running, 0.05, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except Exception as error:
        if isinstance(error, BrokenExecutor | CancelledError | ImportError) or _is_killed_worker(error):
            raise broken(error) from None
        raise
    finally:
        for future in running:
            future.cancel()

"""A process that calls one function. Each has its own pipes, so its death or killing touches no other."""

import contextlib
import os
import pickle
import sys
import threading
from collections.abc import Sequence
from subprocess import PIPE
from typing import IO, Any, cast

import cloudpickle

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.calls import Code, call_for
from gramloom.runtime.user_code.children import Children, python_line
from gramloom.runtime.user_code.outcomes import Failure, crashed, describe, timed_out

# How long a worker has to stop an overdue call by itself, which spares a restart.
GRACE_SECONDS = 1.0


class WorkerLostError(Exception):
    """The worker died or was killed during a task."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)  # so that it can be pickled
        self.failure = failure


def pack(function: Code) -> bytes:
    try:
        return cloudpickle.dumps(function)
    except Exception as error:
        raise GramloomError(
            f"the function cannot be sent to a worker process ({describe(error)}); "
            "define it at the top of a module, or use one job"
        ) from None


class WorkerProcess:
    def __init__(self, packed_function: bytes, children: Children, remedy: str = "use one job") -> None:
        self._children = children
        self._process = children.start(python_line(__name__, "serve"), stdin=PIPE, stdout=PIPE)
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        try:
            problem = self._ask(packed_function)
        except WorkerLostError as lost:
            problem = lost.failure.message
        if problem:
            self.close()
            raise GramloomError(f"a worker process cannot load the function ({problem}); {remedy}")

    def call_for(self, seconds: float, items: Sequence[Any], timeout: float) -> tuple[list[Any], float]:
        killed = threading.Event()

        def kill() -> None:
            killed.set()
            self._children.end(self._process)

        timer = threading.Timer(min(seconds + timeout + GRACE_SECONDS, threading.TIMEOUT_MAX), kill)
        timer.daemon = True
        timer.start()
        try:
            return self._ask((seconds, items, timeout))
        except WorkerLostError as lost:
            raise WorkerLostError(timed_out(timeout) if killed.is_set() else lost.failure) from None
        finally:
            timer.cancel()

    def _ask(self, request: object) -> Any:
        try:
            _send(request, self._requests)
            return pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise WorkerLostError(crashed(self.close())) from None

    def close(self) -> int:
        status = self._children.end(self._process)
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        return status


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def portable(value: Any) -> Any:
    """The value, or the name of its type where it cannot leave this process, as a match or a parser's tree may not."""
    if value is None or isinstance(value, int | float | Failure):
        return value
    try:
        return pickle.loads(pickle.dumps(value))
    except Exception:
        return f"<{type(value).__name__}>"


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with contextlib.suppress(EOFError, BrokenPipeError):
        try:
            function = pickle.loads(pickle.load(requests))
        except Exception as error:
            _send(describe(error), replies)
            return
        _send("", replies)
        while True:
            seconds, items, timeout = pickle.load(requests)
            outcomes, taken = call_for(seconds, function, items, timeout)
            _send((list(map(portable, outcomes)), taken), replies)

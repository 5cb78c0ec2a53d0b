"""A process that calls one function. Each has its own pipes, so its death or killing touches no other."""

import contextlib
import math
import os
import pickle
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from subprocess import PIPE
from typing import IO, Any, cast

import cloudpickle

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.calls import Code, call_for
from gramloom.runtime.user_code.children import Children, python_line
from gramloom.runtime.user_code.functions import FileFunction
from gramloom.runtime.user_code.outcomes import Failure, crashed, describe, raised, timed_out
from gramloom.runtime.user_code.scratch import enter_scratch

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
    """Making one waits until the function has loaded, which no time-out covers."""

    def __init__(self, packed_function: bytes, children: Children, remedy: str = "use one job") -> None:
        self._children, self._folder = children, children.new_folder()
        self._process = children.start(python_line(__name__, "serve"), stdin=PIPE, stdout=PIPE)
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        try:
            problem = self._ask((packed_function, self._folder), math.inf, math.inf)
        except WorkerLostError as lost:
            problem = lost.failure.message
        if problem:
            self.close()
            raise GramloomError(f"a worker process cannot load the function ({problem}); {remedy}")

    def call(self, item: Any, timeout: float) -> Any:
        """One outcome, at the least cost: the worker sets no timer, so an overdue call costs a restart."""
        return self._ask((None, item, None), timeout, timeout)

    def call_for(self, seconds: float, items: Sequence[Any], timeout: float) -> tuple[list[Any], float]:
        return self._ask((seconds, items, timeout), seconds + timeout + GRACE_SECONDS, timeout)

    def _ask(self, request: object, patience: float, timeout: float) -> Any:
        deadline = time.monotonic() + patience
        self._children.watch(
            self._process, lambda: timed_out(timeout) if time.monotonic() > deadline else None
        )
        try:
            _send(request, self._requests)
            reply = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            killed, status = self._children.unwatch(self._process), self.close()
            raise WorkerLostError(crashed(status) if killed is None else killed) from None
        except BaseException:
            self._children.unwatch(self._process)
            self.close()  # or its reply would pass for that of the next request
            raise
        if (killed := self._children.unwatch(self._process)) is not None:
            self.close()
            raise WorkerLostError(killed)
        return reply

    def close(self) -> int:
        status = self._children.end(self._process)
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return status


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def portable(value: Any) -> Any:
    """The value, or the name of its type where it cannot leave this process, as a match or a parser's tree may not."""
    if value is None or isinstance(value, int | float | str | Failure):
        return value
    try:
        return pickle.loads(pickle.dumps(value))
    except Exception:
        return f"<{type(value).__name__}>"


def serve() -> None:
    """The worker's main function."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with contextlib.suppress(EOFError, BrokenPipeError):
        packed, folder = pickle.load(requests)
        try:
            function = pickle.loads(packed)
            if isinstance(function, FileFunction):
                if function.workdir:
                    os.chdir(function.workdir)
                else:
                    enter_scratch(folder)
        except Exception as error:
            _send(describe(error), replies)
            return
        _send("", replies)
        while True:
            _send(_reply(function, *pickle.load(requests)), replies)


def _reply(function: Callable[[Any], Any], seconds: float | None, asked: Any, timeout: float) -> Any:
    if seconds is not None:
        outcomes, taken = call_for(seconds, function, asked, timeout)
        return list(map(portable, outcomes)), taken
    try:
        return portable(function(asked))
    except BaseException as error:
        return raised(error)

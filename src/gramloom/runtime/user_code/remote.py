"""Users' code on an executor's worker, which may be on another machine."""

import pickle
import threading
import time
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.calls import Code, call_for
from gramloom.runtime.user_code.children import Children
from gramloom.runtime.user_code.outcomes import describe
from gramloom.runtime.user_code.worker_process import WorkerProcess, pack, portable

LINGER_SECONDS = 2.0  # a worker cannot tell when a run ends, so a child that has no work for this long ends
_STARTS_TO_LINGER = 10  # one that is slow to start waits longer


class RemoteCode:
    """Code on its way to a worker. It is packed only if it leaves this process, and then once, closures and all."""

    def __init__(self, code: Code, in_child: bool) -> None:
        self.code, self.in_child = code, in_child

    @cached_property
    def packed(self) -> bytes:
        return pack(self.code)

    def __reduce__(self) -> tuple[Any, ...]:
        return _PackedCode, (self.packed, self.in_child)


class _PackedCode:
    """What `RemoteCode` unpickles as."""

    def __init__(self, packed: bytes, in_child: bool) -> None:
        self.packed, self.in_child = packed, in_child


def call_on_worker(
    seconds: float, code: RemoteCode | _PackedCode, items: Sequence[Any], timeout: float
) -> tuple[list[Any], float]:
    """The task that an executor gets: `call_for`, in the worker itself or in a child that can be killed."""
    if code.in_child:
        child = _Child.idle(code.packed) or _Child(code.packed)
        return child.call_for(seconds, items, timeout)
    if isinstance(code, RemoteCode):
        return call_for(seconds, code.code, items, timeout)
    outcomes, taken = call_for(seconds, _unpack(code.packed), items, timeout)
    return list(map(portable, outcomes)), taken


@lru_cache(1)
def _unpack(packed: bytes) -> Code:
    try:
        return pickle.loads(packed)
    except Exception as error:
        message = f"a worker cannot load the function ({describe(error)})"
        raise GramloomError(f"{message}; install what it imports on every worker") from None


class _Child:
    """A process that is kept between tasks."""

    _lock = threading.Lock()
    _idle: "dict[_Child, threading.Timer]" = {}  # noqa: RUF012

    def __init__(self, packed: bytes) -> None:
        began, self._packed, self._children = time.monotonic(), packed, Children()
        try:
            self._process = WorkerProcess(packed, self._children, "install what it imports on every worker")
        except BaseException:
            self._children.close()
            raise
        self._linger = max(LINGER_SECONDS, _STARTS_TO_LINGER * (time.monotonic() - began))

    @classmethod
    def idle(cls, packed: bytes) -> "_Child | None":
        with cls._lock:
            child = next((each for each in cls._idle if each._packed == packed), None)
            if child:
                cls._idle.pop(child).cancel()
            return child

    def call_for(self, seconds: float, items: Sequence[Any], timeout: float) -> tuple[list[Any], float]:
        try:
            result = self._process.call_for(seconds, items, timeout)
        except BaseException:
            self._close()
            raise
        with self._lock:
            timer = self._idle[self] = threading.Timer(self._linger, self._expire)
            timer.daemon = True
            timer.start()
        return result

    def _expire(self) -> None:
        with self._lock:
            if self._idle.get(self) is not threading.current_thread():
                return
            del self._idle[self]
        self._close()

    def _close(self) -> None:
        self._process.close()
        self._children.close()

"""Calls of users' code in this thread, with a time-out that costs nothing for each call."""

import contextlib
import ctypes
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from gramloom.runtime.user_code.children import Children
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.functions import FileFunction
from gramloom.runtime.user_code.outcomes import raised, timed_out

Code = Callable[[Any], Any] | Command
Stop = Callable[[], object]

_GRACE_SECONDS = 0.5  # for the call that is under way when a run is told to stop


class _TimeoutInterrupt(BaseException):
    """Not an Exception, so that the `except Exception` of users' code lets it through."""


def runs_in_scratch(code: Code) -> bool:
    return isinstance(code, Command | FileFunction) and code.workdir is None


def call_each(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    timeout: float,
    outcomes: list[Any],
    stop: Stop | None,
) -> None:
    """Append each item's value or Failure to the empty list `outcomes`, until `stop()` is true.

    A call that is under way by then is soon abandoned, and has no outcome.
    """
    _Timer(timeout, outcomes, stop, _GRACE_SECONDS).call_each(function, items)


def call_for(seconds: float, code: Code, items: Sequence[Any], timeout: float) -> tuple[list[Any], float]:
    """A worker's task: the outcomes of the first item and of those that start within `seconds`, and the time taken."""
    outcomes: list[Any] = []
    started = time.monotonic()

    def is_late() -> bool:
        return time.monotonic() - started > seconds

    if isinstance(code, Command):
        with Children() as children:
            for item in items:
                outcomes.append(code.run(item, timeout, children))
                if is_late():
                    break
    else:
        _Timer(timeout, outcomes, is_late, math.inf).call_each(code, items)
    return outcomes, time.monotonic() - started


class _Timer:
    """Looks at the number of outcomes on a timer, and interrupts a call that has held it still for too long."""

    def __init__(self, timeout: float, outcomes: list[Any], stop: Stop | None, grace: float) -> None:
        self._timeout, self._outcomes, self._stop, self._grace = timeout, outcomes, stop, grace
        self._abandon_at = math.inf
        self._interval = min(0.05, max(0.002, timeout / 8))
        self._count, self._since = 0, time.monotonic()
        self._overdue: set[int] = set()
        self._abandoned: int | None = None
        self._calling = self._stopping = self._asking = False

    def call_each(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        outcomes = self._outcomes
        append = outcomes.append
        try:
            with self._ticking():
                while len(outcomes) < len(items) and not self._stopping:
                    try:
                        self._call_from(len(outcomes), function, items, append)
                    except _TimeoutInterrupt:
                        self._calling = False
                        if len(outcomes) in self._overdue:
                            append(None)
        finally:
            self._mark_overdue()

    def _mark_overdue(self) -> None:
        """A bare `except:` can turn the interruption into a value, which must not pass for an answer."""
        for index in takewhile(lambda index: index < len(self._outcomes), sorted(self._overdue)):
            self._outcomes[index] = timed_out(self._timeout)
        if self._abandoned is not None:
            del self._outcomes[self._abandoned :]

    def _call_from(
        self, first: int, function: Callable[[Any], Any], items: Sequence[Any], append: Any
    ) -> None:
        self._calling = True
        try:
            for index in range(first, len(items)):
                try:
                    append(function(items[index]))
                except (KeyboardInterrupt, _TimeoutInterrupt):
                    raise
                except BaseException as error:
                    append(raised(error))
                if self._stopping:
                    break
        finally:
            self._calling = False

    def _is_overdue(self) -> bool:
        if not self._calling or self._asking:
            return False
        began, self._asking = time.monotonic(), True  # `stop` may save a checkpoint, and outlast the timer
        try:
            self._mark_overdue()
            self._stopping = bool(self._stop and self._stop()) or self._stopping
        finally:
            self._asking = False
        now, count = time.monotonic(), len(self._outcomes)
        self._since += now - began
        if self._stopping:
            self._abandon_at = min(self._abandon_at, now + self._grace)
        if now > self._abandon_at:
            self._abandoned = count
            return True
        if count != self._count:
            self._count, self._since = count, now
        elif now - self._since >= self._timeout:
            self._overdue.add(count)
            return True
        return False

    def _ticking(self) -> contextlib.AbstractContextManager[None]:
        if self._timeout == math.inf and self._stop is None:
            return contextlib.nullcontext()
        alarm_is_free = (
            hasattr(signal, "setitimer")
            and threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
            and not signal.getitimer(signal.ITIMER_REAL)[0]
        )
        return self._alarm() if alarm_is_free else self._watching_thread()

    @contextlib.contextmanager
    def _alarm(self) -> Iterator[None]:
        """A signal also breaks into sleeps, regular expressions and big-number arithmetic."""

        def look(*_: object) -> None:
            if self._is_overdue():
                raise _TimeoutInterrupt

        signal.signal(signal.SIGALRM, look)
        signal.setitimer(signal.ITIMER_REAL, self._interval, self._interval)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            if signal.getsignal(signal.SIGALRM) is look:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)

    @contextlib.contextmanager
    def _watching_thread(self) -> Iterator[None]:
        """Without a signal, a call can be interrupted only while it runs Python code."""
        caller, done = ctypes.c_ulong(threading.get_ident()), threading.Event()

        def look() -> None:
            while not done.wait(self._interval):
                if self._is_overdue() and self._calling:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(_TimeoutInterrupt))

        watcher = threading.Thread(target=look, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

"""Child processes and their scratch folders. Neither outlives its run, even when this process is killed."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, Self, TypeAlias

from gramloom.runtime.user_code.outcomes import Failure

Process: TypeAlias = "subprocess.Popen[bytes]"
Check = Callable[[], Failure | None]

_SECONDS_BETWEEN_CHECKS = 0.02  # how late a time-out may be

# A killed process cannot clean up, but its pipes close. The guard waits for that, and ends the groups still listed.
_GUARD = """
import os, signal, sys
groups = set()
for line in sys.stdin:
    groups ^= {int(line)}
for group in groups:
    try:
        os.killpg(group, signal.SIGKILL)
    except OSError:
        pass
import shutil
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


class Children:
    """Starts each process in a group of its own, so that ending it also ends whatever it started."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._running: dict[Process, Callable[[], object]] = {}  # with what kills each one's group
        self._checks: dict[Process, Check] = {}
        self._failures: dict[Process, Failure] = {}
        self._guard: Process | None = None
        self._root = ""
        self._closed = threading.Event()

    def _open(self) -> None:
        with self._lock:
            if self._closed.is_set():
                raise CancelledError
            if self._root:
                return
            self._root = tempfile.mkdtemp(prefix="gramloom-")
            threading.Thread(target=self._run_checks, name="gramloom-watchdog", daemon=True).start()
            if sys.platform != "win32":
                self._guard = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _GUARD, self._root],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    bufsize=0,
                    start_new_session=True,
                )

    def new_folder(self) -> Path:
        """An empty folder, which `close` removes."""
        self._open()
        return Path(tempfile.mkdtemp(dir=self._root))

    def start(self, words: Sequence[str], **options: Any) -> Process:
        self._open()
        process, kill = _start_group(words, options)
        with self._lock:
            self._running[process] = kill
            self._tell_guard(process)
        if self._closed.is_set():
            self.end(process)
            raise CancelledError
        return process

    def watch(self, process: Process, check: Check) -> None:
        """Until `unwatch`, another thread calls `check` now and then, and kills the process if it gives a failure."""
        self._checks[process] = check

    def unwatch(self, process: Process) -> Failure | None:
        """The failure for which the process was killed, if it was."""
        with self._lock:
            self._checks.pop(process, None)
            return self._failures.pop(process, None)

    def _run_checks(self) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_CHECKS):
            with self._lock:
                for process, check in self._checks.copy().items():
                    if process in self._running and (failure := check()) is not None:
                        self._failures[process] = failure
                        self._kill(process)

    def end(self, process: Process) -> int:
        """Kill `process` and its group, if they still run, and return its exit status."""
        self._kill(process)
        return process.wait()

    def _kill(self, process: Process) -> None:
        with self._lock:
            if kill := self._running.pop(process, None):
                with contextlib.suppress(OSError):
                    kill()
                self._tell_guard(process)

    def _tell_guard(self, process: Process) -> None:
        if self._guard and self._guard.stdin:
            with contextlib.suppress(OSError):
                self._guard.stdin.write(b"%d\n" % process.pid)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            running = list(self._running)
        for process in running:
            self.end(process)
        with self._lock:
            guard, self._guard = self._guard, None
        if guard:
            guard.kill()
            guard.communicate()
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _start_group(words: Sequence[str], options: dict[str, Any]) -> tuple[Process, Callable[[], object]]:
    """A new process, and a function that kills it with all its descendants."""
    if sys.platform == "win32":
        from gramloom.runtime.user_code.windows import start_in_job

        return start_in_job(words, options)
    process = subprocess.Popen(words, start_new_session=True, **options)
    return process, lambda: os.killpg(process.pid, signal.SIGKILL)


def python_line(module: str, function: str) -> list[str]:
    """The words that call one of our functions in a new process, which finds modules where this one does."""
    main = f"import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from {module} import {function}; {function}()"
    return [sys.executable, "-c", main, *(str(Path(folder).absolute()) for folder in sys.path)]

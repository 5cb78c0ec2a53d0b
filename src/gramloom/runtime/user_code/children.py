"""Child processes that cannot outlive their run, even when this process is killed."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any, Self

_HAS_GROUPS = os.name == "posix"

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
"""


class Children:
    """Starts each process in a group of its own, so that ending it also ends whatever it started."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._guard: subprocess.Popen[bytes] | None = None
        self._closed = False

    def start(self, words: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise CancelledError
            if _HAS_GROUPS and self._guard is None:
                self._guard = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _GUARD],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    bufsize=0,
                    start_new_session=True,
                )
            process = subprocess.Popen(words, start_new_session=True, **streams)
            self._running.add(process)
            self._tell_guard(process)
        return process

    def end(self, process: subprocess.Popen[bytes]) -> int:
        """Kill `process` and its group, if they still run, and return its exit status."""
        with self._lock:
            if process in self._running:
                self._running.remove(process)
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL) if _HAS_GROUPS else process.kill()
                self._tell_guard(process)
        return process.wait()

    def _tell_guard(self, process: subprocess.Popen[bytes]) -> None:
        if self._guard and self._guard.stdin:
            with contextlib.suppress(OSError):
                self._guard.stdin.write(b"%d\n" % process.pid)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._running)
        for process in running:
            self.end(process)
        if guard := self._guard:
            self._guard = None
            guard.kill()
            guard.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def python_line(module: str, function: str) -> list[str]:
    """The words that call one of our functions in a new process, which finds modules where this one does."""
    main = f"import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from {module} import {function}; {function}()"
    return [sys.executable, "-c", main, *map(str, sys.path)]

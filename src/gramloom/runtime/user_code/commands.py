"""A program that the user names, run once for each text."""

import contextlib
import os
import re
import shlex
import shutil
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.children import Children
from gramloom.runtime.user_code.outcomes import Failure, crashed, timed_out

MAX_OUTPUT_BYTES = 1 << 28
KEPT_OUTPUT_BYTES = 1 << 16
_FILE_MARK = re.compile(r"\{\}(\.\w+$)?")
_SHELL_OPERATOR = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<!\S)(\|\|?|&&|<(?!\S)|[12&]?>)""")


class Finished(NamedTuple):
    """A command's exit status, and the last 64 kB of its standard output and standard error."""

    status: int
    output: str
    errors: str


class Command:
    """A program and its arguments, split as a shell would but run with none.

    It gets the text, as UTF-8 with no line end added, on standard input, or in a temporary file whose path
    replaces `{}`. With `{}.c` the file has that extension. A program that cannot start is a GramloomError.
    """

    def __init__(self, line: str | Sequence[str]) -> None:
        self.words = _split(line) if isinstance(line, str) else list(line)
        if not self.words:
            raise GramloomError("the command is empty; give a program and its arguments")
        program = self.words[0] = os.path.expanduser(self.words[0])  # noqa: PTH111 (Path would drop a leading ./)
        if not shutil.which(program) and not _FILE_MARK.search(program):
            if not Path(program).is_file():
                raise self._cannot_start("there is no such program; check its name and your PATH")
            if not os.access(program, os.X_OK):
                raise self._cannot_start("it is not executable; run chmod +x on it, or name its interpreter")
            raise self._cannot_start(f"it is not on your PATH; write ./{program}")

    def __str__(self) -> str:
        return shlex.join(self.words)

    def _cannot_start(self, cause: str) -> GramloomError:
        return GramloomError(f"cannot start {self.words[0]}: {cause}")

    def run(self, text: str, timeout: float, children: Children) -> Finished | Failure:
        """Run once. Death by a signal is a crash; any exit status is an answer."""
        data = text.encode("utf-8", "surrogatepass")
        with contextlib.ExitStack() as files:
            given, output, errors = (files.enter_context(tempfile.TemporaryFile()) for _ in range(3))
            words = self.words
            if any(map(_FILE_MARK.search, words)):
                folder = files.enter_context(tempfile.TemporaryDirectory(prefix="gramloom-"))
                words = [_FILE_MARK.sub(lambda mark: _save(data, folder, mark[1]), word) for word in words]
            else:
                given.write(data)
                given.seek(0)
            try:
                process = children.start(words, stdin=given, stdout=output, stderr=errors)
            except OSError as error:
                raise self._cannot_start(f"{error.strerror}; if it is a script, check its #! line") from None
            deadline, done = time.monotonic() + timeout, threading.Event()
            stopped: list[Failure] = []

            def watch() -> None:
                while not stopped and not done.wait(min(0.05, timeout)):
                    if time.monotonic() >= deadline:
                        stopped.append(timed_out(timeout))
                    elif _size(output) + _size(errors) > MAX_OUTPUT_BYTES:
                        stopped.append(Failure("crashed", f"it printed over {MAX_OUTPUT_BYTES >> 20} MB"))
                children.end(process)

            watcher = threading.Thread(target=watch, daemon=True)
            watcher.start()
            try:
                status = process.wait()
            finally:
                done.set()
                watcher.join()
            if status < 0 or (stopped and status):
                return stopped[0] if stopped else crashed(status)
            return Finished(status, _tail(output), _tail(errors))


def _split(line: str) -> list[str]:
    try:
        words = shlex.split(line if os.name == "posix" else line.replace("\\", "\\\\"))
    except ValueError as error:
        raise GramloomError(
            f"the command {line!r} cannot be split into words: {str(error).lower()}"
        ) from None
    if operator := next(filter(None, _SHELL_OPERATOR.findall(line)), None):
        raise GramloomError(
            f"commands run with no shell, so {operator} cannot work; write sh -c {shlex.quote(line)}"
        )
    return words


def _save(data: bytes, folder: str, extension: str | None) -> str:
    path = Path(folder, f"input{extension or ''}")
    path.write_bytes(data)
    return str(path)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, _size(file) - KEPT_OUTPUT_BYTES))
    return file.read(KEPT_OUTPUT_BYTES).decode("utf-8", "replace")

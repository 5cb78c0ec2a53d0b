"""A program that the user names, run once for each text."""

import contextlib
import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.children import Children
from gramloom.runtime.user_code.outcomes import Failure, crashed, is_crash, timed_out
from gramloom.runtime.user_code.scratch import anchored, checked_workdir, module_search_path

MAX_OUTPUT_BYTES = 1 << 28  # a program that prints without end must not fill the disk
KEPT_OUTPUT_BYTES = 1 << 16  # enough for a traceback, or a line of errors for lexicase selection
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

    Args:
        line: The command line, or its words. Its relative paths are taken from the current folder.
        workdir: The folder to run in. By default each run has an empty scratch folder.
    """

    def __init__(self, line: str | Sequence[str], workdir: str | os.PathLike[str] | None = None) -> None:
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
        self.workdir, self._given_workdir = checked_workdir(workdir), workdir
        self.takes_file = any(map(_FILE_MARK.search, self.words))
        stays = self.workdir is not None and Path(self.workdir).samefile(".")
        self._anchored = self.words if stays else anchored(self.words)
        variables = module_search_path(self.words)
        self._environment = os.environ | variables if variables else None

    def __str__(self) -> str:
        return shlex.join(self.words)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Command, (self.words, self._given_workdir)  # another machine has its own paths

    def shell_line(self, file: str) -> str:
        """What to type to run it on a file."""
        if self.takes_file:
            return shlex.join(_FILE_MARK.sub(lambda _: file, word) for word in self.words)
        return f"{self} < {shlex.quote(file)}"

    def _cannot_start(self, cause: str) -> GramloomError:
        return GramloomError(f"cannot start {self.words[0]}: {cause}")

    def run(self, text: str, timeout: float, children: Children) -> Finished | Failure:
        """Run once. Death by a signal is a crash; any exit status is an answer."""
        data, folder = as_bytes(text), children.new_folder()
        with contextlib.ExitStack() as files:
            files.callback(shutil.rmtree, folder, ignore_errors=True)
            given, output, errors = (files.enter_context(tempfile.TemporaryFile()) for _ in range(3))
            words = self._anchored
            if self.takes_file:
                words = [_FILE_MARK.sub(lambda mark: _save(data, folder, mark[1]), word) for word in words]
            else:
                given.write(data)
                given.seek(0)
            place = {"cwd": self.workdir or folder, "env": self._environment}
            try:
                process = children.start(words, stdin=given, stdout=output, stderr=errors, **place)
            except OSError as error:
                raise self._cannot_start(f"{error.strerror}; if it is a script, check its #! line") from None
            deadline = time.monotonic() + timeout

            def check() -> Failure | None:
                if _size(output) + _size(errors) > MAX_OUTPUT_BYTES:
                    return Failure("crashed", f"it printed over {MAX_OUTPUT_BYTES >> 20} MB")
                return timed_out(timeout) if time.monotonic() >= deadline else None

            children.watch(process, check)
            try:
                status = process.wait()
            finally:
                stopped = children.unwatch(process)
                children.end(process)
            if stopped is not None and status:
                return stopped
            if is_crash(status):
                return crashed(status, _tail(errors))
            return Finished(status, _tail(output), _tail(errors))


def as_bytes(text: str) -> bytes:
    """What a command gets: UTF-8, in which bytes that were read with `surrogateescape` are themselves again."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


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


def _save(data: bytes, folder: Path, extension: str | None) -> str:
    path = Path(folder, f"input{extension or ''}")
    path.write_bytes(data)
    return str(path)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, _size(file) - KEPT_OUTPUT_BYTES))
    return file.read(KEPT_OUTPUT_BYTES).decode("utf-8", "replace")

"""Users' code as they name it on the command line. `runtime.workers.Workers` runs both kinds."""

import contextlib
import hashlib
import inspect
import os
import re
import shlex
import shutil
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NamedTuple

from gramloom.errors import GramloomError, Place
from gramloom.runtime.children import Children
from gramloom.runtime.outcomes import Failure, crashed, describe, timed_out

MAX_OUTPUT_BYTES = 1 << 28
KEPT_OUTPUT_BYTES = 1 << 16
_FILE_MARK = re.compile(r"\{\}(\.\w+$)?")
_SHELL_OPERATOR = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<!\S)(\|\|?|&&|<(?!\S)|[12&]?>)""")
_loading = threading.RLock()


class FileFunction:
    """The function that `FILE.py:FUNCTION` names. It pickles as that name and the file's `source`.

    So a worker needs no copy of the file, and an edit during a run changes nothing. The file runs once in each
    process, and may import its neighbours. What it prints goes to standard error. `function` is the bare function.
    """

    def __init__(self, name: str, source: bytes | None = None) -> None:
        file, colon, function = name.rpartition(":")
        if not (colon and file and all(part.isidentifier() for part in function.split("."))):
            raise GramloomError(f"{name!r} names no function; write FILE.py:FUNCTION, as in score.py:fitness")
        self.name = name
        self._reference = f"{Path(file).expanduser().resolve()}:{function}"
        self.source = _read(file) if source is None else source
        with _loading:
            self.function = _find(_run_file(file, self.source), function, Place(file))

    def __call__(self, text: Any) -> Any:
        with printing_to_stderr():
            return self.function(text)

    def __reduce__(self) -> tuple[type, tuple[str, bytes]]:
        return FileFunction, (self._reference, self.source)

    def __str__(self) -> str:
        return self.name


def _read(file: str) -> bytes:
    try:
        return Path(file).expanduser().read_bytes()
    except OSError as error:
        raise GramloomError(f"cannot be read ({error.strerror}); check the path", Place(file)) from None


def _run_file(file: str, source: bytes) -> ModuleType:
    path = Path(file).expanduser().resolve()
    # Under its own name, a file called random.py would replace the standard module.
    name = "gramloom_user_" + hashlib.sha256(bytes(path) + source).hexdigest()[:12]
    if name in sys.modules:
        return sys.modules[name]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        with printing_to_stderr():
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", 0)
        message = f"fails as it loads ({describe(error)}); correct the file"
        raise GramloomError(message, Place(file, line or 0)) from None
    return module


def _find(module: ModuleType, name: str, place: Place) -> Callable[[Any], Any]:
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        own = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        advice = f"it has {', '.join(own)}" if own else f"define one with `def {name}(text):`"
        raise GramloomError(f"has no function {name}; {advice}", place)
    if inspect.iscoroutinefunction(found):
        raise GramloomError(f"{name} is async; give a plain function, which may call asyncio.run", place)
    if inspect.isfunction(found):
        try:
            inspect.signature(found, follow_wrapped=False).bind("")
        except TypeError as error:
            raise GramloomError(f"{name} must take one argument, the text ({error})", place) from None
    return found


@contextlib.contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep standard output for results, also from compiled code and child processes."""
    if threading.current_thread() is not threading.main_thread():
        yield  # the streams belong to the whole process, so only one thread may swap them
        return
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError, AttributeError):
            sys.stdout.flush()
            saved = os.dup(1)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 1)
            undo.callback(sys.stdout.flush)
            os.dup2(2, 1)
        undo.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield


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

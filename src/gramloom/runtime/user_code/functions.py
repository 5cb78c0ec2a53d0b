"""A function that the user names as `FILE.py:FUNCTION`."""

import contextlib
import copy
import hashlib
import inspect
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import GeneratorType, ModuleType
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.runtime.user_code.outcomes import describe
from gramloom.runtime.user_code.scratch import checked_workdir

Wrapper = Callable[[Callable[[Any], Any], Any], Any]

_loading = threading.RLock()


class FileFunction:
    """The function that `FILE.py:FUNCTION` names, which is called in worker processes.

    The file runs once in each process, and may import its neighbours. What it prints goes to standard error. A
    worker needs no copy of the file, and an edit during a run changes nothing.

    Args:
        name: `FILE.py:FUNCTION`.
        workdir: The folder in which it is called. By default each process has a scratch folder.
    """

    def __init__(self, name: str, workdir: str | os.PathLike[str] | None = None) -> None:
        file, colon, self._attribute = name.rpartition(":")
        if not (colon and file and all(part.isidentifier() for part in self._attribute.split("."))):
            raise GramloomError(f"{name!r} names no function; write FILE.py:FUNCTION, as in score.py:fitness")
        self.name, self.workdir, self.source = name, checked_workdir(workdir), _read(file)
        self.path = Path(file).expanduser().resolve()
        self.wrapper: Wrapper | None = None
        self._load(file)

    def _load(self, file: str) -> None:
        with _loading:
            self.function = _find(_run_file(file, self.source), self._attribute, Place(file))

    def __call__(self, text: Any) -> Any:
        return self.wrapper(self.function, text) if self.wrapper else self.function(text)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "function"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._load(str(self.path))

    def __str__(self) -> str:
        return self.name


def wrapped(function: Callable[[Any], Any], wrapper: Wrapper) -> Callable[[Any], Any]:
    """A function that calls `wrapper(function, text)` wherever `function` would have run."""
    if not isinstance(function, FileFunction):
        return partial(wrapper, function) if callable(function) else function
    other = copy.copy(function)
    other.wrapper = wrapper
    return other


def run_to_end(function: Callable[[Any], Any], text: Any) -> Any:
    """`function(text)`, with a generator as the list of its items, since it does nothing until it is read."""
    value = function(text)
    return list(value) if isinstance(value, GeneratorType) else value


def takes_generation(function: Any) -> bool:
    """Whether a fitness function has a parameter named `generation`, after the text."""
    try:
        plain = function.function if isinstance(function, FileFunction) else function
        return "generation" in list(inspect.signature(plain).parameters)[1:]
    except (TypeError, ValueError):  # no function, or a built-in one
        return False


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
        with _printing_to_stderr():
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
    if inspect.isfunction(found) and not takes_generation(found):
        try:
            inspect.signature(found, follow_wrapped=False).bind("")
        except TypeError as error:
            raise GramloomError(f"{name} must take one argument, the text ({error})", place) from None
    return found


@contextlib.contextmanager
def _printing_to_stderr() -> Iterator[None]:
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

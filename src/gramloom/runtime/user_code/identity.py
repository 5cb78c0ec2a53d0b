"""What tells one piece of users' code from another, as far as that shows from outside."""

import ast
import dis
import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from gramloom.runtime.user_code.calls import Code
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.functions import FileFunction

_SCRIPTS = {".py", ".sh", ".js", ".rb", ".pl", ".r", ".jl", ".lua", ".awk", ".jar"}


def code_identity(code: Code) -> tuple[str, list[Any]]:
    """A name to show, and parts to take a fingerprint of. Comments, and files that the code opens, do not count."""
    if isinstance(code, FileFunction):
        return code.name.rpartition(":")[2], [ast.dump(ast.parse(code.source))]
    if isinstance(code, Command):  # its other files may be logs, which change as it runs
        own = [word for word in code.words if Path(word).suffix.lower() in _SCRIPTS]
        own += code.words[:1] * (os.sep in code.words[0] and not Path(code.words[0]).is_absolute())
        return str(code), [Path(word).read_bytes() for word in own if os.path.isfile(word)]  # noqa: PTH113
    if isinstance(code, partial):
        name, parts = code_identity(code.func)
        return name, [*parts, *filter(is_plain, [*code.args, *code.keywords.values()])]
    name = getattr(code, "__qualname__", type(code).__qualname__)
    if not inspect.isfunction(code):
        return name, []
    steps = list(_steps(code.__code__))
    around = {}
    for variable, cell in zip(code.__code__.co_freevars, code.__closure__ or ()):
        with suppress(ValueError):  # not yet assigned
            around[variable] = cell.cell_contents
    around |= {value: code.__globals__.get(value) for step, value in steps if step == "LOAD_GLOBAL"}
    counters = {value for step, value in steps if step in ("STORE_GLOBAL", "STORE_DEREF")}
    values = [*(code.__defaults__ or ()), *(value for key, value in around.items() if key not in counters)]
    return name, [steps, *filter(is_plain, values)]


def is_plain(value: Any) -> bool:
    """Whether a value is data that is the same in every process. A list or a dictionary may be a growing log."""
    if type(value) is tuple:
        return not any(isinstance(each, np.ndarray) or not is_plain(each) for each in value)
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufU"
    return value is None or isinstance(value, int | float | str | bytes | np.number)


def _steps(code: CodeType) -> Iterator[tuple[str, Any]]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _steps(step.argval)
        else:
            yield (
                step.opname,
                sorted(map(repr, step.argval)) if type(step.argval) is frozenset else step.argval,
            )

"""What tells one piece of users' code from another, as far as that shows from outside."""

import ast
import dis
import inspect
import linecache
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
_NEWER_FIELDS = {"type_params", "is_lazy"}


def code_identity(code: Code, *, as_before: bool = False) -> tuple[str, list[Any]]:
    """A name to show, and parts to take a fingerprint of. Comments, and files that the code opens, do not count.

    The parts are the same under any version of Python, unless a function has no source. With `as_before`, they are
    those that versions up to 0.2.0 stored.
    """
    if isinstance(code, FileFunction):
        tree = ast.parse(code.source)
        return code.name.rpartition(":")[2], [ast.dump(tree) if as_before else _dump(tree)]
    if isinstance(code, Command):  # its other files may be logs, which change as it runs
        own = [word for word in code.words if Path(word).suffix.lower() in _SCRIPTS]
        if os.sep in code.words[0] and not Path(code.words[0]).is_absolute():
            own.append(code.words[0])
        return str(code), [Path(word).read_bytes() for word in own if os.path.isfile(word)]  # noqa: PTH113
    if isinstance(code, partial):
        name, parts = code_identity(code.func, as_before=as_before)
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
    variables = [key for key in around if key not in counters]
    source = None if as_before else _definition(code.__code__)
    if source:  # compilers differ in the order of their steps
        variables = sorted(key for key in variables if around[key] is not None)
    values = [*(code.__defaults__ or ()), *map(around.get, variables)]
    return name, [source or steps, *filter(is_plain, values)]


def _definition(code: CodeType) -> list[str]:
    """The syntax trees of the functions that start on this one's line, or none if its source is not at hand."""
    linecache.checkcache(code.co_filename)
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):
        return []
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda))
    return [
        _dump(node)
        for node in functions
        if min(each.lineno for each in [node, *getattr(node, "decorator_list", ())]) == code.co_firstlineno
    ]


def _dump(node: Any) -> str:
    """`ast.dump` as Python 3.11 writes it. Later versions add fields and leave others out."""
    if isinstance(node, list):
        return f"[{', '.join(map(_dump, node))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.JoinedStr):  # some releases of 3.12 add empty parts
        node = ast.JoinedStr([part for part in node.values if getattr(part, "value", None) != ""])
    fields = []
    for name, value in ast.iter_fields(node):
        is_default = value is None and getattr(type(node), name, ...) is None
        if not is_default and (value or name not in _NEWER_FIELDS):
            fields.append(f"{name}={_dump(value)}")
    return f"{type(node).__name__}({', '.join(fields)})"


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

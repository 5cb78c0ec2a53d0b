"""All use of Numba's private names, which is why pyproject.toml caps its version.

It gives our kernels a disk cache that cannot go stale, and makes Ctrl-C safe in them. Other users of Numba in the
same process see no change.
"""

import contextlib
import gc
import hashlib
import logging
import os
import pickle
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import CompileResultCacheImpl, FunctionCache, _CacheLocator
from numba.core.compiler_lock import global_compiler_lock
from numba.core.pythonapi import PythonAPI
from numba.core.runtime import rtsys
from numba.core.types import unliteral

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (gramloom[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DAMAGED = (OSError, EOFError, pickle.UnpicklingError)
_OBJECTS_BETWEEN_COLLECTIONS = 500_000  # at the usual 700, collecting takes a seventh of the compiler's time

compile_log = logging.getLogger("gramloom.compile")


def dispatcher_for(kernel: Callable[..., Any], counts_references: bool = True, **options: Any) -> Any:
    """`numba.njit(**options)(kernel)`, with our cache."""
    if not counts_references:
        options["_nrt"] = False
    options["no_cfunc_wrapper"] = True
    dispatcher: Any = numba.njit(**options)(kernel)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        dispatcher._cache = _Cache(kernel)
        dispatcher.compile = _compiling(type(dispatcher.targetctx))(dispatcher.compile)
        # Numba would compile a kernel again for each constant that another kernel passes to it.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)
    return dispatcher


def is_cached(kernel: Any) -> bool:
    """Whether calling it is likely to compile nothing."""
    if not hasattr(kernel, "py_func") or kernel.overloads:
        return True
    return any(Path(_Locator(kernel.py_func).get_cache_path()).glob(f"*.{kernel.__name__}-*.nbi"))


def is_compiler_callback(frame: FrameType) -> bool:
    """Whether LLVM called this frame, so that an exception in it would leave a kernel half made."""
    return frame.f_code.co_name.startswith("_raw_object_cache_")


@contextlib.contextmanager
def _compiling(context: Any) -> Iterator[None]:
    """Our settings, for as long as one of our kernels holds the compiler's lock."""
    with global_compiler_lock:
        threshold, outermost = gc.get_threshold(), "get_python_api" not in vars(context)
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS if threshold[0] else 0)
        context.get_python_api = lambda self, builder: _InterruptiblePythonAPI(self, builder)
        try:
            yield
        finally:
            gc.set_threshold(*threshold)
            if outermost:
                del context.get_python_api


class _InterruptiblePythonAPI(PythonAPI):
    """Makes a kernel return its result without running any Python code.

    Numba's own unpickles the result's class with a Python function. A waiting Ctrl-C is raised there, which Numba
    does not check for, and the process crashes.
    """

    def unserialize(self, structptr: Any) -> Any:
        if not isinstance(structptr, ir.GlobalVariable):  # an exception, for which Numba does check
            return super().unserialize(structptr)
        builder, name = self.builder, f"{structptr.name}.loaded"
        if name not in self.module.globals:
            slot = ir.GlobalVariable(self.module, self.pyobj, name)
            slot.linkage, slot.initializer = "internal", self.get_null_object()
        slot = self.module.globals[name]
        with builder.if_then(cgutils.is_null(builder, builder.load(slot)), likely=False):
            start, size = (builder.extract_value(builder.load(structptr), field) for field in (0, 1))
            data = self.bytes_from_string_and_size(start, builder.sext(size, self.py_ssize_t))
            unpickler = self.import_module(self.context.insert_const_string(self.module, "_pickle"))
            builder.store(self.call_method(unpickler, "loads", [data]), slot)
            self.decref(data)
            self.decref(unpickler)
        value = builder.load(slot)
        self.incref(value)
        return value


@cache
def _read(module: str) -> tuple[bytes, frozenset[str]]:
    """A module's source, and whatever it imports that may be another module of ours."""
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    imports = set()
    for parent, names in _IMPORT.findall(source.decode()):
        imports |= {parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))}
    return source, frozenset(imports)


@cache
def source_key(module: str) -> str:
    """Numba's own key misses callees and constants in other files, so this follows the imports."""
    reached, pending = set(), {module}
    while pending:
        reached |= pending
        pending = {name for each in pending for name in _read(each)[1]} - reached
    digest = hashlib.sha256(b"".join(_read(name)[0] for name in sorted(reached)))
    digest.update(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())  # type: ignore[attr-defined]
    return digest.hexdigest()[:16]


class _Locator(_CacheLocator):
    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._module = kernel.__module__
        self._py_file = kernel.__code__.co_filename

    def get_cache_path(self) -> str:
        root = os.environ.get("GRAMLOOM_CACHE_DIR") or platformdirs.user_cache_dir("gramloom")
        return str(Path(root, f"{self._module}-{self.get_source_stamp()}"))

    def get_source_stamp(self) -> str:
        return source_key(self._module)

    def get_disambiguator(self) -> str:
        return "kernel"

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_Locator":
        return cls(py_func)


class _Files(CompileResultCacheImpl):
    _locator_classes: Any = [_Locator]  # noqa: RUF012


class _Cache(FunctionCache):
    """A cache that is damaged or cannot be written costs a compilation, and nothing more."""

    _impl_class = _Files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba would first import all that compiling needs, which takes longer than a small job does.
            rtsys.initialize(target_context)
            found = self._load_overload(sig, target_context)
        except _DAMAGED:
            found = None
            with contextlib.suppress(OSError):
                self.flush()
        if found is None:
            compile_log.info("Compiling for this machine. This happens once, and can take a minute.")
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(*_DAMAGED):
            super().save_overload(sig, data)

"""The one decorator that compiles kernels, with a disk cache that cannot go stale."""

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
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache, _CacheLocator
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.types import unliteral

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (gramloom[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DAMAGED = (OSError, EOFError, pickle.UnpicklingError)
_OBJECTS_BETWEEN_COLLECTIONS = 500_000

# Call this on an int32 before passing it to a kernel that also takes int64, or that kernel compiles twice.
widen: Callable[[Any], Any] = np.int64

compile_log = logging.getLogger("gramloom.compile")

# A kernel that returns an array calls this Python function, where a waiting Ctrl-C is raised and then crashes Numba.
# A cache written in C runs no Python, so the KeyboardInterrupt reaches the kernel's caller instead.
serialize._numba_unpickle = cache(serialize._numba_unpickle)


def jit(kernel: Kernel) -> Kernel:
    """Compile `kernel` on first use. It releases the GIL, and divides by zero as NumPy does."""
    return _compile(kernel)


def jit_inline(kernel: Kernel) -> Kernel:
    """Like `jit`, for a small helper of a hot loop: calls that pass arrays cost reference counts."""
    return _compile(kernel, inline="always")


def jit_bare(kernel: Kernel) -> Kernel:
    """Like `jit`, for a kernel that makes no array. It counts no references, so calling it is cheap."""
    return _compile(kernel, _nrt=False)


def jit_bare_inline(kernel: Kernel) -> Kernel:
    """Like `jit_bare`, but compiled once and then copied into each caller."""
    return _compile(kernel, _nrt=False, forceinline=True)


def jit_bare_sums(kernel: Kernel) -> Kernel:
    """`jit_bare` and `jit_sums` together."""
    return _compile(kernel, _nrt=False, fastmath={"reassoc", "contract"})


def jit_sums(kernel: Kernel) -> Kernel:
    """Like `jit`, but sums may be reordered so that they vectorise. NaN and infinity stay exact."""
    return _compile(kernel, fastmath={"reassoc", "contract"})


def is_cached(kernel: Any) -> bool:
    """Whether calling it is likely to compile nothing."""
    if not hasattr(kernel, "py_func") or kernel.overloads:
        return True
    return any(Path(_Locator(kernel.py_func).get_cache_path()).glob(f"*.{kernel.__name__}-*.nbi"))


def _compile(kernel: Kernel, **options: Any) -> Kernel:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(**options)(kernel)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        dispatcher._cache = _Cache(kernel)
        dispatcher.compile = _rare_collections()(dispatcher.compile)
        # Numba would compile a kernel again for each constant that another kernel passes to it.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)
    return dispatcher


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """The garbage collector would take a seventh of the compiler's time."""
    with global_compiler_lock:
        usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS if usual[0] else 0)
        try:
            yield
        finally:
            gc.set_threshold(*usual)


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

"""The decorators that compile kernels with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from gramloom.runtime.numba_compat import dispatcher_for

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Call this on an int32 before passing it to a kernel that also takes int64, or that kernel compiles twice.
widen: Callable[[Any], Any] = np.int64


def jit(kernel: Kernel) -> Kernel:
    """Compile `kernel` on first use. It releases the GIL, and divides by zero as NumPy does."""
    return _compile(kernel)


def jit_inline(kernel: Kernel) -> Kernel:
    """Like `jit`, for a small helper of a hot loop: calls that pass arrays cost reference counts."""
    return _compile(kernel, inline="always")


def jit_bare(kernel: Kernel) -> Kernel:
    """Like `jit`, for a kernel that makes no array. It counts no references, so calling it is cheap."""
    return _compile(kernel, counts_references=False)


def jit_bare_inline(kernel: Kernel) -> Kernel:
    """Like `jit_bare`, but compiled once and then copied into each caller."""
    return _compile(kernel, counts_references=False, forceinline=True)


def jit_bare_sums(kernel: Kernel) -> Kernel:
    """`jit_bare` and `jit_sums` together."""
    return _compile(kernel, counts_references=False, fastmath={"reassoc", "contract"})


def jit_sums(kernel: Kernel) -> Kernel:
    """Like `jit`, but sums may be reordered so that they vectorise. NaN and infinity stay exact."""
    return _compile(kernel, fastmath={"reassoc", "contract"})


def _compile(kernel: Kernel, **options: Any) -> Kernel:
    return dispatcher_for(kernel, nogil=True, error_model="numpy", **options)

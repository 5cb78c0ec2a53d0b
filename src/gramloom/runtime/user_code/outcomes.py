"""What a call of users' code gives in place of a value, when it gives none."""

import signal
import sys
from dataclasses import dataclass, field
from typing import Literal

_WINDOWS_EXCEPTIONS = range(0x80000000, 0xD0000000)  # the NTSTATUS codes that end a process


@dataclass(frozen=True, slots=True)
class Failure:
    """`message` is one line that can follow a colon, such as `ZeroDivisionError: division by zero`.

    `raised` is the code's own answer, which from an oracle is a rejection. The other kinds are no answer at all.
    `errors` is what a command that crashed had printed on standard error.
    """

    kind: Literal["raised", "timed out", "crashed"]
    message: str
    errors: str = field(default="", compare=False)

    def __bool__(self) -> bool:
        return False


def describe(error: BaseException) -> str:
    """An exception's type and the first line of its message."""
    try:
        text = str(error).strip().partition("\n")[0][:300]
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def raised(error: BaseException) -> Failure:
    if isinstance(error, MemoryError):
        return Failure("crashed", "out of memory")
    return Failure("raised", describe(error))


def timed_out(seconds: float) -> Failure:
    return Failure("timed out", f"no answer within {seconds:g} s")


def is_crash(status: int) -> bool:
    """Whether the system ended the process, where any other status is the program's own choice."""
    return status in _WINDOWS_EXCEPTIONS if sys.platform == "win32" else status < 0


def crashed(status: int, errors: str = "") -> Failure:
    if status < 0:
        cause = f"died of signal {-status} ({signal.strsignal(-status)})"
    else:
        cause = f"died of exception 0x{status:X}" if is_crash(status) else f"ended with exit status {status}"
    return Failure("crashed", f"the process {cause}", errors)

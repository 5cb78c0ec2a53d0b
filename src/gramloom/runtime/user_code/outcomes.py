"""What a call of users' code gives in place of a value, when it gives none."""

import signal
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Failure:
    """`message` is one line that can follow a colon, such as `ZeroDivisionError: division by zero`.

    `raised` is the code's own answer, which from an oracle is a rejection. The other kinds are no answer at all.
    """

    kind: Literal["raised", "timed out", "crashed"]
    message: str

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


def crashed(status: int) -> Failure:
    if status < 0:
        return Failure("crashed", f"the process died of signal {-status} ({signal.strsignal(-status)})")
    return Failure("crashed", f"the process ended with exit status {status}")

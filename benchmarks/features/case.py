"""One job, as a command line and as a call."""

from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    input: str
    line: str | None  # after `gramloom`
    call: Callable  # the same job from the same files
    peer_name: str = ""
    peer: Callable | None = None  # from the call's result to the peer's CPU seconds for that much work

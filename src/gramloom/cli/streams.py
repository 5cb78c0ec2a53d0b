"""Standard output and standard error, as every command sees them.

Users' text must not drive their terminal, so control characters are written as escapes. And a reader that leaves
early, as `head` does, must not change what a command saves or its exit status.
"""

import errno
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x80-\x9f]|\r(?!\n)")
_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


def escaped(text: str) -> str:
    """The text with each control character but tabs and line ends spelled out, as JSON would."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class _Guarded:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.write_exactly(escaped(text))
        return len(text)

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))

    def write_exactly(self, text: str) -> None:
        self._try(lambda: self.stream.write(text))

    def flush(self) -> None:
        self._try(self.stream.flush)

    def _try(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            if error.errno not in _READER_LEFT:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def guarded_streams() -> Iterator[None]:
    with (
        redirect_stdout(cast(TextIO, _Guarded(sys.stdout))),
        redirect_stderr(cast(TextIO, _Guarded(sys.stderr))),
    ):
        yield


def unguarded(stream: TextIO) -> TextIO:
    """For what draws on the terminal itself."""
    return stream.stream if isinstance(stream, _Guarded) else stream


def write_data(text: str) -> None:
    """Write texts that another program may read: exactly to a file or a pipe, and escaped to a terminal."""
    output = sys.stdout
    if isinstance(output, _Guarded) and not output.isatty():
        output.write_exactly(text)
    else:
        output.write(text)

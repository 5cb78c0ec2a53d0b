"""The errors that users can cause. Anything else that escapes is a bug."""

from typing import NamedTuple


class Place(NamedTuple):
    """Where something was read. Line 0 means the file as a whole.

    Attributes:
        source: The file's name.
        line: The line, from 1.
    """

    source: str = ""
    line: int = 0

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.source, f"line {self.line}" if self.line else ""]))


NOWHERE = Place()


class GramloomError(ValueError):
    """Bad input: the message gives the place, the cause and what to do.

    Args:
        message: The cause, and what to do.
        place: Where it was read.
    """

    def __init__(self, message: str, place: Place = NOWHERE) -> None:
        super().__init__(f"{place}: {message}" if str(place) else message)
        self.message = message
        self.place = place


class LimitError(GramloomError):
    """Input past one of the limits in docs/limits.md.

    Args:
        message: The cause, and what to do.
        place: Where it was read.
    """


class ParseError(GramloomError):
    """A text outside the grammar's language. `position` counts tokens from 0.

    Args:
        message: The cause, and what to do.
        expected: What could have come there.
    """

    def __init__(self, message: str, position: int = 0, expected: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.position = position
        self.expected = expected

"""Progress events. The library emits them; only the command line draws them.

Remarks that are not progress, such as the encoding of a file, go to the `gramloom` logger.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Progress:
    """An event of a run: its `stage`, the `seconds` so far, and the `figures` worth watching, by name."""

    stage: str
    seconds: float
    figures: Mapping[str, object] = field(default_factory=dict)


Listener = Callable[[Progress], None]


def ignore(event: Progress) -> None:
    """The listener of a caller who does not watch."""

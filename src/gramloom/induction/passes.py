"""The learner's heuristics as named passes, each of which is counted and can be switched off."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gramloom.errors import GramloomError

OPTIONAL = [
    *[
        "reserved words",
        "guessed constants",
        "guessed operators",
        "guessed keywords",
        "continued lines",
        "angle brackets",
        "predeclared names",
        "token classes",
        "lax keywords",
        "types",
        "fragments",
    ],
    *["guessed tokens", "modifiers", "chained statements", "borrowed edges", "replacements", "analogies"],
    *["usual phrases", "second items", "borrowed words", "omissions", "insertions"],
    *[
        "longer lists",
        "repair",
        "cuts",
        "fault localisation",
        "files alone",
        "typical",
        "redaction",
    ],
]


def check_optional(names: Iterable[str]) -> None:
    for name in names:
        if name not in OPTIONAL:
            raise GramloomError(
                f"no pass named {name!r} can be switched off; choose among: {', '.join(OPTIONAL)}"
            )


@dataclass
class PassCounts:
    """What the pass of this `name` cost in `queries` and `seconds`, and its `gain`, without the passes it called."""

    name: str
    queries: int = 0
    seconds: float = 0.0
    gain: int = 0


class Passes:
    """`queries` tells how many the oracle has had so far."""

    def __init__(self, queries: Callable[[], int], disabled: Iterable[str] = ()) -> None:
        self.counts: dict[str, PassCounts] = {}
        self.disabled = frozenset(disabled)
        self._queries = queries
        self._running: list[PassCounts] = []
        self._last = (0, 0.0)

    @contextmanager
    def run(self, name: str) -> Iterator[PassCounts]:
        self._charge()
        self._running.append(self.counts.setdefault(name, PassCounts(name)))
        try:
            yield self._running[-1]
        finally:
            self._charge()
            self._running.pop()

    def _charge(self) -> None:
        now = self._queries(), time.monotonic()
        if self._running:
            self._running[-1].queries += now[0] - self._last[0]
            self._running[-1].seconds += now[1] - self._last[1]
        self._last = now

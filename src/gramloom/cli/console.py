"""Where output goes: results to standard output, progress and remarks to standard error."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from gramloom.cli.streams import escaped, unguarded, write_data
from gramloom.runtime.progress import Listener, Progress, ignore

# Exit statuses. Python's own for an exception is 1, which would pass for a rejection; 70 is sysexits' EX_SOFTWARE.
DONE, NEGATIVE, BAD_INPUT, BUG, INTERRUPTED = 0, 1, 2, 70, 130

_SECONDS_BETWEEN_LINES = 2.0


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.write("\n".join([*map(str, lines), ""]))


def print_texts(texts: Iterable[str]) -> None:
    """Like `print_lines`, for sentences and programs, whose control characters a file or a pipe must get."""
    write_data("\n".join([*texts, ""]))


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def print_result(result: Any, as_json: bool, text: object = None) -> None:
    """`result` has `to_json`. People get `text`, or else the result's own."""
    if as_json:
        print_json(result.to_json())
    else:
        print(result if text is None else text)


def print_facts(facts: Mapping[str, object]) -> None:
    width = max(map(len, facts))
    print_lines(f"{name:<{width}}  {value}" for name, value in facts.items())


def print_figures(figures: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print_json(figures)
    else:
        print_facts({name.replace("_", " "): _cell(value) for name, value in figures.items()})


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """A column of whole numbers is aligned on the right."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    aligners = [str.rjust if isinstance(value, int) else str.ljust for value in rows[-1]]
    print_lines(
        "  ".join(align(cell, n) for align, cell, n in zip(aligners, row, widths)).rstrip() for row in cells
    )


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{min(max(value, 0.0001), 0.9999) if 0 < value < 1 else value:.4f}"  # never rounded to all or none
    return "undefined" if value is None else f"{value:,}" if isinstance(value, int) else escaped(str(value))


def remark(text: str) -> None:
    print(escaped(text), file=sys.stderr, flush=True)  # under a progress line, the stream is Rich's


class _Remarks(logging.Handler):
    """Shows each of the library's remarks once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._shown:
            self._shown.add(text)
            remark(f"warning: {text}" if record.levelno >= logging.WARNING else text)


@contextmanager
def showing_remarks(quiet: bool) -> Iterator[None]:
    logger, handler = logging.getLogger("gramloom"), _Remarks()
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def _describe(event: Progress) -> str:
    figures = ", ".join(f"{name} {value}" for name, value in event.figures.items())
    stage = f"{event.seconds:5.1f} s  {event.stage}"
    return escaped(f"{stage}: {figures}" if figures else stage)


@contextmanager
def showing_progress(quiet: bool) -> Iterator[Listener]:
    """A listener that keeps one line up to date on a terminal, and elsewhere prints a line now and then."""
    if quiet:
        yield ignore
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(file=unguarded(sys.stderr)).status("") as status:
            yield lambda event: status.update(Text(_describe(event), no_wrap=True, overflow="ellipsis"))
    else:
        due = 0.0

        def print_line(event: Progress) -> None:
            nonlocal due
            if event.seconds >= due:
                due = event.seconds + max(_SECONDS_BETWEEN_LINES, event.seconds / 10)
                remark(_describe(event))

        yield print_line

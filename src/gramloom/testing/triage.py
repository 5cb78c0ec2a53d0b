"""Crash triage: whether a run accepted, rejected or failed, and a signature that tells one failure from another."""

import re
import sysconfig
import traceback
from collections import Counter, deque
from collections.abc import Callable, Collection
from pathlib import Path
from types import GeneratorType
from typing import Any, Literal, NamedTuple

from gramloom.runtime.user_code.commands import Finished
from gramloom.runtime.user_code.outcomes import Failure, describe

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_FRAMES_SHOWN = 30
_CALLS_OF_A_REJECTION = 4  # a parser raises all its errors in one place, so the callers tell them apart
_SIGNALLED = {128 + number for number in (4, 6, 7, 8, 11)}  # how a shell reports that its child crashed
_PYTHON_PLACE = re.compile(r'File "(?:.*[/\\])?(.*)", line (\d+)')
_SOURCE_PLACE = re.compile(r"(?<!\w)(?!input\b)(\w+\.(?:c|cc|cpp|h|hpp|rs|go|java|js|rb|zig|swift)):(\d+)")
# Sanitizers, Rust and Go report a crash and then exit as if they had rejected the input. A leak is no crash.
_CRASH_REPORT = re.compile(
    r"^SUMMARY: \w+Sanitizer: [A-Za-z][\w-]*"
    r"|^thread '.*' (?:\(\d+\) )?panicked at .*"
    r"|^panic: .*(?=\n(?:.*\n){0,9}goroutine )",
    re.MULTILINE,
)
_SANITIZERS_OWN = re.compile(
    r"^.*(?:libsanitizer|compiler-rt)[/\\].*$", re.MULTILINE
)  # frames of a stack trace
_VARIABLE_PART = re.compile(r"""'.*'|".*"|`.*`|\S*[/\\]\S*|\b0x\w+|\d+""")


class Verdict(NamedTuple):
    """`signature` is the same for runs that fail, or are rejected, for the same reason. `details` is for people."""

    kind: Literal["accepted", "rejected", "crash", "hang"]
    signature: str = ""
    cause: str = ""
    details: str = ""


ACCEPTED = Verdict("accepted")


def observe(rejects: Collection[str], function: Callable[[Any], Any], text: str) -> Verdict | None:
    """Call a target. An exception is a crash, unless `rejects` names its class or one of its bases."""
    try:
        if isinstance(result := function(text), GeneratorType):  # which does nothing until it is read
            deque(result, 0)
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and not error.code:
            return None
        if any(base.__name__ in rejects for base in type(error).__mro__):
            calls = list(traceback.walk_tb(error.__traceback__))[-_CALLS_OF_A_REJECTION:]
            return Verdict("rejected", " ".join(f"{frame.f_code.co_name}:{line}" for frame, line in calls))
        signature = f"{type(error).__name__} in {_place(error)}"
        frames = error.__traceback__ and error.__traceback__.tb_next
        details = "".join(traceback.format_exception(type(error), error, frames, limit=-_FRAMES_SHOWN))
        return Verdict("crash", signature, f"{describe(error)}, in {_place(error)}", details)
    return None


def _place(error: BaseException) -> str:
    """Where it was raised and, if that is in the standard library, where the target called that."""
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)][1:]
    if isinstance(error, RecursionError) and frames:  # the stack may run out anywhere in a cycle
        counts = Counter(f"{Path(code.co_filename).name}, {code.co_name}" for code, _ in frames)
        return min(name for name, count in counts.items() if 2 * count >= max(counts.values()))
    own = [frame for frame in frames if not _is_standard(frame[0].co_filename)]
    places = (f"{Path(code.co_filename).name}, line {line}" for code, line in [*frames[-1:], *own[-1:]])
    return ", called from ".join(dict.fromkeys(places)) or "compiled code"


def _is_standard(file: str) -> bool:
    return file.startswith(_STANDARD_LIBRARY) and "-packages" not in file


def verdict_on(outcome: Verdict | Finished | Failure | None, text: str, statuses: Collection[int]) -> Verdict:
    """For an outcome of `observe` or of a command, which crashes if it ends with one of `statuses`."""
    if isinstance(outcome, Failure):
        if outcome.kind == "timed out":
            return Verdict("hang", "hang", outcome.message)
        return _crash(outcome.message, outcome.errors, text)
    if not isinstance(outcome, Finished):
        return outcome or ACCEPTED
    reports_crash = outcome.status and _CRASH_REPORT.search(outcome.errors)
    if reports_crash or outcome.status in statuses or outcome.status in _SIGNALLED:
        return _crash(f"the process ended with exit status {outcome.status}", outcome.errors, text)
    return Verdict("rejected", str(outcome.status)) if outcome.status else ACCEPTED


def _crash(cause: str, errors: str, text: str) -> Verdict:
    """A process is known by the place in its source that it prints, or else by the fixed part of its last words."""
    without_echo = errors.strip().removesuffix(text.strip()).rstrip()
    report = _CRASH_REPORT.search(errors)
    last = (report[0] if report else without_echo.rpartition("\n")[2])[:200]
    if (
        places := _PYTHON_PLACE.findall(errors)[-1:]
        or _SOURCE_PLACE.findall(_SANITIZERS_OWN.sub("", errors))[:1]
    ):
        mark = ":".join(places[0])
    else:
        mark = " ".join(_VARIABLE_PART.sub("", last).split())
    return Verdict("crash", f"{cause}: {mark}", f"{cause}: {last}" if last else cause, errors)

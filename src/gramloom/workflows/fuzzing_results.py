"""What fuzzing finds: the faults, their files and their explanations."""

import hashlib
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.formats.folders import checked_extension
from gramloom.formats.text import write_bytes, write_text
from gramloom.grammar.model import Grammar
from gramloom.grammar.notation import quote
from gramloom.runtime.budget import StopReason
from gramloom.runtime.user_code.calls import Code
from gramloom.runtime.user_code.commands import Command, as_bytes
from gramloom.runtime.user_code.functions import FileFunction

_LONGEST_SHOWN = 200
_FEWEST_OF_A_KIND = 4  # inputs that fail, and that do not, for an explanation to mean anything
# Of the failing inputs; what is left over is mostly fitted by chance.
_LEAST_COVERED, _ENOUGH_COVERED = 0.2, 0.75
_ENDINGS = {"step limit": "", "time limit": ", at the time limit", "interrupted": ", and was interrupted"}


@dataclass
class Fault:
    """One distinct way in which a target fails.

    Attributes:
        kind: "crash" or "hang".
        signature: What all its inputs have in common: the exception or signal, and the place.
        cause: One line that says what happened.
        details: The traceback, or what the command printed on standard error.
        input: The first input that failed so.
        reduced: The shortest found that does.
        run: The number of that first run, from 1.
        count: How many runs failed so.
        repeats: Whether the input failed again when it was tried again.
        finished: Whether there was time to reduce it.
        neighbours: Mutants of `reduced`, each with whether it fails so.
        explanation: What `explain` says that the failing ones have.
        file: Where `input` is saved, if anywhere.
        reduced_file: Where `reduced` is.
        command: What to type to repeat the failure.
    """

    kind: str
    signature: str
    cause: str
    details: str
    input: str
    reduced: str
    run: int
    count: int = 1
    repeats: bool = True
    finished: bool = False
    neighbours: list[tuple[str, bool]] = field(default_factory=list, repr=False)
    explanation: list[str] = field(default_factory=list)
    file: str | None = None
    reduced_file: str | None = None
    command: str | None = None

    def __str__(self) -> str:
        shown = quote(self.reduced[:_LONGEST_SHOWN]) + ("..." if len(self.reduced) > _LONGEST_SHOWN else "")
        rows = [
            ("seen", f"in {self.count:,} of the runs, first in run {self.run:,}"),
            ("note", None if self.repeats else "the same input did not fail again"),
            ("input", self.file),
            ("reduced" if self.finished and self.repeats else "shortest", shown),
            *(("inputs have", description) for description in self.explanation),
            ("repeat", self.command),
        ]
        lines = (f"  {name:<11}  {value}" for name, value in rows if value)
        return "\n".join([f"{self.kind.capitalize()}: {self.cause}", *lines])


@dataclass(frozen=True)
class Fuzzed:
    """The result of `fuzz`. Of the `runs`, the target `rejected` some inputs without failing.

    Attributes:
        faults: The distinct failures, in the order found.
        seconds: How long it took.
        stopped: Why it ended.
    """

    faults: tuple[Fault, ...]
    runs: int
    rejected: int
    seconds: float
    stopped: StopReason

    def summary(self) -> str:
        """One line with the counts."""
        found = "1 distinct failure" if len(self.faults) == 1 else f"{len(self.faults)} distinct failures"
        effort = f"{self.runs:,} runs and {self.seconds:.1f} s{_ENDINGS[self.stopped]}"
        return f"Found {found} in {effort}. The target rejected {self.rejected:,} of the inputs."

    def to_json(self) -> dict[str, Any]:
        """The same, as JSON would hold it, without the neighbours."""
        found = asdict(self)
        for fault in found["faults"]:
            del fault["neighbours"]
        return found

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.faults), self.summary()])


class FaultFolder:
    """Saves faults. A file is named for its input, so the findings of other runs are never replaced."""

    def __init__(self, folder: str, extension: str, target: Code) -> None:
        self._folder, self._extension, self._target = Path(folder), checked_extension(extension), target
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise GramloomError(
                f"cannot be made ({error.strerror}); choose another folder", Place(folder)
            ) from None

    def save(self, fault: Fault) -> None:
        stem = self._folder / f"{fault.kind}-{hashlib.sha256(as_bytes(fault.input)).hexdigest()[:10]}"
        fault.file, fault.reduced_file = f"{stem}{self._extension}", f"{stem}-reduced{self._extension}"
        fault.command = self._command(fault.reduced_file)
        write_bytes(fault.file, as_bytes(fault.input))
        write_bytes(fault.reduced_file, as_bytes(fault.reduced))
        write_text(f"{stem}-report.log", f"{fault}\n\n{fault.details}")

    def _command(self, file: str) -> str | None:
        if isinstance(self._target, FileFunction):
            call = f"FileFunction({self._target.name!r})(open({file!r}, 'rb').read().decode())"
            program = f"import gramloom; gramloom.{call}"
            return (
                f'python -c "{program}"'
                if not set(program) & set('"$`!\\')
                else shlex.join(["python", "-c", program])
            )
        return self._target.shell_line(file) if isinstance(self._target, Command) else None


def described(
    grammar: Grammar, neighbours: Sequence[tuple[str, bool]], seed: int, jobs: int | None
) -> list[str]:
    """What the failing inputs have and the others lack, with the counts."""
    from gramloom.workflows.explain import (
        explain,  # a run that finds nothing need not load the relational learner
    )

    texts, labels = zip(*neighbours)
    if min(labels.count(True), labels.count(False)) < _FEWEST_OF_A_KIND:
        return []
    descriptions, covered = [], 0
    for cause in explain(grammar, texts, labels, label=True, folds=2, seed=seed, jobs=jobs).causes:
        if covered < _ENOUGH_COVERED * cause.total and cause.covered >= _LEAST_COVERED * cause.total:
            counts = f"{cause.covered} of {cause.total} that fail, {cause.strays} of {cause.others} others"
            descriptions.append(f"{cause.description} ({counts})")
            covered += cause.covered
    return descriptions

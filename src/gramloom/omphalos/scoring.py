"""Predicted labels against the truth, and the competition's ranking."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from gramloom.errors import GramloomError, Place
from gramloom.formats.samples import Sample, Samples, load_samples
from gramloom.formats.text import STANDARD_INPUT, PathLike, lines_of, read_text, source_name
from gramloom.omphalos.problems import FORMAT_VERSION

Labels: TypeAlias = Samples | Iterable[bool | int | None]

_WORDS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
_SEPARATORS = str.maketrans(dict.fromkeys(",;[]\"'", " "))
_HEADINGS = ("label", "labels", "prediction", "predictions", "predicted")


@dataclass(frozen=True)
class Score:
    """Of the test `strings`, how many are `positives`, and how many of each kind of error were made.

    Attributes:
        false_rejections: Valid strings that were labelled 0.
        false_acceptances: Invalid strings that were labelled 1.
    """

    strings: int
    positives: int
    false_rejections: int
    false_acceptances: int

    @property
    def errors(self) -> int:
        return self.false_rejections + self.false_acceptances

    @property
    def solved(self) -> bool:
        """The competition counted a problem only if every label was right."""
        return not self.errors

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.strings

    @property
    def precision(self) -> float | None:
        right = self.positives - self.false_rejections
        return right / (right + self.false_acceptances) if right + self.false_acceptances else None

    @property
    def recall(self) -> float | None:
        return 1 - self.false_rejections / self.positives if self.positives else None

    def to_json(self) -> dict[str, Any]:
        derived = ("errors", "accuracy", "precision", "recall", "solved")
        return vars(self) | {name: getattr(self, name) for name in derived}


class Standing(NamedTuple):
    """`solved` has the hardest problem first. Entrants who solved the same problems share a rank.

    Attributes:
        rank: The place, from 1.
        entrant: The entrant's name.
        scores: The score on each problem tried.
    """

    rank: int
    entrant: str
    solved: tuple[str, ...]
    scores: Mapping[str, Score]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"scores": {name: found.to_json() for name, found in self.scores.items()}}


def score(truth: Labels, predicted: Labels) -> Score:
    """Compare two lists of labels, in the same order. Where both come with strings, those must match too.

    Args:
        truth: The right labels.
        predicted: A learner's labels.
    """
    right, given = _labelled(truth, "truth"), _labelled(predicted, "predicted")
    if len(right) != len(given):
        message = f"{len(given):,} labels for {len(right):,} test strings; give one for each, in order"
        raise GramloomError(message, Place(given.sources[0]))
    for at, (expected, found) in enumerate(zip(right.texts, given.texts)):
        if expected and found and _squeezed(expected) != _squeezed(found):
            message = f"not the string of {right.place(at)}; keep the test file's order"
            raise GramloomError(message, given.place(at))
    pairs = Counter(zip(right.labels, given.labels))
    return Score(len(right), right.labels.count(True), pairs[True, False], pairs[False, True])


def rank(scores: Mapping[str, Mapping[str, Score]], order: Sequence[str]) -> list[Standing]:
    """Rank entrants by the hardest problem solved, then by the next. `order` has the easiest problem first.

    Args:
        scores: Each entrant's score on each problem tried.
    """
    if unknown := {problem for results in scores.values() for problem in results} - set(order):
        raise GramloomError(f"problem {min(unknown)!r} is not in the order of problems; add it")
    solved = {
        entrant: [at for at, name in enumerate(order) if name in results and results[name].solved][::-1]
        for entrant, results in scores.items()
    }
    standings = (
        Standing(
            1 + sum(other > own for other in solved.values()),
            name,
            tuple(order[at] for at in own),
            scores[name],
        )
        for name, own in solved.items()
    )
    return sorted(standings, key=lambda standing: standing[:2])


def rank_folders(problems: PathLike, entrants: Iterable[PathLike]) -> list[Standing]:
    """Rank entrants on a folder of problems. Each entrant is a folder, with labels in PROBLEM.txt.

    Args:
        problems: A folder of problem folders.
        entrants: The entrants' folders.
    """
    folders = _easiest_first(problem_folders(problems))
    if not folders:
        raise GramloomError("holds no problem folder; make some with `omphalos make`", Place(str(problems)))
    truths = {folder.name: load_labels(folder) for folder in folders}
    scores = {}
    for entrant in map(Path, entrants):
        files = {name: file for name in truths if (file := entrant / f"{name}.txt").is_file()}
        if not files:
            message = f"has no labels; an entrant is a folder of files such as {folders[0].name}.txt"
            raise GramloomError(message, Place(str(entrant)))
        scores[str(entrant)] = {name: score(truths[name], load_labels(file)) for name, file in files.items()}
    return rank(scores, list(truths))


def problem_folders(path: PathLike) -> list[Path]:
    return [folder for folder in Path(path).iterdir() if _truth_file(folder)] if Path(path).is_dir() else []


def load_labels(path: PathLike) -> Samples:
    """The labels in a problem's folder, a file of labelled strings, or a file of labels alone.

    Labels alone are 1 and 0, one a line or all on one line. They come back with empty texts.

    Args:
        path: The folder or the file.
    """
    path = _truth_file(Path(path)) or path
    source, text = source_name(path), read_text(path).translate(_SEPARATORS)
    rows = {number: row for number, line in enumerate(lines_of(text), 1) if (row := line.strip())}
    if rows and rows[min(rows)].casefold() in _HEADINGS:
        del rows[min(rows)]
    if not rows:
        raise GramloomError("has no labels; write 1 or 0 for each test string", Place(source))
    lines, words = list(rows), list(rows.values())
    if len(rows) == 1:
        words = [word for field in words[0].split() for word in (field if field.isdigit() else [field])]
        lines *= len(words)
    elif words[0].split()[1:] and path != STANDARD_INPUT:
        return load_samples(path)
    labels = [_WORDS.get(word.casefold()) for word in words]
    if None in labels:
        word = words[at := labels.index(None)]
        cause = "has more than a label" if word.split()[1:] else f"{word!r:.40} is not a label"
        raise GramloomError(f"{cause}; write 1 for valid, 0 for invalid", Place(source, lines[at]))
    return Samples([""] * len(labels), labels, [source] * len(labels), lines)


def _truth_file(folder: Path) -> Path | None:
    return next((file for name in ("test-labels.txt", "test.txt") if (file := folder / name).is_file()), None)


def _labelled(labels: Labels, name: str) -> Samples:
    if not isinstance(labels, Samples):
        labels = Samples.of(
            Sample("", bool(x) if x in (0, 1) else None, Place(f"{name}[{at}]"))
            for at, x in enumerate(labels)
        )
    if not labels:
        raise GramloomError(f"{name} has no labels; give 1 or 0 for each test string")
    if None in labels.labels:
        place = labels.place(labels.labels.index(None))
        raise GramloomError("no label of 1 or 0; give one for each test string", place)
    return labels


def _squeezed(text: Sequence[str]) -> str:
    return "".join("".join(text).split())


def _easiest_first(folders: list[Path]) -> list[Path]:
    """By the competition's numbers if all have one, else by difficulty, or else by name."""
    folders = sorted(folders, key=lambda folder: re.sub("[0-9]+", lambda n: n[0].zfill(20), folder.name))
    if not all((folder / "problem.json").is_file() for folder in folders):
        return folders
    keys = {folder: _difficulty(folder / "problem.json") for folder in folders}
    numbered = all(key[0] for key in keys.values())
    return sorted(folders, key=lambda folder: keys[folder][0 if numbered else 1 :])


def _difficulty(file: Path) -> tuple[int, int, bool, bool, int]:
    text = read_text(file)
    try:
        facts = json.loads(text)
        if facts["format"] == FORMAT_VERSION:
            number = int(facts["preset"]) if str(facts["preset"]).isdigit() else 0
            log2 = facts["log2_complexity"]
            harder = (not facts["deterministic"], not facts["training_negatives"])
            return number, round(math.log10(log2)), *harder, log2
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise GramloomError(
        f"is not a problem description of format {FORMAT_VERSION}; make it again", Place(str(file))
    )

"""Aleph's files: background and modes in NAME.b, positive examples in NAME.f, negative ones in NAME.n."""

import re
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import suffix
from gramloom.relational.data.dataset import NEGATIVE, POSITIVE, Argument, Dataset, numbered
from gramloom.relational.data.terms import Compound, constant, show
from gramloom.relational.readers.background import Background
from gramloom.relational.readers.companions import with_extension
from gramloom.relational.readers.prolog import Operators, read_clauses
from gramloom.relational.readers.swi_prolog import Predicate

_MODE = re.compile(r"([-+#]) (\S+)")
_INDICATOR = re.compile(r"(.+) / (\d+)")


def read_aleph(path: Path) -> Dataset:
    background, head, determined = Background(), None, set()
    background.consult(path)
    background.files += [with_extension(path, ".f"), with_extension(path, ".n")]
    modes: dict[Predicate, list[list[tuple[str, str | None]]]] = {}
    for goal in background.directives:
        last = goal.arguments[-1] if goal.arguments else None
        if goal.name in ("modeh", "modeb", "mode") and isinstance(last, Compound) and last.name:
            predicate = last.name, len(last.arguments)
            modes.setdefault(predicate, []).append([_mode(argument) for argument in last.arguments])
            if goal.name == "modeh":
                head = head or predicate
            else:
                background.used.add(predicate)
        elif goal.name == "determination" and (found := _INDICATOR.fullmatch(show(last))):
            determined.add((found[1], int(found[2])))
    background.used = (background.used & determined) or background.used or determined
    for predicate, ways in modes.items():
        background.declared[predicate] = tuple(
            Argument(each.name, marks[0][1], coded=all(sign == "#" for sign, _ in marks))
            for each, marks in zip(numbered(*predicate), zip(*ways))
        )
        background.inputs[predicate] = next((n for n, (sign, _) in enumerate(ways[0]) if sign == "+"), 0)
    return background.dataset(_examples(path, background.operators), head, str(path))


def _mode(argument: Any) -> tuple[str, str | None]:
    found = _MODE.fullmatch(show(argument))
    return (found[1], found[2]) if found else ("#", None)


def _examples(stem: Path, operators: Operators | None = None) -> list[tuple[Compound, str, Place]]:
    examples = []
    for path, label in [(with_extension(stem, ".f"), POSITIVE), (with_extension(stem, ".n"), NEGATIVE)]:
        if not path.is_file():
            continue
        for clause in read_clauses(path, operators=operators):
            if clause.arguments is not None:
                place = Place(str(path), clause.line)
                if clause.text:
                    raise GramloomError(f"an example must be a ground fact:\n  {clause.text}.", place)
                examples.append((Compound(clause.name, clause.arguments), label, place))
    return examples


def read_folds(folder: Path, data: Dataset) -> list[str]:
    """Each example's fold, from a folder with a .f and a .n file for each fold."""
    folds: dict[tuple, str] = {}
    for stem in sorted(
        {with_extension(path, ".f") for path in folder.iterdir() if suffix(path) in ("f", "n")}
    ):
        for term, _, place in _examples(stem):
            if folds.setdefault(constant(term.arguments[: len(data.head.arguments)]), stem.stem) != stem.stem:
                raise GramloomError(f"{show(term)} is in another fold too; keep it in one", place)
    for row, name in zip(data.head.rows, data.names):
        if row not in folds:
            raise GramloomError(f"no .f or .n file here holds example {name}; add it", Place(str(folder)))
    return [folds[row] for row in data.head.rows]

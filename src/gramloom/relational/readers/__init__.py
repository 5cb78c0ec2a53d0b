"""Relational data from files, in whichever layout they have."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.tables.table import SUFFIXES, split_table_name
from gramloom.formats.text import PathLike, suffix
from gramloom.relational.data.dataset import Dataset, Relation
from gramloom.relational.data.examples import Examples
from gramloom.relational.readers.aleph import read_aleph, read_folds
from gramloom.relational.readers.companions import companion, with_extension
from gramloom.relational.readers.known_tables import read_known_tables
from gramloom.relational.readers.popper import FILES as POPPER_FILES
from gramloom.relational.readers.popper import read_popper
from gramloom.relational.readers.tables import read_linked_tables
from gramloom.relational.readers.tu import EDGE_FILE, read_tu
from gramloom.runtime.progress import Listener

_NO_TABLES = ("pl", "b", "f", "n", "json", "jsonl", "arff")
_LAYOUTS = "an Aleph .b file, a Popper folder with bk.pl, a TU folder with NAME_A.txt, or tables"


def load_data(
    *paths: PathLike,
    target: str | None = None,
    folds: PathLike | None = None,
    roles: Mapping[str, str] | None = None,
    labelled: bool = True,
) -> Dataset:
    """Read examples and the facts about them.

    Args:
        paths: An Aleph `.b` file, a Popper or TU folder, or one or more tables or a folder of them.
        target: For tables, the column of classes, as `column` or `table.column`.
        folds: A folder of Aleph fold files, or a column.
        roles: As for `fit`. Tables need them here to know which columns are numbers.
        labelled: False lets tables lack the target. `Model.read` is surer, as it reads them as in training.
    """
    if (data := _read_logic(paths)) is None:
        column = None if folds is None else str(folds)
        return read_linked_tables(_tables(paths), target, column, roles or {}, labelled)
    if folds is not None and not Path(folds).is_dir():
        raise GramloomError("is neither a number of folds nor a folder of fold files", Place(str(folds)))
    return data if folds is None else replace(data, folds=read_folds(Path(folds), data))


def load_like(paths: Sequence[PathLike], trained: Examples, labels: list[str], progress: Listener) -> Dataset:
    """New data for a model. With no file of examples, they are whatever the facts have as keys."""
    if (data := _read_logic(paths)) is None:
        return read_known_tables(_tables(paths), trained, labels, progress)
    if len(data):
        return data
    vocabulary = trained.vocabulary
    keys = {
        (key,): None
        for signature, relation in data.relations.items()
        if signature in vocabulary.shapes
        for n in vocabulary.shapes[signature].positions("key")
        for key in relation.column(n)
    }
    if not keys:
        raise GramloomError("names no example to classify; list them as for training", Place(data.source))
    head = Relation(vocabulary.head.name, vocabulary.head.arguments, list(keys))
    return replace(data, head=head, labels=[None] * len(keys))


def _read_logic(paths: Sequence[PathLike]) -> Dataset | None:
    """None if the paths are for tables."""
    if not paths:
        raise GramloomError(f"there is no data; give {_LAYOUTS}")
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise GramloomError(f"a {type(path).__name__} is no path; give {_LAYOUTS}, or use from_objects")
        if not os.path.exists(split_table_name(path)[0]) and not os.path.exists(f"{path}.b"):  # noqa: PTH110 (it never raises)
            raise GramloomError(f"does not exist; give {_LAYOUTS}", Place(str(path)))
    return _read_one(Path(paths[0])) if len(paths) == 1 else None


def _read_one(path: Path) -> Dataset | None:
    if split_table_name(path)[1] is not None:
        return None
    if not path.exists():
        return read_aleph(Path(f"{path}.b"))
    if not path.is_dir():
        if suffix(path) in ("b", "f", "n"):
            return read_aleph(with_extension(path, ".b"))
        if path.name.lower() in POPPER_FILES:
            return read_popper(path.parent)
        return read_tu(path) if EDGE_FILE.fullmatch(path.name) else None
    if companion(path, "bk.pl").is_file():
        return read_popper(path)
    found = [file for file in _visible(path) if suffix(file) == "b"]
    found += [file for file in _visible(path) + _visible(path / "raw") if EDGE_FILE.fullmatch(file.name)]
    if len(found) > 1:
        raise GramloomError(f"holds {' and '.join(file.name for file in found)}; name one", Place(str(path)))
    return _read_one(found[0]) if found else None


def _visible(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.~]*") if file.is_file())


def _tables(paths: Sequence[PathLike]) -> list[Path]:
    tables = []
    for path in map(Path, paths):
        found = [file for file in _visible(path) if suffix(file) in SUFFIXES] if path.is_dir() else [path]
        if not found or (suffix(path) in _NO_TABLES and not path.is_dir()):
            raise GramloomError(f"is not {_LAYOUTS}", Place(str(path)))
        tables += found
    return tables

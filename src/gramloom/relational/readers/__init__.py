"""Relational data from files, in whichever layout they have."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, suffix
from gramloom.relational.facts import Dataset
from gramloom.relational.readers.aleph import read_aleph, read_folds
from gramloom.relational.readers.popper import read_popper
from gramloom.relational.readers.tables import read_tables
from gramloom.relational.readers.tu import read_tu

_TABLES = ("csv", "tsv")
_LAYOUTS = "an Aleph .b file, a Popper folder with bk.pl, a TU folder with NAME_A.txt, or CSV tables"


def load_data(
    *paths: PathLike,
    target: str | None = None,
    folds: PathLike | None = None,
    roles: Mapping[str, str] | None = None,
    labelled: bool = True,
) -> Dataset:
    """Read an Aleph `.b` file, a Popper or TU folder, or one or more tables or a folder of them.

    `folds` is a folder of Aleph fold files, or a column. `target` and `labelled` are for tables, as is
    `roles`, of which they need to know which columns are numbers.
    """
    files = [Path(path) for path in paths]
    if not files:
        raise GramloomError(f"there is no data; give {_LAYOUTS}")
    for path in files:
        if not path.exists() and not path.with_suffix(".b").exists():
            raise GramloomError(f"does not exist; give {_LAYOUTS}", Place(str(path)))
    data = _read_one(files[0]) if len(files) == 1 else None
    if data is None:
        tables = [file for path in files for file in _tables_in(path)]
        return read_tables(tables, target, None if folds is None else str(folds), roles or {}, labelled)
    if folds is not None and not Path(folds).is_dir():
        raise GramloomError("is neither a number of folds nor a folder of fold files", Place(str(folds)))
    return data if folds is None else replace(data, folds=read_folds(Path(folds), data))


def _read_one(path: Path) -> Dataset | None:
    """None if the path is for tables."""
    if not path.is_dir():
        if suffix(path) == "b":
            return read_aleph(path)
        if suffix(path) in ("f", "n") or not path.exists():
            return read_aleph(path.with_suffix(".b"))
        if path.name in ("bk.pl", "exs.pl", "bias.pl"):
            return read_popper(path.parent)
        return read_tu(path) if path.name.endswith("_A.txt") else None
    if (path / "bk.pl").is_file():
        return read_popper(path)
    found = sorted(
        file for pattern in ("[!.]*_A.txt", "raw/*_A.txt", "[!.]*.b") for file in path.glob(pattern)
    )
    if len(found) > 1:
        raise GramloomError(f"holds {' and '.join(file.name for file in found)}; name one", Place(str(path)))
    return _read_one(found[0]) if found else None


def _tables_in(path: Path) -> list[Path]:
    tables = sorted(f for f in path.glob("[!.]*") if suffix(f) in _TABLES) if path.is_dir() else [path]
    if not tables or suffix(path) == "pl":
        raise GramloomError(f"is not {_LAYOUTS}", Place(str(path)))
    return tables

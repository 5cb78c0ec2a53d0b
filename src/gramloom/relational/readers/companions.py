"""Files that belong together by their names."""

from pathlib import Path

from gramloom.formats.text import stem


def companion(folder: Path, name: str) -> Path:
    """The file of this name or, if there is none, of this name in another letter case or with `.gz`."""
    exact, wanted = folder / name, name.casefold()
    if exact.exists() or not folder.is_dir():
        return exact
    return min(
        (f for f in folder.iterdir() if f.name.casefold().removesuffix(".gz") == wanted), default=exact
    )


def with_extension(path: Path, extension: str) -> Path:
    return companion(path.parent, stem(path) + extension)

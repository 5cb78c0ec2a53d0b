"""Writing several files into one folder, without replacing what is there by accident."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, write_text


def check_folder(folder: PathLike, names: Iterable[str], overwrite: bool) -> None:
    """Fail now, not after a long run, if these files would replace others."""
    place = Place(os.fspath(folder))
    if not place.source or (Path(folder).exists() and not Path(folder).is_dir()):
        raise GramloomError("the output is not a folder; name a new or an empty one", place)
    taken = next((name for name in names if os.path.lexists(Path(folder, name))), None)
    if taken and not overwrite:
        raise GramloomError(f"already has {taken}; choose another folder, or give --overwrite", place)


def write_folder(folder: PathLike, texts: Mapping[str, str], overwrite: bool = False) -> Path:
    """Write each text under its name, making the folder if need be."""
    check_folder(folder, texts, overwrite)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = f"cannot be made ({(error.strerror or '').lower()}); choose another folder"
        raise GramloomError(message, Place(os.fspath(folder))) from None
    for name, text in texts.items():
        write_text(Path(folder, name), text)
    return Path(folder)

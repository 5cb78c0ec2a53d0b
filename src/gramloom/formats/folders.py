"""Writing several files into one folder, without replacing what is there by accident."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.text import PathLike, encoded, write_text

MAX_FILES = 999_999


def save_texts(
    texts: Iterable[str], folder: PathLike, extension: str = "txt", *, overwrite: bool = False
) -> Path:
    """Write each text, with no line end added, to its own file: 000001.txt and so on.

    Args:
        texts: The texts.
        folder: The folder, which is made if need be.
        extension: The files' extension.
        overwrite: Replace files of the same names.
    """
    ending = checked_extension(extension)
    if isinstance(texts, str):
        raise GramloomError("save_texts takes a list of texts; put the one text in a list")
    files = {f"{n:06}{ending}": text for n, text in enumerate(texts, 1)}
    if len(files) > MAX_FILES:
        raise LimitError(f"a folder takes at most {MAX_FILES:,} files; ask for fewer, or use JSON Lines")
    return write_folder(folder, files, overwrite)


def checked_extension(extension: str) -> str:
    """The end of a file's name, with its dot."""
    if not re.fullmatch(r"[\w.+-]{0,50}", extension):
        raise GramloomError(f"the extension is {extension!r}; give letters and digits, such as json")
    return f".{extension.lstrip('.')}".rstrip(".")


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
        for name, text in texts.items():
            if overwrite and os.path.lexists(file := Path(folder, name)):
                write_text(file, text)
            else:  # with nothing to lose, skip the flush to disk, which takes milliseconds a file
                with Path(folder, name).open("xb") as new:
                    new.write(encoded(name, text))
    except OSError as error:
        message = f"cannot be written ({(error.strerror or '').lower()}); choose another folder"
        raise GramloomError(message, Place(os.fspath(folder))) from None
    return Path(folder)

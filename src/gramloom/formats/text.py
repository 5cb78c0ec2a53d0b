"""Files as text: every reader starts at `read_text`, and every writer ends at `write_bytes`."""

import gzip
import logging
import os
import re
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from bs4 import UnicodeDammit

from gramloom.errors import GramloomError, LimitError, Place

PathLike: TypeAlias = str | os.PathLike[str]
MAX_FILE_BYTES = 1 << 30
STANDARD_INPUT = "-"

log = logging.getLogger(__name__)


def source_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def suffix(path: PathLike) -> str:
    """The extension that names a file's format, in lower case and without the dot or any `.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]


def stem(path: PathLike) -> str:
    """A file's name without its extension or any `.gz`."""
    return Path(Path(path).stem if _is_gzip(path) else path).stem


def read_raw_text(path: PathLike) -> str:
    """The characters of a file, a `.gz` file or standard input, with line ends as they are."""
    place = Place(source_name(path))
    try:
        if path == STANDARD_INPUT:
            data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            with (gzip.open if _is_gzip(path) else open)(path, "rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise GramloomError(f"cannot be read ({_cause(error)}); check the path and the file", place) from None
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"is larger than {MAX_FILE_BYTES >> 20:,} MB; split it", place)
    if not data:
        return ""  # which UnicodeDammit would warn about
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    if decoded.original_encoding not in ("utf-8", None):
        log.info("%s: read as %s", place, decoded.original_encoding)
    return decoded.unicode_markup or ""


def read_text(path: PathLike) -> str:
    """A file of lines, with every line end as a line feed."""
    text = re.sub("\r(?:\r*\n)?", "\n", read_raw_text(path))
    if "\0" in text:
        place = Place(source_name(path), text.count("\n", 0, text.index("\0")) + 1)
        raise GramloomError("has a NUL character, so it is not plain text; save it as UTF-8", place)
    return text


def lines_of(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and Unicode separators in their lines."""
    return text.removesuffix("\n").split("\n") if text else []


def encoded(path: PathLike, text: str) -> bytes:
    """What a file of this name holds: UTF-8, compressed if the name ends in `.gz`."""
    data = text.encode("utf-8", "backslashreplace")
    return gzip.compress(data, 6, mtime=0) if _is_gzip(path) else data


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, encoded(path, text))


def write_bytes(path: PathLike, data: bytes) -> None:
    """Write so that the file is at every moment either the old one or the whole new one."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a device or a pipe must not be replaced
            return
        target = target.resolve()
        draft = target.with_name(f".gramloom-{secrets.token_hex(6)}.tmp")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, _cause(error)) from None


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Fail now, not after a long run, if `path` cannot be written or would overwrite an input."""
    target = Path(path).resolve()
    for source in (Path(each) for each in inputs if each != STANDARD_INPUT):
        if source.is_dir() and source.resolve() in target.parents:
            raise _unwritable(path, f"it is inside the input folder {source}")
        if source.exists() and target.exists() and target.samefile(source):
            raise _unwritable(path, "it is also an input")
    if target.is_dir():
        raise _unwritable(path, "it is a folder")
    if not target.parent.is_dir():
        raise _unwritable(path, "its folder does not exist")
    special = Path(path).exists() and not Path(path).is_file()
    if not special and not all(os.access(p, os.W_OK) for p in (target.parent, target) if p.exists()):
        raise _unwritable(path, "permission denied")


def _is_gzip(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def _unwritable(path: PathLike, cause: str) -> GramloomError:
    return GramloomError(f"cannot be written ({cause}); choose another output", Place(os.fspath(path)))


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()

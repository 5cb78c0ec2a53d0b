"""Files as text: every reader starts at `read_text`, and every writer ends at `write_bytes`."""

import gzip
import logging
import os
import re
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeAlias

from gramloom.errors import GramloomError, LimitError, Place

PathLike: TypeAlias = str | os.PathLike[str]
MAX_FILE_BYTES = 1 << 30
STANDARD_INPUT = "-"

# chardet is more often right with few candidates, but takes any encoding that is left out for one of them.
# euc_kr stands for cp949, which takes "°C" for a syllable.
_USUAL_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1250", "cp1251", "cp1252", "cp1254", "cp932", "euc_kr", "gb18030",
)  # fmt: skip
_RARER_ENCODINGS = (
    "cp1253", "cp1255", "cp1256", "cp1257", "cp874", "euc_jis_2004", "big5hkscs", "iso8859-2", "koi8-r", "cp866",
    "iso8859-5", "cp850", "mac-roman",
)  # fmt: skip
# Below this chardet has seen only signs such as £ and °, which Windows-1252 files hold.
_LEAST_CONFIDENCE = 0.01
_LEAST_EVIDENCE = 3  # bytes outside ASCII, for a rarer encoding to be considered: one or two fit nearly any
_WESTERN_ODDS = 2.5  # in favour of Windows-1252, the commonest, where there is less evidence than that
_MARGIN = 1.3  # by which any other must beat each that gives another text, since a few accents fit several
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}")  # no Western word has four accents in a row
_USUALLY_UTF8 = ("gram", "bnf", "pybnf", "cfg", "pcfg", "lark", "g4", "ccg", "json", "toml")
_OTHER_KINDS = {
    b"PK\x03\x04": "a ZIP archive or a workbook; unpack it, or give a workbook's name its extension",
    b"\x1f\x8b": "compressed with gzip; end its name with .gz",
    b"%PDF-": "a PDF document; export its content as text",
    b"SQLite f": "an SQLite database; end its name with .sqlite, and give it where a table is wanted",
    b"PAR1": "a Parquet table; end its name with .parquet, and give it where a table is wanted",
    b"ARROW1": "an Arrow table; save it as Parquet or CSV",
}

_named_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)

log = logging.getLogger(__name__)


def source_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def suffix(path: PathLike) -> str:
    """The extension that names a file's format, in lower case and without the dot or any `.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]


def stem(path: PathLike) -> str:
    """A file's name without its extension or any `.gz`."""
    return Path(Path(path).stem if _is_gzip(path) else path).stem


@contextmanager
def text_encoding(name: str | None) -> Iterator[None]:
    """Within this block, read files in the encoding `name` in place of working it out.

    Grammars, models and plans that are valid UTF-8 are still read as that.
    """
    try:
        " ".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise GramloomError(f"{name!r} is not an encoding; give one such as utf-8, cp1252 or cp932") from None
    token = _named_encoding.set(name)
    try:
        yield
    finally:
        _named_encoding.reset(token)


def read_bytes(path: PathLike) -> bytes:
    """The content of a file, a `.gz` file or standard input."""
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
    return data


def read_raw_text(path: PathLike) -> str:
    """The characters of a file, with line ends as they are."""
    data, source, named = read_bytes(path), source_name(path), _named_encoding.get()
    if named is None or suffix(path) in _USUALLY_UTF8:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    encoding = named or _guess_encoding(data, source)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        message = f"the byte 0x{error.object[error.start]:02X} is not text in {encoding}"
        advice = "correct the line, or name the file's encoding with --encoding"
        place = Place(source, error.object.count(b"\n", 0, error.start) + 1)
        raise GramloomError(f"{message}; {advice}", place) from None


def read_text(path: PathLike) -> str:
    """A file of lines, with every line end as a line feed."""
    text = read_raw_text(path)
    if "\r" in text:
        text = re.sub("\r(?:\r*\n)?", "\n", text)
    if "\0" in text:
        _refuse_other_kinds(text[:8].encode(), source_name(path))
        place = Place(source_name(path), text.count("\n", 0, text.index("\0")) + 1)
        advice = "save it as UTF-8, or name its encoding with --encoding"
        raise GramloomError(f"has a NUL character, so it is not plain text; {advice}", place)
    return text


def _guess_encoding(data: bytes, source: str) -> str:
    """The encoding of a file that is not UTF-8, as chardet judges it. A doubtful file is refused."""
    import chardet

    _refuse_other_kinds(data, source)
    as_utf8 = data.decode("utf-8", "surrogateescape")
    faults = len(as_utf8) - len(as_utf8.encode("utf-8", "ignore").decode())
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 2 * faults:
        return "utf-8"  # with stray bytes, the first of which the caller names
    first = next(re.finditer(rb"[\x80-\xff]", data)).start()
    rest = data[data.rfind(b"\n", 0, first) + 1 :]  # chardet reads only the first 200 kB
    candidates = _USUAL_ENCODINGS + (_RARER_ENCODINGS if faults >= _LEAST_EVIDENCE else ())
    guesses = chardet.detect_all(rest, True, include_encodings=candidates, compat_names=False)
    scores = {guess["encoding"] or "utf-8": guess["confidence"] for guess in guesses}
    if max(scores.values()) < _LEAST_CONFIDENCE and not _NOT_WESTERN.search(data):
        scores = {"cp1252": 1.0}
    elif faults < _LEAST_EVIDENCE:
        scores["cp1252"] = _WESTERN_ODDS * scores.get("cp1252", 0)
    encoding = max(scores, key=scores.__getitem__)
    best, text = scores[encoding], rest.decode(encoding, "replace")
    floor = (
        0
        if best < _LEAST_CONFIDENCE
        else best
        if text == rest.decode("cp1252", "replace")
        else best / _MARGIN
    )
    rivals = [name for name in scores if scores[name] >= floor and rest.decode(name, "replace") != text]
    if rivals:
        message = f"the byte 0x{data[first]:02X} is not UTF-8, and may be {encoding}, {rivals[0]} or another encoding"
        place = Place(source, data.count(b"\n", 0, first) + 1)
        raise GramloomError(f"{message}; name the right one with --encoding", place)
    log.info("%s: read as %s; --encoding names another", source, encoding)
    return encoding


def _refuse_other_kinds(data: bytes, source: str) -> None:
    for start, advice in _OTHER_KINDS.items():
        if data.startswith(start):
            raise GramloomError(f"is not text but {advice}", Place(source))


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

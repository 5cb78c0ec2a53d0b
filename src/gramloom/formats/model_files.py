"""Trained models as JSON files, with a format's name, its version and a checksum. Loading one runs no code."""

import base64
import hashlib
import json
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, check_output, read_text, source_name, write_text

Model = TypeVar("Model")

_ARRAYS = {"i": "<i8", "f": "<f8", "i4": "<i4", "f4": "<f4"}


class SealedFormat(NamedTuple):
    """`command` is what writes such files, for messages."""

    name: str
    version: int
    command: str

    def save(self, path: PathLike, model: Any) -> None:
        check_output(path)
        stored = {"format": self.name, "version": self.version, "sha256": _digest(model), "model": model}
        write_text(path, json.dumps(stored))

    def load(self, path: PathLike, build: Callable[[Any], Model]) -> Model:
        """`build` makes the model from what was saved, and raises ValueError if that is unsound."""
        text, place = read_text(path), Place(source_name(path))
        try:
            stored = json.loads(text)
            version = stored["version"] if stored["format"] == self.name else None
        except (ValueError, TypeError, KeyError, RecursionError):
            version = None
        if version is None:
            raise GramloomError(f"is not a whole model file; write one with `{self.command}`", place)
        if version != self.version:
            message = (
                f"has format version {version!r}, and this gramloom reads {self.version}; upgrade gramloom"
            )
            raise GramloomError(message, place)
        try:
            if stored["sha256"] != _digest(stored["model"]):
                raise ValueError
            return build(stored["model"])
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):
            raise GramloomError(f"has been changed or damaged; run `{self.command}` again", place) from None


def pack_array(array: np.ndarray) -> list:
    kind = array.dtype.kind + ("4" if array.itemsize == 4 else "")
    data = zlib.compress(array.astype(_ARRAYS[kind]).tobytes(), 1)
    return [kind, array.shape, base64.b64encode(data).decode()]


def unpack_array(packed: list) -> np.ndarray:
    kind, shape, text = packed
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), _ARRAYS[kind]).reshape(shape).copy()


def _digest(model: Any) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()

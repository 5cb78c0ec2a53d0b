"""The state of a long run, as a file from which the run can go on.

checkpoint = Checkpoint(path, "learn", {"seed": seed, "samples": fingerprint(texts)})
saved = checkpoint.load()  # None for a new run
...
if checkpoint.due:
    checkpoint.save({"step": step}, {"weights": weights})

The file is text: a line with the format, its version and a checksum; a line of JSON; a line of base64 for each array.
"""

import base64
import hashlib
import json
import logging
import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, check_output, write_bytes

if TYPE_CHECKING:
    from gramloom.runtime.user_code.calls import Code

FORMAT, VERSION = "gramloom checkpoint", 1
SECONDS_BETWEEN_SAVES = 0.5  # the work that a crash may lose
_WORK_FOR_EACH_SAVE = 20  # a large state is saved less often, so that saving takes a twentieth of the time
_QUICK_SECONDS = 0.25  # a slower save would keep Ctrl-C waiting
_FINGERPRINT = "sha256:"

log = logging.getLogger(__name__)


class Saved(NamedTuple):
    """`state` is as JSON gives it back, so a tuple has become a list. Infinity and NaN survive."""

    state: Any
    arrays: dict[str, np.ndarray]


def fingerprint(*parts: Any) -> str:
    """Stands for a large input in a description. A part is bytes, an array of numbers, or has a stable `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.tobytes() if isinstance(part, np.ndarray) else part
        data = data if isinstance(data, bytes) else ascii(data).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return _FINGERPRINT + digest.hexdigest()[:32]


class OrEarlier(str):
    """A value in a description, which also matches what earlier versions stored in its place."""

    earlier: tuple[str, ...]

    def __new__(cls, value: str, *earlier: str) -> Self:
        made = super().__new__(cls, value)
        made.earlier = earlier
        return made


def code_fingerprint(code: "Code") -> str:
    """Stands for users' code in a description."""
    from gramloom.runtime.user_code.identity import code_identity

    now, before = (fingerprint(*code_identity(code, as_before=flag)[1]) for flag in (False, True))
    return OrEarlier(now, before)


class Checkpoint:
    """The file of one run of `command`. With no `path`, nothing is loaded, due or saved.

    `description` names, in the user's words, each input and setting on which the result depends. Leave out the
    limits that a later run may raise, and the number of jobs.
    """

    def __init__(self, path: PathLike | None, command: str, description: Mapping[str, Any]) -> None:
        self.path, self._command = path, command
        if path is not None:
            check_output(path)
            self._description = dict(description)
        self._next = time.monotonic() + SECONDS_BETWEEN_SAVES
        self._warned = self.changed = False
        self.quick = True  # whether a last save fits into the time that Ctrl-C may take

    @property
    def due(self) -> bool:
        return self.path is not None and time.monotonic() >= self._next

    def load(self, only: Collection[str] | None = None) -> Saved | None:
        """What was saved last. A file that is damaged or from another run is refused, and left as it is.

        With `only`, just those parts of the description must be the same, and `changed` says whether others differ.
        """
        if self.path is None or not Path(self.path).is_file() or not Path(self.path).stat().st_size:
            return None
        first, *lines = self._body().split(b"\n")
        try:
            stored = json.loads(first)
            command, description, state = stored["command"], dict(stored["description"]), stored["state"]
            arrays = {
                name: _array(line, *layout)
                for (name, layout), line in zip(stored["arrays"].items(), lines, strict=True)
            }
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise self.damaged() from None
        if command != self._command:
            raise self.refusal(f"is a checkpoint of {command}, not of {self._command}")
        now = (
            self._description
            if only is None
            else description | {name: self._description[name] for name in only}
        )
        self.require_same(description, now)
        self.changed = bool(_differences(description, self._description))
        return Saved(state, arrays)

    def require_same(self, then: Mapping[str, Any], now: Mapping[str, Any], subject: str = "") -> None:
        if differences := _differences(then, now):
            cause = f"is from another run: {subject}{'; '.join(differences)}"
            raise self.refusal(cause, "go back to that, or ")

    def save(self, state: Any, arrays: Mapping[str, np.ndarray] | None = None) -> bool:
        """Whether it was saved. If the disk is full, the last checkpoint stays and the run goes on."""
        if self.path is None:
            return False
        began, arrays, saved = time.monotonic(), arrays or {}, True
        layouts = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
        assert all(array.dtype.kind in "biuf" for array in arrays.values())
        stored = {"command": self._command, "description": self._description, "state": state}
        lines = (base64.b64encode(array.tobytes()) for array in arrays.values())
        body = b"\n".join([_json(stored | {"arrays": layouts}).encode(), *lines])
        try:
            write_bytes(self.path, f"{FORMAT} {VERSION} {hashlib.sha256(body).hexdigest()}\n".encode() + body)
        except GramloomError as error:
            if not self._warned:
                cause = error.message.partition(";")[0]
                log.warning("%s: %s; the run goes on, and tries again later", error.place, cause)
            self._warned, saved = True, False
        ended = time.monotonic()
        self._next = ended + max(SECONDS_BETWEEN_SAVES, _WORK_FOR_EACH_SAVE * (ended - began))
        self.quick = ended - began < _QUICK_SECONDS
        return saved

    def refusal(self, cause: str, remedy: str = "") -> GramloomError:
        place = Place(os.fspath(self.path or ""))
        return GramloomError(f"{cause}; {remedy}name another checkpoint to start again", place)

    def damaged(self) -> GramloomError:
        return self.refusal("has been cut short or changed", "restore a copy, or ")

    def _body(self) -> bytes:
        assert self.path is not None
        try:
            with Path(self.path).open("rb") as file:
                first, start = file.readline(200), f"{FORMAT} ".encode()
                if not start.startswith(first[: len(start)]):
                    raise self.refusal("is not a checkpoint")
                body = file.read()
        except OSError as error:
            raise self.refusal(f"cannot be read ({str(error.strerror).lower()})") from None
        found, _, checksum = first[len(start) :].strip().decode("ascii", "replace").partition(" ")
        if found.isdecimal() and int(found) != VERSION:
            raise self.refusal(f"has format version {found}, and this gramloom reads {VERSION}")
        if not found.isdecimal() or checksum != hashlib.sha256(body).hexdigest():
            raise self.damaged()
        return body


def _json(value: Any) -> str:
    return json.dumps(value, default=lambda each: each.tolist())  # for NumPy's numbers


def _array(line: bytes, dtype: str, shape: list[int]) -> np.ndarray:
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError
    array = np.frombuffer(base64.b64decode(line), dtype).reshape(shape)
    return array.astype(array.dtype.newbyteorder("="))


def _differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    def shown(value: Any) -> str:
        return "not given" if value is None else f"{json.dumps(value, ensure_ascii=False):.80}"

    found = []
    for name in {**now, **then}:
        old, given = then.get(name), now.get(name)
        new = json.loads(_json(given))
        same = old == new or _json(old) == _json(new)  # NaN differs from itself
        if not same and old not in getattr(given, "earlier", ()):
            hidden = any(str(value).startswith(_FINGERPRINT) for value in (old, new))
            found.append(f"{name} changed" if hidden else f"{name} was {shown(old)} and is now {shown(new)}")
    return found

"""An oracle's answers on disk, as JSON Lines that grow with each answer, so that a killed run loses none."""

import json
from pathlib import Path
from typing import Self

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, check_output, lines_of, read_text, write_text

_FORMAT, _VERSION = "gramloom answers", 1


class AnswerFile:
    """`answers` has what the file held at the start. `oracle` names the oracle, whose file this must be."""

    def __init__(self, path: PathLike, oracle: str) -> None:
        self.answers: dict[str, bool] = {}
        self._path, self._header = Path(path), {"format": _FORMAT, "version": _VERSION, "oracle": oracle}
        check_output(path)
        lines = lines_of(read_text(path)) if self._path.exists() else []
        for number, line in enumerate(lines, 1):
            self._read(line, Place(str(path), number), last=number == len(lines))

    def _read(self, line: str, place: Place, last: bool) -> None:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if place.line == 1:
            if not isinstance(row, dict) or (row.get("format"), row.get("version")) != (_FORMAT, _VERSION):
                raise GramloomError(
                    "not a file of saved answers that this version reads; name a new file", place
                )
            if row != self._header and not last:
                raise GramloomError(f"these are the answers of {row.get('oracle')}; name a new file", place)
        elif isinstance(row, dict) and isinstance(row.get("text"), str) and row.get("label") in (0, 1):
            self.answers[row["text"]] = bool(row["label"])
        elif line.strip() and not last:  # a killed run may leave half of its last line
            raise GramloomError('not an answer such as {"text": "...", "label": 1}; delete the line', place)

    def __enter__(self) -> Self:
        rows = [self._header, *({"text": text, "label": int(label)} for text, label in self.answers.items())]
        write_text(self._path, "".join(json.dumps(row) + "\n" for row in rows))
        self._file = self._path.open("a", encoding="ascii", buffering=1)
        return self

    def add(self, text: str, verdict: bool) -> None:
        self._file.write(json.dumps({"text": text, "label": int(verdict)}) + "\n")

    def __exit__(self, *_: object) -> None:
        self._file.close()

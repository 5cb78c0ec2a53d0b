"""Example strings, with their labels, from every format that holds them."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gramloom.errors import NOWHERE, GramloomError, Place
from gramloom.formats.tables import binary
from gramloom.formats.tables.numbers import any_number
from gramloom.formats.tables.row_numbers import is_identifier_name
from gramloom.formats.tables.table import read_table
from gramloom.formats.text import (
    STANDARD_INPUT,
    PathLike,
    lines_of,
    read_raw_text,
    read_text,
    source_name,
    suffix,
)

log = logging.getLogger(__name__)

# Words that say for themselves which samples belong to the language, whatever their column is called.
_VERDICTS = {
    **dict.fromkeys(["positive", "pos", "accept", "accepted", "valid", "pass", "passed", "good", "ok"], True),
    **dict.fromkeys(["negative", "neg", "reject", "rejected", "invalid", "fail", "failed", "bad"], False),
}
_LABELS = {
    **_VERDICTS,
    **dict.fromkeys(["1", "1.0", "+", "+1", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "0.0", "-", "false", "f", "no", "n"], False),
    **dict.fromkeys(["", "-1", "?", "null", "nan", "na", "n/a"], None),
}
# Names of a column in which 1 and true mean that a sample belongs to the language.
_LABEL_NAME = re.compile(
    r"(is[ _-]?)?(labels?|valid|accept(ed|able)?|ok|positive|correct|grammatical|member|pass(ed)?)"
)
# Names of a column that reports how a program took each sample, in words or codes of its own.
_OUTCOME_NAME = re.compile(
    r"status|result|outcome|verdict|errors?([ _-]?message)?|exception|stderr|(exit|return)[ _-]?(code|status)"
)
_SHARE_OF_VERDICTS = 0.2  # a column of free remarks may say "ok" now and then
_FORMATS = ("text", "whole", "abbadingo", "pautomac", "jsonl", "csv")
_TITLES = {
    "jsonl": "JSON Lines",
    "abbadingo": "Abbadingo (label, length, tokens)",
    "pautomac": "PAutomaC (length, tokens)",
}
_ROWS_JUDGED = 1_000  # enough to tell a file's layout, however long the file is
_DOCUMENT = re.compile("c|conf|cpp|css|go|h|html?|ini|java|js|json|py|rs|sql|svg|toml|ts|xml|ya?ml")
_CONTINUED = re.compile(r"[ \t]+\S|\[[A-Za-z][\w. ]*\]$|</?[\w:]+>$")
_SUFFIXES = {"jsonl": "jsonl", "ndjson": "jsonl", "csv": "csv", "tsv": "csv"} | dict.fromkeys(
    binary.SUFFIXES, "csv"
)


class Sample(NamedTuple):
    """`text` is a tuple where the file itself marks the tokens. `label` is None where there is none.

    Attributes:
        place: Where it was read.
    """

    text: str | tuple[str, ...]
    label: bool | None = None
    place: Place = NOWHERE


@dataclass(frozen=True)
class Samples:
    """Samples in file order, duplicates included. They are kept as columns, as a million rows take seconds to make.

    Attributes:
        texts: Each sample's text, or its tokens.
        labels: Each one's label, or None.
        sources: The file that each came from.
        lines: The line that each came from.
    """

    texts: list[str | tuple[str, ...]]
    labels: list[bool | None]
    sources: list[str]
    lines: Sequence[int]

    @classmethod
    def of(cls, items: Iterable[Sample]) -> "Samples":
        rows: list[tuple] = [(text, label, *place) for text, label, place in items]
        texts, labels, sources, lines = ([row[field] for row in rows] for field in range(4))
        return cls(texts, labels, sources, lines)

    def __len__(self) -> int:
        return len(self.texts)

    def place(self, index: int) -> Place:
        return Place(self.sources[index], self.lines[index])

    @property
    def items(self) -> tuple[Sample, ...]:
        return tuple(map(Sample, self.texts, self.labels, map(Place, self.sources, self.lines)))

    @property
    def positives(self) -> list[str | tuple[str, ...]]:
        """Every text that is not labelled negative."""
        return [text for text, label in zip(self.texts, self.labels) if label is not False]

    @property
    def negatives(self) -> list[str | tuple[str, ...]]:
        return [text for text, label in zip(self.texts, self.labels) if label is False]


def load_samples(*paths: PathLike, format: str | None = None) -> Samples:
    """Read files, folders or `-`. `format` is text, whole, abbadingo, pautomac, jsonl or csv, or is worked out.

    Args:
        paths: The files and folders, in order.
    """
    if format not in (None, *_FORMATS):
        raise GramloomError(
            f"{format!r} is not a sample format; use {', '.join(_FORMATS[:-1])} or {_FORMATS[-1]}"
        )
    parts = [_read(path, format) for path in paths]
    return parts[0] if len(parts) == 1 else Samples.of(item for part in parts for item in part.items)


def _read(path: PathLike, format: str | None) -> Samples:
    if path != STANDARD_INPUT and Path(path).is_dir():
        return Samples.of(_read_folder(Path(path)))
    format = format or _SUFFIXES.get(suffix(path))
    if format == "csv":
        return Samples.of(_read_csv(path))
    source, lines = source_name(path), [] if format == "whole" else lines_of(read_text(path))
    if format is None and _DOCUMENT.fullmatch(suffix(path)) and _belong_together(lines):
        log.info("%s: read as one string; --format text takes each line as one", source)
        format = "whole"
    if format == "whole":
        return Samples.of([Sample(read_raw_text(path), None, Place(source))])
    if format is None:
        format = _recognise(lines, piped=path == STANDARD_INPUT)
        if format != "text":
            log.info("%s: read as %s; --format text takes each line as it is", source, _TITLES[format])
    if format == "text":
        return _read_lines(lines, source)
    return Samples.of(
        _read_jsonl(lines, source) if format == "jsonl" else _read_counted(lines, source, format)
    )


def _belong_together(lines: list[str]) -> bool:
    """Whether the first leaves a bracket open, or any is indented or a heading, as in no list of strings."""
    if len(lines) < 2:
        return False
    opens = sum(map(lines[0].count, "([{")) > sum(map(lines[0].count, ")]}"))
    return opens or any(map(_CONTINUED.match, lines[:_ROWS_JUDGED]))


def _recognise(lines: list[str], piped: bool) -> str:
    rows = list(filter(str.strip, lines))
    if piped and rows and all(row.startswith('{"text":') for row in rows):
        return "jsonl"
    has_header = bool(rows) and _is_header(rows[0])
    rows = rows[has_header :: 1 + len(rows) // _ROWS_JUDGED]
    fitting = {
        format: sum(_counted_row(row, format) is not None for row in rows)
        for format in ("abbadingo", "pautomac")
    }
    # A length alone is weak evidence, so it takes a header or many rows.
    format = max(fitting, key=fitting.__getitem__) if has_header or len(rows) >= 10 else "abbadingo"
    # A long file with a few rows that do not fit is a damaged one, and its reader will name the row.
    return format if rows and fitting[format] >= (0.8 if len(rows) >= 10 else 1) * len(rows) else "text"


def _read_folder(folder: Path) -> Iterable[Sample]:
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        hidden = any(part.startswith(".") or part.lower() in ("thumbs.db", "desktop.ini") for part in parts)
        if file.is_file() and not hidden:
            yield Sample(read_raw_text(file), None, Place(str(file)))


def _read_lines(lines: list, source: str) -> Samples:
    if "" in lines:
        log.info("%s: a blank line is read as the empty string", Place(source, lines.index("") + 1))
    if spaces := next(filter(str.isspace, lines), None):
        place = Place(source, lines.index(spaces) + 1)
        log.info("%s: a line of nothing but white space is read as a string", place)
    return Samples(lines, [None] * len(lines), [source] * len(lines), range(1, len(lines) + 1))


def _is_header(line: str) -> bool:
    return re.fullmatch(r"\s*[0-9]{1,12}\s+[1-9][0-9]*\s*", line) is not None


def _counted_row(line: str, format: str, place: Place = NOWHERE) -> Sample | None:
    """A length and that many tokens, after a label in Abbadingo's layout."""
    label, fields = "", line.split()
    if format == "abbadingo" and (label := fields.pop(0)) not in ("1", "0", "-1"):
        return None
    return Sample(tuple(fields[1:]), _LABELS[label], place) if fields[:1] == [str(len(fields) - 1)] else None


def _read_counted(lines: list[str], source: str, format: str) -> Iterable[Sample]:
    rows = [(Place(source, number), line) for number, line in enumerate(lines, 1) if line.strip()]
    # A row of one token looks like a header for one string.
    if (
        rows
        and _is_header(rows[0][1])
        and not (len(rows) != 2 and _counted_row(rows[0][1], "pautomac") and format == "pautomac")
    ):
        place, header = rows.pop(0)
        if (promised := int(header.split()[0])) != len(rows):
            log.warning("%s: the header says %d strings, and the file has %d", place, promised, len(rows))
    for place, line in rows:
        if (sample := _counted_row(line, format, place)) is None:
            start = (
                "an Abbadingo row (a label of 1, 0 or -1, " if format == "abbadingo" else "a PAutomaC row ("
            )
            message = f"not {start}a length, then that many tokens)"
            raise GramloomError(f"{message}; correct it, or give --format text", place)
        yield sample


def _read_jsonl(lines: list[str], source: str) -> Iterable[Sample]:
    rows, places = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place, advice = Place(source, number), 'write each line as {"text": "..."}, or give --format text'
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise GramloomError(f"not JSON ({getattr(error, 'msg', error)}); {advice}", place) from None
        fields = {key.casefold(): value for key, value in row.items()} if isinstance(row, dict) else {}
        if not isinstance(fields.get("text"), str):
            raise GramloomError(f'no "text" that is a string; {advice}', place)
        groups = [group for group in fields.values() if isinstance(group, dict)]
        inner = {key.casefold(): value for group in groups for key, value in group.items()}
        rows.append({key: inner[key] for key in filter(_LABEL_NAME.fullmatch, inner)} | fields)
        places.append(place)
    names = dict.fromkeys(name for row in rows for name in row if name != "text")
    others = {name: ["" if row.get(name) is None else str(row[name]) for row in rows] for name in names}
    return map(Sample, [row["text"] for row in rows], _labels(others, places), places)


def _read_csv(path: PathLike) -> Iterable[Sample]:
    table = read_table(path, "text")
    if (text := table.find("text")) is None:
        message = "found no header row with a column named 'text'; add one, or give --format text"
        raise GramloomError(message, Place(table.source))
    table.find("label")  # refuses two of that name
    others = {
        title.casefold(): cells
        for at, (title, cells) in enumerate(zip(table.header, table.columns))
        if at != text
    }
    places = [Place(table.source, line) for line in table.lines]
    return map(Sample, table.columns[text], _labels(others, places), places)


def _labels(columns: Mapping[str, list[str]], places: list[Place]) -> list[bool | None]:
    """From the column `label`, or else from the one that plainly holds labels. One that may do so is refused."""
    plain, doubtful = [], []
    for name, cells in columns.items():
        counts = Counter(cell.strip().casefold() for cell in cells)
        values = counts.keys() - {""}
        if values and (_LABEL_NAME.fullmatch(name) or values <= _VERDICTS.keys()):
            plain.append(name)
        elif _may_hold_labels(name, counts):
            doubtful.append(name)
    if "label" in columns or len(plain) == 1:
        cells = [cell.strip() for cell in columns["label" if "label" in columns else plain[0]]]
        if "-" in cells and not {"+", "-", ""}.issuperset(cells):  # beside 1 and 0, it may be a gap
            raise GramloomError(
                "the label '-' is unclear; use 0 for invalid, or none", places[cells.index("-")]
            )
        return list(map(_label, cells, places))
    if suspects := plain or doubtful:
        message = f"the column {suspects[0]!r} may say which samples are valid"
        advice = "if so, rename it to label, with 1 for valid and 0 for invalid; if not, delete it"
        raise GramloomError(f"{message}; {advice}", Place(places[0].source))
    return [None] * len(places)


def _may_hold_labels(name: str, counts: Counter[str]) -> bool:
    """Whether a column with these counts of values may tell valid samples from invalid ones."""
    if _OUTCOME_NAME.fullmatch(name) and len(counts) > 1:
        return True
    if counts.keys() <= _LABELS.keys():
        return not is_identifier_name(name) and not all(_LABELS[value] for value in counts if value)
    return sum(counts[word] for word in _VERDICTS) >= _SHARE_OF_VERDICTS * counts.total()


def _label(value: str, place: Place) -> bool | None:
    key = value.strip().casefold()
    if key not in _LABELS and (number := any_number(key)) is not None:
        key = f"{number:g}"
    # Outside Abbadingo files, -1 means "negative" to some people and "unknown" to others.
    if key not in _LABELS or key == "-1":
        raise GramloomError(f"the label {value!r} is unclear; use 1 for valid, 0 for invalid, or none", place)
    return _LABELS[key]

"""Lexicon files: NLTK's syntax, `word := category`, and tagged corpora.

What NLTK has no syntax for goes in comments, so that NLTK loads every file written here.
"""

import logging
import re
from dataclasses import replace
from difflib import get_close_matches

from gramloom.categorial.core.category import VARIABLE, Category, atom, read_category
from gramloom.categorial.core.combinators import Rules
from gramloom.categorial.core.lexicon import VERSION, WEIGHT_NOTE, Entry, Lexicon, nltk_reads
from gramloom.categorial.core.semantics import read_term
from gramloom.categorial.io.treebank import is_tagged, read_tagged, tagged_lexicon
from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, check_output, lines_of, read_text, source_name, write_text

log = logging.getLogger(__name__)

MAX_LINE = 10_000
_SETTING = re.compile(r"#\s*gramloom (\w+):\s*(.*)")
_ARROW = r"(?P<arrow>::|:=|[-=]{1,9}>|[→⇒])"
_RIGHT = r"(?P<category>[^{}#]*)(?:\{(?P<semantics>[^{}]*)\}\s*)?(?:#\s*(?P<note>.*))?"
_SPACED, _TIGHT = (re.compile(rf"(?P<word>\S+?){gap}{_ARROW}{_RIGHT}") for gap in (r"\s+", ""))


def load_lexicon(path: PathLike) -> Lexicon:
    """Read the lexicon at `path`, or count the entries of a corpus that is tagged `word|category`.

    Args:
        path: The file.
    """
    return read_lexicon(read_text(path), source_name(path))


def save_lexicon(lexicon: Lexicon, path: PathLike) -> None:
    """Write `lexicon` to `path`, in a form that NLTK loads too."""
    """Write a lexicon as a `.ccg` file.

    Args:
        lexicon: The lexicon.
        path: The file.
    """
    check_output(path)
    write_text(path, str(lexicon))
    if hidden := [entry for entry in lexicon.entries if not nltk_reads(entry)]:
        log.info("%s: NLTK cannot read, and will skip, %d entries such as %s", path, len(hidden), hidden[0])


def read_lexicon(text: str, source: str = "the lexicon") -> Lexicon:
    """Like `load_lexicon`, from a file's `text`. `source` names it in messages."""
    """Read a lexicon from a string.

    Args:
        text: What a `.ccg` file would hold.
        source: The name of the file that it came from, for messages.
    """
    if is_tagged(text):
        return tagged_lexicon(read_tagged(text, source), source)
    reader = _Reader()
    for number, line in enumerate(lines_of(text), 1):
        reader.read(line.strip(), Place(source, number))
    return reader.finish(source)


class _Reader:
    def __init__(self) -> None:
        self.declared: list[Category] = []
        self.goals: tuple[Category, ...] = ()
        self.families: dict[str, Category] = {}
        self.entries: dict[tuple[str, Category, str], Entry] = {}
        self.first_uses: dict[str, Place] = {}
        self.categories: dict[str, Category] = {}
        self.rules = Rules()

    def read(self, line: str, place: Place) -> None:
        if len(line) > MAX_LINE:
            raise GramloomError(f"is longer than {MAX_LINE:,} characters; put one entry on a line", place)
        if setting := _SETTING.fullmatch(line):
            self._setting(setting[1], setting[2], place)
        elif line.startswith(":-"):
            self.declared += read_categories(line[2:].partition("#")[0], place)
        elif line and not line.startswith("#"):
            self._entry(line, place)

    def _setting(self, name: str, value: str, place: Place) -> None:
        match name:
            case "lexicon" if value != VERSION:
                raise GramloomError(f"is in version {value} of the format; upgrade gramloom", place)
            case "lexicon":
                pass
            case "entry":
                self._entry(value, place)
            case "goals":
                self.goals = read_categories(value, place)
            case "rules":
                self.rules = self.rules.choose(value, place)
            case "unary":
                self.rules = self.rules.with_unary([value], place)
            case "raise":
                self.rules = replace(self.rules, raised=read_categories(value, place))
            case "over":
                self.rules = replace(self.rules, over=read_categories(value, place))
            case _:
                raise GramloomError(
                    f"{name!r} is not a setting; use goals, rules, unary, raise or over", place
                )

    def _entry(self, line: str, place: Place) -> None:
        if not (found := _SPACED.fullmatch(line) or _TIGHT.fullmatch(line)):
            advice = "write one word, an arrow and a category, like saw => (S\\NP)/NP"
            raise GramloomError(f"'{line[:80]}' is not an entry; {advice}", place)
        if (category := self.categories.get(found["category"])) is None:
            category = self.categories[found["category"]] = read_category(
                found["category"], self.families, place
            )
            for part in category.atoms:
                self.first_uses.setdefault(part.name, place)
        if found["arrow"] == "::":
            self.families[found["word"]] = category
            self.categories.clear()
            return
        semantics, note = (found["semantics"] or "").strip(), found["note"] or ""
        if semantics:
            read_term(semantics, place)
        weight = WEIGHT_NOTE.match(note)
        try:
            number = float(weight[1]) if weight else 1.0
            entry = Entry(
                found["word"], category, number, semantics, note[weight.end() :] if weight else note
            )
        except ValueError:
            raise GramloomError(
                "the weight is not a number above 0; write it like # weight 2.5", place
            ) from None
        self.entries.setdefault((entry.word, category, semantics), entry)

    def finish(self, source: str) -> Lexicon:
        if not self.entries:
            raise GramloomError("has no entries; add lines such as Peter => NP", Place(source))
        names = tuple(dict.fromkeys(part.name for category in self.declared for part in category.atoms))
        for name, place in self.first_uses.items():
            # A name of other characters is not declared for NLTK, which could not read it.
            if names and name not in (*names, VARIABLE.name) and name.isascii() and name.isalpha():
                close = get_close_matches(name.upper(), [*names, *self.families], 1)
                advice = f"did you mean {close[0]}?" if close else "add it to the line that starts with :-"
                raise GramloomError(f"{name} is neither an atom nor an earlier family; {advice}", place)
        lower_case = all(name.islower() for name in self.first_uses)
        goals = self.goals or tuple(self.declared[:1]) or (atom("s" if lower_case else "S"),)
        return Lexicon(tuple(self.entries.values()), goals, self.rules, names, source)


def read_categories(text: str, place: Place) -> tuple[Category, ...]:
    """A list with commas, other than those between features or after a slash."""
    parts = re.split(r"(?<![/\\])(?<![/\\]\.),(?![^\[]*\])", text.strip().rstrip(","))
    return tuple(read_category(part, place=place) for part in parts)

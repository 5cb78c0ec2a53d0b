"""A lexicon: words with their categories, the goals of a sentence, and the rules that it is meant for."""

import math
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias
from unicodedata import normalize

from gramloom.categorial.category import VARIABLE, Category, atom
from gramloom.categorial.combinators import Rules
from gramloom.errors import GramloomError

Sentence: TypeAlias = str | Sequence[str]
Tagged: TypeAlias = tuple[tuple[str, Category], ...]
STOPS = ".?!"


@dataclass(frozen=True)
class Entry:
    """Weights are relative, like counts. `note` is the comment on the entry's line."""

    word: str
    category: Category
    weight: float = 1.0
    semantics: str = ""
    note: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if self.word.split() != [self.word]:
            raise GramloomError(f"the word {self.word!r} is empty or has a space; join its parts with ~")
        if not 0 < self.weight < math.inf:
            raise GramloomError(f"{self.word} has weight {self.weight}; give a number above 0")

    def __str__(self) -> str:
        return f"{self.word} => {self.category}" + f" {{{self.semantics}}}" * bool(self.semantics)


@dataclass(frozen=True)
class Lexicon:
    """A sentence is a phrase that fits one of `goals`. `declared` names atoms, even ones that no entry has.

    `tagged` is the corpus that the entries were counted in, if any.
    """

    entries: tuple[Entry, ...]
    goals: tuple[Category, ...] = (atom("S"),)
    rules: Rules = field(default_factory=Rules)
    declared: tuple[str, ...] = field(default=(), compare=False)
    source: str = field(default="", compare=False)
    tagged: tuple[Tagged, ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def words(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self.entries:
            found.setdefault(entry.word, []).append(entry)
        return found

    @property
    def atoms(self) -> list[str]:
        """The names of the atoms, the first goal's first."""
        categories = dict.fromkeys([*self.goals, *(entry.category for entry in self.entries)])
        names = [part.name for category in categories for part in category.atoms if part is not VARIABLE]
        return list(dict.fromkeys([*names[:1], *self.declared, *names]))

    def categories(self, word: str) -> list[Category]:
        return list(dict.fromkeys(entry.category for entry in self.words.get(word, ())))

    def __str__(self) -> str:
        from gramloom.categorial.notation import write_lexicon  # notation imports this module

        return write_lexicon(self)


def split_words(sentence: Sentence, known: Container[str]) -> tuple[str, ...]:
    """The words of a sentence as people type it. What `known` holds is always left as it is.

    Punctuation comes off the end of a word, a final stop is dropped, and the first word loses its capital.
    """
    if not isinstance(sentence, str):
        return tuple(sentence)
    words = [_as_known(part, known) for word in sentence.split() for part in _detach(word, known)]
    while words and words[-1] not in known and not words[-1].strip(STOPS):
        words.pop()
    if words and words[0] not in known and words[0].lower() in known:
        words[0] = words[0].lower()
    return tuple(words)


def _as_known(word: str, known: Container[str]) -> str:
    """An accent may be typed as part of its letter or after it."""
    if word in known or word.isascii():
        return word
    return apart if (apart := normalize("NFD", word)) in known else normalize("NFC", word)


def _detach(word: str, known: Container[str]) -> Iterable[str]:
    stem = word.rstrip(STOPS + ",;")
    if word in known or not stem:
        return [word]
    if word[: len(stem) + 1] in known:  # an abbreviation keeps its stop
        stem = word[: len(stem) + 1]
    return [stem, *re.findall(r"[.?!]+|.", word[len(stem) :])]

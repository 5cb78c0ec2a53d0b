"""A lexicon: words with their categories, the goals of a sentence, and the rules that it is meant for."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from gramloom.categorial.core.category import VARIABLE, Category, atom
from gramloom.categorial.core.combinators import DEFAULT, Rules
from gramloom.errors import GramloomError

Tagged: TypeAlias = tuple[tuple[str, Category], ...]
VERSION = "1"  # of the file format
WEIGHT_NOTE = re.compile(r"weight[ :=]+([-+.,\d][^\s;]*)(?:;\s*|$)")
_NLTK_CATEGORY = re.compile(r"(?:[()]|[/\\][.,_]?[.,]?(?=[A-Za-z(])|[A-Za-z]++(?:\[[A-Za-z,]+\])?)+")


@dataclass(frozen=True)
class Entry:
    """Weights are relative, like counts. `note` is the comment on the entry's line.

    Attributes:
        word: The word.
        category: Its category.
        weight: Its weight.
        semantics: Its lambda term, as written.
    """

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
        text = f"{self.word} => {self.category}"
        return f"{text} {{{self.semantics}}}" if self.semantics else text


@dataclass(frozen=True)
class Lexicon:
    """A sentence is a phrase that fits one of `goals`. `declared` names atoms, even ones that no entry has.

    `tagged` is the corpus that the entries were counted in, if any.

    Attributes:
        entries: Each word with a category.
        rules: The combinators that apply.
        source: The name of the file that it came from, for messages.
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
        """The text of a lexicon file. What NLTK has no syntax for goes in comments."""
        return _text(self)


def _text(lexicon: Lexicon) -> str:
    rules, atoms = lexicon.rules, [name for name in lexicon.atoms if name.isalnum()] or ["S"]
    settings = [
        ("lexicon", VERSION),
        ("goals", _listed(lexicon.goals) if lexicon.goals != (atom(atoms[0]),) else ""),
        ("rules", ", ".join(sorted(rules.names)) if rules.names != DEFAULT else ""),
        *(("unary", f"{source} => {target}") for source, target in rules.unary),
        ("raise", _listed(rules.raised)),
        ("over", _listed(rules.over)),
    ]
    lines = [f"# gramloom {name}: {value}" for name, value in settings if value]
    lines += [f":- {', '.join(atoms)}", ""]
    for entry in lexicon.entries:
        weighted = entry.weight != 1 or WEIGHT_NOTE.match(entry.note)
        remarks = [f"weight {entry.weight:.15g}" if weighted else "", " ".join(entry.note.split())]
        comment = "; ".join(filter(None, remarks))
        prefix = "" if nltk_reads(entry) else "# gramloom entry: "
        lines.append(f"{prefix}{entry!s:<36}  # {comment}" if comment else f"{prefix}{entry}")
    return "\n".join(lines) + "\n"


def _listed(categories: tuple[Category, ...]) -> str:
    return ", ".join(map(str, categories))


def nltk_reads(entry: Entry) -> bool:
    odd_word = re.search(r"#|::|[-=]>|[-=]$|^:-", entry.word)
    return not odd_word and "#" not in entry.semantics and bool(_NLTK_CATEGORY.fullmatch(entry.category.text))

"""One derivation of a sentence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.semantics import Term, normalise, show_term
from gramloom.categorial.parsing import drawing


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """A phrase, made by `rule` from `parts`. A word has neither. `start` counts words from 0.

    Attributes:
        category: Its category.
        words: Its words.
        term: Its lambda term, if the lexicon has semantics.
        log_weight: The logarithm of its weight.
    """

    category: Category
    words: tuple[str, ...]
    start: int = 0
    rule: str = ""
    parts: tuple["Derivation", ...] = ()
    term: Term = None
    log_weight: float = 0.0

    @cached_property
    def semantics(self) -> str | None:
        """The reduced lambda term, where the lexicon has semantics."""
        return None if self.term is None else show_term(normalise(self.term))

    def walk(self) -> Iterator["Derivation"]:
        """Every phrase, each before its parts."""
        pending = [self]
        while pending:
            yield (phrase := pending.pop())
            pending += reversed(phrase.parts)

    @property
    def leaves(self) -> list["Derivation"]:
        return [phrase for phrase in self.walk() if not phrase.parts]

    def to_json(self) -> dict[str, Any]:
        made: dict[Derivation, dict[str, Any]] = {}
        for phrase in reversed(list(self.walk())):
            own: dict[str, Any] = {"category": phrase.category.text}
            if phrase.parts:
                own |= {"rule": phrase.rule, "parts": [made[part] for part in phrase.parts]}
            else:
                own["word"] = phrase.words[0]
            made[phrase] = own if phrase.term is None else own | {"semantics": phrase.semantics}
        return made[self]

    def to_svg(self) -> str:
        return drawing.svg([self._bars()])

    def to_latex(self) -> str:
        """A `tabular` that needs no package."""
        return drawing.latex(self._bars())

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return drawing.text(self._bars())

    def _bars(self) -> drawing.Figure:
        rows: dict[Derivation, int] = {}
        bars = []
        for phrase in reversed(list(self.walk())):
            rows[phrase] = max((rows[part] + 1 for part in phrase.parts), default=0)
            first, labels = phrase.start - self.start, (phrase.category.text, phrase.semantics or "")
            bars.append(drawing.Bar(rows[phrase], first, first + len(phrase.words), phrase.rule, *labels))
        return drawing.Figure(self.words, sorted(bars))


def to_svg(derivations: list[Derivation]) -> str:
    """Several derivations in one picture, one below another."""
    return drawing.svg([derivation._bars() for derivation in derivations])


def draw(derivations: list[Derivation], style: str) -> str:
    """A whole file, as "svg", "latex" or "text"."""
    if style == "svg":
        return to_svg(derivations)
    if style == "latex":
        return "\n\n\\bigskip\n".join(each.to_latex() for each in derivations) + "\n"
    return "\n\n".join(map(str, derivations)) + "\n"

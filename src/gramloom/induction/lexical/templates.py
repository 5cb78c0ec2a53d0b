"""Strings that are not free text, such as a date or a request line, by the examples alone."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from gramloom.induction.lexical.lexer import Lexed, quote_of

_LEAST_VALUES = 8
_LEAST_MARKS = 2

Place = tuple[str, str]


def templated_places(examples: Sequence[Lexed]) -> set[Place]:
    """Where every string has the same marks in it, twice or more, and they end no sentence."""
    values = defaultdict[Place, set[str]](set)
    for lexed in examples:
        for at, (kind, text, _) in enumerate(lexed.lexemes):
            if kind == "string":
                values[lexed.around(at)].add(text[len(quote_of(text)) : -len(quote_of(text))].rstrip(".!?"))
    return {place for place, found in values.items() if len(found) >= _LEAST_VALUES and _share_marks(found)}


def opened(lexed: Lexed, places: Collection[Place]) -> Lexed:
    strings = (at for at, each in enumerate(lexed.lexemes) if each.kind == "string")
    return lexed.opening({at for at in strings if lexed.around(at) in places}) if places else lexed


def _share_marks(texts: set[str]) -> bool:
    marks = [char for char in set(min(texts)) if not (char.isalnum() or char.isspace() or char == "\\")]
    return sum(min(text.count(mark) for text in texts) for mark in marks) >= _LEAST_MARKS

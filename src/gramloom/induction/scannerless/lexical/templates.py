"""Strings and words that have a structure, such as a date or a request line, by the examples alone."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from string import hexdigits

from gramloom.induction.scannerless.lexical.lexer import RUNS, Lexed, quote_of

_LEAST_VALUES = 8  # in one place; fewer may share marks by chance
_LEAST_MARKS = 2  # that every value has, as a date has two dashes
_MOST_LABELS = 16  # distinct runs of letters in codes; more are free names

Place = tuple[str, str]


def templated_places(examples: Sequence[Lexed]) -> set[Place]:
    """Where every string has the same marks in it, twice or more, and they end no sentence."""
    values = defaultdict[Place, set[str]](set)
    for lexed in examples:
        for at, (kind, text, _) in enumerate(lexed.lexemes):
            if kind == "string":
                values[lexed.around(at)].add(text[len(quote_of(text)) : -len(quote_of(text))].rstrip(".!?"))
    return {place for place, found in values.items() if len(found) >= _LEAST_VALUES and _share_marks(found)}


def words_are_codes(examples: Sequence[Lexed]) -> bool:
    """Whether most words are several numbers with a few different labels, as in `P3Y2M`, and not hexadecimal."""
    words = [RUNS.findall(each.text) for lexed in examples for each in lexed.lexemes if each.kind == "word"]
    labels = {run for runs in words for run in runs if not run.isdigit()}
    hexadecimal = set("".join(labels)) <= set(hexdigits + "xX")
    return (
        2 * sum(len(runs) > 3 for runs in words) > len(words)
        and len(labels) <= _MOST_LABELS
        and not hexadecimal
    )


def opened(lexed: Lexed, places: Collection[Place], words: bool) -> Lexed:
    """With the strings in these places in parts, and with `words`, each word too."""

    def opens(at: int) -> bool:
        return ((kind := lexed.lexemes[at].kind) == "string" and lexed.around(at) in places) or (
            kind == "word" and words
        )

    return lexed.opening(set(filter(opens, range(len(lexed.lexemes))))) if places or words else lexed


def _share_marks(texts: set[str]) -> bool:
    marks = [char for char in set(min(texts)) if not (char.isalnum() or char.isspace() or char == "\\")]
    return sum(min(text.count(mark) for text in texts) for mark in marks) >= _LEAST_MARKS

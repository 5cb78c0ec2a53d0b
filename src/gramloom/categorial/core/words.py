"""Splitting a sentence into words."""

import re
from collections.abc import Container, Iterable, Sequence
from typing import TypeAlias
from unicodedata import normalize

Sentence: TypeAlias = str | Sequence[str]
STOPS = ".?!"
ABBREVIATION = re.compile(r"[A-Z][a-z]{0,3}\.|(?:[^\W\d]\.){2,}")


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

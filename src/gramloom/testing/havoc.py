"""Edits that ignore the grammar, as in AFL's havoc stage. They test how a program handles errors."""

import re
import string
from collections.abc import Sequence
from random import Random

_ODD = string.punctuation + "\\\\\"'0189eEuUxX \t\n\r\f\0é\u2028\ufeff😀"  # what lexers treat specially
WORD = re.compile(r"\w+|\S")
_BY_CHARACTERS = 0.4  # of the texts, for a program's lexer. The others are edited by words, for its parser
_LONGEST_DELETED, _LONGEST_SPLICED = 3, 6  # words
_PHRASE_LENGTHS = (1, 1, 1, 2, 2, 3)


def damaged(text: str, words: Sequence[str], donors: Sequence[str], random: Random) -> str:
    """`text` after a few edits, which may put in one of `words` or a part of one of the `donors`."""
    by_characters = random.random() < _BY_CHARACTERS
    for _ in range(random.choice((1, 1, 2, 3))):
        text = _edit_characters(text, random) if by_characters else _edit_words(text, words, donors, random)
    return text


def phrase(words: Sequence[str], random: Random) -> str:
    """One of a dictionary's words, more often an early one, or a few neighbours, which a program may expect in turn."""
    start = int(len(words) * random.random() ** 2)
    return random.choice((" ", " ", "")).join(words[start : start + random.choice(_PHRASE_LENGTHS)])


def _edit_characters(text: str, random: Random) -> str:
    at, chance = random.randint(0, len(text)), random.random()
    if chance < 0.15:
        return text[:at]
    if chance < 0.3:
        return text[:at] + text[at + random.randint(1, 3) :]
    return text[:at] + "".join(random.choices(_ODD, k=random.randint(1, 2))) + text[at:]


def _edit_words(text: str, words: Sequence[str], donors: Sequence[str], random: Random) -> str:
    chance = random.random()
    if chance < 0.15:
        start, end = _some_words(text, _LONGEST_DELETED, random)
        return text[:start] + text[end:]
    if chance < 0.4 or not words:
        donor = random.choice(donors)
        piece = donor[slice(*_some_words(donor, _LONGEST_SPLICED, random))]
    else:
        piece = random.choice(words)
    start, end = _some_words(text, 1, random)
    return text[:start] + piece + random.choice((text[end:], f" {text[start:]}"))


def _some_words(text: str, most: int, random: Random) -> tuple[int, int]:
    """The start and the end of a run of up to `most` words."""
    spans = [word.span() for word in WORD.finditer(text)] or [(0, 0)]
    run = spans[random.randrange(len(spans)) :][: random.randint(1, most)]
    return run[0][0], run[-1][1]

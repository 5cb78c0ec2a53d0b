"""How long a sentence may be, where one is to be made."""

import math

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.grammar.plain import PlainGrammar

MAX_SENTENCE = 1_000_000
MAX_CHOSEN_LENGTH = 10_000


def require_short_sentence(plain: PlainGrammar) -> None:
    least = plain.shortest[0][0]
    if least > MAX_SENTENCE:
        size = f"{least:,}" if least < 10**60 else f"about 10^{math.log10(least):.0f}"
        message = f"the shortest sentence has {size} tokens, past the limit of {MAX_SENTENCE:,}"
        raise LimitError(f"{message}; give the grammar a shorter one", Place(plain.source))


def checked_lengths(length: int | tuple[int, int]) -> tuple[int, int]:
    """The two ends of a number of tokens or an inclusive range."""
    low, high = length if isinstance(length, tuple | list) else (length, length)
    if not 0 <= low <= high:
        raise GramloomError(f"no length is from {low} to {high}; put the smaller one first")
    if high > MAX_CHOSEN_LENGTH:
        raise LimitError(f"a length of {high:,} is past the limit of {MAX_CHOSEN_LENGTH:,}; ask for less")
    return low, high

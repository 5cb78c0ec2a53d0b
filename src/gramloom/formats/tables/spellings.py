"""Cells that spell one value in two ways, such as Yes and yes, or 7 and 7.0."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from unicodedata import normalize

from gramloom.errors import Place

log = logging.getLogger(__name__)

_WHOLE_AS_DECIMAL = re.compile(r"(-?\d+)[.,]0{1,2}")
_LONGEST_CODE = 2  # letters; in values no longer than this, as in the genotypes Aa and AA, case may matter


def as_name(cell: str) -> str:
    """7.0 is 7, since a gap in a column of whole numbers makes pandas write them so."""
    return found[1] if cell[-1:] == "0" and (found := _WHOLE_AS_DECIMAL.fullmatch(cell)) else cell


def loosely(text: str) -> str:
    """What two spellings of one value have in common."""
    return as_name(" ".join(normalize("NFKC", text).casefold().removesuffix(".").split()))


def respelled(texts: list, title: str, place_of: Callable[[int], Place]) -> list:
    """Words that differ only in capitals or spacing get their commonest spelling. Codes stay as they are."""
    counts, usual = Counter(filter(None, texts)), dict[str, str]()
    meant = {text: usual.setdefault(loosely(text), text) for text, _ in counts.most_common()}
    if not (odd := [text for text in meant if as_name(text) != as_name(meant[text])]):
        return texts
    place, pair = place_of(texts.index(odd[0])), f"{odd[0]!r} and {meant[odd[0]]!r}"
    are_words = max(map(len, counts)) > _LONGEST_CODE and all(
        text in (text.lower(), text.upper(), text.title(), text.capitalize())
        for text in [*odd, *map(meant.__getitem__, odd)]
    )
    if are_words:
        log.info("%s: %s are read as one value of %r", place, pair, title)
        return list(map(meant.get, texts))
    log.warning("%s: %s count as two values of %r; if they are one, spell it alike", place, pair, title)
    return texts

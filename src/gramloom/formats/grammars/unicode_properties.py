"""The classes that `\\p{...}` names: Unicode's general categories, and the properties that Python knows."""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import groupby

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import CharClass

_CATEGORIES = {
    "letter": "L",
    "uppercaseletter": "Lu",
    "lowercaseletter": "Ll",
    "titlecaseletter": "Lt",
    "modifierletter": "Lm",
    "otherletter": "Lo",
    "mark": "M",
    "nonspacingmark": "Mn",
    "spacingmark": "Mc",
    "number": "N",
    "decimalnumber": "Nd",
    "digit": "Nd",
    "letternumber": "Nl",
    "othernumber": "No",
    "punctuation": "P",
    "connectorpunctuation": "Pc",
    "symbol": "S",
    "mathsymbol": "Sm",
    "currencysymbol": "Sc",
    "othersymbol": "So",
    "separator": "Z",
    "spaceseparator": "Zs",
    "other": "C",
    "control": "Cc",
    "format": "Cf",
    # These also hold some marks and symbols, which Python does not list.
    "alpha": "L Nl",
    "alphabetic": "L Nl",
    "alnum": "L Nl Nd",
    "idstart": "L Nl",
    "idcontinue": "L Nl Mn Mc Nd Pc",
}
_TESTS: dict[str, Callable[[str], bool]] = {
    "whitespace": lambda char: char.isspace() and not "\x1c" <= char <= "\x1f",
    "lowercase": str.islower,
    "uppercase": str.isupper,
    "xidstart": lambda char: char.isidentifier() and char != "_",
    "xidcontinue": lambda char: f"a{char}".isidentifier(),
}


def property_class(name: str, place: Place) -> CharClass:
    key = "".join(filter(str.isalpha, name.rpartition("=")[2].lower()))
    if key in _TESTS:
        return CharClass.of(_spans(_TESTS[key])[True])
    prefixes = tuple(_CATEGORIES.get(key, key.capitalize()).split()) or ("?",)
    spans = [
        span
        for category, own in _spans(unicodedata.category).items()
        if category.startswith(prefixes)
        for span in own
    ]
    if not spans:
        raise GramloomError(rf"\p{{{name}}} is not a general category of Unicode; list its characters", place)
    return CharClass.of(spans)


@cache
def _spans(key: Callable) -> dict:
    """The ranges of characters that have each value of `key`."""
    found, low = defaultdict(list), 0
    for value, run in groupby(map(key, map(chr, range(sys.maxunicode + 1)))):
        size = len(list(run))
        found[value].append((low, low + size - 1))
        low += size
    return found

"""A fitness for patterns.gram: which strings does a regular expression get wrong?"""

import re

GOOD = ["AB-123", "XY-907", "QT-44", "MN-5120"]
BAD = ["A-123", "ABC-12", "ab-123", "AB123", "AB-", "AB-12x", "AB--12", "12-345", ""]


def mistakes(pattern):
    """An error for each string. A good one counts by how much of it is left unmatched, which guides the search."""
    regex = re.compile(pattern)
    unmatched = [1 - (found.end() if (found := regex.match(text)) else 0) / len(text) for text in GOOD]
    return [3 * share for share in unmatched] + [bool(regex.fullmatch(text)) for text in BAD]

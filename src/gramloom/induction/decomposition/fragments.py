"""Fragments of the examples that may be sentences of their own: their short statements, at any depth."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from gramloom.induction.decomposition.alphabet import Alphabet

_LONGEST = 12  # tokens
_MOST = 1_500


def fragments(alphabet: Alphabet, examples: Iterable[str], line_breaks: set[str]) -> list[str]:
    """Shortest and then commonest first, which is the order in which a language is best learned."""
    found = Counter[str]()
    for example in examples:
        by_level = defaultdict[int, list[int]](list)
        for place, level in enumerate(alphabet.levels(example)):
            by_level[level].append(place)
        for places in by_level.values():
            inner = [place for place in places[1:-1] if example[place - 1 : place + 1] in line_breaks]
            cuts = [places[0], *inner, places[-1]]
            found.update(example[begin:end] for begin, end in pairwise(cuts) if 0 < end - begin <= _LONGEST)
    return sorted((text for text, _ in found.most_common(_MOST)), key=lambda text: (len(text), -found[text]))

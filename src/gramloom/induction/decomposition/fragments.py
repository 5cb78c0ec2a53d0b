"""Fragments of the examples that may be sentences of their own: their short statements, at any depth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from gramloom.induction.decomposition.alphabet import Alphabet

_LONGEST = 12  # tokens
_MOST = 1_500
_ENDINGS_TRIED = 4  # fragments that end with one token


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


def statement_breaks(
    alphabet: Alphabet, candidates: Sequence[str], line_breaks: set[str], valid: Callable[[str], object]
) -> set[str]:
    """Without the line breaks inside statements: those after a token that no valid fragment ends with."""

    def may_end(token: str) -> bool:
        if token in alphabet.separators + alphabet.openers + alphabet.closers:
            return token != alphabet.comma and alphabet.name(token) not in ("(", "[")
        if token in alphabet.keywords and sum(token + each in line_breaks for each in alphabet.keywords) > 1:
            return True  # such as `else`
        return any(
            map(valid, [each for each in candidates if each[-1] == token and each[1:]][:_ENDINGS_TRIED])
        )

    ends = set(filter(may_end, sorted({pair[0] for pair in line_breaks})))
    found = {pair for pair in line_breaks if pair[0] in ends}
    return found | {semicolon + pair[1] for pair in found for semicolon in alphabet.semicolon}

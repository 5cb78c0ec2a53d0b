"""Telling keywords from names with no oracle: a keyword dominates its places more than chance would have it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from gramloom.induction.scannerless.lexical.lexer import Lexed
from gramloom.induction.scannerless.lexical.tokens import Pairing

DOMINANT = 0.12  # the share of the words in a place

_CHANCE, _CHANCE_AMONG_NAMES = math.log(0.01), math.log(0.0005)
_FEWEST_NAMES = 60  # that examples are taken to draw on, however few they show
_RARE = 0.15  # words seen once may be this share of a closed set's uses
_SMALL_PLACE = 40  # uses; in a larger place, a word seen once shows that any name may stand there
_ROUNDS = 4  # each is a pass over all words
# Reserved in so many languages that two uses are evidence enough.
OFTEN_RESERVED = frozenset(
    """and begin def do elif else end false for function if in let nil none not null or return then true until var
    while""".split()  # noqa: SIM905
)

# What stands on the left and on the right, or None for a side that is left open.
_Place = tuple[str | None, str | None]


def keywords(examples: Sequence[Lexed], pairing: Pairing) -> set[str]:
    """Each one that is found makes the places beside it more exact, so the search is repeated."""
    words = [
        (lexed, at, each.text)
        for lexed in examples
        for at, each in enumerate(lexed.lexemes)
        if each.kind == "word" and not pairing.holds(lexed, at)
    ]
    uses = Counter(word for _, _, word in words)
    found = _capitals(uses) | {word for word in uses if word.lower() in OFTEN_RESERVED and uses[word] > 1}
    for _ in range(_ROUNDS):
        seen = Counter(
            (_side(lexed, at - 1, found), _side(lexed, at + 1, found), word) for lexed, at, word in words
        )
        if not (more := _dominant(seen, uses, found) - found):
            break
        found |= more
    return found


def _side(lexed: Lexed, at: int, found: set[str]) -> str:
    shape = lexed.shape(at)
    return " " + lexed.lexemes[at].text if shape == "word" and lexed.lexemes[at].text in found else shape


def _is_closed(counts: Sequence[int]) -> bool:
    return counts.count(1) <= _RARE * sum(counts)


def _capitals(uses: Counter[str]) -> set[str]:
    """Words in capitals among others that are not, if they keep recurring."""
    found = [word for word in uses if len(word) > 1 and word.isupper() and word.isalpha()]
    closed = len(found) < len(uses) / 2 and _is_closed([uses[word] for word in found])
    return set(found) if closed and sum(uses[word] for word in found) >= 2 * len(found) else set()


def _dominant(seen: Counter[tuple[str, str, str]], uses: Counter[str], found: set[str]) -> set[str]:
    places = defaultdict[_Place, Counter[str]](Counter)
    for (left, right, word), count in seen.items():
        for place in _places(left, right):
            places[place][word] += count
    totals = {place: counts.total() for place, counts in places.items()}
    counts = [count for word, count in uses.items() if word not in found]
    # Chao's estimate.
    names = max(_FEWEST_NAMES, len(counts) + counts.count(1) ** 2 / (2 * counts.count(2) + 2))

    named = {place for place, counts in places.items() if list(counts.values()).count(1) > 2}

    def stands_out(word: str, place: _Place) -> bool:
        count, total = places[place][word], totals[place]
        if count < max(DOMINANT * total, 2 if len(word) > 1 else 4):
            return False
        ways = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)
        return ways - (count - 1) * math.log(names) < (_CHANCE_AMONG_NAMES if place in named else _CHANCE)

    closed = {
        place
        for place, counts in places.items()
        if sum(count for word, count in counts.items() if word in found) >= 0.75 * totals[place]
        and list(counts.values()).count(1) <= (totals[place] < _SMALL_PLACE)
    }
    dominant = Counter[str]()
    for (left, right, word), count in seen.items():
        if (left, right) in closed or any(stands_out(word, place) for place in _places(left, right)):
            dominant[word] += count
    return {word for word, count in dominant.items() if 2 * count > uses[word]}


def _places(left: str, right: str) -> list[_Place]:
    return [(left, right), (left, None), (None, right)]

"""Keywords and numerals that are also plain names, as `true` and `1` may be as the key of a setting."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from gramloom.induction.lexical.tokens import WORD, Reading, Token
from gramloom.induction.oracle.asking import Oracle
from gramloom.induction.oracle.classes import NUMERALS, Speller

_PLACES_TRIED = 12


class Namesakes:
    """Where a name stands, the oracle's acceptance of one of these says nothing, and would only breed rules."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._homes = defaultdict[Token, dict[tuple[Token, Token], tuple[Reading, int]]](dict)
        self._found: set[Token] = set()
        self._pairs: set[tuple[Token, Token]] = set()
        for reading in readings:
            kinds = _kinds(reading.tokens)
            for at, (left, kind, right) in enumerate(zip(kinds, kinds[1:], kinds[2:])):
                self._homes[kind].setdefault((left, right), (reading, 2 * at + 1))
                self._pairs |= {(left, kind), (kind, right)}

    def find(self, vocabulary: Iterable[Token], speller: Speller, oracle: Oracle) -> None:
        def texts(home: Token, text: str) -> list[str]:
            return [
                reading.replacing([at], text)
                for reading, at in list(self._homes[home].values())[:_PLACES_TRIED]
            ]

        for kind in dict.fromkeys(_kinds(vocabulary)) if self._homes[WORD] else ():
            numeral = kind in NUMERALS
            if (numeral or (isinstance(kind, str) and kind.isalnum())) and oracle.accepts_all(
                texts(WORD, speller.value(kind, 0))
            ):
                # Where names and numbers can change places, they are simply two kinds of one thing.
                swaps = oracle.verdicts(texts(kind, "qa")) if numeral else []
                if not any(swaps):
                    self._found.add(kind)

    def misplaced(self, tokens: Sequence[Token]) -> bool:
        kinds = _kinds(tokens) if self._found else []
        return any(
            kind in self._found
            and {(left, WORD), (WORD, right)} <= self._pairs
            and not {(left, kind), (kind, right)} <= self._pairs
            for left, kind, right in zip(kinds, kinds[1:], kinds[2:])
        )


def _kinds(tokens: Iterable[Token]) -> list[Token]:
    return ["", *(NUMERALS[1] if token in NUMERALS else token for token in tokens), ""]

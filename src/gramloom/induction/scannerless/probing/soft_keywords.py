"""Soft keywords: keywords and numerals that are also plain names, as `true` and `1` may be as a setting's key."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.scannerless.lexical.tokens import WORD, Token, TokenStream
from gramloom.induction.scannerless.probing.token_classes import NUMERALS

_PLACES_TRIED = 12  # of names, all of which must take a keyword for it to be soft
_NAME = "qz"


class SoftKeywords:
    """Where a name stands, the oracle's acceptance of one of these says nothing, and would only breed rules."""

    def __init__(self, streams: Sequence[TokenStream], oracle: MembershipOracle) -> None:
        self._oracle = oracle
        self._homes = defaultdict[Token, dict[tuple[Token, ...], tuple[TokenStream, int]]](dict)
        self._found: set[Token] = set()
        self._as_name: dict[tuple[Token, ...], bool] = {}
        for stream in streams:
            for at, token in enumerate(stream.tokens):
                surroundings = _surroundings(stream.tokens, at)
                self._homes[_kind(token)].setdefault(surroundings[-3:], (stream, 2 * at + 1))
                self._as_name[surroundings] = False

    def find(self, vocabulary: Iterable[Token]) -> None:
        def texts(home: Token, text: str) -> list[str]:
            places = list(self._homes[home].values())[:_PLACES_TRIED]
            return [stream.replacing([at], text) for stream, at in places]

        if not self._homes[WORD]:
            return
        for kind in dict.fromkeys(map(_kind, vocabulary)):
            text = "7" if kind in NUMERALS else kind
            if not (isinstance(text, str) and text.isalnum() and self._oracle.accepts_all(texts(WORD, text))):
                continue
            # Where names and numbers can change places, they are simply two kinds of one thing.
            if not any(self._oracle.verdicts(texts(kind, _NAME))):
                self._found.add(kind)

    def stand_as_names(self, valid: TokenStream) -> bool:
        """Whether a name could take the place of one of them in this valid text."""
        for at, token in enumerate(valid.tokens if self._found else ()):
            if _kind(token) in self._found:
                if (surroundings := _surroundings(valid.tokens, at)) not in self._as_name:
                    self._as_name[surroundings] = self._oracle.accepts(valid.replacing([2 * at + 1], _NAME))
                if self._as_name[surroundings]:
                    return True
        return False


def _kind(token: Token) -> Token:
    return NUMERALS[1] if token in NUMERALS else token


def _surroundings(tokens: Sequence[Token], at: int) -> tuple[Token, ...]:
    return tuple(_kind(tokens[place]) if 0 <= place < len(tokens) else "" for place in range(at - 3, at + 2))

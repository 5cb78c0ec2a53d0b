"""Asking the oracle which lexemes are interchangeable, and writing out strings of tokens for it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from string import ascii_lowercase

from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.output.shapes import DIGIT, group_of
from gramloom.induction.scannerless.lexical.lexer import Lexed, quote_of
from gramloom.induction.scannerless.lexical.tokens import (
    PAIRED,
    WORD,
    Pairing,
    Token,
    TokenClass,
    TokenStream,
    plain_token,
)

# A stand-in of 1 would also fit where only 0 and 1 may stand, as in a version.
ZERO, POSITIVE, PADDED = "0", TokenClass("digits", "7"), TokenClass("digits", "07")
NUMERALS: tuple[Token, ...] = (ZERO, POSITIVE, PADDED)
# What is worth trying in a token's place, by the way that numbers are written.
SUBSTITUTES: dict[Token, list[tuple[Token, ...]]] = {
    **{
        token: [
            (ZERO,),
            (POSITIVE,),
            (PADDED,),
            ("-", token),
            (token, ".", POSITIVE),
            (token, "e", "-", POSITIVE),
        ]
        for token in NUMERALS
    },
    **{one: [(other,)] for one, other in zip("+-eE", "-+Ee")},
}

_SPACED_LIKE: dict[Token, Token] = {ZERO: POSITIVE, PADDED: POSITIVE, "E": "e"}

_WORDS_TRIED = 150  # the commonest, as keywords are common
_PLACES_TRIED = 3  # a keyword may give way to a name in one place by chance


class StandInUnlexer:
    """Gives each token a text. Free names all differ, since many formats forbid the same key twice."""

    def __init__(self) -> None:
        self.paired = ""
        self._gaps: dict[tuple[Token, Token], str] = {}
        # Those seen with no gap, each after 0 if it is the left of the two and 1 if the right.
        self._tight: set[tuple[int, Token]] = set()

    def value(self, token: Token, number: int) -> str:
        if isinstance(token, str):
            return token
        name = "q" + "".join(ascii_lowercase[int(digit)] for digit in str(number))
        if token.kind == "string" and token.mark == quote_of(token.mark * 2):
            return token.mark + name + token.mark
        return self.paired if token == PAIRED else token.mark or name

    def learn_gaps(self, streams: Sequence[TokenStream]) -> None:
        """Between two tokens goes the shortest layout seen there."""
        for stream in streams:
            for pair, gap in zip(_neighbours(stream.tokens), stream.pieces[::2]):
                self._gaps[pair] = min(self._gaps.get(pair, gap), gap, key=lambda text: (len(text), text))
        tight = (pair for pair, gap in self._gaps.items() if not gap and all(pair))
        self._tight = {(side, token) for pair in tight for side, token in enumerate(pair)}
        if not self._gaps.setdefault((POSITIVE, "e"), ""):
            self._gaps.setdefault(("e", POSITIVE), "")

    def stream(self, tokens: Sequence[Token], spaced: bool) -> TokenStream:
        """With `spaced`, tokens that no example has side by side may be kept apart."""
        numbers = accumulate((isinstance(token, TokenClass) for token in tokens), initial=0)
        texts, pieces = ["", *map(self.value, tokens, numbers), ""], []
        for pair, (left, right) in zip(_neighbours(tokens), pairwise(texts)):
            if (gap := self._gaps.get(pair)) is None:
                gap = (
                    " " if spaced and self._needs_gap(pair, left[-1:].isalnum(), right[:1].isalnum()) else ""
                )
            pieces += [gap, right]
        return TokenStream(tuple(tokens), tuple(pieces[:-1]))

    def _needs_gap(self, pair: tuple[Token, Token], *wordy: bool) -> bool:
        """Between two words; and beside a keyword that always has one, as `end` may, unless the text ends there."""
        keywords = {(at, t) for at, t in enumerate(pair) if wordy[at] and isinstance(t, str) and len(t) > 1}
        return all(wordy) or (all(pair) and not keywords <= self._tight)


def _neighbours(tokens: Sequence[Token]) -> Iterator[tuple[Token, Token]]:
    return pairwise(["", *(_SPACED_LIKE.get(token, token) for token in tokens), ""])


class ActiveClassifier:
    """A lexeme belongs to a class if the class's stand-in can take its place. If none can, it is a keyword."""

    def __init__(self, examples: Sequence[Lexed], oracle: MembershipOracle, unlexer: StandInUnlexer) -> None:
        self._examples, self._oracle, self._unlexer = examples, oracle, unlexer
        self._pairing = Pairing(examples)
        self._keywords: set[str] = set()
        self._wordy: dict[tuple[str, str], bool] = {}
        self._classes: list[TokenClass] = []
        self._exact: dict[tuple[str, str], Token] = {}
        self._usual: dict[tuple[str, int, str, str], Token] = {}
        self._settled: list[dict[int, Token]] = [{} for _ in examples]

    def streams(self) -> list[TokenStream]:
        """What the oracle has not been asked about is guessed from what it has."""
        return [self.read(lexed, settled) for lexed, settled in zip(self._examples, self._settled)]

    def read(self, lexed: Lexed, settled: dict[int, Token] | None = None) -> TokenStream:
        return TokenStream.of(lexed, lambda at: (settled or {}).get(at) or self._guess(lexed, at))

    def classify(self) -> None:
        paired = (
            lexed.lexemes[at].text for lexed, at in self._places("word") if self._pairing.holds(lexed, at)
        )
        self._unlexer.paired = next(paired, "")
        self._find_keywords()
        if any(self._places("word")):
            for lexed, at in self._places("digits"):
                if (around := lexed.around(at)) not in self._wordy:
                    self._wordy[around] = self._oracle.accepts_all(
                        [lexed.replacing({at: w}) for w in ("7q", "qa")]
                    )
        for lexed, settled in zip(self._examples, self._settled):
            places = [at for at, lexeme in enumerate(lexed.lexemes) if lexeme.kind != "mark"]
            pairs: dict[int, Token] = {at: PAIRED for at in places if self._pairing.holds(lexed, at)}
            settled |= pairs if self._fits(lexed, pairs) else {at: lexed.lexemes[at].text for at in pairs}
            self._settle(lexed, [at for at in places if at not in settled], settled)

    def _places(self, kind: str) -> list[tuple[Lexed, int]]:
        return [
            (lexed, at)
            for lexed in self._examples
            for at, each in enumerate(lexed.lexemes)
            if each.kind == kind
        ]

    def _find_keywords(self) -> None:
        """A keyword may by chance give way to a name in one place, but not in all."""
        places, counts = defaultdict[str, dict](dict), Counter[str]()
        for lexed, at in self._places("word"):
            if len(word := lexed.lexemes[at].text) > 1 and not self._pairing.holds(lexed, at):
                places[word].setdefault(lexed.around(at), (lexed, at))
                counts[word] += 1
        for word, count in counts.most_common(_WORDS_TRIED):
            tried = list(places[word].values())[:_PLACES_TRIED] if count > 1 else []
            for other in _near(word):
                if self._oracle.accepts_all([lexed.replacing({at: other}) for lexed, at in tried]):
                    break
            else:
                self._keywords.add(word)

    def _guess(self, lexed: Lexed, at: int) -> Token:
        kind, text, _ = lexed.lexemes[at]
        if self._pairing.holds(lexed, at):
            return PAIRED
        if kind == "mark" or (kind == "word" and text in self._keywords):
            return text
        return (
            self._exact.get((text, lexed.shape(at - 1)))
            or self._usual.get(_key(lexed, at))
            or self._first(lexed, at)
        )

    def _first(self, lexed: Lexed, at: int) -> Token:
        kind, text, _ = lexed.lexemes[at]
        if kind != "digits":
            return plain_token(lexed, at)
        if self._wordy.get(lexed.around(at)):
            return WORD
        return ZERO if text == "0" else PADDED if text[0] == "0" else POSITIVE

    def _fits(self, lexed: Lexed, tokens: dict[int, Token]) -> bool:
        texts = {at: self._unlexer.value(token, at) for at, token in tokens.items()}
        return all(lexed.lexemes[at].text == text for at, text in texts.items()) or self._oracle.accepts(
            lexed.replacing(texts)
        )

    def _settle(self, lexed: Lexed, places: list[int], settled: dict[int, Token]) -> None:
        """Try the guesses for all of `places` at once, and halve them where that fails."""
        guesses = {at: self._guess(lexed, at) for at in places}
        if all(isinstance(token, str) for token in guesses.values()) or self._fits(lexed, settled | guesses):
            settled |= guesses
        elif len(places) > 1:
            self._settle(lexed, places[: len(places) // 2], settled)
            self._settle(lexed, places[len(places) // 2 :], settled)
        else:
            (at,) = places
            token = settled[at] = self._exact[lexed.lexemes[at].text, lexed.shape(at - 1)] = self._find(
                lexed, at, settled
            )
            if isinstance(token, TokenClass):
                self._usual[_key(lexed, at)] = token

    def _find(self, lexed: Lexed, at: int, settled: dict[int, Token]) -> Token:
        kind, text, _ = lexed.lexemes[at]
        alike = [
            each
            for each in self._classes
            if each.kind == kind != "digits"
            or (len(each.mark) == len(text) and "string" not in (kind, each.kind))
        ]
        # Where a number has a fixed width, its leading zero is no matter.
        if kind == "digits" and len(text) > 1:
            alike.insert(0, TokenClass("digits", "7".zfill(len(text))))
        for token in (self._first(lexed, at), *alike):
            if self._fits(lexed, settled | {at: token}):
                return token
        if kind == "text" or not any(self._fits(lexed, settled | {at: other}) for other in _near(text)):
            return text
        self._classes.append(TokenClass(kind, text))
        return self._classes[-1]


def _key(lexed: Lexed, at: int) -> tuple[str, int, str, str]:
    kind, text, _ = lexed.lexemes[at]
    form = text[0] if kind == "string" or text[0] in "0_" else kind
    return form, len(text) if kind == "digits" else min(len(text), 2), *lexed.around(at)


def _near(text: str) -> list[str]:
    """`text` with its last letter or digit moved one place along the alphabet, each way."""
    at = max((at for at, char in enumerate(text) if char.isalnum()), default=None)
    if at is None:
        return [text + "q"]
    group = DIGIT if text[at] in DIGIT else group_of(text[at])
    others = (chr(ord(text[at]) + step) for step in (1, -1))
    return [text[:at] + other + text[at + 1 :] for other in others if other in group] or [text + "q"]

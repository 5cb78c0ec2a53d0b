"""Classifying lexemes as keywords, names and numerals, from the examples alone."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from gramloom.induction.scannerless.lexical.keywords import DOMINANT, OFTEN_RESERVED, keywords
from gramloom.induction.scannerless.lexical.lexer import Lexed
from gramloom.induction.scannerless.lexical.tokens import (
    LISTED,
    PAIRED,
    WORD,
    Pairing,
    Token,
    TokenClass,
    TokenStream,
    plain_token,
)

_LEAST_LISTED = 5  # words; fewer are left to be keywords


class PassiveClassifier:
    """Where keywords are rare, one that turns up is read as a name."""

    def __init__(self, examples: Sequence[Lexed], pairing: Pairing) -> None:
        self._pairing = pairing
        words, numerals = (
            defaultdict[tuple[str, str], Counter[str]](Counter),
            defaultdict[str, Counter](Counter),
        )
        for lexed in examples:
            for at, (kind, text, _) in enumerate(lexed.lexemes):
                if kind == "word" and not pairing.holds(lexed, at):
                    words[lexed.around(at)][text] += 1
                if kind in ("word", "digits") and text[0].isdigit():
                    numerals[lexed.shape(at - 1)][kind] += 1
        uses = sum(words.values(), Counter[str]())
        self._listed = _listed(words, uses)
        marks = {each.text[0] for lexed in examples for each in lexed.lexemes if each.kind == "mark"}
        self._text = TokenClass("text", "".join(sorted(marks)))
        self._keywords = keywords(examples, pairing)
        uses_of = defaultdict[tuple[str, ...], list[bool]](list)
        for lexed in examples:
            for at, (kind, text, _) in enumerate(lexed.lexemes):
                if kind == "word" and not pairing.holds(lexed, at):
                    for place in _places(lexed, at):
                        uses_of[place].append(text in self._keywords)
        self._open = {place for place, found in uses_of.items() if sum(found) < DOMINANT * len(found)}
        # Where words may start with a digit, digits on their own are just another word.
        self._wordy = {left for left, kinds in numerals.items() if kinds["word"] >= 2 + kinds["digits"] / 50}

    def read(self, lexed: Lexed) -> TokenStream:
        def token(at: int) -> Token:
            kind, text, _ = lexed.lexemes[at]
            if self._pairing.holds(lexed, at):
                return PAIRED
            if kind == "text":
                return self._text
            if text in self._listed and kind == "word":
                return self._listed[text]
            if text in self._keywords and kind == "word":
                return text if text in OFTEN_RESERVED or self._open.isdisjoint(_places(lexed, at)) else WORD
            return (
                WORD
                if kind == "digits" and text.isdigit() and lexed.shape(at - 1) in self._wordy
                else plain_token(lexed, at)
            )

        return TokenStream.of(lexed, token)


def _places(lexed: Lexed, at: int) -> list[tuple[str, ...]]:
    return [lexed.around(at), (lexed.shape(at - 2), *lexed.around(at))]


def _listed(words: Mapping[tuple[str, str], Counter[str]], uses: Counter[str]) -> dict[str, TokenClass]:
    """Closed lists of words that have a mark on one side to themselves, as functions' names have a bracket."""
    beside = defaultdict[tuple[int, str], Counter[str]](Counter)
    for place, counts in words.items():
        for side, shape in enumerate(place):
            if len(shape) == 1:
                beside[side, shape].update(counts)
    listed: dict[str, TokenClass] = {}
    for counts in beside.values():
        once = sum(count == 1 for count in counts.values())
        exclusive = sum(uses[word] for word in counts) <= 1.05 * counts.total() < uses.total()
        if exclusive and len(counts) >= _LEAST_LISTED and once <= counts.total() / 50:
            listed = dict.fromkeys(counts, TokenClass("word", LISTED + min(counts))) | listed
    return listed

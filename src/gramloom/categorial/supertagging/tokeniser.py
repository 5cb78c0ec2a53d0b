"""Splitting typed text into words as a lexicon or a corpus does, with every word spelled as it was typed."""

import re

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.lexicon import Lexicon
from gramloom.categorial.core.words import ABBREVIATION, STOPS, Sentence
from gramloom.categorial.io.treebank import read_token
from gramloom.categorial.supertagging.contexts import fold
from gramloom.errors import NOWHERE, Place

Token = tuple[str, Category | None]  # a word, and its category if the text gives one

_OPENERS, _CLOSERS = '"“„«‹‚‘¿¡([$€£', '"“”‟»›)],;:?!…%'
_MARKS = '.?!…,;:"“”„‟«»‹›¿¡()[]'


class Tokeniser:
    """A word that the lexicon has is never split, nor is any word of a line that ends with a separate stop."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._known = set(map(fold, lexicon.words))
        longest_first = sorted(self._known, key=lambda word: (-len(word), word))
        self._enclitics = [word for word in longest_first if re.fullmatch(r"\w?'\w+|'", word)]
        self._proclitics = [word for word in longest_first if re.fullmatch(r"\w+'", word)]

    def split(self, sentence: Sentence, place: Place = NOWHERE) -> list[Token]:
        """A word may carry its category, as `saw|(S\\NP)/NP`. A list of words is taken as it is."""
        words = sentence.split() if isinstance(sentence, str) else list(sentence)
        is_split = not isinstance(sentence, str) or not words or not words[-1].strip(STOPS)
        tokens: list[Token] = []
        for at, word in enumerate(words):
            if "|" in word[1:-1] and fold(word) not in self._known:
                tokens.append(read_token(word, place))
            elif is_split:
                tokens.append((word, None))
            else:
                tokens += [(part, None) for part in self._without_marks(word, at == len(words) - 1)]
        return tokens

    def _without_marks(self, word: str, is_last: bool) -> list[str]:
        """A full stop comes off the last word only, since elsewhere it marks an abbreviation or an ordinal."""
        before, after = list[str](), list[str]()
        while len(word) > 1 and fold(word) not in self._known:
            if word[-1] in _CLOSERS or (is_last and word[-1] == "." and not self._has_own_stop(word)):
                word, after = word[:-1], [word[-1], *after]
            elif word[0] in _OPENERS:
                word, before = word[1:], [*before, word[0]]
            else:
                break
        return [*before, *self._without_clitics(word), *after]

    def _has_own_stop(self, word: str) -> bool:
        return word.count(".") > 1 and bool(ABBREVIATION.fullmatch(word))

    def _without_clitics(self, word: str) -> list[str]:
        folded = word.replace("’", "'")
        if fold(word) in self._known:
            return [word]
        if "'" not in folded:
            return [word]
        for clitic in self._proclitics:
            if len(word) > len(clitic) and folded[: len(clitic)].lower() == clitic:
                return [word[: len(clitic)], word[len(clitic) :]]
        for clitic in self._enclitics:
            if len(word) > len(clitic) and folded[-len(clitic) :].lower() == clitic:
                return [word[: -len(clitic)], word[-len(clitic) :]]
        return [word]


def is_mark(word: str) -> bool:
    """Whether it is all stops, commas, quotes or brackets."""
    return not word.strip(_MARKS)

"""Grammars and texts as the flat arrays that kernels read."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from gramloom.grammar.model import CharClass, Literal
from gramloom.grammar.plain import PlainGrammar

# A string, or one that is already split into tokens.
Text: TypeAlias = str | Sequence[str]

# A token's code is its code point. Words of several characters are numbered from FIRST_WORD, in sorted order.
UNKNOWN_WORD = 0x110000
FIRST_WORD = UNKNOWN_WORD + 1
FIRST_CLASS = 1 << 28
STOP = -(1 << 30)
_CHARS_AT_A_TIME = 1 << 16  # so that a long text is not held twice, at four bytes a character


class FlatGrammar(NamedTuple):
    """All arrays are int32, and rules are sorted by head.

    `symbols` holds each body followed by STOP; a position in it is called a dot. A symbol from 0 up is
    a non-terminal. Any other is `~code` of a token, or `~(FIRST_CLASS + n)` for character class n.
    """

    symbols: np.ndarray
    heads: np.ndarray
    rule_starts: np.ndarray  # rule r is symbols[rule_starts[r] : rule_starts[r + 1]]
    head_starts: np.ndarray  # non-terminal n has rules head_starts[n] up to head_starts[n + 1]
    class_starts: np.ndarray  # class c has ranges class_starts[c] up to class_starts[c + 1]
    ranges: np.ndarray  # rows of lowest and highest code

    def spans(self, symbol: int) -> list[list[int]]:
        """The lowest and highest code of each run of tokens that a terminal matches."""
        if ~symbol < FIRST_CLASS:
            return [[~symbol, ~symbol]]
        begin, end = self.class_starts[~symbol - FIRST_CLASS :][:2]
        return self.ranges[begin:end].tolist()


class Batch(NamedTuple):
    """Texts end to end: text i is `codes[starts[i] : starts[i + 1]]`."""

    codes: np.ndarray  # int32
    starts: np.ndarray  # int64

    @classmethod
    def of_strings(cls, texts: Sequence[str]) -> "Batch":
        return cls(code_points("".join(texts)), offsets(map(len, texts)))


def code_points(text: str) -> np.ndarray:
    codes = np.empty(len(text), np.int32)
    for at in range(0, len(text), _CHARS_AT_A_TIME):
        piece = text[at : at + _CHARS_AT_A_TIME].encode("utf-32-le", "surrogatepass")
        codes[at : at + _CHARS_AT_A_TIME] = np.frombuffer(piece, np.int32)
    return codes


def from_code_points(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def offsets(lengths: Iterable[int], dtype: type = np.int64) -> np.ndarray:
    return np.fromiter(accumulate(lengths, initial=0), dtype)


class Encoding:
    """A plain grammar's flat form, and what its codes stand for.

    A grammar with a lexer needs `stand_ins`: for each terminal, the character or class that it is coded as.
    """

    def __init__(
        self, plain: PlainGrammar, stand_ins: Mapping[Literal, Literal | CharClass] | None = None
    ) -> None:
        self.plain, self._stand_ins = plain, stand_ins or {}
        self.words = sorted(token for token in plain.literal_tokens if len(token) > 1 and not stand_ins)
        self._codes = {word: code for code, word in enumerate(self.words, FIRST_WORD)}
        self._classes: dict[CharClass, int] = {}
        bodies = [[*chain.from_iterable(map(self._symbols, rule.body)), STOP] for rule in plain.rules]
        heads = np.array([rule.head for rule in plain.rules], np.int32)
        self.flat = FlatGrammar(
            symbols=np.fromiter(chain.from_iterable(bodies), np.int32),
            heads=heads,
            rule_starts=offsets(map(len, bodies), np.int32),
            head_starts=np.searchsorted(heads, np.arange(len(plain.names) + 1)).astype(np.int32),
            class_starts=offsets((len(chars.ranges) for chars in self._classes), np.int32),
            ranges=np.array([r for chars in self._classes for r in chars.ranges], np.int32).reshape(-1, 2),
        )

    def _symbols(self, symbol: int | Literal | CharClass) -> list[int]:
        if isinstance(symbol, int):
            return [symbol]
        if isinstance(symbol, Literal) and self._stand_ins:
            symbol = self._stand_ins[symbol]
            if isinstance(symbol, Literal):
                return [~ord(symbol.text)]
        if isinstance(symbol, CharClass):
            return [~(FIRST_CLASS + self._classes.setdefault(symbol, len(self._classes)))]
        return [~(self._codes.get(token) or ord(token)) for token in self.plain.split(symbol.text)]

    def _spelling(self, code: int) -> str:
        return chr(code) if code < FIRST_WORD else self.words[code - FIRST_WORD]

    def terminal(self, symbol: int) -> Literal | CharClass:
        """What a negative entry of `flat.symbols` stands for."""
        if ~symbol >= FIRST_CLASS:
            return list(self._classes)[~symbol - FIRST_CLASS]
        return Literal(self._spelling(~symbol))

    def decode(self, batch: Batch) -> list[str]:
        spans = pairwise(batch.starts.tolist())
        if self.plain.tokens == "chars":
            text = from_code_points(batch.codes)
            return [text[start:end] for start, end in spans]
        present = np.flatnonzero(np.bincount(batch.codes))
        spellings = np.array([self._spelling(code) for code in present.tolist()], object)
        words = spellings[np.searchsorted(present, batch.codes)].tolist()
        return [" ".join(words[start:end]) for start, end in spans]

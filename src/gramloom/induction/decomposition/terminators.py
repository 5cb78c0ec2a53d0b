"""One way to end a statement, in a language where a line end is soft and `f x` is a call.

There `a end` and `a ; end` are both valid, and so is a last statement with no line end. Rules that are learned from
both forms cannot tell where a statement ends. So they are learned from the usual form, and the other is added last.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gramloom.induction.decomposition.alphabet import Alphabet

_USUAL = 0.9  # of a keyword's uses after a value have a semicolon between


class Terminators:
    """The `examples` have a semicolon for each line end that matters."""

    def __init__(self, alphabet: Alphabet, examples: Sequence[str]) -> None:
        self._alphabet, self.are_required = alphabet, True
        self._lasts = alphabet.values + alphabet.closers
        pairs = Counter(pair for example in examples for pair in pairwise(example))

        def share(keyword: str) -> float:
            ended = pairs[alphabet.semicolon, keyword]
            return ended / max(1, ended + sum(pairs[last, keyword] for last in self._lasts))

        self._leading = {keyword for keyword in alphabet.keywords if share(keyword) >= _USUAL}

    def added(self, sentence: str) -> str:
        """With a semicolon wherever one is usual."""
        semicolon = self._alphabet.semicolon
        ended = "".join(
            token + semicolon * (token in self._lasts and following in self._leading)
            for token, following in pairwise(sentence + semicolon)
        )
        return ended + semicolon * (ended[-1:] not in semicolon + self._alphabet.optional)

    def are_in(self, sentence: str) -> bool:
        return not self.are_required or self.added(sentence) == sentence

"""One way to end a statement, in a language where `f x` is a call.

There `a end` may be as valid as `a` and `end` on two lines, and a keyword may pass for an argument. Rules that are
learned from such sentences cannot tell where a statement ends. So they are learned from the usual form, and what the
examples have of the other is added last.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gramloom.induction.decomposition.alphabet import Alphabet

_USUAL = 0.9  # of a keyword's uses after a value have a line end or a semicolon between


class Terminators:
    def __init__(self, alphabet: Alphabet, examples: Sequence[str]) -> None:
        self._line_end, self.are_required = alphabet.spelled("NEWLINE"), True
        self._lasts = alphabet.values + alphabet.closers
        pairs = Counter(pair for example in examples for pair in pairwise(example))

        def share(keyword: str) -> float:
            ended = sum(pairs[end, keyword] for end in self._line_end + alphabet.semicolon)
            return ended / max(1, ended + sum(pairs[last, keyword] for last in self._lasts))

        self._leading = {keyword for keyword in alphabet.keywords if share(keyword) >= _USUAL}

    def added(self, sentence: str) -> str:
        """With a line end wherever one is usual."""
        return sentence[:1] + "".join(
            self._line_end * (before in self._lasts and token in self._leading) + token
            for before, token in pairwise(sentence)
        )

    def are_in(self, sentence: str) -> bool:
        return not self.are_required or self.added(sentence) == sentence

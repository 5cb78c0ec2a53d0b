"""The strings of tokens of a format that people designed, and how they are weighed."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from gramloom.induction.corpus import Corpus, Token
from gramloom.induction.mdl.prior import Prior
from gramloom.induction.rules import FIRST_TERMINAL

_LEAST_SCALE = 0.55  # of the rules' cost; if they were cheaper, a small sample would be memorised


class FormatCorpus(Corpus[Token]):
    """Texts that differ only inside their tokens each count, and so do their lengths, unless the format is recursive.

    Whoever makes examples of a recursive format keeps them small, so their lengths say nothing about it.
    """

    def __init__(
        self,
        positives: Sequence[Sequence[Token]],
        negatives: Iterable[Sequence[Token]] = (),
        vocabulary: Iterable[Token] = (),
    ) -> None:
        super().__init__(positives, negatives, vocabulary)
        if not (recursive := any(map(self.brackets.nest, self.positives))):
            counts = Counter(map(self.spell, positives))
            self.repeats = np.array([counts[string] for string in self.positives], np.int64)
        nesting = np.zeros(self.terminals, np.int64)
        for opener, closer in self.brackets.closers.items():
            nesting[ord(opener) - FIRST_TERMINAL], nesting[ord(closer) - FIRST_TERMINAL] = 1, -1
        # Rules cost more as the sample grows, or they would come to mimic its quirks, such as short lists.
        scale = max(_LEAST_SCALE, 0.65 * float(self.lengths @ self.repeats / 1000) ** 0.35)
        # If a terminal cost less in a rule than in a string, it would pay to spell the strings out.
        entropy = float(self._background.sum() / max(self.lengths.sum(), 1))
        terminal = max(scale * self.prior.terminal, entropy + 0.3)
        self.prior = Prior(self.terminals, True, recursive, nesting, terminal, scale)

    @classmethod
    def like(
        cls, corpus: Corpus[Token], positives: Iterable[str], negatives: Iterable[str]
    ) -> "FormatCorpus[Token]":
        """Of other strings of the same terminals."""
        valid, invalid = (
            [tuple(map(corpus.token, s)) for s in strings] for strings in (positives, negatives)
        )
        return cls(valid, invalid, corpus.vocabulary)

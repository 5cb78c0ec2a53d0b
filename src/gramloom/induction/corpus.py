"""The examples as the search sees them: distinct strings of terminals, shortest first."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Generic, TypeVar, cast

import numpy as np

from gramloom.errors import LimitError
from gramloom.grammar.flat import Batch
from gramloom.induction.brackets import Brackets
from gramloom.induction.mdl.prior import END_NATS, Prior
from gramloom.induction.mdl.score import Evidence
from gramloom.induction.rules import FIRST_TERMINAL, MAX_TERMINALS, shortest_first

Token = TypeVar("Token", bound=Hashable)

_MOST_KEYWORDS = 100  # that are tried as brackets, which takes time for each pair


class Corpus(Generic[Token]):
    """Tokens may be anything hashable. Those in `vocabulary` are numbered first, in that order.

    `counts` says how often positives occurred. They are kept as `counts`, and the score takes `repeats`, which are
    their logarithms. In full, the counts of a skewed sample would pay for memorising its commonest strings.
    """

    def __init__(
        self,
        positives: Iterable[Iterable[Token]],
        negatives: Iterable[Sequence[Token]] = (),
        vocabulary: Iterable[Token] = (),
        counts: Mapping[Sequence[Token], int] | None = None,
    ) -> None:
        # Sorting first makes the result independent of the examples' order.
        distinct = sorted(set(map(tuple, positives)), key=lambda tokens: (len(tokens), str(tokens)))
        self.vocabulary: list[Token] = list(dict.fromkeys(chain(vocabulary, *distinct)))
        if len(self.vocabulary) > MAX_TERMINALS:
            raise LimitError(
                f"the examples have over {MAX_TERMINALS:,} different tokens; learn from characters"
            )
        self._symbols = {token: chr(FIRST_TERMINAL + number) for number, token in enumerate(self.vocabulary)}
        self.positives = [self.spell(tokens) for tokens in distinct]
        self.negatives = self.spell_all(negatives)
        self.batch = Batch.of_strings(self.positives)
        self.terminals = max(len(self.vocabulary), 1)
        self.prior = Prior.formal(self.terminals)
        given = {tuple(tokens): count for tokens, count in (counts or {}).items()}
        self.counts = np.array([given.get(tokens, 1) for tokens in distinct], np.int64)
        self.repeats = 1 + np.log2(self.counts / min(self.counts, default=1)).astype(np.int64)
        self.lengths = np.diff(self.batch.starts)
        symbols = Counter("".join(self.positives))
        nats = {symbol: math.log(symbols.total() / count) for symbol, count in symbols.items()}
        self._background = np.array([sum(map(nats.__getitem__, string)) for string in self.positives], float)

    @property
    def size(self) -> int:
        """How many examples the strings stand for."""
        return int(self.repeats.sum())

    @cached_property
    def brackets(self) -> Brackets[str]:
        marks = Brackets.found_in(self.positives, lambda char: self._symbols.get(cast(Token, char), char))
        words = [
            token
            for token in self.vocabulary
            if isinstance(token, str) and len(token) > 1 and token.isalpha()
        ]
        return marks.with_keywords(self.positives, self.spell(words[:_MOST_KEYWORDS]))

    def spell(self, tokens: Sequence[Token]) -> str:
        return "".join(map(self._symbols.__getitem__, tokens))

    def spell_all(self, sequences: Iterable[Sequence[Token]]) -> list[str]:
        """Distinct strings, shortest first. One with an unknown token is in no grammar, and is left out."""
        known = {
            self.spell(tokens) for tokens in sequences if all(token in self._symbols for token in tokens)
        }
        return shortest_first(known)

    def token(self, terminal: str) -> Token:
        return self.vocabulary[ord(terminal) - FIRST_TERMINAL]

    def repeated(self) -> list[str]:
        """The positives, each as often as it counts."""
        return [string for string, repeats in zip(self.positives, self.repeats) for _ in range(repeats)]

    def whole_evidence(self) -> Evidence:
        everything = np.ones(len(self.positives), bool)
        return self.evidence(everything, everything)

    def evidence(
        self, active: np.ndarray, required: np.ndarray, rate: float = 0.0, reward: float = math.inf
    ) -> Evidence:
        """The `active` strings, by a mask over the positives.

        A `required` string left unparsed costs more than a rule that spells it out. Any other costs only
        what its tokens' frequencies say, so that a grammar gains nothing by accepting everything.
        """
        spelled = self.lengths * self.prior.terminal + END_NATS
        prices = self.repeats * np.where(
            required,
            spelled + 2 * math.log(len(self.positives)) + 6,
            np.minimum(self._background, rate * self.lengths + reward),
        )
        strings = Batch.of_strings([self.positives[index] for index in np.flatnonzero(active)])
        return Evidence(strings, self.repeats[active], prices[active], self.prior)

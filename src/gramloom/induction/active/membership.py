"""Membership queries on sentences of tokens, with an n-gram oracle that saves the hopeless ones."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import product

EDGE = "\U0010ffff"  # stands before and after each sentence
# Rejections after which two tokens that no valid sentence has side by side are not tried together again.
_PATIENCE, _HOPE = 5, 40
_NOVELTY = 0.01


def ngrams(sentence: str, n: int) -> set[str]:
    padded = EDGE + sentence + EDGE
    return {padded[at : at + n] for at in range(len(padded) - n + 1)}


class TooDearError(Exception):
    """An edit has used up its allowance of queries."""


class Membership:
    """`spell` gives a sentence's text, or None where no text has these tokens. `verdicts` asks about texts.

    An oracle that `is_slow` is asked ahead, in batches that all cores can share. A sentence that it accepts counts as
    valid only if it passes the `checks`, which say that it is meant as its tokens are.
    """

    def __init__(
        self,
        spell: Callable[[str], str | None],
        verdicts: Callable[[Sequence[str]], list[bool]],
        examples: Collection[str],
        line_breaks: Collection[str] = (),
        values: str = "",
        is_slow: bool = False,
        checks: Sequence[Callable[[str], bool]] = (),
    ) -> None:
        self._values, self._checks = values, checks
        self._spell, self._verdicts, self.is_slow = spell, verdicts, is_slow
        self.answers: dict[str, bool | None] = {}
        self._verdict: dict[str, bool | None] = {}
        self.bigrams: set[str] = set()
        self.trigrams: set[str] = set()
        self._most = math.inf
        self._rejections, self.is_strict = Counter[str](), False
        self._is_lax: Callable[[str], bool] = lambda _: False
        for example in examples:
            self.bigrams |= ngrams(example, 2)
            self.trigrams |= ngrams(example, 3)
        # By Good and Turing, the pairs seen once tell how likely a pair is that has not been seen.
        uses = Counter(example[at : at + 2] for example in examples for at in range(len(example) - 1))
        complete = sum(count == 1 for count in uses.values()) < _NOVELTY * uses.total()
        self._written = frozenset(self.bigrams) if complete else None
        # What begins or ends a statement may well begin or end a sentence, or stand beside any other statement.
        lasts, firsts = ({EDGE, *(pair[at] for pair in line_breaks)} for at in (0, 1))
        self.statement_ends, self.statement_starts = lasts, firsts
        self._hopeful = {last + first for last in lasts for first in firsts}
        self._seen = frozenset(self.bigrams)

    def __call__(self, sentence: str) -> bool | None:
        """None if the sentence cannot be written."""
        if sentence not in self.answers:
            valid = self.as_written(sentence) and all(check(sentence) for check in self._checks)
            valid = valid and not self._is_lax(sentence)
            self.answers[sentence] = valid
            unseen = ngrams(sentence, 2) - self.bigrams
            if valid:
                self.bigrams |= unseen
            elif unseen:
                # One pair takes the blame, so that a harmless one beside it is not given up.
                self._rejections[max(sorted(unseen), key=self._rejections.__getitem__)] += 1
        return self.answers[sentence]

    def as_written(self, sentence: str) -> bool | None:
        """The oracle's own verdict, however it reads the tokens."""
        if sentence not in self._verdict:
            self.ask([sentence])
        return self._verdict[sentence]

    def add_written(self, examples: Iterable[str]) -> None:
        """Take the pairs of tokens in these as usual too."""
        pairs = set[str]().union(*(ngrams(example, 2) for example in examples))
        self.bigrams |= pairs
        self._written = self._written and self._written | pairs

    def be_strict(self, is_lax: Callable[[str], bool]) -> None:
        """From now on a sentence that `is_lax` is invalid."""
        self._is_lax, self.is_strict = is_lax, True
        self.answers.clear()
        self.bigrams &= self._seen

    @contextmanager
    def allowance(self, queries: int) -> Iterator[None]:
        """A block that ends quietly once it has asked about so many new sentences."""
        outer, self._most = self._most, min(self._most, len(self._verdict) + queries)
        try:
            with suppress(TooDearError):
                yield
        finally:
            self._most = outer

    def forget_rejections(self) -> None:
        """Call this once `is_lax` has become more tolerant."""
        self.answers = {sentence: answer for sentence, answer in self.answers.items() if answer is not False}

    def ask(self, sentences: Iterable[str]) -> None:
        """Get the answers to all of these at once."""
        if len(self._verdict) > self._most:
            raise TooDearError
        texts = {each: self._spell(each) for each in sentences if each not in self._verdict}
        verdicts = iter(self._verdicts([text for text in texts.values() if text is not None]))
        self._verdict |= {each: None if text is None else next(verdicts) for each, text in texts.items()}

    def refuted(self, sentences: Sequence[str]) -> list[str]:
        """Those that the oracle rejects. One that it takes in another sense does no harm in the grammar."""
        self.ask(sentences)
        return [each for each in sentences if self._verdict[each] is False]

    def ask_ahead(self, sentences: Iterable[str]) -> None:
        """Keep a parallel oracle busy with guesses that are about to be made one by one."""
        if self.is_slow:
            self.ask([sentence for sentence in sentences if self.is_plausible(sentence)])

    def is_plausible(self, sentence: str) -> bool:
        if sentence in self.answers:
            return bool(self.answers[sentence])
        return all(
            self._rejections[pair] < (_HOPE if pair in self._hopeful else _PATIENCE)
            for pair in ngrams(sentence, 2) - self.bigrams
        )

    def forgive(self) -> None:
        """Give every pair of tokens another chance, for guesses of a new kind."""
        self._rejections.clear()

    def may_join(self, left: str, right: str) -> bool:
        """False if the examples are many, and none has the end of one before the start of the other."""
        if not (left and right and self._written):
            return True
        lasts, firsts = (self._values if token in self._values else token for token in (left[-1], right[0]))
        return any(
            pair in self._written or pair in self._hopeful for pair in map("".join, product(lasts, firsts))
        )

    def is_usual(self, sentence: str, model: str, name: str, keywords: Collection[str]) -> bool:
        """False if it has two tokens side by side that neither the model nor a large enough set of examples has.

        A lax parser takes many such sentences, and nobody writes them. A `name` may stand beside any mark.
        """
        if self._written is None:
            return True
        new = ngrams(sentence, 3) - self.trigrams - ngrams(model, 3) if self.is_strict else set()
        if any(name == triple[1] and name in triple[::2] and EDGE not in triple for triple in new):
            return False  # such as `a a {`, a function with no parameters
        return all(
            (name in pair and pair.replace(name, "") not in keywords) or pair in model
            for pair in ngrams(sentence, 2) - self._written - self._hopeful - _ends(model)
        )

    def guess(self, sentence: str) -> bool:
        """Whether a sentence that is likely to be wrong is valid after all."""
        return self.is_plausible(sentence) and bool(self(sentence))


def _ends(sentence: str) -> set[str]:
    return {EDGE + sentence[:1], sentence[-1:] + EDGE}

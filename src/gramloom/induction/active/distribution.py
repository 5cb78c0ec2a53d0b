"""The substitution test of constituency (Harris 1951): a phrase can stand where a name or a literal stands.

The contexts come from the examples and not from the hypothesis, so they tell a phrase from a chance run of tokens
before the grammar knows enough to.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice

from gramloom.induction.active.hypothesis import Context
from gramloom.induction.active.membership import Membership
from gramloom.induction.decomposition.alphabet import Alphabet
from gramloom.induction.decomposition.reduction import Reducer

_CONTEXTS = 24
_ALIKE = 3  # contexts that may have one token on the same side
_HOSTS = 3  # texts tried, to find a valid one with a context


class Distribution:
    def __init__(self, alphabet: Alphabet, oracle: Membership) -> None:
        self._alphabet = alphabet
        self.contexts: list[Context] = []
        self._oracle = oracle
        self._known: dict[str, int] = {}

    def collect(self, texts: Sequence[str], line_breaks: set[str], reducer: Reducer) -> None:
        """Find a short sentence for each common pair of tokens around a value. `texts` are shortest first."""
        alphabet = self._alphabet
        found = Counter(
            text[at - 1 : at + 2]
            for text in texts
            for at in range(1, len(text) - 1)
            if text[at] in alphabet.values
            and line_breaks.isdisjoint((text[at - 1 : at + 1], text[at : at + 2]))
        )
        befores, afters, pairs = Counter[str](), Counter[str](), set[str]()
        for trigram, _ in found.most_common(10 * _CONTEXTS):
            before, after = trigram[0], trigram[2]
            if before + after in pairs or befores[before] >= _ALIKE - 1 or afters[after] >= 2 * _ALIKE:
                continue
            # An operator would pass for a phrase before anything that can begin one.
            if (
                after in alphabet.openers + alphabet.values
                or before in alphabet.values + alphabet.closers
                or (
                    before + after in self._oracle.bigrams
                    and after not in alphabet.closers + alphabet.separators
                )
            ):
                continue
            hosts = [text for text in texts if trigram in text]
            host = next(filter(self._oracle.guess, hosts[:_HOSTS] + hosts[-1:]), None)
            if host is None:
                continue
            short = reducer.reduced(host, partial(self._keeps, trigram))
            at = short.index(trigram) + 1
            self.contexts.append(Context(short[:at], short[at + 1 :]))
            pairs.add(before + after)
            befores[before] += 1
            afters[after] += 1
            if len(self.contexts) == _CONTEXTS:
                break
        self._known.clear()

    def of(self, text: str) -> int:
        """The contexts in which the text is valid, as bits."""
        if text not in self._known:
            sentences = [context.around(text) for context in self.contexts]
            self._oracle.ask_ahead(sentences)
            self._known[text] = sum(self._oracle.guess(each) << at for at, each in enumerate(sentences))
        return self._known[text]

    def reach(self, text: str) -> int:
        return self.of(text).bit_count()

    def is_phrase(self, text: str, beside: Context | None = None) -> bool:
        """Whether the text is valid in a context unlike `beside`, and with none of the text's own keywords."""
        alphabet = self._alphabet
        outermost = [token for token, level in zip(text, alphabet.levels(text)) if level < 0]
        if any(token in alphabet.separators and token != alphabet.comma for token in outermost):
            return False
        before, after = (beside.left[-1:], beside.right[:1]) if beside else ("", "")
        keywords = set(filter(alphabet.is_keyword, text))
        others = (c for c in self.contexts if c.left[-1] != before and c.right[0] != after)
        valid = (
            c for c in others if keywords.isdisjoint(c.around("")) and self._oracle.guess(c.around(text))
        )
        # A text with no value in it, or one that ends in an operator, fits one context by chance more easily.
        whole = text[-1] in alphabet.values + alphabet.closers and not set(text).isdisjoint(alphabet.values)
        needed = 1 if whole else 2
        return len(list(islice(valid, needed))) == needed

    def _keeps(self, trigram: str, text: str) -> bool:
        return trigram in text and self._oracle.guess(text)

"""The substitution test of constituency (Harris 1951): a phrase can stand where a name or a literal stands.

The contexts come from the examples and not from the hypothesis, so they tell a phrase from a chance run of tokens
before the grammar knows enough to.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

from gramloom.induction.active.membership import Membership
from gramloom.induction.active.network import Context
from gramloom.induction.decomposition.alphabet import Alphabet
from gramloom.induction.decomposition.reduction import Reducer

_CONTEXTS = 36
_LEAD, _LEAST_VOTERS = 5, 3  # votes by which one side wins at once, and that a majority needs in all
_ALIKE = 3  # contexts that may have one token on the same side
_HOSTS = 3  # texts tried, to find a valid one with a context


class Distribution:
    def __init__(self, alphabet: Alphabet, oracle: Membership) -> None:
        self._alphabet = alphabet
        self.contexts: list[Context] = []
        self.open: list[Context] = []
        self._closed: list[Context] = []
        self._oracle = oracle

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
            takes_any = all(self._oracle(self.contexts[-1].around(value)) for value in alphabet.values[:2])
            (self.open if takes_any else self._closed).append(self.contexts[-1])
            pairs.add(before + after)
            befores[before] += 1
            afters[after] += 1
            if len(self.contexts) == _CONTEXTS:
                break

    def is_expression(self, text: str) -> bool | None:
        """Whether it is valid in most of the contexts that take a name and a literal. None if those are too few."""
        voters = [context for context in self.open if _is_unlike(self._alphabet, context, text)]
        votes = [0, 0]
        for context in voters:
            votes[bool(self._oracle(context.around(text)))] += 1
            if abs(votes[True] - votes[False]) >= _LEAD:
                break
        return votes[True] > votes[False] if len(voters) >= _LEAST_VOTERS else None

    def is_phrase(self, text: str, beside: Context, more: Iterable[Context]) -> bool:
        """Whether it is valid in contexts that are unlike `beside` and each other, of those that take only a name."""
        found, panel = [beside], self._closed if len(self.open) >= _LEAST_VOTERS else self.contexts
        for context in chain(panel, more):
            unlike = all(context.left[-1:] != c.left[-1:] and context.right[:1] != c.right[:1] for c in found)
            if (
                unlike
                and _is_unlike(self._alphabet, context, text)
                and self._oracle.guess(context.around(text))
            ):
                return True
        return False

    def _keeps(self, trigram: str, text: str) -> bool:
        return trigram in text and self._oracle.guess(text)


def _is_unlike(alphabet: Alphabet, context: Context, text: str) -> bool:
    """False if the text has a keyword of the context or a mark next to it, and so may run on into it."""
    levels = alphabet.levels(text)
    own = {t for t, a, b in zip(text, levels, levels[1:]) if a == b < 0 and t not in alphabet.values}
    keywords = filter(alphabet.is_keyword, own)
    return own.isdisjoint(context.left[-1:] + context.right[:1]) and not any(
        k in context.around("") for k in keywords
    )

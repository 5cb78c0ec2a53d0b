"""Finding where expressions and types stand, before any rule is learned.

Each is a syntactic concept (Clark 2010): some contexts and some phrases, such that the phrases are valid in the
contexts. The examples suggest both, and the oracle confirms them.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from gramloom.induction.active.membership import Membership
from gramloom.induction.active.network import Context
from gramloom.induction.decomposition.alphabet import Alphabet
from gramloom.induction.decomposition.reduction import Reducer

log = logging.getLogger(__name__)

_LONGEST = 6  # tokens of a phrase
_TOKENS_READ = 60_000  # of the examples; the commonest phrases show in so many
_PROBES = 12  # phrases by which a context of expressions is known
_REFUSED = 0.25  # of these may be invalid in such a context
_CANDIDATES, _TYPES = 150, 8  # phrases that are tried as types, and those that the category begins with
_VOTERS = 3  # contexts that say whether a phrase is an expression
_HOSTS = 8  # texts tried, to find a valid one with a context


class Types(NamedTuple):
    """What stands alone in the `context` is a type. The `distinctive` of the `phrases` are no expressions."""

    context: Context
    phrases: list[str]
    distinctive: list[str]


class Concepts:
    """`texts` are shortest first."""

    def __init__(
        self, alphabet: Alphabet, texts: Sequence[str], oracle: Membership, reducer: Reducer
    ) -> None:
        self._alphabet, self._texts, self._oracle, self._reducer = alphabet, texts, oracle, reducer
        self._surroundings = found = _surroundings(alphabet, texts)
        diversity = {text: _diversity(pairs) for text, pairs in found.items()}
        self._ranked = sorted((t for t in found if diversity[t] > 1), key=lambda t: (-diversity[t], len(t)))
        self._probes: list[str] = []

    def of_expressions(self, contexts: Sequence[Context]) -> list[Context]:
        """Those of these contexts of literals that take most of what the others do. A type may be a literal too."""
        rows = [text for text in self._ranked if len(text) > 1][:_PROBES]
        table = {text: [each for each in contexts if self._oracle(each.around(text))] for text in rows}
        common = (text for text in rows if 2 * len(table[text]) > len(contexts))
        self._probes = sorted(common, key=lambda text: len(table[text]))
        return list(filter(self.takes_expressions, contexts))

    def takes_expressions(self, context: Context) -> bool:
        refused = (text for text in self._probes if not self._oracle(context.around(text)))
        most = int(_REFUSED * len(self._probes))
        return len(list(islice(refused, most + 1))) <= most

    def of_types(self, expression_contexts: Sequence[Context]) -> Types | None:
        if not (context := self._inside_angles()):
            return None
        valid = (text for text in self._ranked[:_CANDIDATES] if self._oracle.guess(context.around(text)))
        phrases, voters = list(islice(valid, _TYPES)), expression_contexts[:_VOTERS]
        distinctive = [
            text for text in phrases if not any(self._oracle(each.around(text)) for each in voters)
        ]
        # `a < b > c` may be an expression, but not with two closers in a row.
        nested = self._generic(self._generic(self._alphabet.values[:1]))
        phrases, distinctive = [nested, *phrases], [nested, *distinctive]
        show = self._alphabet.show
        log.debug(
            "types in %s _ %s: %s; %s", *map(show, context), [*map(show, phrases)], [*map(show, distinctive)]
        )
        return Types(context, phrases, distinctive) if distinctive else None

    def _generic(self, argument: str) -> str:
        alphabet = self._alphabet
        closer = alphabet.closers[alphabet.openers.index(alphabet.angle)]
        return alphabet.values[:1] + alphabet.angle + argument + closer

    def _inside_angles(self) -> Context | None:
        """A short context between angle brackets, in which they nest."""
        alphabet, name = self._alphabet, self._alphabet.values[:1]
        if not alphabet.angle:
            return None
        generic, comparison = self._generic(name), alphabet.spelled("a == a")

        def context_in(text: str) -> Context:
            at = text.index(generic) + 2
            return Context(text[:at], text[at + 1 :])

        def nests(text: str) -> bool:
            is_valid = generic in text and self._oracle.guess(text)
            if not (is_valid and self._oracle(context_in(text).around(generic))):
                return False
            # `a < b > c` may be two comparisons, between which any expression would pass for a type.
            return not (comparison and self._oracle.as_written(context_in(text).around(comparison)))

        hosts = (text for text in self._texts if generic in text and self._oracle.guess(text))
        host = next(filter(nests, islice(hosts, 4 * _HOSTS)), None)
        return context_in(self._reducer.reduced(host, nests)) if host else None


def _surroundings(alphabet: Alphabet, texts: Sequence[str]) -> dict[str, dict[str, None]]:
    """For each short span that may be a phrase, those pairs of tokens around it that a name has too."""
    name, room = alphabet.values[:1], _TOKENS_READ
    read = [text for text in texts if (room := room - len(text)) >= 0]
    of_names = {t[at - 1] + t[at + 1] for t in read for at in range(1, len(t) - 1) if t[at] == name}
    lasts = {*alphabet.values, *alphabet.closers}
    found = defaultdict[str, dict[str, None]](dict)
    for text in read:
        levels = alphabet.levels(text)
        for begin in range(1, len(text) - 1):
            for end in range(begin + 1, min(begin + _LONGEST + 1, len(text))):
                last = text[end - 1]
                if last in alphabet.soft:
                    break
                if levels[end - 1] == levels[begin] and last in alphabet.separators + alphabet.closers:
                    break
                is_whole = levels[end] == levels[begin] and (last in lasts or last in alphabet.keywords)
                if is_whole and (pair := text[begin - 1] + text[end]) in of_names:
                    found[text[begin:end]][pair] = None
    found.pop(name, None)
    return found


def _diversity(pairs: Iterable[str]) -> int:
    """How many of these pairs of tokens, at least, differ from each other on both sides."""
    befores, afters = set[str](), set[str]()
    for before, after in map(tuple, pairs):
        if before not in befores and after not in afters:
            befores.add(before)
            afters.add(after)
    return len(befores)

"""Where people write keywords, for an oracle that takes one for a name wherever it expects no keyword.

Tree-sitter's parsers accept `static return while;`. To learn all such sentences would take most of the queries and
ruin the rules, so a sentence counts as invalid if a keyword stands in it where the examples never have one, and a
name would do as well.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product

from gramloom.induction.active.membership import EDGE, Membership, ngrams
from gramloom.induction.active.network import Context
from gramloom.induction.decomposition.alphabet import Alphabet

_LAX = 0.5  # of the keywords that begin no expression must pass for one


class Usage:
    """`leaders` is that of the token classes. `leading` has the keywords that are neither types nor constants."""

    def __init__(self, alphabet: Alphabet, oracle: Membership, leaders: dict[int, str]) -> None:
        self._alphabet, self._leaders = alphabet, leaders
        seen, name, literals = oracle.bigrams, alphabet.values[:1], set(alphabet.values[1:])
        marks = set(map(chr, range(len(alphabet.symbols)))) - alphabet.keywords - set(alphabet.values)
        # What may stand before an expression and after one, and what may begin one and end one.
        befores = Counter(pair[0] for pair in seen if pair[1] in literals)
        afters = {pair[1] for pair in seen if pair[0] in literals}
        operators = marks.difference(alphabet.separators, alphabet.openers, alphabet.closers)
        operators = {each for each in operators if befores[each] > 1 and not alphabet.is_label(each)}
        firsts = {pair[1] for pair in seen if pair[0] in operators}
        lasts = {pair[0] for pair in seen if pair[0] in firsts and pair[1] in afters - firsts}
        self._keywords = alphabet.keywords - alphabet.soft.keys()
        constants = self._keywords & lasts
        likely = chain(
            product(befores, firsts),
            product(lasts, afters),
            product(oracle.statement_ends, oracle.statement_starts | firsts),
            product(marks, constants),
            product(constants, marks),
        )
        self._pairs = {*seen, *map("".join, likely)}
        self._unlike_values = sorted(self._keywords.intersection("".join(seen)) - firsts)
        self.leading = {
            keyword
            for keyword in self._keywords - constants
            if keyword + name not in seen
            or any(keyword + each in seen for each in {alphabet.semicolon, *literals})
        }

    def add(self, example: str) -> None:
        """Take its pairs of tokens as usual too."""
        self._pairs |= ngrams(example.translate(self._leaders), 2)

    def is_needed(self, contexts: Sequence[Context], valid: Callable[[str], object]) -> bool:
        """Whether the oracle is lax, in the first of these contexts of expressions."""
        passed = sum(
            bool(valid(each.around(keyword))) for each in contexts[:1] for keyword in self._unlike_values
        )
        return passed > _LAX * len(self._unlike_values)

    def with_names(self, sentence: str) -> Iterator[str]:
        """The sentence with a name for each keyword in turn that stands in an unusual place."""
        plain = EDGE + sentence.translate(self._leaders) + EDGE
        for at, token in enumerate(plain[1:-1]):
            if token in self._keywords and not {plain[at : at + 2], plain[at + 1 : at + 3]} <= self._pairs:
                yield sentence[:at] + self._alphabet.values[:1] + sentence[at + 1 :]

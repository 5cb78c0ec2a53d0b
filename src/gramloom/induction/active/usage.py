"""Telling keywords from names, for an oracle that takes a keyword for a name wherever it expects no keyword.

Tree-sitter's parsers accept `static return while;`. To learn all such sentences would take most of the queries and
ruin the rules, so a sentence counts as invalid if a keyword serves in it as a name where it never does in the
examples.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import chain, islice, pairwise, product

from gramloom.induction.active.membership import EDGE, Membership, ngrams
from gramloom.induction.active.network import Context
from gramloom.induction.decomposition.alphabet import Alphabet

_LAX = 0.5  # of the keywords that begin no expression must pass for one
_BEFORE_BRACKET, _BEFORE_KEYWORD = 4, 5  # tokens by which a keyword's place is known again
_OPERAND = 0.03  # of its uses must follow an operator, for a token to begin expressions
_HOSTS = 4  # places in the examples that are tested for one pair of tokens


class Reading(Enum):
    KEYWORD = auto()
    NAME = auto()
    UNSURE = auto()  # a name would do as well, and nothing more is known


class Usage:
    """`leaders` is that of the token classes."""

    def __init__(
        self, alphabet: Alphabet, oracle: Membership, leaders: dict[int, str], examples: Sequence[str]
    ) -> None:
        self._alphabet, self._leaders, self._valid = alphabet, leaders, oracle.as_written
        self._examples = list(examples)
        seen, literals = oracle.bigrams, set(alphabet.values[1:])
        marks = set(map(chr, range(len(alphabet.symbols)))) - alphabet.keywords - set(alphabet.values)
        # What may stand before an expression and after one, and what may begin one and end one.
        befores = Counter(pair[0] for pair in seen if pair[1] in literals)
        afters = {pair[1] for pair in seen if pair[0] in literals}
        operators = marks.difference(alphabet.separators, alphabet.openers, alphabet.closers)
        operators = {each for each in operators if befores[each] > 1 and not alphabet.is_label(each)}
        uses = Counter("".join(examples))
        operands = Counter(token for each in examples for mark, token in pairwise(each) if mark in operators)
        firsts = {token for token, count in operands.items() if count >= _OPERAND * uses[token]}
        lasts = {pair[0] for pair in seen if pair[0] in firsts and pair[1] in afters - firsts}
        self._keywords = alphabet.keywords - alphabet.soft.keys()
        self._constants = self._keywords & lasts
        likely = chain(
            product(befores, firsts),
            product(lasts, afters),
            product(oracle.statement_ends - set(alphabet.values), oracle.statement_starts | firsts),
            product(marks, self._constants),
            product(self._constants, marks),
        )
        self._pairs = {*seen, *map("".join, likely)}
        self._unlike_values = sorted(self._keywords.intersection("".join(seen)) - firsts)
        self._dot = next((mark for mark in marks if alphabet.name(mark) == "."), "")
        self._harmless = {place for example in examples for _, place in self._places(example)}
        self._readings: dict[tuple[str, int], set[Reading]] = {}

    def add(self, example: str) -> None:
        """Take its uses of keywords as usual too."""
        self._examples.append(example.translate(self._leaders))
        self._pairs |= ngrams(self._examples[-1], 2)
        self._harmless.update(place for _, place in self._places(self._examples[-1]))
        self._readings.clear()

    def is_needed(self, contexts: Sequence[Context]) -> bool:
        """Whether the oracle is lax, in the first of these contexts of expressions."""
        passed = sum(
            bool(self._valid(each.around(keyword)))
            for each in contexts[:1]
            for keyword in self._unlike_values
        )
        return passed > _LAX * len(self._unlike_values)

    def is_lax(self, sentence: str) -> bool:
        """Whether the oracle accepts the sentence only by taking one of its keywords for a name."""
        plain = EDGE + sentence.translate(self._leaders) + EDGE
        for at, place in self._places(plain[1:-1]):
            if place in self._harmless:
                continue
            before, after = plain[at : at + 2], plain[at + 1 : at + 3]
            is_usual = before in self._pairs and after in self._pairs
            if is_usual and after[0] in self._constants:
                continue
            reading = self._reading(sentence, at)
            if reading is Reading.KEYWORD:
                self._harmless.add(place)
            elif reading is Reading.NAME:
                is_head = after[1] == self._dot and reading in self._readings_of(after, 0)  # as `super` is
                if not is_head and reading not in self._readings_of(before, 1):
                    return True
            elif not is_usual or reading not in self._readings_of(after, 0):
                return True
        return False

    def _reading(self, sentence: str, at: int) -> Reading:
        """A name can be qualified where any other name can, and a keyword cannot."""
        name, context = self._alphabet.values[:1], Context(sentence[:at], sentence[at + 1 :])
        if not self._valid(context.around(name)):
            return Reading.KEYWORD
        if not (self._dot and self._valid(context.around(name + self._dot + name))):
            return Reading.UNSURE
        return (
            Reading.NAME if self._valid(context.around(sentence[at] + self._dot + name)) else Reading.KEYWORD
        )

    def _readings_of(self, pair: str, offset: int) -> set[Reading]:
        """Those that the examples give the keyword of this pair of tokens, in unlike places."""
        if (pair, offset) not in self._readings:
            hosts = {
                example[max(at - 1, 0) : at + 3]: (example, at + offset)
                for example in reversed(self._examples)
                for at in _occurrences(example, pair)
            }
            valid = islice((host for host in hosts.values() if self._valid(host[0])), _HOSTS)
            self._readings[pair, offset] = {self._reading(*host) for host in valid}
        return self._readings[pair, offset]

    def _places(self, sentence: str) -> Iterator[tuple[int, str]]:
        """Each keyword, with the tokens before it and before its bracket, less what is in closed brackets."""
        alphabet, levels = self._alphabet, ["", ""]
        for at, token in enumerate(sentence):
            if token in alphabet.closers and len(levels) > 2:
                levels.pop()
            if token in self._keywords:
                yield at, levels[-2][-_BEFORE_BRACKET:] + EDGE + levels[-1] + token
            levels[-1] = (levels[-1] + token)[-_BEFORE_KEYWORD:]
            if token in alphabet.openers:
                levels.append("")


def _occurrences(text: str, part: str) -> list[int]:
    found = [text.find(part)]
    while found[-1] >= 0:
        found.append(text.find(part, found[-1] + 1))
    return found[:-1]

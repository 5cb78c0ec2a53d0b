"""Characteristic sets, and the competition's measure of difficulty (its Equation 1)."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress

from gramloom.errors import LimitError, Place
from gramloom.grammar.analysis import checked
from gramloom.grammar.model import CharClass, Grammar, TokenMode
from gramloom.grammar.plain import PlainGrammar
from gramloom.induction.examples import Given, gather
from gramloom.parsing.covering import Tokens, shortest_uses
from gramloom.parsing.enumeration import shortest
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample
from gramloom.parsing.through_rule import through_rule

log = logging.getLogger(__name__)

MAX_RULES = 2_000  # each rule costs a parser of its own weights
_LISTED, _SAMPLED = 30, 200  # sentences tried for a rule that its shortest sentence does not need


@dataclass(frozen=True)
class CharacteristicSet:
    """For each rule, a sentence that the grammar cannot derive without it. One may serve several rules.

    `unneeded` names the head of each rule for which no such sentence was found.

    Attributes:
        sentences: The sentences, as tuples of tokens.
    """

    sentences: tuple[Tokens, ...]
    unneeded: tuple[str, ...]


@dataclass(frozen=True)
class Complexity:
    """Equation 1: a brute-force learner has 2 ** `log2` grammars to choose from.

    Attributes:
        strings: How many distinct strings it is for.
        tokens: How many tokens they have.
        terminals: How many terminals there are.
        nonterminals: The most non-terminals that they could need.
    """

    strings: int
    tokens: int
    terminals: int
    nonterminals: int
    log2: int

    @classmethod
    def of(cls, strings: Iterable[Sequence[str]], terminals: int | None = None) -> "Complexity":
        distinct = set(map(tuple, strings))
        terminals = len(set(chain.from_iterable(distinct))) if terminals is None else terminals
        n = 1 + sum(2 * len(string) - 2 for string in distinct if string)
        return cls(len(distinct), sum(map(len, distinct)), terminals, n, n**3 + n * terminals)

    def to_json(self) -> dict[str, object]:
        sizes = {"strings": self.strings, "tokens": self.tokens, "T": self.terminals, "N": self.nonterminals}
        return {**sizes, "log2_complexity": self.log2}


def complexity(source: Grammar | Given, tokens: TokenMode | None = None) -> Complexity:
    """Equation 1 for a grammar's characteristic set, or for the distinct positive strings of a sample.

    `tokens` says how to split a sample's strings. By default it is worked out, as in `learn`.

    Args:
        source: A grammar, or strings.
    """
    if not isinstance(source, Grammar):
        return Complexity.of(gather(source, (), tokens).positives)
    found = characteristic_set(source)
    if found.unneeded:
        heads = ", ".join(f"<{head}>" for head in dict.fromkeys(found.unneeded))
        log.warning(
            "no sentence was found that needs some rules of %s; they add nothing to the figure", heads
        )
    return Complexity.of(found.sentences, _count_terminals(checked(source)))


def characteristic_set(grammar: Grammar) -> CharacteristicSet:
    """A short sentence for each rule, verified by parsing it without that rule.

    Args:
        grammar: The grammar.
    """
    plain = checked(grammar)
    if len(plain.rules) > MAX_RULES:
        message = f"the grammar expands to {len(plain.rules):,} rules, past the limit of {MAX_RULES:,}"
        raise LimitError(f"{message} for a characteristic set; measure a sample", Place(plain.source))
    parser, sentences, unneeded = Parser(grammar), [], []
    for number, first in shortest_uses(plain):
        found = sentences_needing(parser, number, [first]) or sentences_needing(
            parser, number, _more_uses(plain, number, len(first))
        )
        if found:
            sentences.append(min(found, key=len))
        else:
            unneeded.append(plain.names[plain.rules[number].head])
    return CharacteristicSet(tuple(dict.fromkeys(sentences)), tuple(unneeded))


def sentences_needing(parser: Parser, number: int, sentences: Sequence[Tokens]) -> list[Tokens]:
    """Those that have no derivation without rule `number`."""
    return list(compress(sentences, parser.needs(number, sentences)))


def _more_uses(plain: PlainGrammar, number: int, least: int) -> list[Tokens]:
    users = through_rule(plain, number)
    assert users is not None
    texts = shortest(users, _LISTED, least + 10) + sample(users, _SAMPLED, length=(least, least + 30))
    return [tuple(plain.split(text)) for text in texts]


def _count_terminals(plain: PlainGrammar) -> int:
    classes = (symbol for symbol in plain.terminals if isinstance(symbol, CharClass))
    chars = CharClass.of(span for each in classes for span in each.ranges)
    return len(chars) + sum(len(token) > 1 or token not in chars for token in plain.literal_tokens)

"""Making a grammar agree with the examples, as a last resort."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.examples import Examples
from gramloom.induction.readable.algebra import names_in
from gramloom.parsing.parser import Parser

_LISTED = "any_example"


def listing(examples: Examples) -> Grammar:
    """The grammar of the positives and nothing else."""
    return Grammar(
        tuple(Rule("S", (Literal(text),)) for text in examples.valid_texts), tokens=examples.tokens
    )


def enforced(grammar: Grammar, examples: Examples) -> Grammar:
    """Without the rarest alternatives that negatives need, and with each positive that is then missed spelled out."""
    valid, invalid = examples.valid_texts, examples.invalid_texts
    parser = Parser(grammar)
    while invalid := list(compress(invalid, parser.accepts_all(invalid))):
        rules = [rule for rules in grammar.alternatives.values() for rule in rules]
        uses = Counter(
            n for text in compress(valid, parser.accepts_all(valid)) for n in set(parser.derivation(text))
        )
        rarest = min((n for n in parser.derivation(invalid[0]) if n < len(rules)), key=uses.__getitem__)
        kept = _productive(rules[:rarest] + rules[rarest + 1 :])
        if not any(rule.head == grammar.start for rule in kept):
            return listing(examples)
        grammar = Grammar(tuple(kept), grammar.start, grammar.tokens)
        parser = Parser(grammar)
    return with_listed(grammar, rejected(grammar, valid), examples)


def rejected(grammar: Grammar | None, texts: Sequence[str]) -> list[str]:
    if grammar is None:
        return list(texts)
    return [
        text for text, parsed in zip(texts, bounded_parser(grammar, texts).accepts_all(texts)) if not parsed
    ]


def with_listed(grammar: Grammar | None, missed: Sequence[str], examples: Examples) -> Grammar:
    """With the positives that it misses spelled out."""
    if grammar is None or not missed:
        return grammar or listing(examples)
    weight = float(f"{1 / len(examples.positives):.3g}")
    spelled = (Rule(_LISTED, (Literal(text),), weight) for text in missed)
    return Grammar(
        (Rule(_LISTED, (NonTerminal(grammar.start),)), *spelled, *grammar.rules), tokens=grammar.tokens
    )


def without_listed(grammar: Grammar) -> Grammar | None:
    """Less the examples that it spells out, which are slow to build a parser for. None if it has nothing else."""
    if all(len(rule.body) == 1 and isinstance(rule.body[0], Literal) for rule in grammar.rules):
        return None
    if grammar.start != _LISTED:
        return grammar
    (start,) = names_in(grammar.rules[0].body)
    return Grammar(tuple(rule for rule in grammar.rules if rule.head != _LISTED), start, grammar.tokens)


def _productive(rules: list[Rule]) -> list[Rule]:
    heads: set[str] = set()
    while True:
        usable = [rule for rule in rules if heads.issuperset(names_in(rule.body))]
        if len(found := {rule.head for rule in usable}) == len(heads):
            return usable
        heads = found

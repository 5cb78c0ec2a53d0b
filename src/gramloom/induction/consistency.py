"""Making a grammar agree with the examples, as a last resort."""

from collections import Counter
from itertools import compress

from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule
from gramloom.induction.examples import Examples
from gramloom.induction.readable.algebra import names_in
from gramloom.parsing.parser import Parser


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
    missed = [text for text, parsed in zip(valid, parser.accepts_all(valid)) if not parsed]
    if not missed:
        return grammar
    spelled = (Rule("any_example", (Literal(text),), 1 / len(valid)) for text in missed)
    return Grammar(
        (Rule("any_example", (NonTerminal(grammar.start),)), *spelled, *grammar.rules), tokens=grammar.tokens
    )


def _productive(rules: list[Rule]) -> list[Rule]:
    heads: set[str] = set()
    while True:
        usable = [rule for rule in rules if heads.issuperset(names_in(rule.body))]
        if len(found := {rule.head for rule in usable}) == len(heads):
            return usable
        heads = found

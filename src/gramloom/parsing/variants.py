"""Grammars made from another one: without one of its rules, or held to sentences that use it."""

from collections.abc import Iterable
from dataclasses import replace

from gramloom.grammar.model import Grammar, NonTerminal, Rule
from gramloom.grammar.plain import PlainGrammar, PlainRule


def without_rule(plain: PlainGrammar, number: int) -> Grammar | None:
    """The grammar that lacks `plain.rules[number]`, or None if it would derive no string."""
    return _assemble(plain, (rule for at, rule in enumerate(plain.rules) if at != number), 0)


def through_rule(plain: PlainGrammar, number: int) -> Grammar | None:
    """A grammar of the sentences that have a derivation with `plain.rules[number]`, or None if none has."""
    marked = len(plain.names)  # non-terminal `marked + n` is n, with a use of the rule somewhere below it
    chosen = plain.rules[number]
    paths = [
        rule._replace(head=marked + rule.head, body=(*rule.body[:at], marked + symbol, *rule.body[at + 1 :]))
        for rule in plain.rules
        for at, symbol in enumerate(rule.body)
        if isinstance(symbol, int)
    ]
    rules = [*plain.rules, *paths, chosen._replace(head=marked + chosen.head)]
    return _assemble(replace(plain, names=plain.names * 2), rules, marked)


def _assemble(plain: PlainGrammar, rules: Iterable[PlainRule], start: int) -> Grammar | None:
    plain = replace(plain, rules=tuple(rules))
    barren = {head for head, (_, rule) in enumerate(plain.shortest) if rule < 0}
    if start in barren:
        return None
    symbols = [NonTerminal(f"n{head}") for head in range(len(plain.names))]
    kept = (
        Rule(f"n{head}", tuple(symbols[s] if isinstance(s, int) else s for s in body), weight)
        for head, body, weight, _ in plain.rules
        if barren.isdisjoint(body)
    )
    return Grammar(tuple(kept), f"n{start}", plain.tokens, plain.source)

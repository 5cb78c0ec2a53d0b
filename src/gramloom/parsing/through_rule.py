"""A grammar held to the sentences that use one of its rules."""

from dataclasses import replace

from gramloom.grammar.model import Grammar, NonTerminal, Rule
from gramloom.grammar.plain import PlainGrammar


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
    rules = (*plain.rules, *paths, chosen._replace(head=marked + chosen.head))
    plain = replace(plain, names=plain.names * 2, rules=rules)
    barren = {head for head, (_, rule) in enumerate(plain.shortest) if rule < 0}
    if marked in barren:
        return None
    symbols = [NonTerminal(f"n{head}") for head in range(len(plain.names))]
    kept = (
        Rule(f"n{head}", tuple(symbols[s] if isinstance(s, int) else s for s in body), weight)
        for head, body, weight, _ in plain.rules
        if barren.isdisjoint(body)
    )
    return Grammar(tuple(kept), f"n{marked}", plain.tokens, plain.source)

"""From the search's rules to a grammar for people."""

from collections.abc import Callable, Iterator
from itertools import count, groupby
from string import ascii_uppercase

from gramloom.grammar.model import Body, Grammar, Literal, NonTerminal, Rule, Symbol, TokenMode
from gramloom.induction.rules import START, Rules, bodies_by_head, is_terminal, nonterminals_in


def present(rules: Rules, token: Callable[[str], str], tokens: TokenMode) -> Grammar:
    """Non-terminals are named in the order that a reader meets them, and common alternatives come first."""
    bodies = bodies_by_head(sorted(rules, key=lambda rule: (-round(rules[rule], 3), rule)))
    heads = [START]
    for head in heads:
        heads += dict.fromkeys(s for body in bodies[head] for _, s in nonterminals_in(body) if s not in heads)
    names = dict(zip(heads, _names()))

    def spell(body: str) -> Body:
        symbols: list[Symbol] = []
        for terminals, run in groupby(body, is_terminal):
            if terminals:
                symbols.append(Literal((" " if tokens == "words" else "").join(map(token, run))))
            else:
                symbols += (NonTerminal(names[symbol]) for symbol in run)
        return tuple(symbols)

    shown = []
    for head in heads:
        total = sum(rules[head + body] for body in bodies[head])
        shown += [Rule(names[head], spell(b), float(f"{rules[head + b] / total:.3g}")) for b in bodies[head]]
    return Grammar(tuple(shown), tokens=tokens)


def _names() -> Iterator[str]:
    yield "S"
    for lap in count():
        yield from (f"{letter}{lap or ''}" for letter in ascii_uppercase if letter != "S")

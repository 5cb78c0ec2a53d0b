"""Random grammars, and slow but plainly right answers about them."""

import math
import random
from itertools import product

from gramloom.errors import GramloomError
from gramloom.grammar.analysis import checked
from gramloom.grammar.model import CharClass, Grammar, Group, Literal, NonTerminal, Repeat, Rule


def random_grammar(seed, ebnf=False, alphabet="ab"):
    """A small grammar, often ambiguous, often with empty rules and cycles."""
    rng = random.Random(seed)

    def symbol(names, depth=0):
        kind = rng.random()
        if ebnf and depth < 2 and kind < 0.15:
            return Repeat(
                symbol(names, depth + 1), *rng.choice([(0, 1), (0, None), (1, None), (2, None), (1, 3)])
            )
        if ebnf and depth < 2 and kind < 0.25:
            return Group((body(names, depth + 1), body(names, depth + 1)))
        if ebnf and kind < 0.35:
            return CharClass.of_chars(rng.sample(alphabet, 2))
        return Literal(rng.choice(alphabet)) if kind < 0.55 else NonTerminal(rng.choice(names))

    def body(names, depth=0):
        return tuple(symbol(names, depth) for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4])))

    while True:
        names = "SABC"[: rng.randint(1, 4)]
        rules = [
            Rule(head, body(names), rng.randint(1, 4)) for head in names for _ in range(rng.randint(1, 3))
        ]
        try:
            checked(Grammar(rules))
        except GramloomError:
            continue
        return Grammar(rules)


def all_strings(longest, alphabet="ab"):
    return ["".join(chars) for length in range(longest + 1) for chars in product(alphabet, repeat=length)]


def inside(plain, text, weights, add=sum, rounds=400):
    """The start symbol's weight on `text`, by going over every span until nothing changes.

    Returns infinity where the value is still growing after `rounds`.
    """
    table = {}

    def span(body, begin, end):
        if not body:
            return int(begin == end)
        if isinstance(body[0], int):
            splits = [m for m in range(begin, end + 1) if table.get((body[0], begin, m))]
            return add([0, *(table[body[0], begin, m] * span(body[1:], m, end) for m in splits)])
        fits = begin < end and text[begin] in (body[0] if isinstance(body[0], CharClass) else body[0].text)
        return span(body[1:], begin + 1, end) if fits else 0

    for width in range(len(text) + 1):
        for begin in range(len(text) - width + 1):
            for _ in range(rounds):
                values = [[0] for _ in plain.names]
                for rule, weight in zip(plain.rules, weights):
                    values[rule.head].append(weight * span(rule.body, begin, begin + width))
                fresh = {
                    (head, begin, begin + width): min(add(found), 1e30) for head, found in enumerate(values)
                }
                if all(math.isclose(value, table.get(key, 0), rel_tol=1e-13) for key, value in fresh.items()):
                    break
                before = dict(table)
                table.update(fresh)
            else:
                if isinstance(weights[0], int):
                    table.update(_endless(fresh, before))
    value = table.get((0, 0, len(text)), 0)
    return math.inf if value >= 1e30 else value


def _endless(fresh, before):
    return {key: 1e30 for key, value in fresh.items() if value != before.get(key, 0)}


def accepts(plain, text):
    return inside(plain, text, [1] * len(plain.rules), max) > 0

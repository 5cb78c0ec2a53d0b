"""The sentences on which a new rule is tried."""

import random
from collections.abc import Iterator
from functools import cache
from typing import TypeVar

from gramloom.induction.rules import START, is_terminal, nonterminals_in
from gramloom.induction.scannerless.incremental.conjecture import Conjecture, Context

Item = TypeVar("Item")

_MOST_OF_A_KIND = 14  # contexts, or variants; each can cost a query
_MOST_CROSSED = 40  # pairs of a context and a variant


def planned(conjecture: Conjecture, rule: str, place: int | None, rng: random.Random) -> Iterator[str]:
    """Sentences that use `rule` in each of its contexts, and with each thing that `place` in its body can be."""
    body, sites = rule[1:], conjecture.sites(rule[0])
    variants = {at: conjecture.variants(symbol) for at, symbol in nonterminals_in(body)}

    def sentence(site: Context, chosen: dict[int, str]) -> str:
        return (
            site[0]
            + "".join(chosen.get(at) or conjecture.spell(symbol) for at, symbol in enumerate(body))
            + site[1]
        )

    # What stands at an end of the body meets the context, so there every combination matters.
    ends = [at for at in dict.fromkeys([0, len(body) - 1]) if at in variants and place in (None, at)]
    if place is None:
        yield from (sentence(site, {}) for site in _some(sites, rng))
    else:
        yield from (sentence(sites[0], {place: variant}) for variant in _some(variants[place], rng))
    crossed = [(site, {at: variant}) for at in ends for variant in _some(variants[at], rng) for site in sites]
    yield from (sentence(*pair) for pair in rng.sample(crossed, min(len(crossed), _MOST_CROSSED)))


def _some(items: list[Item], rng: random.Random) -> list[Item]:
    return (
        items if len(items) <= _MOST_OF_A_KIND else [items[-1], *rng.sample(items[:-1], _MOST_OF_A_KIND - 1)]
    )


def at_random(conjecture: Conjecture, rule: str, rng: random.Random) -> Iterator[str]:
    """Sentences without end that use `rule`, often more than once, with deeper parts and contexts."""
    uses, above = cache(conjecture.uses), conjecture.above(rule[0])

    def expand(symbols: str, depth: int) -> str:
        if not depth:
            return conjecture.spell(symbols)
        return "".join(symbol if is_terminal(symbol) else pick(symbol, depth) for symbol in symbols)

    def pick(symbol: str, depth: int) -> str:
        bodies = conjecture.bodies[symbol]
        if rng.random() < 0.4:
            leading = (
                [rule[1:]] if symbol == rule[0] else [body for body in bodies if not above.isdisjoint(body)]
            )
            bodies = leading or bodies
        body = rng.choice(bodies)
        return expand(body, depth if len(body) == 1 and rng.random() < 0.9 else rng.randrange(depth))

    while True:
        head, text = rule[0], expand(rule[1:], rng.randint(1, 2))
        for _ in range(rng.randint(1, 4)):
            if head != START and (places := [use for use in uses(head) if use[0][0] in conjecture.contexts]):
                outer, at = rng.choice(places)
                head, text = (
                    outer[0],
                    expand(outer[1:at], rng.randint(0, 2))
                    + text
                    + expand(outer[at + 1 :], rng.randint(0, 2)),
                )
        yield text.join(conjecture.contexts[head])

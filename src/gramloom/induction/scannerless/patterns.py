"""Probing every slot. One may allow less in other texts than in the few tried, which random sentences show."""

import random
from collections.abc import Callable

from gramloom.grammar.model import Body
from gramloom.induction.lexical.dressing import inferred
from gramloom.induction.lexical.gaps import move_gaps
from gramloom.induction.lexical.slots import Layout
from gramloom.induction.lexical.tokens import GAP, PAIRED, Reading
from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.output.shapes import draw
from gramloom.induction.run import Run
from gramloom.induction.scannerless.probing import Prober, names_must_differ
from gramloom.induction.scannerless.tokenising import Tokens

_ROUNDS = 3
_SENTENCES_A_SLOT, _MOST_SENTENCES = 2, 150
_MOST_STRICT_HOSTS = 2


def probed(
    layout: Layout, tokens: Tokens, hosts: list[Reading], oracle: MembershipOracle, run: Run, share: float
) -> dict[str, Body]:
    """Each slot's pattern. Once `share` of the queries are gone, the rest come from the examples alone."""
    layout.fill(tokens.readings, hosts)
    patterns: dict[str, Body] = {}
    with oracle.stage(share):
        prober = Prober(oracle, tokens.lexer.layout, names_must_differ(tokens.readings, oracle))
        for moves in reversed(range(_ROUNDS)):
            slots = sorted(layout.slots.values(), key=lambda slot: -slot.values.total())
            for number, slot in enumerate(slots):
                run.report("probing tokens", places=f"{number}/{len(slots)}")
                if slot.hosts and slot.name not in patterns:
                    patterns[slot.name] = prober.pattern(slot)
            patterns = inferred(layout.slots) | patterns
            _mend(layout, patterns, tokens, prober, oracle, run.seed)
            if not (moves and move_gaps(layout, [slot for slot in slots if slot.strict_hosts], sure=True)):
                break
            layout.fill(tokens.readings, hosts)
    return patterns if patterns.keys() >= layout.slots.keys() else inferred(layout.slots) | patterns


def _mend(
    layout: Layout,
    patterns: dict[str, Body],
    tokens: Tokens,
    prober: Prober,
    oracle: MembershipOracle,
    seed: int,
) -> None:
    """Where one slot's value alone spoils a sentence, probe that slot again, there too."""
    rng, count = random.Random(seed), min(_SENTENCES_A_SLOT * len(layout.slots), _MOST_SENTENCES)
    for number in range(_ROUNDS):
        before = dict(patterns)
        for symbols in layout.sentences(count, seed + number):
            plain = [symbol if isinstance(symbol, str) else symbol.token for symbol in symbols]
            host = tokens.speller.reading(
                [token for token in plain if token != GAP], bool(tokens.lexer.layout)
            )
            places = range(len(symbols)) if GAP in plain else range(1, 2 * len(symbols), 2)
            slots = {at: s for at, s in zip(places, symbols) if not isinstance(s, str) and s.token != PAIRED}
            values = {at: draw(patterns[slot.name], rng) for at, slot in slots.items()}
            if tokens.text(host) is None or (at := _culprit(host, values, oracle.accepts)) is None:
                continue
            if len(slots[at].strict_hosts) < _MOST_STRICT_HOSTS:
                slots[at].strict_hosts.append((host, at))
                patterns[slots[at].name] = prober.pattern(slots[at])
        if patterns == before:
            return


def _culprit(host: Reading, values: dict[int, str], accepts: Callable[[str], bool]) -> int | None:
    def spoil(places: list[int]) -> bool:
        pieces = list(host.pieces)
        for at in places:
            pieces[at] = values[at]
        return not accepts("".join(pieces))

    places = list(values)
    if not spoil(places) or spoil([]):
        return None
    while len(places) > 1:
        places = next(filter(spoil, [places[: len(places) // 2], places[len(places) // 2 :]]), [])
    return places[0] if places else None

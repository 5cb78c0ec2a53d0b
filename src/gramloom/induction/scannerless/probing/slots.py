"""Probing every slot of a grammar, and again wherever a random sentence shows that its pattern is too wide."""

import random
from collections.abc import Callable

from gramloom.grammar.model import Body
from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.output.shapes import draw
from gramloom.induction.run import Run
from gramloom.induction.scannerless.lexical.gaps import move_gaps
from gramloom.induction.scannerless.lexical.slots import SlotGrammar
from gramloom.induction.scannerless.lexical.to_characters import inferred
from gramloom.induction.scannerless.lexical.tokens import GAP, PAIRED, TokenStream
from gramloom.induction.scannerless.probing.patterns import Prober, names_must_differ
from gramloom.induction.scannerless.probing.tokenising import ProbedTokens

_ROUNDS = 3  # of probing again after a pattern has changed or a gap has moved
_SENTENCES_A_SLOT, _MOST_SENTENCES = 2, 150  # random sentences in a round, at a query each
_MOST_STRICT_HOSTS = 2  # each adds a query to every later probe of its slot


def probed(
    slotted: SlotGrammar,
    tokens: ProbedTokens,
    hosts: list[TokenStream],
    oracle: MembershipOracle,
    run: Run,
    share: float,
) -> dict[str, Body]:
    """Each slot's pattern. Once `share` of the queries are gone, the rest come from the examples alone."""
    slotted.fill(tokens.streams, hosts)
    patterns: dict[str, Body] = {}
    with oracle.stage(share):
        prober = Prober(oracle, tokens.lexer.layout, names_must_differ(tokens.streams, oracle))
        for moves in reversed(range(_ROUNDS)):
            slots = sorted(slotted.slots.values(), key=lambda slot: -slot.values.total())
            for number, slot in enumerate(slots):
                run.report("probing tokens", places=f"{number}/{len(slots)}")
                if slot.hosts and slot.name not in patterns:
                    patterns[slot.name] = prober.pattern(slot)
            patterns = inferred(slotted.slots) | patterns
            _mend(slotted, patterns, tokens, prober, oracle, run.seed)
            if not (moves and move_gaps(slotted, [slot for slot in slots if slot.strict_hosts], sure=True)):
                break
            slotted.fill(tokens.streams, hosts)
    return patterns if patterns.keys() >= slotted.slots.keys() else inferred(slotted.slots) | patterns


def _mend(
    slotted: SlotGrammar,
    patterns: dict[str, Body],
    tokens: ProbedTokens,
    prober: Prober,
    oracle: MembershipOracle,
    seed: int,
) -> None:
    """Where one slot's value alone spoils a sentence, probe that slot again, there too."""
    rng, count = random.Random(seed), min(_SENTENCES_A_SLOT * len(slotted.slots), _MOST_SENTENCES)
    for number in range(_ROUNDS):
        before = dict(patterns)
        for symbols in slotted.sentences(count, seed + number):
            plain = [symbol if isinstance(symbol, str) else symbol.token for symbol in symbols]
            host = tokens.unlexer.stream(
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


def _culprit(host: TokenStream, values: dict[int, str], accepts: Callable[[str], bool]) -> int | None:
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

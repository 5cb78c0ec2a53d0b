"""Keeping a few of a grammar's non-terminals, and finding their rules afresh from what they stand for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import count

from gramloom.grammar.model import Body, Literal
from gramloom.induction.brackets import Brackets
from gramloom.induction.rules import START, Rules, is_terminal
from gramloom.induction.scannerless.ebnf.conversion import plain_rules
from gramloom.induction.scannerless.ebnf.regular_expressions import Strings

# Leftmost derivations, each with how often it counts.
Derivations = list[tuple[list[str], int]]


def rebuilt(
    derivations: Derivations,
    kept: Collection[str],
    brackets: Brackets[str],
    expression: Callable[[Strings], Body],
    apart: bool,
) -> Rules:
    """The insides of brackets get rules too: one for each kind, or with `apart` for each kind and what precedes it."""
    strings = defaultdict[str, Counter[str]](Counter)
    fresh = (head for head in map(chr, count(1)) if head not in kept)
    groups = defaultdict[tuple[str, ...], str](lambda: next(fresh))
    flat = Counter[tuple[str, str]]()
    for derivation, repeats in derivations:
        for pair in _frontiers(derivation, kept):
            flat[pair] += repeats
    insides: dict[str, tuple[str, str]] = {}
    for (head, string), repeats in flat.items():
        open_ones = [[""]]
        for symbol in string:
            if symbol in brackets.openers and len(open_ones) > 1:
                opener, *inside = open_ones.pop()
                group = groups[head, opener, open_ones[-1][-1] * apart]
                insides[group] = opener, symbol
                strings[group]["".join(inside)] += repeats
                open_ones[-1].append(group)
            elif symbol in brackets.closers:
                open_ones.append([symbol])
            else:
                open_ones[-1].append(symbol)
        strings[head]["".join(symbol for level in open_ones for symbol in level)] += repeats
    bodies = {head: expression(strings[head]) for head in sorted(strings)}
    for group, (opener, closer) in insides.items():
        bodies[group] = (Literal(opener), *bodies[group], Literal(closer))
    return plain_rules({head: [body] for head, body in bodies.items()})


def _frontiers(derivation: list[str], kept: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each use of a kept non-terminal, and the terminals and kept non-terminals right below it.

    One at an end of a use of itself is spelled out there, as the two are then a list.
    """
    rules = iter(derivation)
    # For each use that is open: its head, and its parts, each a symbol and what that stands for.
    uses: list[tuple[str, list[tuple[str, list]]]] = [(START, [])]
    pending: list[str | None] = list(next(rules)[:0:-1])
    while pending:
        if (symbol := pending.pop()) is None:
            done = uses.pop()
            uses[-1][1].append(done)
        elif is_terminal(symbol):
            uses[-1][1].append((symbol, []))
        else:
            if symbol in kept:
                uses.append((symbol, []))
                pending.append(None)
            pending += next(rules)[:0:-1]
    for head, parts in uses:
        parts = [part for part in parts if part[1] or is_terminal(part[0]) or part[0] != head]
        while parts and parts[0][0] == head:
            parts[:1] = parts[0][1]
        while parts and parts[-1][0] == head:
            parts[-1:] = parts[-1][1]
        uses += (part for part in parts if not is_terminal(part[0]))
        yield head, "".join(symbol for symbol, _ in parts)

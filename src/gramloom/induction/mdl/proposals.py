"""Which moves are worth scoring. Each function looks for one kind of pattern in the rules.

`focus` is the rules that have just changed: only moves that involve one of them are proposed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations

from gramloom.induction.mdl import moves
from gramloom.induction.mdl.moves import NEW, OTHER_NEW, Move
from gramloom.induction.rules import (
    START,
    Rules,
    bodies_by_head,
    common_prefix,
    is_terminal,
    nonterminals_in,
    nonterminals_of,
)

_MOST_FACTORS = 400
_MOST_SIBLINGS = 12
_FEW_NONTERMINALS = 12


def reductions(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    """One rule's body occurs in another's, where its head could stand instead."""
    for inner in rules:
        body, found = inner[1:], 0
        for outer in rules if inner in focus else focus:
            at = outer.find(body, 1) if body and outer != inner else -1
            while at > 0:
                found += 1
                yield Move(moves.add, (outer[:at] + inner[0] + outer[at + len(body) :],))
                at = outer.find(body, at + 1) if found < 40 else -1
        if found > 1:
            yield Move(moves.abstract, (inner[0], body))


def related(rules: Rules, focus: Collection[str]) -> list[str]:
    """The rules that a change to `focus` may allow to be shortened."""
    heads, pairs = (
        {rule[0] for rule in focus},
        {rule[at : at + 2] for rule in focus for at in range(1, len(rule))},
    )
    return [
        rule
        for rule in rules
        if rule[0] in heads
        or any(rule[at] in heads or rule[at : at + 2] in pairs for at in range(1, len(rule)))
    ]


def merges(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    """Two non-terminals may be one, or one may derive the other, or nothing."""
    heads, touched = sorted(bodies_by_head(rules)), nonterminals_of(focus)
    pairs = [pair for pair in combinations(heads, 2) if touched.intersection(pair)]
    if len(heads) > _FEW_NONTERMINALS:
        likeness = _likeness(rules, focus)
        pairs = sorted(likeness, key=lambda pair: (-likeness[pair], pair))[: 10 + 2 * len(touched)]
    for first, second in pairs:
        yield Move(moves.merge, (first, second))
        yield from (Move(moves.add, (rule,)) for rule in (first + second, second + first))
    if len(heads) <= _FEW_NONTERMINALS:
        yield from (Move(moves.add, (head,)) for head in sorted(touched))


def _likeness(rules: Rules, focus: Collection[str]) -> dict[tuple[str, str], float]:
    """How much pairs of non-terminals share in their bodies' ends and in their neighbours."""

    def traits(rule: str) -> Iterator[tuple[tuple[str, str], str]]:
        yield from (
            ((kind, part), rule[0]) for kind, part in zip("<>=", (rule[1:2], rule[1:][-1:], rule[1:]))
        )
        for place, symbol in nonterminals_in(rule[1:]):
            yield ("(" if place else "[", rule[place]), symbol
            yield (")", rule[place + 2]) if place + 2 < len(rule) else ("]", rule[0]), symbol
            if len(rule) == 2:
                yield from ((("u", rule), either) for either in rule)

    holders = defaultdict(set)
    for rule in rules:
        for trait, head in traits(rule):
            holders[trait].add(head)
    likeness: dict[tuple[str, str], float] = defaultdict(float)
    for trait in sorted({trait for rule in focus for trait, _ in traits(rule)}):
        for pair in combinations(sorted(holders[trait]), 2):
            likeness[pair] += 1 / len(holders[trait])
    return likeness


def factors(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    """Two bodies x u y and x v y suggest a non-terminal for u and v."""
    pairs, ends = set(), defaultdict(list)
    for rule in rules:
        ends[rule[1:2], True].append(rule)
        ends[rule[1:][-1:], False].append(rule)
    for rule in focus:
        for other in (*ends[rule[1:2], True], *ends[rule[1:][-1:], False]):
            if other != rule and (other[0] == rule[0] or len(rule) > 2):
                pairs.add((rule, other) if rule < other else (other, rule))
    frames = []
    for first, second in pairs:
        before, after = _shared_ends(first, second)
        if first[0] == second[0] or before + after > 3:
            frames.append((-before - after - 2 * (first[0] == second[0]), first, second, before, after))
    for _, first, second, before, after in sorted(frames)[:_MOST_FACTORS]:
        yield from _factor(rules, first, second, before, after)
    yield from _recurring_choices(rules, focus)


def _recurring_choices(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    """The same u and v in several pairs of rules, none of which might pay for a new non-terminal alone."""
    siblings, frames = defaultdict(list), defaultdict(list)
    for rule in rules:
        siblings[rule[:2], True].append(rule)
        siblings[rule[0] + rule[1:][-1:], False].append(rule)
    pairs = {
        pair for group in siblings.values() if len(group) <= _MOST_SIBLINGS for pair in combinations(group, 2)
    }
    for first, second in sorted(pairs):
        before, after = _shared_ends(first, second)
        fillers = sorted(rule[before : len(rule) - after] for rule in (first, second))
        frames[tuple(fillers)].append((first[:before] + NEW + first[len(first) - after :], first, second))
    for choice, found in frames.items():
        if len(found) > 1 and any(first in focus or second in focus for _, first, second in found):
            yield Move(moves.add, (*(frame for frame, _, _ in found), *(NEW + filler for filler in choice)))


def _shared_ends(first: str, second: str) -> tuple[int, int]:
    """Where the bodies start to differ, and how many symbols they share at the end, after that."""
    before = len(common_prefix([first[1:], second[1:]])) + 1
    return before, len(common_prefix([first[: before - 1 : -1], second[: before - 1 : -1]]))


def _factor(rules: Rules, first: str, second: str, before: int, after: int) -> Iterator[Move]:
    left, right = first[1:before], first[len(first) - after :]
    fillers = sorted((rule[before : len(rule) - after] for rule in (first, second)), key=len)
    if not fillers[0]:
        # One body only has something more: it may repeat, or belong to a neighbour.
        yield Move(moves.add, (*_framed(first, second, left + NEW + right), NEW, NEW + fillers[1] + NEW))
        if left:
            yield from _factor(rules, first, second, before - 1, after)
        if right:
            yield from _factor(rules, first, second, before, after - 1)
    if not left + right:
        return
    framed = _framed(first, second, left + NEW + right)
    yield Move(moves.add, (*framed, *(NEW + filler for filler in fillers)))
    if first[0] == second[0]:
        alike = [r for r in rules if r.startswith(first[:before]) and r[before:].endswith(right)]
        if len(alike) > 2:
            yield Move(moves.add, (*framed, *(NEW + rule[before : len(rule) - after] for rule in alike)))
    if fillers[0]:
        yield Move(moves.abstract, (NEW, *reversed(fillers)))
    for one, other in (fillers, fillers[::-1]):
        if len(one) == 1 and not is_terminal(one):
            yield Move(moves.add, (*_framed(first, second, left + one + right), one + other))
    if len(middle := _longest_inner_match(*fillers)) > 1:
        lefts, _, rights = zip(*(filler.partition(middle) for filler in fillers))
        framed = _framed(first, second, left + NEW + middle + OTHER_NEW + right)
        yield Move(
            moves.add, (*framed, *(NEW + part for part in lefts), *(OTHER_NEW + part for part in rights))
        )


def _framed(first: str, second: str, body: str) -> list[str]:
    return sorted({first[0] + body, second[0] + body})


def _longest_inner_match(first: str, second: str) -> str:
    best, inner = "", second[1:-1]
    for begin in range(1, len(first)):
        while begin + len(best) + 1 < len(first) and first[begin : begin + len(best) + 1] in inner:
            best = first[begin : begin + len(best) + 1]
    return best


def recursions(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    """A body x u y beside a body u suggests that x or y can be added again and again."""
    for rule in focus:
        head, body = rule[0], rule[1:]
        for place, symbol in nonterminals_in(body):
            if symbol == head and place:
                yield Move(moves.add, (head + body[:place] + head, head + body[place:]))
        if len(body) > 1 and head not in body:
            yield Move(moves.add, (head + head + head,))


def shifts(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    """Symbols that stand at one end of all of a non-terminal's bodies, or beside all of its uses."""
    bodies = bodies_by_head(rules)
    for head in sorted(nonterminals_of(focus) - {START}):
        for at_start in (True, False):
            step = 1 if at_start else -1
            edges = [body[::step] for body in bodies[head] if body[::step][:1] != head]
            for size in _sizes(shared := common_prefix(edges).partition(head)[0]):
                yield Move(moves.pull, (head, shared[:size][::step], at_start))
            sides = [
                body[:place][::-1]
                for rule in rules
                for body in [rule[1:][::step]]
                for place, symbol in enumerate(body)
                if symbol == head and (place or rule[0] != head)
            ]
            for size in _sizes(shared := common_prefix(sides).partition(head)[0]):
                yield Move(moves.push, (head, shared[:size][::-step], at_start))
            for symbol, count in Counter(side[:1] for side in sides).most_common(1):
                if symbol and symbol != head and 1 < count < len(sides):
                    yield Move(moves.push, (head, symbol, at_start))


def _sizes(shared: str) -> range:
    return range(1, len(shared) + 1)


def slips(rules: Rules, wrong: int) -> list[str]:
    """Rules that `wrong` mistaken strings could have caused, the likeliest first.

    A slip of one token needs a very short rule or a near copy of another, and several strings may share it.
    Any other rule is suspect only if a single string needs it.
    """
    bodies, ranked = bodies_by_head(rules), []
    for rule, count in rules.items():
        if count < 2.5 + wrong / 6:
            others = (rule[0] + body for body in bodies[rule[0]] if rules[rule[0] + body] > count)
            copy = any(max(len(rule), len(other)) - sum(_shared_ends(rule, other)) <= 1 for other in others)
            patch = len(rule) <= 4 and (len(rule) <= 2 or not all(map(is_terminal, rule[1:])))
            if copy or patch or count < 1.5:
                ranked.append((not (copy or patch), round(count), -len(rule), rule))
    return [rule for *_, rule in sorted(ranked)]

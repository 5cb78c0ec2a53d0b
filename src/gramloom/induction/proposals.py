"""Which moves are worth scoring. Each function looks for one kind of pattern in the rules.

`focus` is the rules that have just changed: only moves that involve one of them are proposed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from os.path import commonprefix

from gramloom.induction import moves
from gramloom.induction.moves import NEW, OTHER_NEW, Move
from gramloom.induction.rules import START, Rules, bodies_by_head, is_terminal, nonterminals_in

_MOST_FACTORS = 400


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


def merges(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    touched = _touched(focus)
    for first, second in combinations(sorted(bodies_by_head(rules)), 2):
        if first in touched or second in touched:
            yield Move(moves.merge, (first, second))


def inclusions(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    """One non-terminal may derive another, or nothing."""
    heads, touched = list(bodies_by_head(rules)), _touched(focus)
    for head in heads:
        yield from (Move(moves.add, (head + o,)) for o in ["", *heads] if o != head and touched & {head, o})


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
        before = len(commonprefix([first[1:], second[1:]])) + 1
        after = len(commonprefix([first[: before - 1 : -1], second[: before - 1 : -1]]))
        if first[0] == second[0] or before + after > 3:
            frames.append((-before - after - 2 * (first[0] == second[0]), first, second, before, after))
    for _, first, second, before, after in sorted(frames)[:_MOST_FACTORS]:
        yield from _factor(rules, first, second, before, after)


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
    for head in sorted(_touched(focus) - {START}):
        for at_start in (True, False):
            step = 1 if at_start else -1
            edges = [body[::step] for body in bodies[head] if body[::step][:1] != head]
            for size in _sizes(shared := commonprefix(edges).partition(head)[0]):
                yield Move(moves.pull, (head, shared[:size][::step], at_start))
            sides = [
                body[:place][::-1]
                for rule in rules
                for body in [rule[1:][::step]]
                for place, symbol in enumerate(body)
                if symbol == head and (place or rule[0] != head)
            ]
            for size in _sizes(shared := commonprefix(sides).partition(head)[0]):
                yield Move(moves.push, (head, shared[:size][::-step], at_start))
            for symbol, count in Counter(side[:1] for side in sides).most_common(1):
                if symbol and symbol != head and 1 < count < len(sides):
                    yield Move(moves.push, (head, symbol, at_start), reparse=True)


def _sizes(shared: str) -> range:
    return range(1, len(shared) + 1)


def removals(rules: Rules, focus: Collection[str], ambiguous: bool) -> Iterator[Move]:
    """Rules and non-terminals that may not be worth their cost."""
    for rule in focus:
        if ambiguous or rules[rule] < 3.5:
            yield Move(moves.delete, (rule,), reparse=True)
    for head in sorted(_touched(focus) - {START}):
        yield Move(moves.dissolve, (head,), reparse=True)


def splits(
    rules: Rules, pairs: dict[tuple[str, int], Counter[str]], focus: Collection[str]
) -> Iterator[Move]:
    """Uses of a non-terminal that never take some of its rules. `pairs` has the rules taken at each use."""
    uses, touched = defaultdict(list), _touched(focus)
    for (rule, place), children in pairs.items():
        uses[rule[place]].append(((rule, place), children))
    for head, found in uses.items():
        if head not in touched:
            continue
        counts = {rule: count for rule, count in rules.items() if rule[0] == head}
        total = sum(counts.values())
        for (rule, place), children in found:
            if len(children) == 1:
                yield Move(
                    moves.replace, (rule, rule[:place] + next(iter(children))[1:] + rule[place + 1 :]), True
                )
            elif children.total() * (1 - sum(counts[child] for child in children) / total) > 3:
                yield Move(moves.split, (head, (rule, place)), reparse=True)
                yield Move(moves.unfold, (rule, place), reparse=True)
        for child, count in counts.items():
            without = [(use, children.total()) for use, children in found if child not in children]
            if sum(size for _, size in without) * count / total > 3:
                yield Move(moves.split, (head, *(use for use, _ in without)), reparse=True)
        if head == START:
            yield Move(moves.split, (head, *(use for use, _ in found)), reparse=True)


def _touched(focus: Collection[str]) -> set[str]:
    return {symbol for symbol in set("".join(focus)) if not is_terminal(symbol)}

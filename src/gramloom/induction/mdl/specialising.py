"""Moves that make a language smaller, proposed where the strings' trees leave a choice unused."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import TypeAlias

from gramloom.induction.mdl import moves
from gramloom.induction.mdl.moves import Move
from gramloom.induction.rules import START, Rules, nonterminals_of

# A use of a non-terminal is a rule and a place in it.
Use: TypeAlias = tuple[str, int]
Taken: TypeAlias = dict[Use, Counter[str]]

_COMMON, _FEW_CHOICES = 500, 7
_SURPRISE = 3.0  # a choice is suspect once it has failed to appear this many expected times


def deletions(rules: Rules, focus: Collection[str], ambiguity: float) -> Iterator[Move]:
    """A rule can only go if its strings have other parses, or were not worth their rule."""
    for rule in focus:
        if rules[rule] < 1.5 + 20 * ambiguity and (len(rules) < 50 or rules[rule] % 1 > 1e-6):
            yield Move(moves.delete, (rule,), reparse=True)


def associations(rules: Rules, focus: Collection[str]) -> Iterator[Move]:
    touched = nonterminals_of(focus)
    for rule in rules:
        if len(rule) > 2 and rule[0] == rule[1] == rule[-1] and rule[0] in touched:
            yield Move(moves.associate, (rule[0],), reparse=True)


def hoists(rules: Rules, taken: Taken, focus: Collection[str]) -> Iterator[Move]:
    """Rules that are taken in few places, and places that take few rules."""
    parents: dict[str, list[tuple[str, int, str, int]]] = defaultdict(list)
    touched, sizes = nonterminals_of(focus), Counter(rule[0] for rule in rules)
    for (rule, place), children in taken.items():
        found = [(rule, place, child, count) for child, count in children.items()]
        for edge in found:
            parents[edge[2]].append(edge)
        if rule[place] in touched and len(found) <= 2 and len(found) < sizes[rule[place]]:
            yield Move(moves.hoist, tuple(found))
    for child, edges in parents.items():
        if child[0] in touched and len(edges) <= 2 and round(rules[child]) == sum(edge[3] for edge in edges):
            yield Move(moves.hoist, tuple(edges))
    for head in sorted(touched - {START}):
        own = [child for child in parents if child[0] == head]
        uses = sum(rule[place] == head for rule, place in taken)
        if sum(len(parents[child]) for child in own) <= len(own) + uses + 2:
            yield Move(moves.dissolve, (head, *(edge for child in own for edge in parents[child])))


def splits(rules: Rules, taken: Taken, focus: Collection[str]) -> Iterator[Move]:
    """Uses of a non-terminal that never take some of its rules."""
    uses, touched = _uses_by_head(taken), nonterminals_of(focus)
    for head in sorted(touched & uses.keys()):
        counts = {rule: count for rule, count in rules.items() if rule[0] == head}
        total = sum(counts.values())
        for use in uses[head]:
            if taken[use].total() * (1 - sum(counts[child] for child in taken[use]) / total) > _SURPRISE:
                yield _split(head, [use], taken)
        for child, count in counts.items():
            without = [use for use in uses[head] if child not in taken[use]]
            if sum(taken[use].total() for use in without) * count / total > _SURPRISE:
                yield _split(head, without, taken)
        if head == START:
            yield _split(head, uses[head], taken)


def _split(head: str, uses: list[Use], taken: Taken) -> Move:
    children = sum((taken[use] for use in uses), Counter[str]())
    return Move(moves.split, (head, tuple(children.items()), *uses))


def layerings(rules: Rules, taken: Taken) -> Iterator[Move]:
    """What holds outside some brackets may not hold inside them."""
    yield Move(moves.layer, (START,), reparse=True)
    for head, uses in _uses_by_head(taken).items():
        enclosed = [(rule, place) for rule, place in uses if 1 < place < len(rule) - 1]
        groups = [
            [use for use in enclosed if use[0][0] == parent] for parent in sorted({r[0] for r, _ in enclosed})
        ]
        for group in (*groups, *([use] for use in enclosed), [use for use in uses if use[0][0] != head]):
            if group and (len(group) < len(uses) or head == START):
                yield Move(moves.layer, (head, *group), reparse=True)


def agreements(taken: Taken) -> Iterator[Move]:
    """In a common rule, the choice made at one place may limit another's, as a verb's number does its subject's."""
    for (rule, place), children in sorted(taken.items(), key=lambda item: -item[1].total()):
        if children.total() >= _COMMON and 1 < len(children) <= _FEW_CHOICES and rule not in children:
            edges = [(rule, place, child, count) for child, count in children.items()]
            for sibling in (at for at in range(1, len(rule)) if at != place and (rule, at) in taken):
                for first in range(len(edges)):
                    yield Move(moves.agree, (sibling, *edges[first:], *edges[:first]), reparse=True)


def _uses_by_head(taken: Taken) -> dict[str, list[Use]]:
    uses = defaultdict(list)
    for rule, place in taken:
        uses[rule[place]].append((rule, place))
    return uses

"""Edits of what may stand at each depth of a recursive format."""

from collections.abc import Iterator

from gramloom.induction.brackets import Brackets
from gramloom.induction.rules import START, Rules, fresh_nonterminals, nonterminals_in, nonterminals_of
from gramloom.induction.scannerless.incremental.conjecture import Conjecture


def deepened(rules: Rules, brackets: Brackets[str]) -> Iterator[Rules]:
    """`rules` with one non-terminal inside brackets giving way to another that derives it, the widest first.

    Small examples hold only small things in brackets, but a format seldom has such a rule.
    """
    outside = [START]
    for head in outside:
        for body in (rule[1:] for rule in rules if rule[0] == head):
            levels = brackets.levels(body)
            outside += dict.fromkeys(
                s for at, s in nonterminals_in(body) if levels[at] < 0 and s not in outside
            )
    # The conjecture has no empty rules, and another name for the start.
    conjecture = Conjecture.of(rules)
    inner = conjecture.bodies[START][0]
    below = {
        head: [START if s == inner else s for s in conjecture.below(inner if head == START else head)]
        for head in outside
    }
    for rule in rules:
        levels = brackets.levels(rule[1:])
        for at, symbol in nonterminals_in(rule[1:]):
            if symbol != rule[0] and (levels[at] >= 0 or rule[0] not in outside):
                for wider in sorted(
                    (h for h in outside if symbol in below[h][1:]), key=lambda h: -len(below[h])
                ):
                    edited = rule[: at + 1] + wider + rule[at + 2 :]
                    yield {edited if other == rule else other: count for other, count in rules.items()}


def own_starts(rules: Rules) -> Iterator[Rules]:
    """With the rules of the start, and of one part that it names, written out again for their uses further in."""
    for part in sorted(nonterminals_of(rule for rule in rules if rule[0] == START)):
        yield _copied(rules, {START, part})


def _copied(rules: Rules, parts: set[str]) -> Rules:
    copies = dict(zip(map(ord, sorted(parts)), fresh_nonterminals(rules)))
    inner = {rule.translate(copies): count for rule, count in rules.items()}
    top = {rule: count for rule, count in rules.items() if rule[0] in parts}

    def outermost(rule: str) -> str:
        kept = (parts - {START}) if rule[0] == START else {rule[0]} & {rule[1:2]}
        return rule[0] + "".join(s if s in kept else s.translate(copies) for s in rule[1:])

    return inner | {outermost(rule): count for rule, count in top.items()}

"""Small examples hold only small things in brackets. A recursive format seldom has such a rule."""

from collections.abc import Iterator

from gramloom.induction.brackets import Brackets
from gramloom.induction.rules import START, Rules, nonterminals_in
from gramloom.induction.teaching.draft import Draft


def deepened(rules: Rules, brackets: Brackets[str]) -> Iterator[Rules]:
    """`rules` with one non-terminal inside brackets giving way to another that derives it, the widest first."""
    outside = [START]
    for head in outside:
        for body in (rule[1:] for rule in rules if rule[0] == head):
            levels = brackets.levels(body)
            outside += dict.fromkeys(
                s for at, s in nonterminals_in(body) if levels[at] < 0 and s not in outside
            )
    # The draft has no empty rules, and another name for the start.
    draft = Draft.of(rules)
    inner = draft.bodies[START][0]
    below = {
        head: [START if s == inner else s for s in draft.below(inner if head == START else head)]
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

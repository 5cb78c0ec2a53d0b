"""Edits of a grammar. Each returns new rules, or None if it no longer applies.

Most only add rules: scoring then drops whatever the new rules imply, and hands on its counts.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from gramloom.induction.rules import START, Rules, fresh_nonterminals, summed

# Stand-ins, in the rules given to `add`, for non-terminals that do not exist yet.
NEW, OTHER_NEW = "\ufff0", "\ufff1"

_MOST_EXPANSIONS = 64


class Move(NamedTuple):
    edit: Callable[..., Rules | None]
    arguments: tuple
    reparse: bool = False  # whether the counts that `edit` leaves are too rough to score by

    def apply(self, rules: Rules) -> Rules | None:
        return self.edit(rules, *self.arguments)


def add(rules: Rules, *added: str) -> Rules | None:
    if any(NEW in rule for rule in added):
        names = dict(zip(map(ord, NEW + OTHER_NEW), fresh_nonterminals(rules)))
        added = tuple(rule.translate(names) for rule in added)
    fresh = {rule: 0.0 for rule in added if rule not in rules}
    return rules | fresh if fresh else None


def delete(rules: Rules, *deleted: str) -> Rules | None:
    kept = {rule: count for rule, count in rules.items() if rule not in deleted}
    return kept if len(kept) < len(rules) else None


def replace(rules: Rules, deleted: str, *added: str) -> Rules | None:
    return delete(add(rules, *added) or rules, deleted)


def merge(rules: Rules, kept: str, gone: str) -> Rules:
    return summed((rule.replace(gone, kept), count) for rule, count in rules.items())


def abstract(rules: Rules, head: str, *bodies: str) -> Rules:
    """Give `head` these bodies, and put it in their place wherever another rule holds one."""
    head = next(fresh_nonterminals(rules)) if head == NEW else head
    for body in bodies:
        edited: Rules = {head + body: 0.0}
        for rule, count in rules.items():
            if rule[0] != head or rule[1:] not in bodies:
                edited[head + body] += count * rule.count(body, 1)
                rule = rule[0] + rule[1:].replace(body, head)
            edited[rule] = edited.get(rule, 0.0) + count
        rules = edited
    return rules


def pull(rules: Rules, head: str, symbols: str, at_start: bool) -> Rules:
    """Move `symbols` from one end of `head`'s bodies out to its uses. Bodies without them are lost."""
    edited = []
    for rule, count in rules.items():
        body = rule[1:].replace(head, symbols + head if at_start else head + symbols)
        if rule[0] == head:
            if not (body.startswith(symbols) if at_start else body.endswith(symbols)):
                continue
            body = body.removeprefix(symbols) if at_start else body.removesuffix(symbols)
        edited.append((rule[0] + body, count))
    return summed(edited)


def push(rules: Rules, head: str, symbols: str, at_start: bool) -> Rules:
    """Move `symbols` from beside `head`'s uses into its bodies. Uses without them keep the old `head`."""
    new = next(fresh_nonterminals(rules))
    beside = symbols + head if at_start else head + symbols
    edited = [(rule[0] + rule[1:].replace(beside, new), count) for rule, count in rules.items()]
    for rule, count in rules.items():
        if rule[0] == head:
            body = symbols + rule[1:] if at_start else rule[1:] + symbols
            edited.append((new + body.replace(beside, new), count))
    return summed(edited)


def unfold(rules: Rules, rule: str, place: int) -> Rules | None:
    """Replace the non-terminal at `place` in `rule` by each of its bodies."""
    if rule not in rules:
        return None
    children = {child[1:]: count for child, count in rules.items() if child[0] == rule[place]}
    share = rules[rule] / (sum(children.values()) or 1)
    kept = [pair for pair in rules.items() if pair[0] != rule]
    return summed(
        [*kept, *((rule[:place] + body + rule[place + 1 :], share * n) for body, n in children.items())]
    )


def dissolve(rules: Rules, head: str) -> Rules | None:
    """Replace every use of a non-terminal that is not recursive by each of its bodies."""
    children = {rule[1:]: count for rule, count in rules.items() if rule[0] == head}
    users = {rule: count for rule, count in rules.items() if head in rule[1:]}
    size = sum(len(children) ** rule.count(head) for rule in users)
    if head == START or not 0 < size <= _MOST_EXPANSIONS or any(head in body for body in children):
        return None
    edited = [pair for pair in rules.items() if head not in pair[0]]
    for rule, count in users.items():
        first, *rests = rule.split(head)
        for bodies in product(children, repeat=len(rests)):
            spelled = first + "".join(body + rest for body, rest in zip(bodies, rests))
            edited.append((spelled, count / len(children) ** len(rests)))
    return summed(edited)


def split(rules: Rules, head: str, *uses: tuple[str, int]) -> Rules | None:
    """Give some uses of `head`, each a rule and a place in it, a copy of their own."""
    if any(rule not in rules for rule, _ in uses):
        return None
    new = next(fresh_nonterminals(rules))
    spelled = {rule: list(rule) for rule, _ in uses}
    for rule, place in uses:
        spelled[rule][place] = new
    edited = [("".join(spelled.get(rule, rule)), count) for rule, count in rules.items()]
    return summed([*edited, *((new + rule[1:], count) for rule, count in edited if rule[0] == head)])

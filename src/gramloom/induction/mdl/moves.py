"""Edits of a grammar. Each returns new rules, or None if it no longer applies.

Most only add rules: scoring then drops whatever the new rules imply, and hands on its counts.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import product
from math import prod
from typing import NamedTuple

from gramloom.induction.rules import START, Rules, bodies_by_head, fresh_nonterminals, nonterminals_of, summed

# Stand-ins, in the rules given to `add`, for non-terminals that do not exist yet.
NEW, OTHER_NEW = "\ufff0", "\ufff1"

_MOST_EXPANSIONS = 64


class Move(NamedTuple):
    edit: Callable[..., Rules | None]
    arguments: tuple
    reparse: bool = False  # whether the counts that `edit` leaves are too rough to score by

    def apply(self, rules: Rules) -> Rules | None:
        return self.edit(rules, *self.arguments)


def new_names(rules: Rules) -> dict[int, str]:
    """The table that translates the stand-ins."""
    return dict(zip(map(ord, NEW + OTHER_NEW), fresh_nonterminals(rules)))


def add(rules: Rules, *added: str) -> Rules | None:
    if any(NEW in rule for rule in added):
        names = new_names(rules)
        added = tuple(rule.translate(names) for rule in added)
    fresh = {rule: 0.0 for rule in added if rule not in rules}
    return rules | fresh if fresh else None


def delete(rules: Rules, *deleted: str) -> Rules | None:
    kept = {rule: count for rule, count in rules.items() if rule not in deleted}
    return kept if len(kept) < len(rules) else None


def merge(rules: Rules, kept: str, gone: str) -> Rules:
    return _rewritten(rules, gone, lambda rule: rule.replace(gone, kept))


def abstract(rules: Rules, head: str, *bodies: str) -> Rules:
    """Give `head` these bodies, and put it in their place wherever another rule holds one."""
    head = next(fresh_nonterminals(rules)) if head == NEW else head
    for body in bodies:
        holders = [rule for rule in rules if body in rule[1:] and (rule[0] != head or rule[1:] not in bodies)]
        rules = {head + body: 0.0} | rules
        for rule in holders:
            count, shorter = rules.pop(rule), rule[0] + rule[1:].replace(body, head)
            rules[head + body] += count * rule.count(body, 1)
            rules[shorter] = rules.get(shorter, 0.0) + count
    return rules


def _rewritten(rules: Rules, symbol: str, rewrite: Callable[[str], str]) -> Rules:
    """Rewrite only the rules that hold `symbol`, which in a large grammar are few."""
    edited = dict(rules)
    for rule, count in [(rewrite(rule), edited.pop(rule)) for rule in rules if symbol in rule]:
        edited[rule] = edited.get(rule, 0.0) + count
    return edited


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
    # The uses that move take each body as often as all uses do. A list's own recursion follows them.
    edge = slice(1, 2) if at_start else slice(-1, 0, -1)
    entered = sum(count for rule, count in rules.items() if rule[0] == head and rule[edge][:1] != head)
    share = min(
        1.0,
        sum(count * rule.count(beside, 1) for rule, count in rules.items() if head in rule) / (entered or 1),
    )
    edited = []
    for rule, count in rules.items():
        if rule[0] == head:
            body = symbols + rule[1:] if at_start else rule[1:] + symbols
            edited.append((new + body.replace(beside, new), count * share))
        edited.append(
            (rule[0] + rule[1:].replace(beside, new), count * (1 - share) if rule[0] == head else count)
        )
    return summed(edited)


def hoist(rules: Rules, *edges: tuple[str, int, str, int]) -> Rules | None:
    """Each edge is a rule, a place in it, the rule taken there and how often. Spell out the one in the other."""
    edited = dict(rules)
    for rule, place, child, count in edges:
        if rule not in rules or child not in rules:
            return None
        spelled = rule[:place] + child[1:] + rule[place + 1 :]
        edited[spelled] = edited.get(spelled, 0.0) + count
        edited[rule] -= count
        edited[child] -= count
    return {rule: count for rule, count in edited.items() if count > 1e-3}


def dissolve(rules: Rules, head: str, *edges: tuple[str, int, str, int]) -> Rules | None:
    """Replace every use of a non-terminal that is not recursive by each of its bodies. The edges give the counts."""
    children = {rule[1:]: count for rule, count in rules.items() if rule[0] == head}
    users = {rule: count for rule, count in rules.items() if head in rule[1:]}
    size = sum(len(children) ** rule.count(head) for rule in users)
    if head == START or not 0 < size <= _MOST_EXPANSIONS or any(head in body for body in children):
        return None
    edited = [pair for pair in rules.items() if head not in pair[0]]
    taken: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for rule, place, child, times in edges:
        taken[rule, place][child[1:]] = times
    for rule, count in users.items():
        first, *rests = rule.split(head)
        choices = [taken[rule, at] or Counter(list(children)) for at in range(len(rule)) if rule[at] == head]
        for bodies in product(children, repeat=len(rests)):
            spelled = first + "".join(body + rest for body, rest in zip(bodies, rests))
            edited.append(
                (spelled, count * prod(seen[body] / seen.total() for seen, body in zip(choices, bodies)))
            )
    return summed(edited)


def associate(rules: Rules, head: str) -> Rules:
    """Make `head`'s infix rules, such as A -> A x A, lean left. Its other rules go to a new operand."""
    new = next(fresh_nonterminals(rules))
    edited = {head + new: 1.0}
    for rule, count in rules.items():
        if rule[0] == head:
            rule = rule[:-1] + new if len(rule) > 2 and rule[1] == rule[-1] == head else new + rule[1:]
        edited[rule] = count
    return edited


def split(
    rules: Rules, head: str, taken: tuple[tuple[str, int], ...], *uses: tuple[str, int]
) -> Rules | None:
    """Give some uses of `head`, each a rule and a place in it, a copy of their own.

    `taken` says how often those uses take each rule, so that the counts can be shared out.
    """
    new = next(fresh_nonterminals(rules))
    if (edited := _redirect(rules, uses, new)) is None:
        return None
    scale, shares = sum(rules[rule] for rule, _ in uses) / (sum(n for _, n in taken) or 1), dict(taken)
    for old, rule in zip(rules, list(edited)):
        if rule[0] == head:
            edited[new + rule[1:]] = moved = min(rules[old], scale * shares.get(old, 0))
            edited[rule] -= moved
    return edited


def layer(rules: Rules, head: str, *uses: tuple[str, int]) -> Rules | None:
    """Like `split`, but the copy goes on down to the next enclosed use. With no uses, it is the root's."""
    bodies = bodies_by_head(rules)
    leaves = {symbol for symbol in bodies if not any(nonterminals_of(bodies[symbol]))}

    def copied(body: str, place: int) -> bool:
        """A symbol is enclosed if something other than a whole operand stands on either side of it."""
        return body[place] in leaves or (body[place] in bodies and place in (0, len(body) - 1))

    region = [head] * (head in bodies)
    for symbol in region:
        found = (body[at] for body in bodies[symbol] for at in range(len(body)) if copied(body, at))
        region += [other for other in dict.fromkeys(found) if other not in region]
    names = dict(zip(region, fresh_nonterminals(rules)))
    if not names or (edited := _redirect(rules, uses, names[head])) is None:
        return None
    for symbol in region:
        for body in bodies[symbol]:
            spelled = "".join(names[body[at]] if copied(body, at) else body[at] for at in range(len(body)))
            edited[names[symbol] + spelled] = rules[symbol + body]
    swap = {} if uses else {ord(START): names[head], ord(names[head]): START}
    return {rule.translate(swap): count for rule, count in edited.items()}


def agree(rules: Rules, sibling: int, *edges: tuple[str, int, str, int]) -> Rules | None:
    """`hoist` the edges of one use, and give the first of them its own `layer` of the non-terminal at `sibling`."""
    rule, place, child, _ = edges[0]
    spelled = rule[:place] + child[1:] + rule[place + 1 :]
    hoisted = hoist(rules, *edges)
    return hoisted and layer(
        hoisted, rule[sibling], (spelled, sibling + (len(child) - 2) * (sibling > place))
    )


def _redirect(rules: Rules, uses: Iterable[tuple[str, int]], new: str) -> Rules | None:
    spelled = {rule: list(rule) for rule, _ in uses}
    for rule, place in uses:
        spelled[rule][place] = new
    if not spelled.keys() <= rules.keys():
        return None
    return {"".join(spelled[rule]) if rule in spelled else rule: count for rule, count in rules.items()}

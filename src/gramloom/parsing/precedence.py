"""Operator precedence as ANTLR has it: of a rule's alternatives, the earlier bind more tightly.

Every grouping of a run of operators uses the same rules, so all are equally probable. The parser finds one, and the
shunting-yard algorithm then regroups it.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from gramloom.grammar.model import Grammar, NonTerminal, Rule
from gramloom.grammar.plain import PlainGrammar


@dataclass(frozen=True, slots=True)
class Operator(Rule):
    """An alternative that begins or ends with its own head. With `right`, a run of it groups to the right."""

    right: bool = False


def with_precedence(rules: Iterable[Rule], head: str, right: Collection[int] = ()) -> list[Rule]:
    """`rules`, with the operators of `head` marked. `right` counts its alternatives from 1."""
    marked, number = [], 0
    for rule in rules:
        number += rule.head == head
        if rule.head == head and len(rule.body) > 1 and NonTerminal(head) in (rule.body[0], rule.body[-1]):
            rule = Operator(rule.head, rule.body, rule.weight, rule.line, number in right)
        marked.append(rule)
    return marked


class _Node(NamedTuple):
    rule: int
    children: list["_Node"]


class _Shape(NamedTuple):
    """Whether an operator has an operand before it and after it, and whether it groups to the right."""

    before: bool
    after: bool
    right: bool


class Precedence:
    def __init__(self, grammar: Grammar, plain: PlainGrammar) -> None:
        self._counts = [sum(symbol >= 0 for symbol in shape) for shape in plain.shapes]
        self.operators = {
            number: _Shape(
                lowered.body[:1] == (lowered.head,), lowered.body[-1:] == (lowered.head,), rule.right
            )
            for number, (rule, lowered) in enumerate(zip(chain(*grammar.alternatives.values()), plain.rules))
            if isinstance(rule, Operator) and len(lowered.body) > 1
        }

    def regrouped(self, derivation: list[int]) -> list[int]:
        """The leftmost derivation of the same text that respects precedence."""
        nodes: list[_Node] = []
        for rule in reversed(derivation):
            nodes.append(_Node(rule, [nodes.pop() for _ in range(self._counts[rule])]))
        rules, pending = [], [(nodes[0], False)]
        while pending:
            node, is_grouped = pending.pop()
            if node.rule in self.operators and not is_grouped:
                node = self._grouped(node)
            rules.append(node.rule)
            before, after, _ = self.operators.get(node.rule, (False, False, False))
            last = len(node.children) - 1
            for at in range(last, -1, -1):
                pending.append((node.children[at], (before and at == 0) or (after and at == last)))
        return rules

    def _grouped(self, top: _Node) -> _Node:
        """`operand` is the last one read, and `waiting` has the operators that lack their last operand."""
        operand, waiting = top, list[_Node]()

        def complete() -> _Node:
            waiting[-1].children[-1] = operand
            return waiting.pop()

        for node in self._in_order(top):
            before, after, right = self.operators.get(node.rule, (False, False, False))
            if before:
                while waiting and waiting[-1].rule < node.rule + (not right):
                    operand = complete()
                node.children[0] = operand
            if after:
                waiting.append(node)
            else:
                operand = node
        while waiting:
            operand = complete()
        return operand

    def _in_order(self, top: _Node) -> Iterator[_Node]:
        """A run of operators and their operands, as they stand in the text."""
        pending = [(top, False)]
        while pending:
            node, is_open = pending.pop()
            if is_open or node.rule not in self.operators:
                yield node
                continue
            before, after, _ = self.operators[node.rule]
            pending += [(node.children[-1], False)] if after else []
            pending.append((node, True))
            pending += [(node.children[0], False)] if before else []

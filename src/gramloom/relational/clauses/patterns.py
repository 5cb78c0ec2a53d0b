"""Conditions on an example's objects."""

from typing import Literal, NamedTuple

NONE = -1


class Test(NamedTuple):
    """Compares an object's attribute with `value` or, if there is one, with its attribute `other`."""

    attribute: int
    operator: str
    value: float = 0
    other: int = NONE


class Step(NamedTuple):
    """A move from an object of kind `source` to one of kind `target`.

    It follows any of `links` forwards (1), backwards (-1) or either way (0); with no link, it reaches any other
    object of the example. With an `attribute`, the target's value must compare so with the source's. With
    `among`, the target must have one of these flags.
    """

    source: int
    target: int
    links: tuple[int, ...] = ()
    direction: int = 0
    attribute: int = NONE
    operator: str = ""
    among: tuple[int, ...] = ()

    def reversed(self) -> "Step":
        sign = {">": "<", "<": ">", "+1": "-1", "-1": "+1"}.get(self.operator, self.operator)
        return Step(self.target, self.source, self.links, -self.direction, self.attribute, sign, self.among)


class Node(NamedTuple):
    """One variable of a pattern: an object that `step` reaches from an earlier node, and that passes `tests`."""

    parent: int
    step: Step
    tests: tuple[Test, ...] = ()


# The body of a clause whose variables form a tree. Node 0 is the example itself.
Pattern = tuple[Node, ...]
ANYTHING: Pattern = (Node(NONE, Step(0, 0)),)


class Summary(NamedTuple):
    """A number for each example, from its objects of one kind that pass `tests`.

    With a `step`, they must also have `degree` or more neighbours that pass `beyond`.
    """

    function: Literal["count", "min", "max", "sum", "mean"]
    kind: int
    tests: tuple[Test, ...] = ()
    attribute: int = NONE
    step: Step | None = None
    beyond: tuple[Test, ...] = ()
    degree: int = 1


def refined(pattern: Pattern, at: int, step: Step | None, test: Test | None) -> Pattern:
    """With `test` on node `at` or, after a step, on a new node."""
    tests = () if test is None else (test,)
    if step is not None:
        return (*pattern, Node(at, step, tests))
    return with_tests(pattern, at, pattern[at].tests + tests)


def with_tests(pattern: Pattern, at: int, tests: tuple[Test, ...]) -> Pattern:
    return (
        *pattern[:at],
        Node(pattern[at].parent, pattern[at].step, tuple(sorted(tests))),
        *pattern[at + 1 :],
    )


def rerooted(pattern: Pattern, top: int) -> Pattern:
    """The same condition, with node `top` first among the nodes that are joined to it by links or pairs."""
    ways: dict[int, list[tuple[int, Step]]] = {n: [] for n in range(len(pattern))}
    for n, (parent, step, _) in enumerate(pattern):
        if parent > 0:
            ways[parent].append((n, step))
            ways[n].append((parent, step.reversed()))
    places, nodes = {0: 0}, [pattern[0]]
    for first in [top, *(n for n, node in enumerate(pattern) if node.parent == 0)]:
        pending = [] if first in places else [(first, 0, Step(0, pattern[first].step.target))]
        for n, parent, step in pending:
            places[n] = len(nodes)
            nodes.append(Node(places[parent], step, pattern[n].tests))
            pending += [(other, n, onward) for other, onward in ways[n] if other not in places]
    return tuple(nodes)

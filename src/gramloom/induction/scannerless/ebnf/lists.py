"""Edits of a grammar's lists that the score gets wrong, since it knows no lists."""

from collections.abc import Callable, Iterator

from gramloom.grammar.model import Body, Group, Literal, Repeat, Symbol, sequence
from gramloom.induction.output.algebra import Definitions, spread

# The bodies that may replace one of the rules' bodies, given the place of a list or an option in it.
Edit = Callable[[Body, int, Repeat], Iterator[Body]]


def evened(body: Body, at: int, items: Repeat) -> Iterator[Body]:
    """Items like the one beside the list. Small examples suggest many uneven lists, and real formats have few."""
    item = spread(items.item)
    for place, beside in [] if items.most else [(len(item) - 1, at - 1), (0, at + 1)]:
        if 0 <= beside < len(body) and not isinstance(body[beside], Literal) and body[beside] != item[place]:
            yield _with(body, at, Repeat(sequence(_with(item, place, body[beside])), items.least))
            if any(isinstance(part, Literal) for part in item):
                yield _with(body, beside, item[place])


def filled(body: Body, at: int, items: Repeat) -> Iterator[Body]:
    """At least one item."""
    if not (items.least or items.most):
        yield _with(body, at, Repeat(items.item, 1))


def edited(rules: Definitions, edit: Edit) -> Iterator[Definitions]:
    """`rules` with one edit of one list."""
    for name, bodies in rules.items():
        for number, body in enumerate(bodies):
            yield from (rules | {name: list(_with(tuple(bodies), number, new))} for new in _edits(body, edit))


def _edits(body: Body, edit: Edit) -> Iterator[Body]:
    for at, symbol in enumerate(body):
        inner: list[Symbol] = []
        if isinstance(symbol, Repeat):
            inner += (
                Repeat(sequence(new), symbol.least, symbol.most) for new in _edits(spread(symbol.item), edit)
            )
            yield from edit(body, at, symbol)
        elif isinstance(symbol, Group):
            options = symbol.options
            inner += (
                Group(_with(options, n, new)) for n, old in enumerate(options) for new in _edits(old, edit)
            )
        yield from (_with(body, at, new) for new in inner)


def _with(parts: tuple, at: int, part: object) -> tuple:
    return (*parts[:at], part, *parts[at + 1 :])

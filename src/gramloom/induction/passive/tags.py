"""Closing tags that repeat their opening tags, as far as a context-free grammar can say so."""

from collections import Counter
from collections.abc import Sequence

from gramloom.grammar.model import Body, Literal, NonTerminal
from gramloom.induction.output.algebra import Definitions, substitute
from gramloom.induction.passive.token_trees import ELEMENT, NAME, Node, enclosed, groups_in, symbol
from gramloom.induction.passive.vocabulary import is_plain

_MOST_NAMES = 40  # each is an alternative that people read


def common_tags(trees: Sequence[Node]) -> list[str]:
    names = Counter(group.text for group in groups_in(trees) if group.key == ELEMENT)
    return [name for name, _ in names.most_common(_MOST_NAMES) if is_plain(name)]


def with_matching_tags(rules: Definitions, tags: Sequence[str]) -> Definitions:
    """An element gets an alternative for each of `tags`. These are reserved, so its old one takes only other names."""
    if not tags:
        return rules
    added: Definitions = {"name": [(symbol(NAME),), *((Literal(tag),) for tag in tags)]}

    def widened(body: Body) -> Body:
        return substitute(body, "NAME", (NonTerminal("name"),))

    def options(head: str, body: Body) -> list[Body]:
        if body != enclosed(ELEMENT, body[2:-3]):
            return [widened(body)]
        added[inside := f"{head}_inside"] = [widened(body[2:-3])]
        general = enclosed(ELEMENT, (NonTerminal(inside),))
        return [*(substitute(general, "NAME", (Literal(tag),)) for tag in tags), general]

    return {head: [each for body in rules[head] for each in options(head, body)] for head in rules} | added

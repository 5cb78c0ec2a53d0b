"""A short notation for the grammars that are made in code."""

import re
from collections.abc import Iterable, Mapping

from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule


def shaped(shapes: Mapping[str, str], leaves: Mapping[str, Iterable[str]]) -> Grammar:
    """`shapes` has alternatives between bars, with non-terminals in angle brackets and perhaps a weight after @.

    `leaves` are plain texts, or map them to weights.
    """
    rules = []
    for head, alternatives in shapes.items():
        for alternative in alternatives.split(" | "):
            shape, _, weight = alternative.partition(" @")
            parts = enumerate(re.split(r"<(\w+)>", shape))
            body = tuple(NonTerminal(part) if at % 2 else Literal(part) for at, part in parts if part)
            rules.append(Rule(head, body, float(weight or 1)))
    for head, texts in leaves.items():
        weights = texts if isinstance(texts, Mapping) else dict.fromkeys(texts, 1.0)
        rules += [Rule(head, (Literal(text),), weight) for text, weight in weights.items()]
    return Grammar(tuple(rules))

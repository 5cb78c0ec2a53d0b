"""Conditions that compare two of an example's values by a relation of the data, found by relational pathfinding.

One is `does(A, B, X), beats(X, Y), does(A, _, Y)`. Its two branches meet, so it is no tree and the clause search
cannot grow it. Each such join becomes a flag of the example. Labels play no part.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from gramloom.relational.data.dataset import Dataset
from gramloom.relational.data.vocabulary import Join, Vocabulary

ANY = -1  # in place of a variable. The target's arguments are the first variables


def candidate_joins(vocabulary: Vocabulary) -> Iterator[Join]:
    """For each relation between two values: a fact of the example that has the first, and one that has the second."""
    first = len(vocabulary.head.arguments)
    for signature, shape in vocabulary.shapes.items():
        if shape.layout == "lookup" and len(shape.arguments) == 2:
            left, right = (
                list(_holders(vocabulary, each.type, first + n)) for n, each in enumerate(shape.arguments)
            )
            for before, after in product(left, right):
                yield before, (signature, (first, first + 1)), after


def _holders(
    vocabulary: Vocabulary, kind: str | None, variable: int
) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The literals that have a value of this type as `variable`, and one or more of the target's arguments."""
    heads = [argument.type for argument in vocabulary.head.arguments]
    for signature, shape in vocabulary.shapes.items():
        for at in shape.positions("number", "category"):
            if shape.arguments[at].type == kind and shape.layout != "lookup":
                choices = [
                    [*(n for n, own in enumerate(heads) if own == each.type), ANY] for each in shape.arguments
                ]
                choices[at] = [variable]
                for terms in product(*choices):
                    if any(0 <= term < len(heads) for term in terms):
                        yield signature, terms


def holds(join: Join, data: Dataset) -> np.ndarray:
    """For each example."""
    (before, (signature, _), after), width = join, len(data.head.arguments)
    if any(name not in data.relations for name, _ in join):
        return np.zeros(len(data), bool)

    def values(name: str, terms: tuple[int, ...]) -> list[set]:
        """Those that the literal gives each example."""
        bound, found = [(at, term) for at, term in enumerate(terms) if 0 <= term < width], defaultdict(set)
        position = terms.index(max(terms))
        for row in data.relations[name].rows:
            found[tuple(row[at] for at, _ in bound)].add(row[position])
        return [found[tuple(row[term] for _, term in bound)] for row in data.head.rows]

    related = defaultdict(set)
    for first, second in data.relations[signature].rows:
        related[first].add(second)
    reached = (set().union(*(related[value] for value in firsts)) for firsts in values(*before))
    return np.array([not own.isdisjoint(seconds) for own, seconds in zip(reached, values(*after))], bool)

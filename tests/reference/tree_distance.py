"""Tree edit distance by its recursive definition. A tree is its label and a tuple of trees."""

from functools import cache


def nested(derivation, arities):
    rules = iter(derivation)

    def tree():
        rule = next(rules)
        return rule, tuple(tree() for _ in range(arities[rule]))

    return tree()


@cache
def forest_distance(one, other):
    choices = []
    if one:
        choices.append(1 + forest_distance(one[:-1] + one[-1][1], other))
    if other:
        choices.append(1 + forest_distance(one, other[:-1] + other[-1][1]))
    if one and other:
        (label, children), (other_label, other_children) = one[-1], other[-1]
        rest = forest_distance(one[:-1], other[:-1])
        choices.append((label != other_label) + forest_distance(children, other_children) + rest)
    return min(choices, default=0)

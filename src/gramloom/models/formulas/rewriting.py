"""Rewrites a formula into a smaller one of the same value, by moving factors into and out of brackets."""

from collections.abc import Iterator
from itertools import combinations

from gramloom.models.formulas.algebra import Call, Sum, add, call, constant, factor, multiply, power, written
from gramloom.models.formulas.expression import parse


def expanded(formula: Sum) -> Sum:
    """With the brackets of the outermost terms multiplied out."""
    terms = []
    for weight, product in formula.terms:
        parts = [constant(weight)]
        for base, exponent in product:
            if isinstance(base, Sum) and exponent == 1:
                parts = [multiply([part, Sum((term,))]) for part in parts for term in expanded(base).terms]
            else:
                parts = [multiply([part, factor(base, exponent)]) for part in parts]
        terms += parts
    return add(terms)


def shrunk(formula: Sum) -> Sum:
    """Greedily. A root may lose a sign on the way, so callers score the result."""
    while (best := min(_rewritings(formula), key=_size, default=None)) and _size(best) < _size(formula):
        formula = best
    return formula


def _size(formula: Sum) -> int:
    return parse(written(formula)).size


def _rewritings(formula: Sum) -> Iterator[Sum]:
    for at, (weight, product) in enumerate(formula.terms):
        others = Sum(formula.terms[:at] + formula.terms[at + 1 :])
        for term in _rewritten_products(Sum(((weight, product),))):
            yield add([others, term])
    # a * b + a * c is a * (b + c).
    for shared in dict.fromkeys(each for _, product in formula.terms for each in product):
        having = [term for term in formula.terms if shared in term[1]]
        if len(having) > 1:
            rest = Sum(tuple(term for term in formula.terms if term not in having))
            yield add(
                [
                    rest,
                    multiply(
                        [factor(*shared), _each_times(Sum(tuple(having)), factor(shared[0], -shared[1]))]
                    ),
                ]
            )


def _rewritten_products(term: Sum) -> Iterator[Sum]:
    ((weight, product),) = term.terms

    def replaced(old: list[int], *new: Sum) -> Sum:
        return multiply(
            [constant(weight), *(factor(*each) for at, each in enumerate(product) if at not in old), *new]
        )

    for at, (base, exponent) in enumerate(product):
        if isinstance(base, Sum):  # c * (a / c - b) is a - b * c
            for inner, own in dict.fromkeys(each for _, factors in base.terms for each in factors):
                yield replaced(
                    [at],
                    power(_each_times(base, factor(inner, -own)), exponent),
                    factor(inner, own * exponent),
                )
            yield from (replaced([at], power(other, exponent)) for other in _rewritings(base))
        elif isinstance(base, Call) and len(base.arguments) == 1:
            for other in (expanded(base.arguments[0]), *_rewritings(base.arguments[0])):
                yield replaced([at], power(call(base.name, other), exponent))
    for (one, (first, exponent)), (two, (second, other_exponent)) in combinations(enumerate(product), 2):
        if isinstance(first, Sum) and isinstance(second, Sum) and exponent == other_exponent:
            # The product is (a - b) * (a + b).
            yield replaced([one, two], power(expanded(multiply([first, second])), exponent))


def _each_times(formula: Sum, multiplier: Sum) -> Sum:
    return add(multiply([Sum((term,)), multiplier]) for term in formula.terms)

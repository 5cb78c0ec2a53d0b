"""Formulas in a normal form, as sums of weighted products of powers, so that like terms and factors merge.

The rules ignore the protection of partial operations, so a formula's value can change where a divisor is 0 or a
root's argument negative. Callers score what comes out.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from gramloom import functions
from gramloom.models.formulas.expression import COLUMN, CONSTANT, Term, excerpt, parse
from gramloom.models.vm.tokens import rounded

Role = Literal["weight", "inner", "phase", "exponent"]


class Sum(NamedTuple):
    """The constant term, if there is one, has the empty product and comes last."""

    terms: tuple[tuple[float, "Product"], ...]


class Call(NamedTuple):
    name: str
    arguments: tuple[Sum, ...]


# A text stands for a column, or for a part with nothing to fit, such as a comparison.
Atom: TypeAlias = str | Call | Sum
Product: TypeAlias = tuple[tuple[Atom, float], ...]  # each factor's base and exponent

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(functions, name)
        for name in functions.__all__
        if name not in ("fill", "missing", "where", "highest")
    },
    "abs": np.abs,
}
_LOGARITHMS, _WAVES = ("safe_log", "rlog"), ("sin", "cos")
_ODD, _EVEN = ("sin", "tan", "tanh", "arcsin", "arctan"), ("cos", "abs", "rlog")


def constant(value: float) -> Sum:
    return Sum(((value, ()),) if value else ())


def factor(base: Atom, exponent: float = 1.0) -> Sum:
    return _of_product(1.0, [(base, exponent)])


def add(parts: Iterable[Sum]) -> Sum:
    weights: dict[Product, float] = {}
    for part in parts:
        for weight, product in part.terms:
            weights[product] = weights.get(product, 0.0) + weight
    order = sorted(weights, key=lambda product: (not product, _shape(product)))
    return Sum(tuple((weights[product], product) for product in order if weights[product]))


def scaled(part: Sum, scale: float) -> Sum:
    return Sum(tuple((scale * weight, product) for weight, product in part.terms if scale))


def multiply(parts: Iterable[Sum]) -> Sum:
    weight, exponents = 1.0, dict[Atom, float]()
    for scale, product in map(_as_product, parts):
        weight *= scale
        for base, exponent in product:
            exponents[base] = exponents.get(base, 0.0) + exponent
    return _of_product(weight, exponents.items())


def power(part: Sum, exponent: float) -> Sum:
    """A fractional power is that of the absolute value."""
    weight, product = _as_product(part)
    with np.errstate(all="ignore"):
        return _of_product(
            float(_raised(np.float64(weight), exponent)), ((base, own * exponent) for base, own in product)
        )


def call(name: str, *arguments: Sum) -> Sum:
    first = arguments[0]
    if not any(product for argument in arguments for _, product in argument.terms):
        return constant(float(_FUNCTIONS[name](*map(_constant_term, arguments))))
    if name == "exp":
        return _exponential(first)
    if name in _WAVES and (quarters := _constant_term(first) / (math.pi / 2)) and quarters.is_integer():
        turns = (int(quarters) + (name == "cos")) % 4
        return scaled(call(_WAVES[turns % 2], Sum(first.terms[:-1])), 1 if turns < 2 else -1)
    if name in _ODD + _EVEN and first.terms[0][0] < 0:
        return scaled(call(name, scaled(first, -1)), -1 if name in _ODD else 1)
    if name in _LOGARITHMS and len(first.terms) == 1 and (scale := abs(first.terms[0][0])) != 1:
        return add([call(name, scaled(first, 1 / scale)), constant(math.log(scale))])
    return _of_product(1.0, [(Call(name, arguments), 1.0)])


def read(text: str) -> Sum:
    """The normal form of a finished formula."""

    def meaning(term: Term, *parts: Sum) -> Sum:
        name = term.name
        if name == CONSTANT and not isinstance(term.value, str):
            return constant(float(term.value))
        if name in ("+", "-"):
            return add([parts[0], scaled(parts[1], -1 if name == "-" else 1)])
        if name in ("*", "pdiv"):
            return multiply([parts[0], power(parts[1], -1 if name == "pdiv" else 1)])
        if name == "negative":
            return scaled(parts[0], -1)
        if name in ("psqrt", "pinv"):
            return power(parts[0], 0.5 if name == "psqrt" else -1)
        if name in ("**", "power", "ppow") and not any(product for _, product in parts[1].terms):
            return power(parts[0], _constant_term(parts[1]))
        if name in _FUNCTIONS:
            return call(name, *parts)
        own = excerpt(text, term)
        return _of_product(1.0, [(own if name in (COLUMN, "fill", "missing") else f"({own})", 1.0)])

    return parse(text).fold(meaning)


def written(formula: Sum, digits: int = 17) -> str:
    """The formula in Python, over `gramloom.functions`."""
    terms, text = formula.terms, ""
    if terms and terms[0][0] < 0:
        terms = tuple(sorted(terms, key=lambda term: term[0] < 0))
    for weight, product in terms:
        term = _written_product(abs(weight), product, digits)
        # On arrays of truth values, + is `or` and - is an error, so a sum must not start with two of them.
        if not text and _is_truth(weight, product) and (weight < 0 or _is_truth(*terms[1 % len(terms)])):
            term = f"1 * {term}"
        text += f" {'-' if weight < 0 else '+'} {term}" if text else term if weight > 0 else f"-{term}"
    return text or "0"


def numbers(formula: Sum, role: Role = "weight", wave: bool = False) -> Iterator[tuple[float, Role]]:
    """The formula's constants, in the order in which `with_numbers` and `values` take them."""
    for weight, product in formula.terms:
        yield weight, "phase" if wave and not product else role
        for base, exponent in product:
            yield exponent, "exponent"
            for part in _parts(base):
                yield from numbers(part, "inner", isinstance(base, Call) and base.name in _WAVES)


def is_finite(formula: Sum) -> bool:
    return all(math.isfinite(value) for value, _ in numbers(formula))


def with_numbers(formula: Sum, new: Iterator[float]) -> Sum:
    """With other constants, and in normal form again: a term of weight 0 is gone."""
    terms = []
    for _, product in formula.terms:
        factors = [constant(next(new))]
        for base, _ in product:
            exponent, parts = next(new), [with_numbers(part, new) for part in _parts(base)]
            if isinstance(base, str):
                factors.append(factor(base, exponent))
            else:
                factors.append(
                    power(call(base.name, *parts) if isinstance(base, Call) else parts[0], exponent)
                )
        terms.append(multiply(factors))
    return add(terms)


def values(formula: Sum, leaf: Callable[[str], np.ndarray], new: Iterator[Any] | None = None) -> Any:
    """The value on each row. A constant in `new` may be a column of several, which gives a row of values for each."""
    new, total = new or (value for value, _ in numbers(formula)), 0.0
    for _, product in formula.terms:
        weight, term = next(new), 1.0
        for base, _ in product:
            exponent, parts = next(new), [values(part, leaf, new) for part in _parts(base)]
            if isinstance(base, Call):
                term = term * _raised(_FUNCTIONS[base.name](*parts), exponent)
            else:
                term = term * _raised(leaf(base) if isinstance(base, str) else parts[0], exponent)
        total = total + weight * term
    return total


def singularities(formula: Sum) -> Iterator[Sum]:
    """The parts at whose zeros the formula, or a part of it, is infinite."""
    for _, product in formula.terms:
        for base, exponent in product:
            if exponent < 0:
                yield factor(base)
            if isinstance(base, Call) and base.name in (*_LOGARITHMS, "tan"):
                yield call("cos", *base.arguments) if base.name == "tan" else base.arguments[0]
            for part in _parts(base):
                yield from singularities(part)


def _parts(base: Atom) -> tuple[Sum, ...]:
    return () if isinstance(base, str) else base.arguments if isinstance(base, Call) else (base,)


def _constant_term(part: Sum) -> float:
    return part.terms[-1][0] if part.terms and not part.terms[-1][1] else 0.0


def _raised(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, np.ndarray) or exponent % 1:
        return np.abs(base) ** exponent
    if exponent < 0:
        return 1 / _raised(base, -exponent)
    if 2 < exponent <= 8:  # NumPy is slow at any whole power but the square
        return base * _raised(base, exponent - 1)
    return base if exponent == 1 else base**exponent


def _as_product(part: Sum) -> tuple[float, Product]:
    """A sum of several terms is one factor. One of its weights is made 1, since the outer weight can stand for it."""
    if len(part.terms) < 2:
        return part.terms[0] if part.terms else (0.0, ())
    sizes = [abs(weight) for weight, _ in part.terms]
    lead = 1.0 if 1.0 in sizes else sizes[0]
    return lead, ((Sum(tuple((weight / lead, product) for weight, product in part.terms)), 1.0),)


def _of_product(weight: float, factors: Iterable[tuple[Atom, float]]) -> Sum:
    kept, growth = [], []
    for base, exponent in factors:
        if isinstance(base, Call) and base.name == "exp":
            growth.append(scaled(base.arguments[0], exponent))
        elif exponent:
            kept.append((base, float(exponent)))
    if (argument := add(growth)).terms:
        kept.append((Call("exp", (argument,)), 1.0))
    if len(kept) == 1 and isinstance(kept[0][0], Sum) and kept[0][1] == 1:
        return scaled(kept[0][0], weight)
    return Sum(((weight, tuple(sorted(kept, key=lambda each: _shape((each,))))),) if weight else ())


def _exponential(argument: Sum) -> Sum:
    """exp(2 * log(a) + b + 3) is exp(3) * a ** 2 * exp(b)."""
    factors, rest = [constant(float(functions.exp(_constant_term(argument))))], []
    for weight, product in argument.terms:
        match product:
            case [(Call(name, (inner,)), 1)] if name in _LOGARITHMS:
                factors.append(power(inner, weight))
            case [_, *_]:
                rest.append((weight, product))
    return multiply([*factors, _of_product(1.0, [(Call("exp", (Sum(tuple(rest)),)), 1.0)])])


def _shape(product: Product) -> list[Any]:
    """An order that no weight affects: columns, then brackets, then calls."""
    return [
        (0, base, [], -exponent)
        if isinstance(base, str)
        else (
            1 + isinstance(base, Call),
            getattr(base, "name", ""),
            [_shape(each) for part in _parts(base) for _, each in part.terms],
            -exponent,
        )
        for base, exponent in product
    ]


def _is_truth(weight: float, product: Product) -> bool:
    """Whether the term is written as nothing but comparisons."""
    return (
        abs(weight) == 1
        and bool(product)
        and all(isinstance(base, str) and base[0] == "(" for base, _ in product)
    )


def _written_product(weight: float, product: Product, digits: int) -> str:
    roots = tuple((base, 2 * exponent) for base, exponent in product if abs(exponent) == 0.5)
    if len(roots) > 1:  # they share one root
        side = 1 if any(exponent > 0 for _, exponent in roots) else -1
        shared = Sum(((1.0, tuple((base, side * exponent) for base, exponent in roots)),))
        product = (*(each for each in product if abs(each[1]) != 0.5), (shared, side / 2))
    above = [_written_power(base, exponent, digits) for base, exponent in product if exponent > 0]
    below = [_written_power(base, -exponent, digits) for base, exponent in product if exponent < 0]
    if weight != 1 or not above:
        above.insert(0, _written_number(weight, digits))
    if not below:
        return " * ".join(above)
    sides = (
        side[0][1:-1] if len(side) == 1 and side[0][0] + side[0][-1] == "()" else " * ".join(side)
        for side in (above, below)
    )
    return "pdiv({}, {})".format(*sides)


def _written_power(base: Atom, exponent: float, digits: int) -> str:
    if isinstance(base, Call):
        text = f"{base.name}({', '.join(written(each, digits) for each in base.arguments)})"
    else:
        text = base if isinstance(base, str) else written(base, digits)
    if exponent % 1:
        return f"psqrt({text})" if exponent == 0.5 else f"ppow({text}, {_written_number(exponent, digits)})"
    text = f"({text})" if isinstance(base, Sum) else text
    return text if exponent == 1 else f"{text} ** {int(exponent)}"


def _written_number(value: float, digits: int) -> str:
    value = rounded(value, digits)
    return str(int(value)) if value.is_integer() and abs(value) < 1e6 else repr(value)

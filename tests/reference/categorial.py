"""Categorial parsing with no chart and no normal form: every derivation, and what it means."""

from functools import cache

from gramloom.categorial.core.category import atom, functor
from gramloom.categorial.core.semantics import apply, normalise

S, NP = atom("S"), atom("NP")


def canonical(term, bound=()):
    """`term` with numbers for its bound variables, so that equal meanings compare equal."""
    if isinstance(term, str):
        return bound.index(term) if term in bound else term
    if term[0] == "\\":
        return "\\", canonical(term[2], (term[1], *bound))
    return term[0], *(canonical(part, bound) for part in term[1:])


def _combinations(function, f, other, g, slash, rules):
    if function.slash == slash and function.argument is other:
        yield function.result, apply(f, g)
    harmonic = other.slash == slash
    composes = other.slash and function.slash == slash and function.argument is other.result
    if composes and ("composition" if harmonic else "crossed") in rules:
        yield functor(function.result, other.slash, other.argument), ("\\", "z", apply(f, apply(g, "z")))
    shares = other.slash and function.slash == other.slash and function.argument is other.argument
    substitutes = shares and function.result.slash == slash and function.result.argument is other.result
    if substitutes and "substitution" in rules and (harmonic or "crossed" in rules):
        made = functor(function.result.result, other.slash, other.argument)
        yield made, ("\\", "z", apply(f, "z", apply(g, "z")))


def meanings(words, rules):
    """The meanings of S. `words` has, for each word, pairs of a plain category and a constant."""

    @cache
    def phrases(start, end):
        found = set(words[start]) if end == start + 1 else set()
        for middle in range(start + 1, end):
            for left in phrases(start, middle):
                for right in phrases(middle, end):
                    made = [
                        *_combinations(*left, *right, "/", rules),
                        *_combinations(*right, *left, "\\", rules),
                    ]
                    found.update((category, normalise(term)) for category, term in made)
        for term in [term for category, term in found if category is NP and "raising" in rules]:
            for target in S, functor(S, "\\", NP):
                for outer, inner in "/\\", "\\/":
                    found.add(
                        (functor(target, outer, functor(target, inner, NP)), ("\\", "p", apply("p", term)))
                    )
        return found

    return {canonical(term) for category, term in phrases(0, len(words)) if category is S}


def random_category(chance, depth, atoms=(S, NP, NP)):
    if depth == 0 or chance.random() < 0.25:
        return chance.choice(atoms)
    result, argument = random_category(chance, depth - 1, atoms), random_category(chance, depth // 2, atoms)
    return functor(result, chance.choice("/\\"), argument)


def random_phrase(chance, category, length, atoms=(S, NP, NP)):
    """The categories of `length` words that make `category` by application or composition."""
    if length == 1:
        return [category]
    slash, split = chance.choice("/\\"), chance.randrange(1, length)
    middle = random_category(chance, chance.choice([0, 0, 1]), atoms)
    parts = [functor(category, slash, middle), middle]
    if category.slash and chance.random() < 0.4:
        parts = [functor(category.result, slash, middle), functor(middle, category.slash, category.argument)]
    left, right = parts if slash == "/" else reversed(parts)
    return random_phrase(chance, left, split, atoms) + random_phrase(chance, right, length - split, atoms)

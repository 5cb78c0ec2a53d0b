"""Lambda terms in NLTK's notation, and what each combinator does to them."""

import itertools
import re
from collections.abc import Callable, Iterator
from functools import cache, reduce
from typing import Any, TypeAlias

from gramloom.errors import NOWHERE, GramloomError, LimitError, Place

# A name, or (kind, part, ...): "apply" has a function and an argument, a binder a name and a body.
Term: TypeAlias = Any
LAMBDA, APPLY, NOT = "\\", "apply", "-"
_BINDERS = (LAMBDA, "exists", "all", "iota")
_MOST_STEPS = 200_000  # a term such as (\x.x(x))(\x.x(x)) never reduces
_SPELLINGS = {
    "some": "exists",
    "exist": "exists",
    "forall": "all",
    "^": "&",
    "==": "=",
    "=>": "->",
    "<=>": "<->",
}
_SPELLINGS |= {"and": "&", "or": "|", "implies": "->", "iff": "<->"}

# As in NLTK, a binder's body stops at the first connective outside brackets.
_SYNTAX = r"""
?start: iff
?iff: implies | iff IFF implies -> infix
?implies: either | implies IMPLIES either -> infix
?either: both | either OR both -> infix
?both: bound | both AND bound -> infix
?bound: equal | BINDER NAME+ "." bound -> bind | ("-" | "!" | "not") bound -> negate
?equal: call | call EQUALS call -> infix
?call: NAME | "(" iff ")" | call "(" iff ("," iff)* ")" -> apply
BINDER.2: "\\" | /(exists?|some|all|forall|iota)(?=\s+\w)/
IFF: "<->" | "<=>" | "iff"
IMPLIES.2: "->" | "=>" | /implies\b/
OR: "|" | "or"
AND: "&" | "^" | "and"
EQUALS: "==" | "=" | "!="
NAME: /[\w@?'#+*]+/
%ignore /\s+/
"""


def read_term(text: str, place: Place = NOWHERE) -> Term:
    try:
        return _read(text)
    except (GramloomError, RecursionError):
        message = f"the semantics {{{text[:80]}}} cannot be read; write it like {{\\x y.see(y,x)}}"
        raise GramloomError(message, place) from None


@cache
def _read(text: str) -> Term:
    from gramloom.formats.grammars.syntax import parse_notation  # Lark is slow to load, and seldom needed

    return _convert(parse_notation(_SYNTAX, text, "", ""))


def _convert(tree: Any) -> Term:
    if isinstance(tree, str):
        return str(tree)
    parts = [_convert(child) for child in tree.children]
    if tree.data == "apply":
        return apply(*parts)
    if tree.data == "negate":
        return NOT, parts[0]
    if tree.data == "infix":
        return _SPELLINGS.get(parts[1], parts[1]), parts[0], parts[2]
    binder = _SPELLINGS.get(parts[0], parts[0])
    return reduce(lambda body, name: (binder, name, body), reversed(parts[1:-1]), parts[-1])


def apply(function: Term, *arguments: Term) -> Term:
    return reduce(lambda term, argument: (APPLY, term, argument), arguments, function)


def combine(rule: str, parts: list[Term], arity: int) -> Term:
    """The meaning that `rule` makes of its parts' meanings. `arity` is that of the last part's category."""
    # These names hold a space, so none is free in a part.
    if rule in ("&", ">") and parts[0] in ("&", "|"):
        names = [f"x {number}" for number in range(arity)]
        body = (parts[0], apply("P ", *names), apply(parts[1], *names))
        return reduce(lambda term, name: (LAMBDA, name, term), reversed(["P ", *names]), body)
    function, other = (parts[-1], parts[0]) if rule[0] == "<" else (parts[0], parts[-1])
    match rule[1:2] if rule != "lex" else "P":
        case "T":
            return LAMBDA, "P ", apply("P ", other)
        case "B":
            return LAMBDA, "x ", apply(function, apply(other, "x "))
        case "S":
            return LAMBDA, "x ", apply(function, "x ", apply(other, "x "))
        case "P":
            return other
    return apply(function, other)


def normalise(term: Term) -> Term:
    """Beta-reduce by evaluation, which cannot capture a variable. Bound names are kept where they are free."""
    steps, taken = itertools.count(), set(_free_names(term, frozenset()))

    def evaluate(term: Term, scope: dict[str, Any]) -> Any:
        if next(steps) > _MOST_STEPS:
            raise RecursionError
        if isinstance(term, str):
            return scope.get(term, term)
        if term[0] in _BINDERS:
            return term[0], term[1], lambda value: evaluate(term[2], scope | {term[1]: value})
        parts = [evaluate(part, scope) for part in term[1:]]
        if term[0] == APPLY and isinstance(parts[0], tuple) and parts[0][0] == LAMBDA:
            return parts[0][2](parts[1])
        return term[0], *parts

    def quote(value: Any, used: set[str]) -> Term:
        if isinstance(value, str):
            return value
        if value[0] not in _BINDERS:
            return value[0], *(quote(part, used) for part in value[1:])
        stem = re.sub(r"[ \d]+$", "", value[1]) or "x"
        name = next(n for n in (f"{stem}{number or ''}" for number in itertools.count()) if n not in used)
        body: Callable[[Any], Any] = value[2]
        return value[0], name, quote(body(name), used | {name})

    try:
        return quote(evaluate(term, {}), taken)
    except RecursionError:
        raise LimitError("the semantics do not reduce, or nest too deep; check the lexicon's terms") from None


def _free_names(term: Term, bound: frozenset[str]) -> Iterator[str]:
    pending = [(term, bound)]
    while pending:
        term, bound = pending.pop()
        if isinstance(term, str):
            yield from {term} - bound
        elif term[0] in _BINDERS:
            pending.append((term[2], bound | {term[1]}))
        else:
            pending += [(part, bound) for part in term[1:]]


def show_term(term: Term) -> str:
    if isinstance(term, str):
        return term
    kind, gathered = term[0], []
    if kind in _BINDERS:
        while isinstance(term, tuple) and term[0] == kind:
            gathered.append(term[1])
            term = term[2]
        binder = kind if kind == LAMBDA else f"{kind} "
        return f"{binder}{' '.join(gathered)}.{show_term(term)}"
    if kind == APPLY:
        while isinstance(term, tuple) and term[0] == APPLY:
            gathered.append(show_term(term[2]))
            term = term[1]
        return f"{show_term(term)}({','.join(reversed(gathered))})"
    if kind == NOT:
        return f"-{show_term(term[1])}"
    return f"({show_term(term[1])} {kind} {show_term(term[2])})"

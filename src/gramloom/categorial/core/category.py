"""Categories, their notation, and when one fits where another is wanted."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

from gramloom.categorial.core.features import OFFERED, Bindings, bound, fault_in, renamed, unify, variables_in
from gramloom.errors import NOWHERE, GramloomError, LimitError, Place

FORWARD, BACKWARD = "/", "\\"
NO_CROSSING, NO_COMPOSITION, ANY_MARKS = ".", ",", "_"
MAX_ATOMS = 64


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Category:
    """An atom, or `result slash argument`. Equal categories are one object: build with `atom` and `functor`.

    Attributes:
        text: How it is written.
        name: An atom's name.
        features: An atom's features.
        marks: The marks on a functor's slash.
        size: How many atoms it has.
        key: What it sorts by.
    """

    text: str
    name: str = ""
    features: frozenset[str] = frozenset()
    result: Any = None
    slash: str = ""
    marks: str = ""
    argument: Any = None
    size: int = 1
    key: str = ""  # for sorting: it has the features that `text` hides

    @property
    def is_modifier(self) -> bool:
        return self.result is not None and self.result is self.argument

    @property
    def arity(self) -> int:
        return self.result.arity + 1 if self.slash else 0

    @property
    def atoms(self) -> list["Category"]:
        return self.result.atoms + self.argument.atoms if self.slash else [self]

    def with_atoms(self, change: Callable[["Category"], "Category"]) -> "Category":
        if not self.slash:
            return change(self)
        return functor(
            self.result.with_atoms(change), self.slash, self.argument.with_atoms(change), self.marks
        )

    def __lt__(self, other: "Category") -> bool:
        return self.key < other.key

    def __reduce__(self) -> tuple:
        if self.slash:
            return functor, (self.result, self.slash, self.argument, self.marks)
        return atom, (self.name, self.features)

    def __repr__(self) -> str:
        return self.text


def atom(name: str, features: frozenset[str] = frozenset()) -> Category:
    return _atom(name, features)


def functor(result: Category, slash: str, argument: Category, marks: str = "") -> Category:
    return _functor(result, slash, argument, marks)


@cache
def _atom(name: str, features: frozenset[str]) -> Category:
    shown = ",".join(sorted(feature for feature in features if feature[0] != OFFERED))
    return Category(f"{name}[{shown}]" if shown else name, name, features, key=f"{name}{sorted(features)}")


@cache
def _functor(result: Category, slash: str, argument: Category, marks: str) -> Category:
    left, right = (f"({part.text})" if part.slash else part.text for part in (result, argument))
    size, key = result.size + argument.size, f"({result.key}{slash}{marks}{argument.key})"
    return Category(
        f"{left}{slash}{marks}{right}", "", frozenset(), result, slash, marks, argument, size, key
    )


VARIABLE = atom("var")


@cache
def bare(category: Category) -> Category:
    """`category` without its features."""
    return category.with_atoms(lambda part: atom(part.name))


def is_named(category: Category, name: str) -> bool:
    """Treebanks differ in case: `NP` and `np` play one part."""
    return category.name.upper() == name


def fits(pattern: Category, actual: Category) -> bool:
    return match(pattern, actual, {}, {})


def match(pattern: Category, actual: Category, ours: Bindings, theirs: Bindings) -> bool:
    """Whether `actual` has the shape of `pattern` and suitable features. Binds both sides' variables."""
    if pattern is VARIABLE:
        known = ours.setdefault(VARIABLE, actual)
        return known is actual or fits(known, actual)
    if actual is VARIABLE:
        known = theirs.setdefault(VARIABLE, pattern)
        return known is pattern or fits(pattern, known)
    if pattern.slash != actual.slash or pattern.name != actual.name:
        return False
    if not pattern.slash:
        return unify(pattern.features, actual.features, ours, theirs)
    if pattern.marks == ANY_MARKS:
        ours[ANY_MARKS] = actual.marks
    elif actual.marks not in (pattern.marks, ANY_MARKS) and OFFERED not in pattern.argument.features:
        return False
    return match(pattern.result, actual.result, ours, theirs) and match(
        pattern.argument, actual.argument, ours, theirs
    )


def substitute(category: Category, bindings: Bindings) -> Category:
    if not bindings:
        return category
    if category.slash:
        result, argument = substitute(category.result, bindings), substitute(category.argument, bindings)
        return functor(result, category.slash, argument, bindings.get(category.marks, category.marks))
    if category is VARIABLE:
        return bindings.get(VARIABLE, VARIABLE)
    return atom(category.name, bound(category.features, bindings))


@cache
def variables(category: Category) -> frozenset[str]:
    """The feature variables that it shows."""
    return frozenset().union(*(variables_in(part.features) for part in category.atoms))


def apart(category: Category, other: Category) -> Category:
    """`category` with new names for the variables that `other` has too, since they are not the same ones."""
    if not (shared := variables(category) & variables(other)):
        return category
    taken = variables(category) | variables(other)
    names = dict(zip(sorted(shared), (name for n in count(1) if (name := f"X{n}") not in taken)))
    return category.with_atoms(lambda part: atom(part.name, renamed(part.features, names)))


# A mark after a slash is a restriction only where a category follows it: `S/.` takes a full stop.
_TOKEN = re.compile(
    r"\s*(?:(?P<slash>[/\\])(?P<marks>[.,_]{1,2}(?=\s*[\w(]))?|(?P<bracket>[()])"
    r"|(?P<name>\w+|[.,;:])(?P<features>(?:\s*\[[^\[\]^]*\]|:\w+)*))"
)


def read_category(
    text: str, families: Mapping[str, Category] | None = None, place: Place = NOWHERE
) -> Category:
    """Read NLTK's, CCGbank's or the Parallel Meaning Bank's notation. Slashes group to the left.

    Args:
        text: The category, as written.
        families: Names that stand for categories.
        place: Where it was read.
    """

    def error(cause: str) -> GramloomError:
        return GramloomError(f"the category '{text[:80]}' {cause}; write it like (S[dcl]\\NP)/NP", place)

    text, at = text.strip(), 0
    outer: list[tuple[Category | None, re.Match[str] | None]] = []
    left, slash = None, None
    while at < len(text):
        token = _TOKEN.match(text, at)
        wants_operand = left is None or slash is not None
        if token is None or wants_operand == bool(token["slash"] or token["bracket"] == ")"):
            raise error(f"has an unexpected '{text[at:].lstrip()[0]}'")
        at = token.end()
        if token["slash"]:
            slash = token
            continue
        if token["bracket"] == "(":
            outer.append((left, slash))
            left, slash = None, None
            continue
        operand: Any = left
        if token["name"]:
            features = frozenset(re.findall(r"[^\s\[\],:]+", re.sub(r"\s*=\s*", "=", token["features"])))
            if fault := fault_in(features):
                raise error(fault)
            operand = (families or {}).get(token["name"]) or atom(token["name"], features)
        elif outer:
            left, slash = outer.pop()
        else:
            raise error("closes a bracket that it did not open")
        if left and slash:
            operand = functor(
                left, slash["slash"], operand, "".join(sorted(slash["marks"] or "", reverse=True))
            )
        left, slash = operand, None
        if operand.size > MAX_ATOMS:
            raise LimitError(f"a category has more than {MAX_ATOMS} atoms; shorten it", place)
    if left is None or slash or outer:
        raise error("is unfinished")
    return left

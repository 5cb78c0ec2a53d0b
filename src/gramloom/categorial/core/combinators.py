"""The combinatory rules, under the normal-form constraints that leave one derivation for each reading.

The constraints are Eisner's (1996) for composition, and Hockenmaier and Bisk's (2010) for type raising.
"""

import graphlib
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from gramloom.categorial.core.category import (
    BACKWARD,
    FORWARD,
    NO_COMPOSITION,
    NO_CROSSING,
    VARIABLE,
    Category,
    apart,
    atom,
    fits,
    functor,
    is_named,
    match,
    read_category,
    substitute,
)
from gramloom.categorial.core.features import OFFERED, Bindings
from gramloom.errors import NOWHERE, GramloomError, Place

DEFAULT = frozenset(["application", "composition", "raising", "substitution", "coordination"])
NAMES = (*sorted(DEFAULT), "crossed", "treebank")
_GROUPS = {"default": DEFAULT, "all": DEFAULT | {"crossed"}}
_PUNCTUATION = frozenset([".", ",", ";", ":", "LRB", "RRB", "LQU", "RQU"])

# How a phrase was made, as far as that limits what it may do next. A phrase made by composition has its
# direction as its form: the slash, followed by NO_CROSSING where the functor could not have crossed.
PLAIN, RAISED, CONJUNCT, WORD, OPENING = "", "raised", "conjunct", "word", "opening"
State: TypeAlias = tuple[Category, str]


@dataclass(frozen=True)
class Rules:
    """Which rules apply. `raised` and `over` default to NP, and to S and S\\NP.

    Attributes:
        names: The combinators.
        unary: Pairs of a category and one that it may turn into.
    """

    names: frozenset[str] = DEFAULT
    unary: tuple[tuple[Category, Category], ...] = ()
    raised: tuple[Category, ...] = ()
    over: tuple[Category, ...] = ()

    def __post_init__(self) -> None:
        feeds = {rule: [each for each in self.unary if fits(each[0], rule[1])] for rule in self.unary}
        try:
            graphlib.TopologicalSorter(feeds).prepare()
        except graphlib.CycleError as error:
            circle = ", ".join(f"{source} => {target}" for source, target in error.args[1][1:])
            raise GramloomError(f"these unary rules would apply without end: {circle}; drop one") from None

    def choose(self, names: str, place: Place = NOWHERE) -> "Rules":
        """The rules named in a list such as `application,composition`. A leading + adds to these rules."""
        chosen = {"application", *(self.names if names.lstrip().startswith("+") else ())}
        for name in re.findall(r"[^\s,+]+", names.lower()):
            if name not in NAMES and name not in _GROUPS:
                raise GramloomError(
                    f"{name!r} is not a rule; choose from {', '.join([*NAMES, *_GROUPS])}", place
                )
            chosen |= _GROUPS.get(name, {name})
        return replace(self, names=frozenset(chosen))

    def with_unary(self, rules: Iterable[str], place: Place = NOWHERE) -> "Rules":
        """These rules, and more that are written like `N => NP`."""
        unary = list(self.unary)
        for rule in rules:
            if len(sides := re.split("[-=]+>", rule)) != 2:
                raise GramloomError(f"'{rule}' is not a unary rule; write it like N => NP", place)
            unary.append((read_category(sides[0], place=place), read_category(sides[1], place=place)))
        try:
            return replace(self, unary=tuple(dict.fromkeys(unary)))
        except GramloomError as error:
            raise GramloomError(error.message, place) from None

    def context_free(self) -> "Rules":
        """Without composition, type raising and substitution."""
        return replace(self, names=self.names & {"application", "coordination", "treebank"})

    def unary_steps(self, state: State) -> Iterator[tuple[str, State]]:
        category, form = state
        if form in (RAISED, CONJUNCT):
            return
        for target in self.changes(category):
            yield "lex", (target, PLAIN)
        if "raising" in self.names and self._raises(category):
            offered = category.with_atoms(lambda part: atom(part.name, part.features | {OFFERED}))
            sentence, phrase = (
                atom(name.lower() if category.text.islower() else name) for name in ("S", "NP")
            )
            for target in map(_with_variables, self.over or (sentence, functor(sentence, BACKWARD, phrase))):
                yield ">T", (functor(target, FORWARD, functor(target, BACKWARD, offered)), RAISED)
                yield "<T", (functor(target, BACKWARD, functor(target, FORWARD, offered)), RAISED)

    def changes(self, category: Category) -> list[Category]:
        """What the unary rules other than type raising make of `category`."""
        targets = []
        for source, target in self.unary:
            bindings: Bindings = {}
            if match(source, category, bindings, {}):
                targets.append(substitute(target, bindings))
        return targets

    def _raises(self, category: Category) -> bool:
        return any(fits(each, category) for each in self.raised) if self.raised else is_named(category, "NP")

    def binary_steps(self, left: State, right: State) -> Iterator[tuple[str, State]]:
        if left[0].slash == FORWARD and right[1] != CONJUNCT:
            yield from self._functor_steps(">", left, right)
        if right[0].slash == BACKWARD and left[1] != CONJUNCT:
            yield from self._functor_steps("<", right, left)
        if left[0].slash and left[0].slash == right[0].slash and "substitution" in self.names:
            yield from self._substitution_steps(left, right)
        if self.conjoins(left[0]) and right[1] not in (RAISED, CONJUNCT) and not self._is_glue(right[0]):
            yield "&", (functor(right[0], BACKWARD, right[0]), CONJUNCT)
        # Punctuation joins the word before it, so that it adds no readings.
        if left[1] in (WORD, OPENING) and right[1] == WORD:
            if is_punctuation(right[0]):
                yield "<P", left
            elif left[1] == OPENING:
                yield ">P", (right[0], PLAIN)

    def word_state(self, category: Category, first: bool) -> State:
        if "treebank" not in self.names:
            return category, PLAIN
        return category, OPENING if first and is_punctuation(category) else WORD

    def conjoins(self, category: Category) -> bool:
        is_comma = "treebank" in self.names and category.name in (",", ";")
        return "coordination" in self.names and (is_named(category, "CONJ") or is_comma)

    def passes_features(self, category: Category) -> bool:
        return "treebank" in self.names and category.is_modifier

    def _is_glue(self, category: Category) -> bool:
        return self.conjoins(category) or is_punctuation(category)

    def _functor_steps(self, arrow: str, primary: State, secondary: State) -> Iterator[tuple[str, State]]:
        (function, form), (other, other_form) = primary, secondary
        function = apart(function, other)
        composed = form[:1] == function.slash
        # Conjoined raised phrases read as the raised conjunction does.
        if other_form == RAISED and (function.argument is VARIABLE or form == CONJUNCT):
            return
        if not composed and form != RAISED and (result := self._result(function, other, {})):
            yield arrow, (result, PLAIN)
        marks = function.marks + other.marks
        if not other.slash or form == CONJUNCT or NO_COMPOSITION in marks:
            return
        may_cross = "crossed" in self.names and NO_CROSSING not in marks
        crossed = other.slash != function.slash
        # Regrouping a composed functor needs its own first part to cross, which its slash may forbid.
        regroups = composed and not (crossed and NO_CROSSING in form)
        if not regroups and (may_cross if crossed else "composition" in self.names):
            theirs: Bindings = {}
            if result := self._result(function, other.result, theirs):
                made = functor(result, other.slash, substitute(other.argument, theirs), other.marks)
                strict = "crossed" in self.names and NO_CROSSING in function.marks
                yield arrow + "B" + "x" * crossed, (made, function.slash + NO_CROSSING * strict)

    def _substitution_steps(self, left: State, right: State) -> Iterator[tuple[str, State]]:
        if CONJUNCT in (left[1], right[1]):
            return
        for arrow, slash, function, other in (
            (">", FORWARD, left[0], right[0]),
            ("<", BACKWARD, right[0], left[0]),
        ):
            if function.result.slash != slash:
                continue
            crossed, marks = function.slash != slash, function.marks + function.result.marks + other.marks
            if NO_COMPOSITION in marks or (crossed and ("crossed" not in self.names or NO_CROSSING in marks)):
                continue
            shared = [b for a, b in itertools.permutations([function.argument, other.argument]) if fits(a, b)]
            if shared and (result := self._result(function.result, other.result, {})):
                yield (
                    arrow + "S" + "x" * crossed,
                    (functor(result, other.slash, shared[0], other.marks), PLAIN),
                )

    def _result(self, function: Category, argument: Category, theirs: Bindings) -> Category | None:
        ours: Bindings = {}
        if not match(function.argument, argument, ours, theirs):
            return None
        if self.passes_features(function):
            return substitute(argument, theirs)
        return substitute(function.result, ours)


def is_punctuation(category: Category) -> bool:
    return category.name.upper() in _PUNCTUATION


def _with_variables(category: Category) -> Category:
    """Each bare atom gets a variable, so that a raised phrase hands on the features of its verb."""
    numbers = itertools.count()
    return category.with_atoms(
        lambda part: part if part.features else atom(part.name, frozenset([f"{OFFERED}{next(numbers)}"]))
    )

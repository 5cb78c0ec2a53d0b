"""The inference rules: which categories for one word would make a sentence parse.

A goal passes inwards, from the whole sentence to the word. Beside a phrase that is a functor, the rest may be
its argument (level 0). Beside any phrase, the rest may be a functor that takes it (level 1). Levels 2 and 3
are level 1 two and three times in a row.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

from gramloom.categorial.core.category import (
    BACKWARD,
    FORWARD,
    VARIABLE,
    Category,
    atom,
    fits,
    functor,
    is_named,
    match,
    substitute,
)
from gramloom.categorial.core.combinators import is_punctuation
from gramloom.categorial.core.features import Bindings
from gramloom.categorial.parsing.cky import Cell, Combiner
from gramloom.categorial.parsing.derivation import Derivation

TOP_LEVEL = 3  # the source's highest
_MOST_REMEMBERED = 20_000  # results in a cache, which is then emptied to bound memory
_MOST_NEEDS = 400  # for one span; past this, the simplest are kept

_Needs: TypeAlias = frozenset[tuple[Category, int]]  # each with its level


class Inference:
    """With `paper`, no rule takes or infers S, and arguments keep all their features."""

    def __init__(self, combiner: Combiner, paper: bool = False, most_atoms: int = 8) -> None:
        self.combiner, self._paper, self._most_atoms = combiner, paper, most_atoms
        self._hole = combiner.word(())
        self._passed: dict[tuple[_Needs, Cell, str], _Needs] = {}
        self._steps: dict[tuple[tuple[Category, int], Cell, str], tuple[tuple[Category, int], ...]] = {}

    def candidates(self, words: Sequence[Cell], at: int, goals: Sequence[Category]) -> set[Category]:
        """The categories for the word at `at`, whose own cell is ignored."""
        if len(self._passed) > _MOST_REMEMBERED:
            self._passed.clear()
            self._steps.clear()
        chart = self.combiner.chart([*words[:at], self._hole, *words[at + 1 :]])
        needs: dict[tuple[int, int], _Needs] = {(0, len(words)): frozenset((goal, 0) for goal in goals)}
        for start in range(at + 1):
            for end in range(len(words), at, -1):
                if not (wanted := needs.get((start, end))):
                    continue
                wanted = needs[start, end] = self._with_sources(wanted)
                inner = [
                    ((middle, end), cell, BACKWARD) for middle, cell in chart[start].items() if middle <= at
                ]
                inner += [((start, m), chart[m][end], FORWARD) for m in range(at + 1, end) if end in chart[m]]
                for span, cell, slash in inner:
                    passed = self._pass(wanted, cell, slash)
                    needs[span] = needs[span] | passed if span in needs else passed
        return {category for category, _ in needs.get((at, at + 1), ())}

    def _with_sources(self, wanted: _Needs) -> _Needs:
        if len(wanted) > _MOST_NEEDS:
            wanted = frozenset(
                sorted(wanted, key=lambda need: (need[0].size, need[1], need[0].key))[:_MOST_NEEDS]
            )
        unary = self.combiner.rules.unary
        while sources := {(a, 0) for a, b in unary for need, _ in wanted if fits(need, b)} - wanted:
            wanted |= sources
        return wanted

    def _pass(self, wanted: _Needs, beside: Cell, slash: str) -> _Needs:
        if (passed := self._passed.get((wanted, beside, slash))) is None:
            found: list[tuple[Category, int]] = []
            for need in wanted:
                if (steps := self._steps.get((need, beside, slash))) is None:
                    steps = self._steps[need, beside, slash] = tuple(self._infer(*need, beside, slash))
                found += steps
            passed = self._passed[wanted, beside, slash] = frozenset(found)
        return passed

    def _infer(self, goal: Category, level: int, beside: Cell, slash: str) -> Iterator[tuple[Category, int]]:
        """What the rest must be, if `slash` points from it to `beside` and together they make `goal`."""
        rules = self.combiner.rules
        for phrase in dict.fromkeys(category for category, _ in beside.states):
            if rules.conjoins(phrase) and slash == BACKWARD and goal.is_modifier and goal.slash == BACKWARD:
                yield goal.result, 0
            if "treebank" in rules.names and is_punctuation(phrase):
                yield goal, level
                continue
            if phrase.slash and phrase.slash != slash:
                bindings: Bindings = {}
                if rules.passes_features(phrase) and fits(phrase.argument, goal):
                    yield goal, 0
                elif rules.passes_features(phrase.result) and goal.is_modifier and fits(phrase.result, goal):
                    yield phrase.argument, 0
                elif match(goal, phrase.result, {}, bindings):
                    argument = substitute(phrase.argument, bindings)
                    if not (self._paper and is_named(argument, "S")) and VARIABLE not in argument.atoms:
                        yield argument, 0
            if (
                level == TOP_LEVEL
                or goal.size + phrase.size > self._most_atoms
                or phrase not in beside.categories
            ):
                continue
            if not (self._paper and is_named(phrase, "S")) and VARIABLE not in phrase.atoms:
                yield functor(goal, slash, phrase), level + 1
                if phrase.features and not self._paper:
                    yield functor(goal, slash, atom(phrase.name)), level + 1


@cache
def breaks_right_combining(category: Category) -> bool:
    """Whether `category` takes a left argument before a right one, as `(S/NP)\\NP` does."""
    if not category.slash or category.is_modifier:
        return False
    here = category.slash == BACKWARD and category.result.slash == FORWARD
    return here or breaks_right_combining(category.result)


def name_rule(derivation: Derivation, at: int) -> str:
    """The inference that gives the word at `at` its category in `derivation`, such as `level 1: NP X → S`."""
    path = [derivation]
    while path[-1].parts:
        path.append(next(part for part in reversed(path[-1].parts) if part.start <= at))
    phrase, left, right = path.pop(), list[str](), list[str]()
    while path and path[-1].rule in ("<", ">") and path[-1].parts[path[-1].rule == "<"] is phrase:
        phrase = path.pop()
        if phrase.rule == "<":
            left.insert(0, phrase.parts[0].category.text)
        else:
            right.append(phrase.parts[1].category.text)
    level = len(left) + len(right)
    if not level and path:
        before, phrase = phrase, path.pop()
        for part in phrase.parts:
            if part is not before:
                (left if part.start < at else right).append(part.category.text)
    kind = "" if level < 2 else " middle" if left and right else " side"
    if path:
        kind += ", recursive"
    return f"level {level}{kind}: {' '.join([*left, 'X', *right])} → {phrase.category}"

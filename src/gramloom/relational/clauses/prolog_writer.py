"""Patterns as Prolog clauses over the data's own predicates."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np

from gramloom.relational.clauses.anchors import PART_OF, Path, anchors, part_of_definition
from gramloom.relational.clauses.language import Language
from gramloom.relational.clauses.patterns import ANYTHING, NONE, Node, Pattern, Step, Summary, Test, refined
from gramloom.relational.data.dataset import NEGATIVE, POSITIVE
from gramloom.relational.data.joins import ANY
from gramloom.relational.data.terms import atom, plain, show
from gramloom.relational.data.vocabulary import FLAG, HEAD, MEMBER, VALUE, Attribute, Shape

# A variable is its number between two NULs until the clause is whole. No constant's text holds a NUL.
_VARIABLE = re.compile("\0\\d+\0")
_NUMERIC = {"=": "=:=", "\\=": "=\\=", "+1": "=:=", "-1": "=:="}


def number_text(value: float) -> str:
    return show(int(value) if float(value).is_integer() and abs(value) < 1e15 else float(value))


def summary_pattern(summary: Summary) -> Pattern:
    """The pattern whose node 1 stands for the objects that are summed up."""
    pattern = (*ANYTHING, Node(0, Step(0, summary.kind), summary.tests))
    return refined(pattern, 1, summary.step, next(iter(summary.beyond), None)) if summary.step else pattern


@dataclass
class _Thing:
    """One object of the clause, with the arguments of each literal that describes it.

    A chain of at most `hops` facts joins it to the target's arguments.
    """

    kind: int
    name: str
    literals: dict[str, list[str]] = field(default_factory=dict)
    hops: int = 0


def _text(goal: tuple[str, list[str]] | str) -> str:
    return goal if isinstance(goal, str) else f"{goal[0]}({', '.join(goal[1])})"


class ClauseWriter:
    """`derived` says what the attributes after the vocabulary's stand for."""

    def __init__(self, language: Language, derived: Sequence[Summary | Pattern]) -> None:
        self.vocabulary, self.derived = language.vocabulary, derived
        self._index = language.index
        self._numbers = count()
        self._heads = [self._fresh() for _ in self.vocabulary.head.arguments]
        arguments = self.vocabulary.head.arguments if self.vocabulary.network else ()
        self._head_kinds = [self.vocabulary.kinds.index(str(argument.type)) for argument in arguments]
        self._anchors = anchors(language)
        self._goals: list[tuple[str, list[str]] | str] = []
        self._checks: list[str] = []
        self._aliases: dict[str, str] = {}
        self._strays = False

    def is_exact(self, pattern: Pattern) -> bool:
        """Whether the clause keeps to facts that saturation takes, so that Prolog proves it of just those it covers."""
        self._strays = False
        if self.vocabulary.network:
            self._body(pattern)
        return not self._strays

    @cached_property
    def _all_is_whole(self) -> bool:
        """Whether every example holds all that any chain of facts joins to its arguments."""
        vocabulary, index = self.vocabulary, self._index
        own = [index.values(n) == 1 for n, each in enumerate(vocabulary.attributes) if each.relation == HEAD]
        alone = np.any(own, 0)[np.isin(index.graphs.kinds, self._head_kinds)].all() if own else True
        return bool(alone) and all(each[:2] in vocabulary.closed for each in vocabulary.hub_arguments)

    def clause(self, pattern: Pattern, label: str) -> str:
        name, arguments = self.vocabulary.head.name, self._heads
        if label == NEGATIVE:
            name = atom(f"not_{plain(name)}")
        elif label != POSITIVE:
            arguments = [*arguments, label if re.fullmatch(r"0|-?[1-9]\d*", label) else atom(label)]
        text = f"{name}({', '.join(arguments)}) :- {self._body(pattern)[0] or 'true'}."
        text = _VARIABLE.sub(lambda found: self._resolved(found[0]), text)
        uses = Counter(_VARIABLE.findall(text))
        letters = (f"{letter}{n or ''}" for n in count() for letter in string.ascii_uppercase)
        names = {variable: next(letters) if times > 1 else "_" for variable, times in uses.items()}
        text = _VARIABLE.sub(lambda found: names[found[0]], text)
        return f"{text}\n{part_of_definition(self.vocabulary)}" if f"{PART_OF}(" in text else text

    def _fresh(self) -> str:
        return f"\0{next(self._numbers)}\0"

    def _resolved(self, variable: str) -> str:
        while variable in self._aliases:
            variable = self._aliases[variable]
        return variable

    def _unify(self, first: str, second: str) -> None:
        """The head's variables outlive this clause or this negation, so they are never renamed."""
        old, new = sorted(map(self._resolved, (first, second)), key=self._heads.__contains__)
        if old in self._heads:
            self._goals.insert(0, f"{old} = {new}")
        elif old != new:
            self._aliases[old] = new

    def _body(self, pattern: Pattern, summed: int = NONE) -> tuple[str, str, str]:
        """The goals, and if node 1 is to be summed up, what tells its objects apart and its value of `summed`."""
        outer, self._goals, self._checks = (self._goals, self._checks), [], []
        things: list[_Thing] = []
        for at, (parent, step, tests) in enumerate(pattern):
            heads = [self._head_named(test) for test in tests]
            fitting = [self._heads[n] for n in step.among if self._head_kinds[n] == step.target]
            heads += fitting if len(fitting) == 1 else []
            things.append(thing := _Thing(step.target, next(filter(None, heads), self._fresh())))
            # member/2 would invent a list, so one that is reached from its member is bound first.
            is_list = self._is_membership(step) and step.direction > 0 and thing.name not in self._heads
            if step.among and thing.name not in self._heads:
                self._goals.append(f"member({thing.name}, [{', '.join(fitting)}])")
            elif is_list or (at and not step.links and not step.among and not self._is_tied(pattern, at)):
                self._anchor(thing)
            if step.links:
                self._link(things[parent], thing, step)
            elif step.source:
                self._checks.append(f"{self._identity(things[parent])} \\== {self._identity(thing)}")
            if step.attribute != NONE:
                new, old = self._value(thing, step.attribute), self._value(things[parent], step.attribute)
                shift = {"+1": " + 1", "-1": " - 1"}.get(step.operator, "")
                self._compare(step.attribute, new, step.operator, old + shift)
            for test in tests:
                self._test(thing, test)
        value = "" if summed < 0 else self._value(things[1], summed)
        identity = self._identity(things[1]) if len(things) > 1 else ""
        goals = dict.fromkeys([*map(_text, self._goals), *self._checks])  # checks wait until all is bound
        self._goals, self._checks = outer
        return ", ".join(goals), identity, value

    def _is_membership(self, step: Step) -> bool:
        return bool(step.links) and self.vocabulary.links[step.links[0]].relation.startswith(MEMBER)

    def _head_named(self, test: Test) -> str | None:
        attributes = self.vocabulary.attributes
        if test.attribute < len(attributes) and attributes[test.attribute].relation == HEAD and test.value:
            return self._heads[attributes[test.attribute].position]
        return None

    def _is_tied(self, pattern: Pattern, at: int) -> bool:
        """Whether a literal on this node, or on one linked below it, names the example."""
        vocabulary, (_, step, tests) = self.vocabulary, pattern[at]
        relations = [vocabulary.links[n].relation for n in step.links]
        for test in tests:
            attribute = vocabulary.attributes[test.attribute]
            if (attribute.position != FLAG and attribute.relation != HEAD) or test.value:
                relations.append(attribute.relation)
        if any(each == HEAD or vocabulary.shapes[each].positions("key") for each in relations):
            return True
        below = [n for n, node in enumerate(pattern) if node.parent == at and node.step.links]
        listed = any(self._is_membership(pattern[n].step) for n in below)
        return not listed and any(self._is_tied(pattern, n) for n in below)

    def _anchor(self, thing: _Thing) -> None:
        """Add goals under which the thing ranges over the example's objects of its kind."""
        way = self._anchors[thing.kind]
        if way is None:
            self._goals.append(f"{PART_OF}({thing.name}, [{', '.join(self._heads)}])")
            self._strays |= not self._all_is_whole
            thing.hops = 1
        elif way == HEAD:
            self._goals.append(f"member({thing.name}, [{', '.join(self._heads)}])")
        elif isinstance(way, str):
            self._literal(thing, way)
        elif len(way) == 1:
            self._follow(way[0], thing)
        else:
            outer, branches = self._goals, []
            for path in way:
                self._goals = []
                self._follow(path, thing)
                branches.append(", ".join(map(_text, self._goals)))
            self._goals = [*outer, f"({' ; '.join(branches)})"]

    def _follow(self, path: Path, end: _Thing) -> None:
        at = _Thing(path.kind, self._fresh() if path.head is None else self._heads[path.head])
        if not path.steps:
            self._goals.append(f"{end.name} = {at.name}")
        elif path.head is None:
            self._anchor(at)
        for n, step in enumerate(path.steps, 1):
            following = end if n == len(path.steps) else _Thing(step.target, self._fresh())
            self._link(at, following, step)
            at = following

    def _arguments(self, shape: Shape, objects: Sequence[str]) -> list[str]:
        given = dict(zip(shape.positions("object"), objects)) | dict.fromkeys(
            shape.positions("key"), self._heads[0]
        )
        return [given.get(n) or self._fresh() for n in range(len(shape.arguments))]

    def _literal(self, thing: _Thing, relation: str) -> list[str]:
        if relation not in thing.literals:
            shape = self.vocabulary.shapes[relation]
            owners = [thing.name] if shape.layout == "property" else []
            thing.literals[relation] = self._arguments(shape, owners)
            self._goals.append((shape.name, thing.literals[relation]))
        return thing.literals[relation]

    def _identity(self, thing: _Thing) -> str:
        kind = self.vocabulary.kinds[thing.kind]
        if kind in self.vocabulary.shapes and self.vocabulary.shapes[kind].layout == "record":
            return f"[{', '.join(self._literal(thing, kind))}]"
        return thing.name

    def _link(self, source: _Thing, target: _Thing, step: Step) -> None:
        link = self.vocabulary.links[step.links[0]]
        shape = self.vocabulary.shapes[link.relation]
        self._note_reach(source, target, step)
        first, second = (target, source) if step.direction < 0 else (source, target)
        if shape.layout == "record":
            argument = self._literal(first, link.relation)[link.position]
            if second is target and target.name not in self._heads:
                target.name = argument
            else:
                self._unify(argument, second.name)
            return
        ways = []
        for ends in [(first.name, second.name), (second.name, first.name)][: 1 + (step.direction == 0)]:
            arguments = self._arguments(shape, ends)
            for n, value in zip(shape.positions("category"), link.values if len(step.links) == 1 else ()):
                arguments[n] = show(value)
            ways.append(f"{shape.name}({', '.join(arguments)})")
        self._goals.append(ways[0] if len(ways) == 1 else f"({' ; '.join(ways)})")

    def _note_reach(self, source: _Thing, target: _Thing, step: Step) -> None:
        """A link is among an example's facts if saturation takes it from either end."""
        vocabulary = self.vocabulary
        link, is_head = vocabulary.links[step.links[0]], target.name in self._heads
        is_anchored = is_head or (self._is_membership(step) and step.direction > 0)
        self._strays |= not all(
            vocabulary.is_whole(link, way, source.hops)
            or (is_anchored and vocabulary.is_whole(link, -way, target.hops))
            for way in ([step.direction] if step.direction else [1, -1])
        )
        if not is_anchored:
            is_record = vocabulary.kinds[target.kind] == link.relation
            target.hops = max(target.hops, source.hops + (not is_record))

    def _value(self, thing: _Thing, number: int) -> str:
        """A variable for the attribute."""
        if number >= len(self.vocabulary.attributes):
            return self._summed(self.derived[number - len(self.vocabulary.attributes)])  # type: ignore[arg-type]
        goals, value = self._lookups(thing, self.vocabulary.attributes[number])
        self._goals += goals
        return value

    def _lookups(self, thing: _Thing, attribute: Attribute) -> tuple[list[tuple[str, list[str]]], str]:
        """The goals that look the attribute up in facts about values, and the variable for the last value."""
        if attribute.relation.startswith(VALUE):
            value = thing.name if thing.kind else self._heads[0]
        else:
            value = self._literal(thing, attribute.relation)[attribute.position]
        goals = []
        for relation, position in attribute.via:
            shape = self.vocabulary.shapes[relation]
            goals.append((shape.name, [value, *self._arguments(shape, ())[1:]]))
            if position != FLAG:
                value = goals[-1][1][position]
        return goals, value

    def _summed(self, summary: Summary) -> str:
        goals, identity, value = self._body(summary_pattern(summary), summary.attribute)
        result, size = self._fresh(), self._fresh()
        if summary.function == "mean":
            self._goals.append(
                f"aggregate_all(sum({value}) / count, {identity}, ({goals}), {result} / {size})"
            )
            self._checks.append(f"{size} > 0")
            return f"{result} / {size}"
        template = "count" if summary.function == "count" else f"sum({value})"
        self._goals.append(f"aggregate_all({template}, {identity}, ({goals}), {result})")
        return result

    def _test(self, thing: _Thing, test: Test) -> None:
        attributes, shapes = self.vocabulary.attributes, self.vocabulary.shapes
        attribute = attributes[test.attribute] if test.attribute < len(attributes) else None
        clause = self.derived[test.attribute - len(attributes)] if attribute is None else None
        if clause is not None and not isinstance(clause, Summary):
            self._checks.append(f"\\+ ({self._body(clause)[0]})")
        elif attribute is None or attribute.form == "number":
            right = number_text(test.value) if test.other == NONE else self._value(thing, test.other)
            self._compare(test.attribute, self._value(thing, test.attribute), test.operator, right)
        elif attribute.form == "category":
            value, constant = self._value(thing, test.attribute), show(attribute.categories[int(test.value)])
            if test.operator == "=":
                self._equate(value, constant)
            else:
                self._checks.append(f"{value} \\== {constant}")
        elif attribute.relation == HEAD:
            if not test.value or thing.name != self._heads[attribute.position]:
                sign = "==" if test.value else "\\=="
                self._checks.append(f"{thing.name} {sign} {self._heads[attribute.position]}")
        elif attribute.join:
            names = [*self._heads, self._fresh(), self._fresh()]
            goal = ", ".join(
                _text((shapes[signature].name, [self._fresh() if n == ANY else names[n] for n in terms]))
                for signature, terms in attribute.join
            )
            if test.value:
                self._goals.append(goal)
            else:
                self._checks.append(f"\\+ ({goal})")
        elif attribute.ring:
            self._ring(thing, attribute, bool(test.value))
        elif attribute.via:
            goals = list(map(_text, self._lookups(thing, attribute)[0]))
            if test.value:
                self._goals += goals
            else:  # the flag is also false where an earlier lookup finds nothing
                self._checks.append(f"\\+ ({', '.join(goals)})" if goals[1:] else f"\\+ {goals[0]}")
        elif test.value:
            self._literal(thing, attribute.relation)
        else:
            shape = shapes[attribute.relation]
            self._checks.append(f"\\+ {shape.name}({', '.join(self._arguments(shape, [thing.name]))})")

    def _ring(self, thing: _Thing, attribute: Attribute, present: bool) -> None:
        """Links that lead from the thing back to it, through objects that all differ."""
        either = Step(thing.kind, thing.kind, self.vocabulary.links_of(attribute.relation))
        forwards = either._replace(direction=1)
        is_symmetric = len(self._index.pairs(either)[0]) == len(self._index.pairs(forwards)[0])
        ring = [thing, *(_Thing(thing.kind, self._fresh()) for _ in range(attribute.ring - 1))]
        outer, self._goals = self._goals, []
        for at, (source, target) in enumerate(zip(ring, [*ring[1:], thing]), 1):
            self._link(source, target, forwards if is_symmetric else either)
            if at < len(ring):  # neighbours differ anyway, unless something is linked to itself
                self._goals += [
                    f"{target.name} \\== {other.name}" for other in ring[: at - 1 + self._loops(either)]
                ]
        goals, self._goals = ", ".join(map(_text, self._goals)), outer
        if present:
            self._goals.append(goals)
        else:
            self._checks.append(f"\\+ ({goals})")

    def _loops(self, step: Step) -> bool:
        sources, targets = self._index.pairs(step)
        return bool((sources == targets).any())

    def _equate(self, variable: str, constant: str) -> None:
        """Put the constant in the variable's place, unless some other goal has the variable too."""
        holders = [
            goal
            for goal in [*self._goals, *self._checks]
            if variable in (goal if isinstance(goal, str) else goal[1])
        ]
        if len(holders) == 1 and not isinstance(holders[0], str):
            holders[0][1][holders[0][1].index(variable)] = constant
        else:
            self._checks.append(f"{variable} == {constant}")

    def _compare(self, number: int, left: str, sign: str, right: str) -> None:
        attributes = self.vocabulary.attributes
        if number < len(attributes) and attributes[number].form == "category":
            self._checks.append(f"{left} {sign}= {right}")
        else:
            self._checks.append(f"{left} {_NUMERIC.get(sign, sign)} {right}")

"""Popper's bias file, which is an answer set program. Its constraints are for Popper alone."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.relational.data.terms import Compound
from gramloom.relational.readers.prolog import Clause, is_variable, parse_goals, read_clauses

_DECLARATIONS = ("head_pred", "body_pred", "type(", "direction(")

Fact = tuple[str, tuple]


def read_bias(path: Path) -> list[Fact]:
    """The facts, and those that rules such as `body_pred(P,1) :- constant(P,_)` give, evaluated bottom-up."""
    clauses = [each for each in read_clauses(path, strict=_DECLARATIONS) if each.arguments is not None]
    facts = {(c.name, row): None for c in clauses if not c.text for row in _unpooled(c.arguments or ())}
    needed, rules = [name.rstrip("(") for name in _DECLARATIONS], dict[Clause, list]()
    for name in needed:
        for rule in (each for each in clauses if each.text and each.name == name):
            rules[rule] = _body(rule, Place(str(path), rule.line))
            needed += sorted({goal.name for goal, _ in rules[rule]}.difference(needed))
    for _ in rules:  # no chain of rules is longer than this
        for rule, body in reversed(rules.items()):
            bindings: list[dict] = [{}]
            for goal, wanted in sorted(body, key=lambda literal: not literal[1]):
                fitting = [list(_matches(goal, list(facts), each)) for each in bindings]
                if wanted:
                    bindings = [each for found in fitting for each in found]
                else:
                    bindings = [each for each, found in zip(bindings, fitting) if not found]
            facts |= {(rule.name, _filled(rule.arguments, each)): None for each in bindings}
    return list(facts)


def _unpooled(arguments: tuple) -> list[tuple]:
    """`p(a,1; b,2)` is two facts."""
    for at, each in enumerate(arguments):
        match each:
            case Compound(";", (first, second)):
                return [(*arguments[:at], first), *_unpooled((second, *arguments[at + 1 :]))]
    return [arguments]


def _body(rule: Clause, place: Place) -> list[tuple[Compound, bool]]:
    """Each literal, and whether it must hold or must not."""
    try:
        goals = parse_goals(re.sub(r"\bnot\s", r"\\+ ", rule.text.partition(":-")[2]))
    except GramloomError:
        goals = [None]
    body = []
    for goal in goals:
        negated = isinstance(goal, Compound) and goal.name == "\\+" and len(goal.arguments) == 1
        goal = goal.arguments[0] if negated else goal
        goal = Compound(goal, ()) if isinstance(goal, str) else goal
        if not isinstance(goal, Compound) or not goal.name.isidentifier():
            message = (
                "a rule for a declaration may only look up facts; write out the declarations that it gives"
            )
            raise GramloomError(f"{message}:\n  {rule.text[:200]}.", place)
        body.append((goal, not negated))
    return body


def _matches(goal: Compound, facts: list[Fact], bindings: dict) -> Iterator[dict]:
    def match(pattern: Any, term: Any, found: dict) -> bool:
        if is_variable(pattern):
            return pattern == "_" or found.setdefault(pattern, term) == term
        if not (isinstance(pattern, Compound) and isinstance(term, Compound)):
            return pattern == term
        alike = (pattern.name, len(pattern.arguments)) == (term.name, len(term.arguments))
        return alike and all(match(*pair, found) for pair in zip(pattern.arguments, term.arguments))

    for fact in facts:
        if match(goal, Compound(*fact), found := dict(bindings)):
            yield found


def _filled(term: Any, bindings: dict) -> Any:
    if isinstance(term, Compound):
        return Compound(term.name, _filled(term.arguments, bindings))
    return (
        tuple(_filled(each, bindings) for each in term)
        if isinstance(term, tuple)
        else bindings.get(term, term)
    )

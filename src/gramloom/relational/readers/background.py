"""What Aleph's and Popper's files share: Prolog facts and rules, with declarations about them."""

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.relational.data.dataset import (
    NEGATIVE,
    POSITIVE,
    Argument,
    Dataset,
    Relation,
    by_signature,
    numbered,
)
from gramloom.relational.data.terms import Compound, constant, plain, show
from gramloom.relational.readers.companions import companion
from gramloom.relational.readers.prolog import Clause, parse_term, read_clauses
from gramloom.relational.readers.rules import Query, derive

log = logging.getLogger(__name__)

Predicate = tuple[str, int]
_STRAY = 20  # facts of one name and another arity are a slip if they are this many times fewer
_CONSULTS = ("consult", "reconsult", "ensure_loaded", "include")


@dataclass
class Background:
    """`used` names the predicates that clauses may call, or is empty if all may be."""

    facts: dict[Predicate, list[tuple]] = field(default_factory=lambda: defaultdict(list))
    rules: dict[Predicate, list[str]] = field(default_factory=lambda: defaultdict(list))
    directives: list[Compound] = field(default_factory=list)
    declared: dict[Predicate, tuple[Argument, ...]] = field(default_factory=dict)
    inputs: dict[Predicate, int] = field(default_factory=dict)
    used: set[Predicate] = field(default_factory=set)
    files: list[Path] = field(default_factory=list)
    firsts: dict[Predicate, Place] = field(default_factory=dict)

    def consult(self, path: Path) -> None:
        if path.resolve() in self.files:
            return
        self.files.append(path.resolve())
        for clause in read_clauses(path):
            name, arguments, line, text = clause
            if arguments is None:
                self._direct(clause, path)
            elif text:
                self.rules[name, len(arguments)].append(text)
            else:
                if (name, len(arguments)) not in self.facts:
                    self.firsts[name, len(arguments)] = Place(str(path), line)
                nested = Compound in map(type, arguments) or tuple in map(type, arguments)
                self.facts[name, len(arguments)].append(constant(arguments) if nested else arguments)
                if name in ("modeh", "modeb", "determination"):
                    self.directives.append(Compound(name, arguments))

    def _direct(self, clause: Clause, path: Path) -> None:
        place = Place(str(path), clause.line)
        try:
            goal = parse_term(clause.text)
        except GramloomError as error:
            if clause.text.lstrip().startswith(("mode", "determination", "[", *_CONSULTS)):
                raise GramloomError(f"{error}; correct this directive:\n  :-{clause.text}.", place) from None
            return
        for each in goal.arguments if isinstance(goal, Compound) and not goal.name else [goal]:
            if isinstance(each, Compound) and each.name in _CONSULTS and each.arguments:
                each = each.arguments[0] if isinstance(each.arguments[0], tuple) else each.arguments
            if isinstance(each, tuple):
                for file in each:
                    if not (isinstance(file, Compound) and file.name == "library"):
                        self.consult(_consulted(file, path, place))
            elif isinstance(each, Compound):
                self.directives.append(each)

    def dataset(
        self, examples: list[tuple[Compound, str, Place]], head: Predicate | None, source: str
    ) -> Dataset:
        """The facts, without the target's own, which would give the answers away."""
        if examples:
            head = examples[0][0].name, len(examples[0][0].arguments)
        head = head or ("class", 1)
        if not head[1]:
            raise GramloomError(f"{head[0]} has no argument to name the example; add one", Place(source))
        labels = _labels(examples, head)
        self._refuse_strays()
        self.facts.pop(head, None)
        self.rules.pop(head, None)
        target = Relation(head[0], self.declared.get(head) or numbered(*head), list(labels))
        self._apply_rules(target)
        relations = [
            Relation(
                each[0],
                self.declared.get(each) or numbered(*each),
                list(dict.fromkeys(rows)),
                unused=bool(self.used) and each not in self.used,
            )
            for each, rows in self.facts.items()
        ]
        if unused := [f"{r.name}/{len(r.arguments)}" for r in relations if r.unused]:
            log.info("Not declared, so left out (--role NAME=use adds one): %s", ", ".join(unused))
        if absent := sorted(self.used - self.facts.keys() - self.rules.keys() - {head}):
            log.info("Declared, but without facts: %s", ", ".join(f"{n}/{a}" for n, a in absent))
        return Dataset(
            target, list(labels.values()), by_signature(relations), source, files=tuple(self.files)
        )

    def _refuse_strays(self) -> None:
        """A decimal comma or a lost argument would move a fact to another predicate, and out of sight."""
        arities = defaultdict(list)
        for name, arity in self.facts:
            arities[name].append((len(self.facts[name, arity]), arity))
        for name, found in arities.items():
            most, usual = max(found)
            for count, arity in found:
                is_declared = (name, arity) in self.used or (name, arity) in self.declared
                if count * _STRAY <= most and not is_declared and not self._is_called(name):
                    message = f"{name} has {arity} arguments here, and {usual} in {most:,} other facts"
                    raise GramloomError(
                        f"{message}; correct it, or declare or rename it", self.firsts[name, arity]
                    )

    def _is_called(self, name: str) -> bool:
        return any(f"{name}(" in text for texts in self.rules.values() for text in texts)

    def _apply_rules(self, target: Relation) -> None:
        wanted = [each for each in self.rules if each in self.used or not self.used]
        if not wanted:
            return
        domains: dict[str | None, dict] = defaultdict(dict)
        typed = [(target.arguments, target.rows)]
        for (name, arity), rows in self.facts.items():
            itself = (Argument("", name),) if arity == 1 else ()  # mol(m1) lists the constants of type mol
            typed.append((self.declared.get((name, arity)) or itself, rows))
        for arguments, rows in typed:
            for n, argument in enumerate(arguments):
                domains[argument.type] |= dict.fromkeys(row[n] for row in rows)
        queries = []
        for each in wanted:
            bound = self.inputs.get(each, 0)
            kind = self.declared[each][bound].type if each in self.declared and each[1] else None
            queries.append(Query(*each, bound, list(domains[kind]) if kind else []))
        self.facts |= derive(self.facts, [text for texts in self.rules.values() for text in texts], queries)


def _consulted(file: Any, beside: Path, place: Place) -> Path:
    name = plain(constant(file)).replace(" / ", "/")
    for path in (beside.parent / f"{name}.pl", beside.parent / name):
        with suppress(OSError):  # a name too long for a file
            if (found := companion(path.parent, path.name)).is_file():
                return found
    raise GramloomError(f"consults {name[:200]}, which is not in {beside.parent}; put it there", place)


def _labels(examples: list[tuple[Compound, str, Place]], head: Predicate) -> dict[tuple, str | None]:
    labels: dict[tuple, str | None] = {}
    for term, label, place in examples:
        if (term.name, len(term.arguments)) != head:
            message = f"{show(term)} is not an example of {head[0]}/{head[1]}, as the first one is"
            raise GramloomError(f"{message}; keep to one target", place)
        if labels.setdefault(constant(term.arguments), label) != label:
            raise GramloomError(f"{show(term)} is both {POSITIVE} and {NEGATIVE}; remove one", place)
    return labels

"""What Aleph's and Popper's files share: Prolog facts and rules, with declarations about them."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.relational.facts import NEGATIVE, POSITIVE, Argument, Dataset, Relation, by_signature, numbered
from gramloom.relational.prolog import Clause, Compound, constant, parse_term, plain, read_clauses, show
from gramloom.relational.readers.rules import Query, derive

log = logging.getLogger(__name__)

Predicate = tuple[str, int]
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

    def consult(self, path: Path) -> None:
        if path.resolve() in self.files:
            return
        self.files.append(path.resolve())
        for clause in read_clauses(path):
            name, arguments, _, text = clause
            if arguments is None:
                self._direct(clause, path)
            elif text:
                self.rules[name, len(arguments)].append(text)
            else:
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
        files = (*self.files, *{Path(place.source) for _, _, place in examples})
        return Dataset(target, list(labels.values()), by_signature(relations), source, files=files)

    def _apply_rules(self, target: Relation) -> None:
        wanted = [each for each in self.rules if each in self.used or not self.used]
        if not wanted:
            return
        domains: dict[str | None, dict] = defaultdict(dict)
        for arguments, rows in [
            (target.arguments, target.rows),
            *(
                (self.declared.get(p) or (Argument("", p[0]),) * (p[1] == 1), r)
                for p, r in self.facts.items()
            ),
        ]:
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
        if path.is_file():
            return path
    raise GramloomError(f"consults {name}, which is not in {beside.parent}; put it there", place)


def _labels(examples: list[tuple[Compound, str, Place]], head: Predicate) -> dict[tuple, str | None]:
    labels: dict[tuple, str | None] = {}
    for term, label, place in examples:
        if (term.name, len(term.arguments)) != head:
            message = f"{show(term)} is not an example of {head[0]}/{head[1]}, as the first one is"
            raise GramloomError(f"{message}; keep to one target", place)
        if labels.setdefault(constant(term.arguments), label) != label:
            raise GramloomError(f"{show(term)} is both {POSITIVE} and {NEGATIVE}; remove one", place)
    return labels

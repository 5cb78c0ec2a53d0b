"""What Aleph's and Popper's files share: Prolog facts and rules, with declarations about them."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from gramloom.relational.data.terms import MAX_NESTING, Compound, constant, plain, show
from gramloom.relational.readers.companions import companion
from gramloom.relational.readers.prolog import Clause, Operators, is_variable, parse_goals, read_clauses
from gramloom.relational.readers.swi_prolog import Predicate, Query, derive

log = logging.getLogger(__name__)

_STRAY = 20  # facts of one name and another arity are a slip if they are this many times fewer
_RULE_ROUNDS = 7  # in which rules are applied to their own answers, as a clause has no more steps
_MOST_NEW_TERMS = 100_000  # in one round; rules that branch make exponentially many
_CONSULTS = ("consult", "reconsult", "ensure_loaded", "include", "use_module")
_UNDERSTOOD = ("mode", "determination", "[", "op(", "dynamic", "table", *_CONSULTS)
_changes_clauses = re.compile(r"\b(assert[az]?|retract(all)?|abolish|load_files)\(|^\s*if\(").search
# The others would call a predicate outside the sandbox.
_TABLING_MODES = ("min", "max", "first", "last", "sum")

_Facts = dict[Predicate, list[tuple]]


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
    operators: Operators = field(default_factory=Operators)
    for_prolog: list[Compound] = field(default_factory=list)  # declarations, as swi_prolog.pl takes them
    strays: dict[Predicate, list[tuple[str, Place]]] = field(default_factory=lambda: defaultdict(list))

    def consult(self, path: Path) -> None:
        if path.resolve() in self.files:
            return
        self.files.append(path.resolve())
        for clause in read_clauses(path, operators=self.operators):
            name, arguments, line, text, stray = clause
            if arguments is None:
                self._direct(clause, path)
            elif text:
                self.rules[name, len(arguments)].append(text)
                if stray:
                    self.strays[name, len(arguments)].append((stray, Place(str(path), line)))
            else:
                if (name, len(arguments)) not in self.facts:
                    self.firsts[name, len(arguments)] = Place(str(path), line)
                nested = Compound in map(type, arguments) or tuple in map(type, arguments)
                self.facts[name, len(arguments)].append(constant(arguments) if nested else arguments)
                if name in ("modeh", "modeb", "determination"):
                    self.directives.append(Compound(name, arguments))

    def _direct(self, clause: Clause, path: Path) -> None:
        place, shown = Place(str(path), clause.line), f"\n  :-{clause.text[:200]}."
        if _changes_clauses(clause.text):
            raise GramloomError(
                f"directives are not run; write out the clauses that this one gives:{shown}", place
            )
        try:
            goals = parse_goals(clause.text, self.operators)
            self._declare(goals)
        except GramloomError as error:
            if clause.text.lstrip().startswith(_UNDERSTOOD):
                raise GramloomError(f"{error}; correct this directive:{shown}", place) from None
            return
        for each in goals:
            if isinstance(each, Compound) and each.name in _CONSULTS and each.arguments:
                each = each.arguments[0] if isinstance(each.arguments[0], tuple) else each.arguments[:1]
            if isinstance(each, tuple):
                for file in each:
                    if not (isinstance(file, Compound) and file.name == "library"):
                        self.consult(_consulted(file, path, place))
            elif isinstance(each, Compound):
                self.directives.append(each)

    def _declare(self, goals: list) -> None:
        """In `dynamic a/1, b/1`, the later goals belong to the first."""
        kind = ""
        for goal in goals:
            match goal:
                case Compound("op", (priority, type_, names)):
                    self.operators.declare(priority, type_, names)
                    self.for_prolog.append(goal)
                case Compound("module", (_, tuple(exports))):
                    self._declare(list(exports))
                case Compound("set_prolog_flag", ("double_quotes", reading)):
                    self.for_prolog.append(Compound("double_quotes", (reading,)))
                case Compound("dynamic" | "table", arguments):
                    kind = goal.name
                    self.for_prolog += _declarations(kind, arguments)
                case _ if kind:
                    self.for_prolog += _declarations(kind, goal)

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
        faults = self._apply_rules(target)
        relations = [
            Relation(
                each[0],
                self.declared.get(each) or numbered(*each),
                list(dict.fromkeys(self.facts.get(each, ()))),
                unused=bool(self.used) and each not in self.used,
                fault=faults.get(each, ""),
            )
            for each in {**self.facts, **faults}
        ]
        if unused := [f"{r.name}/{len(r.arguments)}" for r in relations if r.unused]:
            log.info("Not declared, so left out (--role NAME=use adds one): %s", ", ".join(unused))
        if absent := sorted(self.used - self.facts.keys() - self.rules.keys() - {head}):
            log.info("Declared, but without facts: %s", ", ".join(f"{n}/{a}" for n, a in absent))
        return _with_classes(
            Dataset(target, list(labels.values()), by_signature(relations), source, files=tuple(self.files))
        )

    def _refuse_strays(self) -> None:
        """Slips that Prolog accepts: a name with a capital, and a decimal comma, which adds an argument."""
        for predicate, strays in self.strays.items():
            if len(self.rules.get(predicate, ())) == len(strays) < len(self.facts.get(predicate, ())):
                name, place = strays[0]
                message = f"{name} is a variable, where the other facts of {predicate[0]} have none"
                raise GramloomError(f"{message}; write '{name}' for a name, or _ for anything", place)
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

    def _apply_rules(self, target: Relation) -> dict[Predicate, str]:
        """Add the facts that rules give, and return what is wrong with those that matter and give none."""
        wanted = [each for each in self.rules if each[1] and (each in self.used or not self.used)]
        if not wanted:
            return {}
        queries = self._queries(wanted, target, {})
        facts, faults = derive(self.facts, self.rules, self.for_prolog, queries)
        self._apply_to_answers([query for query in queries if query.predicate not in faults], target, facts)
        for name, arity in [each for each in faults if not self._looks_at_examples(each, target)]:
            log.info(
                "Left out %s/%d, a test on values alone: its rules %s.",
                name,
                arity,
                faults.pop((name, arity)),
            )
        self.facts |= facts
        return faults

    def _queries(self, wanted: list[Predicate], target: Relation, derived: _Facts) -> list[Query]:
        """Each predicate with the constants of its input's type, or with all where the type is unknown."""
        domains: dict[str | None, dict] = defaultdict(dict)
        typed: list[tuple[tuple[Argument, ...], Sequence[tuple]]] = [(target.arguments, target.rows)]
        for (name, arity), rows in [*self.facts.items(), *derived.items()]:
            # A fact such as mol(m1) lists a constant of the type mol.
            itself = (Argument("", name),) if arity == 1 else numbered(name, arity)
            typed.append((self.declared.get((name, arity)) or itself, rows))
        for arguments, known in typed:
            for n, argument in enumerate(arguments):
                domains[argument.type] |= dict.fromkeys(row[n] for row in known)
        queries, everything = [], list({each: None for domain in domains.values() for each in domain})
        for each in wanted:
            bound = self.inputs.get(each, 0)
            kind = self.declared[each][bound].type if each in self.declared else None
            own = list(domains[kind]) if kind else []
            queries.append(Query(each, bound, own or everything, bool(own)))
        return queries

    def _apply_to_answers(self, queries: list[Query], target: Relation, derived: _Facts) -> None:
        """Add to `derived` what the rules say of the terms that they have made, such as the tail of a tail."""
        asked = {query.predicate: set(query.inputs) for query in queries}
        for _ in range(_RULE_ROUNDS):
            queries = [
                query._replace(inputs=new)
                for query in self._queries(list(asked), target, derived)
                if (new := [each for each in query.inputs if each not in asked[query.predicate]])
            ]
            if not queries:
                return
            if max(len(query.inputs) for query in queries) > _MOST_NEW_TERMS:
                log.warning(
                    "the rules make over %s new terms, which they are not applied to in turn; "
                    "Prolog may prove a clause of more examples than it is said to cover",
                    f"{_MOST_NEW_TERMS:,}",
                )
                return
            more, faults = derive(self.facts, self.rules, self.for_prolog, queries)
            for predicate, rows in more.items():
                derived[predicate] = list(dict.fromkeys([*derived.get(predicate, ()), *rows]))
            for query in queries:
                asked[query.predicate].update(query.inputs)
            asked = {predicate: inputs for predicate, inputs in asked.items() if predicate not in faults}

    def _looks_at_examples(self, predicate: Predicate, target: Relation) -> bool:
        """Whether it takes an example, has facts or calls any. A comparison such as gteq/2 does not."""
        types = {argument.type for argument in self.declared.get(predicate, ())}
        names = (
            a.type for n, a in enumerate(target.arguments) if a.type and str in map(type, target.column(n))
        )
        if types.intersection(names):
            return True
        reached = [predicate[0]]
        for name in reached:
            texts = [text for (own, _), texts in self.rules.items() if own == name for text in texts]
            reached += set(re.findall(r"\w+", " ".join(texts))).difference(reached)
        return any(name in reached for name, _ in self.facts)


def _declarations(kind: str, named: Any) -> list[Compound]:
    """For `dynamic` or `table`, one for each predicate that is `named`."""
    match named:
        case tuple(parts) | Compound("", parts):
            return [each for part in parts for each in _declarations(kind, part)]
        case Compound("as", (part, _)) | Compound(":", (_, part)):
            return _declarations(kind, part)
        case Compound("/" | "//" as sign, (name, int(arity))) if 0 <= arity <= MAX_NESTING:
            arity += 2 if sign == "//" else 0
            return [Compound(kind, (constant(name), ("_",) * arity if kind == "table" else arity))]
        case Compound(name, modes) if kind == "table":
            if not all(is_variable(mode) or mode in _TABLING_MODES for mode in modes):
                raise GramloomError(f"a tabled argument may have the modes {', '.join(_TABLING_MODES)}")
            return [Compound(kind, (name, modes))]
    return []


def _with_classes(data: Dataset) -> Dataset:
    """Where the last argument follows from the others and names a class, as in kind(b1, safe), it is the label.

    It does so under a mode such as #class, if there are no negative examples, or if no fact has any of its values.
    """
    *keys, last = data.head.arguments
    kept = [row for row, label in zip(data.head.rows, data.labels) if label == POSITIVE]
    if not keys or not kept or len({row[:-1] for row in kept}) < len(kept):
        return data
    if not last.coded and len(kept) < len(data):
        values = set(data.head.column(len(keys)))
        columns = (each.column(n) for each in data.relations.values() for n in range(len(each.arguments)))
        if len({row[-1] for row in kept}) > len(kept) // 2 or not all(map(values.isdisjoint, columns)):
            return data
    head = replace(data.head, arguments=tuple(keys), rows=[row[:-1] for row in kept])
    return replace(data, head=head, labels=[show(row[-1]) if last.coded else plain(row[-1]) for row in kept])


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

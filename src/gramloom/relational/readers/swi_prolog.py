"""Background rules, turned into facts by SWI-Prolog in its sandbox."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gramloom.formats.text import write_text
from gramloom.relational.data.terms import Compound, atom, constant, plain, show
from gramloom.relational.readers.prolog import parse_clauses, parse_goals

MAX_RULE_SECONDS = 120

Predicate = tuple[str, int]


class Query(NamedTuple):
    """A predicate to evaluate, with argument `bound` set to each of `inputs`, which are of its type if `typed`."""

    predicate: Predicate
    bound: int
    inputs: list
    typed: bool


class Derived(NamedTuple):
    """The ground answers, and what is wrong with the rules of each predicate whose answers cannot be had."""

    facts: dict[Predicate, list[tuple]]
    faults: dict[Predicate, str]


def derive(
    facts: Mapping[Predicate, list[tuple]],
    rules: Mapping[Predicate, list[str]],
    declarations: Sequence[Compound],
    queries: Sequence[Query],
) -> Derived:
    """`declarations` are those that swi_prolog.pl knows."""
    asked = [query.predicate for query in queries]
    if not (swipl := shutil.which("swipl")):
        return Derived({}, dict.fromkeys(asked, "need SWI-Prolog (swipl), which is not installed"))
    terms = (Compound(name, row) if row else name for (name, _), rows in facts.items() for row in rows)
    clauses = [Compound("fact", (term,)) for term in terms]
    clauses += [
        Compound("rule", (*predicate, atom(text))) for predicate, texts in rules.items() for text in texts
    ]
    goals = [
        Compound("query", (*predicate, bound + 1, Compound("typed" if typed else "any", (tuple(inputs),))))
        for predicate, bound, inputs, typed in queries
    ]
    if (output := _run(swipl, declarations=declarations, clauses=clauses, queries=goals)) is None:
        return Derived({}, dict.fromkeys(asked, f"take over {MAX_RULE_SECONDS} s, or stop Prolog"))
    found = Derived({}, {})
    for name, arguments, _, text, _ in parse_clauses(output, "SWI-Prolog's answers"):
        if arguments is None:
            name, arity, cause = parse_goals(text)[0].arguments
            found.faults[name, arity] = plain(cause)[:200]
        else:
            found.facts.setdefault((name, len(arguments)), []).append(constant(arguments))
    return found


def _run(swipl: str, **files: Sequence[Compound]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, terms in files.items():
            write_text(Path(folder, name), "".join(f"{show(term)}.\n" for term in terms))
        script = Path(__file__).with_suffix(".pl")
        command = [swipl, "-q", "-f", "none", "-g", "main", "-t", "halt", str(script)]
        try:
            done = subprocess.run(
                command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=MAX_RULE_SECONDS
            )
        except subprocess.TimeoutExpired:
            return None
        return None if done.returncode else done.stdout.decode("utf-8", "replace")

"""Background rules, turned into facts by SWI-Prolog in its sandbox."""

import logging
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gramloom.formats.text import write_text
from gramloom.relational.data.terms import Compound, constant, show
from gramloom.relational.readers.prolog import parse_clauses

log = logging.getLogger(__name__)

MAX_RULE_SECONDS = 120


class Query(NamedTuple):
    """A predicate to evaluate, with argument `bound` set to each of `inputs`, if there are any."""

    name: str
    arity: int
    bound: int
    inputs: list


def derive(
    facts: Mapping[tuple[str, int], list[tuple]], rules: list[str], queries: list[Query]
) -> dict[tuple[str, int], list[tuple]]:
    """The ground answers to each query. A warning names those that cannot be had."""
    derived: dict[tuple[str, int], list[tuple]] = {}
    cause = "they are defined by rules, which need SWI-Prolog (swipl) to be installed"
    if swipl := shutil.which("swipl"):
        cause = "their rules are unsafe, raise an error, do not end or give no ground answer"
        lines = [
            show(Compound(name, row)) if row else name for (name, _), rows in facts.items() for row in rows
        ]
        asked = [show(Compound("query", (q.name, q.arity, q.bound + 1, tuple(q.inputs)))) for q in queries]
        for clause in parse_clauses(_run(swipl, [*lines, *rules], asked), strict=()):
            if clause.arguments is not None:
                derived.setdefault((clause.name, len(clause.arguments)), []).append(
                    constant(clause.arguments)
                )
    if missing := [f"{q.name}/{q.arity}" for q in queries if (q.name, q.arity) not in derived]:
        log.warning("left out %s: %s", ", ".join(missing), cause)
    return derived


def _run(swipl: str, clauses: list[str], queries: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in [("clauses", clauses), ("queries", queries)]:
            write_text(Path(folder, name), "".join(f"{line}\n.\n" for line in lines))
        script = Path(__file__).with_suffix(".pl")
        command = [swipl, "-q", "-f", "none", "-g", "main", "-t", "halt", str(script)]
        try:
            done = subprocess.run(
                command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=MAX_RULE_SECONDS
            )
        except subprocess.TimeoutExpired:
            return ""
        return done.stdout.decode("utf-8", "replace")

"""The problems of a study, read once and then sent to wherever its runs take place."""

import copy
import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, fields
from difflib import get_close_matches
from numbers import Real
from typing import Any

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.evolution.evaluators.base import Evaluator, RunContext
from gramloom.evolution.evaluators.callbacks import CommandFitness, FunctionFitness
from gramloom.evolution.identity import grammar_identity
from gramloom.evolution.kernels import Programs
from gramloom.evolution.settings import Settings
from gramloom.formats.checkpoint import fingerprint
from gramloom.formats.grammars import load_grammar
from gramloom.formats.tables.table import read_table
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar
from gramloom.models.choice_of_columns import row_labels
from gramloom.models.dataset import Dataset
from gramloom.models.formulas.fitness import TableFitness
from gramloom.models.networks.fitness import network_problem
from gramloom.runtime.user_code.functions import FileFunction
from gramloom.runtime.user_code.workers import DEFAULT_TIMEOUT
from gramloom.studies.problems import NAMES, problem

TEST_SHARE = 0.3
SETTINGS = (*(field.name for field in fields(Settings) if field.name != "objectives"), "time_limit", "goal")
_PATH = str | os.PathLike
_KINDS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(["problem", "target", "task", "start", "dialect", "method"], (str, "a name in quotes")),
    **dict.fromkeys(["maximize", "network", "paper", "cache", "codon_for_single"], (bool, "true or false")),
    **dict.fromkeys(["test_share", "timeout", "time_limit", "goal"], (Real, "a number")),
    "grammar": (_PATH | Grammar, "a grammar's file"),
    "folds": (_PATH, "a file's name"),
    "workdir": (_PATH, "a folder's name"),
    "command": (str, "a command in quotes"),
}
_TABLE_KEYS = ("target", "task", "network", "test_share", "folds")
_KEYS = (
    "problem",
    "grammar",
    "start",
    "dialect",
    "data",
    *_TABLE_KEYS,
    "fitness",
    "command",
    "timeout",
    "workdir",
    "maximize",
)


@dataclass(frozen=True)
class ProblemSpec:
    """What is good is said by one of `builtin`, `data` and `function`, or by `builtin` and `data`."""

    builtin: str | None
    grammar: Grammar | None
    data: Dataset | None
    network: bool
    test_share: float
    folds: list[np.ndarray]  # the test rows of each
    function: FunctionFitness | None
    maximize: bool
    settings: dict[str, Any]

    def for_run(self, seed: int, paper: bool) -> tuple[Grammar, Evaluator, Dataset | None]:
        """The grammar, the fitness, and any rows held out. One seed gives every method the same rows."""
        train, test = self._split(seed)
        own, fitness = None, copy.copy(self.function) if self.function else Evaluator()
        if self.builtin:
            own, fitness = problem(self.builtin, train)
        elif train and self.network:
            own, fitness = network_problem(train, paper=paper)
        elif train:
            fitness = TableFitness(train)
        grammar = self.grammar or own
        assert grammar is not None
        return grammar, fitness, test

    def identity(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "the problem": self.builtin,
            "network": self.network,
            "maximize": self.maximize,
        }
        found["the grammar"] = self.grammar and grammar_identity(self.grammar)
        if self.data:
            found |= self.data.identity() | {"test share": self.test_share}
            found["the file of folds"] = fingerprint(*self.folds)
        return found | (self.function.identity() if self.function else {})

    def contradiction(self, texts: list[str], saved: list[float]) -> str | None:
        """`FunctionFitness.contradiction`, where the fitness is users' code."""
        if not (self.function and self.grammar) or self.function.generation is not None:
            return None
        with closing(copy.copy(self.function)) as fitness:
            fitness.prepare(Programs.of_texts([]), RunContext(self.grammar, self.maximize, jobs=1))
            return fitness.contradiction(texts, saved)

    def _split(self, seed: int) -> tuple[Dataset | None, Dataset | None]:
        data = copy.deepcopy(self.data)  # a table takes note of the texts that a run's programs name
        if data and self.folds:
            held = self.folds[seed % len(self.folds)]
            return data.take(np.setdiff1d(np.arange(data.rows), held)), data.take(held)
        return data.split(self.test_share, seed) if data else (None, None)


def read_problem(name: str, given: Mapping[str, Any], earlier: bool = False) -> ProblemSpec:
    """With `earlier`, a table is read as versions 0.1 and 0.2 read it: with dates as text, and every column."""
    check_keys(given, (*_KEYS, *(key for key in SETTINGS if key != "method")))
    get = given.get
    own = [key for key in ("fitness", "command", "network") if get(key)]
    builtin = get("problem", name if not own and (name in NAMES or get("data") is None) else None)
    sources = [*own, "problem"] if builtin else list(own)
    if get("data") is not None:
        sources.append("data")
    if len(sources) > 1 and sources not in (["problem", "data"], ["network", "data"]):
        raise GramloomError(f"{' and '.join(sources)} each say what is good; give one of them")
    if get("data") is None and (stray := given.keys() & _TABLE_KEYS):
        raise GramloomError(f"{min(stray)} is for a table; add data")
    task: Any = "classification" if get("network") else get("task")
    data = None if get("data") is None else Dataset.of(given["data"], get("target"), task)
    if data and earlier:
        data = data.with_dates_as_text()
    elif data and get("network") and not get("grammar"):
        data = data.without(row_labels(data))
    if builtin:
        problem(builtin, data)
    grammar = get("grammar")
    if isinstance(grammar, _PATH):
        grammar = load_grammar(
            grammar, start=get("start"), dialect=get("dialect"), variables=data.sizes if data else None
        )
    if not (grammar or builtin or get("network")):
        raise GramloomError("there is no grammar to search; name its file")
    return ProblemSpec(
        builtin=builtin,
        grammar=grammar,
        data=data,
        network=get("network", False),
        test_share=get("test_share", TEST_SHARE),
        folds=_read_folds(given["folds"], data.rows) if data and get("folds") else [],
        function=_function(get("fitness"), get("command"), get("timeout", DEFAULT_TIMEOUT), get("workdir")),
        maximize=get("maximize", False),
        settings={key: value for key, value in given.items() if key in SETTINGS},
    )


def check_keys(given: Mapping[str, Any], known: tuple[str, ...]) -> None:
    if not isinstance(given, Mapping):
        raise GramloomError(f"{given!r:.60} is not a table of settings; write one")
    for key, value in given.items():
        if key not in known:
            close = get_close_matches(key, known, n=1)
            advice = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"
            raise GramloomError(f"{key} has no meaning here; {advice}")
        kind, wanted = _KINDS.get(key, (object, ""))
        if value is not None and not isinstance(value, kind):
            raise GramloomError(f"{key} is {value!r:.60}; give {wanted}")


def _function(fitness: Any, command: Any, timeout: float, workdir: PathLike | None) -> FunctionFitness | None:
    if isinstance(fitness, str):
        return FunctionFitness(FileFunction(fitness, workdir), timeout=timeout, processes=True)
    if isinstance(fitness, FunctionFitness):
        return fitness
    if callable(fitness):
        return FunctionFitness(fitness, timeout=timeout)
    if fitness:
        raise GramloomError(f"fitness is {fitness!r:.60}; give a function, or FILE.py:FUNCTION")
    return CommandFitness(command, timeout=timeout, workdir=workdir) if command else None


def _read_folds(path: PathLike, rows: int) -> list[np.ndarray]:
    table, folds = read_table(path), dict[str, list[int]]()
    for line, cells in zip(table.lines, table.rows):
        if len(cells) != 2 or not cells[1].strip().isdecimal() or not 1 <= int(cells[1]) <= rows:
            raise GramloomError(f"give a fold, and a test row from 1 to {rows:,}", Place(table.source, line))
        folds.setdefault(cells[0].strip(), []).append(int(cells[1]) - 1)
    if not folds or not all(2 <= len(set(fold)) <= rows - 2 for fold in folds.values()):
        raise GramloomError("give each fold 2 test rows or more, and leave as many", Place(table.source))
    return [np.unique(fold) for fold in folds.values()]

"""The experiments of Lourenço's "Evolving Grammars: A Structured Point of View", as studies."""

from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.evolution.settings import METHODS
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar
from gramloom.studies.problems import NAMES, problem

NETWORK_TABLES = ("flame", "wdbc", "ionosphere", "sonar")
NETWORK_METHODS = ("ge", "sge", "dsge")
_PAPER = {"paper": True, "population": 1000, "generations": 49}  # with the first, 50,000 individuals


def comparison_plan(folder: PathLike) -> dict[str, Any]:
    """Keywords for `study`. Without Whigham et al.'s folds in `folder`, Boston is split at random."""
    boston, folds = {"data": _table(folder, "boston_housing")}, Path(folder, "boston_housing_folds.csv")
    boston |= {"folds": folds} if folds.is_file() else {}
    return {"methods": METHODS, "problems": {name: {} for name in NAMES} | {"boston": boston}, **_PAPER}


def network_plan(folder: PathLike) -> dict[str, Any]:
    problems = {name: {"network": True, "data": _table(folder, name)} for name in NETWORK_TABLES}
    return {"methods": NETWORK_METHODS, "problems": problems, **_PAPER}


def locality_grammars(folder: PathLike) -> dict[str, Grammar]:
    return {
        name: problem(name, _table(folder, "boston_housing") if name == "boston" else None).grammar
        for name in NAMES
    }


def _table(folder: PathLike, name: str) -> Path:
    if not (path := Path(folder, f"{name}.csv")).is_file():
        raise GramloomError(f"has no {path.name}; docs/studies.md lists the tables", Place(str(folder)))
    return path

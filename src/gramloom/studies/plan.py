"""A study as a TOML file, whose keys are the arguments of `study`."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, read_text, source_name
from gramloom.studies.problem_specs import SETTINGS, check_keys
from gramloom.studies.study import named

_FILES = ("grammar", "data", "folds", "fitness", "workdir")


def load_plan(path: PathLike, allow_code: bool = False) -> dict[str, Any]:
    """Keywords for `study`. The files that it names are found from its own folder.

    A plan that names a function or a command is refused, unless `allow_code` says that it may be run.
    """
    text = read_text(path)
    try:
        plan = tomllib.loads(text)
        check_keys(plan, ("methods", "problems", "seeds", "seed", *SETTINGS))
    except GramloomError as error:
        raise GramloomError(error.message, Place(source_name(path))) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        cause = str(error).partition(" (at ")[0]
        message = f"is not TOML ({cause[:1].lower()}{cause[1:]}); docs/studies.md has an example"
        raise GramloomError(message, Place(source_name(path), int(line[1]) if line else 0)) from None
    problems = plan.get("problems")
    tables = problems.values() if isinstance(problems, dict) else []
    for given in tables:
        if not isinstance(given, dict):
            continue
        if not allow_code and (code := given.get("command") or given.get("fitness")):
            message = f"would run {code!r:.200}; if you trust the plan, give --allow-code"
            raise GramloomError(message, Place(source_name(path)))
        for key in given.keys() & _FILES:
            given[key] = str(Path(path).parent / Path(str(given[key])).expanduser())
    return plan


def amended(
    plan: dict[str, Any], methods: Sequence[str], problems: Sequence[str], own: dict[str, Any]
) -> dict[str, Any]:
    """The plan, kept to any methods and problems that are named, and with the problem that `own` describes."""
    chosen = {
        "methods": _chosen(plan.get("methods"), methods),
        "problems": _chosen(plan.get("problems"), problems),
    }
    if own:
        if "grammar" not in own and "boston" not in chosen["problems"]:
            raise GramloomError(
                f"--{next(iter(own)).replace('_', '-')} needs a grammar to search; add --grammar"
            )
        name = Path(own["grammar"]).name if "grammar" in own else "boston"
        chosen["problems"][name] = chosen["problems"].get(name, {}) | own
    if not chosen["problems"]:
        raise GramloomError("a study needs problems; give a TOML file, --problems or --grammar")
    return plan | {key: value for key, value in chosen.items() if value}


def _chosen(planned: Any, names: Sequence[str]) -> dict[str, Any]:
    known = dict(named(planned, "name")) if planned else {}
    return {name: known.get(name, {}) for name in names} or known

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gramloom.cli.console import DONE, INTERRUPTED, print_json, print_lines, print_texts, showing_progress
from gramloom.cli.evolve_options import Fitness, Limits, Modelling, Search
from gramloom.cli.options import (
    Checkpoint,
    Dialect,
    Encoding,
    Flag,
    Jobs,
    Json,
    Quiet,
    SampleFormat,
    Scheduler,
    Seed,
    Start,
    Variables,
)
from gramloom.errors import GramloomError

if TYPE_CHECKING:
    from gramloom.evolution.evaluators.base import Evaluator
    from gramloom.grammar.model import Grammar
    from gramloom.models.dataset import Dataset
    from gramloom.models.fit import Fitted

log = logging.getLogger(__name__)

_HOLDOUT, _ROWS_FOR_HOLDOUT = 0.2, 25  # a fifth of fewer rows gives no score worth printing


def evolve(
    grammar: str | None = None,
    /,
    *,
    good: Fitness = Fitness(),  # noqa: B008
    model: Modelling = Modelling(),  # noqa: B008
    search: Search = Search(),  # noqa: B008
    limits: Limits = Limits(),  # noqa: B008
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    format: SampleFormat = None,
    front: Flag = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Search a grammar's language for the best program.

    Say what is good with one of --data, --fitness, --command, --cases and --problem.
    The best program is printed, also at the time limit and on Ctrl-C.

    Args:
        grammar: A grammar file; its extension names the format. A problem brings its own, and one is made for a table.
        front: Print the best program of each size, not only the best of all.
    """
    import gramloom
    from gramloom.models.dataset import Dataset

    _check_fitness(good, grammar)
    _check_model(model, good)
    _check_outputs(model, [good.data, good.functions, grammar, *(search.start_from or ())], checkpoint)
    table = Dataset.load(good.data, good.target, good.task, good.ignore, good.weights) if good.data else None
    rules, evaluator = _evaluator(good, table)
    if grammar:
        known = table or getattr(evaluator, "data", None)
        sizes = known.sizes if known and variables is None else variables
        rules = gramloom.load_grammar(grammar, start=start, dialect=dialect, variables=sizes)
    settings: dict[str, Any] = (
        vars(search) | vars(limits) | {"seed": seed, "jobs": jobs, "checkpoint": checkpoint}
    )
    settings |= {
        "maximize": good.maximize,
        "cache": False if good.no_cache else None,
        "objectives": good.objectives,
    }
    settings["recursion_of"] = _levels(limits.recursion_of)
    settings["start_from"] = gramloom.load_samples(*(search.start_from or ()), format=format)
    with gramloom.cluster(scheduler) as settings["executor"], showing_progress(quiet) as settings["progress"]:
        if rules and evaluator:
            fitted, result = None, gramloom.evolve(rules, evaluator, **settings)
        else:
            assert table
            fitted = _fit(table, rules, good, model, settings)
            result = fitted.result
    if json:
        print_json((fitted or result).to_json())
    elif result.pareto_front:
        print_lines(
            "\t".join([*(f"{value:.6g}" for value in values), text])
            for _, values, text in result.pareto_front
        )
    elif front:
        print_lines(["size  fitness       program"])
        print_lines(f"{size:4}  {value:<12.6g}  {text}" for size, value, text in result.front)
    else:
        print_texts([result.best])
    log.info("%s", result.summary())
    if fitted:
        log.info("%s", fitted.summary())
        _save(fitted, model)
    return INTERRUPTED if result.stopped == "interrupted" else DONE


def _levels(words: tuple[str, ...]) -> dict[str, int] | None:
    pairs = [word.rpartition("=") for word in words]
    for name, equals, level in pairs:
        if not (name and level.isdecimal()):
            raise GramloomError(f"--recursion-of got {name + equals + level!r}; write NAME=N, as in expr=4")
    return {name: int(level) for name, _, level in pairs} or None


def _table_options(good: Fitness) -> dict[str, Any]:
    options = {"scaling": False} if good.no_scaling else {}
    options |= {"constants": False} if good.no_constants else {}
    return options | ({} if good.rows is None else {"rows": good.rows})


def _evaluator(good: Fitness, table: "Dataset | None") -> "tuple[Grammar | None, Evaluator | None]":
    """A problem's grammar, and the evaluator unless a model of the table is wanted."""
    import gramloom
    from gramloom.runtime.user_code.functions import FileFunction

    if good.problem:
        return gramloom.problem(good.problem, table, task=good.task, **_table_options(good))
    timeout: dict[str, Any] = {} if good.timeout is None else {"timeout": good.timeout}
    if good.cases:
        return None, gramloom.CaseFitness(good.cases, good.target, **timeout)
    if good.fitness:
        function = FileFunction(good.fitness, good.workdir)
        return None, gramloom.FunctionFitness(function, batch=good.batch, **timeout, processes=True)
    if good.command:
        return None, gramloom.CommandFitness(good.command, **timeout, workdir=good.workdir)
    return None, None


def _fit(
    table: "Dataset", rules: "Grammar | None", good: Fitness, model: Modelling, settings: dict[str, Any]
) -> "Fitted":
    import gramloom

    values = set(table.target.tolist())
    if not (good.task or model.network or len(table.classes)) and len(values) <= min(10, table.rows / 10):
        message = "%r has %d values, and is predicted as a number; for classes, add --task classification"
        log.info(message, table.target_name, len(values))
    holdout = model.holdout
    if holdout is None:
        holdout = _HOLDOUT if not rules and table.rows >= _ROWS_FOR_HOLDOUT else 0.0
    options = _table_options(good) | ({"layers": model.layers} if model.network else {})
    return gramloom.fit_model(
        table,
        grammar=rules,
        network=model.network,
        holdout=holdout,
        balanced=good.balanced,
        functions=good.functions,
        adapt=not rules,
        options=options,
        **settings,
    )


def _check_fitness(good: Fitness, grammar: str | None) -> None:
    sources = {"--problem": good.problem, "--data": not good.problem and good.data}
    sources |= {"--fitness": good.fitness, "--command": good.command, "--cases": good.cases}
    given = [name for name, value in sources.items() if value]
    if not given:
        raise GramloomError(
            "say what is good, with --data TABLE, --fitness FILE.py:FUNCTION, --command, --cases or --problem"
        )
    if len(given) > 1:
        raise GramloomError(f"{' and '.join(given)} each say what is good; give one of them")
    if not (grammar or good.problem or good.data):
        raise GramloomError(f"{given[0]} needs a grammar to search; name its file first")
    tabular = good.problem not in (None, "ant")
    if not good.data and (
        (good.target and not good.cases)
        or good.ignore
        or ((good.task or _table_options(good)) and not tabular)
    ):
        options = "--target, --ignore, --task, --rows, --no-scaling and --no-constants"
        raise GramloomError(f"{options} are for a table; add --data")
    if (good.weights or good.balanced or good.functions) and (good.problem or not good.data):
        raise GramloomError(
            "--weights, --balanced and --functions are for a table; give --data, and no --problem"
        )
    if good.objectives not in (None, 1) and not (good.fitness or good.command):
        raise GramloomError("--objectives is for a function or a command; add --fitness or --command")
    if good.batch and not good.fitness:
        raise GramloomError("--batch is for a Python function; add --fitness")


def _check_model(model: Modelling, good: Fitness) -> None:
    if (good.problem or not good.data) and (model.output or model.holdout or model.network or model.draw):
        raise GramloomError(
            "-o, --holdout, --network and --draw are for a table; give --data, and no --problem"
        )
    if model.layers is not None and not model.network:
        raise GramloomError("--layers is for a network; add --network")
    if model.network and (good.no_scaling or good.no_constants or good.task == "regression"):
        raise GramloomError("a network classifies; leave out --task, --no-scaling and --no-constants")


def _check_outputs(model: Modelling, inputs: list[str | None], checkpoint: str | None) -> None:
    from gramloom.formats.tables.table import split_table_name
    from gramloom.formats.text import check_output

    if model.draw and (not model.draw.lower().endswith(".svg") or model.draw == model.output):
        raise GramloomError(f"--draw needs a file of its own whose name ends with .svg, and got {model.draw}")
    for path in filter(None, [model.output, model.draw]):
        check_output(path, [split_table_name(each)[0] for each in inputs if each])
        if checkpoint and Path(checkpoint).resolve() == Path(path).resolve():
            raise GramloomError(
                f"{checkpoint} is both the checkpoint and an output; give each a file of its own"
            )


def _save(fitted: "Fitted", model: Modelling) -> None:
    from gramloom.formats.text import write_text
    from gramloom.models.files import save_model

    if model.output:
        save_model(fitted.model, model.output)
    if model.draw:
        write_text(model.draw, fitted.svg())

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

from gramloom.cli.console import DONE, INTERRUPTED, print_json, print_table, showing_progress
from gramloom.cli.options import (
    OUTPUT,
    Checkpoint,
    Dialect,
    Encoding,
    Flag,
    Jobs,
    Json,
    Quiet,
    Scheduler,
    Seed,
    Start,
    Variables,
    Workdir,
)
from gramloom.errors import GramloomError

if TYPE_CHECKING:
    from gramloom.studies.locality import Drift
    from gramloom.studies.outcome import Study

log = logging.getLogger(__name__)

study = App(help="Compare methods of evolution over problems and seeds, with curves and rank tests.")

Methods = Annotated[
    list[str] | None,
    Parameter(
        name=["--methods", "--method"],
        consume_multiple=True,
        help="Of random, ge, cfggp, sge and dsge. All by default.",
    ),
]
Problems = Annotated[
    list[str] | None,
    Parameter(
        name=["--problems", "--problem"],
        consume_multiple=True,
        help="Of multiplexer11, parity5, ant, quartic and boston.",
    ),
]
Folder = Annotated[str, OUTPUT, Parameter(help="The folder for the tables, pictures and page.")]
Overwrite = Annotated[Flag, Parameter(help="Replace the results that are in that folder.")]
Paper = Annotated[Flag, Parameter(help="Use the plain settings of the structured GE papers.")]
Seeds = Annotated[int | None, Parameter(help="Runs of each method on each problem, 30 by default.")]

_DRIFT_COLUMNS = ("invalid", "distance", "relative")


@study.default
def compare(
    plan: str | None = None,
    /,
    *,
    methods: Methods = None,
    problems: Problems = None,
    seeds: Seeds = None,
    grammar: str | None = None,
    data: str | None = None,
    target: str | None = None,
    test_share: float | None = None,
    fitness: str | None = None,
    command: str | None = None,
    allow_code: Flag = False,
    workdir: Workdir = None,
    maximize: Flag = False,
    paper: Paper = False,
    population: int | None = None,
    generations: int | None = None,
    time_limit: float | None = None,
    start: Start = None,
    dialect: Dialect = None,
    output: Folder = "study",
    overwrite: Overwrite = False,
    seed: Annotated[int | None, Parameter(help="The first seed, 0 by default.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Compare methods of evolution over problems and seeds, with curves and rank tests.

    Args:
        plan: A TOML file that names methods, problems, seeds and settings. Options win over it.
        grammar: A problem of your own: this grammar, with --data, --fitness or --command.
        data: The table of your own problem, or of boston.
        target: The column to predict. The last by default.
        test_share: The share of the table that each seed holds out, 0.3 by default.
        fitness: FILE.py:FUNCTION, which takes the text and returns a number.
        command: A command that gets the text on standard input, and prints a number.
        allow_code: Run the functions and commands that the plan names.
        maximize: A higher fitness is better on your own problem.
        population: Individuals in each generation.
        generations: Generations in each run.
        time_limit: Seconds for each run. Curves are then drawn against time.
    """
    from gramloom.studies.plan import amended, load_plan

    own = _given(grammar=grammar, start=start, dialect=dialect, data=data, target=target)
    own |= _given(test_share=test_share, fitness=fitness, command=command, maximize=maximize)
    given = amended(load_plan(plan, allow_code) if plan else {}, _names(methods), _names(problems), own)
    for problem in given["problems"].values():
        if workdir and isinstance(problem, dict):
            problem["workdir"] = workdir
    given |= _given(seeds=seeds, seed=seed, paper=paper)
    given |= _given(population=population, generations=generations, time_limit=time_limit)
    _prepare(output, overwrite, checkpoint, given)
    result = _run(given, output, jobs, scheduler, checkpoint, quiet)
    if result.interrupted:
        return INTERRUPTED
    if json:
        print_json(result.to_json())
    else:
        print_table(result.table())
    return DONE


@study.command
def locality(
    *grammars: Annotated[str, Parameter(help="Grammar files; the extension names the format.")],
    problems: Problems = None,
    methods: Methods = None,
    mutations: int = 10,
    programs: int = 300,
    paper: Paper = False,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    output: Annotated[
        str | None, OUTPUT, Parameter(help="A folder for a table, a picture and a page.")
    ] = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Measure how far mutations carry a program in each representation, and how often one changes nothing.

    Args:
        mutations: How many to make in a row.
        programs: How many random programs to start from.
    """
    import gramloom
    from gramloom.report.study_files import LOCALITY_FILES, prepare_folder

    rules = {
        path: gramloom.load_grammar(path, start=start, dialect=dialect, variables=variables)
        for path in grammars
    }
    if "boston" in _names(problems):
        raise GramloomError("boston's grammar comes from its table; use `study slides --only locality`")
    rules |= {name: gramloom.problem(name).grammar for name in _names(problems)}
    if not rules:
        raise GramloomError("there is no grammar to measure; name its file, or give --problems")
    if output:
        prepare_folder(output, LOCALITY_FILES, overwrite, inputs=grammars)
    options = _given(
        methods=_names(methods) or None, mutations=mutations, programs=programs, paper=paper, seed=seed
    )
    drifts = _measure(rules, options, output, quiet)
    if json:
        print_json(_drifts_as_json(drifts))
    else:
        _print_drifts(drifts)


@study.command
def slides(
    data: str,
    /,
    *,
    only: Annotated[
        list[Literal["comparison", "locality", "networks"]] | None, Parameter(consume_multiple=True)
    ] = None,
    seeds: Seeds = None,
    output: Folder = "slides",
    overwrite: Overwrite = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Rerun the experiments of Lourenço's "Evolving Grammars: A Structured Point of View".

    Args:
        data: A folder with boston_housing.csv, flame.csv, wdbc.csv, ionosphere.csv and sonar.csv.
        only: Run only these parts.
    """
    import gramloom
    from gramloom.report.study_files import LOCALITY_FILES, prepare_folder
    from gramloom.studies.replications import comparison_plan, locality_grammars, network_plan

    parts, found = only or ["comparison", "locality", "networks"], dict[str, Any]()
    makers = {"comparison": comparison_plan, "networks": network_plan}
    plans = {
        part: make(data) | _given(seeds=seeds, seed=seed) for part, make in makers.items() if part in parts
    }
    grammars: dict[str, gramloom.Grammar] = locality_grammars(data) if "locality" in parts else {}
    for part, plan in plans.items():
        _prepare(Path(output, part), overwrite, checkpoint, plan)
    if grammars:  # these figures depend on the seed alone, so a resumed run makes them again
        resumed = bool(checkpoint and Path(checkpoint).is_file())
        prepare_folder(Path(output, "locality"), LOCALITY_FILES, overwrite or resumed)
    for part, plan in plans.items():
        result = _run(plan, Path(output, part), jobs, scheduler, checkpoint, quiet)
        if result.interrupted:
            return INTERRUPTED
        found[part] = result.to_json()
        if not json:
            print_table(result.table())
    if grammars:
        drifts = _measure(
            grammars, {"paper": True, "seed": seed, "programs": 1000}, Path(output, "locality"), quiet
        )
        found["locality"] = _drifts_as_json(drifts)
        if not json:
            _print_drifts(drifts)
    if json:
        print_json(found)
    return DONE


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def _names(words: Iterable[str] | None) -> list[str]:
    return [name.strip() for word in words or () for name in word.split(",") if name.strip()]


def _prepare(folder: str | Path, overwrite: bool, checkpoint: str | None, plan: Mapping[str, Any]) -> None:
    from gramloom.report.study_files import STUDY_FILES, prepare_folder
    from gramloom.studies.study import saved_runs

    tables = [each for each in plan["problems"].values() if isinstance(each, dict)]
    inputs = [str(each[key]) for each in tables for key in ("data", "folds") if key in each]
    kept = saved_runs(checkpoint) if checkpoint and Path(checkpoint).exists() else []
    prepare_folder(folder, STUDY_FILES, overwrite, kept, inputs)


def _run(
    plan: Mapping[str, Any],
    folder: str | Path,
    jobs: int | None,
    scheduler: str | None,
    checkpoint: str | None,
    quiet: bool,
) -> "Study":
    import gramloom
    from gramloom.report.study_files import save_runs

    with gramloom.cluster(scheduler) as executor, showing_progress(quiet) as progress:
        result = gramloom.study(
            **plan, jobs=jobs, executor=executor, checkpoint=checkpoint, progress=progress
        )
    if not result.interrupted:
        page = gramloom.save_study(result, folder, overwrite=True)
        log.info("%s runs in %.1f s. Wrote %s and its tables.", f"{len(result.runs):,}", result.seconds, page)
    elif result.runs:
        save_runs(result, folder)
        log.info("Interrupted. Wrote the %s finished runs to %s.", f"{len(result.runs):,}", folder)
    return result


def _measure(
    grammars: Mapping[str, Any], options: Mapping[str, Any], folder: str | Path | None, quiet: bool
) -> "dict[str, list[Drift]]":
    import gramloom

    with showing_progress(quiet) as progress:
        drifts = {
            name: gramloom.locality(rules, progress=progress, **options) for name, rules in grammars.items()
        }
    if folder:
        log.info("Wrote %s and its table.", gramloom.save_locality(drifts, folder, overwrite=True))
    return drifts


def _drifts_as_json(drifts: "Mapping[str, Sequence[Drift]]") -> dict[str, Any]:
    return {name: [drift._asdict() for drift in found] for name, found in drifts.items()}


def _print_drifts(drifts: "Mapping[str, Sequence[Drift]]") -> None:
    most = next(iter(drifts.values()))[-1].mutations
    rows = [
        [
            "grammar",
            "method",
            "redundancy",
            *(f"{name} ({k})" for k in sorted({1, most}) for name in _DRIFT_COLUMNS),
        ]
    ]
    for name, found in drifts.items():
        for first, last in zip(found[::most], found[most - 1 :: most]):
            rows.append([name, first.method, f"{first.unchanged:.1%}"])
            for each in (first, last)[:most]:
                rows[-1] += [
                    f"{each.invalid:.0%}",
                    "" if each.mean is None else f"{each.mean:.1f}",
                    f"{each.relative:.2f}",
                ]
    print_table(rows)
    log.info(
        "In brackets: the number of mutations. Distance is over valid programs; relative counts the invalid as 1."
    )

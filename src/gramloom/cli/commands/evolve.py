import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from gramloom.cli.console import DONE, INTERRUPTED, print_json, print_lines, showing_progress
from gramloom.cli.options import (
    Checkpoint,
    Dialect,
    Jobs,
    Json,
    Quiet,
    SampleFormat,
    Scheduler,
    Seed,
    Variables,
)
from gramloom.errors import GramloomError

if TYPE_CHECKING:
    from gramloom.evolution.modelling import Fitted

log = logging.getLogger(__name__)

FITNESS, MODEL, SEARCH, LIMITS = (
    Group(name, sort_key=at)
    for at, name in enumerate(["What is good", "Models of a table", "Search", "Limits"])
)
_HOLDOUT, _ROWS_FOR_HOLDOUT = 0.2, 25
Off = Annotated[bool, Parameter(show_default=False)]


def evolve(
    grammar: str | None = None,
    /,
    *,
    problem: Annotated[
        Literal["multiplexer11", "parity5", "ant", "quartic", "boston"] | None, Parameter(group=FITNESS)
    ] = None,
    data: Annotated[str | None, Parameter(group=FITNESS)] = None,
    target: Annotated[str | None, Parameter(group=FITNESS)] = None,
    task: Annotated[Literal["regression", "classification"] | None, Parameter(group=FITNESS)] = None,
    no_scaling: Annotated[Off, Parameter(group=FITNESS)] = False,
    no_constants: Annotated[Off, Parameter(group=FITNESS)] = False,
    rows: Annotated[int | None, Parameter(group=FITNESS)] = None,
    fitness: Annotated[str | None, Parameter(group=FITNESS)] = None,
    batch: Annotated[Off, Parameter(group=FITNESS)] = False,
    command: Annotated[str | None, Parameter(group=FITNESS)] = None,
    timeout: Annotated[float, Parameter(group=FITNESS)] = 10,
    maximize: Annotated[Off, Parameter(group=FITNESS)] = False,
    no_cache: Annotated[Off, Parameter(group=FITNESS)] = False,
    output: Annotated[str | None, Parameter(name=["--output", "-o"], group=MODEL)] = None,
    holdout: Annotated[float | None, Parameter(group=MODEL)] = None,
    network: Annotated[Off, Parameter(group=MODEL)] = False,
    layers: Annotated[int | None, Parameter(group=MODEL)] = None,
    draw: Annotated[str | None, Parameter(group=MODEL)] = None,
    method: Annotated[Literal["random", "ge", "cfggp", "sge", "dsge"], Parameter(group=SEARCH)] = "cfggp",
    paper: Annotated[Off, Parameter(group=SEARCH)] = False,
    start_from: Annotated[list[str] | None, Parameter(group=SEARCH)] = None,
    population: Annotated[int | None, Parameter(group=SEARCH)] = None,
    selection: Annotated[
        Literal["tournament", "lexicase", "epsilon-lexicase"] | None, Parameter(group=SEARCH)
    ] = None,
    tournament: Annotated[int | None, Parameter(group=SEARCH)] = None,
    elite: Annotated[float | None, Parameter(group=SEARCH)] = None,
    crossover: Annotated[float | None, Parameter(group=SEARCH)] = None,
    mutation: Annotated[float | None, Parameter(group=SEARCH)] = None,
    codon_bits: Annotated[int | None, Parameter(group=SEARCH)] = None,
    wraps: Annotated[int | None, Parameter(group=SEARCH)] = None,
    codon_for_single: Annotated[Off, Parameter(group=SEARCH)] = False,
    generations: Annotated[int | None, Parameter(group=LIMITS)] = None,
    time_limit: Annotated[float | None, Parameter(group=LIMITS)] = None,
    goal: Annotated[float | None, Parameter(group=LIMITS)] = None,
    max_size: Annotated[int | None, Parameter(group=LIMITS)] = None,
    max_depth: Annotated[int | None, Parameter(group=LIMITS)] = None,
    recursion: Annotated[int | None, Parameter(group=LIMITS)] = None,
    dialect: Dialect = None,
    variables: Variables = None,
    format: SampleFormat = None,
    front: Off = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    json: Json = False,
    quiet: Quiet = False,
) -> int:
    """Search a grammar's language for the best program.

    Say what is good with one of --data, --fitness, --command and --problem.
    The best program is printed, also at the time limit and on Ctrl-C.

    Args:
        grammar: A grammar file; its extension names the format. A problem brings its own, and one is made for a table.
        problem: A benchmark problem. boston needs its table as --data.
        data: A table. Programs are expressions over its columns, scored by RRSE or error rate.
        target: The column to predict. The last by default.
        task: By default, a target of text or of two whole numbers is classified.
        no_scaling: Score formulas as the grammar derives them, with nothing fitted.
        no_constants: Weigh a formula's terms, but leave the numbers inside them as they are.
        rows: Search on about this many rows, 10,000 by default. The result is scored on all.
        fitness: FILE.py:FUNCTION, which takes the text and returns a number, or a list of errors.
        batch: The function takes a list of texts and returns a list.
        command: A command that gets the text on standard input, or in a file where {} stands, and prints a number.
        timeout: Seconds that the function or the command may take for one text.
        maximize: A higher fitness is better.
        no_cache: Score a text again each time it occurs, for a fitness that is noisy.
        output: Save the model in this file, for `gramloom predict`.
        holdout: The share of the rows kept back to score the model: 0.2 by default, or 0 with a grammar of yours.
        network: Evolve a neural network that classifies the rows, in place of a formula.
        layers: The most hidden layers of a network: 2 by default, or 1 with --paper.
        draw: Draw the network, or a formula's front, in this .svg file.
        method: The representation, or random search.
        paper: Use the plain settings of the structured GE papers.
        start_from: A file or folder of texts for the first population. May be given more than once.
        population: Individuals in each generation.
        selection: By default, lexicase for logic and for lists of errors, and otherwise tournament.
        tournament: Individuals in each tournament.
        elite: The share of the population that survives unchanged.
        crossover: The share of children with two parents.
        mutation: The rate for each codon (ge), tree (cfggp), list (sge) or gene (dsge).
        codon_bits: The width of a codon in ge, 8 by default.
        wraps: How often ge may start its codons again, 0 by default.
        codon_for_single: In ge, a rule with one alternative takes a codon too, as in PonyGE2.
        generations: Stop after this many generations. Unlike a time limit, this repeats exactly.
        time_limit: Search for this many seconds.
        goal: Stop at this fitness.
        max_size: The most nodes in a derivation.
        max_depth: The greatest depth of a derivation.
        recursion: In sge and dsge, how often a non-terminal may recur inside itself.
        front: Print the best program of each size, not only the best of all.
    """
    import gramloom
    from gramloom.evolution.evaluators.base import Evaluator
    from gramloom.runtime.user_code import FileFunction

    _check_sources(grammar, problem, data, fitness, command)
    table: dict[str, Any] = {"target": target, "task": task, "rows": rows}
    table |= {"scaling": False if no_scaling else None, "constants": False if no_constants else None}
    table = {name: value for name, value in table.items() if value is not None}
    if table and not data and (problem in (None, "ant") or target):
        raise GramloomError(
            "--target, --task, --rows, --no-scaling and --no-constants are for a table; add --data"
        )
    if batch and not fitness:
        raise GramloomError("--batch is for a Python function; add --fitness")
    _check_model(data, problem, output, holdout, network, layers, draw, table, grammar)
    if checkpoint and Path(checkpoint).resolve() in [Path(path).resolve() for path in (output, draw) if path]:
        raise GramloomError(f"{checkpoint} is both the checkpoint and an output; give each a file of its own")
    evaluator: Evaluator
    rules = None
    if problem:
        rules, evaluator = gramloom.problem(problem, data, **table)
    elif data:
        evaluator = gramloom.TableFitness(data, **table)
    elif fitness:
        evaluator = gramloom.FunctionFitness(
            FileFunction(fitness), batch=batch, timeout=timeout, processes=True
        )
    else:
        evaluator = gramloom.CommandFitness(command or "", timeout=timeout)
    if grammar:
        sizes = evaluator.data.sizes if hasattr(evaluator, "data") and variables is None else variables
        rules = gramloom.load_grammar(grammar, dialect=dialect, variables=sizes)
    settings: dict[str, Any] = dict(  # noqa: C408
        method=method,
        population=population,
        generations=generations,
        time_limit=time_limit,
        maximize=maximize,
        goal=goal,
        start_from=gramloom.load_samples(*(start_from or ()), format=format),
        seed=seed,
        jobs=jobs,
        paper=paper,
        selection=selection,
        tournament=tournament,
        elite=elite,
        crossover=crossover,
        mutation=mutation,
        codon_bits=codon_bits,
        wraps=wraps,
        codon_for_single=codon_for_single,
        max_size=max_size,
        max_depth=max_depth,
        recursion=recursion,
        cache=not no_cache,
        checkpoint=checkpoint,
    )
    fitted = None
    with gramloom.cluster(scheduler) as executor, showing_progress(quiet) as progress:
        settings["executor"] = executor
        if isinstance(evaluator, gramloom.TableFitness) and not problem:
            if holdout is None:
                holdout = _HOLDOUT * (not grammar and evaluator.data.rows >= _ROWS_FOR_HOLDOUT)
            options = {name: value for name, value in table.items() if name not in ("target", "task")}
            options |= {"layers": layers} if network else {}
            settings |= {"network": network, "holdout": holdout, "adapt": not grammar, "options": options}
            fitted = gramloom.fit_model(evaluator.data, grammar=rules, progress=progress, **settings)
            result = fitted.result
        else:
            assert rules
            result = gramloom.evolve(rules, evaluator, progress=progress, **settings)
    if json:
        print_json((fitted or result).to_json())
    elif front:
        print_lines(["size  fitness       program"])
        print_lines(f"{size:4}  {value:<12.6g}  {text}" for size, value, text in result.front)
    else:
        print_lines([result.best])
    log.info("%s", result.summary())
    if fitted:
        log.info("%s", fitted.summary())
        _save(fitted, output, draw)
    return INTERRUPTED if result.stopped == "interrupted" else DONE


def _check_sources(
    grammar: str | None, problem: str | None, data: str | None, fitness: str | None, command: str | None
) -> None:
    sources = {
        "--problem": problem,
        "--data": None if problem else data,
        "--fitness": fitness,
        "--command": command,
    }
    given = [name for name, value in sources.items() if value]
    if not given:
        raise GramloomError(
            "say what is good, with --data TABLE, --fitness FILE.py:FUNCTION, --command or --problem"
        )
    if len(given) > 1:
        raise GramloomError(f"{' and '.join(given)} each say what is good; give one of them")
    if not grammar and not problem and not data:
        raise GramloomError(f"{given[0]} needs a grammar to search; name its file first")


def _check_model(
    data: str | None,
    problem: str | None,
    output: str | None,
    holdout: float | None,
    network: bool,
    layers: int | None,
    draw: str | None,
    table: dict[str, Any],
    grammar: str | None,
) -> None:
    from gramloom.formats.text import check_output

    if (problem or not data) and (output or holdout or network or draw):
        raise GramloomError(
            "-o, --holdout, --network and --draw are for a table; give --data, and no --problem"
        )
    if layers is not None and not network:
        raise GramloomError("--layers is for a network; add --network")
    if network and (table.keys() & {"scaling", "constants"} or table.get("task") == "regression"):
        raise GramloomError("a network classifies; leave out --task, --no-scaling and --no-constants")
    if draw and (not draw.lower().endswith(".svg") or draw == output):
        raise GramloomError(f"--draw needs a file of its own whose name ends with .svg, and got {draw}")
    for path in filter(None, [output, draw]):
        check_output(path, filter(None, [data, grammar]))


def _save(fitted: "Fitted", output: str | None, draw: str | None) -> None:
    from gramloom.evolution.model_files import save_model
    from gramloom.formats.text import write_text

    if output:
        save_model(fitted.model, output)
    if draw:
        write_text(draw, fitted.svg())

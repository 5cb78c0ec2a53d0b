import logging
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from gramloom.cli.console import DONE, INTERRUPTED, print_json, print_lines, showing_progress
from gramloom.cli.options import Dialect, Jobs, Json, Quiet, SampleFormat, Seed, Variables
from gramloom.errors import GramloomError

log = logging.getLogger(__name__)

FITNESS, SEARCH, LIMITS = (
    Group(name, sort_key=at) for at, name in enumerate(["What is good", "Search", "Limits"])
)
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
    json: Json = False,
    quiet: Quiet = False,
) -> int:
    """Search a grammar's language for the best program.

    Say what is good with one of --data, --fitness, --command and --problem.
    The best program is printed, also at the time limit and on Ctrl-C.

    Args:
        grammar: A grammar file; its extension names the format. A problem brings its own.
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
    evaluator: Evaluator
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
    with showing_progress(quiet) as progress:
        result = gramloom.evolve(
            rules,
            evaluator,
            method,
            population=population,
            generations=generations,
            time_limit=time_limit,
            maximize=maximize,
            goal=goal,
            start_from=gramloom.load_samples(*(start_from or ()), format=format),
            seed=seed,
            jobs=jobs,
            progress=progress,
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
        )
    if json:
        print_json(result.to_json())
    elif front:
        print_lines(["size  fitness       program"])
        print_lines(f"{size:4}  {value:<12.6g}  {text}" for size, value, text in result.front)
    else:
        print_lines([result.best])
    log.info("%s", result.summary())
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
    if not grammar and not problem:
        raise GramloomError(f"{given[0]} needs a grammar to search; name its file first")

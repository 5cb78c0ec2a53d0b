import logging
from pathlib import Path
from typing import Annotated

from gramloom.cli.console import DONE, INTERRUPTED, NEGATIVE, print_json, showing_progress
from gramloom.cli.options import (
    OUTPUT,
    Checkpoint,
    Dialect,
    Encoding,
    Flag,
    GrammarFile,
    Jobs,
    Json,
    Quiet,
    SampleFormat,
    Scheduler,
    Seed,
    Start,
    Variables,
    Workdir,
    named_code,
)
from gramloom.errors import GramloomError, Place

log = logging.getLogger(__name__)


def fuzz(
    grammar: GrammarFile,
    /,
    *,
    output: Annotated[str, OUTPUT],
    target: str | None = None,
    target_python: str | None = None,
    seeds: list[str] | None = None,
    runs: int | None = None,
    time_limit: float | None = None,
    timeout: float = 5,
    rejects: list[str] | None = None,
    crash_status: list[int] | None = None,
    near_misses: Flag = False,
    no_explain: Flag = False,
    extension: str = "txt",
    workdir: Workdir = None,
    format: SampleFormat = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    json: Json = False,
    quiet: Quiet = False,
) -> int:
    """Run a program on sentences of a grammar, and keep each distinct crash and hang, reduced and explained.

    The exit status is 1 if any is found.

    Args:
        output: The folder for the failing inputs.
        target: A command that fails by a signal. It gets the text on standard input, or in a file where {} stands.
        target_python: FILE.py:FUNCTION, a function that fails by raising.
        seeds: A file or folder of inputs to mutate. May be given more than once.
        runs: How many inputs to try.
        time_limit: Search for this many seconds; 60 if --runs is not given either.
        timeout: Seconds after which a run is a hang.
        rejects: An exception by which the function merely rejects its input. May be given more than once.
        crash_status: An exit status by which the command reports a crash. May be given more than once.
        near_misses: Try invalid inputs too.
        no_explain: Do not look for what the failing inputs have in common.
        extension: The extension of the files of failing inputs.
    """
    import gramloom
    from gramloom.formats.text import check_output

    code = named_code("target", target, target_python, workdir)
    if code is None:
        raise GramloomError("say what to test, with --target COMMAND or --target-python FILE.py:FUNCTION")
    if any(Path(output).resolve().is_relative_to(Path(each).resolve()) for each in seeds or ()):
        raise GramloomError("is among the seeds; choose another folder", Place(output))
    if checkpoint:
        check_output(checkpoint, [grammar, *(seeds or ())])
    loaded = gramloom.load_grammar(grammar, dialect=dialect, variables=variables, start=start)
    given = gramloom.load_samples(*(seeds or ()), format=format)
    with gramloom.cluster(scheduler) as executor, showing_progress(quiet) as progress:
        result = gramloom.fuzz(
            loaded,
            code,
            given,
            runs=runs,
            time_limit=time_limit,
            timeout=timeout,
            rejects=rejects or (),
            crash_statuses=crash_status or (),
            near_misses=near_misses,
            output=output,
            extension=extension,
            explain=not no_explain,
            checkpoint=checkpoint,
            seed=seed,
            jobs=jobs,
            executor=executor,
            progress=progress,
        )
    print_json(result.to_json()) if json else print(result)
    if result.runs and result.rejected == result.runs:
        log.warning("the target rejected every input; check that it is for this format, and try --workdir")
    return INTERRUPTED if result.stopped == "interrupted" else NEGATIVE if result.faults else DONE

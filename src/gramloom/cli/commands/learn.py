import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from gramloom.cli.console import DONE, INTERRUPTED, print_json, remark, showing_progress
from gramloom.cli.options import (
    Checkpoint,
    Encoding,
    Jobs,
    Json,
    Quiet,
    SampleFiles,
    SampleFormat,
    Scheduler,
    Seed,
    TimeLimit,
    Workdir,
    named_code,
)
from gramloom.errors import GramloomError, Place

if TYPE_CHECKING:
    from gramloom.grammar.model import Grammar

log = logging.getLogger(__name__)


def learn(
    *samples: SampleFiles,
    output: Annotated[str | None, Parameter(name=["--output", "-o"])] = None,
    negative: list[str] | None = None,
    start_from: Annotated[str | None, Parameter(name="--from")] = None,
    start: Annotated[str | None, Parameter(help="The rule of the --from grammar to start from.")] = None,
    dictionary: str | None = None,
    without: list[str] | None = None,
    oracle: str | None = None,
    oracle_python: str | None = None,
    max_queries: int = 100_000,
    oracle_timeout: float = 10,
    workdir: Workdir = None,
    noise: float = 0,
    tokens: Literal["chars", "words"] | None = None,
    format: SampleFormat = None,
    time_limit: TimeLimit = 600,
    max_steps: int | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    json: Json = False,
    verbose: Annotated[bool, Parameter(negative="")] = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Learn a grammar from example strings.

    The search ends when it stops improving. At the time limit or on Ctrl-C, the best grammar so far is saved.

    Args:
        output: The grammar file to write; its extension names the format.
        negative: A file or folder of invalid strings. May be given more than once.
        start_from: A grammar to keep and extend, or one with an empty rule whose lexer is to be used.
        dictionary: A file of keywords and operators that the examples may lack, for the oracle to confirm.
        without: A pass to switch off, as --verbose names it. May be given more than once.
        verbose: Show the queries, time and gain of each of the learner's passes.
        oracle: A command that exits with 0 on valid text, given on standard input or in a file named where {} stands.
        oracle_python: FILE.py:FUNCTION, a function that raises, or returns False or no match, on invalid text.
        max_queries: Call the oracle at most this often.
        oracle_timeout: Seconds after which a call of the oracle counts as a rejection.
        noise: The largest share of the examples that may be wrong, from 0 to 0.5.
        tokens: Whether a token is a character or a word. Worked out by default.
        max_steps: Stop after trying this many grammars. Unlike a time limit, this repeats exactly.
    """
    import gramloom
    from gramloom.formats.dictionary import read_dictionary
    from gramloom.formats.grammars import output_format
    from gramloom.formats.text import check_output
    from gramloom.grammar.notation import show_rules

    if not samples:
        raise GramloomError("there is nothing to learn from; name a file of strings, or - for standard input")
    inputs = [*samples, *(negative or ()), *filter(None, [dictionary])]
    if output:
        output_format(output)
        check_output(output, [*inputs, *filter(None, [checkpoint])])
    if checkpoint:
        check_output(checkpoint, inputs)
    judge = named_code("oracle", oracle, oracle_python, workdir)
    if start and not start_from:
        raise GramloomError("--start names a rule of a grammar to extend; give that grammar with --from")
    kept = gramloom.load_grammar(start_from, start=start) if start_from else None
    words = read_dictionary(dictionary) if dictionary else []
    given = gramloom.load_samples(*samples, format=format)
    if not given.items:
        raise GramloomError("there is no example here; give at least one", Place(", ".join(samples)))
    invalid = gramloom.load_samples(*(negative or ()), format=format)
    with gramloom.cluster(scheduler) as executor, showing_progress(quiet) as progress:
        result = gramloom.learn(
            given,
            invalid,
            judge,
            max_queries=max_queries,
            oracle_timeout=oracle_timeout,
            checkpoint=checkpoint,
            noise=noise,
            seed=seed,
            time_limit=time_limit,
            max_steps=max_steps,
            tokens=tokens,
            start_from=kept,
            dictionary=words,
            without=without or (),
            jobs=jobs,
            executor=executor,
            progress=progress,
        )
    # The grammar is shown first, so that it is not lost if the file cannot be written after all.
    try:
        print_json(result.to_json()) if json else print(
            show_rules(result.language, weights=False), flush=True
        )
    finally:
        if output:
            # Other formats have no rules of weight 0, and would only be made ambiguous by those for samples.
            _save(result.grammar if output.lower().endswith(".gram") else result.language, output)
    for example in result.set_aside:
        log.warning("%s", example)
    if verbose:
        remark(f"{'pass':<22}{'queries':>9}{'seconds':>9}{'gain':>7}")
        for each in result.passes:
            remark(f"{each.name:<22}{each.queries:>9,}{each.seconds:>9.1f}{each.gain:>7,}")
    log.info("%s%s", result.summary(), f"\nWrote {output}." if output else "")
    return INTERRUPTED if result.stopped == "interrupted" else DONE


def _save(grammar: "Grammar", output: str) -> None:
    """A format that cannot hold the grammar must not cost the run."""
    from gramloom import save_grammar

    try:
        save_grammar(grammar, output)
    except GramloomError:
        if not output.lower().endswith(".gram") and not Path(spare := f"{output}.gram").exists():
            save_grammar(grammar, spare)
            log.warning("wrote %s instead", spare)
        raise

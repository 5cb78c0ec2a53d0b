import logging
from typing import Annotated, Literal

from cyclopts import Parameter

from gramloom.cli.console import DONE, INTERRUPTED, print_json, showing_progress
from gramloom.cli.options import Jobs, Json, Quiet, SampleFiles, SampleFormat, Seed, TimeLimit
from gramloom.errors import GramloomError

log = logging.getLogger(__name__)


def learn(
    *samples: SampleFiles,
    output: Annotated[str | None, Parameter(name=["--output", "-o"])] = None,
    negative: list[str] | None = None,
    tokens: Literal["chars", "words"] | None = None,
    format: SampleFormat = None,
    time_limit: TimeLimit = 600,
    max_steps: int | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
    quiet: Quiet = False,
) -> int:
    """Learn a grammar from example strings.

    The search ends when it stops improving. At the time limit or on Ctrl-C, the best grammar so far is saved.

    Args:
        output: The grammar file to write; its extension names the format.
        negative: A file or folder of invalid strings. May be given more than once.
        tokens: Whether a token is a character or a word. Worked out by default.
        max_steps: Stop after trying this many grammars. Unlike a time limit, this repeats exactly.
    """
    import gramloom
    from gramloom.formats.grammars import output_format
    from gramloom.formats.text import check_output
    from gramloom.grammar.notation import show_rules

    if not samples:
        raise GramloomError("there is nothing to learn from; name a file of strings, or - for standard input")
    if output:
        output_format(output)
        check_output(output, [*samples, *(negative or ())])
    given = gramloom.load_samples(*samples, format=format)
    invalid = gramloom.load_samples(*(negative or ()), format=format)
    with showing_progress(quiet) as progress:
        result = gramloom.learn(
            given,
            invalid,
            seed=seed,
            time_limit=time_limit,
            max_steps=max_steps,
            tokens=tokens,
            jobs=jobs,
            progress=progress,
        )
    # The grammar is shown first, so that it is not lost if the file cannot be written after all.
    try:
        print_json(result.to_json()) if json else print(show_rules(result.grammar, weights=False), flush=True)
    finally:
        if output:
            gramloom.save_grammar(result.grammar, output)
    log.info("%s%s", result.summary(), f" Wrote {output}." if output else "")
    return INTERRUPTED if result.stopped == "interrupted" else DONE

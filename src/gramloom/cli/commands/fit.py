from typing import Annotated

from gramloom.cli.options import (
    OUTPUT,
    Dialect,
    Encoding,
    Flag,
    GrammarFile,
    Jobs,
    Quiet,
    SampleFiles,
    SampleFormat,
    Start,
    Variables,
)
from gramloom.errors import GramloomError


def fit(
    grammar: GrammarFile,
    /,
    *samples: SampleFiles,
    output: Annotated[str | None, OUTPUT] = None,
    smoothing: float = 0.5,
    keep_rules: Flag = False,
    format: SampleFormat = None,
    jobs: Jobs = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Train a grammar's weights on examples.

    Args:
        output: The file to write; its extension names the format. Without it, the grammar is printed.
        smoothing: An alternative counts as used at least this often, so that it stays possible.
        keep_rules: Give no group, repetition or character class a rule of its own.
    """
    from gramloom import fit_weights, load_grammar, load_samples, save_grammar
    from gramloom.formats.text import check_output

    if not samples:
        raise GramloomError("there is nothing to fit to; name a file of strings, or - for standard input")
    if output:
        check_output(output, [grammar, *samples])
    loaded = load_grammar(grammar, start=start, dialect=dialect, variables=variables)
    given = load_samples(*samples, format=format)
    fitted = fit_weights(loaded, given, smoothing=smoothing, keep_rules=keep_rules, jobs=jobs)
    if output:
        save_grammar(fitted, output)
    else:
        print(fitted)

import logging
from typing import Annotated

from gramloom.cli.console import print_json, showing_progress
from gramloom.cli.options import (
    OUTPUT,
    Dialect,
    Encoding,
    GrammarFile,
    Json,
    Quiet,
    Start,
    Variables,
    Workdir,
    named_code,
)
from gramloom.cli.streams import write_data
from gramloom.errors import GramloomError

log = logging.getLogger(__name__)


def reduce(
    grammar: GrammarFile,
    file: str,
    /,
    *,
    test: str | None = None,
    test_python: str | None = None,
    output: Annotated[str | None, OUTPUT] = None,
    timeout: float = 10,
    time_limit: float | None = None,
    workdir: Workdir = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    encoding: Encoding = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Shrink an input for as long as a test finds it interesting, as one that shows a fault is.

    If the input is a sentence of the grammar, only sentences are tried.

    Args:
        file: The input, or - for standard input.
        test: A command that exits with 0 on interesting text, given on standard input or in a file where {} stands.
        test_python: FILE.py:FUNCTION, a function that returns a true value for interesting text.
        output: The file to write. By default the result is printed.
        timeout: Seconds after which a test counts as not interesting.
        time_limit: Stop after this many seconds, as on Ctrl-C, and keep the shortest so far.
    """
    import gramloom
    from gramloom.formats.text import check_output, read_bytes, read_raw_text, write_bytes
    from gramloom.runtime.user_code.commands import as_bytes

    code = named_code("test", test, test_python, workdir)
    if code is None:
        raise GramloomError("say what is interesting, with --test COMMAND or --test-python FILE.py:FUNCTION")
    if output is not None:
        check_output(output, [grammar, file])
    loaded = gramloom.load_grammar(grammar, dialect=dialect, variables=variables, start=start)
    # A fault may lie in the very bytes that a reader of text would mend.
    text = read_raw_text(file) if encoding else read_bytes(file).decode("utf-8", "surrogateescape")
    with showing_progress(quiet) as progress:
        reduced = gramloom.reduce(
            loaded, text, code, timeout=timeout, time_limit=time_limit, progress=progress
        )
    if output is not None:
        write_bytes(output, as_bytes(reduced))
    if json:
        print_json({"text": reduced, "before": len(text), "after": len(reduced)})
    elif output is None:
        write_data(reduced)
    wrote = "" if output is None else f" Wrote {output}."
    log.info("Reduced %s characters to %s.%s", f"{len(text):,}", f"{len(reduced):,}", wrote)

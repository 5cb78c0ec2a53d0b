from gramloom.cli.console import DONE, NEGATIVE, print_json, print_lines
from gramloom.cli.options import Dialect, Encoding, GrammarFile, Json, Quiet, Start, Variables
from gramloom.errors import GramloomError


def find(
    grammar: GrammarFile,
    /,
    *files: str,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    encoding: Encoding = None,
    json: Json = False,
    quiet: Quiet = False,
) -> int:
    """Print every match of a grammar in longer texts, as FILE:LINE:COLUMN: TEXT.

    Matches do not overlap, and each is as long as it can be. The exit status is 1 if there is none.

    Args:
        files: The files to search, or - for standard input.
    """
    from gramloom import load_grammar
    from gramloom.formats.text import read_raw_text, source_name
    from gramloom.parsing.substrings import Finder

    if not files:
        raise GramloomError("there is nothing to search; name a file, or - for standard input")
    finder = Finder(load_grammar(grammar, dialect=dialect, variables=variables, start=start))
    found = [(source_name(file), match) for file in files for match in finder.find(read_raw_text(file))]
    if json:
        print_json([{"file": file, **match._asdict()} for file, match in found])
    elif found:
        one_line = str.maketrans({"\n": "\\n", "\r": "\\r"})
        print_lines(
            f"{file}:{match.line}:{match.column}: {match.text.translate(one_line)}" for file, match in found
        )
    return DONE if found else NEGATIVE

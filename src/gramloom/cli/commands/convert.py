from typing import Annotated

from cyclopts import Parameter

from gramloom.cli.options import GrammarFile, Quiet


def convert(
    grammar: GrammarFile,
    /,
    *,
    output: Annotated[str, Parameter(name=["--output", "-o"])],
    format: str | None = None,
    quiet: Quiet = False,
) -> None:
    """Write a grammar in another format, with the same language.

    Args:
        output: The file to write; its extension names the format.
        format: The format to write, where the extension does not name it.
    """
    from gramloom import load_grammar, save_grammar
    from gramloom.formats.text import check_output

    check_output(output, [grammar])
    save_grammar(load_grammar(grammar), output, format)

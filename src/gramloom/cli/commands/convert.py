import logging
from typing import Annotated

from gramloom.cli.options import OUTPUT, Dialect, Encoding, Flag, GrammarFile, Quiet, Start, Variables

log = logging.getLogger(__name__)


def convert(
    grammar: GrammarFile,
    /,
    *,
    output: Annotated[str, OUTPUT],
    format: str | None = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    output_dialect: str | None = None,
    ascii: Flag = False,
    max_space: int = 40,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Write a grammar in another format.

    Args:
        output: The file to write; its extension names the format.
        format: The format to write, where the extension does not name it.
        output_dialect: The dialect of BNF to write. Where only the output is BNF, --dialect does the same.
        ascii: Keep only the ASCII text of very large character classes, for formats that must list them.
        max_space: The longest run of white space in GBNF, and between tokens in a format with no lexer.
    """
    from gramloom import load_grammar
    from gramloom.formats.grammars import input_format, is_bnf, output_format, save_grammar
    from gramloom.formats.text import check_output

    check_output(output, [grammar])
    loaded = load_grammar(grammar, start=start, dialect=dialect, variables=variables)
    if not is_bnf(input_format(grammar, dialect)):
        output_dialect = output_dialect or dialect
    if loaded.weighted and output_format(output, format) != "gram":
        # Other formats have no rules of weight 0, and would only be made ambiguous by those for samples.
        from gramloom.induction.passive.typical import TYPICAL, without_typical

        language = without_typical(loaded, keep_samples=True)
        if language is not loaded:
            log.info("%s: gets the language; --start %s gives the rules for samples instead", output, TYPICAL)
        loaded = language
    save_grammar(loaded, output, format, dialect=output_dialect, ascii=ascii, max_space=max_space)

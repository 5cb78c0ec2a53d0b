import logging
import math
from dataclasses import asdict
from typing import Annotated

from gramloom.cli.console import print_facts, print_json
from gramloom.cli.options import OUTPUT, Dialect, Encoding, GrammarFile, Json, Quiet, Start, Variables

log = logging.getLogger(__name__)


def show(
    grammar: GrammarFile,
    /,
    *,
    output: Annotated[str | None, OUTPUT] = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Print a grammar and the facts about it.

    Args:
        output: Also write an HTML page of railroad diagrams.
    """
    import gramloom
    from gramloom.formats.text import check_output, write_text
    from gramloom.grammar.notation import show_rules
    from gramloom.induction.passive.typical import without_typical
    from gramloom.report.facts import grammar_facts

    loaded = gramloom.load_grammar(grammar, start=start, dialect=dialect, variables=variables)
    if output:
        check_output(output, [grammar])
        write_text(output, gramloom.grammar_page(loaded))
        log.info("Wrote %s", output)
    if json:
        facts = {
            "start": loaded.start,
            "tokens": "lexer" if loaded.lexer else loaded.tokens,
            **asdict(gramloom.analyse(loaded)),
        }
        print_json({name: None if value == math.inf else value for name, value in facts.items()})
    else:
        print(show_rules(without_typical(loaded), weights=False), end="\n\n")
        print_facts(grammar_facts(loaded))

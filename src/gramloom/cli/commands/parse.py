import math
import sys
from collections.abc import Iterable
from itertools import chain, islice
from json import dumps
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from gramloom.cli.console import DONE, NEGATIVE, print_json, remark
from gramloom.cli.options import Dialect, Encoding, GrammarFile, Json, Quiet, Start, Variables
from gramloom.errors import GramloomError, ParseError

if TYPE_CHECKING:
    from gramloom.parsing.parser import Parser

_EXACT_DIGITS = 100
_PIECES_AT_A_TIME = 10_000  # a large tree is never held as one text


def parse(
    grammar: GrammarFile,
    text: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    file: str | None = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Print a text's most probable tree and its number of parses, or say where it fails.

    Args:
        text: The text to parse.
        file: Parse the whole of this file instead, or - for standard input.
    """
    from gramloom import Parser, load_grammar
    from gramloom.formats.text import read_raw_text

    if (text is None) == (file is None):
        raise GramloomError("give either a text to parse or --file")
    parser = Parser(load_grammar(grammar, start=start, dialect=dialect, variables=variables))
    text = text or "" if file is None else read_raw_text(file)
    try:
        tree = parser.parse(text)
    except ParseError as error:
        if json:
            print_json({"accepted": False, "position": error.position, "expected": error.expected})
        remark(f"rejected: {error}")
        return NEGATIVE
    count = _count(parser, text)
    if json:
        _write([f'{{"accepted": true, "parses": {dumps(count)}, "tree": '], tree.json_pieces(), ["}\n"])
    else:
        _write(f"{line}\n" for line in tree.outline_lines())
        if count != 1:
            print(f"parses: {count}; this is the most probable")
    return DONE


def _write(*parts: Iterable[str]) -> None:
    pieces = chain(*parts)
    while text := "".join(islice(pieces, _PIECES_AT_A_TIME)):
        sys.stdout.write(text)


def _count(parser: "Parser", text: str) -> int | str:
    digits = parser.log_count(text) / math.log(10)
    if digits in (0, math.inf):
        return "infinite" if digits else 1
    return int(parser.count(text)) if digits < _EXACT_DIGITS else f"about 10^{digits:.0f}"

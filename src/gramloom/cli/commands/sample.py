import json as json_module
import logging
import re
from typing import Annotated

from cyclopts import Parameter

from gramloom.cli.console import print_json, print_lines
from gramloom.cli.options import GrammarFile, Json, Quiet, Seed
from gramloom.errors import GramloomError

log = logging.getLogger(__name__)


def sample(
    grammar: GrammarFile,
    /,
    *,
    count: Annotated[int, Parameter(name=["--count", "-n"])] = 10,
    length: str | None = None,
    shortest: bool = False,
    jsonl: bool = False,
    seed: Seed = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Print random sentences of a grammar, drawn by its weights.

    Args:
        count: How many sentences.
        length: A number of tokens, or a range A:B. Each length, and each derivation of it, is equally likely.
        shortest: List the shortest sentences in order instead.
        jsonl: Print one {"text": ...} a line, which suits sentences of several lines.
    """
    import gramloom

    if shortest and length:
        raise GramloomError("--shortest chooses the lengths itself; leave out --length")
    loaded = gramloom.load_grammar(grammar)
    if shortest:
        sentences = gramloom.shortest(loaded, count)
    else:
        sentences = gramloom.sample(loaded, count, seed, length=_range(length) if length else None)
    if json:
        print_json(sentences)
    elif jsonl:
        print_lines(f'{{"text": {json_module.dumps(sentence)}}}' for sentence in sentences)
    else:
        if any("\n" in sentence or "\r" in sentence for sentence in sentences):
            log.warning("some sentences have line breaks; --jsonl keeps each on one line")
        print_lines(sentences)


def _range(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(?:(\d{0,18}):)?(\d{1,18})", text.strip())):
        raise GramloomError(f"--length is {text!r}; give a number, or a range such as 20:40")
    return int(found[2] if found[1] is None else found[1] or 0), int(found[2])

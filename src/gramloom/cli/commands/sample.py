import json as json_module
import logging
from typing import Annotated

from cyclopts import Parameter

from gramloom.cli.console import print_json, print_lines, print_texts
from gramloom.cli.lengths import length_range
from gramloom.cli.options import (
    COUNT,
    OUTPUT,
    Dialect,
    Encoding,
    Flag,
    GrammarFile,
    Json,
    Quiet,
    Seed,
    Start,
    Variables,
)
from gramloom.errors import GramloomError

log = logging.getLogger(__name__)


def sample(
    grammar: GrammarFile,
    /,
    *,
    count: Annotated[int | None, COUNT] = None,
    length: str | None = None,
    weighted: Flag = False,
    shortest: Flag = False,
    cover: Flag = False,
    near_misses: Annotated[Flag, Parameter(name=["--near-misses", "--invalid"])] = False,
    output: Annotated[str | None, OUTPUT] = None,
    extension: str = "txt",
    overwrite: Flag = False,
    jsonl: Flag = False,
    seed: Seed = 0,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Print random sentences of a grammar: by its weights, or varied in size if it has none.

    Args:
        count: How many sentences; 10 by default.
        length: A number of tokens, or a range A:B. Each length, and each derivation of it, is equally likely.
        weighted: Follow the weights exactly, even if they are all equal, and also within a length.
        shortest: List the shortest sentences in order instead.
        cover: Give few sentences that between them use every rule.
        near_misses: Give invalid strings that are close to valid ones.
        output: A folder to write, with one file for each string.
        extension: The extension of those files.
        overwrite: Replace files of the same names in that folder.
        jsonl: Print one {"text": ...} a line, which suits sentences of several lines.
    """
    import gramloom

    if shortest + cover + near_misses > 1:
        raise GramloomError("--shortest, --cover and --near-misses each choose the strings; give one of them")
    if (shortest or cover) and length:
        raise GramloomError(
            f"--{'cover' if cover else 'shortest'} chooses the lengths itself; leave out --length"
        )
    if cover and count is not None:
        raise GramloomError("--cover gives as many sentences as the rules need; leave out -n")
    if output is not None and (jsonl or json):
        raise GramloomError(
            "--output writes a folder of plain files; for JSON, leave it out and redirect with >"
        )
    loaded = gramloom.load_grammar(grammar, start=start, dialect=dialect, variables=variables)
    count, lengths = 10 if count is None else count, length_range(length)
    if shortest:
        texts = gramloom.shortest(loaded, count)
    elif cover:
        texts = gramloom.cover(loaded, seed)
    elif near_misses:
        texts = gramloom.near_misses(loaded, count, seed, length=lengths)
    else:
        texts = gramloom.sample(loaded, count, seed, length=lengths, weighted=weighted)
    if output is not None:
        gramloom.save_texts(texts, output, extension, overwrite=overwrite)
        log.info("Wrote %s %s in %s.", f"{len(texts):,}", "file" if len(texts) == 1 else "files", output)
    elif json:
        print_json(texts)
    elif jsonl:
        label = ', "label": 0' * near_misses
        print_lines(f'{{"text": {json_module.dumps(text)}{label}}}' for text in texts)
    else:
        if any("\n" in text or "\r" in text for text in texts):
            log.warning("some sentences have line breaks; --jsonl keeps each on one line")
        print_texts(texts)

import json as json_module
import logging
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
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
    Jobs,
    Json,
    Quiet,
    SampleFormat,
    Seed,
    Start,
    Variables,
    Workdir,
    named_code,
)
from gramloom.errors import GramloomError

log = logging.getLogger(__name__)

_SEED_STEP = 1 << 40  # so that a second attempt is not the first of the next seed
_CALIBRATION = 50  # sentences that show how an oracle accepts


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
    like: list[str] | None = None,
    unique: Flag = False,
    oracle: str | None = None,
    oracle_python: str | None = None,
    oracle_timeout: float = 10,
    workdir: Workdir = None,
    output: Annotated[str | None, OUTPUT] = None,
    extension: str = "txt",
    overwrite: Flag = False,
    jsonl: Flag = False,
    format: SampleFormat = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Print random sentences of a grammar: by its weights, and varied in size where they leave that open.

    Args:
        count: How many sentences; 10 by default.
        length: A number of tokens, or a range A:B. Each length, and each derivation of it, is equally likely.
        weighted: Follow the weights exactly, even if they are all equal, and also within a length.
        shortest: List the shortest sentences in order instead.
        cover: Give few sentences that between them use every rule.
        near_misses: Give invalid strings that are close to valid ones.
        like: A file or folder of sentences, whose parts are recombined. May be given more than once.
        unique: Give no sentence twice.
        oracle: A command that exits with 0 on valid text. Only strings on which it agrees with the grammar are given.
        oracle_python: FILE.py:FUNCTION, as an oracle.
        oracle_timeout: Seconds after which a call of the oracle is given up, and its string left out.
        output: A folder to write, with one file for each string.
        extension: The extension of those files.
        overwrite: Replace files of the same names in that folder.
        jsonl: Print one {"text": ...} a line, which suits sentences of several lines.
    """
    import gramloom
    from gramloom.testing.filtering import OracleFilter, gathered

    given = {"--shortest": shortest, "--cover": cover, "--near-misses": near_misses, "--like": like}
    modes = [name for name, value in given.items() if value]
    if modes[1:]:
        raise GramloomError(f"{' and '.join(modes)} each choose the strings; give one of them")
    if length and (shortest or cover or like):
        raise GramloomError(f"{modes[0]} chooses the lengths itself; leave out --length")
    if cover and count is not None:
        raise GramloomError("--cover gives as many sentences as the rules need; leave out -n")
    if output is not None and (jsonl or json):
        raise GramloomError(
            "--output writes a folder of plain files; for JSON, leave it out and redirect with >"
        )
    loaded = gramloom.load_grammar(grammar, start=start, dialect=dialect, variables=variables)
    count, lengths = 10 if count is None else count, length_range(length)
    seeds = gramloom.load_samples(*(like or ()), format=format)
    mutator = gramloom.Mutator(loaded, seeds, seed=seed, ordinary=True) if like else None

    def draw(count: int, attempt: int) -> list[str]:
        own_seed = seed + attempt * _SEED_STEP
        if shortest:
            return gramloom.shortest(loaded, count * (attempt + 1))
        if near_misses:
            return gramloom.near_misses(loaded, count, own_seed, length=lengths)
        if mutator:
            return list(islice(mutator.mutants(own_seed), max(count, 0)))
        return gramloom.sample(loaded, count, own_seed, length=lengths, weighted=weighted)

    with ExitStack() as stack:
        keep: Callable[[list[str]], list[str]] = list
        if code := named_code("oracle", oracle, oracle_python, workdir):
            sentences = (mutator.seeds[:_CALIBRATION] if mutator else []) + gramloom.sample(
                loaded, _CALIBRATION
            )
            keep = stack.enter_context(OracleFilter(code, sentences, not near_misses, oracle_timeout, jobs))
        if cover:
            texts = keep(gramloom.cover(loaded, seed))
        elif code or (unique and not near_misses and not shortest):
            texts = gathered(draw, count, unique or near_misses or shortest, keep)
        else:
            texts = draw(count, 0)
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

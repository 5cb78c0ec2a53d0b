"""Loading and saving grammars, in the format that the file's extension names."""

import logging
from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.bnf_dialects import DataSizes
from gramloom.formats.text import PathLike, read_text, source_name, stem, suffix, write_text
from gramloom.grammar.analysis import checked, warn_unreachable
from gramloom.grammar.model import Grammar
from gramloom.grammar.rewriting import narrow_classes, starting_at
from gramloom.grammar.spacing import with_bounded_space

log = logging.getLogger(__name__)

USUAL_MAX_SPACE = 40  # a line end, and the indentation of deeply nested JSON


class _Format(NamedTuple):
    """Functions in this package, named as `module:function` so that only the one in use is imported."""

    reader: str | None
    writer: str | None
    weights: bool = False
    marks: bool = False
    # How it holds a lexer: "own" has one, and the others get characters, for "reading" or "generating" text.
    lexer: str = "own"


_BNF = _Format("bnf:read_bnf", "bnf:write_bnf", marks=True, lexer="generating")
_FORMATS = {
    "gram": _Format("gram:read_gram", "gram:write_gram", weights=True, marks=True),
    "bnf": _BNF,
    "pybnf": _BNF,
    "cfg": _Format("nltk_notation:read_cfg", "nltk_notation:write_cfg", lexer="reading"),
    "pcfg": _Format("nltk_notation:read_cfg", "nltk_notation:write_pcfg", weights=True, lexer="generating"),
    "lark": _Format("lark_reader:read_lark", "lark_writer:write_lark"),
    "abnf": _Format("abnf:read_abnf", None),
    "ebnf": _Format("ebnf:read_ebnf", None),
    "gbnf": _Format("gram:read_gbnf", "gbnf_writer:write_gbnf", lexer="reading"),
    "g4": _Format("antlr_reader:read_antlr", "antlr_writer:write_antlr"),
    "dict": _Format(None, "dictionary_writer:write_dictionary"),
    "fuzzingbook": _Format("fuzzers:read_fuzzer_json", "fuzzers:write_fuzzingbook", lexer="generating"),
    "grammar-mutator": _Format(
        "fuzzers:read_fuzzer_json", "fuzzers:write_grammar_mutator", lexer="generating"
    ),
}
_OTHER_NAMES = {"nltk": "cfg", "antlr": "g4", "antlr4": "g4", "json": "fuzzingbook", "afl": "grammar-mutator"}


def load_grammar(
    path: PathLike,
    format: str | None = None,
    *,
    start: str | None = None,
    dialect: str | None = None,
    variables: int | DataSizes | None = None,
) -> Grammar:
    """As `gramloom.load_grammar`, except that it reads no lexicon."""
    format = format or input_format(path, dialect)
    return read_grammar(
        read_text(path), format, source_name(path), start=start, dialect=dialect, variables=variables
    )


def has_grammar_extension(path: PathLike) -> bool:
    """`.txt` and `.json` are not among them, as they more often hold samples."""
    return suffix(path) in _FORMATS


def input_format(path: PathLike, dialect: str | None = None) -> str:
    """SGE's grammars are BNF in files called `.txt`."""
    named = suffix(path)
    return "bnf" if named == "txt" or (dialect and named not in _FORMATS) else named or "gram"


def read_grammar(
    text: str,
    format: str | None = None,
    source: str = "the grammar",
    *,
    start: str | None = None,
    dialect: str | None = None,
    variables: int | DataSizes | None = None,
) -> Grammar:
    """Read and check a grammar from a string: `.gram`, or BNF if it has a dialect. `source` names it in messages.

    Args:
        text: The grammar's text.
        format: A format's extension, such as `lark`.
        start: A rule to start from, in place of the grammar's own.
        dialect: As for `load_grammar`.
        variables: As for `load_grammar`.
    """
    format = _known(format or ("bnf" if dialect else "gram"), source)
    reader = _FORMATS[format].reader
    if reader is None:
        raise GramloomError(f"{format} grammars can be written but not read; use the original", Place(source))
    sizes = variables if isinstance(variables, DataSizes) else DataSizes(variables)
    settings = (dialect, sizes, format == "pybnf") if is_bnf(format) else (dialect,) if format == "g4" else ()
    grammar = _function(reader)(text, source, *settings)
    if start:
        return starting_at(grammar, start)
    warn_unreachable(grammar, checked(grammar))
    return grammar


def save_grammar(
    grammar: Grammar,
    path: PathLike,
    format: str | None = None,
    *,
    dialect: str | None = None,
    ascii: bool = False,
    max_space: int = USUAL_MAX_SPACE,
) -> None:
    """Write a grammar file. What the format cannot express is an error, and then nothing is written.

    Args:
        grammar: The grammar to write.
        path: The file.
        format: By default, the one that the file's extension names.
        dialect: The dialect of BNF.
        ascii: Whether to keep only the ASCII text of very large character classes.
        max_space: The longest run of white space in GBNF, and between tokens in a format with no lexer.
    """
    name = source_name(path)
    if not format and suffix(path) == "json":
        log.info("%s: written for fuzzingbook; for AFL++, give --format grammar-mutator", name)
    format = output_format(path, format)
    settings = (
        [dialect, format == "pybnf"] if is_bnf(format) else [stem(path), max_space] if format == "g4" else []
    )
    chosen = _FORMATS[format]
    if chosen.writer is None:
        raise GramloomError(f"{format} grammars can be read but not written; use .gram", Place(name))
    if max_space < 0:
        raise GramloomError(f"no run of white space is {max_space} long; give 0 or more")
    checked(grammar)
    if grammar.lexer and chosen.lexer != "own":
        from gramloom.formats.grammars.without_lexer import without_lexer  # it needs the compiled parser

        grammar = without_lexer(grammar, max_space if chosen.lexer == "reading" else None)
    elif format == "gbnf" and (bounded := with_bounded_space(grammar, max_space)) is not grammar:
        log.info("%s: a run of white space ends at %d; --max-space changes that", name, max_space)
        grammar = bounded
    write_text(path, _function(chosen.writer)(narrow_classes(grammar) if ascii else grammar, *settings))
    if grammar.weighted and not chosen.weights and format != "dict":
        log.info("%s: only .gram and .pcfg keep weights", name)
    if grammar.marks and not chosen.marks:
        log.warning("%s: the marks for %s stay in the text", source_name(path), " and ".join(grammar.marks))


def output_format(path: PathLike, format: str | None = None) -> str:
    return _known(format or suffix(path) or "gram", source_name(path))


def is_bnf(format: str) -> bool:
    return _FORMATS.get(format) is _BNF


def _known(format: str, source: str) -> str:
    name = format.lower().removeprefix(".").replace("_", "-")
    name = _OTHER_NAMES.get(name, name)
    if name not in _FORMATS:
        raise GramloomError(
            f"{format!r} is not a grammar format; use one of {', '.join(_FORMATS)}", Place(source)
        )
    return name


def _function(name: str) -> Callable:
    return resolve_name(f"gramloom.formats.grammars.{name}")

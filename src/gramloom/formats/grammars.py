"""Loading and saving grammars, in the format that the file's extension names."""

import logging
from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, read_text, source_name, suffix, write_text
from gramloom.grammar.analysis import checked, warn_unreachable
from gramloom.grammar.model import Grammar

log = logging.getLogger(__name__)


class _Format(NamedTuple):
    """Functions in this package, named as `module:function` so that only the one in use is imported."""

    reader: str | None
    writer: str
    weights: bool


_FORMATS = {
    "gram": _Format("gram:read_gram", "gram:write_gram", weights=True),
    "cfg": _Format("cfg:read_cfg", "cfg:write_cfg", weights=True),
    "pcfg": _Format("cfg:read_cfg", "cfg:write_cfg", weights=True),
    "lark": _Format("lark:read_lark", "lark:write_lark", weights=False),
}


def load_grammar(path: PathLike, format: str | None = None) -> Grammar:
    """Read and check a grammar file."""
    return read_grammar(read_text(path), format or suffix(path) or "gram", source_name(path))


def read_grammar(text: str, format: str = "gram", source: str = "the grammar") -> Grammar:
    """Read and check a grammar from a string. `source` names it in messages."""
    reader = _format(format, source).reader
    if reader is None:
        raise GramloomError(f"{format} grammars can be written but not read; use the original", Place(source))
    grammar = _function(reader)(text, source)
    warn_unreachable(grammar, checked(grammar))
    return grammar


def save_grammar(grammar: Grammar, path: PathLike, format: str | None = None) -> None:
    """Write a grammar file. What the format cannot express is an error, and then nothing is written."""
    chosen = output_format(path, format)
    checked(grammar)
    write_text(path, _function(chosen.writer)(grammar))
    if grammar.weighted and not chosen.weights:
        log.info("%s: this format has no weights; the language is the same without them", source_name(path))


def output_format(path: PathLike, format: str | None = None) -> _Format:
    if source_name(path).lower().endswith(".gz"):
        raise GramloomError("grammars are written uncompressed; leave out .gz", Place(source_name(path)))
    return _format(format or suffix(path) or "gram", source_name(path))


def _format(name: str, source: str) -> _Format:
    if name not in _FORMATS:
        message = f"{name!r} is not a grammar format; use one of {', '.join(_FORMATS)} as the extension"
        raise GramloomError(message, Place(source))
    return _FORMATS[name]


def _function(name: str) -> Callable:
    return resolve_name(f"gramloom.formats.{name}")

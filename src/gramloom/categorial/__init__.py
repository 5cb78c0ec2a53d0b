"""Combinatory categorial grammar: parse with a lexicon, and learn the categories of unknown words."""

from typing import TYPE_CHECKING, Any

from gramloom.runtime.lazy import load_name

# Names load on first use, so that parsing does not wait for NumPy.
_HOMES = {
    "CCGParser": "parser",
    "Category": "category",
    "Derivation": "derivation",
    "Entry": "lexicon",
    "Guesser": "guesser",
    "Lexicon": "lexicon",
    "NoParseError": "parser",
    "Rules": "combinators",
    "learn": "learner",
    "load_lexicon": "notation",
    "load_tagged": "treebank",
    "read_category": "category",
    "read_lexicon": "notation",
    "sample": "conversion",
    "save_lexicon": "notation",
    "tagged_lexicon": "treebank",
    "to_grammar": "conversion",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from gramloom.categorial.category import Category as Category
    from gramloom.categorial.category import read_category as read_category
    from gramloom.categorial.combinators import Rules as Rules
    from gramloom.categorial.conversion import sample as sample
    from gramloom.categorial.conversion import to_grammar as to_grammar
    from gramloom.categorial.derivation import Derivation as Derivation
    from gramloom.categorial.guesser import Guesser as Guesser
    from gramloom.categorial.learner import learn as learn
    from gramloom.categorial.lexicon import Entry as Entry
    from gramloom.categorial.lexicon import Lexicon as Lexicon
    from gramloom.categorial.notation import load_lexicon as load_lexicon
    from gramloom.categorial.notation import read_lexicon as read_lexicon
    from gramloom.categorial.notation import save_lexicon as save_lexicon
    from gramloom.categorial.parser import CCGParser as CCGParser
    from gramloom.categorial.parser import NoParseError as NoParseError
    from gramloom.categorial.treebank import load_tagged as load_tagged
    from gramloom.categorial.treebank import tagged_lexicon as tagged_lexicon


def __getattr__(name: str) -> Any:
    return load_name(__name__, _HOMES, name)

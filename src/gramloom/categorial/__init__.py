"""Combinatory categorial grammar: parse with a lexicon, tag open text, and learn the categories of words."""

from typing import TYPE_CHECKING, Any

from gramloom.runtime.lazy import Exports

# Names load on first use, so that parsing does not wait for NumPy.
_EXPORTS = Exports(__name__, __file__)
__all__ = _EXPORTS.names

if TYPE_CHECKING:
    from gramloom.categorial.core.category import Category as Category
    from gramloom.categorial.core.category import read_category as read_category
    from gramloom.categorial.core.combinators import Rules as Rules
    from gramloom.categorial.core.lexicon import Entry as Entry
    from gramloom.categorial.core.lexicon import Lexicon as Lexicon
    from gramloom.categorial.io.conversion import sample as sample
    from gramloom.categorial.io.conversion import to_grammar as to_grammar
    from gramloom.categorial.io.notation import load_lexicon as load_lexicon
    from gramloom.categorial.io.notation import read_lexicon as read_lexicon
    from gramloom.categorial.io.notation import save_lexicon as save_lexicon
    from gramloom.categorial.io.treebank import load_tagged as load_tagged
    from gramloom.categorial.io.treebank import tagged_lexicon as tagged_lexicon
    from gramloom.categorial.learning.explanations import Finding as Finding
    from gramloom.categorial.learning.explanations import Unexplained as Unexplained
    from gramloom.categorial.learning.learner import LearnedLexicon as LearnedLexicon
    from gramloom.categorial.learning.learner import learn as learn
    from gramloom.categorial.parsing.derivation import Derivation as Derivation
    from gramloom.categorial.parsing.parser import CCGParser as CCGParser
    from gramloom.categorial.parsing.parser import NoParseError as NoParseError
    from gramloom.categorial.parsing.parser import Parses as Parses
    from gramloom.categorial.parsing.parser import Piece as Piece
    from gramloom.categorial.supertagging.guesser import Guess as Guess
    from gramloom.categorial.supertagging.guesser import Guesser as Guesser
    from gramloom.categorial.supertagging.supertagger import Supertagger as Supertagger
    from gramloom.categorial.supertagging.supertagger import load_supertagger as load_supertagger
    from gramloom.categorial.supertagging.tagging import Evaluation as Evaluation
    from gramloom.categorial.supertagging.tagging import Tagging as Tagging
    from gramloom.categorial.supertagging.tagging import evaluate as evaluate
    from gramloom.categorial.supertagging.tagging import tag as tag
    from gramloom.categorial.supertagging.tagging import train as train


def __getattr__(name: str) -> Any:
    return _EXPORTS.load(name)

"""Corpora tagged `word|category`, in the notation of CCGbank or of the Parallel Meaning Bank."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from gramloom.categorial.core.category import Category, atom, read_category
from gramloom.categorial.core.combinators import Rules
from gramloom.categorial.core.lexicon import Entry, Lexicon, Tagged
from gramloom.errors import GramloomError, Place
from gramloom.formats.text import PathLike, lines_of, read_text, source_name

_GOALS = ("S", "NP", "S[b]\\NP")
_UNARY = [
    "N => NP",
    *(f"S[{feature}]\\NP => NP\\NP" for feature in ("pss", "ng", "adj", "to")),
    "S[to]\\NP => (S\\NP)\\(S\\NP)",
    "S[dcl]/NP => NP\\NP",
]


def load_tagged(path: PathLike) -> list[Tagged]:
    """The sentences of the corpus at `path`, each as pairs of a word and its category."""
    """Read a corpus that is tagged `word|category`, as pairs of a word and its category for each sentence.

    Args:
        path: The file.
    """
    return read_tagged(read_text(path), source_name(path))


def is_tagged(text: str) -> bool:
    """Whether most words of the first lines have a tag."""
    lines = [line for line in lines_of(text[:10_000]) if not _is_comment(line)]
    tokens = [token for line in lines[:20] for token in line.split()]
    return 2 * sum("|" in token[1:-1] for token in tokens) > len(tokens)


def read_tagged(text: str, source: str = "the corpus") -> list[Tagged]:
    sentences = []
    for number, line in enumerate(lines_of(text), 1):
        if line.strip() and not _is_comment(line):
            sentences.append(tuple(read_token(token, Place(source, number)) for token in line.split()))
    return sentences


def read_token(token: str, place: Place) -> tuple[str, Category]:
    """`word|category`, or `word|part of speech|category`."""
    word, _, tag = token.rpartition("|")
    if not word or not tag:
        raise GramloomError(f"'{token[:80]}' has no category; tag every word, like saw|(S\\NP)/NP", place)
    try:
        return re.sub(r"(?<=.)\|[A-Z$.,:-]+$", "", word), _read_tag(tag)
    except GramloomError as error:
        raise GramloomError(error.message, place) from None


@cache
def _read_tag(tag: str) -> Category:
    """Both notations become CCGbank's, whose atoms are capitals, but for `conj`."""
    return read_category(tag).with_atoms(
        lambda part: part if part.name in ("conj", "var") else atom(part.name.upper(), part.features)
    )


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and "|" not in line.split()[0]


def tagged_lexicon(sentences: Iterable[Tagged], source: str = "") -> Lexicon:
    """Each entry weighs its count. The goals and rules are those that the treebanks take for granted.

    Args:
        sentences: What `load_tagged` returns.
        source: The name of the file that it came from, for messages.
    """
    sentences = tuple(sentences)
    counts = Counter(token for sentence in sentences for token in sentence)
    entries = tuple(Entry(word, category, count) for (word, category), count in sorted(counts.items()))
    rules = Rules().choose("all, treebank").with_unary(_UNARY)
    return Lexicon(entries, tuple(map(read_category, _GOALS)), rules, source=source, tagged=sentences)

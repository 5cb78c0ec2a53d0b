"""Whether runs of letters are tokens at all, or the strings of a formal language."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.estimates import description_length
from gramloom.induction.mdl.procedure import search
from gramloom.induction.presentation import present
from gramloom.induction.run import Run
from gramloom.induction.scannerless.lexical.tokens import WORD, TokenClass, TokenStream

BRIEF = 5_000  # steps, for the way of reading that is not expected to win

_SMALL_ALPHABET = 8  # letters; formal languages mostly have two or three
_FEW_EXAMPLES = 10  # too few for counts to tell words from symbols
_SPARSE = 0.8  # of the variety that chance would give; less means that rules are at work
_TRIED_EXAMPLES = 60  # enough for a brief search over characters


def may_have_tokens(texts: Sequence[str]) -> bool:
    """Over a handful of letters, every letter is a symbol in its own right."""
    return sum(map(str.isalnum, set("".join(texts)))) >= _SMALL_ALPHABET


def looks_formal(streams: Sequence[TokenStream]) -> bool:
    """Whether nothing divides the letters, or they follow rules both inside words and beside marks."""
    if _has_layout_or_strings(streams) or _has_real_words(streams):
        return False
    words = {
        (left if isinstance(left, str) else "", text, right if isinstance(right, str) else "")
        for tokens, pieces in streams
        for left, right, text in zip(("", *tokens), (*tokens[1:], ""), pieces[1::2])
        if text[0].isalpha()
    }
    inside = (pair for _, text, _ in words for pair in pairwise(text))
    starts, ends = (
        [(left, text[0]) for left, text, _ in words],
        [(text[-1], right) for _, text, right in words],
    )
    varied = len({text for _, text, _ in words}) >= _FEW_EXAMPLES
    ruled = varied and _is_sparse(inside) and _is_sparse(starts) and _is_sparse(ends)
    return ruled or len(streams) < _FEW_EXAMPLES or not _marks(streams)


def loses_to_characters(streams: Sequence[TokenStream], grammar: Grammar, run: Run) -> bool:
    """With a mark or two, one word may mirror another. A brief search over characters shows whether it does."""
    worded = any(WORD in stream.tokens for stream in streams)
    if not worded or len(_marks(streams)) > 2 or _has_layout_or_strings(streams) or _has_real_words(streams):
        return False
    texts = ["".join(stream.pieces) for stream in streams[:_TRIED_EXAMPLES]]
    corpus = Corpus(texts)
    with run.limited(BRIEF):
        trial = present(search(corpus, run, effort=math.inf), corpus.token, "chars", texts)
    return description_length(trial, texts) < description_length(grammar, texts)


def _marks(streams: Sequence[TokenStream]) -> set[str]:
    return {
        token
        for stream in streams
        for token in stream.tokens
        if isinstance(token, str) and not token.isalnum()
    }


def _has_layout_or_strings(streams: Sequence[TokenStream]) -> bool:
    return any(
        any(pieces[::2]) or any(isinstance(token, TokenClass) and token.kind == "string" for token in tokens)
        for tokens, pieces in streams
    )


def _has_real_words(streams: Sequence[TokenStream]) -> bool:
    """Whether marks divide words that can be said aloud: over many letters, and nearly all with a vowel."""
    words = {
        text.lower() for stream in streams for text in stream.pieces[1::2] if len(text) > 2 and text.isalpha()
    }
    spoken = sum(0 < sum(map(word.count, "aeiouy")) < len(word) for word in words)
    return (
        bool(_marks(streams)) and len(set("".join(words))) >= _SMALL_ALPHABET and spoken >= 0.8 * len(words)
    )


def _is_sparse(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Whether fewer kinds of pair occur than would if the two sides were independent."""
    counts = Counter(pairs)
    lefts, rights = (Counter(pair[side] for pair in counts.elements()) for side in (0, 1))
    total = counts.total()
    expected = sum(1 - (1 - a * b / total**2) ** total for a in lefts.values() for b in rights.values())
    return len(counts) < _SPARSE * expected

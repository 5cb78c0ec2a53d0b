"""Tagging sentences with a lexicon or a supertagger, training one, and scoring it against a tagged corpus."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from gramloom.categorial.core.category import Category, atom
from gramloom.categorial.core.lexicon import Entry, Lexicon, Tagged
from gramloom.categorial.core.words import STOPS, Sentence, split_words
from gramloom.categorial.io.treebank import tagged_lexicon
from gramloom.categorial.parsing.astar import Analysis
from gramloom.categorial.parsing.cky import MAX_WORDS
from gramloom.categorial.parsing.derivation import Derivation
from gramloom.categorial.parsing.parser import CCGParser, NoParseError, Piece, rejection
from gramloom.categorial.supertagging.contexts import fold
from gramloom.categorial.supertagging.supertagger import Supertagger, fit_supertagger
from gramloom.categorial.supertagging.tokeniser import Token, Tokeniser
from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.percentages import percent
from gramloom.runtime.progress import Listener, Progress, ignore

_TRUSTED = 4.0  # nats; an untagged sentence whose parse costs more is not learned from
_SENTENCES_AN_EVENT = 500


class Tagging(NamedTuple):
    """A sentence's words as they were typed, with the categories of its best `derivation`.

    With no parse, `error` says why, and the categories are the best that could be had; None is an unknown word's.

    Attributes:
        words: Its words.
        categories: One for each word.
    """

    words: tuple[str, ...]
    categories: tuple[Category | None, ...]
    derivation: Derivation | None
    error: NoParseError | None = None

    def __str__(self) -> str:
        return " ".join(f"{word}|{category or '?'}" for word, category in zip(self.words, self.categories))

    def to_json(self) -> dict[str, Any]:
        categories = [category and category.text for category in self.categories]
        return {"words": self.words, "categories": categories, "parsed": self.derivation is not None}


@dataclass(frozen=True)
class Evaluation:
    """Counts against a tagged corpus. `whole` sentences have every category right, features included.

    Attributes:
        sentences: How many were tried.
        parsed: How many have a parse.
        words: How many words they have.
        right: How many of those got the right category.
        unknown_words: How many are not in the lexicon.
        unknown_right: How many of those got the right category.
    """

    sentences: int
    parsed: int
    whole: int
    words: int
    right: int
    unknown_words: int
    unknown_right: int

    @property
    def coverage(self) -> float:
        """The share of the sentences that have a parse."""
        return self.parsed / self.sentences

    @property
    def accuracy(self) -> float:
        """The share of the words that have the right category."""
        return self.right / self.words

    def to_json(self) -> dict[str, Any]:
        return {"coverage": self.coverage, "accuracy": self.accuracy, **asdict(self)}

    def __str__(self) -> str:
        rows = {
            "sentences parsed": (self.parsed, self.sentences),
            "sentences all right": (self.whole, self.sentences),
            "words right": (self.right, self.words),
            "unknown words right": (self.unknown_right, self.unknown_words),
        }
        return "\n".join(
            f"{name:<19}  {percent(part / total):>6}  ({part:,} of {total:,})"
            for name, (part, total) in rows.items()
            if total
        )


def train(
    corpus: Lexicon | Iterable[Tagged],
    untagged: Iterable[Sentence] = (),
    *,
    seed: int = 0,
    progress: Listener = ignore,
) -> Supertagger:
    """Learn to tag and parse open text.

    Args:
        corpus: Tagged sentences, or the lexicon that was counted in them, whose goals and rules are kept.
        untagged: Sentences to learn from as well, by self-training: those that parse easily join the corpus.
        seed: The seed of the order in which sentences are seen.
        progress: Hears of each pass over the corpus.
    """
    lexicon = corpus if isinstance(corpus, Lexicon) else tagged_lexicon(corpus)
    model = fit_supertagger(lexicon, seed, progress)
    sentences = [s for s in map(Tokeniser(lexicon).split, _lines(untagged)) if 0 < len(s) <= MAX_WORDS]
    trusted = [
        tuple(zip([word for word, _ in tokens], found.categories))
        for tokens, found in zip(sentences, model.analyse(sentences, infer=False))
        if found.parsed and found.cost <= _TRUSTED
    ]
    if not trusted:
        return model
    both = tagged_lexicon([*lexicon.tagged, *trusted], lexicon.source)
    return fit_supertagger(replace(both, goals=lexicon.goals, rules=lexicon.rules), seed, progress)


def tag(
    model: Supertagger | Lexicon,
    sentences: Iterable[Sentence],
    *,
    source: str = "",
    progress: Listener = ignore,
) -> list[Tagging]:
    """Give each word the category that it has in its sentence's best parse.

    Args:
        model: A supertagger, a lexicon counted in a tagged corpus, which trains one, or any other lexicon, which
            is followed strictly.
        sentences: Texts, which are split into words as the lexicon is, or lists of words. A word that is written
            `word|category` keeps that category.
        source: The name of their file, for messages.
        progress: Hears how many are done.
    """
    split = Tokeniser(_lexicon(model)).split
    tokens = [split(each, Place(source, line)) for line, each in enumerate(_lines(sentences), 1)]
    return _tag(model, tokens, source, progress)


def evaluate(
    model: Supertagger | Lexicon, tagged: Iterable[Tagged], *, progress: Listener = ignore
) -> Evaluation:
    """Tag the words of a corpus, and compare with its own categories.

    Args:
        model: As for `tag`.
        tagged: The corpus, as `load_tagged` gives it.
        progress: Hears how many sentences are done.
    """
    if not (corpus := [sentence for sentence in tagged if sentence]):
        raise GramloomError("there are no sentences to evaluate on; give a corpus tagged word|category")
    found = _tag(model, [[(word, None) for word, _ in sentence] for sentence in corpus], "", progress)
    known = set(map(fold, _lexicon(model).words))
    marks = []  # for each word: whether the model knows it, and whether it is right
    for sentence, each in zip(corpus, found):
        pairs = zip(sentence, each.categories)
        marks.append([(fold(word) in known, _alike(true, own)) for (word, true), own in pairs])
    words = [mark for sentence in marks for mark in sentence]
    return Evaluation(
        sentences=len(corpus),
        parsed=sum(each.derivation is not None for each in found),
        whole=sum(all(right for _, right in sentence) for sentence in marks),
        words=len(words),
        right=sum(right for _, right in words),
        unknown_words=sum(not is_known for is_known, _ in words),
        unknown_right=words.count((False, True)),
    )


def readings(found: Tagging, lexicon: Lexicon, most: int) -> tuple[list[Derivation], int]:
    """Up to `most` readings that have a tagging's categories, its own first, and how many there are."""
    if found.derivation is None:
        raise found.error or NoParseError("the sentence has no parse")
    entries = dict.fromkeys(Entry(leaf.words[0], leaf.category) for leaf in found.derivation.leaves)
    parses, best = CCGParser(replace(lexicon, entries=tuple(entries))).parse(found.words), found.derivation
    others = [each for each in parses.top(most) if each.to_json() != best.to_json()]
    return [best, *others][:most], parses.count


def _alike(first: Category, second: Category | None) -> bool:
    """A corpus is read with its atoms in capitals, and a lexicon as it is written."""
    return second is not None and first.text.upper() == second.text.upper()


def _lines(sentences: Iterable[Sentence]) -> Iterable[Sentence]:
    return sentences.splitlines() if isinstance(sentences, str) else sentences


def _lexicon(model: Supertagger | Lexicon) -> Lexicon:
    return model if isinstance(model, Lexicon) else model.lexicon


def _tag(
    model: Supertagger | Lexicon, sentences: Sequence[list[Token]], source: str, progress: Listener
) -> list[Tagging]:
    for line, tokens in enumerate(sentences, 1):
        if len(tokens) > MAX_WORDS:
            message = f"a sentence has {len(tokens):,} words, past the limit of {MAX_WORDS}; split it"
            raise LimitError(message, Place(source, line))
    began, filled = time.monotonic(), list(filter(None, sentences))
    if isinstance(model, Lexicon) and model.tagged:
        model = fit_supertagger(model, progress=progress)
    if isinstance(model, Lexicon):
        found = _strictly(model, filled)
    else:
        found = (_tagging(each, model.lexicon) for each in model.analyse(filled))
    done: list[Tagging] = []
    for tokens in sentences:
        done.append(next(found) if tokens else Tagging((), (), None, NoParseError("the sentence is empty")))
        if len(done) % _SENTENCES_AN_EVENT == 0:
            progress(Progress("tagging", time.monotonic() - began, {"sentences": len(done)}))
    return done


def _tagging(found: Analysis, lexicon: Lexicon) -> Tagging:
    words = tuple(word for piece in found.pieces for word in piece.words)
    if found.parsed:
        return Tagging(words, tuple(found.categories), found.pieces[0])
    pieces = tuple(Piece(piece.words, (piece.category,)) for piece in found.pieces)
    return Tagging(words, tuple(found.categories), None, rejection(pieces, lexicon.goals))


def _strictly(lexicon: Lexicon, sentences: list[list[Token]]) -> Iterator[Tagging]:
    usual = CCGParser(lexicon)
    for tokens in sentences:
        typed = tuple(word for word, _ in tokens)
        words, parser = list(split_words(" ".join(typed), lexicon.words)), usual
        if len(words) > len(typed):  # they came as a list, and one has a mark attached
            words = list(typed)
        given = {
            at: Entry(f"{word}|{own}", own) for at, (word, own) in enumerate(tokens[: len(words)]) if own
        }
        if given:
            words = [given[at].word if at in given else word for at, word in enumerate(words)]
            parser = CCGParser(replace(lexicon, entries=(*lexicon.entries, *dict.fromkeys(given.values()))))
        stops = [atom(STOPS[0])] * (len(typed) - len(words))
        try:
            best = parser.parse(words).best
        except NoParseError as error:
            heaviest = [
                max(parser.lexicon.words.get(word, ()), key=lambda e: e.weight, default=None)
                for word in words
            ]
            yield Tagging(
                typed, (*(entry.category if entry else None for entry in heaviest), *stops), None, error
            )
        else:
            yield Tagging(typed, (*(leaf.category for leaf in best.leaves), *stops), best)

"""The sentences that a lexicon is learned from."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.lexicon import Entry, Lexicon
from gramloom.categorial.core.words import ABBREVIATION, STOPS, Sentence, split_words
from gramloom.categorial.io.notation import read_categories
from gramloom.categorial.io.treebank import read_token
from gramloom.errors import NOWHERE, Place
from gramloom.formats.samples import Sample, Samples


@dataclass(frozen=True)
class Example:
    """`goals` is empty where the lexicon's own apply."""

    words: tuple[str, ...]
    goals: tuple[Category, ...] = ()
    place: Place = field(default=NOWHERE, compare=False)

    def __str__(self) -> str:
        return " ".join(self.words)


def read_examples(sentences: Samples | Iterable[Sentence], known: Lexicon) -> tuple[list[Example], Lexicon]:
    """The examples, and `known` with the entries that they give as `word|category`.

    A line may end with its own goal, as in `is Peter awake => S[q]`. Blank lines and comments are skipped.
    """
    if isinstance(sentences, Samples):
        samples = [sample for sample in sentences.items if sample.label is not False]
    else:
        lines = sentences.splitlines() if isinstance(sentences, str) else sentences
        samples = [Sample(line if isinstance(line, str) else tuple(line)) for line in lines]
    tagged: dict[tuple[str, Category], None] = {}
    rows: list[tuple[Sentence, tuple[Category, ...], Place]] = []
    for text, _, place in samples:
        if not isinstance(text, str):
            rows.append((text, (), place))
        elif text.split()[:1] != ["#"]:
            sentence, _, goal = " ".join(text.split()).partition(" => ")
            words = sentence.split()
            for at, word in enumerate(words):
                if "|" in word[1:-1] and word not in known.words:
                    tagged[token := read_token(word, place)] = None
                    words[at] = token[0]
            rows.append((" ".join(words), read_categories(goal, place) if goal else (), place))
    added = [Entry(word, category) for word, category in tagged if category not in known.categories(word)]
    goals = dict.fromkeys([*known.goals, *(goal for _, own, _ in rows for goal in own)])
    extended = replace(known, entries=(*known.entries, *added), goals=tuple(goals))
    texts = [text.split() for text, _, _ in rows if isinstance(text, str)]
    vocabulary = {*extended.words, *_abbreviations(texts, extended)}
    rows = [(each, own, place) for text, own, place in rows for each in _sentences(text, vocabulary)]
    # A first word keeps its capital unless it is also seen without one.
    for row in [split_words(sentence, vocabulary) for sentence, _, _ in rows]:
        vocabulary.update(row[1:], (word for word in row[:1] if word.islower()))
    default = known.goals if extended.goals != known.goals else ()
    examples = [
        Example(split_words(sentence, vocabulary), own or default, place) for sentence, own, place in rows
    ]
    return [example for example in examples if example.words], extended


def _abbreviations(lines: list[list[str]], known: Lexicon) -> set[str]:
    """Words such as `Dr.` and `e.g.`, unless they are also met without the stop or end a line."""
    words = {word for line in lines for word in line}
    plain = {*words, *known.words, *(line[-1].removesuffix(".") for line in lines if line)}
    return {word for word in words if ABBREVIATION.fullmatch(word) and word[:-1] not in plain}


def _sentences(line: Sentence, known: Container[str]) -> Iterator[Sentence]:
    """A stop inside a line ends a sentence, unless it is a known word or part of one."""
    if not isinstance(line, str):
        yield line
        return
    words, start = line.split(), 0
    for end, word in enumerate(words, 1):
        if end == len(words) or (word[-1] in STOPS and word not in known and word[-1] not in known):
            yield " ".join(words[start:end])
            start = end

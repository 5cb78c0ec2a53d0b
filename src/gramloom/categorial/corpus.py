"""The sentences that a lexicon is learned from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from gramloom.categorial.category import Category
from gramloom.categorial.lexicon import Entry, Lexicon, Sentence, split_words
from gramloom.categorial.notation import read_categories
from gramloom.categorial.treebank import read_token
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
    # A first word keeps its capital unless it is also seen without one.
    vocabulary = set(extended.words)
    for row in [split_words(sentence, extended.words) for sentence, _, _ in rows]:
        vocabulary.update(row[1:], (word for word in row[:1] if word.islower()))
    vocabulary -= set(".?!") - extended.words.keys()
    default = known.goals if extended.goals != known.goals else ()
    examples = [
        Example(split_words(sentence, vocabulary), own or default, place) for sentence, own, place in rows
    ]
    return [example for example in examples if example.words], extended

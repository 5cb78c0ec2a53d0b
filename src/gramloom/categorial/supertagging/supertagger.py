"""Parsing open text: a CRF scores each word's categories in context, and A* finds the best parse by those scores."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any

import numpy as np

from gramloom.categorial.core.category import Category, atom
from gramloom.categorial.core.lexicon import Lexicon, Tagged
from gramloom.categorial.io.notation import read_lexicon
from gramloom.categorial.learning.inference_rules import Inference, breaks_right_combining
from gramloom.categorial.parsing.astar import Analysis, AStarParser
from gramloom.categorial.parsing.cky import Combiner
from gramloom.categorial.supertagging import crf
from gramloom.categorial.supertagging.contexts import PAIRED, Contexts, parts_of
from gramloom.categorial.supertagging.tokeniser import Token, is_mark
from gramloom.errors import GramloomError
from gramloom.formats.model_files import SealedFormat, pack_array, unpack_array
from gramloom.formats.text import PathLike, source_name
from gramloom.runtime.progress import Listener, Progress, ignore

_BEAM = 14.0  # nats behind a word's best category; the parser never gets as far as that
_NOVELTY = 3.0  # nats, for a category that the corpus lacks
_LONGEST_INFERRED = 20  # words; a longer sentence allows almost any category
_BATCH = 1000  # sentences scored at once, which bounds memory
_STOP = atom(".")
# The names of the features and parts, and the hash of pairs in `crf`, belong to this format too.
_FORMAT = SealedFormat("gramloom supertagger", 1, "gramloom ccg train")
_STORED = ("starts", "targets", "values", "pairs")


@dataclass(frozen=True, repr=False, eq=False)
class Supertagger:
    """What `train` learns from a tagged corpus. `features` and `parts` number the rows and columns of `weights`.

    Attributes:
        lexicon: The lexicon.
    """

    lexicon: Lexicon
    features: dict[str, int]
    parts: dict[str, int]
    weights: crf.Weights

    def __repr__(self) -> str:
        return f"<Supertagger of {len(self.lexicon.words):,} words and {len(self._inventory):,} categories>"

    def save(self, path: PathLike) -> None:
        """Write a JSON file for `load_supertagger`. It holds the corpus's words and counts, but no sentence."""
        arrays = {name: pack_array(getattr(self.weights, name)) for name in _STORED}
        names = {"features": list(self.features), "parts": list(self.parts)}
        _FORMAT.save(path, {"lexicon": str(self.lexicon), **names, **arrays})

    def analyse(self, sentences: Sequence[Sequence[Token]], infer: bool = True) -> Iterator[Analysis]:
        """Each sentence's best parse or best pieces. With `infer`, one with no parse may get a new category."""
        numbers = {category: n for n, category in enumerate(self._inventory)}
        for start in range(0, len(sentences), _BATCH):
            some = sentences[start : start + _BATCH]
            features = [self._contexts.features([word for word, _ in tokens]) for tokens in some]
            given = [numbers.get(category, -1) for tokens in some for _, category in tokens]  # type: ignore[arg-type]
            batch = _batch(features, self.features, given)
            candidates, shares = crf.marginals(self.weights, batch)
            costs = np.log(shares.max(1, keepdims=True)) - np.log(shares + 1e-300)
            rows = zip(candidates.tolist(), costs.tolist())
            for tokens, first in zip(some, batch.sentences.tolist()):
                options = [self._options(token, *next(rows)) for token in tokens]
                found = self._parser.parse([word for word, _ in tokens], options)
                if infer and not found.parsed:
                    found = self._with_new_categories(tokens, options, batch, first) or found
                yield found

    def _options(self, token: Token, candidates: list[int], costs: list[float]) -> dict[Category, float]:
        word, given = token
        if given is not None:
            return {given: 0.0}
        if not self._contexts.knows(word) and is_mark(word):
            return {_STOP: 0.0}
        return {self._inventory[n]: cost for n, cost in zip(candidates, costs) if cost < _BEAM}

    def _with_new_categories(
        self, tokens: Sequence[Token], options: list[dict[Category, float]], batch: crf.Batch, first: int
    ) -> Analysis | None:
        """The inference rules propose categories for each word, given the others' best. Their parts score them."""
        if len(tokens) > _LONGEST_INFERRED:
            return None
        best = [min(own, key=own.__getitem__) for own in options]
        cells = [self._inference.combiner.word([category], at == 0) for at, category in enumerate(best)]
        known, added = set(self._inventory), False
        for at, (word, given) in enumerate(tokens):
            if given is not None or is_mark(word):
                continue
            proposed = self._inference.candidates(cells, at, self._roots) - known
            if new := sorted(filterfalse(breaks_right_combining, proposed)):
                features = batch.features[batch.words[first + at] : batch.words[first + at + 1]]
                parts = [[self.parts.get(p or "", -1) for p in parts_of(c)] for c in [best[at], *new]]
                top, *scores = crf.scores_of(self.weights, features, np.array(parts)).tolist()
                options[at] |= {c: max(top - score, 0) + _NOVELTY for c, score in zip(new, scores)}
                added = True
        return self._parser.parse([word for word, _ in tokens], options) if added else None

    @cached_property
    def _inventory(self) -> list[Category]:
        return _inventory(self.lexicon)

    @cached_property
    def _roots(self) -> list[Category]:
        """The first goal with each set of features that verbs give it, or else a proposed verb would have none."""
        goal = self.lexicon.goals[0]
        heads = Counter(entry.category.atoms[0] for entry in self.lexicon.entries)
        found = [head for head, _ in heads.most_common() if head.name == goal.name and head.features]
        return [goal] if goal.slash or goal.features or not found else found[:1]

    @cached_property
    def _contexts(self) -> Contexts:
        return Contexts(self.lexicon)

    @cached_property
    def _parser(self) -> AStarParser:
        return AStarParser(self.lexicon.rules, self.lexicon.goals)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(Combiner(self.lexicon.rules.context_free()))


def fit_supertagger(lexicon: Lexicon, seed: int = 0, progress: Listener = ignore) -> Supertagger:
    """From a lexicon that was counted in a tagged corpus."""
    corpus: list[Tagged] = [sentence for sentence in lexicon.tagged if sentence]
    if not corpus:
        raise GramloomError("a supertagger learns from sentences; give a corpus that is tagged word|category")
    began, contexts, inventory = time.monotonic(), Contexts(lexicon), _inventory(lexicon)
    features = [contexts.features(*zip(*sentence)) for sentence in corpus]
    uses = Counter(chain.from_iterable(chain.from_iterable(features)))
    uses[""] += 1  # every word has this feature, even in a corpus of one word
    names = {name: n for n, name in enumerate(name for name, count in uses.items() if count > 1)}
    numbers, parts = {category: n for n, category in enumerate(inventory)}, dict[str, int]()
    for category in inventory:
        for part in filter(None, parts_of(category)):
            parts.setdefault(part, len(parts))
    weights = crf.train(
        _batch(features, names, [numbers[category] for sentence in corpus for _, category in sentence]),
        _parts_table(lexicon, parts),
        np.array(PAIRED),
        seed,
        lambda epoch, epochs: progress(
            Progress(f"training, pass {epoch} of {epochs}", time.monotonic() - began)
        ),
    )
    return Supertagger(lexicon, names, parts, weights)


def load_supertagger(path: PathLike) -> Supertagger:
    """Read the file at `path`, which `Supertagger.save` or `gramloom ccg train` wrote."""

    def build(stored: dict[str, Any]) -> Supertagger:
        lexicon = read_lexicon(stored["lexicon"], source_name(path))
        features, parts = ({name: n for n, name in enumerate(stored[key])} for key in ("features", "parts"))
        arrays = {name: unpack_array(stored[name]) for name in _STORED}
        weights = crf.Weights(parts=_parts_table(lexicon, parts), paired=np.array(PAIRED), **arrays)
        crf.check(weights, len(stored["features"]))
        return Supertagger(lexicon, features, parts, weights)

    return _FORMAT.load(path, build)


def _parts_table(lexicon: Lexicon, parts: dict[str, int]) -> np.ndarray:
    """The numbers of each category's parts, or -1."""
    return np.array([[parts.get(part or "", -1) for part in parts_of(each)] for each in _inventory(lexicon)])


def _inventory(lexicon: Lexicon) -> list[Category]:
    return sorted({entry.category for entry in lexicon.entries})


def _batch(features: Iterable[list[list[str]]], numbers: dict[str, int], given: list[int]) -> crf.Batch:
    sentences, words, found = [0], [0], list[int]()
    for sentence in features:
        for own in sentence:
            found += [n for n in map(numbers.get, own) if n is not None]
            words.append(len(found))
        sentences.append(len(words) - 1)
    return crf.Batch(*(np.array(each, np.int64) for each in (sentences, words, found, given)))

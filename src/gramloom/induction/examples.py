"""What users give the learner, checked and split into tokens."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.samples import Sample, Samples
from gramloom.grammar.flat import Text
from gramloom.grammar.model import TokenMode, join_tokens
from gramloom.grammar.notation import quote

Given: TypeAlias = Samples | Iterable[Text]
MAX_TOKENS = 50_000_000
_TAG = re.compile(r"-?[A-Z][A-Z$*+|_-]{0,11}|[^\w\s]{1,2}")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    """Distinct examples, shortest first. Each is a string of characters, or a tuple of words.

    `counts` says how often a positive was given. One that it lacks was given once.
    """

    positives: list[Sequence[str]]
    negatives: list[Sequence[str]]
    tokens: TokenMode
    places: dict[bool, dict[Sequence[str], Place]]  # by label
    counts: Mapping[Sequence[str], int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positives) + len(self.negatives)

    def text(self, example: Sequence[str]) -> str:
        return example if isinstance(example, str) else (" " if self.tokens == "words" else "").join(example)

    @cached_property
    def valid_texts(self) -> list[str]:
        return list(map(self.text, self.positives))

    @cached_property
    def invalid_texts(self) -> list[str]:
        return list(map(self.text, self.negatives))

    @cached_property
    def counts_by_text(self) -> dict[str, int]:
        return {text: self.counts.get(each, 1) for each, text in zip(self.positives, self.valid_texts)}

    @property
    def repeated(self) -> bool:
        return any(count > 1 for count in self.counts_by_text.values())


def gather(positives: Given, negatives: Given, tokens: TokenMode | None, noisy: bool = False) -> Examples:
    """Labels in `positives` are obeyed. Everything in `negatives` is invalid, and may not be labelled valid."""
    if tokens not in (None, "chars", "words"):
        raise GramloomError(f"tokens are 'chars' or 'words', not {tokens!r}")
    given, invalid = _samples(positives, "positives"), _samples(negatives, "negatives")
    for sample in invalid:
        if sample.label:
            raise GramloomError(
                "given as a negative but labelled valid; give the file as samples", sample.place
            )
    invalid += [sample for sample in given if sample.label is False]
    valid = _valid(given)
    if sum(len(sample.text) for sample in valid + invalid) > MAX_TOKENS:
        raise LimitError(f"the examples have over {MAX_TOKENS:,} tokens; learn from a part of them")
    mode = tokens or _choose_tokens(valid)
    accepted, rejected = _distinct(valid, mode), _distinct(invalid, mode)
    for example, place in rejected.items():
        if example in accepted and not noisy:
            text = quote((" " if mode == "words" else "").join(example)[:60])
            raise GramloomError(
                f"{text} is invalid here, but valid at {accepted[example]}; remove one", place
            )
    counts = Counter(_split(sample.text, mode) for sample in valid)
    return Examples(list(accepted), list(rejected), mode, {True: accepted, False: rejected}, counts)


def valid_samples(given: Given, name: str) -> list[Sample]:
    """The valid ones among the argument called `name`, of which there must be some."""
    return _valid(_samples(given, name))


def _valid(given: list[Sample]) -> list[Sample]:
    valid = _without_unlabelled([sample for sample in given if sample.label is not False])
    if not valid:
        source = given[0].place.source if given else ""
        raise GramloomError("there is no valid example to learn from; give at least one", Place(source))
    return valid


def _samples(given: Given, name: str) -> list[Sample]:
    if isinstance(given, Samples):
        return list(given.items)
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise GramloomError(f"{name} is a list of strings; to read a file, pass load_samples(path)")
    samples = []
    for number, text in enumerate(given):
        place = Place(f"{name}[{number}]")
        words = text if isinstance(text, str) or not isinstance(text, Iterable) else tuple(text)
        if not isinstance(words, str | tuple) or not all(isinstance(word, str) for word in words):
            raise GramloomError(f"{text!r:.60} is neither a string nor a list of tokens; convert it", place)
        samples.append(Sample(words, None, place))
    return samples


def _without_unlabelled(valid: list[Sample]) -> list[Sample]:
    """In a file that has labels, a string without one is unknown, not valid."""
    labelled = {sample.place.source for sample in valid if sample.label}
    unknown = [sample for sample in valid if sample.label is None and sample.place.source in labelled]
    if unknown:
        log.warning("%s: left out, with %d more, for having no label", unknown[0].place, len(unknown) - 1)
    return [sample for sample in valid if sample.label or sample.place.source not in labelled]


def _choose_tokens(valid: list[Sample]) -> TokenMode:
    """Words, where the examples are plainly sentences over a vocabulary that they repeat."""
    texts = {sample.text for sample in valid if isinstance(sample.text, str)}
    if any(isinstance(sample.text, tuple) for sample in valid):
        return "words"
    words = Counter(word for text in texts for word in text.split(" ") if text)
    plain = all(
        word.split() == [word]
        and (
            len(word) == 1
            or word.strip("-'").replace("'", "").replace("-", "").isalnum()
            or not any(map(str.isalnum, word))
        )
        for word in words
    )
    once = sum(count == 1 for count in words.values())
    numbers = any(len(word) > 1 and word.isdigit() and count == 1 for word, count in words.items())
    repeated = plain and not numbers and once <= words.total() / 10
    # Tags, such as parts of speech, are known by their form before many of them repeat.
    tags = all(_TAG.fullmatch(word) for word in words) and len(words) <= 0.7 * words.total()
    if (repeated or tags) and words.total() >= 2 * len(texts):
        log.info("Taking words as tokens; --tokens chars takes characters")
        return "words"
    log.info("Taking characters as tokens; --tokens words takes the words between spaces")
    return "chars"


def _distinct(samples: list[Sample], mode: TokenMode) -> dict[Sequence[str], Place]:
    found: dict[Sequence[str], Place] = {}
    for text, _, place in samples:
        found.setdefault(_split(text, mode), place)
    return dict(sorted(found.items(), key=lambda item: (len(item[0]), item[0])))


def _split(text: Text, mode: TokenMode) -> Sequence[str]:
    joined = text if isinstance(text, str) else join_tokens(text, mode)
    return tuple(joined.split()) if mode == "words" else joined

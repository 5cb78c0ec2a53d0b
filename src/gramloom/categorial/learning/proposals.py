"""The moves of the local search: changes to a lexicon that the inference rules suggest."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from string import ascii_uppercase
from typing import TypeAlias

from gramloom.categorial.core.category import BACKWARD, FORWARD, Category, atom, functor, is_named
from gramloom.categorial.learning.description_length import EXCEPTION, Change, Evidence, complexity
from gramloom.categorial.learning.inference_rules import Inference

LONGEST_ASKED = 30  # words; a longer sentence allows almost any category
_ASKED = 14  # sentences of each kind, parsed and not, that propose categories for a frequent word
_SHORTLIST = 5  # categories for a word that are scored in full
_MOST_CATEGORIES = 4  # for one word, when they are all chosen afresh
_MOST_REMEMBERED = 20_000  # results in a cache, which is then emptied to bound memory

_Votes: TypeAlias = dict[Category, set[int]]  # the sentences that each candidate would make parse


class Proposals:
    """`frequent` words get more of their sentences asked. `barred` categories are never proposed."""

    def __init__(self, evidence: Evidence, frequent: set[str]) -> None:
        self.evidence, self._frequent = evidence, frequent
        self.barred: set[Category] = set()
        self._inference = Inference(evidence.combiner)
        self._inferred: dict[tuple, set[Category]] = {}

    def for_word(self, word: str) -> list[Change]:
        """Add a category, drop one, replace one, or choose them all afresh."""
        current, is_given = self.evidence.learned[word], word in self.evidence.known.words
        votes = self._votes(word, only_unparsed=is_given)
        asked = set().union(*votes.values())
        unparsed = {number for number in asked if not self.evidence.parsed[number]}
        sets = [current | {category} for category in self._shortlist(votes, unparsed)]
        for old in sorted(current):
            rest = current - {old}
            left = asked.difference(*(votes.get(category, ()) for category in rest))
            sets += [rest, *(rest | {new} for new in self._shortlist(votes, left or asked))]
        for first in self._shortlist(votes, asked)[:3]:
            cover = frozenset([first])
            while len(cover) < _MOST_CATEGORIES:
                sets.append(cover)
                if not (more := self._shortlist(votes, asked.difference(*(votes[c] for c in cover)))):
                    break
                cover |= {more[0]}
        return [{word: each} for each in dict.fromkeys(sets) if each != current and (each or is_given)]

    def classes(self) -> dict[Category, list[str]]:
        """The words that have learned each category, the most frequent first."""
        classes = defaultdict(list)
        for word, _ in self.evidence.uses.most_common():
            for category in sorted(self.evidence.learned[word]):
                classes[category].append(word)
        return classes

    def for_class(self, old: Category, words: list[str]) -> Iterator[Change]:
        """Replace a category in all its words at once, where none of them could go first."""
        for new in self._shortlist(self._votes(words[0])):
            if new is not old:
                yield {word: self.evidence.learned[word] - {old} | {new} for word in words}

    def for_modifiers(self) -> Iterator[Change]:
        """Aim the modifiers of one phrase at another. Those that stack can only move together."""
        classes, learned = self.classes(), self.evidence.learned
        for old, holders, targets in _modifiers(classes):
            groups = [g for size in range(len(holders), 0, -1) for g in itertools.combinations(holders, size)]
            for target, group in itertools.product(targets, groups):
                new = functor(target, old.slash, target)
                words = dict.fromkeys(word for category in group for word in classes[category])
                if new is not old and new not in self.barred and len(words) > 1:
                    moved = {category: _replace(category, old, new) for category in group}
                    yield {word: frozenset(moved.get(c, c) for c in learned[word]) for word in words}

    def _for_plain_modifiers(self) -> Iterator[Change]:
        """Aim adverbs or adjectives at another phrase, and let the prepositions among them aim at both."""
        classes, learned = self.classes(), self.evidence.learned
        for old, holders, targets in _modifiers(classes):
            if old in holders and len(holders) > 1:
                for new in (
                    functor(target, slash, target) for target in targets for slash in (FORWARD, BACKWARD)
                ):
                    copies = {category: _replace(category, old, new) for category in holders}
                    yield {
                        word: learned[word] - {old} | {copies[c] for c in learned[word] if c in copies}
                        for category in holders
                        for word in classes[category]
                    }

    def replacements(self, words: list[str]) -> Iterator[Change]:
        """Changes to these words, and to classes of words, that put one category in the place of another."""
        learned, users = self.evidence.learned, self.evidence.users
        for word in filter(learned.__getitem__, words):
            # Two modifiers seldom meet, so an order that is never seen does not call for a new kind of modifier.
            stacks = all(category.is_modifier and users[category] > 1 for category in learned[word])
            for change in self.for_word(word):
                splits = stacks and any(new.is_modifier and not users[new] for new in change[word])
                if len(change[word]) <= len(learned[word]) and not splits:
                    yield change
        for category, members in self.classes().items():
            if len(members) > 1:
                yield from self.for_class(category, members)
        yield from self.for_modifiers()
        yield from self._for_plain_modifiers()

    def for_sentence_modifiers(self) -> Iterator[Change]:
        """Aim every modifier of S at a verb phrase instead: S\\S becomes (S\\NP)\\(S\\NP)."""
        parts = sorted({part for category in self.classes() for part in _results(category)})
        for old, phrase in itertools.product(parts, parts):
            if old.is_modifier and is_named(old.result, "S") and not phrase.is_modifier:
                new = functor(phrase, old.slash, phrase)
                if phrase.slash == old.slash and phrase.result is old.result:
                    yield {
                        word: frozenset(_replace(c, old, new) if old in _results(c) else c for c in own)
                        for word, own in self.evidence.learned.items()
                        if any(old in _results(c) for c in own)
                    }

    def for_pair(self, first: str, second: str) -> Iterator[Change]:
        """Suppose a simple category for one of two unknown words, and infer the other's."""
        evidence = self.evidence
        in_use = [category for category, count in evidence.users.most_common() if count]
        used = [part for category in [*in_use, *evidence.known.goals] for part in category.atoms]
        # A phrase of a new kind takes the name of an atom that is declared and idle, or else a letter.
        names = [*evidence.known.atoms, *ascii_uppercase]
        idle = [atom(name) for name in names if all(part.name != name for part in used)][:1]
        atoms = [part for part in dict.fromkeys(used) if part not in evidence.known.goals][:5]
        simple = [functor(a, slash, b) for a in idle + atoms for b in atoms for slash in (FORWARD, BACKWARD)]
        simple += [functor(a, slash, evidence.known.goals[0]) for a in idle for slash in (FORWARD, BACKWARD)]
        # Ties go to the first, so a new atom names a phrase rather than a single word where it can.
        for categories, (word, other) in itertools.product(
            [[*simple, *in_use[:12]], [*idle, *atoms]], dict.fromkeys([(first, second), (second, first)])
        ):
            for category in dict.fromkeys(categories):
                supposed = {word: frozenset([category])}
                if category in self.barred:
                    continue
                if word == other:
                    yield supposed
                    continue
                evidence.apply(supposed)
                partners = self._shortlist(self._votes(other))[:1]
                evidence.apply({word: frozenset()})
                yield from (supposed | {other: frozenset([partner])} for partner in partners)

    def _votes(self, word: str, only_unparsed: bool = False) -> _Votes:
        evidence, votes = self.evidence, defaultdict(set)
        numbers = sorted(evidence.within_reach(word), key=lambda number: len(evidence.examples[number].words))
        most = _ASKED if word in self._frequent else _ASKED // 3
        unparsed = [number for number in numbers if not evidence.parsed[number]]
        parsed = [] if only_unparsed else [number for number in numbers if evidence.parsed[number]]
        parsed = parsed[: 3 * most : 1 + min(2, len(parsed) // (2 * most))][:most]
        for number in unparsed[: 2 * most - len(parsed)] + parsed:
            words = evidence.examples[number].words
            places = [at for at, each in enumerate(words) if each == word and len(words) <= LONGEST_ASKED]
            for at in places[:3]:
                for category in self._candidates(number, at):
                    votes[category].add(number)
        return votes

    def _candidates(self, number: int, at: int) -> set[Category]:
        cells = [self.evidence.cells[word] for word in self.evidence.examples[number].words]
        key = (tuple(cells[:at]), tuple(cells[at + 1 :]), self.evidence.goals(number))
        if key not in self._inferred:
            if len(self._inferred) > _MOST_REMEMBERED:
                self._inferred.clear()
            self._inferred[key] = self._inference.candidates(cells, at, key[2])
        return self._inferred[key]

    def _shortlist(self, votes: _Votes, among: set[int] | None = None) -> list[Category]:
        """The candidates that promise most for the sentences `among`, or for all that were asked."""
        ranked = []
        for category, numbers in votes.items():
            if (count := len(numbers if among is None else numbers & among)) and category not in self.barred:
                cost = complexity(category) * (0.5 if self.evidence.users.get(category) else 2.5)
                ranked.append((cost - 1.5 * EXCEPTION * count, category.key, category))
        return [category for _, _, category in sorted(ranked)[:_SHORTLIST]]


def _modifiers(
    classes: dict[Category, list[str]],
) -> Iterator[tuple[Category, list[Category], list[Category]]]:
    """Each modifier, the common categories that end in it, and the phrases that it might modify instead."""
    common = sorted(classes, key=lambda category: -len(classes[category]))[:24]
    parts = sorted({part for category in common for part in _results(category)})
    phrases = sorted({*parts, *(part.argument for part in parts if part.slash and not part.argument.slash)})
    targets = [phrase for phrase in phrases if phrase.arity <= 1 and not phrase.is_modifier][:8]
    for old in (part for part in parts if part.is_modifier):
        yield old, [category for category in common if old in _results(category)][:4], targets


def _results(category: Category) -> list[Category]:
    """`category`, and what it becomes with each further argument."""
    return [category, *_results(category.result)] if category.slash else [category]


def _replace(category: Category, old: Category, new: Category) -> Category:
    if category is old:
        return new
    return functor(_replace(category.result, old, new), category.slash, category.argument, category.marks)

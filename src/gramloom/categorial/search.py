"""The default learner: the inference rules propose, and the length of the description decides.

A word's categories are chosen against all its sentences at once, and chosen again as other words become known.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from gramloom.categorial.attachments import further_attachments
from gramloom.categorial.category import BACKWARD, FORWARD, Category, atom, functor
from gramloom.categorial.evidence import EXCEPTION, Change, Evidence, complexity
from gramloom.categorial.inference import Inference
from gramloom.runtime.budget import Budget

_ASKED = 14  # sentences of each kind, parsed and not, that propose categories for a frequent word
_SHORTLIST = 5
_FREQUENT = 60  # this many words get the thorough treatment
_MOST_SWEEPS = 8
_LONGEST_ASKED = 30
_OPENINGS = 4
_ENOUGH = 1e-6


class Search:
    def __init__(self, evidence: Evidence, budget: Budget, report: Callable[[], None]) -> None:
        self.evidence, self._budget, self._report = evidence, budget, report
        self._inference = Inference(evidence.combiner)
        self._words = [word for word, _ in evidence.uses.most_common()]
        self._open = [word for word in self._words if word not in evidence.known.words]
        self._frequent = set(self._open[:_FREQUENT])
        self._proposed: dict[tuple, set[Category]] = {}
        self._seen: dict[str, int] = {}  # how many sentences were within reach when a word was last revised

    def run(self) -> None:
        self._settle()
        self._open_pairs()
        if len(self._open) <= _FREQUENT:
            self._relearn_classes()
        if any([self._revise(word) for word in self._words if word in self.evidence.known.words]):  # noqa: C419
            self._settle()
        self._prune()
        for word in self._open[:_FREQUENT]:
            if not self._budget.spent and (change := further_attachments(self.evidence, word)):
                self.evidence.apply(change)

    def _settle(self) -> None:
        for _ in range(_MOST_SWEEPS):
            self._grow()
            evidence = self.evidence
            due = [word for word in self._open if evidence.learned[word] and self._is_in_doubt(word)]
            if not sum(map(self._revise, due)) + self._retarget() + self._swap_classes():
                return

    def _is_in_doubt(self, word: str) -> bool:
        evidence = self.evidence
        if word in self._frequent or len(categories := evidence.learned[word]) > 1:
            return True
        is_odd = any(evidence.users[category] < 5 for category in categories)
        reach = evidence.within_reach(word)
        return (
            is_odd
            or len(reach) > 3 * self._seen.get(word, 0)
            or 5 * sum(not evidence.parsed[n] for n in reach) > len(reach)
        )

    def _grow(self) -> None:
        """Give categories to unknown words, those with the most evidence first."""
        evidence, failed = self.evidence, dict[str, int]()
        while not self._budget.spent:
            reach = {word: evidence.within_reach(word) for word in self._open if evidence.is_unknown(word)}
            # Short sentences leave less room for a wrong analysis.
            strength = {
                word: sum(evidence.repeats[n] / len(evidence.examples[n].words) ** 2 for n in numbers)
                for word, numbers in reach.items()
                if len(numbers) > failed.get(word, 0)
            }
            if not strength:
                return
            for word in sorted(strength, key=lambda word: -strength[word])[: 1 + len(strength) // 8]:
                if not self._revise(word):
                    failed[word] = len(reach[word])
            for word in self._open[:_FREQUENT]:
                if evidence.learned[word] and len(evidence.within_reach(word)) > 2 * self._seen.get(word, 0):
                    self._revise(word)

    def _revise(self, word: str) -> bool:
        if self._budget.spent:
            return False
        self._budget.steps += 1
        self._report()
        self._seen[word] = len(self.evidence.within_reach(word))
        return self._take_best({word: categories} for categories in self._proposals(word))

    def _take_best(self, changes: Iterator[Change]) -> bool:
        best, most = None, _ENOUGH
        for change in changes:
            if not self._budget.spent and (gain := self.evidence.gain(change, most)) > most:
                best, most = change, gain + _ENOUGH
        if best:
            self.evidence.apply(best)
        return best is not None

    def _votes(self, word: str, only_unparsed: bool = False) -> dict[Category, set[int]]:
        """For each candidate, the sentences that it would make parse, among the word's shortest."""
        evidence, votes = self.evidence, defaultdict(set)
        numbers = sorted(evidence.within_reach(word), key=lambda number: len(evidence.examples[number].words))
        most = _ASKED if word in self._frequent else _ASKED // 3
        unparsed = [number for number in numbers if not evidence.parsed[number]]
        parsed = [] if only_unparsed else [number for number in numbers if evidence.parsed[number]]
        parsed = parsed[: 3 * most : 1 + min(2, len(parsed) // (2 * most))][:most]
        for number in unparsed[: 2 * most - len(parsed)] + parsed:
            words = evidence.examples[number].words
            for at in [at for at, each in enumerate(words) if each == word and len(words) <= _LONGEST_ASKED][
                :3
            ]:
                for category in self._candidates(number, at):
                    votes[category].add(number)
        return votes

    def _candidates(self, number: int, at: int) -> set[Category]:
        cells = [self.evidence.cells[word] for word in self.evidence.examples[number].words]
        key = (tuple(cells[:at]), tuple(cells[at + 1 :]), self.evidence.goals(number))
        if key not in self._proposed:
            if len(self._proposed) > 20_000:
                self._proposed.clear()
            self._proposed[key] = self._inference.candidates(cells, at, key[2])
        return self._proposed[key]

    def _shortlist(
        self, votes: dict[Category, set[int]], among: set[int], most: int = _SHORTLIST
    ) -> list[Category]:
        def promise(category: Category) -> tuple[float, str]:
            cost = complexity(category) * (0.5 if self.evidence.users[category] else 2.5)
            return cost - 1.5 * EXCEPTION * len(votes[category] & among), category.key

        return sorted((category for category in votes if not votes[category].isdisjoint(among)), key=promise)[
            :most
        ]

    def _proposals(self, word: str) -> list[frozenset[Category]]:
        current, is_given = self.evidence.learned[word], word in self.evidence.known.words
        votes = self._votes(word, only_unparsed=is_given)
        asked = set().union(*votes.values())
        unparsed = {number for number in asked if not self.evidence.parsed[number]}
        proposals = [current | {category} for category in self._shortlist(votes, unparsed)]
        for old in sorted(current):
            rest = current - {old}
            left = asked.difference(*(votes.get(category, ()) for category in rest))
            proposals += [rest, *(rest | {new} for new in self._shortlist(votes, left or asked))]
        for first in self._shortlist(votes, asked, 3):
            cover = frozenset([first])
            while len(cover) < 4:
                proposals.append(cover)
                if not (more := self._shortlist(votes, asked.difference(*(votes[c] for c in cover)), 1)):
                    break
                cover |= {more[0]}
        return [each for each in dict.fromkeys(proposals) if each != current and (each or is_given)]

    def _classes(self) -> dict[Category, list[str]]:
        classes = defaultdict(list)
        for word in self._open:
            for category in sorted(self.evidence.learned[word]):
                classes[category].append(word)
        return classes

    def _swap_classes(self) -> bool:
        """Replace a category in all its words at once, where none of them could go first."""
        learned, changed = self.evidence.learned, False
        for old, words in self._classes().items():
            if len(words) > 1 and not self._budget.spent:
                votes = self._votes(words[0])
                options = [
                    new for new in self._shortlist(votes, set().union(*votes.values())) if new is not old
                ]
                changed |= self._take_best({w: learned[w] - {old} | {new} for w in words} for new in options)
        return changed

    def _retarget(self) -> bool:
        """Aim all modifiers of one phrase at another, as those that stack must move together."""
        classes, learned = self._classes(), self.evidence.learned
        parts = {part for category in classes for part in _results(category)}
        modifiers = sorted(part for part in parts if part.is_modifier)
        targets = sorted(part for part in parts if part.arity == 1 and not part.is_modifier)
        changes = [
            {
                word: frozenset(
                    _replace(category, old, functor(target, old.slash, target)) for category in own
                )
                for word, own in learned.items()
                if any(old in _results(category) for category in own)
            }
            for old in modifiers
            for target in targets
            if target.result is old.result
        ]
        return self._take_best(iter(changes))

    def _keep_best(self, attempts: Iterator[Change]) -> bool:
        """Make each change in turn and learn on from it. Keep the best outcome, or what there was before."""
        evidence = self.evidence
        start = best = dict(evidence.learned)
        most = evidence.totals()
        for change in attempts:
            try:
                evidence.apply(change)
                self._settle()
                totals = evidence.totals()
                reach = min(len(totals), len(most)) - 1
                if totals[reach] > most[reach] + _ENOUGH:
                    best, most = dict(evidence.learned), totals
            finally:
                evidence.restore(best if self._budget.spent else start)
            if self._budget.spent:
                break
        evidence.restore(best)
        return best is not start

    def _relearn_classes(self) -> None:
        """Words can prop up each other's wrong categories, so forget the doubtful ones together."""
        for _ in range(3):
            learned, classes = self.evidence.learned, self._classes()
            odd = [
                w for w in self._open if len(learned[w]) > 1 or any(complexity(c) > 4.5 for c in learned[w])
            ]
            ambiguous = [word for word in odd if len(learned[word]) > 1]
            groups = [odd, ambiguous] + [[*words, *ambiguous] for words in classes.values()] * (
                len(ambiguous) > 1
            )
            distinct = dict.fromkeys(frozenset(group) for group in groups if len(set(group)) > 1)
            if not self._keep_best(dict.fromkeys(sorted(group), frozenset()) for group in distinct):
                return

    def _open_pairs(self) -> None:
        """Where no sentence has just one unknown word, suppose a simple category for one of two."""
        evidence, tried = self.evidence, set[tuple[str, ...]]()
        while not self._budget.spent:
            pairs: Counter[tuple[str, ...]] = Counter()
            for number, example in enumerate(evidence.examples):
                if evidence.missing[number] and len(example.words) <= _LONGEST_ASKED:
                    unknown = [word for word in example.words if evidence.is_unknown(word)]
                    if len(unknown) == 2 and tuple(sorted(unknown)) not in tried:
                        pairs[tuple(sorted(unknown))] += 1000 // len(example.words) ** 2
            if not pairs or len(tried) >= _FREQUENT:
                return
            tried.add(pair := pairs.most_common(1)[0][0])
            openings = self._openings(*pair)
            if len(tried) <= 2 and len(self._open) <= _FREQUENT:
                self._keep_best(iter(openings))
            elif openings:
                evidence.apply(openings[0])
                self._grow()

    def _openings(self, first: str, second: str) -> list[Change]:
        evidence, found = self.evidence, []
        atoms = [atom(name) for name in evidence.known.atoms[:6]]
        atoms = [each for each in atoms if each.name != evidence.known.goals[0].name]
        simple = [
            functor(a, slash, b) for a, b in itertools.product(atoms, atoms) for slash in (FORWARD, BACKWARD)
        ]
        in_use = [category for category, count in evidence.users.most_common(12) if count]
        for word, other in dict.fromkeys([(first, second), (second, first)]):
            for category in dict.fromkeys([*in_use, *atoms, *simple]):
                supposed = {word: frozenset([category])}
                if word != other and not self._budget.spent:
                    evidence.apply(supposed)
                    votes = self._votes(other)
                    evidence.apply({word: frozenset()})
                    partners = self._shortlist(votes, set().union(*votes.values()), 1)
                    found += [supposed | {other: frozenset([partner])} for partner in partners]
                elif word == other:
                    found.append(supposed)
        gains = [evidence.gain(change) for change in found]
        ranked = sorted(range(len(found)), key=lambda number: -round(gains[number], 6))
        return [found[number] for number in ranked[:_OPENINGS] if gains[number] > 0]

    def _prune(self) -> None:
        """Drop what no parsed sentence bears out."""
        evidence = self.evidence
        idle = [
            w
            for w in self._words
            if evidence.learned[w] and not any(evidence.parsed[n] for n in evidence.holding[w])
        ]
        evidence.apply(dict.fromkeys(idle, frozenset()))


def _results(category: Category) -> list[Category]:
    """`category`, and what it becomes with each further argument."""
    return [category, *_results(category.result)] if category.slash else [category]


def _replace(category: Category, old: Category, new: Category) -> Category:
    if category is old or not category.slash:
        return new if category is old else category
    return functor(_replace(category.result, old, new), category.slash, category.argument, category.marks)

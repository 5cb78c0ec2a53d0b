"""The default learner: hill climbing with restarts over lexicons, scored by description length.

The inference rules propose the moves. A word's categories are chosen against all its sentences at once, and
chosen again as other words become known.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.lexicon import Lexicon
from gramloom.categorial.io.corpus import Example
from gramloom.categorial.learning.description_length import Change, Evidence, complexity
from gramloom.categorial.learning.likelihood_ratio import closer_fit, further_attachments, idle_entries
from gramloom.categorial.learning.proposals import LONGEST_ASKED, Proposals
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, Progress

_FREQUENT = 60  # only the commonest unknown words take part in restarts and likelihood tests
_PILOT, _PILOT_LENGTH = 300, 9  # sentences on which whole lexicons are tried against each other
_MOST_SWEEPS = 8  # passes over the words; guards against two changes that undo each other
_OPENINGS = 3  # first pairs of categories that are followed up, since all later choices rest on them
_MOST_RESTARTS, _PATIENCE = 12, 4  # in all, and in a row without a gain
_ODD = 5.5  # a complexity that natural categories seldom pass
_FEW_EXCEPTIONS = 8  # with more, an entry that explains most of them pays for itself
_SIDE_CONDITION = 9.0  # nats, just less than one lost sentence
_LONGER_ENTRY = 0.6  # nats for each word that it moves, where that comes to more
_ENOUGH = 1e-6  # a smaller gain is rounding error


def search(examples: list[Example], known: Lexicon, budget: Budget, progress: Listener) -> Change:
    """The learned categories of each word. On Ctrl-C, those so far."""
    whole = _Search(Evidence(examples, known), budget, progress)
    pilot = whole
    try:
        if len(whole.open) <= _FREQUENT:
            if len(short := _short_sample(examples)) < len(examples):
                pilot = _Search(Evidence(short, known), budget, progress)
            pilot.descend(_OPENINGS)
            pilot.restart()
            whole.evidence.restore(pilot.evidence.learned)
            pilot = whole
        whole.descend(1)
        whole.question_patches()
        whole.finish()
    except KeyboardInterrupt:
        budget.interrupted = True
    return pilot.evidence.learned


def _short_sample(examples: list[Example]) -> list[Example]:
    """Long sentences cost much and add little. A score that takes length as given is not biased by this."""
    lengths = sorted(len(example.words) for example in examples)
    longest = max(_PILOT_LENGTH, lengths[min(len(lengths) - 1, max(60, len(lengths) // 2))])
    short = [example for example in examples if len(example.words) <= longest]
    return short[:: len(short) // _PILOT + 1]


class _Search:
    def __init__(self, evidence: Evidence, budget: Budget, progress: Listener) -> None:
        self.evidence, self._budget, self._progress = evidence, budget, progress
        self._words = [word for word, _ in evidence.uses.most_common()]
        self.open = [word for word in self._words if word not in evidence.known.words]
        self._frequent = set(self.open[:_FREQUENT])
        self._proposals = Proposals(evidence, self._frequent)
        self._settled: set[tuple] = set()
        self._seen: dict[str, int] = {}  # how many sentences were within reach when a word was last revised

    def descend(self, openings: int) -> None:
        """Learn until no one change helps."""
        self._settle()
        self._open_pairs(openings)
        self._settle()

    def _open_pairs(self, openings: int) -> None:
        """Where no sentence has just one unknown word, learn two at once, following up this many ways."""
        tried: set[tuple[str, ...]] = set()
        while len(tried) < _FREQUENT and not self._budget.spent and (pair := self._clearest_pair(tried)):
            tried.add(pair)
            changes = list(self._proposals.for_pair(*pair))
            gains = [round(self.evidence.gain(change), 6) for change in changes]
            best = [changes[n] for n in sorted(range(len(changes)), key=lambda n: -gains[n]) if gains[n] > 0]
            if openings > 1 and len(tried) <= 2:
                # A new atom costs more at first, and pays only once other words use it.
                novel = [change for change in best[openings:] if self._has_new_atom(change)]
                self._keep_best(partial(self._follow, change) for change in best[:openings] + novel[:1])
            elif best:
                self.evidence.apply(best[0])
                self._grow()

    def _has_new_atom(self, change: Change) -> bool:
        in_use = [*(+self.evidence.users), *self.evidence.known.goals]
        names = {part.name for category in in_use for part in category.atoms}
        return any(part.name not in names for own in change.values() for c in own for part in c.atoms)

    def restart(self) -> None:
        """Early choices prop up later ones, so learn everything again with each category barred in turn."""
        tried: set[Category] = set()
        in_vain = 0
        while len(tried) < _MOST_RESTARTS and not self._budget.spent:
            if not (untried := [category for category in self._proposals.classes() if category not in tried]):
                return
            if in_vain >= _PATIENCE and max(map(complexity, self._proposals.classes())) <= _ODD:
                return
            tried.add(untried[0])
            before = dict(self.evidence.learned)
            self._keep_best([partial(self._learn_without, untried[0])])
            in_vain = in_vain + 1 if self.evidence.learned == before else 0

    def question_patches(self) -> None:
        """A word's odd second category may only make up for another word's wrong one."""
        if len(self.open) > _FREQUENT:
            return
        for word in self.open:
            if len(categories := self.evidence.learned[word]) > 1:
                oddest = max(sorted(categories), key=complexity)
                if complexity(oddest) > _ODD - 1 and not self._budget.spent:
                    self._keep_best([partial(self._do_without, word, oddest)])

    def finish(self) -> None:
        evidence = self.evidence
        if sum(self._revise(word) for word in self._words if word in evidence.known.words):
            self._settle()
        self._explain_most()
        # The source never takes S as an argument. Follow it unless the corpus clearly speaks against that.
        changes = list(self._proposals.for_sentence_modifiers())
        self._take_best(changes, -max([_SIDE_CONDITION, *(_LONGER_ENTRY * len(each) for each in changes)]))
        self._fit_closely()
        idle = [word for word in self._words if not any(evidence.parsed[n] for n in evidence.holding[word])]
        evidence.restore(dict.fromkeys(idle, frozenset()))
        for word in self.open[:_FREQUENT]:
            if not self._budget.spent and (change := further_attachments(evidence, word)):
                evidence.apply(change)

    def _fit_closely(self) -> None:
        evidence = self.evidence
        for _ in range(_MOST_SWEEPS):
            offers = takewhile(
                lambda _: not self._budget.spent, self._proposals.replacements(self.open[:_FREQUENT])
            )
            if not (change := closer_fit(evidence, offers)):
                return
            evidence.apply(change)
            for word in self.open[:_FREQUENT]:  # a second category may only have made up for the old one
                self._take_best(idle_entries(evidence, word))

    def _explain_most(self) -> None:
        """Slips are scattered. An entry that explains most of the exceptions is kept, however few they are."""
        evidence = self.evidence
        failing = [n for n, parses in enumerate(evidence.parsed) if not parses and not evidence.missing[n]]
        if len(failing) >= _FEW_EXCEPTIONS:
            return
        needed, found = max(2, 0.6 * len(failing)), []
        counts = Counter(word for n in failing for word in dict.fromkeys(evidence.examples[n].words))
        for word in self.open:
            if counts[word] < needed or self._budget.spent:
                continue
            for change in self._proposals.for_word(word):
                own, cells = evidence.learned[word], evidence.cells_after(change)
                is_addition = change[word] > own and len(change[word] - own) == 1
                if is_addition and (count := sum(evidence.parses(n, cells) for n in failing)) >= needed:
                    found.append((count, round(evidence.gain(change), 6), change))
        if found:
            evidence.apply(max(found, key=lambda each: each[:2])[2])

    def _follow(self, change: Change) -> None:
        self.evidence.apply(change)
        self.descend(1)

    def _do_without(self, word: str, category: Category) -> None:
        self.evidence.apply({word: self.evidence.learned[word] - {category}})
        for other in self.open:
            if other != word:
                self._revise(other)
        self._settle()

    def _learn_without(self, category: Category) -> None:
        self.evidence.restore(dict.fromkeys(self.open, frozenset()))
        self._proposals.barred = {category}
        self._grow()
        self._open_pairs(1)
        self._proposals.barred = set()
        self._settle()

    def _keep_best(self, attempts: Iterable[Callable[[], None]]) -> None:
        """Make each attempt from the present lexicon. Keep the best outcome, or what there was before."""
        evidence = self.evidence
        start = best = dict(evidence.learned)
        most = evidence.totals()
        try:
            for attempt in attempts:
                evidence.restore(start)
                attempt()
                totals = evidence.totals()
                reach = min(len(totals), len(most)) - 1
                if totals[reach] > most[reach] + _ENOUGH:
                    best, most = dict(evidence.learned), totals
        except KeyboardInterrupt:
            evidence.learned = best  # nothing else is read again, and restoring would parse the corpus
            raise
        evidence.restore(best)

    def _settle(self) -> None:
        for _ in range(_MOST_SWEEPS):
            self._grow()
            if (state := tuple(self.evidence.learned.values())) in self._settled:
                return
            changes = sum(self._revise(word) for word in self.open if self._is_in_doubt(word))
            changes += self._take_best(self._proposals.for_modifiers())
            for category, words in self._proposals.classes().items():
                changes += len(words) > 1 and self._take_best(self._proposals.for_class(category, words))
            if not changes:
                self._settled.add(state)
                return

    def _is_in_doubt(self, word: str) -> bool:
        evidence, categories = self.evidence, self.evidence.learned[word]
        if not categories:
            return False
        if word in self._frequent or len(categories) > 1 or any(evidence.users[c] < 5 for c in categories):
            return True
        reach = evidence.within_reach(word)
        failing = sum(not evidence.parsed[number] for number in reach)
        return len(reach) > 3 * self._seen.get(word, 0) or 5 * failing > len(reach)

    def _grow(self) -> None:
        """Give categories to unknown words, those with the most evidence first."""
        evidence, failed = self.evidence, dict[str, int]()
        while not self._budget.spent:
            reach = {word: evidence.within_reach(word) for word in self.open if evidence.is_unknown(word)}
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
            for word in self.open[:_FREQUENT]:
                if evidence.learned[word] and len(evidence.within_reach(word)) > 2 * self._seen.get(word, 0):
                    self._revise(word)

    def _revise(self, word: str) -> bool:
        if self._budget.spent:
            return False
        self._budget.steps += 1
        if self._budget.steps % 20 == 0:
            self._progress(Progress("learning", self._budget.seconds, {"words revised": self._budget.steps}))
        self._seen[word] = len(self.evidence.within_reach(word))
        return self._take_best(self._proposals.for_word(word))

    def _take_best(self, changes: Iterable[Change], most: float = _ENOUGH) -> bool:
        if self._budget.spent:
            return False
        best = None
        for change in changes:
            if (gain := self.evidence.gain(change, most)) > most:
                best, most = change, gain + _ENOUGH
        if best:
            self.evidence.apply(best)
        return best is not None

    def _clearest_pair(self, tried: set[tuple[str, ...]]) -> tuple[str, ...]:
        """The two unknown words that are alone together in the most, and the shortest, sentences."""
        pairs: Counter[tuple[str, ...]] = Counter()
        for example, missing in zip(self.evidence.examples, self.evidence.missing):
            if 1 <= missing <= 2 and len(example.words) <= LONGEST_ASKED:
                unknown = tuple(sorted(filter(self.evidence.is_unknown, example.words)))
                if len(unknown) == 2 and unknown not in tried:
                    pairs[unknown] += 1000 // len(example.words) ** 2
        return pairs.most_common(1)[0][0] if pairs else ()

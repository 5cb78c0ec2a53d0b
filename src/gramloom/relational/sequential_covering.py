"""Rule induction by sequential covering: short clauses that describe a class, or cover one example.

They explain the classifier and are not part of it. Their coverage is counted on all the training examples.
"""

import math

import numpy as np

from gramloom.relational.clauses.beam_search import Found, Merit, Search
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.features import Features, priced
from gramloom.relational.clauses.language import Language
from gramloom.relational.clauses.patterns import ANYTHING, NONE, Pattern, Summary, Test
from gramloom.relational.clauses.prolog_writer import ClauseWriter
from gramloom.relational.data.examples import Examples
from gramloom.relational.data.graphs import Graphs, joined
from gramloom.relational.results import Rule

_MOST_RULES = 6  # for one class; more are not read
_STRAY = 0.04  # the share of other classes that a clause is expected to let in
_BEAM_WIDTH = 16  # the widest that the classifier's own search uses
_FEW_EXAMPLES = 40  # fewer examples are weighted up to this many


class Reasoner:
    """Searches the training examples, and with them `example`, which every clause must then cover."""

    def __init__(
        self,
        examples: Examples,
        features: Features,
        labels: list[str],
        seed: int,
        example: Graphs | None = None,
    ) -> None:
        self._examples, self._features, self._labels = examples, features, labels
        graphs, self._classes, vocabulary = examples.take(examples.sample(seed))
        self._kept = NONE if example is None else len(graphs)
        if example is not None:
            graphs, self._classes = joined(graphs, example), np.append(self._classes, NONE)
        self._index = self._indexed(graphs)
        self.everything = self._index if graphs is examples.graphs else self._indexed(examples.graphs)
        self.derived: list[Summary | Pattern] = [*features.counted, *features.clauses]
        language, tests = Language(self._index, vocabulary), []
        for n, each in enumerate(self.derived, len(graphs.values)):
            if isinstance(each, Summary):
                tests += priced(each, n, language)
            elif len(each) > 1:
                tests.append(([Test(n, "=", 0)], 1.0))
        self._writer = ClauseWriter(language, self.derived)
        self._search = Search(language, tests, _BEAM_WIDTH, self._writer.is_exact)

    def _indexed(self, graphs: Graphs) -> Index:
        index = self._features.index(graphs)
        for clause in self._features.clauses:
            index.derive(index.covers(clause))
        return index

    def reason(self, label: int) -> Rule:
        """The best clause for the class, even if it is a weak one."""
        for stray, weight in [(_STRAY, 1), (0.3, 1), (0.3, 10)]:
            if (found := self._best(self._classes, label, stray, weight)).pattern != ANYTHING:
                break
        return self._rule(found.pattern, label)

    def distinctions(self) -> list[Rule]:
        """Rules for every class but, of two, only for the one that is better described by what it has."""
        found = [self.rules(label) for label in range(len(self._labels))]

        def worth(rules: list[Rule]) -> tuple[float, int]:
            plain = [rule for rule in rules if not self.says_absent(rule)]
            covered = np.zeros(len(self._examples.classes), bool)
            for rule in plain:
                covered |= self.everything.covers(rule.pattern)
            own = self._examples.classes == found.index(rules)
            return round(covered[own].mean() - covered[~own].mean(), 1), -len(rules)

        return max(found, key=worth) if len(found) == 2 else [rule for rules in found for rule in rules]

    def says_absent(self, rule: Rule) -> bool:
        own = len(self._examples.vocabulary.attributes)
        return any(test.attribute >= own and test.operator != ">" for test in rule.pattern[0].tests)

    def rules(self, label: int) -> list[Rule]:
        """Clauses for the class, each for the examples that those before it leave."""
        classes = self._classes
        found: list[Rule] = []
        while len(found) < _MOST_RULES and (classes == label).any():
            best = self._best(classes, label)
            if best.pattern == ANYTHING or best.worth <= 1:
                break
            found.append(self._rule(best.pattern, label))
            classes = np.where(self._index.covers(best.pattern) & (classes == label), NONE, classes)
        return found

    def _best(self, classes: np.ndarray, label: int, stray: float = _STRAY, weight: float = 1) -> Found:
        known = [
            clause
            for clause in self._features.clauses
            if self._kept == NONE or self._index.covers(clause)[self._kept]
        ]
        return self._search.best(classes, label, self._kept, _merit(classes, label, stray, weight), known)

    def _rule(self, pattern: Pattern, label: int) -> Rule:
        classes, labels = self._examples.classes, self._labels

        def sizes(among: np.ndarray) -> dict[str, int]:
            return dict(zip(labels, np.bincount(among, minlength=len(labels)).tolist()))

        clause = self._writer.clause(pattern, labels[label])
        return Rule(
            labels[label], clause, sizes(classes[self.everything.covers(pattern)]), sizes(classes), pattern
        )


def _merit(classes: np.ndarray, label: int, stray: float, weight: float) -> Merit:
    """The nats saved by taking a clause's examples to be nearly all of one class."""
    base = float(np.clip(np.mean(classes[classes >= 0] == label), 1e-6, 1 - 1e-6))
    stray = min(stray, 0.7 * (1 - base))
    # Among very few examples no clause would pay for itself, so each then counts for several.
    weight *= max(1, _FEW_EXAMPLES / len(classes))
    reward, penalty = weight * math.log((1 - stray) / base), weight * math.log(stray / (1 - base))
    return lambda inside: inside[..., label] * (reward - penalty) + inside.sum(-1) * penalty

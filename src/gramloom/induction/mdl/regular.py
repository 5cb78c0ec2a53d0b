"""The start by state merging: a finite automaton that competes with the search's grammars, by description length.

An automaton is far cheaper to write as a table than as rules, and is charged as a table.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gramloom.grammar.analysis import components
from gramloom.grammar.flat import Batch
from gramloom.induction.automata import splitting
from gramloom.induction.automata.baum_welch import Automaton, forward_backward
from gramloom.induction.automata.deterministic import Dfa, most_often_found
from gramloom.induction.automata.sample import Sample, rules_of
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.judge import SECOND, Hypothesis, Judge
from gramloom.induction.mdl.languages import Languages
from gramloom.induction.mdl.score import LONGEST_CONDITIONED, Evidence, weight_nats
from gramloom.induction.rules import START, Rules, StateRules, bodies_by_head, is_terminal, nonterminals_in
from gramloom.induction.run import Run
from gramloom.runtime.seeds import generator

_MOST_TERMINALS = 64  # the tables are dense
_SCORED_TOKENS = 20_000
_HANDICAP = 8.0  # nats; with a handful of examples, a language that nests is the better guess
_RULE_NATS = 6.0  # a transition of a non-deterministic automaton: its place and its weight
_LARGE_SAMPLE = 1_000  # strings; fewer are taken to show a language, and too little of a distribution
_WELL_USED = 5  # uses of a transition, from which its being there is beyond doubt
_RARE_SHARE = 0.01  # of the strings; with more transitions used once, an automaton memorises
_STATES_SHOWN = 3  # with so many states that branch and recur, a table reads better than nested repetitions
_MOST_RESTRUCTURED = 60  # rules
_MOST = 0.9  # the share of some strings that counts as nearly all
_LARGER = 3  # times the rules, up to which an automaton is about as readable as a grammar
_LOCAL = 0.99  # of the familiar strings, that a language of neighbouring symbols accepts
_DENSE = 0.5  # of what a token would cost with no grammar
_PROMISE = 0.995  # of the automaton's cost; less is beyond the chance of the scored sample
_CLOSE = 0.2  # nats a string, up to which two languages are compared by what one allows beyond the other
_FEW_STRINGS = 50  # with fewer, that comparison says little
# The work after which the search gives way to an automaton that it shows no sign of beating.
_PATIENCE = {"closed": 4 * SECOND, "distribution": 6 * SECOND, "open": 12 * SECOND}


@dataclass(frozen=True)
class _Candidate:
    uses: Automaton
    size: float  # nats
    data: np.ndarray  # what each scored string costs, given its length where the prior says so

    @cached_property
    def counts(self) -> np.ndarray:
        """Of the rules that it has."""
        return np.concatenate([part[part > 0] for part in self.uses])


def may_be_regular(corpus: Corpus, run: Run) -> bool:
    usual = corpus.lengths[len(corpus.lengths) // 2]
    small = corpus.terminals <= _MOST_TERMINALS and usual <= LONGEST_CONDITIONED
    return small and len(corpus.positives) > 1 and not run.noise and not corpus.prior.designed


class Regular:
    """A large sample with repeats and no negatives is a *distribution*, whose states may differ in weights alone."""

    def __init__(self, corpus: Corpus, judge: Judge, run: Run) -> None:
        self._corpus, self._judge, self._run, self._sample = corpus, judge, run, Sample(corpus)
        repeated = corpus.counts.sum() >= _LARGE_SAMPLE and corpus.counts.max() > corpus.counts.min()
        self._distribution = repeated and not corpus.negatives
        repeats = (corpus.counts if self._distribution else corpus.repeats) * (
            corpus.lengths <= LONGEST_CONDITIONED
        )
        self._stride = 1 + int(corpus.lengths @ (repeats > 0)) // _SCORED_TOKENS
        repeats = np.diff(np.cumsum(repeats) // self._stride, prepend=0)
        self._scored, self._repeats = np.flatnonzero(repeats), repeats[repeats > 0]
        self._best: _Candidate | None = None
        self._merged: _Candidate | None = None  # the best before any splitting
        self._backed_off = False

    def merge_states(self) -> None:
        self._run.check()
        if self._distribution:
            found = [dfa] if (dfa := self._sample.statistical()) else []
        else:
            found = most_often_found(self._sample.consistent(generator(self._run.seed, 3)))
        fewest = min((dfa.nats for dfa in found), default=0.0)
        candidates = [each for dfa in found if dfa.nats < 2 * fewest for each in self._weighings(dfa)]
        self._best = self._merged = min(candidates, key=self._nats, default=None)
        if self._best and self._distribution:
            whole = self._best.uses.stops.sum() == self._corpus.counts.sum()
            self._backed_off = not (whole and self._best.counts.min() >= _WELL_USED)

    def split_states(self, rival: Hypothesis | None) -> None:
        """Improve a distribution's automaton, unless the search is clearly on its way to something better."""
        if not (self._distribution and self._best and self._credible) or (rival and self._nests(rival)):
            return
        if not self._backed_off and not self._is_local(self._as_hypothesis(self._best)):
            return  # it has the exact language, which splitting would blur
        start, counts = self._sample.statistical(2 * splitting.MOST_STATES // 3), self._corpus.counts
        trainer = splitting.Trainer(
            self._sample.strings, counts, generator(self._run.seed, 4), self._run.check
        )
        # The deterministic automaton has seen the held-out strings, which gains it about a nat for each weight.
        bar = len(self._best.counts) / counts.sum() / 2
        assert start  # there is no negative for it to accept
        for uses in trainer.improvements(start.weighted, self._best.uses, bar):
            rules = np.count_nonzero(uses.moves) + np.count_nonzero(uses.stops)
            self._best = self._candidate(uses, uses.normalised(), rules * _RULE_NATS)
            self._backed_off = True

    def outlasts(self, rival: Hypothesis, work: float) -> bool:
        """Whether to end a search whose best grammar is `rival`, after this much work."""
        kind = "closed" if self._closed else "distribution" if self._distribution else "open"
        return self._credible and work > _PATIENCE[kind] and not self._promising(rival)

    def preferred_to(self, rival: Hypothesis | None, complete: bool) -> Rules | None:
        """The automaton's rules, if they are better than `rival`, which is `complete` if it derives every positive."""
        if not (best := self._best) or not (complete or self._credible):
            return None
        beaten = rival is None or self._beats(best, rival, complete)
        if not beaten and not (rival and self._only_weights_matter(best, rival)):
            return None
        if self._backed_off or not beaten:
            return self._sample.with_back_off(best.uses)
        rules = rules_of(best.uses)
        parts = _recursions(rules)
        forks = Counter(parts[ord(head)] for head, bodies in bodies_by_head(rules).items() if bodies[1:])
        tangled = max(forks.values(), default=0) >= _STATES_SHOWN or len(rules) > _MOST_RESTRUCTURED
        return StateRules(rules) if self._distribution or tangled else rules

    def _beats(self, best: _Candidate, rival: Hypothesis, complete: bool) -> bool:
        # An automaton could only count the levels of nesting that the sample happens to have.
        if complete and self._distribution and self._nests(rival):
            return False
        # An ambiguous grammar scores badly even if it is right. Where many labels bear it out, its size decides.
        ambiguous = rival.score.ambiguity > rival.evidence.repeats.sum() / 4
        borne_out = complete and len(self._corpus.negatives) >= _FEW_STRINGS
        if ambiguous and borne_out and 2 * rival.size < best.size:
            return False
        if complete and not self._distribution and len(self._corpus.positives) >= _FEW_STRINGS:
            own, languages = self._as_hypothesis(best), Languages(self._corpus, self._judge)
            most = _CLOSE * len(self._corpus.positives)
            wasted = languages.excess(own, rival, most), languages.excess(rival, own, most)
            if max(wasted) < math.inf:  # so bent weights are no advantage
                return own.size + wasted[0] < rival.size + wasted[1]
        scored = self._judge.score(rival.rules, self._evidence())
        weights = weight_nats(scored.parser[0], scored.score.counts) if scored.rules else 0.0
        bar = rival.size + weights + self._stride * (scored.nats - scored.size - weights)
        merged = self._merged or best
        if min(self._nats(best), self._nats(merged)) < bar:
            return True
        # A tie in all but size goes to the automaton, whose weights are shown exactly. Those of `*` and `?` are not.
        tied = self._nats(merged) - merged.size < bar and len(merged.counts) <= _LARGER * len(rival.rules)
        loops = merged.uses.moves.sum(axis=0) > 0
        endless = bool(np.linalg.matrix_power(loops, len(loops)).any())
        return self._distribution and tied and endless and (not self._backed_off or self._is_local(rival))

    def _only_weights_matter(self, best: _Candidate, rival: Hypothesis) -> bool:
        """Whether `rival` allows nearly anything, and the automaton predicts better once lengths count too."""
        if not self._distribution or rival.rate < _DENSE * math.log(self._corpus.terminals):
            return False
        evidence = self._evidence()
        scored = self._judge.score(
            rival.rules, evidence._replace(prior=evidence.prior._replace(lengths_given=False))
        )
        logs = self._logs(best.uses.normalised())
        # A weight that is fitted gains about half a nat by chance, and loses as much on new strings.
        chance = len(best.counts) / 2 / self._stride
        own = chance + float(self._repeats @ np.where(logs > -math.inf, -logs, best.data))
        return own < scored.nats - scored.size and self._is_local(rival)

    def _promising(self, rival: Hypothesis) -> bool:
        """Whether it predicts the strings that it derives better than the automaton, counting its choice of them."""
        assert self._best
        evidence = self._evidence()
        scored = self._judge.score(rival.rules, evidence._replace(prices=0 * evidence.prices))
        parsed, lengths = scored.score.parsed * self._repeats, self._corpus.lengths[self._scored]
        hits, totals = np.bincount(lengths, parsed), np.bincount(lengths, self._repeats)
        choice = hits[hits > 0] @ np.log(totals[hits > 0] / hits[hits > 0])
        # Memorised strings are predicted well too, so it pays for its rules beyond its share of the automaton's size.
        rules = max(0.0, rival.size - self._best.size * parsed.sum() / self._repeats.sum()) / self._stride
        return self._nests(rival) or bool(
            scored.nats - scored.size + choice + rules < _PROMISE * (parsed @ self._best.data)
        )

    def _nests(self, rival: Hypothesis) -> bool:
        """Whether a common rule encloses its own recursion in terminals, to some purpose."""
        parts = _recursions(rival.rules)
        enclosed = sum(
            count
            for rule, count in rival.rules.items()
            for at, symbol in nonterminals_in(rule)
            if parts[ord(symbol)] == parts[ord(rule[0])]
            and any(map(is_terminal, rule[:at]))
            and any(map(is_terminal, rule[at:]))
        )
        if enclosed < rival.evidence.repeats.sum() / 20:
            return False
        strings = [self._corpus.positives[index] for index in self._scored]
        if self._judge.accepted(rival, Batch.of_strings(strings)).mean() < _MOST:
            return False
        return self._accepts_familiar(rival, 3) < _MOST

    def _accepts_familiar(self, grammar: Hypothesis, width: int) -> float:
        """The share that it accepts of the strings that lack a symbol, but have only familiar runs of `width`.

        It is NaN if there are none, and near 1 for a language that its neighbouring symbols decide.
        """

        def runs(string: str) -> set[str]:
            padded = START + string + START
            return {padded[at : at + width] for at in range(len(padded) - width + 1)}

        strings = [self._corpus.positives[index] for index in self._scored]
        known = set().union(*map(runs, strings))
        cuts = (
            text[:at] + text[at + 1 :] for text in strings for at in range(0, len(text), 1 + len(text) // 4)
        )
        familiar = [text for text in cuts if runs(text) <= known]
        return self._judge.accepted(grammar, Batch.of_strings(familiar)).mean() if familiar else math.nan

    def _is_local(self, grammar: Hypothesis) -> bool:
        """Whether a bigram model as back-off would lose next to nothing of what it says about the language."""
        return self._accepts_familiar(grammar, 2) >= _LOCAL

    @property
    def _closed(self) -> bool:
        """Whether every transition is well used. The automaton of a language that is not regular has a thin edge."""
        return (
            self._best is not None
            and not ((self._best.uses.moves > 0) & (self._best.uses.moves < _WELL_USED)).any()
        )

    @property
    def _credible(self) -> bool:
        if not self._best:
            return False
        return self._best is not self._merged or bool(
            (self._best.counts < 1.5).sum() + 1 <= _RARE_SHARE * self._best.uses.stops.sum()
        )

    def _as_hypothesis(self, candidate: _Candidate) -> Hypothesis:
        return self._judge.score(rules_of(candidate.uses), self._corpus.whole_evidence())

    def _logs(self, weights: Automaton) -> np.ndarray:
        """The log probability of each scored string."""
        ones = np.ones(len(self._scored), np.float32)
        return forward_backward(weights, self._sample.strings, self._scored, ones, False).logs

    def _evidence(self) -> Evidence:
        active = np.zeros(len(self._corpus.positives), bool)
        active[self._scored] = True
        whole = self._corpus.evidence(active, active)
        return whole._replace(repeats=self._repeats, prices=whole.prices / whole.repeats * self._repeats)

    def _nats(self, candidate: _Candidate) -> float:
        return candidate.size + self._stride * float(self._repeats @ candidate.data)

    def _weighings(self, dfa: Dfa) -> list[_Candidate]:
        """With its frequencies as weights, which cost something, and with all strings of a length equally likely."""
        uses, size = dfa.weighted, dfa.nats + _HANDICAP
        if self._distribution:  # it is to win by predicting better, not by being written more briefly
            return [self._candidate(uses, uses.normalised(), np.count_nonzero(dfa.uses) * _RULE_NATS)]
        free = np.count_nonzero(dfa.uses, axis=1) - 1
        even = Automaton(*(np.sign(part) / np.float32(self._sample.symbols) for part in uses))
        fitted = self._candidate(uses, uses.normalised(), size + free @ np.log1p(dfa.uses.sum(axis=1)) / 2)
        return [fitted, self._candidate(uses, even, size)] if self._corpus.prior.lengths_given else [fitted]

    def _candidate(self, uses: Automaton, weights: Automaton, size: float) -> _Candidate:
        logs, lengths = self._logs(weights), self._corpus.lengths[self._scored]
        given = self._corpus.prior.lengths_given
        data = (weights.log_totals(lengths.max(initial=0))[lengths] if given else 0) - logs
        spelled = lengths * math.log(self._sample.symbols) + math.log(self._corpus.counts.sum())
        return _Candidate(uses, size, np.where(logs > -math.inf, data, spelled))


def _recursions(rules: Rules) -> list[int]:
    """For each non-terminal, a number that it shares with those that it leads to and back from."""
    links: list[set[int]] = [set() for _ in range(1 + max((ord(rule[0]) for rule in rules), default=0))]
    for rule in rules:
        links[ord(rule[0])].update(ord(symbol) for _, symbol in nonterminals_in(rule[1:]))
    return components(links)

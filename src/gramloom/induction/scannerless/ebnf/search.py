"""The shortest description of a format's strings of tokens, by searching and rebuilding in turn.

The search finds parts that are shared and nested, but gets stuck in odd ways of joining them. Rebuilding does not.
"""

import math
from collections import Counter
from collections.abc import Sequence

from gramloom.grammar.model import Body
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.induction.mdl.languages import Languages
from gramloom.induction.mdl.procedure import search
from gramloom.induction.mdl.warming import warm_up
from gramloom.induction.rules import START, Rules, nonterminals_in
from gramloom.induction.run import Run
from gramloom.induction.scannerless.ebnf.conversion import as_shown
from gramloom.induction.scannerless.ebnf.rebuilding import Derivations, rebuilt
from gramloom.induction.scannerless.ebnf.regular_expressions import RegexFinder, Strings
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.parsing.sampling import sample
from gramloom.runtime.budget import Budget
from gramloom.runtime.parallel.threads import Threads

_TOKENS_LOOSE = 600  # the search with no prior for formats is only quick on so few
_EFFORT = 2.0  # seconds of work for each search
_CLOSE, _FAR = 1.15, 1.3  # times the best score: worth comparing or rebuilding; worth a search
_REBUILT = 2  # of the best grammars, as each leads to a search
_ODD, _SENTENCES_SEEN = 10.0, 200  # the nats that an odd sentence costs, and how many are drawn to find one
_ROUNDS = 4  # of rebuilding, each with a search
_MOST_KEPT = 16  # non-terminals; dropping each in turn takes a rebuild
_GAIN = 1.0  # nats


class StructureSearch:
    """Keeps every grammar that is offered or found, for `best` to choose from."""

    def __init__(self, corpus: Corpus, run: Run) -> None:
        self._corpus, self._run, self._judge = corpus, run, Judge(Threads(1), Budget())
        warm_up(run)
        self._evidence = corpus.whole_evidence()
        self._expressions = RegexFinder(corpus.prior.terminal, corpus.prior.scale, run.check)
        self._found: list[Hypothesis] = []
        self._offered: list[Rules] = []
        self._rebuilt_from: set[float] = set()

    def best(self) -> Rules:
        """The score also rewards rules that only bend the weights, so close rivals are judged by their languages."""
        best, *rivals = sorted(self._found, key=lambda found: found.nats)
        if self._run.budget.spent or not best.score.parsed.all():
            return self._offered[self._found.index(best)]
        least, languages = best.nats, Languages(self._corpus, self._judge)
        close = {round(each.nats, 1): each for each in [*rivals, best] if each.nats < least * _CLOSE}
        odd = {each: self._oddness(each) for each in close.values()}
        best, *rivals = sorted(odd, key=lambda each: each.nats + odd[each])
        for rival in rivals:
            if (saving := best.size + odd[best] - rival.size - odd[rival]) > 0:
                best = rival if languages.excess(rival, best, saving) < saving else best
        return self._offered[self._found.index(best)]

    def _oddness(self, found: Hypothesis) -> float:
        """The score hardly minds a sentence shorter than every example, or a nesting of brackets where none nest."""
        corpus, drawn = (
            self._corpus,
            sample(Conjecture.of(found.rules).grammar, _SENTENCES_SEEN, weighted=True),
        )
        short = min(map(len, drawn)) < corpus.lengths[0]
        nested = not corpus.prior.lengths_given and any(map(corpus.brackets.nest, drawn))
        return min(_ODD, corpus.size / 3) * (int(short) + nested)

    def size(self, rules: Rules) -> float:
        return self._score(rules).size

    def offer(self, rules: Rules) -> float:
        self._found.append(found := self._score(rules))
        self._offered.append(rules)  # a score has no rules for a grammar that is too ambiguous
        return found.nats

    def explore(self, start: Rules | None) -> None:
        """It ends as soon as two ways lead to the same best score."""
        first = self._search(start) if start else math.inf
        if self._agrees(self._from_the_top(first * _FAR)):
            return
        self._rebuild()
        # As a formal language, the strings give a looser grammar, in which shared parts are easier to find.
        if (corpus := self._corpus).lengths.sum() <= _TOKENS_LOOSE:
            formal = Corpus((map(corpus.token, string) for string in corpus.positives), (), corpus.vocabulary)
            loose = as_shown(search(formal, self._run, effort=_EFFORT / 2), corpus)
            if self.offer(loose) < _FAR * min(found.nats for found in self._found):
                self.improve(loose)

    def improve(self, start: Rules) -> None:
        self._search(start)
        self._rebuild()

    def _agrees(self, nats: float) -> bool:
        least, second, *_ = [*sorted(found.nats for found in self._found), math.inf, math.inf]
        return max(nats, second) < least + _GAIN / 10

    def _search(self, start: Rules | None) -> float:
        """One of several tries, so one that does not settle is cut off."""
        self._run.budget.check()
        return self.offer(search(self._corpus, self._run, start, _EFFORT))

    def _from_the_top(self, bar: float) -> float:
        """Start with nothing shared but the insides of brackets, unless that scores over `bar`."""
        derivations = [([START + string], repeats) for string, repeats in self._strings()]
        nats, apart = min((self._rebuilt(derivations, [], apart).nats, apart) for apart in (False, True))
        return (
            self._search(self._rebuilt(derivations, [], apart, careful=True).rules)
            if nats < bar
            else math.inf
        )

    def _rebuild(self) -> None:
        """Each of the best few that has not had its turn, and then whatever that improves."""
        for _ in range(_ROUNDS):
            distinct = {round(found.nats, 1): found for found in self._found}
            waiting = [nats for nats in sorted(distinct)[:_REBUILT] if nats not in self._rebuilt_from]
            if not waiting or not waiting[0] < _CLOSE * min(distinct):
                return
            self._rebuilt_from.add(waiting[0])
            current = self._score(as_shown(distinct[waiting[0]].rules, self._corpus))
            parsed = (pair for pair, ok in zip(self._strings(), current.score.parsed) if ok)
            if derivations := [(self._judge.rules_used(current, string), n) for string, n in parsed]:
                rules = self._thinned(derivations, _shared(current.rules))
                if round(self._score(rules).nats, 1) not in distinct.keys() | self._rebuilt_from:
                    self._rebuilt_from.add(round(self._score(rules).nats, 1))
                    self._search(rules)

    def _thinned(self, derivations: Derivations, kept: Sequence[str]) -> Rules:
        """Rebuilt around `kept`, less each that it is better without."""
        least = self._rebuilt(derivations, kept).nats
        for head in kept:
            fewer = [other for other in kept if other != head]
            if (nats := self._rebuilt(derivations, fewer).nats) < least + _GAIN / 2:
                least, kept = nats, fewer
        return self._rebuilt(derivations, kept, careful=True).rules

    def _rebuilt(
        self, derivations: Derivations, kept: Sequence[str], apart: bool = True, careful: bool = False
    ) -> Hypothesis:
        def expression(strings: Strings) -> Body:
            return self._expressions.find(strings, careful).body

        return self._score(rebuilt(derivations, {START, *kept}, self._corpus.brackets, expression, apart))

    def _strings(self) -> list[tuple[str, int]]:
        return list(zip(self._corpus.positives, self._corpus.repeats.tolist()))

    def _score(self, rules: Rules) -> Hypothesis:
        return self._judge.score(rules, self._evidence)


def _shared(rules: Rules) -> list[str]:
    """The non-terminals that several rules use, the least used first."""
    users = Counter(s for rule in rules for _, s in nonterminals_in(rule[1:]) if s not in (rule[0], START))
    uses = Counter[str]()
    for rule, times in rules.items():
        uses[rule[0]] += round(times)
    shared = sorted((head for head in users if users[head] > 1), key=lambda head: (uses[head], head))
    return shared[-_MOST_KEPT:]

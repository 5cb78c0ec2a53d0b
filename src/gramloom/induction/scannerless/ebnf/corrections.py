"""What the shortest description gets wrong about formats, because examples are few and small."""

import math
from collections.abc import Callable, Iterable
from copy import copy

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.induction.mdl.languages import Languages
from gramloom.induction.mdl.negatives import Negatives
from gramloom.induction.rules import START, Rules, is_terminal, to_cells
from gramloom.induction.scannerless.ebnf.conversion import as_shown, plain_rules, shaped
from gramloom.induction.scannerless.ebnf.depths import deepened, own_starts
from gramloom.induction.scannerless.ebnf.lists import Edit, edited, evened, filled
from gramloom.runtime.budget import Budget
from gramloom.runtime.parallel.threads import Threads

_DOUBT, _DOUBTED_SHARE = 25.0, 0.05  # what a likely widening may cost, in nats or as a share of the score
_SURE = 3.0  # nats that a narrowing must gain
_MOST_EDITS = 10  # of one kind; each scores every candidate again


def corrected(rules: Rules, corpus: Corpus) -> Rules:
    corrector = _Corrector(corpus, corpus.prior.lengths_given)
    if not (found := corrector.score(rules)).score.parsed.all():
        return rules
    doubt = max(_DOUBT, _DOUBTED_SHARE * found.nats)
    rules = corrector.with_lists(rules, evened, doubt)
    # With lengths given, sentences of a length that no example has cost nothing.
    narrower = _Corrector(corpus, lengths_given=False)
    if corpus.prior.lengths_given:
        rules = corrector.edited(
            rules, lambda old: deepened(as_shown(old, corpus), corpus.brackets), doubt, True
        )
        rules = narrower.with_own_start(rules)
    return narrower.with_lists(rules, filled, -_SURE)


class _Corrector:
    def __init__(self, corpus: Corpus, lengths_given: bool) -> None:
        self._corpus, self._judge = copy(corpus), Judge(Threads(1), Budget())
        self._corpus.prior = corpus.prior._replace(lengths_given=lengths_given)
        self._evidence = self._corpus.whole_evidence()
        self._negatives = Negatives(corpus.negatives, self._judge)
        self._languages = Languages(self._corpus, self._judge)

    def score(self, rules: Rules) -> Hypothesis:
        return self._judge.score(rules, self._evidence)

    def with_lists(self, rules: Rules, edit: Edit, most: float) -> Rules:
        return self.edited(rules, lambda old: map(plain_rules, edited(shaped(old, self._corpus), edit)), most)

    def edited(
        self, rules: Rules, edits: Callable[[Rules], Iterable[Rules]], most: float, wider: bool = False
    ) -> Rules:
        """With each edit that adds less than `most` to the cost of the strings, and with `wider`, adds sentences."""
        current = self.score(rules)

        def helps(trial: Hypothesis) -> bool:
            cheap = trial.nats - trial.size < current.nats - current.size + most and trial.score.parsed.all()
            if not cheap or self._negatives.refute(trial):
                return False
            return not wider or self._languages.excess(trial, current, 0) > 0

        for _ in range(_MOST_EDITS):
            if not (better := next(filter(helps, map(self.score, edits(rules))), None)):
                break
            rules, current = better.rules, better
        return rules

    def with_own_start(self, rules: Rules) -> Rules:
        """If a whole text is clearly not the same kind of thing as the parts inside it."""
        current = self.score(as_shown(rules, self._corpus))
        # A text of one keyword is at most one example, however common it is.
        keywords = {r: 1.0 for r in current.rules if r[0] == START and len(r) == 2 and self._is_keyword(r[1])}
        best, most = rules, _SURE
        for trial in map(self.score, own_starts(current.rules)):
            kept = dict(sorted((keywords | trial.rules).items()))
            cells, counts = to_cells(kept)
            narrow = Hypothesis(trial.score._replace(cells=cells, counts=counts), trial.evidence)
            gain = self._languages.excess(current, narrow) + current.size - trial.size
            if most < gain < math.inf:
                best, most = kept, gain
        return best

    def _is_keyword(self, symbol: str) -> bool:
        return is_terminal(symbol) and isinstance(self._corpus.token(symbol), str)

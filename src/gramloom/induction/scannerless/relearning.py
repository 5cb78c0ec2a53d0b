"""Relearning a grammar from all the examples at once, since one that grew an example at a time may be contorted."""

from itertools import islice

import numpy as np

from gramloom.induction.corpus import Corpus
from gramloom.induction.rules import START, Rules
from gramloom.induction.run import Run
from gramloom.induction.scannerless.ebnf.conversion import as_shown, is_knotted
from gramloom.induction.scannerless.ebnf.corpus import FormatCorpus
from gramloom.induction.scannerless.ebnf.search import StructureSearch
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.induction.scannerless.incremental.membership import TerminalOracle
from gramloom.parsing.sampling import sample

_MOST_RULES = 150  # a larger grammar has memorised, and the search would not match it in time
_SUBSAMPLE_TOKENS = 800  # of the shortest examples: the search's time grows with them
_MOST_NEGATIVES = 400  # each is parsed for every candidate
_TESTS, _MOST_ASKED, _MOST_WRONG = 300, 150, 10  # sentences drawn, put to the oracle, and fed back in a round
_LARGEST = 1.1  # times the size that it is meant to improve on
_MOST_ADDED = 20  # missed sentences in a round; one new rule often mends many
_ROUNDS = 4  # each is a whole search


def relearned(rules: Rules, corpus: Corpus, membership: TerminalOracle, run: Run) -> Rules:
    """`rules`, or a smaller grammar that keeps their sentences and adds only what the oracle accepts."""
    if run.budget.spent or len(rules) > _MOST_RULES or not is_knotted(shown := as_shown(rules, corpus)):
        return rules
    run.report("tidying", rules=len(rules))
    grown = Conjecture.of(rules)
    part = corpus.positives[: 1 + np.searchsorted(corpus.lengths.cumsum(), _SUBSAMPLE_TOKENS)]
    wrong: list[str] = []
    known = [*corpus.positives, *grown.accepted(list(membership.accepted)), *_sentences(grown, run.seed)]
    refitted = None
    for _ in range(_ROUNDS):
        invalid = grown.missed(membership.rejected)
        structure = StructureSearch(
            FormatCorpus.like(corpus, part, [*wrong, *invalid[:_MOST_NEGATIVES]]), run
        )
        if refitted:
            structure.improve(refitted)
        else:
            structure.explore(shown)
        conjecture = Conjecture.of(refitted := structure.best())
        if structure.size(refitted) > structure.size(shown) * _LARGEST:
            break
        novel = grown.missed(_sentences(conjecture, run.seed))[:_MOST_ASKED]
        refuting = [
            *conjecture.accepted(invalid),
            *islice((s for s in novel if not membership([s])), _MOST_WRONG),
        ]
        missed = conjecture.missed(known)
        if not (missed or refuting):
            return (
                refitted
                if structure.size(refitted) < structure.size(shown) or not is_knotted(refitted)
                else rules
            )
        # Evenly spread, so that they show different things.
        part, wrong = part + missed[:: 1 + len(missed) // _MOST_ADDED], wrong + refuting
    return rules


def _sentences(conjecture: Conjecture, seed: int) -> list[str]:
    least = len(conjecture.shortest[START])
    return sample(conjecture.grammar, _TESTS, seed, length=(least, least + 20), weighted=True)

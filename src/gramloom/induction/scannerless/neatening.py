"""A grammar that grew example by example may be contorted. One learned from all the examples at once seldom is."""

from itertools import islice

import numpy as np

from gramloom.induction.corpus import Corpus
from gramloom.induction.ebnf.corpus import FormatCorpus
from gramloom.induction.ebnf.forms import as_shown, is_knotted
from gramloom.induction.ebnf.structure import Structure
from gramloom.induction.rules import START, Rules
from gramloom.induction.run import Run
from gramloom.induction.scannerless.draft import Draft
from gramloom.induction.scannerless.pupil import Pupil
from gramloom.parsing.sampling import sample

_MOST_RULES = 150
_TOKENS_STUDIED = 800
_MOST_NEGATIVES = 400
_TESTS, _MOST_ASKED, _MOST_WRONG = 300, 150, 10
_LARGEST = 1.1  # times the size that it is meant to improve on
_MOST_ADDED = 20
_ROUNDS = 4


def neatened(rules: Rules, corpus: Corpus, pupil: Pupil, run: Run) -> Rules:
    """`rules`, or a smaller grammar that keeps their sentences and adds only what the oracle accepts."""
    if run.budget.spent or len(rules) > _MOST_RULES or not is_knotted(shown := as_shown(rules, corpus)):
        return rules
    run.report("tidying", rules=len(rules))
    grown = Draft.of(rules)
    lessons = corpus.positives[: 1 + np.searchsorted(corpus.lengths.cumsum(), _TOKENS_STUDIED)]
    wrong: list[str] = []
    known = [*corpus.positives, *grown.accepted(list(pupil.accepted)), *_sentences(grown, run.seed)]
    neat = None
    for _ in range(_ROUNDS):
        invalid = grown.missed(pupil.rejected)
        structure = Structure(FormatCorpus.like(corpus, lessons, [*wrong, *invalid[:_MOST_NEGATIVES]]), run)
        if neat:
            structure.improve(neat)
        else:
            structure.explore(shown)
        draft = Draft.of(neat := structure.best())
        if structure.size(neat) > structure.size(shown) * _LARGEST:
            break
        novel = grown.missed(_sentences(draft, run.seed))[:_MOST_ASKED]
        refuting = [*draft.accepted(invalid), *islice((s for s in novel if not pupil([s])), _MOST_WRONG)]
        missed = draft.missed(known)
        if not (missed or refuting):
            return neat if structure.size(neat) < structure.size(shown) or not is_knotted(neat) else rules
        # Evenly spread, so that they show different things.
        lessons, wrong = lessons + missed[:: 1 + len(missed) // _MOST_ADDED], wrong + refuting
    return rules


def _sentences(draft: Draft, seed: int) -> list[str]:
    least = len(draft.shortest[START])
    return sample(draft.grammar, _TESTS, seed, length=(least, least + 20), weighted=True)

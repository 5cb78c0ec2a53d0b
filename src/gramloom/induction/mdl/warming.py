"""Meeting every kernel of the search before it starts, so that compiling is not charged to the time limit."""

import math
from functools import cache
from subprocess import DEVNULL

import numpy as np

from gramloom.grammar.model import Grammar, Literal, Rule
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.bridges import Bridger
from gramloom.induction.mdl.judge import Judge
from gramloom.induction.mdl.languages import Languages
from gramloom.induction.mdl.moves import Move, add
from gramloom.induction.mdl.novelty import rule_keys
from gramloom.induction.mdl.prior import rule_nats
from gramloom.induction.mdl.regular import Regular
from gramloom.induction.mdl.score import assess, drop_derivable, weight_nats
from gramloom.induction.mdl.tidy import flatten, tidy
from gramloom.induction.mdl.weights import fit
from gramloom.induction.rules import START, to_cells
from gramloom.induction.run import Run
from gramloom.parsing.sampling import sample
from gramloom.runtime.budget import Budget
from gramloom.runtime.numba_compat import is_cached
from gramloom.runtime.parallel.threads import Threads, job_count
from gramloom.runtime.user_code.children import Children, python_line

_CORPUS = Corpus(["a"])
_RULE = START + _CORPUS.positives[0]


def warm_up(run: Run, automata: bool = False) -> None:
    """On the first run on a machine, a second process compiles its share into the same cache."""
    with run.budget.paused(), Children() as children:
        if job_count(run.jobs) > 1 and not is_cached(assess):
            children.start(
                python_line(__name__, "meet_others"), stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
            )
        _meet_all()
        if automata:
            _meet_automata()


@cache
def _meet_all() -> None:
    judge = Judge(Threads(1), Budget())
    cells, counts = to_cells({_RULE: 1.0})
    judge.workspace.run(drop_derivable, cells, counts, rule_keys(cells))  # the parser first
    hypothesis = judge.score({_RULE: 1.0}, _CORPUS.whole_evidence())
    judge.estimates(hypothesis, [Move(add, (START,))])
    judge.rules_taken(hypothesis)
    Languages(_CORPUS, judge).excess(hypothesis, hypothesis)
    Bridger(hypothesis.rules, 1).bridges(judge.workspace, _RULE, 1)


@cache
def _meet_automata() -> None:
    Regular(Corpus(["a", "aa"], [""]), Judge(Threads(1), Budget()), Run(Budget())).merge_states()


def meet_others() -> None:
    """Those that need no parser, in the order that `_meet_all` will want them, and then the last that it meets."""
    cells, counts = tidy(*to_cells({_RULE: 1.0}), False)
    grammar = flatten(cells, 1, False)
    rule_nats(grammar, _CORPUS.prior)
    weight_nats(grammar, counts)
    fit(grammar, counts, np.zeros(0), -math.inf, math.inf)
    sample(Grammar((Rule("S", (Literal("a"),)),)), 1, length=(1, 1))
    Bridger({_RULE: 1.0}, 1).bridges(Judge(Threads(1), Budget()).workspace, _RULE, 1)
    _meet_automata()

"""The search for a grammar, from start to finish."""

import numpy as np

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.contest import Contest
from gramloom.induction.mdl.judge import Judge
from gramloom.induction.mdl.negatives import Negatives, tolerated
from gramloom.induction.mdl.regular import Regular, may_be_regular
from gramloom.induction.mdl.warming import warm_up
from gramloom.induction.mdl.word_classes import MOST_CLASSES, word_classes
from gramloom.induction.rules import Rules, fresh_nonterminals, spelled_out
from gramloom.induction.run import Run
from gramloom.runtime.budget import Budget
from gramloom.runtime.parallel.threads import Threads

_LARGE_VOCABULARY = 60
_OVERTIME = 0.05  # of the time spent
_FEW_LENGTHS = 3  # with more, the sample may well be of a recursion that was cut off at some length
_AMPLE = 50  # examples, in which a recursion would have shown more lengths


def search(
    corpus: Corpus,
    run: Run,
    start: Rules | None = None,
    effort: float | None = None,
    trusted: bool = False,
    automata: bool = True,
) -> Rules:
    """The best rules found. However early the search is stopped, they derive every positive and no negative.

    The search goes on from `start`, less any rules that let a negative in. About a share `run.noise` of the
    examples may be contradicted. With `effort` it makes one attempt, of about so many seconds' work.
    A `trusted` start is only mended where the examples contradict it. With `automata`, state merging competes.
    """
    if _shows_its_lengths(corpus):
        corpus.prior = corpus.prior._replace(lengths_given=False)
    with Threads(run.jobs) as threads:
        budget, judge = run.budget, Judge(threads, run.budget, run.journal)
        wrong = tolerated(len(corpus.positives) + len(corpus.negatives), run.noise)
        negatives = Negatives(corpus.negatives, judge, wrong)
        unaided = automata and not start and effort is None
        regular = Regular(corpus, judge, run) if unaided and may_be_regular(corpus, run) else None
        contest = Contest(corpus, judge, negatives, run, regular)
        with run.stage():
            warm_up(run, automata=bool(regular))
            if not start and (classes := _class_corpus(corpus, budget)):
                # An automaton over classes of words would explain them well, and lose their agreement.
                over_classes = search(classes[0], run, effort=effort, automata=False)
                start, trusted = _in_words(over_classes, *classes), True
            if regular:
                regular.merge_states()
            contest.run(start or {}, trusted, effort)
        judge.budget = Budget()  # the choice must be made, however the contest ended
        if regular and (automaton := regular.preferred_to(*contest.best)):
            budget.steps = int(min(budget.steps, budget.max_steps))
            return automaton
        # A grammar that only lacks its last touches gets them after the time limit.
        hurried = budget.spent == "time limit" and contest.best[1]
        judge.budget = Budget(budget.seconds * _OVERTIME) if hurried else budget
        with run.stage():
            contest.finish(hurried)
        # How far past its limit a search gets depends on where its challengers ran.
        budget.steps = int(min(budget.steps, budget.max_steps))
        judge.budget = Budget()  # what is left is quick, and must be done
        fine = np.zeros(len(corpus.positives), bool)
        if contest.leader and contest.leader.state:
            best, fine = contest.leader.state.hypothesis, contest.leader.state.excused
        elif start:
            best = judge.score(start, corpus.evidence(~fine, fine))
        else:
            return spelled_out({}, corpus.positives)
        best = negatives.repaired(best)
        left = np.flatnonzero(~(fine | judge.accepted(best, corpus.batch)))
        return spelled_out(best.rules, (corpus.positives[index] for index in left))


def _shows_its_lengths(corpus: Corpus) -> bool:
    """Whether it keeps repeating strings of a few lengths. With those given, a needless recursion would be free."""
    ample = corpus.counts.sum() >= max(_AMPLE, 2 * len(corpus.counts))
    return bool(ample) and not corpus.negatives and len(np.unique(corpus.lengths)) <= _FEW_LENGTHS


def _class_corpus(corpus: Corpus, budget: Budget) -> tuple[Corpus, dict[int, int]] | None:
    """The examples with each word replaced by its class, and that replacement, where it is a great saving."""
    if corpus.terminals < _LARGE_VOCABULARY or budget.spent:
        return None
    classes = word_classes(corpus.batch, corpus.terminals)
    if classes.max() >= min(corpus.terminals / 3, 0.8 * MOST_CLASSES):
        return None
    table = {ord(corpus.spell([token])): int(number) for token, number in zip(corpus.vocabulary, classes)}
    positives = {string.translate(table) for string in corpus.positives}
    return Corpus(positives, {string.translate(table) for string in corpus.negatives} - positives), table


def _in_words(rules: Rules, classes: Corpus, table: dict[int, int]) -> Rules:
    """Rules over classes as rules over words: each class becomes a non-terminal."""
    heads = dict(zip(classes.vocabulary, fresh_nonterminals(rules)))
    names = {ord(classes.spell([token])): head for token, head in heads.items()}
    words = {heads[chr(number)] + chr(word): 1.0 for word, number in table.items() if chr(number) in heads}
    return {rule.translate(names): count for rule, count in rules.items()} | words

"""The search for a grammar, from start to finish."""

import numpy as np

from gramloom.induction.bridges import Bridger
from gramloom.induction.contest import Contest
from gramloom.induction.corpus import Corpus
from gramloom.induction.journal import Journal
from gramloom.induction.judge import BudgetSpentError, Judge
from gramloom.induction.languages import Languages
from gramloom.induction.negatives import Negatives, tolerated
from gramloom.induction.rules import START, Rules, fresh_nonterminals, spelled_out
from gramloom.induction.word_classes import MOST_CLASSES, word_classes
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener
from gramloom.runtime.seeds import generator
from gramloom.runtime.threads import Threads

_LARGE_VOCABULARY = 60


def search(
    corpus: Corpus,
    budget: Budget,
    seed: int,
    jobs: int | None,
    progress: Listener,
    *,
    start: Rules | None = None,
    noise: float = 0.0,
    thorough: bool = True,
    journal: Journal | None = None,
) -> Rules:
    """The best rules found. However early the search is stopped, they derive every positive and no negative.

    The search goes on from `start`, less any rules that let a negative in. About a share `noise` of the
    examples may be contradicted. A search that is not `thorough` makes one attempt, with no challengers.
    """
    with Threads(jobs) as threads:
        judge = Judge(threads, budget, journal)
        wrong = tolerated(len(corpus.positives) + len(corpus.negatives), noise)
        negatives = Negatives(corpus.negatives, judge, wrong)
        contest, trusted = Contest(corpus, judge, negatives, generator(seed), progress), False
        try:
            with budget.paused():
                _compile(judge.unmetered())
            if not start and (classes := _class_corpus(corpus, budget)):
                found = search(
                    classes[0], budget, seed, jobs, progress, noise=noise, thorough=thorough, journal=journal
                )
                start, trusted = _in_words(found, *classes), True
            contest.run(start or {}, trusted, thorough)
        except BudgetSpentError:
            pass
        except KeyboardInterrupt:
            budget.interrupted = True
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


def _compile(judge: Judge) -> None:
    """Meet every kernel once, so that compiling is not charged to the time limit."""
    corpus = Corpus(["a"])
    everything, rule = np.ones(1, bool), START + corpus.positives[0]
    hypothesis = judge.score({rule: 1.0}, corpus.evidence(everything, everything))
    Bridger(hypothesis.rules, 1).bridges(judge.workspace, rule, 1)
    judge.rules_taken(hypothesis)
    Languages(corpus, judge).excess(hypothesis, hypothesis)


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

"""The structure of a whole sample. It is explored on a part, and then mended for the strings that it misses."""

import math
from collections.abc import Iterable, Sequence

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.bridges import LONGEST_BRIDGED
from gramloom.induction.mdl.procedure import search
from gramloom.induction.rules import Rules, shortest_first, spelled_out
from gramloom.induction.run import Run
from gramloom.induction.scannerless.ebnf.conversion import as_shown
from gramloom.induction.scannerless.ebnf.corpus import FormatCorpus
from gramloom.induction.scannerless.ebnf.corrections import corrected
from gramloom.induction.scannerless.ebnf.search import StructureSearch
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.induction.scannerless.incremental.learner import IncrementalLearner
from gramloom.induction.scannerless.incremental.ngram_oracle import GUESSED_RULES, NgramOracle
from gramloom.induction.scannerless.lexical.excerpts import subsample

LONGEST_SEARCHED = LONGEST_BRIDGED - 1  # tokens
_TOKENS_EXPLORED = 2_000  # the search's time grows with them
# Short searches, each of which adds missed strings to the last grammar.
_MENDINGS, _STRINGS_A_MENDING, _MENDING_EFFORT = 4, 100, 4.0
_GROWING_STEPS = 600  # and one for each example


def structure_of(corpus: Corpus, parts: Iterable[str], run: Run) -> Rules:
    """The search cannot use long strings. Where most are long, `parts` of them that are sentences stand in."""
    wholes = corpus.repeated()
    short = [string for string in wholes if len(string) <= LONGEST_SEARCHED]
    if len(short) < len(wholes) / 2:
        short = [*short, *found] if (found := list(parts)) else wholes if run.noise else []
    rules: Rules = {}
    if few := _few(short):
        part = FormatCorpus.like(corpus, few, corpus.negatives)
        structure, start = StructureSearch(part, run), None if run.noise else _grown(part, {}, wholes, run)
        structure.offer(start or spelled_out({}, part.positives))
        with run.stage():
            structure.explore(start)
            rules = corrected(structure.best(), part)
        rules = rules or structure.best()
        if few != short:
            rules = _mended(rules, part, short, run)
    return rules if run.noise or short == wholes else _grown(corpus, rules, wholes, run)


def _few(strings: list[str]) -> list[str]:
    """An even spread of the distinct strings, which the search is quick on, with their repeats."""
    distinct = shortest_first(strings)
    kept = set(subsample(distinct, _TOKENS_EXPLORED))
    return [string for string in strings if string in kept]


def _mended(rules: Rules, part: Corpus, strings: list[str], run: Run) -> Rules:
    known = part.repeated()
    for _ in range(_MENDINGS):
        if run.budget.spent or not (missed := Conjecture.of(rules).missed(strings)):
            break
        # Noise is told by its share of all the strings.
        known = strings if run.noise else known + missed[:_STRINGS_A_MENDING]
        more = FormatCorpus.like(part, known, part.negatives)
        more.prior = part.prior
        rules = search(more, run, rules, _MENDING_EFFORT, trusted=True)
        if run.noise:
            break
    return rules


def _grown(corpus: Corpus, rules: Rules, examples: Sequence[str], run: Run) -> Rules:
    """Growth is quick, takes strings of any length and keeps brackets together, but sees only neighbours."""
    start, brackets = Conjecture.of(rules), corpus.brackets
    learner = IncrementalLearner(corpus.positives, brackets, NgramOracle(examples, brackets), run)
    learner.negatives += corpus.negatives
    learner.start_from(start)
    # Mending a grammar is quick if that is nearly right, and not worth waiting for otherwise.
    with run.limited(_GROWING_STEPS + len(corpus.positives) if rules else math.inf), run.stage():
        learner.explain_examples(most_rules=GUESSED_RULES)
    grown = learner.result()
    return rules if grown.keys() == start.rules.keys() else as_shown(grown, corpus)

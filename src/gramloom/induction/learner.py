"""`learn`: from examples to a grammar."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from dataclasses import replace

from gramloom.errors import GramloomError
from gramloom.formats.checkpoint import fingerprint
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar, TokenMode
from gramloom.induction.consistency import enforced, listing, rejected, with_listed, without_listed
from gramloom.induction.corpus import Corpus
from gramloom.induction.estimates import description_length, estimated_recall, measured_precision
from gramloom.induction.examples import Examples, Given, gather
from gramloom.induction.journal import Journal
from gramloom.induction.learned import Learned, SetAside
from gramloom.induction.lexical.assembly import accepted
from gramloom.induction.lexical.evidence import BRIEF, looks_formal, loses_to_characters, may_have_tokens
from gramloom.induction.lexical.excerpts import shortened
from gramloom.induction.lexical.unaided import Unaided, studied
from gramloom.induction.oracle.aided import learn_aided
from gramloom.induction.oracle.asking import Judging, Oracle
from gramloom.induction.presentation import present
from gramloom.induction.run import Run
from gramloom.induction.search.negatives import tolerated
from gramloom.induction.search.procedure import search
from gramloom.parsing.parser import Parser, TooAmbiguousError
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, ignore
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.workers import DEFAULT_TIMEOUT

_LONGEST_SPELLED = 200  # characters; on longer examples a search over characters cannot compete
_PART, _ROUNDS = 400_000, 4  # characters learned from at first, and how often that part may grow


def learn(
    positives: Given,
    negatives: Given = (),
    oracle: Judging | str | None = None,
    *,
    seed: int = 0,
    time_limit: float | None = 600,
    max_steps: int | None = None,
    max_queries: int | None = 100_000,
    oracle_timeout: float | None = DEFAULT_TIMEOUT,
    checkpoint: PathLike | None = None,
    noise: float = 0,
    tokens: TokenMode | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Listener = ignore,
) -> Learned:
    """Learn a context-free grammar that accepts every positive and rejects every negative.

    An example is a string or a list of words; `load_samples` reads them from files. The search ends when it
    stops improving. At a limit or on Ctrl-C the best grammar so far is returned, and `stopped` says why.

    `oracle` is a function, which rejects a text by raising or by returning what it does not return for the examples,
    such as False. Or it is a command line, which accepts with exit status 0.
    Its calls and the independent searches go to `executor`, if there is one. The run is saved in the
    file `checkpoint`, and resumes from it.

    `noise` is the largest share of the examples that may be wrong. `set_aside` lists those that are contradicted.
    """
    if not 0 <= noise <= 0.5:
        raise GramloomError(
            f"the noise is {noise}; give the share of examples that may be wrong, from 0 to 0.5"
        )
    if max_queries is not None and not max_queries >= 0:
        raise GramloomError(f"the query limit is {max_queries}; give 0 or more")
    run = Run(Budget(time_limit, max_steps), seed, jobs, progress, noise, executor=executor)
    examples = gather(positives, negatives, tokens, noisy=noise > 0)
    code = Command(oracle) if isinstance(oracle, str) else oracle
    with ExitStack() as stack:
        journal = (
            None if checkpoint is None else stack.enter_context(_journal(checkpoint, examples, code, run))
        )
        run = replace(run, journal=journal)
        if code is None:
            return _result(_best_grammar(examples, None, run), examples, run)
        asked = stack.enter_context(Oracle(code, run, max_queries, oracle_timeout))
        return _learn_asking(examples, asked, run)


def _journal(path: PathLike, examples: Examples, code: Judging | None, run: Run) -> Journal:
    description = {
        "the examples": fingerprint(sorted(examples.positives), sorted(examples.negatives)),
        "tokens": examples.tokens,
        "seed": run.seed,
        "noise": float(run.noise),
    }
    return Journal(path, description, code, run.budget)


def _learn_asking(examples: Examples, asked: Oracle, run: Run) -> Learned:
    with asked.stage(1):
        asked.check(examples.valid_texts, examples.invalid_texts, run.noise)
    grammar = _best_grammar(_trusted(examples, asked) if run.noise else examples, asked, run)
    cut_short, precision = asked.cut_short, None
    with run.stage():
        if run.budget.spent in (None, "step limit"):
            precision = measured_precision(grammar, list(map(len, examples.positives)), asked, run.seed)
    asked.warn_of_failures()
    result = replace(_result(grammar, examples, run), queries=asked.queries)
    if precision:
        share = precision.accepted / precision.asked
        result = replace(
            result, precision=share, sampled=precision.asked, counterexample=precision.counterexample
        )
    return result if run.budget.interrupted else replace(result, stopped=cut_short or result.stopped)


def _trusted(examples: Examples, oracle: Oracle) -> Examples:
    """Without the examples that the oracle contradicts."""
    with oracle.stage(0.25):
        oracle.verdicts(examples.valid_texts + examples.invalid_texts)
    positives, negatives = (
        [
            example
            for example in examples.places[label]
            if oracle.answers.get(examples.text(example), label) == label
        ]
        for label in (True, False)
    )
    return replace(examples, positives=positives, negatives=negatives)


def _best_grammar(examples: Examples, oracle: Oracle | None, run: Run) -> Grammar:
    """Parsing is quicker than reading tokens, so a large sample is learned from a part and its misses."""
    texts = examples.valid_texts
    part = set(studied(texts, _PART))
    if (
        (len(part) == len(texts) and len(texts[-1]) <= _PART)
        or examples.tokens == "words"
        or not may_have_tokens(texts)
    ):
        return _shortest_grammar(examples, oracle, run)
    best, missed, wrong = None, texts, 0 if oracle else tolerated(len(examples), run.noise)
    with run.stage(), suppress(TooAmbiguousError):
        for number in range(_ROUNDS):
            room = _PART // _ROUNDS * 4**number
            some = replace(examples, positives=[shortened(text, room) for text in texts if text in part])
            grammar = without_listed(_shortest_grammar(some, oracle, run))
            if len(left := rejected(grammar, texts)) < len(missed):
                best, missed = grammar, left
            more = studied([text for text in left if text not in part], _PART // _ROUNDS)
            cut = any(len(shortened(text, room)) < len(text) for text in part.intersection(left))
            if len(missed) <= wrong or not (more or cut) or run.budget.spent:
                break
            part.update(more)
    return with_listed(best, missed if len(missed) > wrong else [], examples)


def _shortest_grammar(examples: Examples, oracle: Oracle | None, run: Run) -> Grammar:
    found: list[Grammar] = []
    with run.stage(), suppress(TooAmbiguousError):  # a grammar too ambiguous to check is no use
        found += _grammars(examples, oracle, run)
        if len(found) > 1:
            return min(found, key=lambda grammar: description_length(grammar, examples.valid_texts))
    return found[0] if found else listing(examples)


def _grammars(examples: Examples, oracle: Oracle | None, run: Run) -> Iterator[Grammar]:
    """A grammar over tokens, one over characters, or both where the examples leave it in doubt."""
    if oracle:
        yield enforced(learn_aided(examples, oracle, replace(run, noise=0)), examples)
        return
    if examples.tokens == "chars" and may_have_tokens(examples.valid_texts):
        unaided = Unaided(examples, run)
        short = len(examples.positives[len(examples.positives) // 2]) <= _LONGEST_SPELLED
        formal = short and not unaided.coded and looks_formal(unaided.readings)
        with run.limited(BRIEF if formal else math.inf):
            grammar = unaided.learn()
        wrong = tolerated(len(examples), run.noise)
        excused = wrong and len(accepted(grammar, examples.invalid_texts)) <= wrong
        excused = excused and len(rejected(grammar, examples.valid_texts)) <= wrong
        yield (consistent := grammar if excused else enforced(grammar, examples))
        if not short or run.budget.spent:
            return
        if consistent is grammar and not formal and not loses_to_characters(unaided.readings, grammar, run):
            return
    corpus = Corpus(examples.positives, examples.negatives)
    yield present(search(corpus, run), corpus.token, examples.tokens, examples.positives)


def _result(grammar: Grammar, examples: Examples, run: Run) -> Learned:
    aside = []
    for label, given in examples.places.items() if run.noise else []:
        texts = list(map(examples.text, given))
        verdicts = Parser(grammar).accepts_all(texts)
        aside += [
            SetAside(t, label, place) for t, place, v in zip(texts, given.values(), verdicts) if v != label
        ]
    budget, counts = run.budget, (len(examples.positives), len(examples.negatives))
    recall = 0.0
    with run.stage():
        general = without_listed(grammar)
        recall = estimated_recall(general, examples.valid_texts) if general else 0.0
    return Learned(
        grammar,
        budget.spent or "converged",
        budget.seconds,
        budget.steps,
        *counts,
        recall,
        set_aside=tuple(aside),
    )

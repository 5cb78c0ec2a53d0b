"""`learn`: from examples to a grammar."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from dataclasses import replace

from gramloom.errors import GramloomError, Place
from gramloom.formats.checkpoint import fingerprint
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar, TokenMode
from gramloom.grammar.notation import quote
from gramloom.induction.consistency import enforced, listing, rejected, united, with_listed, without_listed
from gramloom.induction.corpus import Corpus
from gramloom.induction.estimates import (
    description_length,
    estimated_recall,
    measured_leak,
    measured_precision,
)
from gramloom.induction.examples import Examples, Given, gather
from gramloom.induction.fitting.api import refitted
from gramloom.induction.journal import Journal
from gramloom.induction.learned import Learned, SetAside
from gramloom.induction.mdl.negatives import tolerated
from gramloom.induction.mdl.procedure import search
from gramloom.induction.oracles.asking import Judging, Oracle
from gramloom.induction.passes import Passes, check_optional
from gramloom.induction.passive.learner import Outcome, learn_files
from gramloom.induction.passive.redaction import redacted
from gramloom.induction.passive.refinement import with_refinement
from gramloom.induction.passive.typical import TYPICAL
from gramloom.induction.pipeline import learn_characters, learn_language, may_be_language
from gramloom.induction.presentation import present
from gramloom.induction.run import Run
from gramloom.induction.scannerless.active import learn_actively
from gramloom.induction.scannerless.lexical.assembly import accepted
from gramloom.induction.scannerless.lexical.excerpts import shortened, subsample
from gramloom.induction.scannerless.lexical.formal_languages import (
    BRIEF,
    looks_formal,
    loses_to_characters,
    may_have_tokens,
)
from gramloom.induction.scannerless.passive import PassiveLearner
from gramloom.parsing.parser import Parser, TooAmbiguousError
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, ignore
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.workers import DEFAULT_TIMEOUT

_LONGEST_SPELLED = 200  # characters; on longer examples a search over characters cannot compete
_CHANCE = 0.1  # by which two figures for recall may differ
_GOOD = 0.9  # recall or precision
_PASSIVE = 0.98  # of the queries and the time may be gone after a trial without them
_RIVAL_STEPS = 150_000  # for a search that has a good grammar to beat; those that win take far fewer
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
    start_from: Grammar | None = None,
    dictionary: Iterable[str] = (),
    without: Iterable[str] = (),
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Listener = ignore,
) -> Learned:
    """Learn a context-free grammar that accepts every positive and rejects every negative.

    The search ends when it stops improving. At a limit or on Ctrl-C the best grammar so far is returned, and
    `stopped` says why.

    Args:
        positives: Valid examples, each a string or a list of words. `load_samples` reads them from files.
        negatives: Invalid ones.
        oracle: A function, which rejects a text by raising or by returning what it does not return for the
            examples, such as False. Or a command line, which accepts with exit status 0.
        seed: Fixes the random choices.
        time_limit: In seconds; compiling is not counted.
        max_steps: How many grammars and queries to try. Unlike a time limit, this repeats exactly.
        max_queries: How often the oracle may be called.
        oracle_timeout: Seconds after which a call counts as a rejection.
        checkpoint: A file that the run is saved in, and resumes from.
        noise: The largest share of the examples that may be wrong. `set_aside` lists those that are contradicted.
        tokens: Whether a token is a character or a word. Worked out by default.
        start_from: A grammar to keep and extend. One whose only rule is empty gives just its lexer.
        dictionary: Keywords and operators that the examples may lack, for the oracle to confirm.
        without: The names of passes to switch off, as `Learned.passes` lists them. With no oracle, "typical"
            leaves out the rules for samples, and "redaction" keeps private text that never varies.
        jobs: How many cores to use; all by default.
        executor: Where the oracle's calls and the independent searches go.
        progress: Called with each `Progress` event.
    """
    if not 0 <= noise <= 0.5:
        raise GramloomError(
            f"the noise is {noise}; give the share of examples that may be wrong, from 0 to 0.5"
        )
    if max_queries is not None and not max_queries >= 0:
        raise GramloomError(f"the query limit is {max_queries}; give 0 or more")
    run = Run(Budget(time_limit, max_steps), seed, jobs, progress, noise, executor=executor)
    examples = gather(positives, negatives, tokens, noisy=noise > 0)
    dictionary, without = list(dictionary), list(without)
    check_optional(without)
    if dictionary and oracle is None:
        raise GramloomError(
            "only an oracle can confirm a dictionary's words; give one, or leave the dictionary out"
        )
    code = Command(oracle) if isinstance(oracle, str) else oracle
    with ExitStack() as stack:
        journal = (
            None if checkpoint is None else stack.enter_context(_journal(checkpoint, examples, code, run))
        )
        run = replace(run, journal=journal)
        if code is None:
            return _learn_alone(examples, run, start_from, without)
        asked = stack.enter_context(Oracle(code, run, max_queries, oracle_timeout))
        passes = Passes(lambda: asked.queries, without)
        return _learn_asking(examples, asked, run, passes, dictionary, start_from)


def _journal(path: PathLike, examples: Examples, code: Judging | None, run: Run) -> Journal:
    description = {
        "the examples": fingerprint(sorted(examples.positives), sorted(examples.negatives)),
        "tokens": examples.tokens,
        "seed": run.seed,
        "noise": float(run.noise),
    }
    return Journal(path, description, code, run.budget)


def _learn_alone(examples: Examples, run: Run, given: Grammar | None, without: list[str]) -> Learned:
    """Files and logs are learned from token trees. The search takes what is left, and may try short examples too."""
    texts, with_samples = examples.valid_texts, TYPICAL not in without
    is_text = not given and examples.tokens == "chars" and may_have_tokens(texts)
    outcome = learn_files(examples.counts_by_text, run, with_samples) if is_text else None
    if not (outcome and outcome.is_final):
        with run.limited(_RIVAL_STEPS if outcome and outcome.recall >= _GOOD else math.inf):
            grammar = _extended(given, examples, None, run)
            result = _result(grammar if grammar is given else refitted(grammar, examples, run), examples, run)
        margin = _CHANCE if result.stopped == "converged" else 0
        if not outcome or result.recall > outcome.recall - margin:
            result = _refined(result, examples, run) if is_text and with_samples else result
            if is_text and "redaction" not in without:
                result = replace(result, grammar=redacted(result.grammar, texts, examples.invalid_texts))
            return result
    grammar = _consistent(outcome.grammar, examples, run)
    return _result(grammar, examples, run, (outcome.foreseen, outcome.held_out) if outcome.held_out else None)


def _refined(result: Learned, examples: Examples, run: Run) -> Learned:
    """Repeated examples are a distribution, which the weights have been fitted to already."""
    if result.memorised or result.stopped != "converged" or examples.repeated:
        return result
    with run.stage():
        grammar = with_refinement(result.grammar, examples.valid_texts, examples.invalid_texts, run.seed)
        return replace(result, grammar=grammar)
    return replace(result, stopped="interrupted")


def _consistent(grammar: Grammar, examples: Examples, run: Run) -> Grammar:
    """The grammar as it is, if it contradicts no more examples than the noise allows."""
    wrong = tolerated(len(examples), run.noise)
    excused = wrong and len(accepted(grammar, examples.invalid_texts)) <= wrong
    excused = excused and len(rejected(grammar, examples.valid_texts)) <= wrong
    return grammar if excused else enforced(grammar, examples)


def _learn_asking(
    examples: Examples, asked: Oracle, run: Run, passes: Passes, dictionary: list[str], given: Grammar | None
) -> Learned:
    with asked.stage(1), passes.run("checking the oracle"):
        asked.check(examples.valid_texts, examples.invalid_texts, run.noise)
    trusted = _trusted(examples, asked) if run.noise else examples
    outcome = None if given or dictionary else learn_characters(trusted, asked, run, passes)
    if not outcome and (given.lexer if given else dictionary or may_be_language(trusted)):
        outcome = learn_language(trusted, asked, run, passes, dictionary, given)
        if not (given or dictionary):
            outcome = _unless_passive_is_better(outcome, trusted, asked, run, passes)
    if outcome:
        grammar = enforced(outcome.grammar, trusted)
    else:
        with passes.run("characters"):
            grammar = _extended(given, trusted, asked, run)
    if trusted.repeated:
        grammar = refitted(grammar, trusted, run)
    cut_short, precision, leak = asked.cut_short, None, None
    with run.stage(), passes.run("report"):
        if run.budget.spent in (None, "step limit"):
            precision = measured_precision(grammar, asked, run.seed)
            leak = measured_leak(without_listed(grammar), trusted.valid_texts, asked, run.seed)
    asked.warn_of_failures()
    held_out = (outcome.foreseen, outcome.held_out) if outcome and outcome.held_out else None
    result = replace(
        _result(grammar, examples, run, held_out), queries=asked.queries, passes=tuple(passes.counts.values())
    )
    if precision:
        share = precision.accepted / precision.asked
        result = replace(
            result, precision=share, sampled=precision.asked, counterexample=precision.counterexample
        )
    if leak:
        result = replace(result, leak=leak[0] / leak[1], damaged=leak[1])
    return result if run.budget.interrupted else replace(result, stopped=cut_short or result.stopped)


def _unless_passive_is_better(
    outcome: Outcome | None, examples: Examples, oracle: Oracle, run: Run, passes: Passes
) -> Outcome | None:
    """Where queries have not found the language, the grammar from the files alone, if the oracle bears it out."""
    if "files alone" in passes.disabled or (outcome and (outcome.recall >= _GOOD or not outcome.held_out)):
        return outcome
    with oracle.stage(_PASSIVE), passes.run("files alone") as counts:
        run.budget.check()
        passive = learn_files(examples.counts_by_text, run)
        least = outcome.recall + _CHANCE if outcome else 0
        if passive and passive.is_final and passive.recall > least:
            precision = measured_precision(passive.grammar, oracle, run.seed + 1)
            accepted, damaged = measured_leak(
                passive.grammar, examples.valid_texts, oracle, run.seed + 1
            ) or (1, 1)
            is_precise = precision and precision.accepted >= _GOOD * precision.asked
            if is_precise and accepted / damaged <= min(1 - _GOOD, passive.recall - least):
                counts.gain = 1
                return passive
    return outcome


def _extended(given: Grammar | None, examples: Examples, oracle: Oracle | None, run: Run) -> Grammar:
    """The grammar given, with another beside it for the examples that it misses."""
    if given is None:
        return _best_grammar(examples, oracle, run)
    missed = set(rejected(given, examples.valid_texts))
    if given.lexer and missed:
        raise GramloomError(
            f"the grammar to start from misses {len(missed):,} of the examples, and a grammar with a lexer can be "
            "extended only with an oracle; give one",
            Place(given.source),
        )
    if wrong := accepted(given, examples.invalid_texts):
        message = (
            f"this grammar accepts {quote(wrong[0][:60])}, which is given as invalid; correct one of them"
        )
        raise GramloomError(message, Place(given.source))
    if not missed:
        return given
    rest = replace(examples, positives=[each for each in examples.positives if examples.text(each) in missed])
    if rest.tokens != given.tokens:
        message = f"its tokens are {given.tokens}, and the examples' are {rest.tokens}; give --tokens {given.tokens}"
        raise GramloomError(message, Place(given.source))
    return united(given, _best_grammar(rest, oracle, run))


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
    part = set(subsample(texts, _PART))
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
            more = subsample([text for text in left if text not in part], _PART // _ROUNDS)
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
        if sum(map(len, examples.valid_texts)) > _PART // _ROUNDS:
            run.budget.check()  # only to read so much takes seconds
        yield enforced(learn_actively(examples, oracle, replace(run, noise=0)), examples)
        return
    if examples.tokens == "chars" and may_have_tokens(examples.valid_texts):
        passive = PassiveLearner(examples, run)
        short = len(examples.positives[len(examples.positives) // 2]) <= _LONGEST_SPELLED
        formal = short and not passive.coded and looks_formal(passive.streams)
        with run.limited(BRIEF if formal else math.inf):
            grammar = passive.learn()
        yield (consistent := _consistent(grammar, examples, run))
        if not short or run.budget.spent:
            return
        if consistent is grammar and not formal and not loses_to_characters(passive.streams, grammar, run):
            return
    corpus = Corpus(examples.positives, examples.negatives, counts=examples.counts)
    yield present(search(corpus, run), corpus.token, examples.tokens, examples.positives)


def _result(
    grammar: Grammar, examples: Examples, run: Run, held_out: tuple[int, int] | None = None
) -> Learned:
    aside = []
    doubted = examples.places if run.noise else {}
    for label, given in doubted.items():
        texts = list(map(examples.text, given))
        verdicts = Parser(grammar).accepts_all(texts)
        aside += [
            SetAside(t, label, place) for t, place, v in zip(texts, given.values(), verdicts) if v != label
        ]
    budget, counts = run.budget, (len(examples.positives), len(examples.negatives))
    recall, general = 0.0, without_listed(grammar)
    with run.stage():
        if held_out:
            recall = held_out[0] / held_out[1]
        elif general:
            recall = estimated_recall(general, examples.counts_by_text)
        elif times := list(examples.counts_by_text.values()):
            recall = 1 - times.count(1) / sum(times)
    return Learned(
        grammar,
        budget.spent or "converged",
        budget.seconds,
        budget.steps,
        *counts,
        recall,
        set_aside=tuple(aside),
        memorised=len(grammar.rules) - len(general.rules) - (general is not grammar)
        if general
        else len(grammar.rules),
        held_out=held_out[1] if held_out else 0,
    )

"""`fit_weights`, and the same for a grammar that has just been learned."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.grammar.analysis import checked, children, components
from gramloom.grammar.model import Grammar, Literal, NonTerminal, join_tokens
from gramloom.induction.examples import Examples, Given, valid_samples
from gramloom.induction.fitting.estimation import Estimate, estimate, is_proper, renormalised
from gramloom.induction.fitting.parts import Parts
from gramloom.induction.run import Run
from gramloom.parsing.earley import MAX_STEPS
from gramloom.parsing.parser import Parser
from gramloom.runtime.parallel.threads import Threads

SMOOTHING = 0.5
_ROUNDS = 300
_OPTION_NATS = 4.0  # about what it takes to write one more alternative and its weight
_DIGITS = 4

# A learned grammar is for reading too, and its search has already fitted the weights once.
_LEARNED_ROUNDS = 5
_LEARNED_GAIN = 0.05  # the share of the examples' cost that a part must save to get a rule
_STEPS = 20_000_000  # of the chart, in one round: about half a second
_PROBES = 20  # texts that are parsed to estimate the steps of all

log = logging.getLogger(__name__)


def fit_weights(
    grammar: Grammar,
    examples: Given,
    *,
    smoothing: float = SMOOTHING,
    keep_rules: bool = False,
    jobs: int | None = None,
) -> Grammar:
    """The same language, with the weights that make the examples likeliest, by the inside-outside algorithm.

    Only alternatives have weights. So a group, a repetition or a character class gets a rule of its own where the
    examples clearly contradict its even odds. Examples that the grammar rejects are left out, with a warning.

    Args:
        grammar: The grammar. Its weights are the starting point, and stay in rules that no example reaches.
        examples: Strings or lists of words. Each counts as often as it occurs; those labelled invalid do not.
        smoothing: An alternative counts as used at least this often, so that it stays possible.
        keep_rules: Add no rules. Groups, repetitions and classes then keep their even odds.
        jobs: How many cores to use; all by default.
    """
    if not 0 <= smoothing < math.inf:
        raise GramloomError(f"the smoothing is {smoothing}; give 0 or more")
    samples = valid_samples(examples, "examples")
    texts = [s.text if isinstance(s.text, str) else join_tokens(s.text, grammar.tokens) for s in samples]
    counts = dict(Counter(texts).most_common())
    least_gain = None if keep_rules else 0.0
    fitted, logs = _fit(grammar, counts, smoothing, least_gain, jobs, _ROUNDS, MAX_STEPS, lambda: None)
    rejected = {text for text, value in zip(counts, logs) if value == -math.inf}
    places = [sample.place for sample, text in zip(samples, texts) if text in rejected]
    if len(places) == len(samples):
        message = "the grammar accepts none of the examples; `gramloom check` says where they fail"
        raise GramloomError(message, Place(grammar.source))
    if places:
        others = f", with {len(places) - 1:,} more," if places[1:] else ","
        log.warning("%s: left out%s as the grammar rejects it", places[0], others)
    return fitted


def refitted(grammar: Grammar, examples: Examples, run: Run) -> Grammar:
    """A learned grammar as a proper distribution in which repeats count; as it is after Ctrl-C or if that is slow.

    Distinct examples may be a list of cases and no sample, so they are no reason to add rules.
    """
    least_gain = _LEARNED_GAIN if examples.repeated else math.inf

    def check() -> None:
        if run.budget.interrupted:
            raise KeyboardInterrupt

    with run.stage(), suppress(LimitError):
        check()
        if (examples.repeated or not is_proper(grammar)) and not _is_automaton(grammar):
            counts = _affordable(grammar, examples.counts_by_text)
            return _fit(grammar, counts, SMOOTHING, least_gain, run.jobs, _LEARNED_ROUNDS, _STEPS, check)[0]
    return grammar


def _is_automaton(grammar: Grammar) -> bool:
    """Only state merging leaves rules that are right-linear and may be empty, and it has fitted them already."""
    return any(not rule.body for rule in grammar.rules) and all(
        [type(symbol) for symbol in rule.body] in ([], [NonTerminal], [Literal, NonTerminal])
        for rule in grammar.rules
    )


def _affordable(grammar: Grammar, counts: dict[str, int]) -> dict[str, int]:
    """A systematic sample that takes about `_STEPS` to parse, with counts that have the same sum."""
    parser, probes = Parser(grammar, _STEPS), list(counts)[:: 1 + len(counts) // _PROBES]
    stride = 1 + sum(map(parser.work, probes)) * len(counts) // len(probes) // _STEPS
    taken = np.diff(np.cumsum(list(counts.values())) // stride, prepend=0).tolist()
    return {text: count * stride for text, count in zip(counts, taken) if count}


def _fit(
    grammar: Grammar,
    counts: Mapping[str, int],
    smoothing: float,
    least_gain: float | None,
    jobs: int | None,
    rounds: int,
    step_limit: int,
    check: Callable[[], None],
) -> tuple[Grammar, np.ndarray]:
    """The fitted grammar, and the texts' log probabilities.

    A part gets a rule if that saves the share `least_gain` of the texts' cost, or the grammar is improper without.
    With None, no part does.
    """
    with Threads(jobs) as threads:

        def fit(start: Grammar) -> Estimate:
            return estimate(start, counts, smoothing, threads, rounds, step_limit, check)

        if least_gain is None or least_gain == math.inf:
            found = fit(grammar)
            if least_gain is None or is_proper(found.grammar):
                return _rounded(renormalised(found.grammar)), found.logs
        checked(grammar)
        parts = Parts(grammar, set().union(*counts))
        found = fit(parts.expanded)
        fitted = renormalised(found.grammar)
        bar = least_gain * found.nats if found.nats else 0.0
        kept = {name for name in parts.symbols if _gain(parts.expanded, name, found.uses[name]) > bar}
        if not is_proper(parts.folded(fitted, kept)):
            recursive = _in_recursions(fitted) & parts.symbols.keys()
            for name in sorted(recursive, key=lambda n: (-_gain(parts.expanded, n, found.uses[n]), n)):
                kept.add(name)
                if is_proper(parts.folded(fitted, kept)):
                    break
        return _rounded(parts.folded(fitted, kept)), found.logs


def _gain(grammar: Grammar, name: str, uses: np.ndarray) -> float:
    """The nats that the best weights for a non-terminal save over those in `grammar`, less the cost of its rules."""
    given, used = np.array([rule.weight for rule in grammar.alternatives[name]]), uses > 0
    ratios = uses[used] / uses.sum() / (given[used] / given.sum())
    return float(uses[used] @ np.log(ratios)) - _OPTION_NATS * len(uses)


def _in_recursions(grammar: Grammar) -> set[str]:
    """The non-terminals that lead back to themselves through others."""
    plain = checked(grammar)
    numbers = components(children(plain))
    sizes = Counter(numbers)
    return {name for name, number in zip(plain.names, numbers) if sizes[number] > 1}


def _rounded(grammar: Grammar) -> Grammar:
    rules = (replace(rule, weight=float(f"{rule.weight:.{_DIGITS}g}")) for rule in grammar.rules)
    return replace(grammar, rules=tuple(rules))

"""Weight 0 for the alternatives that make samples invalid, which leaves the language as it is.

This is spectrum-based fault localisation with a noisy-or model: each alternative spoils a sample with a probability
of its own. It takes one query for each sample, where a repair takes dozens.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gramloom.errors import GramloomError
from gramloom.grammar.model import Grammar
from gramloom.grammar.plain import PlainGrammar, productive
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.output.export import normalised
from gramloom.parsing.sampling import sample

_ROUNDS = 16
_SAMPLES = 100  # of each kind in a round
_LENGTHS = (None, (4, 16), (10, 80))  # short samples show a fault that nearly every long one has
_GOOD_ENOUGH = 0.025  # of each kind may be invalid
_GUILTY = 0.25  # the least probability of spoiling a sample, for an alternative to lose its weight
# Valid samples that each alternative is given beforehand, so that one invalid sample proves nothing.
_INNOCENCE = 3
_TRUST = 10  # and so many more for one that has all its rule's weight
_DAMPING = 16  # so that one that spoils a sample in twenty loses half its weight
_STEPS = 40  # of expectation maximisation


def with_fewer_faults(grammar: Grammar, oracle: Oracle, seed: int) -> Iterator[Grammar]:
    """Ever better weights, until few samples are invalid."""
    uses: list[list[int]] = []
    verdicts: list[bool] = []
    weights = np.array([rule.weight for rule in grammar.rules], float)
    for number in range(_ROUNDS):
        parser, worst = bounded_parser(grammar), 0.0
        for length in _LENGTHS:
            texts = _samples(grammar, seed + number, length)
            answers = oracle.verdicts(texts)
            worst = max(worst, answers.count(False) / _SAMPLES)
            for text, valid in zip(texts, answers):
                with suppress(GramloomError):
                    uses.append(
                        sorted({rule for rule in parser.derivation(text) if rule < len(grammar.rules)})
                    )
                    verdicts.append(valid)
        if worst <= _GOOD_ENOUGH:
            return
        guilt = spoiling_probabilities(uses, verdicts, _INNOCENCE + _TRUST * weights)
        suspects = [rule for rule in np.argsort(-guilt).tolist() if guilt[rule] >= _GUILTY and weights[rule]]
        weights[_spare(parser.plain, weights, suspects)] = 0
        damped = (weights * (1 - guilt) ** _DAMPING).tolist()
        grammar = replace(grammar, rules=tuple(replace(r, weight=w) for r, w in zip(grammar.rules, damped)))
        yield replace(grammar, rules=normalised(grammar.rules))


def spoiling_probabilities(
    uses: Sequence[Sequence[int]], verdicts: Sequence[bool], prior: np.ndarray
) -> np.ndarray:
    """For each rule, given those that each sample `uses`. `prior` has the valid samples that it is credited with."""
    rules = np.array([rule for used in uses for rule in used], np.int64)
    samples = np.repeat(np.arange(len(uses)), [len(used) for used in uses])
    trials, invalid = np.bincount(rules, minlength=len(prior)) + prior, ~np.array(verdicts, bool)[samples]
    rules, samples = rules[invalid], samples[invalid]
    guilt = 0.5 * np.bincount(rules, minlength=len(prior)) / trials
    for _ in range(_STEPS):
        failure = -np.expm1(np.bincount(samples, np.log1p(-guilt[rules])))
        guilt = np.bincount(rules, guilt[rules] / failure[samples], len(prior)) / trials
    return guilt


def _samples(grammar: Grammar, seed: int, length: tuple[int, int] | None) -> list[str]:
    with suppress(GramloomError):  # it may have no sentence of such a length
        return list(dict.fromkeys(sample(grammar, _SAMPLES, seed, length=length)))
    return []


def _spare(plain: PlainGrammar, weights: np.ndarray, suspects: Sequence[int]) -> list[int]:
    """Each suspect in turn, unless some rule would have no way to end without it."""
    kept = {
        at: (rule.head, [symbol for symbol in rule.body if isinstance(symbol, int)])
        for at, rule in enumerate(plain.rules)
        if at >= len(weights) or weights[at]
    }
    ending = len(productive(list(kept.values())))
    for suspect in suspects:
        if len(productive([rule for at, rule in kept.items() if at != suspect])) == ending:
            del kept[suspect]
    return [suspect for suspect in suspects if suspect not in kept]

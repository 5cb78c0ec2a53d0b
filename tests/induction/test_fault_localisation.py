"""Weights that keep samples away from the alternatives which the oracle rejects."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest

import gramloom
from gramloom.induction.output.fault_localisation import spoiling_probabilities, with_fewer_faults

RULES = """list ::= item @0.5 | item list @0.5
item ::= "a" @0.4 | "b" @0.3 | "(" list ")" @0.2 | "!" @0.1
"""


def weighed(tmp_path, is_valid):
    (tmp_path / "list.gram").write_text(RULES)
    grammar = gramloom.load_grammar(tmp_path / "list.gram")
    oracle = SimpleNamespace(verdicts=lambda texts: list(map(is_valid, texts)))
    return [grammar, *with_fewer_faults(grammar, oracle, 0)]


def test_the_guilty_alternative_is_still_accepted_but_never_sampled(tmp_path):
    grammar = weighed(tmp_path, lambda text: "!" not in text)[-1]
    for length in (None, (10, 80)):
        assert set("".join(gramloom.sample(grammar, 200, 9, length=length))) == set("ab()")
    assert gramloom.Parser(grammar).accepts("a(!)")


def test_a_grammar_with_valid_samples_is_left_alone(tmp_path):
    assert len(weighed(tmp_path, lambda text: True)) == 1


def test_a_grammar_can_still_be_sampled_when_all_is_rejected(tmp_path):
    assert len(gramloom.sample(weighed(tmp_path, lambda text: False)[-1], 20)) == 20


@pytest.mark.parametrize("seed", range(5))
def test_the_estimates_are_those_of_plain_expectation_maximisation(seed):
    rng = random.Random(seed)
    uses = [rng.sample(range(6), rng.randint(1, 4)) for _ in range(60)]
    verdicts = [not (2 in used and rng.random() < 0.7) for used in uses]
    invalid = [used for used, valid in zip(uses, verdicts) if not valid]
    trials = [3 + sum(rule in used for used in uses) for rule in range(6)]
    guilt = [0.5 * sum(rule in used for used in invalid) / trials[rule] for rule in range(6)]
    for _ in range(40):
        shares = [(used, 1 - math.prod(1 - guilt[rule] for rule in used)) for used in invalid]
        guilt = [sum(guilt[r] / share for used, share in shares if r in used) / trials[r] for r in range(6)]
    found = spoiling_probabilities(uses, verdicts, np.full(6, 3.0))
    assert found == pytest.approx(guilt, abs=1e-9)
    assert found.argmax() == 2

import json
import random
from itertools import product

import pytest
from reference.grammars import all_strings, random_grammar

import gramloom
from gramloom import GramloomError, Parser, omphalos, read_grammar
from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule
from gramloom.omphalos import lr1


def needs(grammar, rule, texts):
    """How many of `texts` are lost when `rule` can match nothing but an unknown word."""
    blocked = Rule(rule.head, (Literal("never"),))
    rest = Grammar([blocked if other is rule else other for other in grammar.rules], grammar.start, "words")
    return Parser(rest).accepts_all(texts).count(False)


def self_embedding(grammar):
    """Follow each symbol down the rules, noting whether anything has appeared to its left and to its right."""
    for root in grammar.alternatives:
        states = {(root, False, False)}
        for _ in range(3 * len(grammar.alternatives)):
            states |= {
                (symbol.name, left or at > 0, right or at < len(rule.body) - 1)
                for head, left, right in states
                for rule in grammar.alternatives[head]
                for at, symbol in enumerate(rule.body)
                if isinstance(symbol, NonTerminal)
            }
        if (root, True, True) in states:
            return True
    return False


def check_problem(problem):
    grammar, parser = problem.grammar, Parser(problem.grammar)
    for part in (problem.train, problem.test):
        assert parser.accepts_all(part.texts) == part.labels
    texts = problem.train.texts + problem.test.texts
    assert len(set(texts)) == len(texts)
    assert not gramloom.analyse(grammar).unreachable
    assert self_embedding(grammar)
    assert omphalos.is_lr1(grammar) == problem.recipe.deterministic
    assert set(problem.characteristic) <= set(problem.train.positives)
    assert all(needs(grammar, rule, problem.characteristic) for rule in grammar.rules)


@pytest.mark.parametrize("preset", [1, 2, 3, 6])
def test_competition_presets_follow_the_recipe(preset):
    problem, recipe = omphalos.make(preset, seed=preset, test_size=100), omphalos.PRESETS[str(preset)]
    check_problem(problem)
    facts = problem.to_json()
    assert (facts["terminals"], facts["nonterminals"], facts["rules"]) == (
        recipe.terminals,
        recipe.nonterminals,
        recipe.rules,
    )
    assert recipe.complexity[0] <= problem.complexity.log2 <= recipe.complexity[1]
    assert 10 <= len(problem.train) / len(problem.characteristic) <= 20
    assert max(map(len, problem.train.texts)) < max(map(len, problem.characteristic)) + 5
    assert bool(problem.train.negatives) == (preset % 2 == 1)


@pytest.mark.parametrize("preset", ["tiny", "small", "medium-nondet"])
def test_size_presets_support_every_rule(preset):
    problem = omphalos.make(preset, seed=3, skewed=True, test_size=100)
    check_problem(problem)
    assert problem.grammar.weighted
    assert max(map(len, problem.train.texts)) <= problem.recipe.longest
    assert min(needs(problem.grammar, rule, problem.train.positives) for rule in problem.grammar.rules) >= 5


def test_support_keeps_the_competitions_size():
    problem = omphalos.make(1, seed=1, support=3, test_size=10)
    assert len(problem.train) == 20 * len(problem.characteristic)
    assert min(needs(problem.grammar, rule, problem.train.positives) for rule in problem.grammar.rules) >= 3


@pytest.mark.parametrize("bounds", [(1e6, 2e6), (3e9, 4e9)])
def test_sizes_follow_a_complexity_range(bounds):
    problem = omphalos.make(complexity=bounds, test_size=10)
    assert bounds[0] <= problem.complexity.log2 <= bounds[1]
    assert problem.complexity == omphalos.complexity(problem.grammar)


def test_the_seed_decides_everything():
    assert omphalos.make("tiny", 5) == omphalos.make("tiny", 5)
    assert omphalos.make("tiny", 5).grammar != omphalos.make("tiny", 6).grammar


def test_near_misses_pass_a_filter_that_stops_random_negatives():
    def passing(negatives):
        problem = omphalos.make("medium", 1, negatives=negatives, test_size=10)
        pairs = {text[at : at + 2] for text in problem.train.positives for at in range(len(text))}
        invalid = problem.train.negatives
        return sum(all(t[at : at + 2] in pairs for at in range(len(t))) for t in invalid) / len(invalid)

    assert passing("random") < 0.05 < 0.4 < passing("near")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rules": 3, "nonterminals": 5}, "at least 6"),
        ({"terminals": 0}, "give 2 to"),
        ({"rules": 10**9}, "give 2 to"),
        ({"complexity": (2e9, 1e9)}, "smaller end first"),
        ({"complexity": (1e30, 1e31)}, "past the limit"),
        ({"rules": 4, "complexity": (1e12, 2e12)}, "below the range"),
        ({"rules": 3, "terminals": 500}, "cannot use every symbol"),
        ({"rule": 3}, "not part of a recipe"),
        ({"preset": "huge"}, "not a preset"),
    ],
)
def test_impossible_recipes_name_the_cause(changes, cause):
    with pytest.raises(GramloomError, match=cause):
        omphalos.make(**changes)


def test_command_writes_a_problem_and_keeps_an_old_one(command, tmp_path):
    status, out, _ = command("omphalos", "make", "--preset", "tiny", "--positive-only", "-o", "p", "--json")
    assert (status, json.loads(out)["training_negatives"]) == (0, 0)
    assert set(gramloom.load_samples("p/test.txt").labels) == {None}
    labels = (tmp_path / "p/test-labels.txt").read_text()
    assert command("check", "p/target.cfg", "p/test.txt", "--labels")[1] == labels
    status, _, err = command("omphalos", "make", "--preset", "tiny", "--seed", 1, "-o", "p")
    assert (status, "--overwrite" in err) == (2, True)
    assert (tmp_path / "p/test-labels.txt").read_text() == labels


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ('S ::= "a" S "b" | ""', True),
        ('S ::= S "+" T | T  T ::= "(" S ")" | "x"', True),
        ('S ::= "a" E "c" | "a" F "d" | "b" F "c" | "b" E "d"  E ::= "e"  F ::= "e"', True),  # not LALR(1)
        ('S ::= A B "c"  A ::= "a" | ""  B ::= "b" | ""', True),
        ('S ::= A "xy" | B "xz"  A ::= "a"  B ::= "a"', False),  # LR(2)
        ('S ::= S "+" S | "x"', False),
        ('S ::= "a" S "a" | "b" S "b" | "aa"', False),
        ('S ::= S | "a"', False),
    ],
)
def test_lr1(rules, expected):
    assert omphalos.is_lr1(read_grammar(rules)) == expected


def test_lr1_grammars_are_unambiguous():
    grammars = [grammar for grammar in map(random_grammar, range(400)) if omphalos.is_lr1(grammar)]
    assert len(grammars) > 40
    for parser in map(Parser, grammars):
        assert max(map(parser.count, all_strings(4))) <= 1


def test_merging_states_does_not_change_the_verdict():
    rng, verdicts = random.Random(0), set()
    for _ in range(300):
        rules = [
            (h, tuple(rng.choices(range(-4, 3), k=rng.randint(0, 3)))) for h, _ in product(range(3), "12")
        ]
        verdicts.add(verdict := bool(lr1.conflicting_rules(rules)))
        assert verdict == bool(lr1._Automaton(rules).conflict(merge=False))
    assert verdicts == {True, False}

import math
import random

import numpy as np
import pytest
from reference.grammars import all_strings, inside
from reference.induction import LETTERS, TEXTS, as_grammar, language, random_rules
from scipy.optimize import minimize

from gramloom.grammar.analysis import checked
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl import proposals, specialising
from gramloom.induction.mdl.annealing import anneal, build_puzzle, to_rules
from gramloom.induction.mdl.bridges import Bridger
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.induction.mdl.moves import Move, add, agree
from gramloom.induction.mdl.novelty import rule_keys
from gramloom.induction.mdl.score import drop_derivable
from gramloom.induction.mdl.tidy import tidy
from gramloom.induction.mdl.weights import fit
from gramloom.induction.mdl.word_classes import word_classes
from gramloom.induction.rules import START, split_cells, to_cells
from gramloom.parsing.earley import Workspace
from gramloom.parsing.lengths import build_series, length_totals
from gramloom.runtime.budget import Budget
from gramloom.runtime.parallel.threads import Threads

JUDGE = Judge(Threads(1), Budget())


def as_rules(cells, counts):
    return dict(zip(split_cells(cells), counts.tolist()))


def scored(seed):
    """A random grammar with no cycle, scored on its own short strings."""
    for attempt in range(1000 * seed, 1000 * seed + 1000):
        rules = random_rules(attempt)
        if len(texts := language(rules)) > 3:
            corpus = Corpus(texts, vocabulary="ab")
            everything = np.ones(len(texts), bool)
            if (found := JUDGE.score(rules, corpus.evidence(everything, everything))).nats < math.inf:
                return found, texts
    raise AssertionError("no grammar fits")


@pytest.mark.parametrize("seed", range(60))
def test_tidying_keeps_the_language(seed):
    rules = random_rules(seed)
    cells, counts = tidy(*to_cells(rules), seed % 2 == 0)
    assert language(as_rules(cells, counts)) == language(rules)
    assert len(set(split_cells(cells))) == len(counts)
    if Workspace().run(drop_derivable, cells, counts, rule_keys(cells[:0])):
        assert language(as_rules(*tidy(cells, counts, False))) == language(rules)


@pytest.mark.parametrize("seed", range(15))
def test_the_fit_is_as_good_as_a_general_optimiser(seed):
    found, texts = scored(seed)
    grammar, counts = found.parser[0], found.score.counts
    strings = np.bincount([len(text) for text in texts]).astype(float)

    def cost(logs):
        totals = length_totals(build_series(grammar), np.exp(logs), len(strings) - 1)[0]
        return strings[strings > 0] @ np.log(totals[strings > 0]) - counts @ logs

    logs, least, _ = fit(grammar, counts, strings, -math.inf, math.inf)
    assert least == pytest.approx(cost(logs))
    assert least < minimize(cost, logs, bounds=[(-20, 20)] * len(logs)).fun + 0.5


@pytest.mark.parametrize("seed", range(15))
def test_the_score_is_no_less_than_the_strings_entropy(seed):
    found, texts = scored(seed)
    plain = checked(as_grammar(found.rules))
    assert all(inside(plain, text, plain.probabilities) > 0 for text in texts[:5])
    uniform = sum(math.log(sum(len(other) == len(text) for other in texts)) for text in texts)
    assert found.nats >= found.size + uniform - 1e-6


@pytest.mark.parametrize("seed", range(25))
def test_each_bridge_lets_its_string_in(seed):
    found, texts = scored(seed)
    bridger = Bridger(found.rules, 2)
    for text in [text for text in TEXTS if text not in texts][-3:]:
        bridges = bridger.bridges(JUDGE.workspace, START + LETTERS.spell(text), 5)
        assert bridges == sorted(bridges, key=lambda bridge: bridge[1]) != []
        assert all(language(found.rules | {rule: 1.0}, texts=[text]) for rule, _ in bridges)


@pytest.mark.parametrize("seed", range(15))
def test_moves_keep_the_strings_that_they_promise_to(seed):
    found, texts = scored(seed)
    rules, taken = found.rules, JUDGE.rules_taken(found)
    kinds = proposals.reductions, proposals.merges, proposals.factors, specialising.associations
    moves = [move for propose in kinds for move in propose(rules, rules)]
    moves += [*specialising.splits(rules, taken, rules), *specialising.layerings(rules, taken)]
    for move in random.Random(seed).sample(moves, min(len(moves), 12)):
        assert set(texts) <= set(language(move.apply(rules) or rules)), move


@pytest.mark.parametrize("seed", range(10))
def test_annealing_knows_which_strings_it_gets_wrong(seed):
    rng, texts = random.Random(seed), all_strings(5)[1:]
    labels = {LETTERS.spell(text): text.count("a") > 1 or rng.random() < 0.2 for text in texts}
    puzzle = build_puzzle(labels, 2)
    best, wrong, _ = anneal(puzzle, np.zeros(52, np.uint8), 300 * (seed + 1), 1.0, 0.3, np.uint64(seed))
    accepted = language(to_rules(best, 2))
    assert wrong.tolist() == [(text in accepted) != labels[LETTERS.spell(text)] for text in texts]


def test_word_classes_are_found():
    rng = random.Random(0)
    patterns = ["DNV", "DANVDN", "DNVDAN"]
    corpus = Corpus([(kind, rng.randrange(40)) for kind in rng.choice(patterns)] for _ in range(1500))
    pairs = {(kind, number) for (kind, _), number in zip(corpus.vocabulary, word_classes(corpus.batch, 160))}
    assert len(pairs) == len({number for _, number in pairs}) == 4


def test_one_move_makes_siblings_agree():
    subject, verb = "\1", "\2"
    corpus = Corpus(
        ["ax", "by", "cx", "dy"] + ["e" * n + text for n in range(1, 30) for text in ["ax", "by", "cx", "dy"]]
    )
    rules = {START + subject + verb: 1.0, subject + corpus.spell("e") + subject: 1.0}
    rules |= {
        head + corpus.spell(word): 1.0 for head, words in [(subject, "abcd"), (verb, "xy")] for word in words
    }
    everything = np.ones(len(corpus.positives), bool)
    loose = JUDGE.score(rules, corpus.evidence(everything, everything))
    edges = [(START + subject + verb, 2, verb + corpus.spell(word), 60) for word in "xy"]
    agreeing = JUDGE.score(agree(loose.rules, 1, *edges), loose.evidence)
    assert language(agreeing.rules, corpus, ["eax", "eay", "dx", "dy"]) == ["eax", "dy"]
    assert agreeing.nats < loose.nats


@pytest.mark.parametrize("seed", range(15))
def test_what_the_parent_settles_changes_no_estimate(seed):
    found, texts = scored(seed)
    corpus = Corpus([*texts, *random.Random(seed).sample(TEXTS, 8)], vocabulary="ab")
    parent = JUDGE.score(found.rules, corpus.whole_evidence())
    rules, taken = parent.rules, JUDGE.rules_taken(parent)
    moves = [
        *(Move(add, (START + string,)) for string in corpus.positives),
        *(
            move
            for kind in (proposals.merges, proposals.factors, proposals.shifts)
            for move in kind(rules, rules)
        ),
        *specialising.splits(rules, taken, rules),
        *specialising.hoists(rules, taken, rules),
    ]
    naive = Hypothesis(parent.score, parent.evidence)
    vars(naive)["as_parent"] = parent.as_parent._replace(keys=rule_keys(parent.score.cells[:0]))
    singly = [JUDGE.estimated(naive, move) for move in moves]
    expected = [each.nats - parent.nats if each else math.inf for each in singly]
    assert JUDGE.estimates(parent, moves) == pytest.approx(expected)

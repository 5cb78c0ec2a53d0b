import random
from itertools import product

import numpy as np
import pytest

import gramloom
from gramloom.grammar.flat import Batch, offsets
from gramloom.induction.automata.baum_welch import Automaton, forward_backward
from gramloom.induction.automata.deterministic import Dfa, minimised, most_often_found
from gramloom.induction.automata.sample import Sample
from gramloom.induction.automata.splitting import Trainer
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl import contest, regular
from gramloom.induction.mdl.judge import Judge
from gramloom.induction.rules import START, spelled_out
from gramloom.induction.run import Run
from gramloom.parsing.inside_outside import InsideOutside
from gramloom.runtime.budget import Budget
from gramloom.runtime.parallel.threads import Threads


def strings(longest, alphabet="ab"):
    return ["".join(chars) for n in range(longest + 1) for chars in product(alphabet, repeat=n)]


def accepts(dfa, corpus, text):
    state = 0
    for char in text:
        if (state := dfa.table[state, corpus.vocabulary.index(char)]) < 0:
            return False
    return dfa.uses[state, -1] > 0


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(contest, "_FIRST_ALLOWANCE", 3_000_000)
    monkeypatch.setattr(regular, "_PATIENCE", dict.fromkeys(regular._PATIENCE, 0))


@pytest.mark.parametrize("seed", range(3))
def test_forward_backward_sums_over_all_paths(seed):
    rng = np.random.default_rng(seed)
    model = Automaton(rng.random((2, 3, 3), np.float32) + 0.1, rng.random(3, np.float32) + 0.1).normalised()
    texts, counts = [(), (1,), (0, 1, 1), (1, 0, 0, 1)], np.array([2, 1, 3, 1], np.float32)
    moves, stops, totals = np.zeros((2, 3, 3)), np.zeros(3), []
    for text, count in zip(texts, counts):
        paths = [(0, *rest) for rest in product(range(3), repeat=len(text))]
        odds = [np.prod([model.moves[m] for m in zip(text, p, p[1:])]) * model.stops[p[-1]] for p in paths]
        totals.append(sum(odds))
        for path, odd in zip(paths, odds):
            stops[path[-1]] += count * odd / sum(odds)
            for move in zip(text, path, path[1:]):
                moves[move] += count * odd / sum(odds)
    batch = Batch(np.array([s for text in texts for s in text], np.int32), offsets(map(len, texts)))
    uses, logs = forward_backward(model, batch, np.arange(4), counts, True)
    assert np.exp(logs) == pytest.approx(totals, rel=1e-4)
    assert uses.moves == pytest.approx(moves, rel=1e-4)
    assert uses.stops == pytest.approx(stops, rel=1e-4)
    assert np.exp(model.log_totals(0)) == pytest.approx(totals[:1])


def test_minimising_joins_equivalent_states():
    cycle = Dfa(np.array([[1], [2], [3], [0]], np.int32), np.array([[4.0, 1], [4, 0], [3, 1], [3, 0]]))
    table, uses = minimised(cycle)
    assert table.tolist() == [[1], [0]]
    assert uses.tolist() == [[7, 2], [7, 0]]


@pytest.mark.parametrize("seed", range(4))
def test_state_merging_recovers_a_random_automaton(seed):
    rng = random.Random(seed)
    table, texts = [{char: rng.randrange(10) for char in "ab"} for _ in range(10)], strings(10)

    def valid(text):
        state = 0
        for char in text:
            state = table[state][char]
        return state % 2 == 0

    given = rng.sample(texts, 700)
    corpus = Corpus(filter(valid, given), [text for text in given if not valid(text)])
    found = list(Sample(corpus).consistent(np.random.default_rng(0)))
    assert all(accepts(dfa, corpus, text) == valid(text) for dfa in found for text in given)
    best = min(found, key=lambda dfa: dfa.nats)
    assert sum(accepts(best, corpus, text) != valid(text) for text in texts) < len(texts) / 100


def test_among_automata_of_one_size_the_one_found_most_often_is_kept():
    usual = Dfa(np.array([[1, 2], [0, 2], [1, 0]]), np.array([[5, 6, 1], [2, 3, 0], [4, 7, 0]]))
    renumbered = Dfa(np.array([[2, 1], [2, 0], [0, 1]]), usual.uses[[0, 2, 1]])
    rare = Dfa(np.array([[1, 2], [0, 2], [1, 1]]), np.array([[5, 4, 1], [4, 3, 0], [4, 7, 0]]))
    smaller = Dfa(np.array([[0, 0]]), np.array([[9, 9, 1]]))
    kept = most_often_found([rare, usual, smaller, renumbered])
    assert list(map(id, kept)) == [id(usual), id(smaller)]


def test_a_small_labelled_sample_gives_its_regular_language(impatient):
    def valid(text):
        return text.count("a") % 2 == text.count("b") % 3 == 0

    given = random.Random(0).sample(strings(8), 200)
    negatives = [text for text in given if not valid(text)]
    grammar = gramloom.learn(filter(valid, given), negatives, max_steps=5_000).grammar
    assert gramloom.Parser(grammar).accepts_all(strings(11)) == list(map(valid, strings(11)))


def test_a_search_that_only_memorises_gives_way_to_the_automaton(impatient):
    given = random.Random(0).sample(strings(12), 800)
    corpus = Corpus(
        *([text for text in given if (text.count("a") % 3 == 0) == side] for side in (True, False))
    )
    judge = Judge(Threads(1), Budget())
    automaton = regular.Regular(corpus, judge, Run(judge.budget))
    automaton.merge_states()
    listing = judge.score(spelled_out({}, corpus.positives[:40]), corpus.whole_evidence())
    assert automaton.outlasts(listing, 1.0)


def test_a_small_ambiguous_grammar_is_kept_where_an_automaton_only_counts_so_far():
    rng, halves = random.Random(0), [n for n in range(1, 9) for _ in range(60)]
    valid = ["".join(rng.sample("ab" * n, 2 * n)) for n in halves]
    drawn = ("".join(rng.choices("ab", [rng.random(), rng.random()], k=2 * n)) for n in halves * 2)
    corpus = Corpus(valid, [text for text in drawn if text.count("a") != text.count("b")])
    judge = Judge(Threads(1), Budget())
    automaton = regular.Regular(corpus, judge, Run(judge.budget))
    automaton.merge_states()
    names = {ord(char): corpus.spell(char) for char in "ab"} | {ord("S"): START}
    rules = {rule.translate(names): 1.0 for rule in ["SSS", "SaSb", "SbSa", "Sab", "Sba"]}
    assert automaton.preferred_to(None, True)
    assert automaton.preferred_to(judge.score(rules, corpus.whole_evidence()), True) is None


def test_a_distribution_keeps_states_that_differ_only_in_weights(impatient):
    target = gramloom.read_grammar('S ::= "a" T @1 | "b" S @7 | "" @2\nT ::= "a" S @7 | "b" T @1 | "" @2')
    given = gramloom.sample(target, 4_000, weighted=True)
    grammar = gramloom.learn(given, max_steps=3_000).grammar
    learned, true = (
        np.exp(InsideOutside(each, strings(6)).log_probabilities()) for each in (grammar, target)
    )
    assert np.abs(learned - true).sum() < 0.05


def test_splitting_predicts_a_mixture_better_than_merging():
    rules = 'S ::= A | B\nA ::= "a" A @6 | "b" A @3 | "" @1\nB ::= "a" B @3 | "b" B @6 | "" @1'
    given = gramloom.sample(gramloom.read_grammar(rules), 3_000, weighted=True)
    corpus = Corpus(given, counts={text: given.count(text) for text in set(given)})
    sample = Sample(corpus)
    merged, everything = sample.statistical(1).weighted, np.arange(len(corpus.counts))
    trainer = Trainer(sample.strings, corpus.counts, np.random.default_rng(0), lambda: None)
    split = next(trainer.improvements(merged, merged, 0.0))
    before, after = (
        np.maximum(
            forward_backward(m.normalised(), sample.strings, everything, np.ones(1, "f4"), False).logs, -99
        )
        @ corpus.counts
        for m in (merged, split)
    )
    assert after > before + 0.1 * len(given)
    backed_off = sample.with_back_off(split)
    assert len({rule[0] for rule in backed_off}) > len(split.stops)


def test_nesting_is_kept_where_an_automaton_would_predict_better():
    rng = random.Random(0)

    def term(depth):
        if not depth or rng.random() < 0.3:
            return rng.choice("xy")
        return f"({term(depth - 1)}{rng.choice('+*')}{term(depth - 1)})"

    grammar = gramloom.learn([term(rng.randrange(5)) for _ in range(1_200)], max_steps=3_000).grammar
    assert gramloom.Parser(grammar).accepts_all(["(" * 9 + "x" + "+y)" * 9, "((x+y)"]) == [True, False]


def test_a_distribution_keeps_a_language_that_neighbours_do_not_decide(impatient):
    rng = random.Random(0)
    drawn = ("".join(rng.choices("ab", k=rng.randrange(12))) for _ in range(3_000))
    grammar = gramloom.learn([text for text in drawn if text.count("a") % 2], max_steps=3_000).grammar
    texts = [*strings(7), "ab" * 20, "ab" * 21]
    assert gramloom.Parser(grammar).accepts_all(texts) == [text.count("a") % 2 == 1 for text in texts]


def test_a_sample_too_large_for_one_tree_is_merged_from_a_part(monkeypatch):
    monkeypatch.setattr("gramloom.induction.automata.sample._TREE_CELLS", 3_000)
    corpus = Corpus(strings(8))
    assert 0 < Sample(corpus).statistical().uses[:, -1].sum() < len(corpus.positives)

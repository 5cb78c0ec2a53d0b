import math
import random
from collections import Counter

import numpy as np
import pytest
from reference.grammars import all_strings
from reference.induction import as_grammar, language

from gramloom import Parser, read_grammar, sample
from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl import procedure
from gramloom.induction.mdl.attempt import Grown, Setting
from gramloom.induction.mdl.growth import Pace
from gramloom.induction.mdl.judge import Judge
from gramloom.induction.mdl.local_search import LocalSearch
from gramloom.induction.mdl.negatives import Negatives
from gramloom.induction.mdl.procedure import search
from gramloom.induction.mdl.regular import Regular
from gramloom.induction.rules import START
from gramloom.induction.run import Run
from gramloom.runtime.budget import Budget
from gramloom.runtime.parallel.threads import Threads


def found(corpus, max_steps=None, noise=0, **options):
    return search(corpus, Run(Budget(max_steps=max_steps), noise=noise), **options)


def test_a_start_that_accepts_a_negative_is_repaired():
    corpus = Corpus(["a" * n + "b" * n for n in range(1, 9)], ["aab", "abb"])
    start = {START + corpus.spell("a") + START: 1.0, START + START + corpus.spell("b"): 1.0, START: 1.0}
    assert language(found(corpus, start=start), corpus, all_strings(6)[1:]) == ["ab", "aabb", "aaabbb"]


def test_a_dense_language_is_identified():
    def valid(text):
        return text.count("a") > text.count("b")

    texts = random.Random(0).sample(all_strings(9), 300) + all_strings(3)
    corpus = Corpus(filter(valid, texts), [text for text in texts if not valid(text)])
    assert language(found(corpus), corpus, all_strings(11)) == list(filter(valid, all_strings(11)))


def test_noise_is_left_out_and_the_rest_is_learned():
    target = read_grammar('S ::= "(" S "," S ")" | "x" | "[" S "]"')
    clean, corrupt = sample(target, 200, length=(1, 30)), ["(x,x", "[[x]]]", "((x,x),[xx])"]
    corpus = Corpus(clean + corrupt, ["[[[[(x,x)]]]]", "(x)"])
    parser = Parser(as_grammar(found(corpus, noise=0.03, effort=math.inf), corpus))
    assert all(parser.accepts_all(sample(target, 200, 1, length=(1, 50))))
    assert not any(parser.accepts_all([*corrupt, "(x)"]))


def test_a_large_vocabulary_is_learned_through_its_classes_even_when_cut_short():
    rng = random.Random(0)

    def sentence():
        depth = rng.randrange(5)
        return [(kind, rng.randrange(50)) for kind in "N" * depth + "V" * depth + "E"]

    corpus = Corpus(sentence() for _ in range(1500))
    names = Corpus([[chr(0x100 + number) for number in range(corpus.terminals)]])

    def accepted(rules, sentences):
        texts = ["".join(map(names.token, corpus.spell(words))) for words in sentences]
        return Parser(as_grammar(rules, names)).accepts_all(texts)

    unseen = [sentence() for _ in range(50)]
    assert accepted(found(corpus, effort=math.inf), [*unseen, [("N", 0), ("E", 0)]]) == [True] * 50 + [False]
    assert all(accepted(found(corpus, max_steps=30), [map(corpus.token, text) for text in corpus.positives]))


def test_no_automaton_competes_over_classes_of_words(monkeypatch):
    rng, alphabets = random.Random(0), []

    def noted(corpus, *others):
        alphabets.append(corpus.terminals)
        return Regular(corpus, *others)

    monkeypatch.setattr(procedure, "Regular", noted)
    shapes = ["N" * depth + "V" * depth + "E" for depth in range(5)]
    words = Corpus([(kind, rng.randrange(50)) for kind in rng.choice(shapes)] for _ in range(1500))
    assert len(found(words, max_steps=300)) < 200 and not alphabets  # a rule for each word, and a few more
    found(Corpus(shapes), max_steps=300)
    assert alphabets == [3]


def test_a_sample_that_repeats_a_few_lengths_gets_no_needless_recursion():
    target = read_grammar(
        'S ::= P V P @3 | P "i"\nP ::= D N\nD ::= "a" @5 | "t"\nN ::= "c" @8 | "d" @2 | "e"\nV ::= "s" @9 | "b"'
    )
    given = sample(target, 900, weighted=True)
    corpus = Corpus(given, counts=Counter(given))
    learned = as_grammar(found(corpus, max_steps=6_000), corpus)
    assert all(Parser(target).accepts_all(sample(learned, 200, weighted=True)))
    assert all(Parser(learned).accepts_all(sample(target, 200, 1, weighted=True)))


def test_an_ambiguous_rule_with_no_terminal_is_learned_again():
    corpus = Corpus(["x" * n + "y" for n in range(100)] + ["a" * n + "b" * n for n in range(1, 5)])
    judge, everything = Judge(Threads(1), Budget()), np.ones(len(corpus.positives), bool)
    setting = Setting(corpus, judge, Negatives([], judge), np.random.default_rng(0), lambda _: None)
    names = {ord(char): corpus.spell(char) for char in "abxy"} | {ord("S"): START, ord("X"): 1, ord("A"): 2}
    rules = {rule.translate(names): 1.0 for rule in ["SX", "SA", "XxX", "Xy", "AAA", "Aa", "Ab"]}
    attempt = LocalSearch(setting, {}, Pace(40, 0.0))
    attempt._heed(setting.negatives)
    steps = attempt._relearned(Grown(judge.score(rules, corpus.whole_evidence()), everything, ~everything))
    with pytest.raises(StopIteration) as end:
        while True:
            next(steps)
    assert language(end.value.value.hypothesis.rules, corpus, all_strings(6)[1:]) == ["ab", "aabb", "aaabbb"]

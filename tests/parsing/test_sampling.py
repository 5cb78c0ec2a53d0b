import math
from collections import Counter

import numpy as np
import pytest
from reference.grammars import all_strings, inside, random_grammar

from gramloom import GramloomError, Parser, analyse, read_grammar, sample, shortest
from gramloom.grammar.analysis import checked
from gramloom.grammar.flat import Encoding
from gramloom.parsing.lengths import build_series, expected_uses, length_totals

DOUBLING = "".join(f"a{n} ::= a{n + 1} a{n + 1}\n" for n in range(120)) + 'a120 ::= "x"'


@pytest.mark.parametrize("seed", range(60))
def test_length_totals_and_their_slopes_match_the_reference(seed):
    plain = checked(random_grammar(seed))
    series, weights = build_series(Encoding(plain).flat), 0.9 * np.array(plain.probabilities)
    totals = length_totals(series, weights, 6)
    for length in range(4):
        texts = [text for text in all_strings(3) if len(text) == length]
        assert totals[0, length] == pytest.approx(
            sum(inside(plain, text, weights) for text in texts), rel=1e-6
        )
    strings = (totals[0] > 0) * np.arange(1.0, 8.0)
    for rule, uses in enumerate(expected_uses(series, weights, totals, strings)):
        nudged = weights.copy()
        nudged[rule] *= 1 + 1e-6
        ratios = length_totals(series, nudged, 6)[0, strings > 0] / totals[0, strings > 0]
        assert uses == pytest.approx(strings[strings > 0] @ np.log(ratios) / 1e-6, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("seed", range(80))
def test_samples_and_listings_are_the_language(seed):
    grammar = random_grammar(seed, ebnf=seed % 2 == 0)
    parser = Parser(grammar)
    sentences = [text for text in all_strings(6) if parser.accepts(text)]
    assert shortest(grammar, 1000, max_length=6) == sentences
    assert shortest(grammar, 5)[: len(sentences)] == sentences[:5]
    assert all(parser.accepts_all(text for text in sample(grammar, 20, seed) if len(text) < 40))
    if sentences:
        assert set(sample(grammar, 50, seed, length=(0, 6))) <= set(sentences)
    if analyse(grammar).longest <= 6:
        assert len(shortest(grammar, 1000)[-1]) == analyse(grammar).longest


def test_sampling_follows_the_weights():
    counts = Counter(sample(read_grammar('S ::= "a" @3 | "b" [xy]'), 8000))
    assert [counts[text] / 8000 for text in ("a", "bx", "by")] == pytest.approx(
        [0.75, 0.125, 0.125], abs=0.02
    )


def test_sampling_by_length_is_uniform_over_derivations():
    counts = Counter(sample(read_grammar('S ::= "(" S ")" S @9 | ""'), 14_000, length=8))
    assert len(counts) == 14
    assert all(abs(count - 1000) < 4 * math.sqrt(1000) for count in counts.values())


def test_long_lengths_do_not_overflow():
    grammar = read_grammar('S ::= "" | ("a" | "b" | "c" | "d" | "e" | "f" | "g" | "h") S')
    assert [len(text) for text in sample(grammar, 2, length=5000)] == [5000, 5000]


def test_a_seed_fixes_each_sentence():
    grammar = read_grammar("S ::= [a-z]+")
    assert sample(grammar, 50, seed=1)[:20] == sample(grammar, 20, seed=1) != sample(grammar, 20, seed=2)


def test_bounded_repetition_reaches_every_count():
    sentences = sample(read_grammar('S ::= "x" (" and x"){4,9}'), 300)
    assert {sentence.count("x") for sentence in sentences} == set(range(5, 11))


@pytest.mark.parametrize("text", ['S ::= S S | "a" | ""', 'A ::= A | "a"', 'S ::= S S S @1e9 | "a"'])
def test_sampling_ends_whatever_the_grammar(text):
    grammar = read_grammar(text)
    assert set("".join(sample(grammar, 20) + sample(grammar, 20, length=1) + shortest(grammar, 3))) == {"a"}


def test_enumeration_is_shortest_first():
    assert shortest(read_grammar('S ::= "a" S | ""'), 4) == ["", "a", "aa", "aaa"]


def test_a_huge_shortest_sentence_is_stated_and_refused():
    grammar = read_grammar(DOUBLING)
    assert analyse(grammar).shortest == 2**120
    for attempt in (sample, shortest):
        with pytest.raises(GramloomError, match=f"{2**120:,}"):
            attempt(grammar, 1)


def test_an_impossible_length_is_explained():
    with pytest.raises(GramloomError, match="no sentence has from 3 to 3 tokens"):
        sample(read_grammar('S ::= "ab"+'), 1, length=3)


BLOCKS = read_grammar(
    """
    module ::= function*
    function ::= "fn " name "{" statement* "}"
    statement ::= value ";" | "loop " value statement | "try" statement "else" statement | "<" statement{3} ">"
    value ::= value "-" value | value "&" value | "[" value "]" | name "(" value "," value ")" | name
    name ::= [x-z]
    """
)


def test_a_grammar_without_weights_gives_varied_sentences():
    texts = sample(BLOCKS, 500)
    assert all(Parser(BLOCKS).accepts_all(texts))
    assert texts.count("") < 50 and len(set(texts)) > 350 and max(map(len, texts)) > 60
    assert all(sum(word in text for text in texts) >= 5 for word in ("loop", "try", "<", "&", "("))
    assert sample(BLOCKS, 500, weighted=True).count("") > 250


def test_weights_that_leave_the_size_open_give_varied_sentences():
    grammar = read_grammar('item ::= "a" @0.9 | "b" @0.01 | "[" item* "]" @0.09')
    texts, plain = sample(grammar, 1000), sample(grammar, 1000, weighted=True)
    assert texts.count("a") < 400 < 850 < plain.count("a")
    assert "".join(texts).count("a") > 20 * "".join(texts).count("b")


def test_weights_that_say_everything_are_followed():
    assert 870 < sample(read_grammar('item ::= "a" @0.9 | "[" item item "]" @0.1'), 1000).count("a") < 930


def test_a_rule_that_chance_would_miss_is_reached():
    rules = [f'r{n} ::= "a"+ | "b" | "c" | "d" r{n + 1}' for n in range(30)]
    assert any("deep" in text for text in sample(read_grammar("\n".join([*rules, 'r30 ::= "deep"'])), 500))


def test_weights_and_finite_languages_are_followed_exactly():
    assert 0.87 < sample(read_grammar('S ::= "" @9 | "a" S'), 2000).count("") / 2000 < 0.93
    assert 0.29 < sample(read_grammar('S ::= "a" | "b" | "ccc"'), 2000).count("ccc") / 2000 < 0.38


def test_wide_classes_give_ordinary_characters():
    text = "".join(sample(read_grammar('S ::= [^"]{20}'), 200))
    assert (
        sum(map(str.islower, text)) > 0.6 * len(text) and 0.97 < sum(map(str.isascii, text)) / len(text) < 1
    )

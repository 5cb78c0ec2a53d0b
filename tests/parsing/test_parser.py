import json
import math
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
from reference.grammars import accepts, all_strings, inside, random_grammar

from gramloom import ParseError, Parser, Tree, read_grammar
from gramloom.errors import LimitError


def parser_for(text):
    return Parser(read_grammar(text))


@pytest.mark.parametrize("seed", range(150))
def test_verdicts_and_best_trees_match_the_reference(seed):
    parser = Parser(random_grammar(seed, ebnf=seed % 3 == 0))
    plain, texts = parser.plain, all_strings(4)
    for text, verdict in zip(texts, parser.accepts_all(texts)):
        best = inside(plain, text, plain.probabilities, max)
        assert verdict == (best > 0) == parser.accepts(text)
        if verdict:
            assert math.prod(plain.probabilities[rule] for rule in parser.derivation(text)) == pytest.approx(
                best
            )
            assert parser.parse(text).text == text


@pytest.mark.parametrize("seed", range(100))
def test_counts_and_probabilities_match_the_reference(seed):
    parser = Parser(random_grammar(seed))
    plain = parser.plain
    for text in all_strings(3):
        assert parser.count(text) == inside(plain, text, [1] * len(plain.rules), rounds=12)
        total = inside(plain, text, plain.probabilities)
        assert math.exp(parser.log_probability(text)) == pytest.approx(
            total, rel=2e-2 if total > 0.9 else 1e-6
        )


@pytest.mark.parametrize("seed", range(60))
def test_expected_uses_are_the_slope_of_the_inside_probability(seed):
    parser = Parser(random_grammar(seed))
    plain = parser.plain
    for text in [text for text in all_strings(3) if 0 < math.exp(parser.log_probability(text)) < 0.9][-2:]:
        base = inside(plain, text, plain.probabilities)
        for rule, uses in enumerate(parser.expected_uses(text)):
            nudged = np.array(plain.probabilities)
            nudged[rule] *= 1 + 1e-6
            assert uses == pytest.approx(math.log(inside(plain, text, nudged) / base) / 1e-6, abs=1e-3)


@pytest.mark.parametrize("seed", range(60))
def test_a_rejection_names_the_first_impossible_token(seed):
    parser = Parser(random_grammar(seed))
    sentences = [text for text in all_strings(5) if parser.accepts(text)]
    for text in set(all_strings(3)) - set(sentences):
        with pytest.raises(ParseError) as caught:
            parser.parse(text)
        at, expected = caught.value.position, caught.value.expected
        assert ("the end" in expected) == accepts(parser.plain, text[:at])
        assert f'"{text[at : at + 1]}"' not in expected
        assert {f'"{s[at]}"' for s in sentences if s.startswith(text[:at]) and len(s) > at} <= set(expected)


def test_a_rejection_says_where_and_what():
    with pytest.raises(ParseError) as caught:
        parser_for(r'lines ::= ("(" [0-9]+ ")\n")+').parse("(1)\n(2x)\n")
    assert str(caught.value) == 'unexpected "x" at line 2, column 3; expected ")", [0-9]\n  (2x)\n    ^'


def test_large_counts_are_exact():
    assert parser_for('S ::= S S | "a"').count("a" * 61) == math.comb(120, 60) // 61


@pytest.mark.parametrize("text", ['S ::= S S | "a" | ""', 'A ::= A | "a"'])
def test_cycles_end_and_count_as_infinite(text):
    parser = parser_for(text)
    assert parser.count("a") == math.inf
    assert parser.parse("a").text == "a"
    assert -math.inf < parser.log_probability("a") <= 1e-9
    assert np.isfinite(parser.expected_uses("a")).all()


def test_ten_thousand_nested_brackets():
    parser, text = parser_for('S ::= "(" S ")" | ""'), "(" * 10_000 + ")" * 10_000
    tree = parser.parse(text)
    assert max(tree.depths) == 10_000
    assert str(tree).count("(S") == 10_001
    assert len(tree.outline().splitlines()) == len(tree)
    assert tree == parser.parse(text) == Tree.from_json(json.loads(json.dumps(tree.to_json())))
    assert hash(pickle.loads(pickle.dumps(tree))) == hash(tree)


@pytest.mark.parametrize(
    "text",
    [
        'S ::= S "a" | "a"',
        'S ::= "a" S | "a"',
        'S ::= "a" S | ""',
        'S ::= "a"+',
        'S ::= L "a" "a"\nL ::= "a" L | ""',  # look-ahead alone would not keep this one linear
        'S ::= L "a"?\nL ::= "a" M | "a"\nM ::= L',
        'S ::= L "a"\nL ::= "a" L?',
    ],
)
def test_lists_take_linear_work(text):
    parser = parser_for(text)
    assert parser.work("a" * 100_000) < 20 * 100_000
    assert parser.parse("a" * 100_000).text == "a" * 100_000


def test_terminals_are_not_matched_greedily():
    assert Parser(read_grammar('s ::= "a"+ "ab"')).accepts("aab")


def test_an_ambiguous_text_gets_the_same_tree_each_time():
    grammar = read_grammar('E ::= E "+" E | "n"')
    parser = Parser(grammar)
    first = parser.parse("n+n+n+n")
    parser.parse("n+n")
    assert parser.parse("n+n+n+n") == first == Parser(grammar).parse("n+n+n+n")


def test_trees_hide_helpers_and_keep_literals_whole():
    tree = parser_for('call ::= name "()" ";"?\nname ::= [a-z]+').parse("go();")
    assert str(tree) == '(call (name "g" "o") "()" ";")'
    assert [tree.labels[child] for child in tree.children()] == ["name", "()", ";"]
    assert tree.subtree(1).text == "go"


def test_words_are_whole_tokens():
    parser = Parser(replace(read_grammar('S ::= "the cat" ("runs" | [0-9])'), tokens="words"))
    texts = [
        "the cat runs",
        " the  cat 7",
        ["the", "cat", "runs"],
        "thecat runs",
        "the cat 77",
        "the dog runs",
    ]
    assert parser.accepts_all(texts) == [True, True, True, False, False, False]


def test_tokens_that_share_a_look_ahead_bit_stay_apart():
    parser = parser_for('S ::= "a" | [b-c] "!"')
    assert parser.accepts_all([chr(ord("a") + 254), chr(ord("b") + 254) + "!", "c!"]) == [False, False, True]


def test_a_tree_too_large_to_build_is_refused():
    layers = "".join(f"a{n} ::= a{n + 1} a{n + 1}\n" for n in range(120))
    parser = parser_for(layers + 'a120 ::= ""')
    assert parser.accepts("")
    with pytest.raises(LimitError, match="nodes"):
        parser.parse("")


@pytest.mark.parametrize("seed", range(20))
def test_words_are_split_as_python_splits_them(seed, monkeypatch):
    monkeypatch.setattr("gramloom.parsing.parser._SLICE_CHARS", 50)
    rng = random.Random(seed)
    words = {"".join(rng.choices("ab\U0001f600", k=rng.randint(1, 3))) for _ in range(seed + 1)}
    parser = parser_for("%tokens words\nS ::= W W?\nW ::= " + " | ".join(f'"{word}"' for word in words))
    texts = ["".join(rng.choices("aabb\U0001f600 \t\x1c\u3000", k=rng.randrange(7))) for _ in range(300)]
    expected = [0 < len(text.split()) < 3 and words.issuperset(text.split()) for text in texts]
    assert parser.accepts_all(texts, jobs=2) == expected == list(map(parser.accepts, texts))
    assert parser.accepts_all(iter(text.split()) for text in texts) == expected


@pytest.mark.parametrize("seed", range(40))
def test_a_sentence_needs_a_rule_if_it_has_no_derivation_without_it(seed):
    parser = Parser(random_grammar(seed))
    rules, texts = range(len(parser.plain.rules)), list(filter(parser.accepts, all_strings(3)))
    for rule in rules:
        others = [float(number != rule) for number in rules]
        assert parser.needs(rule, texts) == [not inside(parser.plain, text, others, max) for text in texts]

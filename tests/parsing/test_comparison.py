import json
import math

import pytest
from reference.grammars import all_strings, random_grammar

from gramloom import Parser, compare, read_grammar


def compared(first, second, **options):
    return compare(read_grammar(first), read_grammar(second), **options)


@pytest.mark.parametrize("seed", range(30))
def test_the_shortest_differences_are_found(seed):
    grammars, texts = [random_grammar(2 * seed + side, ebnf=True) for side in (0, 1)], all_strings(5)
    first, second = ({t for t, valid in zip(texts, Parser(g).accepts_all(texts)) if valid} for g in grammars)
    result = compare(*grammars, samples=20, length=(0, 5))
    assert result.exhaustive >= 5
    for found, expected in [(result.only_first, first - second), (result.only_second, second - first)]:
        assert {text for text in found if len(text) <= 5} <= expected
        assert not expected or len(found[0]) == min(map(len, expected))


def test_no_difference_is_not_equality():
    result = compared('S ::= "a"*', 'S ::= "a"{0,50} | "a"{52,}')
    assert (result.differ, result.equal, result.exhaustive) == (False, False, 40)
    assert compared('S ::= "a"*', 'S ::= "a"{0,50} | "a"{52,}', length=(0, 60)).only_first == ("a" * 51,)


def test_finite_languages_are_proven_equal():
    result = compared("S ::= [a-z] [^a]", "S ::= ([a-m] | [n-z]) ([^ab] | 'b')")
    assert (result.equal, result.exhaustive) == (True, math.inf)


def test_one_character_in_a_huge_class_is_found():
    assert compared("S ::= [^x]*", "S ::= [^x語]*").only_first[0] == "語"


def test_a_rare_long_rule_is_found():
    result = compared('S ::= [ab]* | "a"{70} "c" @1e-9', "S ::= [ab]*")
    assert (result.only_first, result.precision) == (("a" * 70 + "c",), 1)


def test_languages_of_long_sentences():
    result = compared('S ::= "a"{20000}', 'S ::= "a"')
    assert (result.only_first, result.only_second, result.precision) == (("a" * 20_000,), ("a",), None)


def test_precision_and_recall():
    result = compared('S ::= "a" | "b"', 'S ::= "a" | "c" | "d" | "e"')
    assert (result.precision, result.recall) == pytest.approx((0.5, 0.25), abs=0.05)
    assert compared('S ::= "a"', 'S ::= "aa"', length=(2, 2)).precision is None


def test_words_against_characters():
    assert compared('%tokens words\nS ::= "a b"', 'S ::= "ab"').equal
    assert not compared('%tokens words\nS ::= "go on"', 'S ::= "go on"').differ


def test_command(command, tmp_path):
    (tmp_path / "a.gram").write_text('S ::= "ab" | "a" S "b"')
    (tmp_path / "b.bnf").write_text("<s> ::= ab | a<s>b\n")
    (tmp_path / "c.gram").write_text('S ::= "a"+ "b"+')
    status, out, _ = command("compare", "a.gram", "b.bnf", "--dialect", "ponyge2")
    assert (status, "every string of up to 42 tokens" in out) == (0, True)
    status, out, _ = command("compare", "a.gram", "c.gram", "--json", "--examples", 2)
    assert (status, json.loads(out)["only_second"]) == (1, ["aab", "abb"])

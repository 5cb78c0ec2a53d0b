import random
from functools import cache
from itertools import combinations, product

import pytest
from reference.grammars import all_strings

import gramloom
from gramloom import Parser, omphalos, read_grammar
from gramloom.errors import LimitError
from gramloom.omphalos.cnf_rule_sets import RuleSets

TEXTS = all_strings(5)[1:]


@cache
def every_language(size, nonterminals=3):
    """The strings of `TEXTS` that each subset of `size` rules derives, with no subset skipped."""
    heads = range(nonterminals)
    languages = set()
    for rules in combinations([*product(heads, "ab"), *product(heads, heads, heads)], size):
        if {rule[1] for rule in rules} >= {"a", "b"}:
            derived = {rule for rule in rules if len(rule) == 2}
            binary = [rule for rule in rules if len(rule) == 3]
            for text, (head, left, right) in product(TEXTS, binary):
                if any(
                    (left, text[:n]) in derived and (right, text[n:]) in derived for n in range(len(text))
                ):
                    derived.add((head, text))
            languages.add(frozenset(text for head, text in derived if head == 0))
    return languages


@pytest.mark.parametrize("size", [2, 3, 4])
def test_rule_sets_are_counted_and_miss_no_language(size):
    rule_sets, found = RuleSets(size, 2, 3), set()
    assert rule_sets.count() == sum(len(family.lexicons) for family in rule_sets)
    for family in (family for smaller in range(2, size + 1) for family in RuleSets(smaller, 2, 3)):
        masks = {text: family.derive(tuple(map("ab".index, text)))[0] for text in TEXTS}
        found |= {frozenset(t for t in TEXTS if masks[t] >> bit & 1) for bit in range(len(family.lexicons))}
    naive = set().union(*(every_language(smaller) for smaller in range(2, size + 1)))
    assert {each for each in naive if set("".join(each)) == {"a", "b"}} <= found <= naive


def test_the_grammar_fits_and_is_smallest():
    languages = [sorted(each) for each in every_language(4) if set("".join(each)) == {"a", "b"}]
    for language in random.Random(0).sample(sorted(languages), 15):
        grammar = omphalos.brute_force(language, [text for text in TEXTS if text not in language]).grammar
        assert Parser(grammar).accepts_all(TEXTS) == [text in language for text in TEXTS]
        assert len(grammar.rules) <= min(n for n in (2, 3, 4) if frozenset(language) in every_language(n))


@pytest.mark.parametrize("name", ["anbn", "brackets", "abn", "a2n"])
def test_the_second_set_leaves_the_target(name):
    target = omphalos.textbook(name)
    result = omphalos.second_set(target, 8)
    assert Parser(target).accepts_all(result.second.texts) == result.second.labels
    again = omphalos.brute_force([*result.characteristic, *result.second.positives], result.second.negatives)
    for grammar in (result.grammar, again.grammar):
        assert not gramloom.compare(grammar, target, length=(0, 8), samples=0).differ


def test_the_empty_string_is_kept():
    found = omphalos.second_set(read_grammar('S ::= "" | "ab" S')).grammar
    assert gramloom.shortest(found, 3) == ["", "ab", "abab"]
    assert Parser(omphalos.brute_force(["", "aa"], ["a"]).grammar).accepts("")


def test_larger_cases_are_refused_with_their_cost():
    with pytest.raises(LimitError, match=r"rule sets, past the budget of 1,000\. In all, .* 2\^2,223"):
        omphalos.second_set(omphalos.textbook("palindromes"), budget=1_000)
    with pytest.raises(LimitError, match="too large for brute force"):
        omphalos.brute_force(["abcdefghijklmnopqrstuvwxyz"], ["zyx"])


def test_command(command):
    assert command("omphalos", "brute-force", "anbn", "-o", "sets.txt")[0] == 0
    assert command("omphalos", "brute-force", "sets.txt", "-o", "g.gram")[0] == 0
    assert not gramloom.compare(gramloom.load_grammar("g.gram"), omphalos.textbook("anbn")).differ
    assert command("omphalos", "brute-force", "sets.txt", "-o", "sets.txt")[0] == 2

import math
import random

import pytest

from gramloom import GramloomError, Grammar, analyse, read_grammar
from gramloom.grammar.analysis import components, reachable
from gramloom.grammar.model import CharClass, Literal, Repeat, Rule


def test_a_symbol_that_derives_nothing_is_an_error_with_its_line():
    with pytest.raises(GramloomError, match=r"g\.gram, line 3: <s> derives no string"):
        read_grammar('top ::= "x" s\n\n<s> ::= "a"<s>', source="g.gram")


def test_an_undefined_symbol_is_an_error_with_its_line():
    with pytest.raises(GramloomError, match=r"line 2: <itme> is not defined; did you mean <item>"):
        read_grammar('list ::= item\n | list ("," itme)+\nitem ::= "x"')


def test_an_unreachable_symbol_is_a_warning_with_its_line(caplog):
    assert analyse(read_grammar('S ::= "a"\nspare ::= "b"')).unreachable == ("spare",)
    assert "line 2: <spare> cannot be reached" in caplog.text


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        ('S ::= "ab" "c"?', 2, 3),
        ('S ::= S | "a"', 1, 1),
        ('S ::= S S | ""', 0, 0),
        ('S ::= S S | "a"', 1, math.inf),
        ("S ::= [a-z]{2,40}", 2, 40),
    ],
)
def test_lengths(text, least, most):
    found = analyse(read_grammar(text))
    assert (found.shortest, found.longest) == (least, most)


def test_recursive_and_nullable_symbols():
    found = analyse(read_grammar('S ::= A B\nA ::= "(" S ")" | ""\nB ::= "b"+'))
    assert (found.recursive, found.nullable) == (("S", "A"), ("A",))


def test_a_long_chain_needs_no_recursion():
    layers = "".join(f'a{n} ::= "x" a{n + 1}\n' for n in range(3000))
    assert analyse(read_grammar(layers + 'a3000 ::= ""')).longest == 3000


@pytest.mark.parametrize("seed", range(30))
def test_components_are_mutual_reachability(seed):
    rng = random.Random(seed)
    edges = [set(rng.sample(range(8), rng.randint(0, 2))) for _ in range(8)]
    parts, reach = components(edges), [reachable(edges, node) for node in range(8)]
    assert all(
        (parts[a] == parts[b]) == (a in reach[b] and b in reach[a]) for a in range(8) for b in range(8)
    )


def test_character_classes_are_normalised():
    assert CharClass.of_chars("cabx").ranges == ((97, 99), (120, 120))
    assert CharClass.of_chars("a").complement().complement() == CharClass.of_chars("a")
    assert "\ud800" not in CharClass.of_chars("a").complement()


@pytest.mark.parametrize(
    "rule", [Rule("S", (), -1), Rule("S", (), math.nan), Rule("S", (Repeat(Literal("a"), 3, 2),))]
)
def test_impossible_rules_are_refused(rule):
    with pytest.raises(GramloomError):
        Grammar((rule,))

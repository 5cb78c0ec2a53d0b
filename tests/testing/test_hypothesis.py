from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, find, given, settings
from reference.formats import BRACES, CASES, DATA, TAGS

import gramloom
from gramloom import Parser, read_grammar

QUICK = settings(
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
EXPLOSIVE = read_grammar('e ::= "(" e e e ")" | "[" e e "]" | "<" e+ ">" | [^()<>\\[\\]]')


@pytest.mark.parametrize(
    "grammar", [*(case[0] for case in CASES.values()), EXPLOSIVE], ids=[*CASES, "explosive"]
)
def test_every_example_is_a_sentence(grammar):
    texts = []
    QUICK(given(gramloom.hypothesis.from_grammar(grammar))(lambda text: texts.append(text)))()
    assert len(set(texts)) > 20 and all(Parser(grammar).accepts_all(texts))
    if grammar is TAGS:
        assert all(
            ElementTree.fromstring(
                "".join(c if (c.isalpha() and c.isascii()) or c in "</>" else "x" for c in text)
            ).tag
            for text in texts
        )


@pytest.mark.parametrize(
    ("grammar", "condition", "smallest"),
    [
        (DATA, lambda text: ":null" in text, "{'':null}"),
        (DATA, lambda text: "[[" in text, "[[]]"),
        (BRACES, lambda text: "-" in text and "while" in text, "while a - a { }"),
    ],
)
def test_it_shrinks_to_the_smallest(grammar, condition, smallest):
    strategy = gramloom.hypothesis.from_grammar(grammar)
    assert find(strategy, condition, settings=settings(QUICK, max_examples=1000)) == smallest

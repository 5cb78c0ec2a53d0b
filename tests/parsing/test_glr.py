"""LR parsing gives the answers of Earley's parser, or none."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from reference.grammars import all_strings, random_grammar
from reference.lexed import BLOCKS, CALLS, SOFT, TAGS

from gramloom import ParseError, Parser, read_grammar, sample
from gramloom.parsing import glr, slr
from gramloom.parsing import parser as parsers

WRITTEN = [
    BLOCKS,
    CALLS,
    TAGS,
    's ::= "a" s | "b" t  t ::= "c"? s | ""',
    's ::= a "x"* "y" | b "x"* "z" | s s "!"  a ::= "q"  b ::= "q"',  # no look-ahead is enough
    's ::= "i" s @2 | "i" s "e" s | "x" | "i" "x" "e" "x" @3',
    's ::= ([一-鿿] | "中" "文" | [^a-z一-鿿] "é")+',
    '%tokens words\ns ::= "the" ("old" | "red")* ("cat" | "dog") ("and" s)?',
]


@pytest.fixture(autouse=True)
def _lr_at_once(monkeypatch):
    monkeypatch.setattr(parsers, "_CHARS_BEFORE_LR", 0)
    monkeypatch.setattr(parsers, "_SHORTEST_FOR_LR", 0)
    monkeypatch.setattr(glr, "_FIRST_ROOM", 8)


def earley_alone(grammar):
    return Parser(grammar, step_limit=10**9)


def results(parser, text):
    try:
        return parser.accepts(text), parser.derivation(text), list(parser.parse(text).nodes())
    except ParseError as error:
        return parser.accepts(text), str(error)


def by_lr(parser, text):
    return isinstance(parser._derive(text), glr.GlrParse)


@pytest.mark.parametrize("seed", range(80))
def test_random_grammars_give_the_same_results(seed):
    grammar = random_grammar(seed, ebnf=seed % 2 == 0)
    fast, plain = Parser(grammar), earley_alone(grammar)
    for text in [*all_strings(3), *sample(grammar, 5, length=(0, 30))]:
        assert results(fast, text) == results(plain, text)


@pytest.mark.parametrize("source", WRITTEN)
def test_written_grammars_give_the_same_results(source):
    grammar = read_grammar(source)
    fast, plain = Parser(grammar), earley_alone(grammar)
    texts = sample(grammar, 20, length=(0, 80))
    for text in texts + [text[:-2] + text[:1] for text in texts]:
        assert results(fast, text) == results(plain, text)
    assert any(by_lr(fast, text) for text in texts)
    assert not any(by_lr(plain, text) for text in texts)


def test_a_contextual_lexer_is_corrected_in_the_same_places(tmp_path):
    source = (
        'start: ("let" NAME NAME | NAME "let" | "=" NAME HEX)*\nNAME: /[a-z]+/\nHEX: /[a-f0-9]+/\n%ignore " "'
    )
    grammar = read_grammar(source, format="lark")
    fast, plain = Parser(grammar), earley_alone(grammar)
    good = "let x let = abc abc x let " * 200
    for text in [good, good + "let let", good + "= a g", good + "?"]:
        assert results(fast, text) == results(plain, text)
    assert by_lr(fast, good)


def test_the_more_probable_fork_wins_and_a_tie_is_left_to_earley():
    rules = 's ::= a | b @{}  a ::= "x"  b ::= "x"'
    weighted, tied = Parser(read_grammar(rules.format(2))), Parser(read_grammar(rules.format(1)))
    assert by_lr(weighted, "x")
    assert [label for label, _, _ in weighted.parse("x").nodes()] == ["s", "b", "x"]
    assert not by_lr(tied, "x")


def test_deep_nesting_needs_no_chart():
    parser = Parser(read_grammar('s ::= "(" s ")" | "x"'))
    assert parser.derivation("(" * 50_000 + "x" + ")" * 50_000) == [0] * 50_000 + [1]
    assert not parser._workspace.chart.state[parsers.earley.STEPS]


def test_what_lr_cannot_do_is_left_to_earley(monkeypatch):
    assert not by_lr(Parser(read_grammar(SOFT)), "a\n+ b;")
    assert not by_lr(Parser(read_grammar('s ::= "a" s "a" | ""')), "a" * 400)
    monkeypatch.setattr(slr, "MAX_CELLS", 100)
    assert not by_lr(Parser(read_grammar(BLOCKS)), "a = b\n")


def test_threads_share_a_growing_table():
    grammar = read_grammar(CALLS)
    texts, fast, plain = sample(grammar, 60, length=(0, 80)), Parser(grammar), earley_alone(grammar)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fast.derivation, texts)) == list(map(plain.derivation, texts))

from functools import cache

import pytest
from lark.indenter import PythonIndenter
from reference.exports import antlr_verdicts, lark_verdicts, llguidance_verdicts
from reference.lexed import BLOCKS, CALLS, SOFT, TAGS

import gramloom
from gramloom import Parser, load_grammar, near_misses, read_grammar, sample, save_grammar


@cache
def case(text):
    grammar = read_grammar(text)
    valid = sample(grammar, 40, length=(1, 25))
    if text == CALLS:
        valid[0] = "f(--<\n> 12e3 --<>,1)"
    return grammar, valid, near_misses(grammar, 40, length=(1, 25))


@pytest.mark.parametrize("text", [BLOCKS, CALLS, SOFT, TAGS])
@pytest.mark.parametrize("name", ["g.gbnf", "g.json", "g.pybnf"])
def test_without_a_lexer_every_sentence_is_still_valid(text, name, tmp_path):
    save_grammar(case(text)[0], tmp_path / name, ascii=True, max_space=2)
    texts = sample(load_grammar(tmp_path / name), 300)
    assert len(set(texts)) > 20
    assert [drawn for drawn in texts if not Parser(case(text)[0]).accepts(drawn)] == []


def test_gbnf_keeps_keywords_from_names_and_nests_blocks(tmp_path):
    save_grammar(case(CALLS)[0], path := tmp_path / "g.gbnf")
    valid = ["local iff=- - 1.5\nthen([[a]b]] , 2 ..3 )", "if x then f()end\n"]
    invalid = ["local if = 1 ", "localx = 1 ", "f([[a]]b]])", "f(--1)"]
    assert llguidance_verdicts(path, valid + invalid) == [True] * 2 + [False] * 4
    save_grammar(case(BLOCKS)[0], path)
    texts = ["if a:\n    if b:\n        c = d\n    e = f\n", "if a:\nb = c\n", "a = b\n    c = d\n"]
    assert llguidance_verdicts(path, texts) == [True, False, False]


def test_lark_gets_the_lexer(tmp_path):
    grammar, valid, invalid = case(CALLS)
    valid = [*valid, "f(1.5,12)--c\nlocal then=[[]]"]
    save_grammar(grammar, path := tmp_path / "g.lark")
    assert lark_verdicts(path, valid + invalid, lexer="basic") == [True] * 41 + [False] * 40
    assert all(lark_verdicts(path, valid) + llguidance_verdicts(path, [text.strip() for text in valid]))
    assert all(Parser(load_grammar(path)).accepts_all(valid))


@pytest.mark.parametrize(
    ("text", "settings"),
    [(BLOCKS, {"parser": "lalr", "postlex": PythonIndenter()}), (SOFT, {}), (TAGS, {})],
)
def test_lark_gets_each_layout(text, settings, tmp_path):
    grammar, valid, _ = case(text)
    save_grammar(grammar, path := tmp_path / "g.lark")
    assert all(lark_verdicts(path, valid, **settings))


def test_antlr_gets_the_lexer(tmp_path):
    grammar, valid, invalid = case(CALLS)
    save_grammar(grammar, path := tmp_path / "G.g4")
    assert "NOTE : '--<' .*? '>' -> skip ;" in path.read_text()
    assert Parser(load_grammar(path)).accepts_all(valid + invalid) == [True] * 40 + [False] * 40
    assert antlr_verdicts([(path, valid + invalid)]) == ["0 " + "1" * 40 + "0" * 40]


def test_a_dictionary_lists_the_literals(tmp_path):
    grammar = read_grammar('s ::= "if" | "é\\"" | T\n%reserved "goto"\n%token T ::= "/*" .*? "*/"')
    save_grammar(grammar, tmp_path / "g.dict")
    assert (tmp_path / "g.dict").read_text() == '"if"\n"\\xc3\\xa9\\x22"\n"/*"\n"*/"\n"goto"\n'


def test_evolution_writes_valid_texts_and_starts_from_any_spacing():
    grammar = case(BLOCKS)[0]
    with gramloom.Evolution(grammar, start_from=["if  x:  # c\n y=(x)"], population=30, jobs=1) as engine:
        texts = engine.ask()
    assert "if x : \n    y = ( x ) \n" in texts
    assert all(Parser(grammar).accepts_all(texts))

"""Covering sentences, near misses and folders of files."""

import json

import pytest
from reference.grammars import random_grammar

import gramloom
from gramloom import GramloomError, Parser, cover, near_misses, read_grammar
from gramloom.errors import LimitError
from gramloom.grammar.analysis import checked
from gramloom.parsing.covering import shortest_uses
from gramloom.parsing.through_rule import through_rule

LISTS = r"""
value ::= number | "[" (value ("," value)*)? "]" | "'" [^']* "'" | "\n"
number ::= "-"? [0-9]+ ("." [0-9]+)?
"""


def test_few_sentences_use_every_rule():
    parser = Parser(read_grammar(LISTS))
    for seed in range(10):
        sentences = cover(parser.grammar, seed)
        used = {rule for sentence in sentences for rule in parser.derivation(sentence)}
        assert used == set(range(len(parser.plain.rules)))
        assert len(sentences) <= 5


@pytest.mark.parametrize("seed", range(40))
def test_covering_any_grammar(seed, monkeypatch):
    monkeypatch.setattr(
        "gramloom.parsing.covering._READABLE_LENGTH", 10
    )  # these grammars parse in cubic time
    grammar = random_grammar(seed, ebnf=seed % 2)
    plain, sentences = checked(grammar), cover(grammar, seed)
    assert all(Parser(grammar).accepts_all(sentences))
    for number, tokens in shortest_uses(plain):
        users = Parser(through_rule(plain, number))
        assert any(users.accepts_all(sentences))
        assert users.accepts(tokens)
        assert len(tokens) == users.plain.shortest[0][0]


def test_covering_large_grammars():
    assert sorted(map(len, cover(read_grammar('S ::= "a"{2,10000}')))) == [2, 3, 10_000]
    doubling = "".join(f"a{n} ::= a{n + 1} a{n + 1}\n" for n in range(120))
    assert cover(read_grammar(f'{doubling} a120 ::= ""')) == [""]
    with pytest.raises(LimitError, match="over 1,000,000 tokens"):
        cover(read_grammar(f'S ::= "b" | a0\n{doubling} a120 ::= "a"'))


def test_near_misses_are_invalid_distinct_and_repeatable():
    grammar = read_grammar(LISTS)
    found = near_misses(grammar, 300, length=(5, 20))
    assert len(set(found)) == 300
    assert not any(Parser(grammar).accepts_all(found))
    assert all(5 <= len(text) <= 20 for text in found)
    assert found == near_misses(grammar, 300, length=(5, 20)) != near_misses(grammar, 300, 1, length=(5, 20))


def test_near_misses_go_beyond_single_edits():
    grammar = read_grammar('S ::= "ab" | "ba" | "a" S "b" | "b" S "a" | S S')
    gaps = [text.count("a") - text.count("b") for text in near_misses(grammar, 300, length=(10, 30))]
    assert sum(gap % 3 == 0 for gap in gaps) > 15


def test_languages_with_few_near_misses():
    assert near_misses(read_grammar('S ::= "a"*'), 5)
    assert near_misses(read_grammar('S ::= ""'), 5)
    assert near_misses(read_grammar('S ::= "a" | "b"'), 5, length=1)
    with pytest.raises(GramloomError, match="no near misses"):
        near_misses(read_grammar(r"S ::= ([^a] | 'a')*"), 5)


def test_command(command, tmp_path):
    (tmp_path / "g.gram").write_text(LISTS)
    assert command("sample", "g.gram", "--cover", "-o", "out/valid", "--extension", ".lst")[0] == 0
    assert gramloom.load_samples("out/valid").texts == cover(read_grammar(LISTS))
    before = (tmp_path / "out/valid/000001.lst").read_bytes()
    assert command("sample", "g.gram", "-o", "out/valid", "--extension", "lst")[0] == 2
    assert (tmp_path / "out/valid/000001.lst").read_bytes() == before
    assert command("sample", "g.gram", "-o", "out", "--extension", "/../x")[0] == 2
    out = command("sample", "g.gram", "--near-misses", "-n", 7, "--jsonl")[1]
    assert [json.loads(line)["label"] for line in out.splitlines()] == [0] * 7
    assert command("sample", "g.gram", "--cover", "-n", 3)[0] == 2

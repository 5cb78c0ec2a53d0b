"""A chart that is compacted at every few tokens gives what one that keeps everything does."""

import json

import pytest
from reference.grammars import random_grammar
from reference.lexed import BLOCKS, SOFT

from gramloom import GramloomError, Parser, read_grammar, sample
from gramloom.parsing import compaction
from gramloom.parsing.earley import Workspace

WRITTEN = [BLOCKS, SOFT, 's ::= "a" s | "b" t  t ::= "c"? s | ""', 's ::= (s "+" s | "(" s ")" | "x")?']


def results(parser, text):
    if not parser.accepts(text):
        with pytest.raises(GramloomError) as error:
            parser.parse(text)
        return str(error.value)
    return parser.derivation(text), parser.log_count(text), parser.log_probability(text), parser.work(text)


@pytest.mark.parametrize("case", [*range(25), *WRITTEN])
def test_compacting_changes_no_result(case, monkeypatch):
    grammar = read_grammar(case) if isinstance(case, str) else random_grammar(case, ebnf=True)
    texts = sample(grammar, 8, length=(0, 150 if isinstance(case, str) else 40))
    texts += [text[:-2] + text[:1] for text in texts]
    roomy, small = Parser(grammar), Parser(grammar)
    roomy._workspace = Workspace(1 << 20)
    expected = [results(roomy, text) for text in texts]
    monkeypatch.setattr(compaction, "_LEAST_CHART", 0)
    for text, result in zip(texts, expected):
        small._workspace = Workspace(16)
        assert results(small, text) == result


def test_a_long_text_needs_no_long_chart():
    parser, text = Parser(read_grammar(BLOCKS)), "if a:\n  b = -(c + d)\n" * 20_000
    assert parser.accepts_all(["a = b", text, text + "x"]) == [True, True, False]
    tree = parser.parse(text)
    assert len(parser._workspace.chart.nodes) <= 1 << 16
    assert sum(label == "stmt" for label, _, _ in tree.nodes()) == 40_000


def test_a_tree_streams_as_the_same_json():
    tree = Parser(read_grammar(BLOCKS)).parse("a = '''é\n\"'''")
    assert "".join(tree.json_pieces()) == json.dumps(tree.to_json())

import ast
import json
import re
from dataclasses import replace

import pytest
from reference.grammars import all_strings, random_grammar

from gramloom import (
    GramloomError,
    Parser,
    finish_text,
    load_grammar,
    read_grammar,
    sample,
    save_grammar,
    shortest,
)
from gramloom.formats.grammars.bnf_dialects import DIALECTS, DataSizes


def language(text, dialect=None, **settings):
    return set(shortest(read_grammar(text, "bnf", dialect=dialect, **settings), 50))


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        ("classic", '<s> ::= "a" <b c> # no\n  | ""\n<b c> ::= \'|\\n\' "é÷"', {"a|\né÷", ""}),
        ("ponyge2", '<s> ::= "a"  <t> # no\n | "#<t>|" |\n<t> ::= é\\w\\t', {"a  é\\w\t", "#<t>|"}),
        ("ponyge2", "<s> ::= a \n  b | GE_RANGE:2 | it's", {"a\nb", "0", "1", "it's"}),
        ("sge", '# no\n<s> ::= "a"  # | None | \\le\\l\\ge\\g\\eb\\n', {'"a"  #', "", "<=<>=>|\n"}),
        ("grape", "<s> ::= 'a'  \\n\n #b | None |", {"'a' \\n #b", "None", ""}),
        (None, "<s> ::= it's | b | é÷", {"it's", "b", "é÷"}),
        (None, "# one\n<s> ::= <t> < <t> |\n  <t><=<t>\n# two\n<t> ::= x", {"x < x", "x<=x"}),
        (None, '<s> ::= "<b>"', {"<b>"}),
        (None, '# gramloom dialect: classic\n<s> ::= "a" "b|c"', {"ab|c"}),
        (None, "<s> ::= GE_RANGE:3", {"0", "1", "2"}),
        (None, "<s> ::= 'a = 0'\n'b = '<t>\n<t> ::= '1'", {"a = 0\nb = 1"}),
        (None, "<s> ::= 'a'\n  'b' <t>\n<t> ::= '1'", {"ab1"}),
        (None, "<s> ::= 'loopBreak% | 1'\n'b'", {"loopBreak% | 1\nb"}),
    ],
)
def test_each_dialect(dialect, text, expected):
    assert language(text, dialect) == expected


@pytest.mark.parametrize(
    ("dialect", "text", "message"),
    [
        (
            None,
            '<s> ::= <t>\n<t> ::= "b|c"',
            'line 2: .*--dialect.*\n  <t> ::= "b\\|c"\n  classic, ponyge2: "b\\|c"',
        ),
        (None, '<s> ::= "b|c" | it\'s', "--dialect"),
        (None, "<s> ::= a  b", "--dialect"),
        (None, "<s> ::= a |", "--dialect"),
        (None, "\n<s> ::= a<s>", "line 2: <s> derives no string"),
        (None, "<s> ::= a |\n <tt>\n<t> ::= b", "line 2: <tt> is not defined"),
        (None, "<s> ::= a\nt ::= b", "line 2: ::= does not follow a name"),
        (None, "<s> := a", "line 1: .*a rule looks like"),
        (None, "", "no rules"),
        (None, "<s> ::= GE_RANGE:dataset_n_vars", "--variables"),
        (None, "<s> ::= GE_RANGE:999999999", "counts past"),
        (None, "<s> ::= GE_GENERATE:exit()", "runs Python"),
        ("classic", "<s> ::= a", "no quotes"),
        ("ponyge2", '<s> ::= "a', "never closed"),
        ("sge", "<s> ::= a |\n b", "line 2: in sge a rule is one line"),
        ("geva", "<s> ::= a", "is no dialect"),
    ],
)
def test_a_bad_file_names_the_cause(dialect, text, message):
    with pytest.raises(GramloomError, match=message):
        read_grammar(text, "bnf", dialect=dialect)


def test_order_and_repeats_are_kept():
    grammar = read_grammar("<s> ::= b | a | b | x[GE] | GE_RANGE:dataset_n_vars", "bnf", variables=2)
    assert [rule.body[0].text for rule in grammar.rules] == ["b", "a", "b", "x[GE]", "0", "1"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_what_we_write_loads_with_no_dialect(dialect, tmp_path):
    for seed in range(20):
        grammar, texts = random_grammar(seed, ebnf=True), all_strings(4)
        save_grammar(grammar, tmp_path / "g.bnf", dialect=dialect)
        assert Parser(load_grammar(tmp_path / "g.bnf")).accepts_all(texts) == Parser(grammar).accepts_all(
            texts
        )


def test_words_are_written_with_single_spaces(tmp_path):
    texts = all_strings(5, "ab ")
    for seed in range(100):
        grammar = replace(random_grammar(seed, ebnf=True), tokens="words")
        save_grammar(grammar, tmp_path / "g.bnf", dialect="ponyge2")
        expected = [
            ok and text == " ".join(text.split())
            for text, ok in zip(texts, Parser(grammar).accepts_all(texts))
        ]
        assert Parser(load_grammar(tmp_path / "g.bnf")).accepts_all(texts) == expected, seed


@pytest.mark.parametrize(
    ("dialect", "text"), [("sge", " a"), ("sge", "None"), ("grape", "a|b"), ("grape", "<S>")]
)
def test_what_a_bare_dialect_cannot_hold_is_refused(dialect, text, tmp_path):
    with pytest.raises(GramloomError, match="cannot hold"):
        save_grammar(read_grammar(f'S ::= "{text}"'), tmp_path / "g.bnf", dialect=dialect)


@pytest.mark.parametrize("suffix", ["gram", "bnf", "pybnf"])
def test_marks_are_kept_and_finished(suffix, tmp_path):
    grammar = read_grammar(r"<s> ::= if a:{:b = 1+2\eb_div_\eb3\nc{::}d:}else:{:e:}", "pybnf")
    save_grammar(grammar, tmp_path / f"g.{suffix}")
    again = load_grammar(tmp_path / f"g.{suffix}")
    assert finish_text(sample(again, 1)[0], again) == "if a:\n  b = pdiv(1+2, 3)\n  c\n  d\nelse:\n  e"
    save_grammar(replace(grammar, marks=()), tmp_path / f"g.{suffix}")
    assert load_grammar(tmp_path / f"g.{suffix}").marks == ()


class Divisions(ast.NodeTransformer):
    def visit_BinOp(self, node):
        match self.generic_visit(node):
            case ast.BinOp(left=ast.BinOp(left=left, right=ast.Name(id="_div_")), right=right):
                return ast.Call(ast.Name("pdiv", ast.Load()), [left, right], [])
        return node


def test_division_binds_as_python_reads_it():
    grammar = read_grammar(r"""%marks division
        e ::= e op e @3 | "(" e ")" | "f(" e ", " e ")" | "(not " e ")" | "-" e | "x[" e "]" | leaf @7
        op ::= "|_div_|" @5 | " |_div_| " | "+" | "**" | "|" | "&" | "<<" | " < " | ">=" | "==" | " and " | " in "
        leaf ::= "x" | "1e-3" | "'a,(|_div_|'" | "android"
    """)
    for text in sample(grammar, 500, length=(5, 60)):
        expected = ast.dump(Divisions().visit(ast.parse(text)))
        assert ast.dump(ast.parse(finish_text(text, grammar))) == expected, text


def test_the_command_takes_a_dialect(command, tmp_path):
    (tmp_path / "g.bnf").write_text('<s> ::= "a" <s> | "b"')
    assert command("parse", tmp_path / "g.bnf", "ab")[0] == 0
    assert command("parse", tmp_path / "g.bnf", "ab", "--dialect", "ponyge2")[0] == 1
    assert command("parse", tmp_path / "g.bnf", "ab", "--dialect", "classic")[0] == 0
    assert command("convert", tmp_path / "g.bnf", "-o", tmp_path / "h.bnf", "--dialect", "ponyge2")[0] == 0
    assert command("parse", tmp_path / "h.bnf", "a b")[0] == 0


def test_blocks_in_quotes_are_ponyge2s():
    grammar = read_grammar("<s> ::= 'if x:{:'<t>':}'\n<t> ::= 'y = 1'", "bnf")
    assert finish_text(sample(grammar, 1)[0], grammar) == "if x:\n  y = 1"


def test_the_grammars_of_other_tools_load(shared_data, tmp_path):
    dialects = {"ponyge2": "ponyge2", "sge3": "sge", "dsge": "sge", "grape": "grape"}
    for folder, dialect in dialects.items():
        paths = list((shared_data / "evolution/grammars" / folder).rglob("*.*"))
        assert paths
        for path in paths:
            grammar = load_grammar(path, dialect=dialect, variables=DataSizes(3, 2, 2))
            save_grammar(grammar, tmp_path / "g.pybnf", dialect=dialect)
            assert load_grammar(tmp_path / "g.pybnf") == grammar, path
    mappings = list(shared_data.glob("evolution/mappings/dsge-*.json"))
    assert mappings
    for path in mappings:
        written = json.loads(path.read_text())["grammar"]
        heads = read_grammar(written["bnf"], "bnf").alternatives
        assert list(heads) == [re.sub("[<>]", "", name) for name in written["nonterminals"]]

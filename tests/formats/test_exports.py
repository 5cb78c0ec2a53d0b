import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import lark
import nltk
import pytest
from reference import exports
from reference.exports import fuzzer_grammar, lark_verdicts, left_recursive, llguidance_verdicts
from reference.lexed import SOFT

from gramloom import Grammar, Parser, load_grammar, load_samples, read_grammar, sample, save_grammar
from gramloom.grammar.analysis import checked
from gramloom.grammar.left_recursion import without_left_recursion
from gramloom.grammar.model import CharClass, Literal, NonTerminal, Rule

SEEDS = range(int(os.environ.get("GRAMLOOM_EXPORT_SEEDS", 20)))
AWKWARD = [
    "it's",
    'b|"c"',
    "é÷\u0301",
    "a\\",
    '\\"',
    "[/x]",
    "<start>",
    "#{1}",
    "\t\n\r",
    "\x01\u2028😀",
    "^-]&&~~",
]
NAMES = ["start", "root", "Root", "grammar", "if", "1", "a b", "a-b", "EOF", "é", "part"]
WRITTEN = {
    "lexer traps": (
        'S ::= A "ab" | "x" "yz" | "xy" "w"\nA ::= "a"+',
        ["aab", "aaab", "ab", "xyz", "xyw", "xy"],
    ),
    "empty": ('S ::= ""', ["", "a"]),
    "negated": ('S ::= "<" [^>a]* ">"', ["<>", "<b c>", "<a>", "<>>"]),
    "counts": (
        'S ::= ("a" | "bc"){3,2500} "x"{19}',
        ["a" * n + "x" * m for n in (2, 3, 77) for m in (18, 19, 20)],
    ),
    "options": (
        "S ::= " + " ".join(f'"{c}"?' for c in "abcdefghijklmnopqrstuvwxyz") + " S?",
        ["az", "za", "a."],
    ),
    "nested": ("S ::= " + '("a"? ' * 30 + '"b"?' + ")?" * 30, ["", "aab", "ba"]),
    "words": ('%tokens words\nS ::= "a b"* "c"? S? "d"', ["d", "a b a b c d", "c d d", "ab d", "c"]),
}
CASES = [*SEEDS, *WRITTEN, "awkward"]


@cache
def case(name):
    if isinstance(name, int):
        return exports.trial(name)
    if name == "awkward":
        rules = [Rule("S", (NonTerminal(head),)) for head in NAMES]
        rules += [Rule(head, (Literal(text), CharClass.of_chars(text))) for head, text in zip(NAMES, AWKWARD)]
        grammar, texts = Grammar(rules), [text + char for text in AWKWARD for char in text + "z_"]
    else:
        grammar, texts = read_grammar(WRITTEN[name][0]), WRITTEN[name][1]
    return grammar, texts, Parser(grammar).accepts_all(texts)


@pytest.mark.parametrize("name", CASES)
def test_lark_with_its_default_settings(name, tmp_path):
    grammar, texts, expected = case(name)
    save_grammar(grammar, tmp_path / "g.lark")
    assert lark_verdicts(tmp_path / "g.lark", texts) == expected
    assert Parser(load_grammar(tmp_path / "g.lark")).accepts_all(texts) == expected
    assert llguidance_verdicts(tmp_path / "g.lark", texts) == expected


def test_lark_gets_whole_tokens(tmp_path):
    grammar = read_grammar(r"""
        value ::= number | string | "[" value ("," value)* "]"
        number ::= "-"? digits ("." digits)?
        digits ::= [0-9]+
        string ::= '"' ([^"\\] | "\\" [n"\\])* '"'
    """)
    save_grammar(grammar, tmp_path / "g.lark")
    tree = lark.Lark((tmp_path / "g.lark").read_text()).parse(r'[-12.50,"a\"b"]')
    tokens = [(token.type, token.value) for token in tree.scan_values(lambda _: True)]
    assert tokens == [("NUMBER", "-12.50"), ("STRING", r'"a\"b"')]


@pytest.mark.parametrize("name", CASES)
def test_gbnf_in_llguidance(name, tmp_path):
    grammar, texts, expected = case(name)
    save_grammar(grammar, tmp_path / "g.gbnf")
    assert llguidance_verdicts(tmp_path / "g.gbnf", texts) == expected
    assert Parser(load_grammar(tmp_path / "g.gbnf")).accepts_all(texts) == expected


def test_gbnf_in_xgrammar(tmp_path):
    for name in CASES:
        grammar, texts, expected = case(name)
        save_grammar(grammar, tmp_path / "g.gbnf")
        assert exports.xgrammar_verdicts(tmp_path / "g.gbnf", texts) == expected, name


@pytest.mark.parametrize("seed", SEEDS)
def test_gbnf_has_no_left_recursion_and_repeats_nothing_empty(seed, tmp_path):
    """With plain names GBNF is `.gram`. A repetition of something empty is a rule that can derive just itself."""
    save_grammar(case(seed)[0], tmp_path / "g.gbnf")
    plain = checked(read_grammar((tmp_path / "g.gbnf").read_text().replace("-", "_")))
    loops = [rule for rule in plain.rules if rule.head >= plain.named and rule.body[:1] == (rule.head,)]
    assert left_recursive(plain) == {rule.head for rule in loops}
    for rule in loops:
        assert any(not isinstance(symbol, int) or plain.shortest[symbol][0] for symbol in rule.body[1:])


def test_an_ambiguous_list_becomes_a_repetition():
    grammar = without_left_recursion(read_grammar('L ::= L "," L | "-" L | "(" L ")" | "x"'))
    assert Parser(grammar).count("x,-x,(x,x,x),x") == 1


def test_llguidance_does_not_read_a_large_rule_too_far(tmp_path):
    words = " | ".join(f'"w{number}"' for number in range(600))
    save_grammar(read_grammar(f'S ::= word "1!" | "(" S ")"  word ::= {words}'), path := tmp_path / "g.gbnf")
    assert exports.llguidance_verdicts(path, ["w21!", "(w211!)", "w2!"]) == [True, True, False]


def test_much_used_white_space_is_written_out_once(tmp_path):
    rules = " | ".join(f'"{letter}" gap* S?' for letter in "abcdefghijkl")
    save_grammar(read_grammar(f'S ::= {rules}  gap ::= "_" | "_a!"'), path := tmp_path / "g.gbnf")
    assert path.read_text().count("!") == 1
    assert exports.llguidance_verdicts(path, ["b_a", "b__a!_c", "b!"]) == [True, True, False]


def test_antlr(tmp_path):
    cases, expected = [], []
    for at, name in enumerate(CASES):
        grammar, texts, verdicts = case(name)
        save_grammar(grammar, path := tmp_path / f"G{at}.g4")
        if name == "nested" or (isinstance(name, int) and path.stat().st_size > 350):
            texts, verdicts = texts[:1], verdicts[:1]  # so ambiguous that ANTLR takes seconds for each text
        cases.append((path, texts))
        expected.append("0 " + "".join("01"[verdict] for verdict in verdicts))
    assert exports.antlr_verdicts(cases) == expected


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("format", ["fuzzingbook", "grammar-mutator"])
def test_fuzzers_json(format, name, tmp_path):
    grammar, texts, expected = case(name)
    save_grammar(grammar, tmp_path / "g.json", format)
    again = fuzzer_grammar(tmp_path / "g.json")
    if format == "grammar-mutator":
        assert all(map(str.isascii, sample(again, 50)))
        texts = [text for text in texts if text.isascii()]
        expected = Parser(grammar).accepts_all(texts)
    assert Parser(again).accepts_all(texts) == expected
    assert Parser(load_grammar(tmp_path / "g.json")).accepts_all(texts) == expected
    if format == "grammar-mutator" and name != "counts":
        assert not left_recursive(checked(again))


def test_fuzzingbook_itself(tmp_path):
    grammars = pytest.importorskip("fuzzingbook.Grammars")
    fuzzers = pytest.importorskip("fuzzingbook.GrammarFuzzer")
    for name in ["awkward", "lexer traps", "negated", "words"]:
        save_grammar(case(name)[0], tmp_path / "g.json")
        loaded = json.loads((tmp_path / "g.json").read_text())
        assert grammars.is_valid_grammar(loaded)
        assert all(
            Parser(case(name)[0]).accepts_all([fuzzers.GrammarFuzzer(loaded).fuzz() for _ in range(50)])
        )


def test_a_class_too_large_to_list_is_named(command):
    Path("g.gram").write_text('S ::= [^"]')
    assert '[^"]' in command("convert", "g.gram", "-o", "g.json")[2]
    status, _, errors = command("convert", "g.gram", "-o", "g.bnf")
    assert status == 2 and re.search("line 1: .*--ascii", errors)
    assert command("convert", "g.gram", "-o", "g.bnf", "--ascii")[0] == 0
    assert all(map(str.isascii, sample(load_grammar("g.bnf"), 200)))


def test_nltk_loads_each_extension(tmp_path):
    grammar = read_grammar('%tokens words\nS ::= "a" S @3 | "b"')
    for name, kind in [("g.cfg", nltk.CFG), ("g.pcfg", nltk.PCFG)]:
        save_grammar(grammar, tmp_path / name)
        assert len(kind.fromstring((tmp_path / name).read_text()).productions()) == 2
    assert [rule.weight for rule in load_grammar(tmp_path / "g.pcfg").rules] == [0.75, 0.25]


def test_public_grammars_survive(shared_data, tmp_path):
    folders = [path.parent for path in shared_data.glob("formats/*/oracle.lark")]
    assert folders
    for folder in folders:
        texts = sorted(load_samples(folder / "test.jsonl").texts, key=len)[:100:10]
        for name, verdicts in [("g.lark", lark_verdicts), ("g.gbnf", llguidance_verdicts)]:
            save_grammar(load_grammar(folder / "oracle.lark"), tmp_path / name)
            assert all(verdicts(tmp_path / name, texts)), (folder, name)


@pytest.mark.parametrize("ws", ["[ \\n]*", '"" | [ \\n] ws', '(" "+ | "\\n")?', 'ws " " | ""'])
def test_gbnf_bounds_white_space(ws, command):
    Path("g.gram").write_text(f's ::= "[" ws [a ]* "]" ws  ws ::= {ws}')
    texts = ["[]" + " " * count for count in (0, 3, 4, 41)] + ["[" + "a " * 50 + "]"]
    assert "--max-space" in command("convert", "g.gram", "-o", "g.gbnf")[2]
    assert llguidance_verdicts(Path("g.gbnf"), texts) == [True, True, True, False, True]
    command("convert", "g.gram", "-o", "g.gbnf", "--max-space", 3)
    assert llguidance_verdicts(Path("g.gbnf"), texts) == [True, True, False, False, True]


def test_gbnf_has_no_hex_digit_after_an_escape_and_no_large_counts_in_a_group(tmp_path):
    grammar = read_grammar(r's ::= ([a-f\-] "\x01b\\x1" [a-z]{1,900} "," [a-z]{1,900} "," [a-z]{1,900})+')
    save_grammar(grammar, path := tmp_path / "g.gbnf")
    assert path.read_text().startswith("root ::= part+\n" r'part ::= ([\x2d\x61-f] "\x01\x62\\x1"')
    assert llguidance_verdicts(path, ["-\x01b\\x1a,b,c"]) == [True]


@pytest.mark.parametrize("text", ["s ::= [a-z]{1,12}", r"""s ::= '"' ([^"] | [^ -~])* '"' """, SOFT])
def test_grammarinator_generates(text, tmp_path):
    def run(tool, *arguments):
        subprocess.run([sys.executable, "-m", f"grammarinator.{tool}", *arguments], cwd=tmp_path, check=True)

    save_grammar(read_grammar(text), tmp_path / "G.g4")
    run("process", "G.g4", "-o", ".")
    run(
        "generate",
        "GGenerator.GGenerator",
        "-d",
        "20",
        "-n",
        "20",
        "-j",
        "1",
        "--sys-path",
        ".",
        "-o",
        "%d.out",
    )
    texts = [path.read_bytes().decode() for path in tmp_path.glob("*.out")]
    assert Parser(read_grammar(text)).accepts_all(texts) == [True] * 20


def test_files_that_their_tools_could_not_load_are_named(command):
    Path("g.gram").write_text('s ::= "a<b"')
    assert "rename this one to grammar_.g4" in command("convert", "g.gram", "-o", "grammar.g4")[2]
    assert "only in a .pybnf file" in command("convert", "g.gram", "-o", "g.bnf", "--dialect", "sge")[2]
    assert command("convert", "g.gram", "-o", "g.pybnf", "--dialect", "sge")[0] == 0
    assert sorted(path.name for path in Path().iterdir()) == ["g.gram", "g.pybnf", "grammar.g4"]

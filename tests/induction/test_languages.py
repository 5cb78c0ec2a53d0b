"""Learning a language with a lexer from files and an oracle."""

import ast
import json
import random
import re
import time
import warnings
from functools import cache
from xml.etree import ElementTree

import pytest
import yaml

import gramloom
from gramloom.grammar.model import Literal, walk

RULES = r"""%gramloom 2
program ::= statement*
statement ::= "let" NAME "=" sum ";" | call ";" | "while" sum block | "if" sum block ("else" block)? | "return" sum? ";"
block ::= "{" statement* "}"
sum ::= term (("+" | "-" | "*" | "<" | "==" MORE) term)*
term ::= "-"? (NAME | NUMBER | STRING | call | "(" sum ")" | "[" (sum ("," sum)*)? "]")
call ::= NAME "(" (sum ("," sum)*)? ")"
%token NAME ::= [a-z_] [a-z0-9_]*
%token NUMBER ::= [0-9]+ (?! [a-z_])
%token STRING ::= '"' [^"\n]* '"'
%skip SPACE ::= [ \t\n]+
%skip COMMENT ::= "//" [^\n]*
"""
PROGRAMS = [
    '// greets\nlet name = "you, there";\nprint("hello", name);\n',
    "let n = 10; // counts down\nwhile 0 < n {\n  let n = n - 1;\n  print(n);\n}\n",
    "if a == b {\n  return a + b * 2;\n} else {\n  return;\n}\n",
    'let xs = [1, 2, f(3)];\n// nothing here (\nlet e = [];\nif -n < (m + 1) { stop(); }\nlet s = "x";\n',
    "while go() {\n  if x { return [x]; }\n  step(x, y, 2);\n}\n",
]
PYTHON = [
    'import os\n\n\ndef size(path, unit=1):\n    """In bytes."""\n    return os.stat(path).st_size / unit\n',
    "# a loop\nfor name in names:\n    if name == 'x':\n        print(name, end='')\n    else:\n        pass\n",
    "class Point:\n    def move(self, x):\n        self.x = [\n            x + 1,\n            2,\n        ]\n",
    "while n > 0:  # down\n    n = n - 1\nresult = {'n': n, 'm': items[0]}\n",
]


def language(tmp_path, more=""):
    (tmp_path / "toy.gram").write_text(RULES.replace("MORE", more))
    return gramloom.Parser(gramloom.load_grammar(tmp_path / "toy.gram")).accepts


def learn(examples, oracle, **options):
    return gramloom.learn(examples, oracle=oracle, oracle_timeout=None, jobs=1, **options)


def literals(grammar):
    return {s.text for rule in grammar.rules for s in walk(rule.body) if isinstance(s, Literal)}


def precision(grammar, oracle):
    texts = gramloom.sample(grammar, 100, 7)
    return sum(map(oracle, texts)) / len(texts)


def is_python(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError):
        return False
    return True


@cache
def learned_python():
    return learn(PYTHON, is_python, time_limit=60)


def test_a_language_is_learned_with_its_lexer_and_its_phrases(tmp_path):
    oracle = language(tmp_path, '| ">=" | "%"')
    result = learn(PROGRAMS, oracle)
    accepts = gramloom.Parser(result.grammar).accepts
    assert accepts('while f(g(), "s") >= [a % 2, [b]] { // new\n if x {} else { while y { return -1; } } }')
    assert not any(map(accepts, ["let x = 1", "if a { } else", "f(1,,2);", "let if = 1;", "// c\n)"]))
    assert {"stmt", "expr", "args", "body"} <= set(result.grammar.alternatives)
    assert precision(result.grammar, oracle) == result.precision == 1
    assert result.leak == 0 == result.memorised


def test_indentation_is_learned_as_nesting():
    accepts = gramloom.Parser(learned_python().grammar).accepts
    assert accepts("def f(a):\n  for x in a:\n      while x:\n       pass\n  return (a +  # sum\n 1)\n")
    assert not accepts("if a:\npass\n")
    assert not accepts("if a:\n    pass\n  pass\n")
    assert precision(learned_python().grammar, is_python) >= 0.9


def test_usual_operators_and_keywords_are_guessed():
    assert {"!=", "<=", "%", "+=", "True", "None", "continue"} <= literals(learned_python().grammar)


def test_a_dictionary_gives_the_words_that_the_oracle_confirms(tmp_path):
    oracle = language(tmp_path, '| "modulo" | "<~>"')
    found = literals(learn(PROGRAMS, oracle, dictionary=["modulo", "<~>", "unless", "|||"]).grammar)
    assert {"modulo", "<~>"} <= found
    assert not {"unless", "|||"} & found


def test_a_word_of_the_dictionary_may_be_a_modifier(tmp_path):
    (tmp_path / "toy.gram").write_text(
        RULES.replace("MORE", "").replace('"let" NAME', '"let" "mutable"? NAME')
    )
    oracle = gramloom.Parser(gramloom.load_grammar(tmp_path / "toy.gram")).accepts
    for without, found in [([], True), (["modifiers"], False)]:
        grammar = learn(PROGRAMS, oracle, dictionary=["mutable"], without=without).grammar
        assert gramloom.Parser(grammar).accepts("let mutable x = 1;") == found


def test_a_given_grammar_is_kept_and_extended(tmp_path):
    oracle = language(tmp_path)
    narrow = RULES.replace("MORE", "").replace(' | "while" sum block', "").replace(' | "*"', "")
    (tmp_path / "mine.gram").write_text(narrow.replace("block", "my_block"))
    given = gramloom.load_grammar(tmp_path / "mine.gram")
    grammar = learn(PROGRAMS, oracle, start_from=given).grammar
    assert (grammar.start, set(grammar.alternatives)) == (given.start, set(given.alternatives))
    assert [rule.body for rule in grammar.alternatives["call"]] == [given.alternatives["call"][0].body]
    assert gramloom.Parser(grammar).accepts("if a { while f(a * b * 2) < 1 { let c = 3; return c; } }")
    assert precision(grammar, oracle) == 1


@pytest.mark.parametrize("queries", [60, 200, 1_000, 2_500])
def test_a_run_that_is_cut_short_is_never_looser(tmp_path, queries):
    result = learn(PROGRAMS, language(tmp_path), max_queries=queries, time_limit=2)
    accepts = gramloom.Parser(result.grammar).accepts
    assert all(map(accepts, PROGRAMS))
    assert result.queries <= queries
    assert not accepts('// greets\nlet name = = "you";\n) print(')
    assert not accepts("let n = 10; // counts down\nwhile {{ n\n")


def test_the_time_limit_holds_with_a_slow_oracle(tmp_path):
    accepts = language(tmp_path)
    result = learn(PROGRAMS, lambda text: time.sleep(0.01) or accepts(text), time_limit=1)
    assert result.stopped == "time limit"
    assert all(map(gramloom.Parser(result.grammar).accepts, PROGRAMS))


def test_names_that_must_be_declared_have_one_rule():
    def is_valid(text):
        declaration = r"@use\s+([a-z]+):\s*;"
        declared, body = re.findall(declaration, text), re.sub(declaration, "", text)
        triples = re.fullmatch(r"\s*([a-z]+:[a-z]+\s+[a-z]+:[a-z]+\s+[a-z]+:[a-z]+\s*;\s*)*", body)
        return bool(triples) and set(re.findall(r"([a-z]+):", body)) <= set(declared)

    prefixes = [("ex", "dc"), ("foaf", "ex"), ("rdf", "owl"), ("geo", "dc")]
    examples = [
        f"@use {a}: ;\n@use {b}: ;\n{a}:one {b}:has {a}:two ;\n{b}:x {a}:is {b}:y ;\n" for a, b in prefixes
    ]
    grammar = learn(examples, is_valid).grammar
    assert not any(prefix in text for text in literals(grammar) for prefix in ("foaf", "owl", "geo"))
    assert gramloom.Parser(grammar).accepts("@use new: ;\nnew:a new:b new:c ;\n")


def test_the_operators_of_a_small_format_are_guessed():
    pattern = re.compile(r"[a-z]+(<|<=|>|>=|==|!=)[0-9]+")
    grammar = learn(["a<1", "size>=20", "bc==3", "k<44", "xy==0"], pattern.fullmatch).grammar
    assert all(gramloom.Parser(grammar).accepts(f"n{op}5") for op in ["<", "<=", ">", ">=", "==", "!="])


def test_an_escape_takes_any_two_hex_digits():
    pattern = re.compile(r"([a-z0-9+]|%[0-9A-Fa-f]{2})+")
    examples = [
        "%9B+",
        "t6m",
        "%93+%64",
        "a%d2k",
        "+",
        "%6A%56m",
        "kv4u",
        "%fD%3d",
        "q%AE",
        "%01",
        "%cb+7",
        "z%E1",
    ]
    accepts = gramloom.Parser(learn(examples, pattern.fullmatch).grammar).accepts
    assert all(map(accepts, ["a%20b", "%C3%A9", "%7e", "50%25+off", "%0A"]))
    assert not any(map(accepts, ["%2", "%g1", "a%"]))


def test_the_command_shows_its_passes(command, tmp_path):
    (tmp_path / "files").mkdir()
    for number, text in enumerate(PYTHON[:2]):
        (tmp_path / "files" / f"{number}.py").write_text(text + "# end\n")
    (tmp_path / "oracle.py").write_text("from ast import parse\n")
    (tmp_path / "words.txt").write_text("None\n")
    line = "learn files --oracle-python oracle.py:parse --dictionary words.txt --max-queries 4000 --verbose --json"
    _, printed, remarks = command(*line.split())
    assert {"comments", "generalisation"} <= {each["name"] for each in json.loads(printed)["passes"]}
    assert re.search(r"generalisation +[\d,]+ +[\d.]+ +\d+", remarks)


def gains(result):
    return {each.name: each.gain for each in result.passes}


def test_operators_that_stand_for_each_other_share_their_queries(tmp_path):
    oracle = language(tmp_path, '| ">=" | "%" | "/" | "!="')
    tied, apart = learn(PROGRAMS, oracle), learn(PROGRAMS, oracle, without=["token classes"])
    assert gains(tied)["token classes"] >= 5 > gains(apart)["token classes"]
    for result in (tied, apart):
        accepts = gramloom.Parser(result.grammar).accepts
        assert accepts("return a / b != -c % 2;") and not accepts("return % a;")


def test_a_lax_parser_does_not_make_names_of_keywords(tmp_path):
    (tmp_path / "lax.gram").write_text(RULES.replace("MORE", "") + '%soft "if" "else" "while" "return"\n')
    lax = gramloom.Parser(gramloom.load_grammar(tmp_path / "lax.gram")).accepts

    def oracle(text):
        return lax(text) and not re.search(r"let\s+(if|else|while|return)\b", text)

    assert oracle("let x = while + if;")
    result = learn(PROGRAMS, oracle)
    accepts = gramloom.Parser(result.grammar).accepts
    assert gains(result)["lax keywords"] == 1
    assert accepts("while a < 1 { return f(a); }") and not accepts("let x = while + if;")


def test_files_with_no_free_lexer_get_the_grammar_that_the_oracle_bears_out():
    def task(rng):
        pairs = (
            f"    {key}: {rng.choice(marks).join(rng.sample(words, 2))}\n" for key in rng.sample(words, 3)
        )
        return f"- name: {' '.join(rng.sample(words, 4))}\n  {rng.choice(words)}:\n{''.join(pairs)}"

    def document(rng):
        return "".join(task(rng) for _ in range(4))

    def oracle(text):
        return isinstance(yaml.safe_load(text), list | dict)

    marks = [" ", "'s ", " (", "] ", " = ", ", ", "/", " & "]
    words = ["user", "host", "port", "group", "path", "mode", "size", "kind", "owner", "level"]
    texts = [document(random.Random(seed)) for seed in range(40)]
    result = learn(texts[:30], oracle, max_queries=5_000)
    assert gains(result)["files alone"] == 1 and result.precision >= 0.9
    assert all(map(gramloom.Parser(result.grammar).accepts, texts[30:]))


def test_a_few_words_are_not_taken_for_a_formal_language():
    grammar = learn(["ab", "keep", "cd"], re.compile("[a-z]+").fullmatch).grammar
    assert gramloom.Parser(grammar).accepts("wyvern")


def test_an_unknown_pass_is_refused():
    with pytest.raises(gramloom.GramloomError, match=r"no pass named 'cut'.*cuts"):
        learn(PROGRAMS, is_python, without=["cut"])


def test_markup_with_text_is_sampled_at_any_length():
    examples = [f'<a k="{n}"><!-- note --><b>one {n}</b> and <c/>two</a>\n' for n in range(100)]
    grammar = learn(examples, lambda text: ElementTree.fromstring(text) is not None).grammar
    texts = gramloom.sample(grammar, 20, length=60)
    assert grammar.lexer and all(ElementTree.fromstring(text) is not None for text in texts)

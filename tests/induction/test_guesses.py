"""Constructs that no example has, and statements that end in two ways."""

import pytest

import gramloom
from gramloom.grammar.model import Literal, NonTerminal
from gramloom.induction.decomposition.alphabet import Alphabet
from gramloom.induction.decomposition.terminators import Terminators

RULES = r"""%gramloom 2
program ::= statement*
statement ::= "final"? "let" NAME "=" sum ";" | "while" "(" sum ")" block | "do" block "while" "(" sum ")" ";"
            | "public"? "fun" NAME "(" (parameter ("," parameter)*)? ")" block
            | "use" "(" setting ("," setting)* ")" ";"
parameter ::= "final"? NAME
setting ::= NAME "is" NUMBER
block ::= "{" statement* "}"
sum ::= (NAME | NUMBER) ("+" (NAME | NUMBER))*
%token NAME ::= [a-z_] [a-z0-9_]*
%token NUMBER ::= [0-9]+ (?! [a-z_])
%skip SPACE ::= [ \t\n]+
%skip COMMENT ::= "//" [^\n]*
"""
PROGRAMS = [
    "// sums\nfinal let n = 1 + m;\nwhile (n) {\n  let k = 2;\n}\n",
    "use (depth is 3); // once\npublic fun f(a, b) {\n  let c = a + b;\n}\n",
    "// nothing\npublic fun g() {\n}\nlet z = 0;\nwhile (z + 1) {\n  use (width is 2);\n}\n",
]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    path = tmp_path_factory.mktemp("guesses") / "toy.gram"
    path.write_text(RULES)
    oracle = gramloom.Parser(gramloom.load_grammar(path)).accepts
    return gramloom.learn(PROGRAMS, oracle=oracle, oracle_timeout=None, jobs=1).grammar, oracle


@pytest.mark.parametrize(
    "text", ["do { let a = 1; } while (a);", "fun f() { }", "fun f(final a) { }", "use (a is 1, b is 2);"]
)
def test_what_the_examples_lack_is_guessed(learned, text):
    assert gramloom.Parser(learned[0]).accepts(text)


def test_the_guesses_cost_no_precision(learned):
    grammar, oracle = learned
    assert all(map(oracle, gramloom.sample(grammar, 200, 7)))


def test_a_statement_gets_its_line_end_before_the_keywords_that_usually_follow_one():
    symbols = (*map(NonTerminal, ["NAME", "NUMBER", "NEWLINE"]), *map(Literal, ["def", "end", "and"]))
    alphabet = Alphabet(symbols, values="\0\1", separators="\2", openers="\3", closers="\4")
    terminators = Terminators(alphabet, [alphabet.spelled("def a NEWLINE a and 1 NEWLINE end NEWLINE")])
    short, full = map(alphabet.spelled, ["def a NEWLINE 1 and a end", "def a NEWLINE 1 and a NEWLINE end"])
    assert terminators.added(short) == full
    assert terminators.are_in(full)
    assert not terminators.are_in(short)

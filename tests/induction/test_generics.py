"""Languages whose `<` and `>` are both operators and the brackets of types."""

from functools import cache

import gramloom
from gramloom.grammar.model import Literal, walk

RULES = r"""%gramloom 2
program ::= statement*
statement ::= "let" NAME (":" type)? "=" sum ";" | "type" NAME "=" type ";" | "while" sum "{" statement* "}"
type ::= NAME ("<" type ("," type)* ">")? ("[" "]")*
sum ::= term (("+" | "<" | ">" | "<=" | ">=" | ">" ">") term)*
term ::= NAME | NUMBER | "(" sum ")" | NAME "(" (sum ("," sum)*)? ")"
%token NAME ::= [a-z_] [a-z0-9_]*
%token NUMBER ::= [0-9]+ (?! [a-z_])
%skip SPACE ::= [ \t\n]+
%skip COMMENT ::= "//" [^\n]*
"""
PROGRAMS = [
    "// names\nlet names: list<text> = empty();\nlet n = 1 + size(names);\n",
    "type table = map<text, list<number>>; // nested\nlet t: table = make(2, n);\n",
    "let low = a < b;\nwhile n > (low + 1) {\n  let row: number[] = next(n >> 2);\n}\n",
    "// pairs\ntype pairs = pair<key[], value>[];\nlet ok = 1 <= n;\nlet p: box<item> = 3 >= f(x);\n",
]


@cache
def learned(folder):
    (folder / "toy.gram").write_text(RULES)
    oracle = gramloom.Parser(gramloom.load_grammar(folder / "toy.gram")).accepts
    return gramloom.learn(PROGRAMS, oracle=oracle, oracle_timeout=None, jobs=1), oracle


def test_types_nest_to_any_depth_beside_the_operators(tmp_path_factory):
    result, oracle = learned(tmp_path_factory.getbasetemp())
    accepts = gramloom.Parser(result.grammar).accepts
    assert accepts("let x: a<b<c<d[], e>>, f<g>[]> = a < b >> c > d;")
    assert not any(map(accepts, ["type t = a<b;", "type t = a<b>>;", "type t = a<1>;", "let x = a<b>;"]))
    assert all(map(oracle, gramloom.sample(result.grammar, 200, 7)))


def test_the_grammar_has_the_marks_as_people_write_them(tmp_path_factory):
    result, _ = learned(tmp_path_factory.getbasetemp())
    texts = [s.text for rule in result.grammar.rules for s in walk(rule.body) if isinstance(s, Literal)]
    assert {"<", ">"} <= set(texts)
    assert all(map(str.isascii, texts))

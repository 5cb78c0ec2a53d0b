"""Words such as `int`, which a parser needs in a few places and takes for names in all the others."""

import re

import gramloom
from gramloom.grammar.model import Literal, NonTerminal
from gramloom.induction.active.predeclared import find_predeclared
from gramloom.induction.decomposition.alphabet import Alphabet

RULES = r"""%gramloom 2
program ::= statement*
statement ::= NAME NAME "=" sum ";" | "unsigned" ("int" | "char") NAME ";" | "goto" NAME ";" | "use" NAME ";"
            | "undef" NAME ";" | "label" NAME ";" | NAME "[" "]" NAME ";"
sum ::= term ("+" term)*
term ::= NAME ("." NAME)* | NUMBER
%soft "int" "char"
%token NAME ::= [a-z_] [a-z0-9_]*
%token NUMBER ::= [0-9]+ (?! [a-z_])
%skip SPACE ::= [ \t\n]+
%skip COMMENT ::= "//" [^\n]*
"""
PROGRAMS = [
    "// counts\nuse maths;\nunsigned int n;\nint m = n + 1;\ngoto done;\n",
    "label done; // the end\nundef n;\nchar c = text.first + 2;\nunsigned char d;\n",
    "use io;\nsize s = sizes.all + 4;\nunsigned int total;\nlabel again;\nint [] row;\nchar [] text;\n",
]


def test_they_are_names_everywhere_and_keywords_where_needed(tmp_path):
    (tmp_path / "toy.gram").write_text(RULES)
    oracle = gramloom.Parser(gramloom.load_grammar(tmp_path / "toy.gram")).accepts
    result = gramloom.learn(PROGRAMS, oracle=oracle, oracle_timeout=None, jobs=1)
    accepts = gramloom.Parser(result.grammar).accepts
    assert accepts("goto int; unsigned char int; char int = int.char;")
    assert not accepts("unsigned size n;")
    assert all(map(oracle, gramloom.sample(result.grammar, 200, 7)))


def test_a_keyword_that_passes_for_a_name_is_told_from_one_that_does_not():
    words = ["NAME", "NUMBER", ";", "*", "int", "unsigned", "goto", "use", "undef", "label", "free"]
    symbols = tuple(NonTerminal(word) if word.isupper() else Literal(word) for word in words)
    alphabet = Alphabet(symbols, values="\0\1", separators="\2")
    name = "(NAME|int)"
    statement = f"((goto|use|undef|label|free|unsigned int) {name}|{name} (\\* )?{name}) ; "
    texts = [f"{word} NAME ;" for word in [*words[6:], "int", "int *", "unsigned int"]]
    sentences = ["".join(chr(words.index(word)) for word in text.split()) for text in texts]

    def is_valid(sentence):
        return re.fullmatch(f"({statement})+", alphabet.show(sentence) + " ")

    assert alphabet.show(find_predeclared(alphabet, sentences[:-1], sentences, is_valid)) == "int"

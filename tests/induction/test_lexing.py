"""Finding a lexer from files and an oracle. Each test adds one kind of token to a small language."""

import re

import pytest

import gramloom
from gramloom.induction.brackets import Brackets
from gramloom.induction.decomposition.tokenised import Tokenised
from gramloom.induction.lexing.inference import infer_conventions
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.passes import Passes
from gramloom.induction.run import Run
from gramloom.runtime.budget import Budget

RULES = r"""%gramloom 2
program ::= statement*
statement ::= NAME "=" sum ";" | "print" sum ";" | "if" sum "{" statement* "}"
sum ::= term (("+" | "-" | "%") term)*
term ::= NAME | NUMBER | STRING | "(" sum ")" | NAME "(" (sum ("," sum)*)? ")" | term "." NAME
%token NAME ::= [A-Za-z_] [A-Za-z0-9_]*
%token NUMBER ::= [0-9]+ (?! [A-Za-z_])
%token STRING ::= '"' [^"\n]* '"'
%skip SPACE ::= [ \t\n]+
%skip COMMENT ::= "#" [^\n]*
"""
PROGRAMS = [
    '# greets\nname = "you, there";\nprint name + "!";\n',
    "n = 10; # counts down\nif n {\n  n = n - 1;\n  print f(n, 2);\n}\n",
    'if (a + b) % 2 {\n  print a.size;\n}\nb = g("x", (3));\n',
]


@pytest.fixture
def language(tmp_path):
    """The oracle of the small language, with more lines, and with these pieces replaced."""

    def make(more="", edits=()):
        rules = RULES + more
        for old, new in edits:
            rules = rules.replace(old, new)
        (tmp_path / "toy.gram").write_text(rules)
        return gramloom.Parser(gramloom.load_grammar(tmp_path / "toy.gram")).accepts

    return make


def tokenised(texts, accepts):
    with Oracle(accepts, Run(Budget(None, None)), timeout=None) as oracle:
        oracle.check(texts, [], 0)
        return Tokenised(infer_conventions(texts, oracle, [], Passes(lambda: oracle.queries)), texts)


def reader(texts, accepts):
    """From a text to the names of its tokens, by the lexer of these examples, which must stay valid when respelled."""
    found = tokenised(texts, accepts)
    assert all(accepts(found.spell(found.sentences[text])) for text in texts)
    return lambda text: found.alphabet.show(found.sentence(text))


def test_a_sigil_is_part_of_its_name(language):
    oracle = language(
        '%token VARIABLE ::= "$" [a-z]+\n', [('NAME "="', 'VARIABLE "="'), ("::= NAME |", "::= VARIABLE |")]
    )
    read = reader(['$a = f($b, 1); # one\nprint $a + "x";\n', "if $c { $d = ($c).size; }\n"], oracle)
    assert read("$new = f($if);") == "VARIABLE = NAME ( VARIABLE ) ;"


def test_a_name_may_end_with_a_mark(language):
    oracle = language('%token NAME ::= [a-z]+ "?"\n')
    read = reader([*PROGRAMS, "if a.empty? { print ready?(1); }\n"], oracle)
    assert read("print full? + 1;") == "print NAME + NUMBER ;"


def test_names_in_capitals_may_be_a_kind_of_their_own(language):
    more = 'statement ::= "type" TYPE ";"\n%token TYPE ::= [A-Z] [A-Za-z]*\n'
    oracle = language(more, [("NAME ::= [A-Za-z_]", "NAME ::= [a-z_]")])
    read = reader([*PROGRAMS, "type Point;\n", "type Line; x = 1;\n"], oracle)
    assert read("type Other; other = 1;") == "type CAPITAL_NAME ; NAME = NUMBER ;"


def test_a_keyword_after_a_dot_may_be_a_name(language):
    oracle = language('%token NAME ::= [a-z]+ %after "." %priority 1\n')
    read = reader([*PROGRAMS, "print page.print;\n"], oracle)
    assert read("print a.if;") == "print NAME . NAME ;"


def test_a_here_document_is_one_string(language):
    accepts = language()

    def oracle(text):
        return accepts(re.sub(r"(?s)<<(\w+)\n(.*?\n)??\1\b", '"x"', text))

    read = reader([*PROGRAMS, "print <<END\nit's (not) code\nEND\n;\n"], oracle)
    assert read('x = <<TEXT\n" ) #\nTEXT\n;') == "NAME = STRING ;"


def test_a_string_with_a_head_takes_the_delimiters_that_the_oracle_does(language):
    oracle = language('%token STRING ::= "%w" ("(" [^()]* ")" | "[" [^\\]]* "]" | "{" [^}]* "}")\n')
    read = reader([*PROGRAMS, "x = %w[a b ;];\n"], oracle)
    assert read("print %w{a ) b} % c;") == "print STRING % NAME ;"


def test_code_inside_a_string_may_hold_strings(language):
    oracle = language("", [("""[^"\\n]* '"'""", """([^"$\\n] | "${" ([^"{}] | STRING)* "}")* '"'""")])
    read = reader([*PROGRAMS, 'print "a ${f("b")} c";\n'], oracle)
    assert read('x = "${g("1", "2")}" + y;') == "NAME = STRING + NAME ;"


def test_comments_may_nest(language):
    oracle = language('%skip BLOCK ::= "/*" (BLOCK | (?! "/*" | "*/") .)* "*/"\n')
    assert reader(PROGRAMS, oracle)("/* a /* b */ c */ print 1;") == "print NUMBER ;"


def test_a_first_word_without_which_anything_is_valid_begins_every_sample(language):
    accepts = language()

    def oracle(text):
        return accepts(text.partition("<?code")[2])

    texts = ["<?code\n" + text for text in PROGRAMS]
    grammar = gramloom.learn(texts, oracle=oracle, oracle_timeout=None, jobs=1).grammar
    assert all(text.startswith("<?code") and oracle(text) for text in gramloom.sample(grammar, 20, 1))
    assert gramloom.Parser(grammar).accepts_all(["<?code if a { print (1); }", "<?code if { }"]) == [
        True,
        False,
    ]


def test_an_odd_file_is_memorised_and_leaves_the_lexer_to_the_others(language):
    accepts, odd = language(), "@@ 9lives ) it's"
    texts = [f"{text}x = {number};\n" for text in PROGRAMS for number in range(4)]
    result = gramloom.learn(
        [*texts, odd], oracle=lambda t: t == odd or accepts(t), oracle_timeout=None, jobs=1
    )
    assert result.memorised == 1
    assert gramloom.Parser(result.grammar).accepts_all([odd, "if x { print f((1)); } # new"]) == [True, True]


def test_a_keyword_after_a_value_opens_no_block(language):
    old = RULES.splitlines()[2]
    new = (
        'statement ::= (NAME "=" sum | "print" sum) ("if" sum)? NEWLINE'
        ' | ("if" | "while") sum NEWLINE statement* "end" NEWLINE'
    )
    oracle = language("%layout lines\n", [(old, new), (r"[ \t\n]+", r"[ \t]+")])
    simple = ["print 1 if b\n", "x = f(y)\n", "while z\nprint z\nend\n", "x = 2 if y\nif c\nend\n"]
    texts = [f"if a\n{one}end\n{other}" for one in simple for other in simple]
    found = tokenised(texts, oracle)
    assert set(found.alphabet.show(found.alphabet.openers).split()) == {"(", "if", "while"}
    assert found.alphabet.show(found.sentence("print a if b")) == "print NAME MODIFIER NAME NEWLINE"


def test_a_few_texts_that_do_not_nest_are_outvoted():
    openers = "abcdef"
    texts = [f"{one}x{other * n}{'.' * n}x." for one in openers for other in openers for n in (1, 2)] + [
        "xa.."
    ]
    none = Brackets({})
    assert none.with_keywords(texts, ".x" + openers).closers == {}
    assert none.with_keywords(texts, ".x" + openers, by_majority=True).closers == dict.fromkeys(openers, ".")

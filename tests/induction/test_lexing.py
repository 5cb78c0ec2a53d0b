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


def conventions_of(texts, accepts):
    return tokenised(texts, accepts).conventions


def test_a_keyword_after_a_declaring_word_may_be_a_name(language):
    oracle = language('statement ::= "define" NAME ";"\n%token NAME ::= [a-z]+ %after "define" %priority 1\n')
    read = reader([*PROGRAMS, "define a; define b; define c;\n", "define print; print 1;\n"], oracle)
    assert read("define if; if a { }") == "define NAME ; if NAME { }"


def test_a_usual_keyword_is_guessed_in_the_place_of_its_like(language):
    oracle = language('statement ::= "while" sum "{" statement* "}"\n')
    witnesses = conventions_of(PROGRAMS, oracle).witnesses
    assert set(witnesses) == {"while"}
    assert "while" in witnesses["while"]
    grammar = gramloom.learn(PROGRAMS, oracle=oracle, oracle_timeout=None, jobs=1).grammar
    assert gramloom.Parser(grammar).accepts_all(["while a { print 1; }", "until a { }"]) == [True, False]


def test_a_keyword_that_passes_for_a_name_in_most_places_is_name_like(language):
    more = 'statement ::= "use" NAME ";"\n%soft "use"\n%token RESERVED ::= "use" %after "{" %priority 1\n'
    conventions = conventions_of([*PROGRAMS, "use a;\nuse b;\n"], language(more))
    assert conventions.name_like == {"use"}
    assert "use" not in conventions.settings.soft


def test_a_doubled_quote_stands_for_one(language):
    oracle = language("", [("""[^"\\n]* '"'""", """([^"\\n] | '""')* '"'""")])
    assert reader(PROGRAMS, oracle)('print "a ""b"" c";') == "print STRING ;"


def test_a_number_may_have_a_mark_after_its_base(language):
    oracle = language('%token NUMBER ::= [0-9]+ "\'" [0-9a-z]+\n')
    assert reader([*PROGRAMS, "x = 8'hff;\n"], oracle)("print 4'b10 + 1;") == "print NUMBER + NUMBER ;"


def test_a_regular_expression_and_a_here_document_are_guessed(language):
    accepts = language(
        '%token STRING ::= "/" [^/\\n]+ "/" %not-after NAME NUMBER STRING ")"\n', [('"%") term', '"/") term')]
    )

    def oracle(text):
        return accepts(re.sub(r"(?s)<<(\w+)\n(.*?\n)??\1\b", '"x"', text))

    read = reader([text.replace("%", "/") for text in PROGRAMS], oracle)
    assert read("print /a ) b/ + c / d / e;") == "print STRING + NAME / NAME / NAME ;"
    assert read("x = <<END\n) (\nEND;") == "NAME = STRING ;"


def test_the_second_branch_of_a_directive_is_skipped_if_both_do_not_fit(language):
    accepts = language()

    def oracle(text):
        return accepts(re.sub(r"(?s)#else.*?#endif", "", text))

    branched = [f"#if A\nif {name} {{\n#else\nif b {{\n#endif\n}}\n" for name in "xy"]
    assert reader([*PROGRAMS, *branched], oracle)("#if B\nx =\n#else\ny =\n#endif\n1;") == "NAME = NUMBER ;"


def test_a_closer_of_two_words_is_one_token(language):
    old = '"if" sum "{" statement* "}"'
    new = '"if" sum ":" statement* "end" "if" | "loop" statement* "end" "loop"'
    blocks = ["if a:\n{}end if\n", "loop\n{}end loop\n"]
    texts = ["# a\n" + one.format(other.format("print f(1);\n")) for one in blocks for other in blocks]
    alphabet = tokenised(texts, language("", [(old, new)])).alphabet
    assert set(alphabet.show(alphabet.openers).split()) == {"(", "if", "loop"}
    assert set(alphabet.show(alphabet.closers).split()) == {")", "END_IF", "END_LOOP"}


SHELL = r"""%gramloom 2
script ::= command*
command ::= word+ ("|" word+)? (">" word)? NEWLINE
          | "in" word "then" NEWLINE script ("else" NEWLINE script)? "fi" NEWLINE
          | "test" word "&&" word "||" word NEWLINE
word ::= WORD
%layout lines
%token WORD ::= ([^ \n"'`()|&;<>#] | '"' [^"]* '"' | "$(" [^()]* ")")+
%token WORD ::= "fi" | "else" %after WORD %not-after NEWLINE %priority 1
%skip SPACE ::= " "+
%skip COMMENT ::= "#" [^\n]*
"""


def test_bare_words_take_in_marks_strings_and_code(tmp_path):
    (tmp_path / "shell.gram").write_text(SHELL)
    oracle = gramloom.Parser(gramloom.load_grammar(tmp_path / "shell.gram")).accepts
    lines = ['cp -r ./a "b c"/d > log\n', "x=$(ls | wc) | sort\n", "test a && b || c\n"]
    texts = [f"# a\nin x then\n  {one}else\n  {other}fi\n" for one in lines for other in lines]
    read = reader(texts, oracle)
    assert read('say --to="a ) b"$(c; d) fi > /e/f.g\n') == "NAME WORD NAME > WORD NEWLINE"
    assert read("in a then\nelse\nfi\n") == "in NAME then NEWLINE else NEWLINE fi NEWLINE"


def test_a_keyword_is_guessed_after_the_first_word_of_a_declaration(language):
    oracle = language('statement ::= "import" "type"? "{" NAME "}" ";" | "type" NAME ";"\n')
    witnesses = conventions_of([*PROGRAMS, "import { a };\ntype b;\n"], oracle).witnesses
    assert set(witnesses) == {"import type"}
    assert oracle(witnesses["import type"])


def test_an_operator_may_be_the_name_that_is_declared(language):
    more = (
        'statement ::= "define" NAME ";"\n%token NAME ::= [a-z]+ | "==" | "[]" %after "define" %priority 1\n'
    )
    read = reader([*PROGRAMS, "define a; define b; define c;\n", "define print; print 1;\n"], language(more))
    assert read("define []; define ==;") == "define NAME ; define NAME ;"


def test_line_ends_count_where_two_statements_would_pass_for_one(language):
    new = 'statement ::= (NAME "=" sum | NAME sum? | NAME NAME "=" sum | "print" sum) (NEWLINE | ";")'
    oracle = language("%layout soft-lines\n", [(RULES.splitlines()[2], new), (r"[ \t\n]+", r"[ \t]+")])
    read = reader(
        [f"# c\nx = 1\nf\n{line}\nprint g(a,\n  b + 2)\n" for line in ("y = 2", "g(3)", "h")], oracle
    )
    assert read("f\nx = g(1, # one\n\n  2\n)\n") == "NAME NEWLINE NAME = NAME ( NUMBER , NUMBER ) NEWLINE"


def test_a_case_label_is_one_token_so_that_parentheses_nest(tmp_path):
    more = """command ::= "(" word+ ")" NEWLINE | "case" word "of" NEWLINE arm* "esac" NEWLINE
arm ::= word ("|" word)* ")" word+ ";;" NEWLINE
"""
    (tmp_path / "shell.gram").write_text(SHELL + more)
    oracle = gramloom.Parser(gramloom.load_grammar(tmp_path / "shell.gram")).accepts
    arms = "case x of\n  -h|--help) say a ;;\n  *) go ;;\nesac\n"
    found = tokenised([f"# a\n(cd {name} b)\ntest a && b || c\n{arms}" for name in "xyz"], oracle)
    assert "(" in found.alphabet.show(found.alphabet.brackets).split()
    shown = found.alphabet.show(found.sentence("case y of\n # one\n a | b) c ;;\nesac\n"))
    assert shown == "case NAME of CASE_LABEL NAME ;; NEWLINE esac NEWLINE"

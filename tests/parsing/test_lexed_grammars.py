import ast
import math
import re
from xml.etree import ElementTree

import pytest
from reference.lexed import BLOCKS, SOFT, TAGS

import gramloom
from gramloom import (
    GramloomError,
    ParseError,
    Parser,
    compare,
    cover,
    grammar_page,
    near_misses,
    read_grammar,
    sample,
    shortest,
)
from gramloom.formats.grammars.gram import write_gram


@pytest.mark.parametrize("text", [BLOCKS, TAGS, SOFT])
def test_a_lexer_is_written_as_version_2_and_read_back(text):
    grammar = read_grammar(text)
    assert write_gram(grammar).startswith("%gramloom 2\n")
    assert read_grammar(write_gram(grammar)) == grammar


def test_a_grammar_without_a_lexer_stays_version_1():
    written = write_gram(read_grammar('a ::= "x"*? .'))
    assert written.startswith("%gramloom 1\n")
    assert '("x"*)? [' in written


def test_texts_are_checked_as_tokens():
    valid = ["if a: # c\r\n  b = (c +\r\n'''\n''')\r\n", "match = match", "iff = \\\n  a", "print a"]
    invalid = ["", "if a:\nb = c", "else = a", "a = b c", "a = $", "a = b\n  c = d", "a = '''x''''''"]
    assert Parser(read_grammar(BLOCKS)).accepts_all(valid + invalid) == [True] * 4 + [False] * 7


def test_a_tree_names_its_tokens_and_has_no_white_space():
    tree = Parser(read_grammar(BLOCKS)).parse("a  = \\\nmatch # c\n\n")
    assert str(tree) == '(file (stmt (NAME "a") "=" (expr (atom (NAME "match"))) (NEWLINE)))'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = b\nc = else", 'unexpected "else" at line 2, column 5; expected "(", "-", NAME, STRING'),
        ("a =\nb", "unexpected end of line at line 1, column 4"),
        ("a = $", 'no token starts with "$" at line 1, column 5'),
        ("if a:\n    b = c\n  d = e", "the indentation fits no open block at line 3, column 3"),
        ("if a:", "the text ends too soon"),
    ],
)
def test_a_rejection_gives_the_line_and_the_token(text, message):
    with pytest.raises(ParseError, match=re.escape(message)):
        Parser(read_grammar(BLOCKS)).parse(text)


def test_a_soft_line_end_is_used_or_passed_over():
    parser = Parser(read_grammar(SOFT))
    counts = {"a\nB": 1, "a +\n\nb;\n": 1, "a\n+ b": 2, "a\n+ b\n+ c\n": 4, "a b": 0, "\n": 1, "a;\n;": 0}
    assert {text: parser.count(text) for text in counts} == counts
    assert parser.parse("a +\n b\nc;\n").text == "a + b c ;"
    assert parser.log_probability("a\n+ b") > -math.inf


@pytest.mark.parametrize("length", [None, (8, 30)])
def test_samples_read_back_and_suit_the_real_parsers(length):
    for text, real in [(BLOCKS, ast.parse), (TAGS, ElementTree.fromstring), (SOFT, str)]:
        grammar = read_grammar(text)
        texts = sample(grammar, 100, length=length)
        assert all(Parser(grammar).accepts_all(texts))
        assert len(set(texts)) > 30
        for drawn in texts:
            real(drawn)
        assert texts[:7] == sample(grammar, 7, length=length)


def test_length_counts_tokens_and_avoids_rules_of_weight_0_where_it_can():
    grammar = read_grammar(BLOCKS)
    assert not any("print" in text for text in sample(grammar, 100, length=(3, 9)))
    assert all(text.startswith("print ") for text in sample(grammar, 5, length=3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a ::= S\n%skip S ::= " "', "line 1: <S> is skipped"),
        ('a ::= [a-z]\n%skip S ::= " "', "line 1: with a lexer, rules are made of tokens"),
        ("a ::= T\n%token T ::= a", "line 2: a token cannot use the rule <a>"),
        ('a ::= T\n%token T ::= "t" %after U', "line 2: <U> is not defined"),
        ('a ::= T\n%token T ::= "t" %push m', "line 2: no token rule is in the mode m"),
        ('a ::= T\n%token T ::= (?<! "ab") "t"', "line 2: a look-behind tests one character"),
        ('a ::= "a"\n%token a ::= "t"', "line 1: <a> is both a rule and a token"),
        ('a ::= "a" NEWLINE', "add a rule for it, or %layout lines"),
        ('a ::= "a" (?! "b")', "only a token's pattern can look ahead"),
        ('a ::= "a"\n%after "b"', "line 2: %after belongs right after a %token"),
        ('%brackets "("\na ::= "a"', "line 1: %brackets takes pairs"),
        ('%ignore " "\na ::= "a"', "did you mean %skip"),
        ('a ::= T\n%token T ::= T "a" | "b"', "the pattern <T> starts with itself"),
        ('a ::= "a" "a"\n%reserved "aa"', "hardly any sentence can be written"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(GramloomError, match=re.escape(message)):
        sample(read_grammar(text), 1)


@pytest.mark.parametrize("text", [BLOCKS, TAGS])
def test_the_other_generators_spell_their_sentences(text):
    grammar = read_grammar(text)
    parser, first = Parser(grammar), shortest(grammar, 8)
    assert len(set(first)) == 8
    assert all(parser.accepts_all(first + cover(grammar)))
    assert parser.accepts_all(near_misses(grammar, 50)) == [False] * 50


def test_a_cover_uses_every_rule():
    assert {"if", "match", "print", "-", "+", "("} <= set(
        re.findall(r"\w+|\S", "".join(cover(read_grammar(BLOCKS))))
    )


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [(' | "-" expr', "", "-"), ("[a-zA-Z]", "[a-zN]", "[A-MO-Z]"), (' | "#" [^\\n]*', "", "#")],
)
def test_compare_finds_differences_in_rules_tokens_and_comments(old, new, shown):
    result = compare(read_grammar(BLOCKS), read_grammar(BLOCKS.replace(old, new)), samples=20, max_strings=50)
    assert re.search(shown, result.only_first[0])
    assert not result.only_second
    assert not result.equal


def test_a_page_draws_tokens_and_what_is_skipped():
    page = grammar_page(read_grammar(BLOCKS))
    assert "<h2>STRING</h2>" in page
    assert "<h2>SPACE</h2>" in page


def test_a_grammar_is_built_from_exported_names():
    word = gramloom.TokenRule("WORD", (gramloom.Repeat(gramloom.CharClass.of_chars("ab"), 1),))
    lexer = gramloom.Lexer((word, gramloom.TokenRule("SPACE", (gramloom.Literal(" "),), "skip")))
    rule = gramloom.Rule("call", (gramloom.Literal("go"), gramloom.NonTerminal("WORD")))
    assert Parser(gramloom.Grammar((rule,), lexer=lexer)).accepts_all(["go  ab", "go a b"]) == [True, False]

import re

import pytest

from gramloom import GramloomError, Parser, load_grammar, read_grammar, sample, save_grammar

TEMPLATE_LEXER = r"""
lexer grammar TL;
import Common;
options { caseInsensitive = true; }
channels { NOTES }
tokens { TEXT }
SHOW : 'show' ;
OPEN : '`' -> pushMode(INSIDE) ;
END : '}' -> popMode ;
RAW_START : '<<' -> more, mode(RAW) ;
NOTE : '(*' (NOTE | .)*? '*)' -> channel(NOTES) ;
mode INSIDE;
HOLE : '${' -> pushMode(DEFAULT_MODE) ;
CLOSE : '`' -> popMode ;
PLAIN : ~[`$]+ -> type(TEXT) ;
mode RAW;
RAW_TEXT : '>>' -> mode(DEFAULT_MODE) ;
RAW_PART : . -> more ;
"""
TEMPLATE_PARSER = r"""
parser grammar TP;
options { tokenVocab = TL; }
value returns [int[] n] @init { int depth = '}'; } : id=ID # name | OPEN (TEXT | HOLE value '}')* CLOSE # text
    | <assoc=right> RAW_TEXT { $n = null; } # raw ;
file : ('show' values+=value)+ EOF ;
"""
COMMON = (
    r"lexer grammar Common; ID : LETTER+ ; fragment LETTER : [\p{Ll}_] ; WS : (' ' | '\t'..'\n') -> skip ;"
)


def verdicts(text, format, *texts, **settings):
    return "".join("01"[valid] for valid in Parser(read_grammar(text, format, **settings)).accepts_all(texts))


def test_antlr_in_several_files_with_modes(tmp_path):
    for name, text in [("TL", TEMPLATE_LEXER), ("TP", TEMPLATE_PARSER), ("Common", COMMON)]:
        (tmp_path / f"{name}.g4").write_text(text)
    grammar = load_grammar(tmp_path / "TP.g4")
    valid = ["SHOW É (* a (* b *) *) show `a ${ `${x}` } b`", "show <<show ` >>"]
    invalid = ["show show", "show `a", "show x }", "x", "show <<a"]
    assert Parser(grammar).accepts_all(valid + invalid) == [True] * 2 + [False] * 5
    texts = sample(grammar, 100)
    assert all(Parser(grammar).accepts_all(texts))
    assert any("${" in text for text in texts) and any("<<" in text for text in texts)
    save_grammar(grammar, tmp_path / "g.gram")
    assert Parser(load_grammar(tmp_path / "g.gram")).accepts_all(valid + invalid) == [True] * 2 + [False] * 5


def test_antlr_wildcards_and_the_end_of_the_file():
    text = "grammar G; all : line+ ; line : 'a' ~(';' | B)* . (';' | EOF) ; B : 'b' ; C : 'c' ; D : 'd' EOF ;"
    assert verdicts(text, "g4", "acb;ab", "ab;", "abb", "a", "ad", "ad;") == "110010"


def test_antlr_code_is_refused_where_it_decides_the_language():
    text = "grammar G;\ns : A {print();} ;\nA : 'a' {this.isOn()}? ;"
    with pytest.raises(GramloomError, match=r"line 3: the code \{this.isOn.*--dialect no-code"):
        read_grammar(text, "g4")
    assert verdicts(text, "g4", "a", "b", dialect="no-code") == "10"


def test_abnf():
    text = """
       Request = verb SP 1*2DIGIT [ "." 2hexdig ] 0<never> %x0D.0A  ; a comment
                 / #( %s"Id" )
       verb    = "get"
       VERB    =/ %d80 %x55-56
    """
    assert (
        verdicts(text, "abnf", "GeT 1\r\n", "PU 12.aF\r\n", "Id, Id", "", "pu 1\r\n", "id", "get 123\r\n")
        == "1111000"
    )


def test_w3c_ebnf():
    text = """
    [1] doc ::= (Comment | Name)+ /* a comment */ [ wfc: Some Constraint ]
    [2] Comment ::= '<!' (Char* - (Char* '--' Char*)) "!>"
    [3] Name ::= ([a-z#x2D]+ - 'if') #x20
    Char ::= [^#x0-#x1F<>]
    """
    assert verdicts(text, "ebnf", "<!a-b!>i-f ", "<!!>iff ", "<!a--b!>", "if ", "<!\n!>") == "11000"


def test_iso_ebnf():
    text = """(* a comment *) whole list = item, {",", item}, [";"] ;
    item = 2 * letter | {letter - "b"}-, "!" ; letter = "a" | 'b' ."""
    assert verdicts(text, "ebnf", "ab,aaa!;", "a!", "!", "b!", "a") == "11000"


def test_gbnf():
    text = 'a-word ::= [^ \\n]{1,2} |\n  "\\x41" .\n# a comment\nroot ::= a-word (" " a-word){,1}\n'
    assert verdicts(text, "gbnf", "ab c", "A ", "abc", "a b c") == "1100"


def test_fuzzingbook_with_settings():
    text = '{"<n>": ["1", ["<n>+<n>", {"prob": 0.1}]], "<start>": ["<<n>>"]}'
    assert verdicts(text, "json", "<1+1>", "1") == "10"


def test_nltk_takes_a_missing_probability_as_0():
    assert [rule.weight for rule in read_grammar("S -> 'a' [1.0] | 'b'", "pcfg").rules] == [1, 0]


def test_ebnf_marks_in_bnf_get_a_remark(caplog):
    read_grammar("<a> ::= <b>+<b>\n<b> ::= x", "bnf")
    assert not caplog.text
    read_grammar("<a> ::= <b>+ <b>?\n<b> ::= x", "bnf")
    assert "line 1: the + after <b> is read as text" in caplog.text


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("g4", "grammar G;\ns : t ;", "line 2: <t> is not defined"),
        ("g4", "grammar G;\ns : ('a' ;", "line 2: unexpected ';'; ANTLR 4 has ')' here"),
        ("g4", "grammar G;\ns : 'a' {", "line 2: a { is never closed"),
        ("g4", "grammar G;\ns : 'a'", "unexpected end of file"),
        ("g4", "grammar G; s : " + "(" * 2000, "nest more than"),
        ("g4", "lexer grammar L; A : 'a' ;", "name the parser's file"),
        ("g4", "parser grammar P; options { tokenVocab = Absent; } s : A ;", "it needs Absent.g4"),
        ("g4", r"grammar G; s : A ; A : [\p{Klingon}] ;", "not a general category"),
        ("abnf", 'a = "x"\nb = <any text>', "line 2: <any text> is prose"),
        ("abnf", "a = %x39-30", "is no range"),
        ("ebnf", "a = ? anything ? ;", "is prose"),
        ("ebnf", "a ::= b - 'x'  b ::= '(' b ')' | 'x'", "is recursive or too large"),
        ("json", '{"name": "x"}', "no fuzzer's grammar"),
        ("json", "{\n,", "line 2: this is not JSON"),
    ],
)
def test_mistakes_are_named(format, text, message):
    with pytest.raises(GramloomError, match=re.escape(message)):
        read_grammar(text, format)


def test_a_token_may_be_called_newline_and_one_that_never_matches_is_not_drawn(caplog):
    grammar = read_grammar("grammar G; s : (A | B) NEWLINE ; A : 'a' ; B : 'a' ; NEWLINE : ';' ;", "g4")
    assert set(sample(grammar, 20)) == {"a;"}
    assert str(Parser(grammar).parse("a;")) == '(s (A "a") (NEWLINE ";"))'
    assert "drawn for B" in caplog.text

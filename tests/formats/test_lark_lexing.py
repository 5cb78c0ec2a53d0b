import random
import re
from importlib import resources

import lark
import pytest
from lark.indenter import PythonIndenter
from reference.grammars import all_strings

from gramloom import ParseError, Parser, read_grammar, sample

COMMANDS = r"""
start: command+
command: "set" NAME "to" value ";" | EACH NAME ";"
value: NAME | INT | HEX | "neg"i value
EACH: /\beach\b/
HEX.2: /0x[0-9a-f]+/
%import common.CNAME -> NAME
%import common (INT, WS, CPP_COMMENT)
%ignore WS
%ignore CPP_COMMENT
"""
# After "=" the same text is one token or another, depending on what came before the name.
SETTINGS = r"""
start: (plain | listed)+
plain: "a" "=" REST "\n"
listed: "b" "=" ITEM ("," ITEM)* "\n"
REST: /[^\n]+/
ITEM: /[^,\n]+/
"""


def accepted_by(peer, texts, **settings):
    def accepts(text):
        try:
            peer.parse(text, **settings)
        except lark.LarkError:
            return False
        return True

    return list(map(accepts, texts))


def shipped(name):
    return resources.files("lark").joinpath("grammars", name).read_text()


def test_verdicts_are_those_of_larks_contextual_lexer():
    words = ["set", "to", "x", ";", "each", "0x1", "12", "NEG", "//", " ", " ", " ", "\n"]
    rng = random.Random(0)
    texts = ["set set to to;", "set x to // 1;", "eachx;", "each x;", "setx to 0x1f;"]
    for text in sample(read_grammar(COMMANDS, "lark"), 300, length=(3, 8)):
        at = rng.randrange(len(text))
        texts += [text, text[:at] + rng.choice(words) + text[at + rng.randrange(3) :]]
    expected = accepted_by(lark.Lark(COMMANDS, parser="lalr"), texts)
    assert expected[:5] == [True, False, False, True, True]
    assert all(expected[5::2])
    assert Parser(read_grammar(COMMANDS, "lark")).accepts_all(texts) == expected


def test_the_parser_decides_between_tokens_that_the_token_before_cannot():
    grammar, peer = read_grammar(SETTINGS, "lark"), lark.Lark(SETTINGS, parser="lalr")
    texts = [f"b=1,2\n{head}={text}\n" for head in "ab" for text in all_strings(4, "a,\n")]
    parser = Parser(grammar)
    assert parser.accepts_all(texts) == accepted_by(peer, texts)
    assert parser.parse("a=1,2\nb=3,4\n" * 3_000).labels.count("ITEM") == 6_000
    assert all(accepted_by(peer, sample(grammar, 50)))
    with pytest.raises(ParseError, match='unexpected "," at line 2, column 3; expected ITEM'):
        parser.parse("a=,\nb=,\n")


def test_larks_own_grammar_reads_larks_grammars():
    parser = Parser(read_grammar(shipped("lark.lark"), "lark"))
    assert parser.accepts_all([shipped("python.lark"), COMMANDS, "a: (b"]) == [True, True, False]


def test_larks_python_grammar_has_its_indenter():
    text = shipped("python.lark")
    parser = Parser(read_grammar(text, "lark", start="file_input"))
    source = resources.files("lark").joinpath("indenter.py").read_text()
    texts = [
        source,
        source.replace("    def ", "   def ", 1),
        "x = [\n1,\n  2]\nmatch = '' 'a\\''\n",
        "x = 012\n",
    ]
    peer = lark.Lark(text, parser="lalr", postlex=PythonIndenter(), start="file_input")
    assert parser.accepts_all(texts) == accepted_by(peer, texts) == [True, False, True, False]


def test_unicode_digits_are_nearly_always_drawn_from_ascii():
    for pattern in (r"\d{4}-\d\d", r"\d+:\w\w"):
        texts = sample(read_grammar(f"start: /{pattern}/", "lark"), 200)
        assert all(re.fullmatch(pattern, text) for text in texts)
        assert sum(map(str.isascii, texts)) >= 190

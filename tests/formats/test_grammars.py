import random
import re

import lark
import nltk
import pytest
from reference.grammars import all_strings, random_grammar

from gramloom import (
    GramloomError,
    Grammar,
    Parser,
    load_grammar,
    load_samples,
    read_grammar,
    sample,
    save_grammar,
)
from gramloom.grammar.model import CharClass, Literal, NonTerminal, Rule

AWKWARD = [
    "it's",
    "b|c",
    "é÷",
    'say "hi"',
    "back\\slash\\",
    '\\"',
    "[/x]",
    "$a$",
    "<b>",
    "#no",
    "\t\n\r",
    "\x00\u2028😀",
    "^-]",
]


def saved(grammar, path):
    save_grammar(grammar, path)
    return load_grammar(path)


def lark_accepts(parser, text):
    try:
        parser.parse(text)
    except lark.UnexpectedInput:
        return False
    return True


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("suffix", ["gram", "cfg", "lark", "bnf"])
def test_saving_keeps_the_language(seed, suffix, tmp_path):
    grammar, texts = random_grammar(seed, ebnf=True, alphabet="abc"), all_strings(4, "abc")
    again = saved(grammar, tmp_path / f"g.{suffix}")
    assert Parser(again).accepts_all(texts) == Parser(grammar).accepts_all(texts)
    assert suffix != "gram" or again == grammar


@pytest.mark.parametrize("seed", range(25))
def test_lark_and_nltk_agree_with_what_we_write(seed, tmp_path):
    grammar, texts = random_grammar(seed, ebnf=True), all_strings(3)
    expected = Parser(grammar).accepts_all(texts)
    save_grammar(grammar, tmp_path / "g.lark")
    peer = lark.Lark((tmp_path / "g.lark").read_text())
    assert [lark_accepts(peer, text) for text in texts] == expected
    save_grammar(grammar, tmp_path / "g.cfg")
    loaded = nltk.CFG.fromstring((tmp_path / "g.cfg").read_text())
    for text, verdict in zip(texts, expected):
        if set(text) <= set(loaded._lexical_index):
            edges = nltk.EarleyChartParser(loaded).chart_parse(list(text))
            assert (
                any(edges.select(start=0, end=len(text), lhs=loaded.start(), is_complete=True)) == verdict
                or not text
            )


@pytest.mark.parametrize("suffix", ["gram", "lark", "bnf"])
def test_awkward_text_stays_text(suffix, tmp_path):
    rules = [Rule("S", (NonTerminal(text),)) for text in AWKWARD]
    rules += [Rule(text, (Literal(text), CharClass.of_chars(text))) for text in AWKWARD]
    path, texts = tmp_path / f"g.{suffix}", [text + char for text in AWKWARD for char in text]
    parser = Parser(saved(Grammar(rules), path))
    assert all(parser.accepts_all(texts))
    assert set(sample(parser.grammar, 500)) <= set(texts)
    if suffix == "lark":
        peer = lark.Lark(path.read_text("utf-8"))
        assert all(lark_accepts(peer, text) for text in texts)


@pytest.mark.parametrize("suffix", ["gram", "cfg", "lark", "bnf"])
def test_words_stay_words(suffix, tmp_path):
    grammar = read_grammar('%tokens words\nS ::= "a b"+ "(c.)" | "it\'s"')
    texts, expected = ["a b a b (c.)", "it's", "ab (c.)", "a b (cd)"], [True, True, False, False]
    assert Parser(saved(grammar, tmp_path / f"g.{suffix}")).accepts_all(texts) == expected
    if suffix == "lark":
        assert [
            lark_accepts(lark.Lark((tmp_path / "g.lark").read_text()), text) for text in texts
        ] == expected


def test_what_nltk_cannot_hold_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(GramloomError, match="no escapes"):
        save_grammar(read_grammar(r'S ::= "\n"'), tmp_path / "g.cfg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("gram", 'S ::= "é÷" T\nT ::= "b|c"'),
        ("cfg", "S -> 'é÷' T\nT -> 'b|c'"),
        ("lark", 's: "é÷" t\nt: "b|c"'),
    ],
)
def test_files_as_windows_saves_them(encoding, suffix, text, tmp_path):
    (tmp_path / f"g.{suffix}").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_grammar(tmp_path / f"g.{suffix}") == read_grammar(text, suffix)
    assert sample(read_grammar(text, suffix), 1)[0].replace(" ", "") == "é÷b|c"


def test_version_1_files_open():
    grammar = read_grammar(
        '%gramloom 1\n%tokens words\n%start B\nA ::= "x y" @0.25 | ""\nB ::= A{2,3} [^a-c]? # note'
    )
    assert (grammar.start, grammar.tokens, grammar.rules[0].weight) == ("B", "words", 0.25)
    assert Parser(grammar).accepts_all(["x y d", "x y a"]) == [True, False]


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("gram", 'S ::= "a"\n<s> ::= it\'s | b', 'line 2: unexpected "\'"'),
        ("gram", 'S ::= ("a"', "line 1: unexpected end of file"),
        ("gram", r'S ::= "\d"', "is no escape"),
        ("gram", "S ::= [z-a]", "runs backwards"),
        ("gram", "%gramloom 3\nnew syntax", "upgrade gramloom"),
        ("gram", "# nothing", "has no rules"),
        ("gram", 'S ::= "a"{1,999999999}', "counts past"),
        ("gram", "S ::= " + '("a" ' * 2000 + ")" * 2000, "nest more than"),
        ("cfg", "S -> 'a'\nT => 'b'", "line 2: unexpected '='"),
        ("lark", r"start: /(a+)b\1/", "back-reference"),
        ("lark", "start: /ab(?<!ab)/", "look-behind of other than one"),
        ("lark", "start: A\nA: /a*/", "line 2: A can match the empty text"),
        ("lark", "// gramloom tokens: chars\nstart: /a(?<!a)b/", "matches no text"),
        ("lark", 'start: "a" _INDENT\n%declare _INDENT', "%declare"),
        ("lark", 'start: "a"\n  | other', "line 2: Rule 'other' used but not defined"),
        ("lark", 'start: t{"a"}\nt{x}: x | t{t{x}}', "without end"),
        ("lark", "start: A\n%import missing.A", "cannot import"),
        ("lark", "start: (", "line 1"),
        ("yacc", "", "not a grammar format"),
    ],
)
def test_bad_grammars_name_the_cause(suffix, text, message):
    with pytest.raises(GramloomError, match=re.escape(message)):
        read_grammar(text, suffix)


def test_nltk_probabilities_and_directives():
    grammar = read_grammar(
        "# about\n% start S\nN -> 'a' [0.2] | \\\n 'b' [0.8]\n\nS -> N N/x [1.0]\nN/x -> [1.0]", "cfg"
    )
    assert (grammar.start, [rule.weight for rule in grammar.rules]) == ("S", [0.2, 0.8, 1, 1])


def test_lark_imports_ignores_and_templates():
    text = r"""
    ?start: value
    ?value: list{value} -> array
          | ESCAPED_STRING | SIGNED_NUMBER | "null"i | "a".."c"~2..3
    list{item}: "[" [item ("," item)*] "]"
    %import common (ESCAPED_STRING, SIGNED_NUMBER, WS, C_COMMENT)
    %ignore WS
    %ignore C_COMMENT
    """
    texts = [
        ' [1, -2.5e3 ,"a\\"b" ] ',
        "/* x **/ NuLL",
        "[a b]",
        "[1 2]",
        '"a"b"',
        '"a\\"',
        "/* */ */ 1",
        "- 1",
        "a",
        "",
    ]
    parser, peer = Parser(read_grammar(text, "lark")), lark.Lark(text)
    assert (
        parser.accepts_all(texts) == [lark_accepts(peer, text) for text in texts] == [True] * 3 + [False] * 7
    )
    assert parser.count("[  1  ]") == 1


@pytest.mark.parametrize(
    "pattern",
    [
        r"[^\W\d]\w*",
        r"(?i:a[b-c])|\d{2,}",
        r"(a|b.)+\s?",
        r"a\b.?|^b\B\w+$|c(?=a).",
        r"(?s:.)[^a\n]",
        r"a{,2}(?:\.|[\S])",
    ],
)
def test_regular_expressions_match_as_in_python(pattern):
    rng = random.Random(0)
    texts = ["".join(rng.choices("aabBc1٣. \né", k=rng.randint(1, 4))) for _ in range(1000)]
    expected = [bool(found := re.match(pattern, text)) and found[0] == text for text in texts]
    assert Parser(read_grammar(f"start: /{pattern}/", "lark")).accepts_all(texts) == expected


def random_pattern(rng, depth=2):
    def piece():
        choice = depth and rng.random() < 0.3
        item = (
            f"({'|'.join(random_pattern(rng, depth - 1) for _ in 'ab')})"
            if choice
            else rng.choice(["a", "b", ".", "[^a]"])
        )
        return item + rng.choice(["", "", "*", "?", "*?", "+?", "??", "{1,2}?"])

    return rng.choice(["a", "b", "."]) + "".join(
        piece() + rng.choice(["", "", "", "(?<!a)"]) for _ in range(rng.randint(0, 2))
    )


@pytest.mark.parametrize("seed", range(60))
def test_lazy_terminals_end_where_python_ends_them(seed):
    pattern, texts = f"c{random_pattern(random.Random(seed))}.*?b", [f"c{t}" for t in all_strings(6, "abc")]
    expected = [bool(found := re.match(pattern, text)) and found[0] == text for text in texts]
    assert Parser(read_grammar(f"start: /{pattern}/", "lark")).accepts_all(texts) == expected
    if any(expected):
        without_lexer = read_grammar(f"// gramloom tokens: chars\nstart: /{pattern}/", "lark")
        assert Parser(without_lexer).accepts_all(texts) == expected


def test_a_lazy_terminal_may_be_made_of_others():
    text = r"""
    start: STRING+
    STRING: "r"i? "'" _INNER /(?<!\\)(\\\\)*?/ "'"
    _INNER: /(.|\r?\n)*?/
    """
    texts, peer = all_strings(6, "'\\R"), lark.Lark(text)
    assert Parser(read_grammar(text, "lark")).accepts_all(texts) == [lark_accepts(peer, t) for t in texts]


def test_public_lark_grammars_accept_their_samples(shared_data):
    folders = [path.parent for path in shared_data.glob("formats/*/oracle.lark")]
    assert folders
    for folder in folders:
        assert all(
            Parser(load_grammar(folder / "oracle.lark")).accepts_all(
                load_samples(folder / "test.jsonl").texts
            )
        )

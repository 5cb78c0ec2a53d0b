"""Formats with a fixed layout, learned with an oracle and without one."""

import random
import re
from collections import Counter

import pytest

from gramloom import Parser, learn, load_samples, read_grammar, sample
from gramloom.induction.brackets import Brackets
from gramloom.induction.output import shapes
from gramloom.induction.rules import FIRST_TERMINAL
from gramloom.induction.scannerless.ebnf.regular_expressions import RegexFinder
from gramloom.induction.scannerless.lexical.excerpts import shortened

WORDS = "word ::= [b-df-h] [aeiou] [k-n] [aeiou]?\nint ::= [1-9] [0-9]?\n"


def grammar(rules):
    return read_grammar(rules + "\n" + WORDS)


def texts(rules, count, seed=0):
    return list(dict.fromkeys(sample(grammar(rules), 5 * count, seed, weighted=True)))[:count]


def verdicts(result, *tried):
    return Parser(result.grammar).accepts_all(tried)


@pytest.mark.parametrize("seed", range(25))
def test_an_expression_matches_its_strings(seed):
    rng, symbols = random.Random(seed), [chr(FIRST_TERMINAL + n) for n in range(4)]
    strings = Counter("".join(rng.choices(symbols, k=rng.randrange(7))) for _ in range(rng.randint(1, 12)))
    body = RegexFinder(2.0, 0.7, lambda: None).find(strings, careful=seed % 2).body
    assert all(shapes.matches(body, string) for string in strings)


def test_keywords_that_nest_are_brackets():
    lines = ["if a then while b do c end end", "while a do b end", "if a then b end if c then d end"]
    found = Brackets({}).with_keywords([line.split() for line in lines], ["do", "end", "if", "then", "while"])
    assert found.closers == {"if": "end", "while": "end"}


def test_a_fixed_layout_is_no_list():
    rules = 'S ::= ("GET" | "PUT") " " int "." int "." int "." int ("/" word)+ ("?" word "=" int)?'
    result = learn(texts(rules, 30), jobs=1)
    assert all(verdicts(result, *texts(rules, 100, 1), "GET 1.2.3.4/a/b/c/d/e/f/g/h"))
    assert not any(
        verdicts(result, "GET 1.2.3/ba", "GET 1.2.3.4.5/ba", "GOT 1.2.3.4/ba", "PUT 1.2.3.4?a=1/b")
    )


def test_a_template_in_quotes_and_a_time_keep_their_form():
    rules = 'S ::= [01] [0-9] ":" [0-5] [0-9] " \\"/" word "/" word ".png\\" " int'
    result = learn(texts(rules, 40), jobs=1)
    tried = ['23:59 "/xy/z.png" 5', '24:00 "/xy/z.png" 5', '10:60 "/xy/z.png" 5', '10:00 "pn/." 5']
    assert verdicts(result, *tried) == [True, False, False, False]


def test_a_field_of_many_shapes_is_one_token():
    rules = 'S ::= ("add" | "drop") " " part ([.+~-] part)* " " int\npart ::= word | int'
    result = learn(texts(rules, 150), jobs=1)
    assert verdicts(result, "add ba~3.4-ke+5.6.7.fo 1", "add ba.1 ke.2 1") == [True, False]
    assert len(result.language.rules) < 12


def test_one_long_file_of_lines():
    rules = 'S ::= word "," int ("," word)? "\\n"'
    result = learn(["name,size\n" + "".join(texts(rules, 400))], jobs=1)
    assert verdicts(result, "name,size\nba,1\nde,2,fi\n", "name,size\nba,1\n2,de\n") == [True, False]


def test_only_a_text_of_separate_lines_is_shortened():
    lines = "".join(f"line ({number})\n" for number in range(100))
    assert shortened(lines, 50) == "line (0)\nline (1)\nline (98)\nline (99)\n"
    assert shortened(f"[\n{lines}]\n", 50) == f"[\n{lines}]\n"


def test_a_gap_goes_with_the_token_beside_it():
    rules = 'S ::= item (";" item)*\nitem ::= word (" = " int | "(" int ")")'
    assert verdicts(learn(texts(rules, 40), jobs=1), "ba = 1;de(2)", "ba (1)", "ba= 1") == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("pattern", "examples", "valid"),
    [
        (
            r"(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01]) ([01][0-9]|2[0-3]):[0-5][0-9]",
            ["04-17 09:30", "11-02 22:05"],
            "12-31 23:59",
        ),
        (
            r"[0-9]+\.[0-9]+(-(alpha|rc)[0-9]+)?",
            ["1.2-rc1", "10.0-alpha22", "3.4", "2.1-rc30"],
            "7.7-alpha905",
        ),
        (
            r'[a-z]+ "(GET|PUT) (/[a-z]+)+"',
            ['ab "GET /x"', 'cd "PUT /yy/z"', 'ef "GET /k/l"'],
            'q "PUT /a/b/c/d"',
        ),
        (r"[0-9a-f]{4}(-[0-9a-f]{2})+", ["0a1b-c2", "ff00-3d-4e", "9c9c-a1"], "1234-ab-00-f9"),
        (
            r"([a-z]+=[0-9]+\r\n|; [^\r\n]*\r\n)+",
            ["ab=1\r\n; a note\r\n", "; it's odd\r\ncd=22\r\n"],
            "; ?!\r\n",
        ),
        (
            r'(if +("[a-z]*"|[a-z]+) +then +("[a-z]*"|[a-z]+) +end *;)+',
            ['if "ab" then cd end;', "if ef then gh end;if ij then kl end;"],
            'if x then "y" end;',
        ),
    ],
)
def test_an_oracle_bears_out_every_sentence(pattern, examples, valid):
    result = learn(examples, oracle=lambda text: bool(re.fullmatch(pattern, text)), jobs=1)
    assert verdicts(result, valid) == [True]
    assert all(re.fullmatch(pattern, text) for text in sample(result.grammar, 300, weighted=True))


def test_a_document_is_one_example_and_a_list_of_them_is_several(tmp_path):
    (tmp_path / "one.json").write_text('{\n  "a": 1\n}\n')
    (tmp_path / "lines.json").write_text('{"a": 1}\n[2]\n')
    assert load_samples(tmp_path / "one.json", tmp_path / "lines.json").texts == [
        '{\n  "a": 1\n}\n',
        '{"a": 1}',
        "[2]",
    ]
    assert len(load_samples(tmp_path / "one.json", format="text")) == 3
    assert len(load_samples(tmp_path / "lines.json", format="whole")) == 1

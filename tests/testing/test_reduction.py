import re
import sys
from pathlib import Path

import pytest
from reference.formats import BRACES, CASES, DATA

from gramloom import GramloomError, Parser, read_grammar, reduce, save_grammar


def reduced(grammar, text, pattern):
    tried = []
    result = reduce(grammar, text, lambda text: tried.append(text) or re.search(pattern, text, re.DOTALL))
    assert re.search(pattern, result, re.DOTALL) and len(tried) == len(set(tried))
    return result, tried


@pytest.mark.parametrize("case", CASES)
def test_only_sentences_are_tried_and_the_result_is_short(case):
    grammar, text, least = CASES[case]
    result, tried = reduced(grammar, text, "needle|chase")
    assert all(Parser(grammar).accepts_all(tried))
    assert len(result) <= least + 4 * (case == "tags") and len(tried) < 80


def test_a_long_list_takes_few_tests():
    items = [f"{{'k':[{number}]}}" for number in range(2000)]
    items[0], items[1234] = "'first'", "[null]"
    result, tried = reduced(DATA, f"[{','.join(items)}]", r"null")
    assert result == "null" and len(tried) < 50


def test_a_name_is_shortened_wherever_it_stands():
    text = "let total = 12; let other = 5; while other { return total + 1; }"
    assert re.fullmatch(r"let a=.;return a;", reduced(BRACES, text, r"let (\w+)\b.*return \1\b")[0])


def test_a_failure_may_need_a_comment_or_white_space():
    assert reduced(BRACES, "let x = 1;  /* keep\nthis */ return x + 2;\n", r"/\*.*\n")[0] == "/*\n*/"


def test_an_input_that_does_not_parse_is_reduced():
    text = "{'a':[1,2,\n{'b':[3,,4]},\n'c'],'d':null"
    assert reduced(DATA, text, r"\[[^]]*,,")[0] == "[,,"


def test_at_a_limit_the_shortest_so_far_is_kept():
    def test(text):
        if len(text) < 30:
            raise KeyboardInterrupt
        return "needle" in text

    text = CASES["characters"][1]
    assert reduce(DATA, text, test, time_limit=0) == text
    assert "needle" in reduce(DATA, text, test)


def test_an_input_that_is_not_interesting_is_an_error():
    with pytest.raises(GramloomError, match=r"not find the input interesting \(ZeroDivisionError"):
        reduce(DATA, "[1]", lambda text: 1 / 0)


def test_the_command_keeps_every_byte_and_never_its_input(command):
    save_grammar(DATA, "data.gram")
    Path("in.txt").write_bytes(b"[1,'a\xff\r\nb']")
    Path("t.py").write_text("import sys\nsys.exit(b'\\xff\\r' not in open(sys.argv[1], 'rb').read())")
    line = ["reduce", "data.gram", "in.txt", "--test", f"{Path(sys.executable).as_posix()} -S t.py {{}}"]
    assert command(*line, "-o", "out.txt")[0] == 0 and Path("out.txt").read_bytes() == b"\xff\r"
    status, _, errors = command(*line, "-o", "in.txt")
    assert status == 2 and "also an input" in errors


def test_a_long_token_gives_way_to_a_short_one_of_another_kind():
    grammar = read_grammar('call ::= "f" "(" value ")"\nvalue ::= "..." | NUMBER\n%token NUMBER ::= [0-9]+')
    assert reduce(grammar, "f(...)", lambda text: True) == "f(0)"

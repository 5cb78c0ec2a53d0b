import ipaddress
import json
import os
import re
import sys
import time
from pathlib import Path

import pytest
from reference.grammars import all_strings

from gramloom import GramloomError, Parser, learn, load_samples, read_grammar, sample

EXAMPLES = Path(__file__).parents[2] / "examples"
DOCUMENTS = load_samples(EXAMPLES / "documents").texts
SUMS = ["1+20", "(3)", "4*(5+16)", "7"]


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def is_sum(text, parser=Parser(read_grammar('S ::= T ([+*] T)*\nT ::= [0-9]+ | "(" S ")"'))):  # noqa: B008
    return parser.accepts(text)


def test_json_from_a_few_files():
    asked = []
    result = learn(DOCUMENTS, oracle=lambda text: (asked.append(text), json.loads(text)))
    assert result.queries == len(asked) < 1.3 * len(set(asked))
    assert (result.precision, result.counterexample, result.stopped) == (1, None, "converged")
    assert all(map(is_json, sample(result.grammar, 300, length=(1, 80))))
    unseen = [' [ [ ],{"\\u00e9\\/東":-0.50E+7}]\r\n', '""', "0", '{"a":{"":[null]}}']
    assert all(Parser(result.grammar).accepts_all(unseen))
    assert {"value", "string", "ws"} <= set(result.grammar.alternatives)


def test_a_parser_may_return_false_as_its_value():
    assert Parser(learn(["[1, 2]", "false", "[true]"], oracle=json.loads).grammar).accepts("[false]")


def test_numbers_keep_their_range():
    parser = Parser(learn(["10.0.3.41", "192.168.7.1"], oracle=ipaddress.IPv4Address).grammar)
    assert parser.accepts_all(["255.0.99.249", "256.1.1.1", "1.01.1.1", "1.1.1"]) == [
        True,
        False,
        False,
        False,
    ]


def test_comments_hold_anything_up_to_the_line_end():
    pattern = re.compile(r"([a-z]+ *= *[0-9]+ *(#.*)?\n)+")
    examples = ["ab = 1\n", "cd = 22 # a note\nef = 3\n", "gh = 45 # it's (odd\n"]
    parser = Parser(learn(examples, oracle=lambda text: bool(pattern.fullmatch(text))).grammar)
    assert parser.accepts_all(['xy=7#] "é=\nz = 1\n', "xy = 7 # no end"]) == [True, False]


def test_a_formal_language_is_exact():
    def oracle(text):
        return text == text[::-1] and set(text) <= set("ab")

    parser, strings = Parser(learn(["aba", "abba", "bab", "aabaa"], oracle=oracle).grammar), all_strings(8)
    assert parser.accepts_all(strings) == list(map(oracle, strings))


@pytest.mark.parametrize(
    "limit", [{"max_queries": n} for n in (0, 9, 60)] + [{"max_steps": 70}, {"time_limit": 0}]
)
def test_a_run_cut_short_is_still_consistent(limit):
    result = learn(DOCUMENTS, ["[1,]", "{1}"], is_json, **limit)
    assert result.stopped.endswith("limit") and result.queries <= limit.get("max_queries", 150)
    assert (
        Parser(result.grammar).accepts_all([*DOCUMENTS, "[1,]", "{1}"])
        == [True] * len(DOCUMENTS) + [False] * 2
    )


@pytest.mark.parametrize("stop", [3, 40, 150])
def test_a_stopped_run_does_not_ask_again(tmp_path, stop):
    asked = []

    def oracle(text):
        if len(asked) == stop and not (tmp_path / "stopped").exists():
            (tmp_path / "stopped").touch()
            raise KeyboardInterrupt
        asked.append(text)
        return is_sum(text)

    first = learn(SUMS, oracle=oracle, checkpoint=tmp_path / "answers")
    assert first.stopped == "interrupted" and all(Parser(first.grammar).accepts_all(SUMS))
    assert (
        learn(SUMS, oracle=oracle, checkpoint=tmp_path / "answers").grammar
        == learn(SUMS, oracle=is_sum).grammar
    )
    assert len(asked) < 1.3 * len(set(asked))
    with pytest.raises(GramloomError, match="the oracle was"):
        learn(SUMS, oracle=is_sum, checkpoint=tmp_path / "answers")


def test_a_checkpoint_never_overwrites_another_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(GramloomError, match="is not a checkpoint"):
        learn(SUMS, oracle=is_sum, checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("oracle", "message"),
    [
        (len, "accepts anything"),
        (re.compile("[0-9]+").fullmatch, r"does not accept the example \"\(3\)\".*it returned None"),
        (int, r"does not accept the example \"\(3\)\".*ValueError"),
        ("no-such-program-here", "cannot start"),
        (f"{sys.executable} -S -c 'raise SystemExit(\"no input file\")'", "exit status 1: no input file"),
        (lambda text: time.sleep(9), "no answer within"),
        (7, "not a function"),
    ],
)
def test_a_useless_oracle_is_reported_at_once(oracle, message):
    with pytest.raises(GramloomError, match=message):
        learn(SUMS, oracle=oracle, oracle_timeout=0.1 if "within" in message else 20)


def test_a_crash_is_a_rejection(command):
    Path("sums.txt").write_text("1+2\n34\n5+67+8\n")
    Path("o.py").write_text(
        "import os, re\ndef check(text):\n"
        "    if text.startswith('0'):\n        os._exit(0)\n"
        "    return bool(re.fullmatch(r'[0-9]+(\\+[0-9]+)*', text))\n"
    )
    status, output, errors = command(
        "learn", "sums.txt", "--oracle-python", "o.py:check", "--json", "--jobs", 1
    )
    assert status == 0 and "the oracle crashed on" in errors and "Measured precision" in errors
    assert Parser(read_grammar(json.loads(output)["grammar"])).accepts_all(["9+10", "0+1"]) == [True, False]


@pytest.mark.skipif(os.name != "posix", reason="uses grep")
def test_a_command_as_the_oracle(command):
    Path("s.txt").write_text("ab:12\ncde:3\n")
    status, output, _ = command("learn", "s.txt", "--oracle", "grep -qzxE [a-z]+:[0-9]+ {}")
    assert status == 0
    assert Parser(read_grammar(output)).accepts_all(["z:007", "z:", "Z:1"]) == [True, False, False]


def test_what_no_grammar_can_say_is_reported():
    result = learn(
        ["12=12", "345=345", "67=67", "8=8"], oracle=lambda text: bool(re.fullmatch(r"(\d+)=\1", text))
    )
    assert result.precision < 1 and "counter-example" in result.summary()
    left, _, right = result.counterexample.partition("=")
    assert left != right and Parser(result.grammar).accepts(result.counterexample)

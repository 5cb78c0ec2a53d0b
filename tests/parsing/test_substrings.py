import json
import random
from pathlib import Path

import pytest
from reference.formats import BRACES, INDENTED, WORDS
from reference.grammars import random_grammar

from gramloom import Parser, find, read_grammar
from gramloom.parsing import substrings


def naive(grammar, text):
    parser, start, spans = Parser(grammar), 0, []
    while start < len(text):
        end = next((end for end in range(len(text), start, -1) if parser.accepts(text[start:end])), None)
        spans += [(start, end)] if end else []
        start = end or start + 1
    return spans


@pytest.mark.parametrize("seed", range(60))
def test_matches_are_the_leftmost_longest(seed, monkeypatch):
    if seed % 2:  # so that the backward pass is used at once
        monkeypatch.setattr(substrings, "_WASTE", -substrings._SLICE_TOKENS / 24)
        monkeypatch.setattr(substrings.Finder, "_search", one_place_at_a_time)
    grammar, text = random_grammar(seed), "".join(random.Random(seed).choices("aabbc", k=24))
    assert [match[1:3] for match in find(grammar, text)] == naive(grammar, text)


def one_place_at_a_time(self, codes, may_start, begin, whole=substrings.Finder._search):
    return whole(self, codes, may_start[: begin + 1], begin)


@pytest.mark.parametrize(
    ("rules", "run"), [('s ::= w "@" w\nw ::= [a-z]+', "a"), ('s ::= "(" s* ")" | "a@a"', "(")]
)
def test_attempts_that_fail_late_cost_linear_work(rules, run, monkeypatch):
    read, whole = [], substrings.Finder._search
    monkeypatch.setattr(
        substrings.Finder, "_search", lambda *arguments: read.append(whole(*arguments)) or read[-1]
    )
    assert [match.text for match in find(read_grammar(rules), run * 20_000 + " a@a")] == ["a@a"]
    assert sum(each[2] for each in read) < 50 * 20_000


def test_words_keep_their_spacing():
    found = find(WORDS, "wildcats see dogs  chase\ncats now")
    assert [(match.text, match.line, match.column) for match in found] == [("dogs  chase\ncats", 1, 14)]


def test_the_text_around_a_match_is_not_cut_into_tokens():
    long = "return 'x" + "y" * 9000 + "';"
    text = f"It's let a = 1; and § outlet b = 2;\nbut 'let c /* ? */ = 3; return c;'. {long}."
    assert [match.text for match in find(BRACES, text)] == [
        "let a = 1;",
        "let c /* ? */ = 3; return c;",
        long,
    ]
    assert [match.text for match in find(INDENTED, "So:\nif a:\n  b = c\nthen we stop\n")] == [
        "if a:\n  b = c"
    ]


def test_the_command_gives_places(command):
    Path("call.gram").write_text('call ::= "log(" [^()]* ")"')
    Path("code.txt").write_text("start\n  x = log(1) + log(a,\nb)\n")
    assert command("find", "call.gram", "code.txt")[:2] == (
        0,
        "code.txt:2:7: log(1)\ncode.txt:2:16: log(a,\\nb)\n",
    )
    first = json.loads(command("find", "call.gram", "code.txt", "--json")[1])[0]
    assert first == {"file": "code.txt", "text": "log(1)", "start": 12, "end": 18, "line": 2, "column": 7}
    Path("code.txt").write_text("log(")
    assert command("find", "call.gram", "code.txt")[:2] == (1, "")

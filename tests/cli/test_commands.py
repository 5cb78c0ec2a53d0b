import io
import json
from pathlib import Path

import pytest


@pytest.fixture
def files(command):
    Path("g.gram").write_text('S ::= "-"? [0-9]+ | S "+" S')
    Path("s.csv").write_text("text,label\n1+2,1\n1+,0\n1+2,1\n7,0\nx,1\n")


def test_check_labels_prints_a_verdict_a_line(command, files):
    assert command("check", "g.gram", "s.csv", "--labels")[:2] == (0, "1\n0\n1\n1\n0\n")


def test_check_summarises_and_explains(command, files):
    status, output, _ = command("check", "g.gram", "s.csv")
    assert status == 1
    assert "s.csv, line 5: accepted, but labelled invalid" in output
    assert 's.csv, line 6: unexpected "x"' in output
    summary = json.loads(command("check", "g.gram", "s.csv", "--json")[1])
    assert (summary["precision"], summary["recall"]) == (2 / 3, 2 / 3)


def test_samples_can_be_piped_to_check(command, files, monkeypatch):
    lines = command("sample", "g.gram", "-n", 5, "--length", "3:6", "--jsonl")[1]
    assert [3 <= len(json.loads(line)["text"]) <= 6 for line in lines.splitlines()] == [True] * 5
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert command("check", "g.gram", "-")[0] == 0


def test_parse(command, files):
    assert command("parse", "g.gram", "-1")[:2] == (0, 'S\n  "-"\n  "1"\n')
    assert json.loads(command("parse", "g.gram", "1+2+3", "--json")[1])["parses"] == 2
    status, _, errors = command("parse", "g.gram", "")
    assert (status, 'expected "-", [0-9]' in errors) == (1, True)


def test_show_and_convert(command, files):
    assert command("convert", "g.gram", "-o", "g.lark")[0] == 0
    status, output, _ = command("show", "g.lark", "-o", "g.html")
    assert (status, "infinite; sentences have 1 or more characters" in output) == (0, True)
    assert "<svg" in Path("g.html").read_text()
    assert json.loads(command("show", "g.gram", "--json")[1])["alternatives"] == 2


def test_learn_keeps_awkward_samples(command):
    texts = ["0011", "NA", "null", "", "[/x]", "$a$", "<b>"]
    Path("s.txt").write_text("\n".join(texts))
    Path("bad.txt").write_text("11\nnan\n")
    status, output, errors = command("learn", "s.txt", "--negative", "bad.txt", "-o", "g.gram")
    assert (status, '"[/x]"' in output, "Wrote g.gram" in errors) == (0, True, True)
    assert command("check", "g.gram", "s.txt", "bad.txt", "--labels")[1].split() == ["1"] * 7 + ["0"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check missing.gram s.csv", "missing.gram: cannot be read"),
        ("learn s.csv -o s.csv", "not a grammar format"),
        ("convert g.gram -o g.gram", "it is also an input"),
        ("learn s.csv -o nowhere/g.gram", "folder does not exist"),
        ("learn s.csv --time-limit=-1", "time limit"),
        ("sample g.gram --length long", "such as 20:40"),
        ("sample g.gram -n many", "many"),
        ("lern", "lern"),
    ],
)
def test_bad_input_gives_status_2_and_a_message(command, files, arguments, message):
    status, output, errors = command(*arguments.split())
    assert (status, output) == (2, "")
    assert message in errors


def test_a_grammar_that_its_format_cannot_hold_is_still_saved(command):
    Path("s.jsonl").write_text(json.dumps({"text": "a\nb"}))
    status, _, errors = command("learn", "s.jsonl", "-o", "g.cfg")
    assert (status, "wrote g.cfg.gram instead" in errors) == (2, True)
    assert command("check", "g.cfg.gram", "s.jsonl")[0] == 0


def test_any_rule_or_token_can_be_the_start(command):
    Path("g.gram").write_text('a ::= "let" b\nb ::= N "=" N\n%token N ::= [a-z]+\n%skip S ::= " "')
    assert command("parse", "g.gram", "x = y", "--start", "b")[0] == 0
    assert command("parse", "g.gram", "x = let", "--start", "b")[0] == 1
    assert command("sample", "g.gram", "--start", "N", "-n", 1)[1].strip().isalpha()
    assert "<bb> is not defined; did you mean <b>?" in command("show", "g.gram", "--start", "bb")[2]
    Path("s.txt").write_text("x = y\n")
    assert "<bb> is not defined" in command("learn", "s.txt", "--from", "g.gram", "--start", "bb")[2]
    assert (
        "<bb> is not defined"
        in command("study", "--grammar", "g.gram", "--command", "wc", "--start", "bb")[2]
    )

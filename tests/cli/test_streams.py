import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gramloom.cli import app

ESCAPE = "\x1b[2J\x07\x9b"
GRAMLOOM = [sys.executable, "-m", "gramloom"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bell.gram").write_text('s ::= "a\\x1b[2J\\nb"')
    rows = [f"{n % 7},{ESCAPE}{'ab'[n % 2]},{ESCAPE}{'xy'[n % 2]}" for n in range(40)]
    Path("t.csv").write_text("\n".join([f"size,kind{ESCAPE},class{ESCAPE}", *rows]), "utf-8")


def test_no_command_passes_on_an_escape(command):
    lines = [
        ["still", "cv", "t.csv", "--folds", 2],
        ["evolve", "--data", "t.csv", "--generations", 1, "--population", 10, "-o", "m.json"],
        ["predict", "m.json", "t.csv"],
        ["check", f"absent{ESCAPE}.gram", "t.csv"],
        ["check", f"--{ESCAPE}"],
    ]
    for line in lines:
        printed = "".join(command(*line)[1:])
        assert not set(printed) & set("\x1b\x07\x9b"), line
        assert "\\u001b[2J" in printed or "\\x1b[2J" in printed, line


def test_sentences_reach_a_pipe_exactly():
    assert (
        subprocess.check_output([*GRAMLOOM, "sample", "bell.gram", "-n", "1", "--quiet"]) == b"a\x1b[2J\nb\n"
    )


def test_sentences_reach_a_terminal_escaped(command, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert command("sample", "bell.gram", "-n", 1)[1] == "a\\u001b[2J\nb\n"
    assert json.loads(command("sample", "bell.gram", "-n", 1, "--json")[1]) == ["a\x1b[2J\nb"]


@pytest.mark.parametrize(("line", "status"), [("check bell.gram x.txt", 1), ("sample bell.gram -n 50000", 0)])
def test_a_reader_that_leaves_changes_no_status(line, status):
    Path("x.txt").write_text("x\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*GRAMLOOM, *line.split()], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status


def test_a_fault_of_ours_does_not_pass_for_a_rejection(monkeypatch, capsys):
    monkeypatch.setattr(app, "handle_interrupts", lambda: None)
    monkeypatch.setattr(app.gc, "freeze", lambda: None)
    monkeypatch.setattr(app, "run", lambda _: 1 / 0)
    with pytest.raises(SystemExit, match="70"):
        app.main()
    assert "ZeroDivisionError" in capsys.readouterr().err

import os
import sys
import tempfile
from pathlib import Path

import pytest

from gramloom import Command, FileFunction, GramloomError
from gramloom.runtime.user_code.workers import Workers

TOOL = """
import sys
from pathlib import Path

def store(name):
    Path(name).write_text("overwritten")
    return len(name)

def show(name):
    return Path(name).read_text()

def extend(name):
    with open(name, "r+") as file:
        file.write("X")
    return show(name)

if __name__ == "__main__":
    print(store(sys.stdin.read()), *(Path(word.rpartition("=")[2]).read_text() for word in sys.argv[1:]))
"""
PYTHON = Path(sys.executable).as_posix()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("home/data", "temporary"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "home")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    Path("tool.py").write_text(TOOL)
    Path("notes").write_text("mine")
    Path("data/x.txt").write_text("x")


def files():
    return {
        path: path.read_bytes() for path in Path("..").rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


def run(code, texts):
    with Workers(code, jobs=1) as workers:
        return workers.map(texts)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (f"{PYTHON} tool.py", ""),
        (f"{PYTHON} ./tool.py data/x.txt --file=data/x.txt notes", " x x mine"),
        (f"{PYTHON} -m tool", ""),
        (f"sh -c 'cat | {PYTHON} tool.py \"data/x.txt\"'", " x"),
    ],
)
def test_a_command_finds_its_files_and_changes_none(line, shown):
    before = files()
    outcomes = run(Command(line), ["notes", "../notes"])
    assert [outcome.output.strip() for outcome in outcomes] == [f"5{shown}", f"8{shown}"]
    assert files() == before and not os.listdir("../temporary")  # noqa: PTH208


def test_words_that_are_no_paths_stay_as_they_are():
    assert run(Command("echo . s/a/b/ data/ -x absent.txt"), [""])[0].output.split() == [
        ".", "s/a/b/", f"{Path.cwd()}/data/", "-x", "absent.txt"
    ]  # fmt: skip


def test_a_function_reads_copies_and_changes_nothing():
    before = files()
    assert run(FileFunction("tool.py:store"), ["notes", "new", "../../notes"]) == [5, 3, 11]
    assert run(FileFunction("tool.py:show"), ["notes", "data/x.txt", "../home/notes"]) == [
        "mine",
        "x",
        "mine",
    ]
    assert run(FileFunction("tool.py:extend"), ["notes"]) == ["Xine"]
    assert files() == before and not os.listdir("../temporary")  # noqa: PTH208


def test_a_working_folder_can_be_named():
    run(FileFunction("tool.py:store", workdir="data"), ["a"])
    run(Command(f"{PYTHON} tool.py", workdir="data"), ["b"])
    assert {path.name for path in Path("data").iterdir()} == {"a", "b", "x.txt"}
    with pytest.raises(GramloomError, match="the working folder absent does not exist"):
        Command("cat", workdir="absent")


def test_generated_input_reaches_no_file_of_the_user(command):
    os.chdir("home")
    Path("names.txt").write_text("notes\nab\nxyz\n")
    Path("word.gram").write_text("word ::= [a-z]+")
    before = files()
    assert command("learn", "names.txt", "--oracle-python", "tool.py:store", "--max-queries", 60)[0] == 0
    search = ["evolve", "word.gram", "--population", 5, "--generations", 1, "--start-from", "names.txt"]
    assert command(*search, "--fitness", "tool.py:store")[0] == 0
    assert command(*search, "--command", f"{PYTHON} tool.py")[0] == 0
    assert files() == before
    assert command(*search, "--fitness", "tool.py:store", "--workdir", ".")[0] == 0
    assert Path("notes").read_text() == "overwritten"

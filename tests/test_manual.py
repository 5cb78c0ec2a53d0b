"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from gramloom import analyse, read_grammar

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name
    )


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_python_examples_run(page, scratch):
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > 2


@pages_with("gram")
def test_grammars_load(page):
    assert all(analyse(read_grammar(block)).alternatives for block in blocks(page, "gram"))


def test_the_readme_commands_run(scratch, command):
    lines = [
        line[2:] for block in blocks(PAGES[0], "console") for line in block.splitlines() if line[:2] == "$ "
    ]
    assert [command(*shlex.split(line)[1:])[0] for line in lines] == [0] * len(lines) != []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_way_from_files_to_a_fault(scratch, command):
    (block,) = blocks(ROOT / "docs" / "testing.md", "console")
    learned, fuzzed = (command(*shlex.split(line)[2:]) for line in block.splitlines()[:2])
    assert (learned[0], fuzzed[0]) == (0, 1)
    assert block.splitlines()[2] in fuzzed[1] and "Found 2 distinct failures" in fuzzed[1]


@pytest.mark.parametrize("user", ["researchers", "linguists", "analysts"])
def test_the_commands_of_a_first_page_run(user, scratch, command):
    lines = "".join(blocks(ROOT / "docs" / f"for-{user}.md", "console")).splitlines()
    assert [command(*shlex.split(line)[2:])[0] for line in lines] == [0] * len(lines) != []

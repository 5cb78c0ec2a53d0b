"""The manual's examples for Atheris and AFL++, where those are installed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gramloom

EXAMPLES = Path(__file__).parents[2] / "examples"
JSON = r"""
value ::= "{" (pair ("," pair)*)? "}" | "[" (value ("," value)*)? "]" | STRING | NUMBER | "true" | "false" | "null"
pair ::= STRING ":" value
%token STRING ::= "\"" ([a-zA-Z ] | "\\\"")* "\""
%token NUMBER ::= "-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ("e-" [0-9])?
%skip SPACE ::= [ \n]+
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLES / "documents", "corpus")
    Path("json.gram").write_text(JSON)


def test_damage_builds_on_an_input_that_does_not_parse():
    mutator = gramloom.Mutator(gramloom.load_grammar("json.gram"), ['{"key": 1}'])
    broken = b"[[[[ 1 2 3 4 5 6 7 8 \xff"
    found = [mutator.damage_bytes(broken, 30, seed) for seed in range(200)]
    assert found == [mutator.damage_bytes(broken, 30, seed) for seed in range(200)]
    assert max(map(len, found)) == 30 and sum(each.startswith(b"[[[[") for each in found) > 80
    assert any(b"key" in each for each in found) and any(b"null" in each for each in found)


def test_atheris_finds_a_fault_with_our_mutator():
    pytest.importorskip("atheris")
    line = [sys.executable, EXAMPLES / "atheris_harness.py", "json.gram", "corpus", "-runs=20000", "-seed=1"]
    errors = subprocess.run(line, capture_output=True, text=True)
    assert "outline.py" in errors.stdout + errors.stderr
    (crash,) = Path().glob("crash-*")
    assert isinstance(json.loads(crash.read_bytes()), dict | list)


@pytest.mark.skipif(not shutil.which("afl-fuzz"), reason="AFL++ is not installed")
def test_afl_finds_a_fault_with_our_mutator():
    """With -n the target need not be compiled for AFL++."""
    settings = "CUSTOM_MUTATOR_ONLY DISABLE_TRIM BENCH_UNTIL_CRASH NO_UI NO_AFFINITY SKIP_CPUFREQ"
    environment = os.environ | {
        f"AFL_{name}": "1" for name in [*settings.split(), "I_DONT_CARE_ABOUT_MISSING_CRASHES"]
    }
    environment |= {"AFL_PYTHON_MODULE": "gramloom.afl", "PYTHONPATH": os.pathsep.join(sys.path)}
    environment |= {"GRAMLOOM_GRAMMAR": "json.gram", "GRAMLOOM_SEEDS": "corpus"}
    target = [shutil.which("sh"), "-c", """case "$(cat)" in *'"":'*) kill -ABRT $$;; esac"""]
    line = ["afl-fuzz", "-n", "-E", "3000", "-i", "corpus", "-o", "afl", "--", *target]
    output = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=200)
    if "Python module" in output.stdout and "Failed to load" in output.stderr:
        pytest.skip("AFL++ was built with another version of Python")
    crashes = [path.read_text() for path in Path("afl").rglob("crashes*/id*")]
    assert crashes, output.stdout[-2000:] + output.stderr[-2000:]
    assert all('"":' in text and json.loads(text) for text in crashes)

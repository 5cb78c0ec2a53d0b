import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from reference.formats import DATA

from gramloom import FileFunction, GramloomError, Parser, fuzz, read_grammar, save_grammar

SEEDS = ["{'a':[1,2],'b':'text'}", "[null,{'c':3}]"]
TARGET = """
class Invalid(ValueError): pass

def run(text):
    open("litter", "w").close()
    if "''" in text:
        raise Invalid(text)
    if "[[[" in text:
        [].pop()
    if ":{}" in text:
        return 1 / 0
"""


def target(text):
    if "[[[" in text:
        raise IndexError(text)
    if ":{}" in text:
        raise IndexError("elsewhere")


def summary(result):
    return result.runs, [(fault.run, fault.count, fault.input, fault.reduced) for fault in result.faults]


def test_each_fault_is_kept_once_whole_and_reduced(command):
    save_grammar(DATA, "data.gram")
    Path("t.py").write_text(TARGET)
    line = "fuzz data.gram --target-python t.py:run --rejects ValueError --runs 600 --jobs 1 -o found --json"
    status, output, _ = command(*line.split())
    result = json.loads(output)
    faults = sorted(result["faults"], key=lambda fault: fault["cause"])
    assert (status, result["runs"]) == (1, 600) and result["rejected"] > 0 and not Path("litter").exists()
    assert [re.sub("[a-z]", "a", fault["reduced"]) for fault in faults] == ["[[[]]]", "{'a':{}}"]
    assert faults[1]["cause"] == "ZeroDivisionError: division by zero, in t.py, line 11"
    for fault in faults:
        assert Path(fault["file"]).read_bytes() == fault["input"].encode() and fault["explanation"]
    repeated = subprocess.run([sys.executable, *shlex.split(faults[0]["command"])[1:]], capture_output=True)
    assert b"IndexError" in repeated.stderr and len(os.listdir("found")) == 6  # noqa: PTH208


def test_a_target_that_never_fails(command):
    save_grammar(DATA, "data.gram")
    Path("t.py").write_text("def run(text): pass")
    status, output, _ = command(
        "fuzz", "data.gram", "--target-python", "t.py:run", "--runs", 50, "-o", "found"
    )
    assert status == 0 and output.startswith("Found 0 distinct failures in 50 runs")


@pytest.mark.skipif(os.name != "posix", reason="it uses a shell")
def test_a_command_fails_by_a_signal_and_not_by_a_status():
    script = 'case "$(cat)" in *null*) echo "bad: $$" >&2; kill -ABRT $$;; *{*) exit 3;; *) exit 1;; esac'
    line = shlex.join(["sh", "-c", script])
    result = fuzz(DATA, line, SEEDS, runs=40, explain=False)
    assert [(fault.reduced, "signal 6" in fault.cause) for fault in result.faults] == [("null", True)]
    assert result.rejected + result.faults[0].count == 40
    assert len(fuzz(DATA, line, SEEDS, runs=40, crash_statuses=[3], explain=False).faults) == 2
    with pytest.raises(GramloomError, match="a command has exit statuses"):
        fuzz(DATA, line, rejects=["ValueError"])


def test_a_hang_is_found_and_reduced():
    result = fuzz(
        DATA, lambda text: "null" in text and time.sleep(99), SEEDS, runs=3, timeout=0.3, explain=False
    )
    assert [(fault.kind, fault.reduced) for fault in result.faults] == [("hang", "null")]


def test_a_failure_that_does_not_repeat_is_kept_and_marked():
    once = iter([1])
    (fault,) = fuzz(DATA, lambda text: text in SEEDS or 1 / (next(once, 0) - 1), SEEDS, runs=20).faults
    assert (fault.run, fault.repeats) == (len(SEEDS) + 1, False) and "did not fail again" in str(fault)


@pytest.mark.parametrize("near_misses", [False, True])
def test_invalid_inputs_are_tried_only_on_request(near_misses):
    tried = []
    assert fuzz(DATA, tried.append, SEEDS, runs=1100, near_misses=near_misses).runs == 1100
    assert len(tried) == 1100 + 2 * len(SEEDS)  # each seed is watched twice, for the target's words
    assert all(Parser(DATA).accepts_all(tried)) != near_misses


def test_a_run_is_the_same_resumed_or_on_an_executor(tmp_path):
    options = {"explain": False, "checkpoint": tmp_path / "run"}
    whole = summary(fuzz(DATA, target, SEEDS, runs=1300, explain=False))
    assert len(whole[1]) == 2 and fuzz(DATA, target, SEEDS, runs=720, **options).runs == 720
    assert summary(fuzz(DATA, target, SEEDS, runs=1300, **options)) == whole
    with ThreadPoolExecutor(2) as executor:
        assert summary(fuzz(DATA, target, SEEDS, runs=1300, explain=False, executor=executor)) == whole
    with pytest.raises(GramloomError, match="the seeds changed"):
        fuzz(DATA, target, SEEDS[:1], runs=1300, **options)


def test_ctrl_c_during_a_reduction_loses_no_input(tmp_path):
    def interrupt(event):
        if event.stage == "reducing":
            raise KeyboardInterrupt

    result = fuzz(DATA, target, SEEDS, output=tmp_path, progress=interrupt)
    assert result.stopped == "interrupted" and result.faults
    assert all(Path(fault.file).read_text() == fault.input for fault in result.faults)


def test_near_misses_put_known_words_in_new_places():
    grammar = read_grammar('list ::= item ("," item)*\nitem ::= "open" "(" ")" | "shut"')

    def target(text):
        assert "open(shut" not in text

    assert not fuzz(grammar, target, ["open(),shut"], runs=1500, explain=False).faults
    assert fuzz(grammar, target, ["open(),shut"], runs=1500, near_misses=True, explain=False).faults


@pytest.mark.parametrize("key", ["verbosity", "x-y z"])
def test_a_key_that_only_the_target_knows_is_tried_in_a_sentence(key, tmp_path):
    (tmp_path / "keyed.py").write_text(
        f"def run(text):\n    assert {key!r} not in text.split(chr(34))[1::2]\n"
    )
    grammar = read_grammar("""
        object ::= "{" STRING ":" (STRING | object) "}"
        %token STRING ::= "\\"" [^"]* "\\""
    """)
    result = fuzz(
        grammar, FileFunction(f"{tmp_path}/keyed.py:run"), ['{"a":"b"}'], runs=1000, jobs=1, explain=False
    )
    assert [f'"{key}"' in fault.reduced for fault in result.faults] == [True]
    assert Parser(grammar).accepts(result.faults[0].input)

import contextlib
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.commands import Command, Finished
from gramloom.runtime.user_code.functions import FileFunction
from gramloom.runtime.user_code.outcomes import Failure
from gramloom.runtime.user_code.workers import Workers


def run(code, items, **options):
    with Workers(code, **options) as workers:
        return [each.kind if isinstance(each, Failure) else each for each in workers.map(items)]


def evaluator():
    def evaluate(text):
        return eval(text, {"os": os, "re": re, "signal": signal, "sys": sys, "time": time})

    return evaluate


SPIN = "[0 for _ in iter(int, 1) if 0]"


@pytest.mark.parametrize("where", ["inline", "processes", "executor"])
def test_every_place_gives_the_same_outcomes(where):
    texts = ["1", "1/0", SPIN, "sys.exit(3)", "next(iter(()))", "bytes(1 << 60)", *map(str, range(500))]
    with ThreadPoolExecutor(2) as pool:
        options = {"inline": {}, "processes": {"processes": True}, "executor": {"executor": pool}}[where]
        outcomes = run(evaluator(), texts, timeout=0.5, **options)
    assert outcomes == [1, "raised", "timed out", "raised", "raised", "crashed", *range(500)]


def test_inline_calls_are_stopped_in_sleeps_and_patterns():
    texts = ["time.sleep(99)", "re.match('(a*)*b', 'a' * 99)", "2"]
    assert run(evaluator(), texts, timeout=0.2) == ["timed out", "timed out", 2]
    assert signal.getsignal(signal.SIGALRM) == signal.SIG_DFL


def test_a_swallowed_time_out_is_no_answer():
    def swallow(seconds):
        with contextlib.suppress(BaseException):
            time.sleep(seconds)
        return True

    assert run(swallow, [99, 0], timeout=0.2) == ["timed out", True]


@pytest.mark.parametrize("processes", [False, True])
def test_stop_gives_the_first_outcomes(processes):
    with Workers(time.sleep, processes=processes) as workers:
        outcomes = workers.map([0.01] * 9999, stop=lambda: True)
    assert outcomes == [None] * len(outcomes) and len(outcomes) < 9999


def test_a_lost_worker_costs_only_its_item():
    deaf = "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM]), time.sleep(99)"
    texts = [*"12345678", "os._exit(0)", "9", "os.kill(os.getpid(), 9)", "re.match('', '')", deaf]
    expected = [*range(1, 9), "crashed", 9, "crashed", "<Match>", "timed out"]
    assert run(evaluator(), texts, processes=True, timeout=0.5, jobs=2) == expected


@pytest.mark.parametrize("processes", [False, True])
def test_one_call_gives_what_a_batch_does(processes):
    texts = ["1", "1/0", "time.sleep(99)", "sys.exit(3)", *["os._exit(0)"] * processes, "2"]
    with Workers(evaluator(), processes=processes, timeout=0.3) as workers:
        outcomes = [getattr(outcome, "kind", outcome) for outcome in map(workers.call, texts)]
    assert outcomes == [1, "raised", "timed out", "raised", *["crashed"] * processes, 2]


@pytest.mark.parametrize("code", [time.sleep, "in processes", Command("sleep 999")])
def test_stop_does_not_wait_for_a_call_that_hangs(code):
    options = {"processes": True} if code == "in processes" else {}
    with Workers(time.sleep if options else code, timeout=None, **options) as workers:
        assert workers.map(["" if isinstance(code, Command) else 999] * 3, stop=lambda: True) == []
        assert workers.call("" if isinstance(code, Command) else 999, seconds=0.1).kind == "timed out"


def test_a_function_from_a_file(tmp_path, capfd):
    (tmp_path / "neighbour_of_random.py").write_text("FACTOR = 2")
    (tmp_path / "random.py").write_text(
        "import os\nfrom neighbour_of_random import FACTOR\nprint('loading')\n"
        "def size(text):\n    print('called')\n    os.write(1, b'raw')\n    return FACTOR * len(text)"
    )
    function = pickle.loads(pickle.dumps(FileFunction(f"{tmp_path}/random.py:size")))
    assert run(function, ["abc"]) == [6]
    output, errors = capfd.readouterr()
    assert output == "" and errors.count("called") == 1


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "f.py", "FILE.py:FUNCTION"),
        ("", "g.py:f", "cannot be read"),
        ("def g(text): pass", "f.py:f", "no function f; it has g"),
        ("def f(): pass", "f.py:f", "one argument"),
        ("\ndef f(", "f.py:f", "line 2: .*SyntaxError"),
        ("\n\nimport absent_module", "f.py:f", "line 3: .*absent_module"),
    ],
)
def test_a_bad_function_is_named(tmp_path, source, name, message):
    (tmp_path / "f.py").write_text(source)
    with pytest.raises(GramloomError, match=message):
        FileFunction(f"{tmp_path}/{name}")


def test_commands():
    for line in ["cat", "cat {}", "sh -c 'cat < {}'"]:
        assert run(Command(line), ["é $(x)\r\n", ""]) == [Finished(0, "é $(x)\r\n", ""), Finished(0, "", "")]
    assert run(Command("echo {}.c"), [""])[0].output.endswith(".c\n")
    scripts = ["echo no >&2; exit 3", "kill -9 $$", "sleep 99", "sleep 99 & echo 1"]
    expected = [Finished(3, "", "no\n"), "crashed", "timed out", Finished(0, "1\n", "")]
    assert run(Command("sh"), scripts, timeout=1) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [("", "empty"), ("no-such-program x", "no such program"), ("cat 'a", "quotation"), ("cat | wc", "sh -c")],
)
def test_a_bad_command_is_named(line, message):
    with pytest.raises(GramloomError, match=message):
        Command(line)


def test_a_script_with_no_interpreter_cannot_start(tmp_path):
    (tmp_path / "script").write_text("#!/no/such/interpreter\n")
    (tmp_path / "script").chmod(0o755)
    with pytest.raises(GramloomError, match="cannot start"):
        run(Command([str(tmp_path / "script")]), ["a"])


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("code", ["Command('sh')", "os.system"])
def test_no_process_outlives_the_run(tmp_path, code, sent):
    """The pipe reaches its end only when the grandchild that holds it open has gone."""
    os.mkfifo(tmp_path / "pipe")
    script = (
        "import os, signal; from gramloom.runtime.user_code.workers import *\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"with Workers({code}, processes=True, timeout=None) as workers:\n"
        f"    workers.map(['(sleep 0.2; echo up; sleep 60; echo late) > {tmp_path}/pipe'])"
    )
    with (
        subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.DEVNULL) as parent,
        Path(tmp_path, "pipe").open() as pipe,
    ):
        assert pipe.readline() == "up\n"
        parent.send_signal(sent)
        assert pipe.read() == ""


def test_a_fitness_that_hangs_ends_at_the_time_limit(command):
    Path("word.gram").write_text("word ::= [a-z]+")
    line = ["evolve", "word.gram", "--command", "sleep 999", "--timeout", 999, "--time-limit", 0.1]
    status, _, errors = command(*line)
    assert status == 2 and "no score within the time limit" in errors

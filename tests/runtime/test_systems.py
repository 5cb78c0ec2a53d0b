"""What must hold on every system, with no help from a POSIX shell or its tools."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from gramloom import Command, FileFunction
from gramloom.runtime.user_code.commands import Finished
from gramloom.runtime.user_code.workers import Workers

PROGRAM = """
import faulthandler, subprocess, sys, time
from pathlib import Path

def act(text):
    if text == "crash":
        faulthandler._read_null()
    if text.endswith("pid"):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(999)"])
        Path(text + ".new").write_text(str(child.pid))
        Path(text + ".new").rename(text)
        child.wait()
    return text

if __name__ == "__main__":
    sys.stdout.buffer.write(act(sys.stdin.buffer.read().decode()).encode())
    sys.exit(3)
"""


@pytest.fixture(params=["command", "function"])
def code(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("program.py").write_text(PROGRAM)
    return (
        Command([sys.executable, "program.py"])
        if request.param == "command"
        else FileFunction("program.py:act")
    )


def wait_for_end(pid_file):
    deadline = time.monotonic() + 60
    try:
        while psutil.Process(int(pid_file.read_text())).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, "the grandchild lives on"
            time.sleep(0.01)
    except psutil.NoSuchProcess:
        pass


def test_a_crash_is_no_answer(code):
    with Workers(code, timeout=60) as workers:
        crash, answer = workers.map(["crash", "é\n\r\n"])
    assert crash.kind == "crashed" and "died of" in crash.message
    assert answer in ("é\n\r\n", Finished(3, "é\n\r\n", ""))


def test_a_time_out_ends_the_grandchildren_too(code, tmp_path):
    file = tmp_path / "pid"
    with Workers(code, timeout=None) as workers:
        for seconds in (0.5, 3, 20):  # until the program has had the time to start its child
            if not file.exists():
                assert workers.call(str(file), seconds).kind == "timed out"
        wait_for_end(file)


def test_nothing_outlives_a_run_that_is_killed(code, tmp_path):
    file, made = (
        tmp_path / "pid",
        f"Command({code.words})" if isinstance(code, Command) else f"FileFunction('{code}')",
    )
    script = "from gramloom.runtime.user_code.workers import *\n"
    with subprocess.Popen(
        [sys.executable, "-c", f"{script}Workers({made}, timeout=None).call({str(file)!r})"]
    ) as run:
        while not file.exists():
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()
    wait_for_end(file)

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gramloom

PROGRAM = """
import logging
logging.basicConfig(level="INFO")
from gramloom.caller import answer
print(answer())
"""


def test_the_cache_is_used_follows_imports_and_survives_damage(tmp_path):
    package = shutil.copytree(Path(gramloom.__file__).parent, tmp_path / "gramloom")
    (package / "constant.py").write_text("VALUE = 1\n")
    imports = "from gramloom.constant import VALUE\nfrom gramloom.runtime.jit import jit\n"
    (package / "caller.py").write_text(imports + "@jit\ndef answer():\n    return VALUE\n")

    def run(cache=tmp_path / "cache"):
        environment = os.environ | {"GRAMLOOM_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        return int(done.stdout), "Compiling" in done.stderr

    assert [run(), run()] == [(1, True), (1, False)]
    (package / "constant.py").write_text("VALUE = 2\n")
    assert run() == (2, True)
    indexes = list((tmp_path / "cache").rglob("*.nbi"))
    assert indexes
    for index in indexes:
        index.write_bytes(b"")
    assert [run(), run()] == [(2, True), (2, False)]
    assert run(cache=package / "constant.py" / "cannot exist") == (2, True)


def test_help_does_not_import_the_heavy_libraries():
    program = "import sys; from gramloom.cli.app import run; run(['--help']); print(sorted(sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "'numpy'" not in loaded
    assert "'lark'" not in loaded


INTERRUPTED = """
import signal
import numpy as np
from gramloom.runtime.jit import jit

@jit
def wait(flag):
    total = 0.0
    for step in range(flag):
        total = np.sin(total + step)
    return np.full(1, total), np.zeros(1)

assert [each.tolist() for each in wait(1)] == [[0.0], [0.0]]
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.005)
    while True:
        wait(3_000_000)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a timer signal")
def test_ctrl_c_during_a_kernel_reaches_its_caller(tmp_path):
    environment = os.environ | {"GRAMLOOM_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED], env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("interrupted\n", "")


UNCHANGED = """
import gc
import numpy as np
from numba.core import serialize
from numba.core.registry import cpu_target

def state():
    return dict(vars(serialize)), cpu_target.target_context.get_python_api, gc.get_threshold()

before = state()
from gramloom.runtime.seeds import scramble
scramble(np.uint64(1))
print(state() == before)
"""


def test_numba_is_left_as_it_was(tmp_path):
    environment = os.environ | {"GRAMLOOM_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", UNCHANGED], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\n", "")

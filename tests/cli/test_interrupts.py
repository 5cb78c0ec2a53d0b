import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, threading
import numpy as np
from gramloom.cli import interrupts
from gramloom.runtime.jit import jit

@jit
def work(flag, limit):
    total = 0.0
    for step in range(limit):
        total += np.sin(step)
    return np.full(1, total), flag

work(np.zeros(1), 1)
signal.signal(signal.SIGINT, signal.default_int_handler)
interrupts.handle_interrupts()

def interrupted(limit):
    threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        while True:
            work(np.zeros(1), limit)
    except KeyboardInterrupt:
        print("heard", flush=True)

interrupts.finishing_matters.set()
interrupted(20_000_000)
interrupts.finishing_matters.clear()
interrupted(10**15)
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
def test_ctrl_c_in_a_kernel_is_raised_after_it_or_ends_the_process(tmp_path):
    environment = os.environ | {"GRAMLOOM_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (130, "heard\n", "")

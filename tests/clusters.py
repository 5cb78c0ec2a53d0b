"""A real Dask cluster for tests and benchmarks. All that it listens on is bound to 127.0.0.1."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from distributed import Client

from gramloom.runtime.user_code.children import Children

_LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class LoopbackCluster(ExitStack):
    """Started with the commands that the manual gives."""

    def __init__(self, workers):
        super().__init__()
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._children = self.enter_context(Children())
        file = self._folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
        self.workers = [self._dask("worker", self.address, *options) for _ in range(workers)]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(self.workers), timeout=120)

    def kill_scheduler(self):
        self._children.end(self.scheduler)

    def _dask(self, *words):
        line = [sys.executable, "-m", "dask", *map(str, words), *_LOOPBACK]
        return self._children.start(
            line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=self._folder
        )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)

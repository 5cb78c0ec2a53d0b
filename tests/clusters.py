"""A real Dask cluster for tests and benchmarks. All that it listens on is bound to 127.0.0.1."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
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
        self.workers = [self._worker() for _ in range(workers)]
        self._wait_for(workers)

    @contextmanager
    def one_more_worker(self, first_on_path):
        path = os.pathsep.join(filter(None, [str(first_on_path), os.environ.get("PYTHONPATH")]))
        worker = self._worker(env=os.environ | {"PYTHONPATH": path})
        self._wait_for(len(self.workers) + 1)
        yield
        self._children.end(worker)

    def _worker(self, **options):
        words = ["--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
        return self._dask("worker", self.address, *words, **options)

    def _wait_for(self, workers):
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == workers)

    def kill_scheduler(self):
        self._children.end(self.scheduler)

    def _dask(self, *words, **options):
        line = [sys.executable, "-m", "dask", *map(str, words), *_LOOPBACK]
        return self._children.start(
            line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=self._folder, **options
        )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)

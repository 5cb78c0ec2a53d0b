import os
from pathlib import Path

import pytest

# Kernels do not check their indices unless asked to, and a test must not pass on stray memory.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")


@pytest.fixture
def shared_data():
    folder = Path(os.environ.get("GRAMLOOM_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set GRAMLOOM_DATA to their folder")
    return folder


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in a scratch folder, and returns its status, output and diagnostics."""
    from gramloom.cli.app import run

    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call

import json
import os
import random
import shutil
import signal
import socket
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil
import pytest
from clusters import LoopbackCluster, wait_until

import gramloom
from gramloom.runtime.parallel import cluster as clusters
from gramloom.runtime.parallel.tasks import completed
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.functions import FileFunction
from gramloom.runtime.user_code.workers import Workers

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def dask():
    with LoopbackCluster(2) as started:
        yield started


@pytest.fixture
def executor(dask):
    with gramloom.cluster(dask.address) as opened:
        yield opened


def listening(pid):
    return [each.laddr.ip for each in psutil.Process(pid).net_connections() if each.status == "LISTEN"]


def test_only_the_cluster_listens_and_only_on_loopback(dask, executor):
    assert executor.submit(abs, -1).result() == 1
    assert not listening(os.getpid())
    assert {ip for each in [dask.scheduler, *dask.workers] for ip in listening(each.pid)} == {"127.0.0.1"}


def test_equal_calls_are_not_merged(executor):
    assert len({value for _, value in completed(lambda _: random.random(), [0] * 6, executor)}) == 6


def test_closures_and_commands_run_on_the_cluster(executor):
    step = 3
    with Workers(lambda number: (number + step, os.getpid()), executor=executor) as workers:
        values, processes = zip(*workers.map(range(300)))
    assert values == tuple(range(3, 303)) and os.getpid() not in processes
    with Workers(Command("wc -c"), executor=executor) as workers:
        assert [int(each.output) for each in workers.map(["a", "abc"])] == [1, 3]


def test_a_crash_or_hang_costs_one_call_and_no_worker(dask, executor, tmp_path):
    source = "import os, signal, time\ndef f(n):\n    if n == 5: os._exit(3)\n"
    source += "    if n == 9: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM]); time.sleep(99)\n    return n"
    (tmp_path / "f.py").write_text(source)
    function = FileFunction(f"{tmp_path}/f.py:f")
    (tmp_path / "f.py").unlink()  # another machine would not have it
    with Workers(function, timeout=0.5, processes=True, executor=executor) as workers:
        outcomes = [getattr(each, "kind", each) for each in workers.map(range(12))]
    assert outcomes == [0, 1, 2, 3, 4, "crashed", 6, 7, 8, "timed out", 10, 11]
    assert all(worker.poll() is None for worker in dask.workers)
    wait_until(lambda: not any(psutil.Process(worker.pid).children() for worker in dask.workers))


@pytest.mark.parametrize("has", ["no gramloom", r"gramloom \S+ \(source"])
def test_a_worker_that_joins_late_with_other_code_is_an_error(dask, executor, tmp_path, has):
    package = shutil.copytree(Path(gramloom.__file__).parent, tmp_path / "gramloom")
    with (package / "__init__.py").open("a") as source:
        source.write("raise ImportError\n" if has == "no gramloom" else "EDITED = True\n")
    with Workers(time.sleep, executor=executor) as workers:
        assert workers.map([0, 0]) == [None, None]
        with (
            dask.one_more_worker(tmp_path),
            pytest.raises(gramloom.GramloomError, match=f"worker on .* has {has}"),
        ):
            for _ in range(100):
                assert workers.map([0.05] * 9) == [None] * 9


def test_an_error_of_the_executor_is_no_outcome():
    class Full(Executor):
        def submit(self, *_):
            future = Future()
            future.set_exception(OSError("no space left"))
            return future

    with (
        Workers(abs, executor=Full()) as workers,
        pytest.raises(gramloom.GramloomError, match="no space left"),
    ):
        workers.map([1])


def untimed(value):
    if isinstance(value, dict):
        return {name: untimed(each) for name, each in value.items() if "seconds" not in name}
    return list(map(untimed, value)) if isinstance(value, list) else value


@pytest.mark.parametrize(
    "line",
    [
        [
            "study",
            "--problems",
            "ant",
            "--methods",
            "ge,sge",
            "--seeds",
            3,
            "--generations",
            2,
            "--overwrite",
        ],
        [
            "evolve",
            EXAMPLES / "patterns.gram",
            "--fitness",
            f"{EXAMPLES}/patterns.py:mistakes",
            "--generations",
            3,
        ],
        [
            "fuzz",
            EXAMPLES / "patterns.gram",
            f"--target-python={EXAMPLES}/patterns.py:mistakes",
            "--runs=600",
            "--output=found",
        ],
        ["learn", EXAMPLES / "statements.txt"],
        ["still", "cv", EXAMPLES / "trains", "--folds", 3],
    ],
    ids=lambda line: line[0],
)
def test_a_command_gives_the_local_result(line, dask, command):
    from distributed import Client

    local = command(*line, "--json")
    with Client(dask.address, set_as_default=False) as client:
        before = tasks_done(client)
        spread = command(*line, "--json", "--scheduler", dask.address)
        assert tasks_done(client) >= before + 2
    assert (spread[0], untimed(json.loads(spread[1]))) == (0, untimed(json.loads(local[1])))


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_worker_killed_midway_changes_no_result(dask, executor, tmp_path):
    def fitness(text):
        if text == fatal and os.getpid() != home and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(sum(map(ord, text)) - 3000)

    grammar, home, mark, fatal = (
        gramloom.read_grammar("word ::= [a-z]+"),
        os.getpid(),
        tmp_path / "killed",
        None,
    )
    local = gramloom.evolve(grammar, fitness, population=60, generations=8)
    fatal = local.history[-1].text
    spread = gramloom.evolve(grammar, fitness, population=60, generations=8, executor=executor)
    assert local.history[-1].generation > 0 and untimed(spread.to_json()) == untimed(local.to_json())
    wait_until(lambda: sum(worker.poll() is None for worker in dask.workers) == 1)


def test_a_process_pool_takes_a_lambda():
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        Workers(lambda n: -n, executor=pool) as workers,
    ):
        assert workers.map([1, 2]) == [-1, -2]


def test_an_address_with_no_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        for address in [f"127.0.0.1:{own.getsockname()[1]}", "nonsense://127.0.0.1", " "]:
            with pytest.raises(gramloom.GramloomError, match="scheduler"), gramloom.cluster(address):
                pass


def test_losing_the_scheduler_is_an_error_and_no_failed_call(dask, executor):
    """The last test here, since it ends the cluster."""
    with (
        Workers(time.sleep, executor=executor) as workers,
        pytest.raises(gramloom.GramloomError, match="broken down"),
    ):
        workers.map([5], stop=dask.kill_scheduler)

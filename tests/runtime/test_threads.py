import threading
from concurrent.futures import CancelledError

import pytest

from gramloom.runtime.parallel.threads import Threads


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_a_task_may_map(jobs):
    with Threads(jobs) as threads:
        found = threads.map(lambda n: threads.map(lambda m: n * m, range(n)), range(9))
    assert found == [[n * m for m in range(n)] for n in range(9)]


def test_tasks_run_side_by_side():
    meeting = threading.Barrier(3, timeout=60)
    with Threads(3) as threads:
        assert sorted(threads.map(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


@pytest.mark.parametrize("jobs", [1, 3])
def test_an_error_reaches_the_caller(jobs):
    with Threads(jobs) as threads:
        with pytest.raises(ZeroDivisionError):
            threads.map(lambda n: 1 / n, [1, 2, 0, 3])
        assert threads.map(abs, [-1, -2]) == [1, 2]


def test_a_task_ends_with_the_block():
    with Threads(1) as threads:
        threads.map(abs, [1])
    with pytest.raises(CancelledError):
        threads.map(abs, [1])


def test_a_helper_ends_even_if_its_wait_is_over_before_it_begins(monkeypatch):
    monkeypatch.setattr("gramloom.runtime.parallel.threads._LINGER_SECONDS", 1e-9)
    meeting = threading.Barrier(2, timeout=60)
    with Threads(2) as threads:
        for _ in range(200):
            threads.map(lambda _: meeting.wait(), range(2))
    closing = threading.Thread(target=threads.executor.shutdown, daemon=True)
    closing.start()
    closing.join(60)
    assert not closing.is_alive()

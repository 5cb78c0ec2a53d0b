"""Many machines: a Dask cluster as a `concurrent.futures.Executor`. This side listens on no port."""

import hashlib
import logging
import math
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from socket import gethostname
from typing import Any
from weakref import WeakSet

import cloudpickle

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.outcomes import describe

CONNECT_SECONDS = 5  # Dask's own 30 is long to wait for a mistyped address
_CLOSE_SECONDS = 0.3  # so that Ctrl-C still takes under a second
_SECONDS_BETWEEN_COUNTS = 2.0  # of the workers, which takes a round trip to the scheduler
_SECONDS_BETWEEN_LOOKS = 0.1  # at whether the scheduler is still there

log = logging.getLogger(__name__)


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """An executor on the Dask scheduler at `address`, such as `tcp://10.0.0.5:8786`; for None, None.

    Dask runs a task again if its worker dies. Leaving the block cancels the tasks that are left.
    """
    if address is None:
        yield None
        return
    if not address.strip():
        raise GramloomError("the scheduler's address is empty; give one such as tcp://10.0.0.5:8786")
    try:
        from distributed import Client
    except ImportError:
        raise GramloomError('a scheduler needs Dask; install "gramloom[cluster]"') from None
    levels = {each: each.level for each in map(logging.getLogger, ["distributed", "distributed.client"])}
    for chatter in levels:
        chatter.setLevel(logging.CRITICAL)  # what matters comes back as an error of ours
    try:
        try:
            client = Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False, name="gramloom")
        except (OSError, ValueError, TypeError, AssertionError) as error:
            advice = "start one with `dask scheduler`, and give the address that it prints"
            raise GramloomError(f"no scheduler answers at {address} ({describe(error)}); {advice}") from None
        try:
            yield _Cluster(client, address)
        finally:
            if not _close(client):
                levels.clear()  # a client that is still closing would complain
    finally:
        for chatter, level in levels.items():
            chatter.setLevel(level)


def _close(client: Any) -> bool:
    """Whether it closed at once. Neither Ctrl-C nor the result waits for a scheduler that has stopped answering."""

    def close() -> None:
        with suppress(Exception):
            client.close()

    closing = threading.Thread(target=close, daemon=True)
    closing.start()
    closing.join(_CLOSE_SECONDS)
    return not closing.is_alive()


@cache
def release() -> str:
    """The version, and a digest of the source, since two checkouts of one version may differ."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('gramloom')} (source {digest.hexdigest()[:8]})"


class _Call:
    """Unpickling this makes the call. So the scheduler sees only bytes, and loads nobody's code."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self._call = call

    def __reduce__(self) -> tuple[Any, ...]:
        packed, ours, home = cloudpickle.dumps(self._call), release(), f"{__name__}:release"

        def checked_call() -> Any:
            """A worker may join at any time, so each task checks it. A local function travels whole."""
            try:
                theirs = f"gramloom {resolve_name(home)()}"
            except (ImportError, AttributeError):
                theirs = "no gramloom, or an older one"
            if theirs != f"gramloom {ours}":
                raise ImportError(f"a worker on {gethostname()} has {theirs}; install {ours} there")
            return pickle.loads(packed)()

        return checked_call, ()


class _Cluster(Executor):
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        # Were the tasks pure, Dask would merge equal calls of a noisy function.
        self._executor = client.get_executor(pure=False)
        self._threads, self._counted = 0, -math.inf
        self._lock, self._futures = threading.Lock(), WeakSet[Future[Any]]()
        threading.Thread(target=self._watch, daemon=True).start()
        if not self._max_workers:
            log.warning(
                "%s has no workers, so the run waits; start one with `dask worker %s`", *[address] * 2
            )

    @property
    def _max_workers(self) -> int:
        """How many tasks run at once, under the name that the standard executors use."""
        if time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:
            with suppress(Exception):  # the next task finds out if the scheduler has gone
                self._threads = sum(self._client.nthreads().values())
            self._counted = time.monotonic()
        return self._threads

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        call = cloudpickle.dumps(_Call(partial(fn, *args, **kwargs)))
        with self._lock:
            if self._client.status != "running":
                raise self._gone()
            future = self._executor.submit(pickle.loads, call)
            self._futures.add(future)
        return future

    def _watch(self) -> None:
        """Dask leaves the tasks of a lost scheduler waiting."""
        while self._client.status == "running":
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        with self._lock:
            futures = list(self._futures)
        for future in futures:
            with suppress(InvalidStateError):  # it is done already
                future.set_exception(self._gone())

    def _gone(self) -> BrokenExecutor:
        return BrokenExecutor(f"the scheduler at {self._address} has gone")

"""Computes tiles on a dask.distributed cluster whose machines share our files."""

from __future__ import annotations

import contextlib
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from ...common.errors import InputError
from ...common.packages import HOW_TO_INSTALL, plugin_version
from ..runtime import feedback
from . import cluster_worker
from .grid import Window
from .work import Tile, Work

_TIMEOUT = 10  # seconds, for a scheduler to answer or a worker to appear
_POLL = 0.25  # seconds between looks at Cancel
_TILES_PER_WORKER = 3  # under way at once, so that none waits for the network


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    if find_spec("distributed") is None:
        raise InputError(f"SCHEDULER needs Dask, an optional package. {HOW_TO_INSTALL} with DASK=true.")
    from distributed import Client

    try:
        client = Client(address, timeout=_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No scheduler answers at “{address}” ({error}). Start it, or leave SCHEDULER empty."
        ) from error
    with client:
        yield client


@dataclass(frozen=True)
class Cluster:
    address: str
    # Opens the inputs on a worker. It is sent there, so it is a module's function with plain arguments.
    open_work: Callable[[], Work]

    def tiles(self, windows: list[Window]) -> Generator[Tile, None, None]:
        run = cluster_worker.Run(uuid.uuid4().hex, plugin_version(), self.open_work)
        waiting, pending = deque(windows), deque[Any]()
        with connected(self.address) as client:
            try:
                while waiting or pending:
                    room = _TILES_PER_WORKER * len(client.nthreads()) + 1 - len(pending)
                    for _ in range(min(room, len(waiting))):
                        pending.append(
                            client.submit(cluster_worker.compute, run, waiting.popleft(), pure=False)
                        )
                    yield _awaited(client, pending.popleft())
            finally:
                with contextlib.suppress(OSError):  # a scheduler that is gone has stopped its workers' tasks
                    client.run(cluster_worker.end, run.id, on_error="ignore")


def _awaited(client: Any, future: Any) -> Tile:
    """The scheduler gives a lost worker's tiles to the others."""
    from distributed import TimeoutError as NotYet

    without_workers = 0.0
    while without_workers < _TIMEOUT:
        feedback.check_cancelled()
        try:
            return future.result(timeout=_POLL)
        except NotYet:
            without_workers = 0 if client.nthreads() else without_workers + _POLL
        except Exception as error:
            raise InputError(
                f"A worker failed: {error!r}\nEvery worker needs this version of Forest Stock, and the inputs and "
                "the output's folder at the same paths as here."
            ) from error
    raise InputError("The scheduler has no workers. Start some, or leave SCHEDULER empty.")

"""Computes tiles on a dask.distributed cluster whose machines share our files."""

from __future__ import annotations

import contextlib
import shutil
import uuid
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ...common.inputs import TableInput
from ...common.packages import HOW_TO_INSTALL, plugin_version
from ..geo.operations import operations_in_force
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
    open_work: partial[Work]

    def tiles(self, shared: Path, windows: list[Window]) -> Generator[Tile, None, None]:
        """`shared` is an empty folder that the workers can see."""
        arguments = [_with_shared_copies(argument, shared) for argument in self.open_work.args]
        open_work = partial(self.open_work.func, *arguments, **self.open_work.keywords)
        run = cluster_worker.Run(
            uuid.uuid4().hex, plugin_version(), str(Path.cwd()), open_work, operations_in_force()
        )
        waiting, pending = deque(windows), deque[Any]()
        with connected(self.address) as client:
            try:
                while waiting or pending:
                    room = _TILES_PER_WORKER * _workers(client) + 1 - len(pending)
                    for _ in range(min(room, len(waiting))):
                        pending.append(
                            client.submit(cluster_worker.compute, run, waiting.popleft(), pure=False)
                        )
                    yield _awaited(client, pending.popleft())
            except Exception as error:
                if client.status == "running" and not isinstance(error, OSError):
                    raise
                raise InputError(
                    f"The scheduler at “{self.address}” has stopped. Start it, and run again."
                ) from error
            finally:
                with contextlib.suppress(OSError):  # a scheduler that is gone has stopped its workers' tasks
                    _check_connected(client)
                    client.run(cluster_worker.end, run.id, on_error="ignore")


def _check_connected(client: Any) -> None:
    """Otherwise each request would wait for Dask's own long timeout."""
    if client.status != "running":
        raise ConnectionError


def _workers(client: Any) -> int:
    _check_connected(client)
    return len(client.nthreads())


def _with_shared_copies(value: Any, shared: Path) -> Any:
    """QGIS hands layers over as GeoPackages in this machine's temporary folder."""
    if isinstance(value, TableInput) and value.path.endswith(".gpkg"):
        return replace(value, path=str(shutil.copyfile(value.path, shared / f"{uuid.uuid4().hex}.gpkg")))
    if is_dataclass(value) and not isinstance(value, type):
        copies = {item.name: _with_shared_copies(getattr(value, item.name), shared) for item in fields(value)}
        return replace(value, **copies)
    return value


def _awaited(client: Any, future: Any) -> Tile:
    """The scheduler gives a lost worker's tiles to the others."""
    from distributed import TimeoutError as NotYet

    without_workers = 0.0
    while without_workers < _TIMEOUT:
        feedback.check_cancelled()
        try:
            return future.result(timeout=_POLL)
        except NotYet:
            without_workers = 0 if _workers(client) else without_workers + _POLL
        except Exception as error:
            _check_connected(client)
            raise InputError(
                f"A worker failed: {error!r}\nEvery worker needs this version of Forest Stock, and the inputs and "
                "the output's folder at the same paths as here."
            ) from error
    raise InputError("The scheduler has no workers. Start some, or leave SCHEDULER empty.")

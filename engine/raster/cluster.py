"""Computes tiles on a dask.distributed cluster whose machines share our files."""

from __future__ import annotations

import contextlib
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...common.packages import HOW_TO_INSTALL, plugin_version
from ..runtime import feedback
from .grid import Window
from .tiles import Compute, Supply

_PATIENCE = 10  # seconds, for a scheduler to answer or a worker to appear
_lock = threading.Lock()
_opened: dict[str, Compute] = {}


def _compute(run: str, version: str, opener: Callable[[], Compute], window: Window) -> np.ndarray:
    """On a worker, which opens the inputs once a run. A tile has threads of its own, and may have to read points first."""
    if version != plugin_version():
        raise InputError(f"It has Forest Stock {plugin_version()}, and this machine {version}.")
    with _lock:
        if run not in _opened:
            _opened.clear()
            _opened[run] = opener()
        return _opened[run](window)


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    if find_spec("distributed") is None:
        raise InputError(f"SCHEDULER needs Dask, an optional package. {HOW_TO_INSTALL} with DASK=true.")
    from distributed import Client

    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No scheduler answers at “{address}” ({error}). Start it, or leave SCHEDULER empty."
        ) from error
    with client:
        yield client


def on_cluster(address: str, opener: Callable[[], Compute]) -> Supply:
    """`opener` is sent to the workers, so it is a function of a module, with plain arguments."""
    task = partial(_compute, uuid.uuid4().hex, plugin_version(), opener)

    def supply(windows: list[Window]) -> Iterator[np.ndarray]:
        with connected(address) as client:
            waiting, pending = deque(windows), deque[Any]()
            while waiting or pending:
                room = 3 * len(client.nthreads()) + 1 - len(pending)
                pending += [
                    client.submit(task, waiting.popleft(), pure=False) for _ in range(min(room, len(waiting)))
                ]
                yield _awaited(client, pending.popleft())

    return supply


def _awaited(client: Any, future: Any) -> np.ndarray:
    """The scheduler gives a lost worker's tiles to the others."""
    from distributed import TimeoutError as NotYet

    idle = 0.0
    while idle < _PATIENCE:
        feedback.check_cancelled()
        try:
            return future.result(timeout=0.25)
        except NotYet:
            idle = 0 if client.nthreads() else idle + 0.25
        except Exception as error:
            raise InputError(
                f"A worker failed: {error!r}\nEvery worker needs this version of Forest Stock, and the inputs and "
                "the output's folder at the same paths as here."
            ) from error
    raise InputError("The scheduler has no workers. Start some, or leave SCHEDULER empty.")

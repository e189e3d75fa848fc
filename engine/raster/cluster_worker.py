"""What runs in a Dask worker. It holds the inputs of one run open at a time, and closes them when that ends."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ...common.errors import InputError
from ...common.packages import plugin_version
from ..geo.operations import Operations, using_operations
from ..runtime import feedback
from ..runtime.job import opening_into
from .grid import Window
from .work import Tile, Work


@dataclass(frozen=True)
class Run:
    id: str
    version: str
    folder: str  # that relative paths start from
    open_work: Callable[[], Work]
    operations: Operations = None


_lock = threading.Lock()  # one tile at a time: it has threads of its own, and may have to read points first
_listeners: dict[str, feedback.Listener] = {}  # by run. An ended run's stays, to turn away its late tiles.
_opened: dict[str, Work] = {}
_resources = ExitStack()


def compute(run: Run, window: Window) -> Tile:
    if run.version != plugin_version():
        raise InputError(f"It has Forest Stock {plugin_version()}, and this machine {run.version}.")
    try:
        with (
            _lock,
            feedback.listening(_listener(run.id)),
            opening_into(_resources),
            using_operations(run.operations),
        ):
            feedback.check_cancelled()
            with feedback.collecting_warnings() as warnings:
                if run.id not in _opened:
                    _close()
                    _work_in(run.folder)
                    _opened[run.id] = run.open_work()
                _opened[run.id].prepare(window)
            tile = _opened[run.id].tile(window)
            tile.warnings += warnings
            return tile
    finally:
        _close_if_ended()


def end(run_id: str) -> None:
    """Cancels a tile that is under way. It does not wait, since Dask calls it in the worker's event loop."""
    _listener(run_id).cancelled = True
    _close_if_ended()


def _work_in(folder: str) -> None:
    """Until the run ends. Absolute paths need no such folder."""
    if Path(folder).is_dir():
        _resources.callback(os.chdir, Path.cwd())
        os.chdir(folder)


def _listener(run_id: str) -> feedback.Listener:
    return _listeners.setdefault(run_id, feedback.Listener())


def _close_if_ended() -> None:
    """If a tile holds the lock, it comes here when it is done."""
    if _lock.acquire(blocking=False):
        try:
            if all(_listener(run_id).cancelled for run_id in _opened):
                _close()
        finally:
            _lock.release()


def _close() -> None:
    _opened.clear()
    _resources.close()

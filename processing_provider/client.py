"""Runs jobs in a worker process, which stays warm between them."""

from __future__ import annotations

import atexit
import contextlib
import queue
import shutil
import subprocess  # nosec B404 - for its constants
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback

from ..common import wire
from ..common.errors import Cancelled, InputError
from .interpreter import Python, workers_python
from .operations import ProjectOperations

_POLL_SECONDS = 0.05
_CANCEL_GRACE_SECONDS = 1.0  # a job that has not stopped by then is killed
_ERROR_LINES = 20  # the last ones, for the message after a crash


class Worker:
    """One process, which runs one job at a time."""

    def __init__(self, python: Python) -> None:
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.python = python
        self.process = python.start_engine(["worker"], **pipes)
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._error_lines: deque[bytes] = deque(maxlen=_ERROR_LINES)
        self._archives: dict[str, Any] = {}  # the stamp of each that it has read
        _read_in_background(self.process.stdout, self._messages.put)
        self._error_reader = _read_in_background(self.process.stderr, self._error_lines.append)

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    @property
    def is_stale(self) -> bool:
        """GDAL remembers what an archive held for as long as its process lives, and cannot be told to forget."""
        return any(_stamp(path) != stamp for path, stamp in self._archives.items())

    def run(
        self,
        job: str,
        arguments: dict[str, Any],
        feedback: QgsProcessingFeedback,
        operations: ProjectOperations,
    ) -> dict[str, Any]:
        self._error_lines.clear()
        folders = {"folder": str(Path.cwd()), "grid_folders": operations.grid_folders}
        self._send({"job": job, "arguments": arguments, **folders})
        scratch: list[str] = []  # folders that a killed worker leaves behind
        handlers = {
            "progress": feedback.setProgress,
            "step": feedback.setProgressText,
            "info": feedback.pushInfo,
            "warning": feedback.pushWarning,
            "scratch": scratch.append,
            "archive": lambda path: self._archives.setdefault(path, _stamp(path)),
            "operations": lambda pair: self._send({"answer": operations.between(*pair)}),
        }
        deadline = None
        try:
            while True:
                if feedback.isCanceled() and deadline is None:
                    self._send({"cancel": True})
                    deadline = time.monotonic() + _CANCEL_GRACE_SECONDS
                if deadline is not None and time.monotonic() > deadline:
                    self.process.kill()
                try:
                    line = self._messages.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                if not line.endswith(b"\n"):  # the process has ended
                    raise Cancelled if deadline else InputError(self._crash_message())
                ((kind, content),) = wire.decode(line).items()
                if kind in ("result", "error", "cancelled"):
                    break
                handlers[kind](content)
        except BaseException:
            self.stop()
            for folder in scratch:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        if kind == "result":
            return content
        raise Cancelled if kind == "cancelled" else InputError(content)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()

    def _send(self, message: dict[str, Any]) -> None:
        pipe: Any = self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # a dead worker shows as the end of its output
            pipe.write(wire.encode(message))
            pipe.flush()

    def _crash_message(self) -> str:
        code = self.process.wait()
        self._error_reader.join(timeout=1)
        words = b"".join(self._error_lines).decode(errors="replace").strip()
        return (
            f"Forest Stock's worker process stopped unexpectedly (exit code {code}). Earlier outputs are "
            f"untouched. Run again; if the computer ran out of memory, close other programs first.\n{words}"
        ).strip()


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read_in_background(stream: Any, keep: Callable[[bytes], None]) -> threading.Thread:
    """Hands `keep` each line, and an empty one at the end."""

    def read() -> None:
        with stream:
            for line in stream:
                keep(line)
        keep(b"")

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


_lock = threading.Lock()
_idle: list[Worker] = []
_busy: set[Worker] = set()


def run_job(
    job: str, arguments: dict[str, Any], feedback: QgsProcessingFeedback, operations: ProjectOperations
) -> dict[str, Any]:
    """Jobs that overlap get a worker each; one is kept afterwards."""
    python = workers_python()
    with _lock:
        if _idle and not (_idle[0].is_alive and _idle[0].python == python and not _idle[0].is_stale):
            _idle.pop().stop()
        worker = _idle.pop() if _idle else Worker(python)
        _busy.add(worker)
    try:
        return worker.run(job, arguments, feedback, operations)
    finally:
        with _lock:
            _busy.discard(worker)
            if worker.is_alive and not _idle:
                _idle.append(worker)
            else:
                worker.stop()


def stop_idle_workers() -> None:
    with _lock:
        while _idle:
            _idle.pop().stop()


@atexit.register
def stop_workers() -> None:
    stop_idle_workers()
    with _lock:
        for worker in _busy:
            worker.stop()

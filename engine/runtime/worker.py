"""The worker's loop: jobs come in on standard input, and messages go out on standard output."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import os
import queue
import shutil
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from ...common import wire
from ...common.errors import Cancelled, InputError
from ...common.packages import GDAL, HOW_TO_INSTALL, requirements
from . import feedback
from .survey import examine

_ORPHAN_GRACE_SECONDS = 1.0
_OPEN_FILES = 10_240  # macOS's OPEN_MAX


class _Channel(feedback.Listener):
    def __init__(self) -> None:
        super().__init__()
        # Private copies: libraries print to standard output, and on Windows loading a DLL
        # hangs while another thread is reading standard input.
        self.incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.scratch: list[str] = []
        self.idle = threading.Event()
        self.answers: queue.SimpleQueue[list[wire.Operation]] = queue.SimpleQueue()

    def send(self, kind: str, content: Any) -> None:
        if kind == "scratch":
            self.scratch.append(content)
        line = wire.encode({kind: content})
        with contextlib.suppress(OSError):  # QGIS is gone, which `_listen` deals with
            self._outgoing.write(line)
            self._outgoing.flush()

    def ask_for_operations(self, source: str, target: str) -> list[wire.Operation]:
        """Called by one thread at a time."""
        self.send("operations", [source, target])
        return self.answers.get()


def serve() -> None:
    faulthandler.enable()
    _allow_open_files()
    channel = _Channel()
    waiting: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(channel, waiting), daemon=True).start()
    while True:
        channel.scratch.clear()
        channel.idle.set()
        request = waiting.get()
        channel.idle.clear()
        try:
            with feedback.listening(channel):
                channel.send("result", _run(request, channel))
        except Cancelled:
            channel.send("cancelled", None)
        except Exception as error:
            channel.send("error", _explain(error))


def _allow_open_files() -> None:
    """A composite holds a dozen files open for each scene. macOS allows 256 at first, and Linux 1,024."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
        if 0 <= allowed < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _listen(channel: _Channel, waiting: queue.SimpleQueue[dict[str, Any]]) -> None:
    for line in channel.incoming:
        try:
            message = wire.decode(line)
        except (LookupError, TypeError, ValueError):  # as from another version: QGIS must not wait for ever
            traceback.print_exc()
            break
        if "answer" in message:
            channel.answers.put(message["answer"])
            continue
        channel.cancelled = "cancel" in message
        if not channel.cancelled:
            waiting.put(message)
    # The pipe closes when QGIS ends, even if it was killed.
    channel.cancelled = True
    channel.idle.wait(_ORPHAN_GRACE_SECONDS)
    for folder in channel.scratch:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _run(request: dict[str, Any], channel: _Channel) -> dict[str, Any]:
    os.chdir(request["folder"])
    try:
        module = importlib.import_module(f"..jobs.{request['job']}", __package__)
        # Loaded late like the job, so that a missing GDAL is explained.
        importlib.import_module(
            "..geo", __package__
        ).gdal.VSICurlClearCache()  # remote files may have changed
        operations = importlib.import_module("..geo.operations", __package__)
        with operations.asking_for_operations(channel.ask_for_operations, request["grid_folders"]):
            return getattr(module, request["job"])(**request["arguments"])
    finally:
        os.chdir(Path.home().anchor)  # Windows locks a process's working folder


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or use fewer predictors."
    if isinstance(error, OSError) and error.errno:
        return f"A file could not be read or written: {error}. Check the disk's free space and permissions."
    if unusable := [package.name for package in map(examine, [GDAL, *requirements()]) if package.fault]:
        return (
            "Forest Stock needs Python packages that are too old, broken or not installed: "
            f"{', '.join(unusable)}. {HOW_TO_INSTALL}."
        )
    return f"Forest Stock hit a fault of its own. Please report it with this text:\n{traceback.format_exc()}"

"""A hidden folder beside a job's outputs. One that a killed process has left is removed by the next job there."""

from __future__ import annotations

import contextlib
import platform
import secrets
import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path

from . import feedback

# Each machine tidies only its own, since not every shared disk passes locks on.
_PREFIX = f".foreststock-{zlib.crc32(platform.node().encode()):08x}-"
_LOCK = "lock"


@contextlib.contextmanager
def hidden_folder(parent: Path) -> Iterator[Path]:
    _remove_abandoned(parent)
    # Not `mkdtemp`: on Windows its owner-only rights would stay with the outputs, and shut colleagues out.
    folder = parent / f"{_PREFIX}{secrets.token_hex(3)}"
    folder.mkdir(parents=True)
    feedback.send("scratch", str(folder))
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        with contextlib.suppress(sqlite3.Error):  # where nothing can be locked, nothing is removed either
            stack.enter_context(locked(folder))
        yield folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """SQLite's is the standard library's one lock that works on every system, and it ends with its process."""
    with contextlib.closing(sqlite3.connect(folder / _LOCK, timeout=0, check_same_thread=False)) as database:
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("BEGIN EXCLUSIVE")
        yield


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(sqlite3.Error, OSError):
            if any(file.name != _LOCK for file in folder.iterdir()):  # else its owner may be about to lock it
                with locked(folder):
                    pass
                shutil.rmtree(folder)

"""A job's outputs appear together when it succeeds, and not at all otherwise.

Each is written in a hidden folder beside its destination, so that the last step is only a rename.
"""

from __future__ import annotations

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ...common.errors import InputError
from . import feedback

# These describe an earlier file, and would be taken to describe the new one.
_STALE_SIDECARS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class _Transaction:
    def __init__(self) -> None:
        self.folders: dict[Path, Path] = {}  # the hidden folder of each destination
        self.inputs: list[Path] = []

    def commit(self) -> None:
        feedback.check_cancelled()
        for destination in self.folders:
            _check_replaceable(destination)
        for destination, folder in self.folders.items():
            for file in list(folder.iterdir()):
                target = destination.with_name(file.name)
                for suffix in _STALE_SIDECARS:
                    Path(f"{target}{suffix}").unlink(missing_ok=True)
                file.replace(target)


_current: ContextVar[_Transaction | None] = ContextVar("transaction", default=None)


@contextmanager
def transaction() -> Iterator[None]:
    """Also a decorator for jobs. One inside another joins it."""
    if _current.get():
        yield
        return
    pending = _Transaction()
    token = _current.set(pending)
    try:
        with feedback.listening():
            yield
            pending.commit()
    finally:
        _current.reset(token)
        for folder in pending.folders.values():
            shutil.rmtree(folder, ignore_errors=True)


def claim(*paths: str | None) -> None:
    """Reserves outputs before the work starts, so that a bad path fails at once."""
    pending = _pending()
    for path in filter(None, paths):
        destination = Path(path).resolve()
        if str(destination).casefold() in (str(other).casefold() for other in pending.folders):
            raise InputError(f"Two outputs are both to be written to “{path}”. Give each its own name.")
        _check_apart([destination], pending.inputs)
        _check_replaceable(destination)
        # Not `mkdtemp`: on Windows its owner-only rights would stay with the outputs, and shut colleagues out.
        folder = destination.with_name(f".foreststock-{secrets.token_hex(4)}")
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise InputError(
                f"Cannot write in the folder “{destination.parent}” ({error.strerror}). Choose another."
            ) from error
        pending.folders[destination] = folder
        feedback.send("scratch", str(folder))


def stage(path: str) -> Path:
    """Where to write what is to end up at `path`."""
    destination = Path(path).resolve()
    if destination not in _pending().folders:
        claim(path)
    return _pending().folders[destination] / destination.name


def protect(*paths: str) -> None:
    """Declares files as inputs, which no output may replace."""
    if pending := _current.get():
        files = [Path(path) for path in paths if path]
        _check_apart(pending.folders, files)
        pending.inputs += files


def _pending() -> _Transaction:
    pending = _current.get()
    if pending is None:
        raise RuntimeError("Outputs are written inside staging.transaction()")
    return pending


def _check_apart(outputs: Iterable[Path], inputs: list[Path]) -> None:
    for output in outputs:
        if output.exists() and any(file.exists() and file.samefile(output) for file in inputs):
            raise InputError(f"The output “{output}” is also an input. Choose another name for the output.")


def _check_replaceable(destination: Path) -> None:
    if not destination.exists():
        return
    # `os.access` alone lets the superuser replace a file that is marked read-only.
    is_writable = os.access(destination, os.W_OK) and destination.stat().st_mode & _WRITE_BITS
    if not (destination.is_file() and is_writable):
        raise InputError(
            f"“{destination}” is read-only or is not a file. Choose another name for the output."
        )
    try:
        destination.rename(destination)  # fails on Windows while any program has the file open
    except OSError as error:
        raise InputError(
            f"“{destination}” is in use. Remove its layer from the project and close it in other programs, "
            "or choose another name."
        ) from error

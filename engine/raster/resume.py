"""Keeps a long run's finished tiles beside its output, so that a run that was stopped need not start again."""

from __future__ import annotations

import contextlib
import shutil
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from ..runtime import feedback
from .grid import Window
from .tiles import Supply

LONG_SECONDS = 3.0  # what is done sooner is not worth keeping


def _home(output: str) -> Path:
    return Path(output).resolve().with_name(f".{Path(output).name}.unfinished")


def forget(output: str) -> None:
    shutil.rmtree(_home(output), ignore_errors=True)


def resumable(supply: Supply, output: str, fingerprint: Callable[[], str]) -> Supply:
    """`fingerprint` must change with anything that would change a tile."""

    @cache
    def folder() -> Path:
        return _home(output) / fingerprint()

    def file_of(window: Window) -> Path:
        return folder() / "{}_{}_{}_{}.npy".format(*window)

    def resumed(windows: list[Window]) -> Iterator[np.ndarray]:
        if _home(output).exists() and not folder().exists():
            feedback.info(
                "The inputs or the model have changed since the unfinished run, so mapping starts again."
            )
            forget(output)
        kept = (
            {window for window in windows if _is_whole(file_of(window))} if _home(output).exists() else set()
        )
        if kept:
            feedback.info(f"Resuming: {len(kept):,} of {len(windows):,} tiles are already done.")
        start = time.monotonic()
        with contextlib.closing(supply([window for window in windows if window not in kept])) as fresh:  # type: ignore[type-var]
            for window in windows:
                values = np.load(file_of(window), allow_pickle=False) if window in kept else next(fresh)
                if window not in kept and time.monotonic() - start >= LONG_SECONDS:
                    with contextlib.suppress(OSError):  # the map itself will say if the disk is full
                        folder().mkdir(parents=True, exist_ok=True)
                        np.save(file_of(window), values, allow_pickle=False)
                yield values

    return resumed


def _is_whole(file: Path) -> bool:
    """Mapping a file into memory fails if it was cut short."""
    try:
        return np.load(file, mmap_mode="r", allow_pickle=False).size > 0
    except (OSError, ValueError, EOFError):
        return False

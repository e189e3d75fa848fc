"""Keeps a long run's finished tiles beside its output, so that a run that was stopped need not start again."""

from __future__ import annotations

import contextlib
import json
import shutil
import time
from collections.abc import Callable, Generator
from functools import cache
from pathlib import Path

import numpy as np

from ..runtime import feedback
from .grid import Window
from .work import Supply, Tile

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

    def finished(windows: list[Window]) -> set[Window]:
        if not _home(output).exists():
            return set()
        if not folder().exists():
            feedback.info(
                "The inputs or the model have changed since the unfinished run, so mapping starts again."
            )
            forget(output)
        return {window for window in windows if _is_whole(file_of(window))}

    def resumed(windows: list[Window]) -> Generator[Tile, None, None]:
        if kept := finished(windows):
            feedback.info(f"Resuming: {len(kept):,} of {len(windows):,} tiles are already done.")
        start = time.monotonic()
        with contextlib.closing(supply([window for window in windows if window not in kept])) as fresh:
            for window in windows:
                if window in kept:
                    yield _load(file_of(window))
                    continue
                tile = next(fresh)
                if time.monotonic() - start >= LONG_SECONDS:
                    _save(file_of(window), tile)
                yield tile

    return resumed


def _save(file: Path, tile: Tile) -> None:
    """The warnings go first, so that whole values vouch for both."""
    with contextlib.suppress(OSError):  # the map itself will say if the disk is full
        file.parent.mkdir(parents=True, exist_ok=True)
        if tile.warnings:
            file.with_suffix(".json").write_text(json.dumps(tile.warnings))
        np.save(file, tile.values, allow_pickle=False)


def _load(file: Path) -> Tile:
    warned = file.with_suffix(".json")
    return Tile(np.load(file, allow_pickle=False), json.loads(warned.read_bytes()) if warned.exists() else [])


def _is_whole(file: Path) -> bool:
    """Mapping a file into memory fails if it was cut short."""
    try:
        return np.load(file, mmap_mode="r", allow_pickle=False).size > 0
    except (OSError, ValueError, EOFError):
        return False

"""Keeps a long run's finished tiles beside its output, so that a run that was stopped need not start again."""

from __future__ import annotations

import contextlib
import json
import shutil
import time
from collections.abc import Callable, Generator
from functools import cache
from pathlib import Path

from ..geo import gdal
from ..runtime import feedback
from .geotiff import COMPRESSION
from .grid import Window
from .work import Supply, Tile

LONG_SECONDS = 3.0  # what is done sooner is not worth keeping
_MAX_NAME = 80  # characters, so that the folder's name fits wherever the output's does


def _home(output: str) -> Path:
    return Path(output).resolve().with_name(f".{Path(output).name[-_MAX_NAME:]}.unfinished")


def forget(output: str) -> None:
    shutil.rmtree(_home(output), ignore_errors=True)


def resumable(supply: Supply, output: str, fingerprint: Callable[[], str]) -> Supply:
    """`fingerprint` must change with anything that would change a tile."""

    @cache
    def folder() -> Path:
        return _home(output) / fingerprint()

    def file_of(window: Window) -> Path:
        return folder() / "{}_{}_{}_{}.tif".format(*window)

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
    """Compressed as the map is. The warnings go first, so that whole values vouch for both."""
    bands, height, width = tile.values.shape
    with contextlib.suppress(OSError, RuntimeError):  # the map itself will say if the disk is full
        file.parent.mkdir(parents=True, exist_ok=True)
        if tile.warnings:
            file.with_suffix(".json").write_text(json.dumps(tile.warnings))
        partial = file.with_suffix(".part")  # GDAL reads a block that was never written as zeros
        options = [*COMPRESSION, "INTERLEAVE=BAND", f"BLOCKYSIZE={height}"]
        dataset = gdal.GetDriverByName("GTiff").Create(
            str(partial), width, height, bands, gdal.GDT_Float32, options
        )
        dataset.WriteArray(tile.values)
        dataset.FlushCache()
        del dataset  # closes it
        partial.replace(file)


def _load(file: Path) -> Tile:
    warned, dataset = file.with_suffix(".json"), gdal.Open(str(file))
    values = dataset.ReadAsArray().reshape(dataset.RasterCount, dataset.RasterYSize, -1)
    return Tile(values, json.loads(warned.read_bytes()) if warned.exists() else [])


def _is_whole(file: Path) -> bool:
    try:
        return file.exists() and _load(file).values.size > 0
    except (OSError, ValueError, RuntimeError):
        return False

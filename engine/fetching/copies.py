"""Downloaded parts of remote files. They are kept until a run succeeds, so that a stopped one can go on."""

from __future__ import annotations

import contextlib
import hashlib
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..geo import gdal
from ..raster.grid import Window
from ..runtime import staging
from ..runtime.hidden import hidden_folder, locked
from .remote import RemoteFile

_PREFIX = "foreststock-download-"
_KEPT_SECONDS = 7 * 24 * 3600  # for a run that was never taken up again
_OPTIONS = ["TILED=YES", "SPARSE_OK=TRUE", "BIGTIFF=IF_SAFER"]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@contextlib.contextmanager
def download_folder(home: Path, key: str) -> Iterator[Path]:
    """The same for each run with that key. It goes when the block ends well, or if nothing was downloaded."""
    _remove_old(home)
    folder = home / f"{_PREFIX}{_digest(key)}"
    folder.mkdir(parents=True, exist_ok=True)
    lock = contextlib.ExitStack()
    try:
        lock.enter_context(locked(folder))
    except sqlite3.Error:  # another run is using it
        with hidden_folder(home) as own:
            yield own
        return
    is_done = False
    try:
        yield folder
        is_done = True
    finally:
        lock.close()  # Windows cannot remove an open file
        if is_done or not any(folder.glob("*/*.tif")):
            shutil.rmtree(folder, ignore_errors=True)


def _remove_old(home: Path) -> None:
    for folder in home.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder)


class LocalCopy:
    """A sparse GeoTIFF on the remote file's grid, and a list of the windows that it holds.

    A window counts only if its checksum is listed: after a crash, GDAL would read what is missing as fill.
    """

    def __init__(self, folder: Path, remote: RemoteFile) -> None:
        self._remote = remote
        # In a folder of its own, since GDAL lists a file's neighbours.
        self.path = folder / _digest(f"{remote.asset.href} {remote.grid} {remote.data_type}") / "copy.tif"
        self._list = self.path.with_suffix(".txt")

    def missing(self, sizes: dict[Window, int]) -> dict[Window, int]:
        """Of these windows, each with its bytes on the server. The copy exists afterwards."""
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            lines, dataset = (
                set(self._list.read_text(encoding="ascii").splitlines()),
                gdal.Open(str(self.path)),
            )
            return {
                window: size
                for window, size in sizes.items()
                if _line(window, size, dataset.ReadAsArray(*window)) not in lines
            }
        self._list.unlink(missing_ok=True)
        self._create()
        return sizes

    def add(self, window: Window, size: int, values: np.ndarray) -> None:
        with self._writing():
            dataset = gdal.Open(str(self.path), gdal.GA_Update)
            dataset.GetRasterBand(1).WriteArray(values, window.col, window.row)
            dataset.FlushCache()
            del dataset  # closes it
            with self._list.open("a", encoding="ascii") as listed:
                listed.write(f"{_line(window, size, values)}\n")

    def _create(self) -> None:
        remote, grid = self._remote, self._remote.grid
        with self._writing():
            self.path.parent.mkdir(exist_ok=True)
            self.path.unlink(missing_ok=True)
            dataset: Any = gdal.GetDriverByName("GTiff").Create(
                str(self.path), grid.width, grid.height, 1, remote.data_type, _OPTIONS
            )
            dataset.SetGeoTransform(grid.transform)
            dataset.SetProjection(grid.crs)
            nodata = remote.asset.fill if remote.nodata is None else remote.nodata
            dataset.GetRasterBand(1).SetNoDataValue(nodata)
            dataset.FlushCache()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError) as error:
            raise staging.not_written(str(self.path.parent), error) from error


def _line(window: Window, size: int, values: np.ndarray) -> str:
    return " ".join(map(str, [*window, size, zlib.crc32(values.data)]))

"""The tile loop: every raster output is computed and written here."""

from __future__ import annotations

import contextlib
import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numba
import numpy as np

from ...common.errors import InputError
from ..geo import gdal, spatial_reference
from ..runtime import feedback, staging
from ..runtime.threads import in_threads
from .grid import Grid, Window

BLOCK = 256
MAX_CELLS = 10**10

Compute = Callable[[Window], np.ndarray]
Supply = Callable[[list[Window]], Iterator[np.ndarray]]  # the windows' values, in order


@dataclass(frozen=True)
class Band:
    name: str
    unit: str = ""
    is_classes: bool = False
    metadata: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Statistics:
    count: int
    low: float
    high: float
    mean: float
    deviation: float

    @property
    def round_range(self) -> tuple[float, float]:
        """Round ends for a colour ramp, which a few extreme cells do not stretch."""
        low, high = self.low, min(self.high, self.mean + 5 * self.deviation)
        step = 10 ** math.floor(math.log10((high - low) / 3 if high > low else 1))
        return math.floor(low / step) * step, (math.floor(high / step) + 1) * step


def tile_shape(layers: int) -> tuple[int, int]:
    """Width and height of tiles for work that holds so many values per cell."""
    return BLOCK * min(max(96 // layers, 1), 4), BLOCK


def check_raster_path(path: str) -> None:
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"Rasters are written as GeoTIFF. End the name “{path}” with .tif.")


def locally(compute: Compute) -> Supply:
    return lambda windows: in_threads(compute, windows, report=False)


@staging.transaction()
def write_raster(
    path: str,
    grid: Grid,
    bands: Sequence[Band],
    compute: Compute,
    *,
    layers: int = 0,
    metadata: dict[str, str] | None = None,
    compress: bool = False,
    supply: Supply | None = None,
) -> list[Statistics]:
    """Writes a float32 GeoTIFF with NaN as nodata.

    `compute` is called from several threads. `layers` is how many values per cell it reads. A `supply` takes
    its place where tiles come from elsewhere.
    """
    check_raster_path(path)
    if grid.window.size > MAX_CELLS:
        raise InputError(
            f"The output would be {grid.width:,} × {grid.height:,} cells; the limit is {MAX_CELLS:,}. "
            "Choose a coarser cell size or a smaller area."
        )

    gigabytes = 4e-9 * grid.window.size * len(bands)
    if not compress and gigabytes * 1e9 > shutil.disk_usage(staging.stage(path).parent).free:
        raise InputError(
            f"“{path}” would take {gigabytes:,.1f} GB for {grid.width:,} × {grid.height:,} cells, which is more than "
            "its disk has free. Choose another disk, a coarser cell size or a smaller area."
        )

    def measured(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = np.ascontiguousarray(values, np.float32)
        return values, _moments(values.reshape(len(bands), -1))

    windows = grid.window.tiles(*tile_shape(layers + len(bands)))
    totals = np.tile([0, 0, 0, np.inf, -np.inf], (len(bands), 1))
    writer = _Writer(path)
    try:
        writer.create(grid, bands, metadata or {}, compress)
        tiles: Any = (
            supply(windows)
            if supply
            else in_threads(lambda one: measured(compute(one)), windows, report=False)
        )
        with contextlib.closing(tiles):
            for done, (tile, window) in enumerate(zip(tiles, windows), 1):
                values, moments = measured(tile) if supply else tile
                writer.write(window, values)
                feedback.progress(done / len(windows))
                totals[:, :3] += moments[:, :3]
                totals[:, 3] = np.minimum(totals[:, 3], moments[:, 3])
                totals[:, 4] = np.maximum(totals[:, 4], moments[:, 4])
        statistics = [_statistics(*row) for row in totals.tolist()]
        writer.finish(statistics)
    finally:
        writer.dataset = None
    return statistics


class _Writer:
    def __init__(self, path: str) -> None:
        self.path = path
        self.dataset: Any = None

    @contextlib.contextmanager
    def _explained(self) -> Any:
        try:
            yield
        except RuntimeError as error:
            raise InputError(f"Could not write “{self.path}” ({error}). Is the disk full?") from error

    def create(self, grid: Grid, bands: Sequence[Band], metadata: dict[str, str], compress: bool) -> None:
        options = ["TILED=YES", f"BLOCKXSIZE={BLOCK}", f"BLOCKYSIZE={BLOCK}", "INTERLEAVE=BAND"]
        options += ["BIGTIFF=IF_SAFER"]
        if compress:
            options += ["COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3"]
        with self._explained():
            self.dataset = gdal.GetDriverByName("GTiff").Create(
                str(staging.stage(self.path)), grid.width, grid.height, len(bands), gdal.GDT_Float32, options
            )
            self.dataset.SetGeoTransform(grid.transform)
            self.dataset.SetSpatialRef(spatial_reference(grid.crs))
            self.dataset.SetMetadata(metadata)
            for number, band in enumerate(bands, 1):
                written = self.dataset.GetRasterBand(number)
                written.SetDescription(band.name)
                written.SetUnitType(band.unit)
                written.SetNoDataValue(np.nan)
                written.SetMetadata(band.metadata)
                if band.is_classes:
                    written.SetMetadataItem("CLASSES", "YES")

    def write(self, window: Window, values: np.ndarray) -> None:
        with self._explained():
            self.dataset.WriteArray(values, window.col, window.row)
            # Otherwise the readers' threads would write these blocks when they need the cache.
            for number in range(1, len(values) + 1):
                self.dataset.GetRasterBand(number).FlushCache()

    def finish(self, statistics: Sequence[Statistics]) -> None:
        with self._explained():
            for number, band in enumerate(statistics, 1):
                if band.count:  # spares QGIS a scan of the file when it loads the layer
                    self.dataset.GetRasterBand(number).SetStatistics(
                        band.low, band.high, band.mean, band.deviation
                    )
            self.dataset.FlushCache()


def _statistics(count: float, total: float, squares: float, low: float, high: float) -> Statistics:
    mean = total / max(count, 1)
    return Statistics(int(count), low, high, mean, max(squares / max(count, 1) - mean**2, 0) ** 0.5)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
def _moments(values: np.ndarray) -> np.ndarray:
    """Each band's count, sum, sum of squares, least and greatest value."""
    moments = np.empty((len(values), 5))
    lanes = 256  # running extremes side by side, which vectorises where a single one does not
    for band in range(len(values)):
        count, total, squares = 0, 0.0, 0.0
        low, high = np.full(lanes, np.inf, np.float32), np.full(lanes, -np.inf, np.float32)
        for start in range(0, values.shape[1], lanes):
            run = values[band, start : start + lanes]
            for cell in range(len(run)):
                value = run[cell]
                low[cell] = value if value < low[cell] else low[cell]
                high[cell] = value if value > high[cell] else high[cell]
                count += value == value
                known = np.float64(value) if value == value else 0.0
                total += known
                squares += known * known
        for lane in range(lanes):  # spelt out, since array methods are slow to compile
            low[0], high[0] = min(low[0], low[lane]), max(high[0], high[lane])
        own = moments[band]
        own[0], own[1], own[2], own[3], own[4] = count, total, squares, low[0], high[0]
    return moments

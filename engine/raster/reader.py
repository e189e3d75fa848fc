"""Reads windows of a raster as float32, with NaN for everything that is not a measurement."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import RasterInput
from ..geo import gdal, transform, wkt_of
from ..runtime import staging
from ..runtime.job import close_with_job
from ..runtime.kernels import kernel
from ..runtime.threads import THREADS
from ..tables.missing import MAX_MAGNITUDE, NODATA_CODES
from ..tables.table import find_name
from .geotiff import PRIVATE_DOMAIN
from .grid import Grid, Window

# With several threads, GDAL 3.6 and 3.7.0 give wrong values for a subset of a file's bands (rasterio/rasterio#2847).
_DECODING_THREADS = THREADS if int(gdal.VersionInfo()) >= 3_08_00_00 else 1


@dataclass(frozen=True, eq=False)
class BandInfo:
    number: int
    name: str
    unit: str
    scale: float
    offset: float
    is_classes: bool
    is_masked: bool
    blanks: np.ndarray  # ranges of stored values that mean nodata
    metadata: dict[str, str]


class Raster:
    """Threads share one handle, and so one block cache: a compressed strip is decoded only once."""

    def __init__(self, source: RasterInput) -> None:
        self.path = source.path
        self.name = source.name or Path(source.path).stem
        try:
            self.dataset = gdal.Open(source.path)
            if self.dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") and self._is_tiff():
                self.dataset = gdal.OpenEx(source.path, open_options=[f"NUM_THREADS={_DECODING_THREADS}"])
        except RuntimeError as error:
            raise InputError(f"“{source.path}” cannot be opened as a raster: {error}") from error
        staging.protect(*self.dataset.GetFileList() or [])
        self._lock = threading.Lock()
        close_with_job(self.close)
        self.metadata: dict[str, str] = self.dataset.GetMetadata() or {}
        bands = [self.dataset.GetRasterBand(index + 1) for index in range(self.dataset.RasterCount)]
        self.bands = [_describe(band, source) for band in bands if not _is_alpha(band)]
        if not self.bands:
            raise InputError(f"“{self.name}” has no bands of its own. Load one of its sub-layers in QGIS.")
        crs = source.crs or wkt_of(self.dataset.GetSpatialRef())
        affine = self.dataset.GetGeoTransform(can_return_null=True)
        if not affine or _is_singular(affine):
            raise InputError(f"“{self.name}” is not georeferenced. Georeference or warp it first.")
        if not crs:
            raise InputError(f"“{self.name}” has no CRS. Set it in QGIS: Layer Properties → Source.")
        self.grid = Grid(crs, affine, self.dataset.RasterXSize, self.dataset.RasterYSize)
        if not self.grid.cell_size > 0:
            raise InputError(
                f"The coordinates of “{self.name}” do not fit its CRS. "
                "Set the right CRS in QGIS: Layer Properties → Source."
            )

    def close(self) -> None:
        with self._lock:
            self.dataset = None

    def band(self, wanted: str) -> BandInfo:
        """By its name or its number; the first if none is wanted."""
        names = [band.name for band in self.bands]
        if found := find_name(wanted or names[0], names):
            return self.bands[names.index(found)]
        for band in self.bands:
            if str(band.number) == wanted:
                return band
        raise InputError(f"“{self.name}” has no band “{wanted}”. It has: {listing(names)}.")

    def private_metadata(self, band: BandInfo) -> dict[str, str]:
        with self._lock:
            return self.dataset.GetRasterBand(band.number).GetMetadata(PRIVATE_DOMAIN) or {}

    def _is_tiff(self) -> bool:
        return self.dataset.GetDriver().ShortName == "GTiff"

    def read(self, window: Window, bands: Sequence[BandInfo]) -> np.ndarray:
        """The window may reach beyond the raster."""
        inside = window.overlap(self.grid.window)
        if inside == window and window.size:
            return self._read_inside(window, bands)
        values = np.full((len(bands), *window.shape), np.nan, np.float32)
        if inside.size:
            values[inside.within(window)] = self._read_inside(inside, bands)
        return values

    def at_points(self, points: np.ndarray, crs: str) -> np.ndarray:
        """The first band at points shaped (..., 2). Those in one row of pixels are read together."""
        cells = np.floor(self.grid.to_cells(transform(points, crs, self.grid.crs)))
        is_inside = ((cells >= 0) & (cells < (self.grid.width, self.grid.height))).all(axis=-1)
        values = np.full(is_inside.shape, np.nan)
        for row in np.unique(cells[is_inside][:, 1]):
            chosen = is_inside & (cells[..., 1] == row)
            cols = cells[chosen][:, 0].astype(np.int64)
            window = Window(int(cols.min()), int(row), int(np.ptp(cols)) + 1, 1)
            values[chosen] = self.read(window, self.bands[:1])[0, 0, cols - window.col]
        return values

    def _read_inside(self, window: Window, bands: Sequence[BandInfo]) -> np.ndarray:
        values = np.empty((len(bands), *window.shape), np.float32)
        try:
            with self._lock:
                target = values if len(bands) > 1 else values[0]
                self.dataset.ReadAsArray(*window, buf_obj=target, band_list=[band.number for band in bands])
                masks = {
                    index: self.dataset.GetRasterBand(band.number).GetMaskBand().ReadAsArray(*window)
                    for index, band in enumerate(bands)
                    if band.is_masked
                }
        except RuntimeError as error:
            raise InputError(
                f"“{self.path}” is damaged or cut short ({error}). Copy or download it again."
            ) from error
        for plane, band in zip(values, bands):
            _clean(plane.reshape(-1), band.blanks, band.scale, band.offset)
        for index, mask in masks.items():
            values[index][mask == 0] = np.nan
        return values


def _is_singular(affine: tuple[float, ...]) -> bool:
    _, x_per_col, x_per_row, _, y_per_col, y_per_row = affine
    return x_per_col * y_per_row == x_per_row * y_per_col


def _is_alpha(band: Any) -> bool:
    # Writers often tag a fourth band as alpha unasked; one with a name of its own is data.
    is_named = band.GetDescription().lower() not in ("", "alpha")
    return band.GetColorInterpretation() == gdal.GCI_AlphaBand and not is_named


def _describe(band: Any, source: RasterInput) -> BandInfo:
    number = band.GetBand()
    blanks: list[tuple[float, float]] = [(value, value) for value in NODATA_CODES]
    blanks += [(low, high) for which, low, high in source.nodata_ranges if which == number]
    nodata = band.GetNoDataValue()
    if nodata is not None and number not in source.nodata_ignored:
        blanks.append((nodata, nodata))
    flags, dataset = band.GetMaskFlags(), band.GetDataset()
    is_masked = bool(flags & gdal.GMF_PER_DATASET)
    if flags & gdal.GMF_ALPHA:
        is_masked = _is_alpha(dataset.GetRasterBand(dataset.RasterCount))
    return BandInfo(
        number,
        name=band.GetDescription().strip() or f"{Path(source.path).stem}_{number}",
        unit=band.GetUnitType() or "",
        scale=band.GetScale() or 1.0,
        offset=band.GetOffset() or 0.0,
        is_classes=bool(band.GetCategoryNames() or band.GetColorTable() or band.GetMetadataItem("CLASSES")),
        is_masked=is_masked,
        blanks=np.unique(np.clip(blanks, -MAX_MAGNITUDE, MAX_MAGNITUDE).astype(np.float32), axis=0),
        metadata=band.GetMetadata() or {},
    )


@kernel
def _clean(values: np.ndarray, blanks: np.ndarray, scale: float, offset: float) -> None:
    """Turns stored values into measurements, in place. The loops are branch-free, so that they vectorise."""
    nan = np.float32(np.nan)
    for index in range(len(blanks)):
        low, high = blanks[index, 0], blanks[index, 1]
        for cell in range(len(values)):
            values[cell] = nan if (values[cell] >= low) & (values[cell] <= high) else values[cell]
    for cell in range(len(values)):
        values[cell] = np.float32(values[cell] * scale + offset) if abs(values[cell]) < MAX_MAGNITUDE else nan

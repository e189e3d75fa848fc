"""Writes a float32 GeoTIFF with NaN as nodata, a window at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..geo import gdal, spatial_reference
from ..runtime import staging
from .grid import Grid, Window
from .layout import Layout
from .statistics import Statistics

COMPRESSION = ["COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3"]
PRIVATE_DOMAIN = "FORESTSTOCK"  # QGIS's layer properties do not list a band's other domains
ORIGIN_TAG = "PREPARED"  # in a raster's metadata: how we made it, in words, for the methods of reports
CREDIT_TAG = "CREDIT"  # the words that the data's licence asks for


@dataclass(frozen=True)
class Band:
    name: str
    unit: str = ""
    is_classes: bool = False
    metadata: dict[str, str] = field(default_factory=dict)
    private: dict[str, str] = field(default_factory=dict)  # metadata that is not for people to read


class GeoTiff:
    def __init__(self, path: str) -> None:
        self._path = path
        self._dataset: Any = None
        self._is_sparse = False

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise staging.not_written(self._path, error) from error

    def create(self, grid: Grid, bands: Sequence[Band], metadata: dict[str, str], layout: Layout) -> None:
        options = ["TILED=YES", f"BLOCKXSIZE={layout.block}", f"BLOCKYSIZE={layout.block}", "INTERLEAVE=BAND"]
        options += [f"BIGTIFF={'YES' if layout.is_big else 'IF_NEEDED'}"]
        if layout.is_compressed:
            options += COMPRESSION
        if layout.is_sparse:
            options += ["SPARSE_OK=TRUE"]
        self._is_sparse = layout.is_sparse
        with self._explained():
            self._dataset = gdal.GetDriverByName("GTiff").Create(
                str(staging.stage(self._path)), grid.width, grid.height, len(bands), gdal.GDT_Float32, options
            )
            self._dataset.SetGeoTransform(grid.transform)
            self._dataset.SetSpatialRef(spatial_reference(grid.crs))
            self._dataset.SetMetadata(metadata)
            for number, band in enumerate(bands, 1):
                written = self._dataset.GetRasterBand(number)
                written.SetDescription(band.name)
                written.SetUnitType(band.unit)
                written.SetNoDataValue(np.nan)
                written.SetMetadata(band.metadata)
                if band.private:
                    written.SetMetadata(band.private, PRIVATE_DOMAIN)
                if band.is_classes:
                    written.SetMetadataItem("CLASSES", "YES")

    def write(self, window: Window, values: np.ndarray) -> None:
        with self._explained():
            self._dataset.WriteArray(values, window.col, window.row)
            # Otherwise the readers' threads would write these blocks when they need the cache.
            for number in range(1, len(values) + 1):
                self._dataset.GetRasterBand(number).FlushCache()

    def finish(self, statistics: Sequence[Statistics]) -> None:
        with self._explained():
            if self._is_sparse:  # a second directory would repeat the large index, so they go to an .aux.xml
                self._flush_and_close()
                self._dataset = gdal.Open(str(staging.stage(self._path)))
            for number, band in enumerate(statistics, 1):
                if band.count:  # spares QGIS a scan of the file when it loads the layer
                    self._dataset.GetRasterBand(number).SetStatistics(
                        band.low, band.high, band.mean, band.deviation
                    )
            self._flush_and_close()

    def _flush_and_close(self) -> None:
        self._dataset.FlushCache()
        # Closing writes too, and the bindings raise nothing for it.
        gdal.ErrorReset()
        self._dataset = None
        if gdal.GetLastErrorType() >= gdal.CE_Failure:
            raise RuntimeError(gdal.GetLastErrorMsg())

    def close(self) -> None:
        self._dataset = None

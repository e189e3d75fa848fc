"""A GeoTIFF whose last band is left out for as long as the others imply it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..geo import gdal
from ..runtime import feedback, staging
from .geotiff import Band, GeoTiff
from .grid import Grid, Window
from .layout import Layout
from .statistics import Statistics

Implied = Callable[[np.ndarray], np.ndarray]  # from the other bands of a window to the last


class GeoTiffWithImplied(GeoTiff):
    """A GeoTIFF cannot gain a band, so it starts anew at the first window that needs it. That mostly comes early."""

    def __init__(self, path: str, implied: Implied) -> None:
        super().__init__(path)
        self._implied = implied
        self._is_left_out = True
        self._written: list[Window] = []

    def create(self, grid: Grid, bands: Sequence[Band], metadata: dict[str, str], layout: Layout) -> None:
        self._whole = grid, bands, metadata, layout
        super().create(grid, bands[:-1], metadata, layout)

    def write(self, window: Window, values: np.ndarray) -> None:
        if self._is_left_out and not np.array_equal(values[-1], self._implied(values[:-1])):
            self._start_anew()
        super().write(window, values[:-1] if self._is_left_out else values)
        self._written.append(window)

    def finish(self, statistics: Sequence[Statistics]) -> None:
        super().finish(statistics[:-1] if self._is_left_out else statistics)

    def _start_anew(self) -> None:
        super().finish([])
        earlier = staging.stage(self._path).replace(staging.scratch_beside(self._path) / "earlier.tif")
        super().create(*self._whole)
        self._is_left_out = False
        dataset = gdal.Open(str(earlier))
        try:
            for window in self._written:
                others = dataset.ReadAsArray(*window).reshape(-1, *window.shape)
                super().write(window, np.concatenate([others, self._implied(others)[None]], dtype=np.float32))
                feedback.check_cancelled()
        finally:
            dataset = None  # closes it
        earlier.unlink()

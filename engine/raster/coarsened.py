"""A raster as it would be with larger pixels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..runtime.job import close_with_job
from .grid import Window
from .reader import BandInfo, Raster
from .sparse import resampled
from .warp import warp


class CoarsenedRaster(Raster):
    def __init__(self, fine: Raster, pixel_size: float) -> None:
        vars(self).update(vars(fine))  # the same file and bands
        self.grid = fine.grid.covering(fine.grid.bounds, pixel_size)
        self._fine = fine
        close_with_job(self.close)  # it holds the dataset too

    def read(self, window: Window, bands: Sequence[BandInfo]) -> np.ndarray:
        is_classes = np.array([band.is_classes for band in bands])
        return warp(partial(self._fine.read, bands=bands), self._fine.grid, is_classes, self.grid, window)

    def occupied(self, bands: Sequence[BandInfo]) -> list[Window]:
        return resampled(self._fine.occupied(bands), self._fine.grid, self.grid)

"""A bounded, repeatable sample of a raster, for fitting constants."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...common.errors import InputError
from ..runtime.threads import in_threads
from .grid import Window

_MAX_CELLS, _MAX_VALUES = 1 << 20, 1 << 24
_PATCHES = 16  # along each side
_MIN_CELLS = 1000
_TILE_WIDTH, _TILE_HEIGHT = 512, 256


def sample_cells(read: Callable[[Window], np.ndarray], whole: Window, bands: int, name: str) -> np.ndarray:
    """Shaped (band, cell), without cells that are blank throughout: all of a small raster, or even patches."""
    budget = min(_MAX_CELLS, _MAX_VALUES // bands)

    def collect(windows: list[Window], max_cells: int) -> np.ndarray:
        def known(window: Window) -> np.ndarray:
            values = read(window).reshape(bands, -1)
            values = values[:, ~np.isnan(values).all(axis=0)]
            return values[:, :: math.ceil(values.shape[1] / max_cells) or 1].copy()

        return np.concatenate(list(in_threads(known, windows, report=False)), axis=1)

    tiles = whole.tiles(_TILE_WIDTH, _TILE_HEIGHT)
    if whole.size <= budget:
        values = collect(tiles, budget)
    else:
        shrink = math.sqrt(budget / whole.size)
        cols, rows = _spread(whole.col, whole.width, shrink), _spread(whole.row, whole.height, shrink)
        patches = [Window(col, row, width, height) for row, height in rows for col, width in cols]
        values = collect(patches, budget)
        if values.shape[1] < _MIN_CELLS:  # the patches missed what little data there is
            values = collect(tiles, max(budget // len(tiles), _MIN_CELLS))
    if not values.size:
        raise InputError(f"“{name}” holds only nodata. Check its nodata value, or choose another raster.")
    return values


def _spread(start: int, length: int, shrink: float) -> list[tuple[int, int]]:
    """The starts and sizes of evenly spaced stretches, which together take `shrink` of the length."""
    count = min(_PATCHES, length)
    size = max(round(length * shrink / count), 1)
    return [(start + int((index + 0.5) * length / count - size / 2), size) for index in range(count)]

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
_ENOUGH = 1000


def sample_cells(read: Callable[[Window], np.ndarray], whole: Window, bands: int, name: str) -> np.ndarray:
    """Shaped (band, cell), without cells that are blank throughout: all of a small raster, or even patches."""
    budget = min(_MAX_CELLS, _MAX_VALUES // bands)

    def collect(windows: list[Window], most: int) -> np.ndarray:
        def known(window: Window) -> np.ndarray:
            values = read(window).reshape(bands, -1)
            values = values[:, ~np.isnan(values).all(axis=0)]
            return values[:, :: math.ceil(values.shape[1] / most) or 1].copy()

        return np.concatenate(list(in_threads(known, windows, report=False)), axis=1)

    tiles = whole.tiles(512, 256)
    if whole.size <= budget:
        values = collect(tiles, budget)
    else:
        shrink = math.sqrt(budget / whole.size)
        cols, rows = (_spread(start, length, shrink) for start, length in (whole[::2], whole[1::2]))
        values = collect(
            [Window(col, row, width, height) for row, height in rows for col, width in cols], budget
        )
        if values.shape[1] < _ENOUGH:  # the patches missed what little data there is
            values = collect(tiles, max(budget // len(tiles), _ENOUGH))
    if not values.size:
        raise InputError(f"“{name}” holds only nodata. Check its nodata value, or choose another raster.")
    return values


def _spread(start: int, length: int, shrink: float) -> list[tuple[int, int]]:
    count = min(_PATCHES, length)
    size = max(round(length * shrink / count), 1)
    return [(start + int((index + 0.5) * length / count - size / 2), size) for index in range(count)]

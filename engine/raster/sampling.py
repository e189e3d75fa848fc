"""A bounded, repeatable sample of a raster, for fitting constants."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...common.errors import InputError
from ..runtime.threads import in_threads
from .grid import Window
from .sparse import cells_in, is_sparse, occupied_tiles

_MAX_CELLS, _MAX_VALUES = 1 << 20, 1 << 24
_PATCHES = 16  # along each side
_MIN_CELLS = 1000
_TILE_WIDTH, _TILE_HEIGHT = 512, 256


def sample_cells(
    read: Callable[[Window], np.ndarray], whole: Window, occupied: Sequence[Window], bands: int, name: str
) -> np.ndarray:
    """Shaped (band, cell), without cells that are blank throughout: all of a small raster, or even patches."""
    budget = min(_MAX_CELLS, _MAX_VALUES // bands)

    def collect(windows: list[Window], max_cells: int, min_step: int = 1) -> np.ndarray:
        def known(window: Window) -> np.ndarray:
            values = read(window).reshape(bands, -1)
            values = values[:, ~np.isnan(values).all(axis=0)]
            return values[:, :: max(math.ceil(values.shape[1] / max_cells), min_step)].copy()

        return np.concatenate(list(in_threads(known, windows, report=False)), axis=1)

    if not occupied:
        values = np.empty((bands, 0))
    elif is_sparse(whole, occupied):
        tiles = occupied_tiles(whole, occupied)
        tiles = tiles[:: math.ceil(len(tiles) / _PATCHES**2)]
        values = collect(tiles, budget, math.ceil(cells_in(whole, tiles) / budget))
    elif whole.size <= budget:
        values = collect(whole.tiles(_TILE_WIDTH, _TILE_HEIGHT), budget)
    else:
        shrink = math.sqrt(budget / whole.size)
        cols, rows = _spread(whole.col, whole.width, shrink), _spread(whole.row, whole.height, shrink)
        patches = [Window(col, row, width, height) for row, height in rows for col, width in cols]
        values = collect(patches, budget)
        if values.shape[1] < _MIN_CELLS:  # the patches missed what little data there is
            tiles = whole.tiles(_TILE_WIDTH, _TILE_HEIGHT)
            values = collect(tiles, max(budget // len(tiles), _MIN_CELLS))
    if not values.size:
        raise InputError(f"“{name}” holds only nodata. Check its nodata value, or choose another raster.")
    return values


def _spread(start: int, length: int, shrink: float) -> list[tuple[int, int]]:
    """The starts and sizes of evenly spaced stretches, which together take `shrink` of the length."""
    count = min(_PATCHES, length)
    size = max(round(length * shrink / count), 1)
    return [(start + int((index + 0.5) * length / count - size / 2), size) for index in range(count)]

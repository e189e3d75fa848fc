"""Where a scene is clear, by its mask alone; and so which of its blocks, and which passes, are worth fetching."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import geo
from ..imagery.product import Obscured
from ..raster.grid import Grid, Window
from ..raster.sparse import occupied_tiles

# Our own choices.
_PIECE = 8  # mask pixels along the side of a square that is remembered as one
_TILE = 1024
_REACH = 3  # pixels: how far resampling between grids can reach
MIN_LOOKS = 3  # with fewer, a median cannot outvote a cloud that the mask missed
_MIN_GAIN = 0.05  # of the ground


class Masks(NamedTuple):
    grid: Grid
    obscured: Obscured
    unseen: Obscured


class Clear:
    """The wanted ground that a scene shows, and that no better scene of its pass has seen."""

    def __init__(
        self, masks: Masks, better: Sequence[Masks], wanted: list[Window], places: np.ndarray
    ) -> None:
        """`wanted` are windows of the mask, and `places` are in its CRS."""
        self._grid = grid = masks.grid
        cells = np.floor(grid.to_cells(places)).astype(np.int64)
        self.at_places = np.zeros(len(places), bool)
        self._pieces = np.zeros((grid.height // _PIECE + 1, grid.width // _PIECE + 1), bool)
        for tile in occupied_tiles(grid.window, wanted, _TILE, _TILE):
            is_clear = ~masks.obscured(grid, tile)
            for other in better:
                if is_clear.any():
                    is_clear &= _left_open_by(other, grid, tile)
            is_inside = tile.holds(cells)
            cols, rows = (cells[is_inside] - tile.origin).T
            self.at_places[is_inside] = is_clear[rows, cols]
            rows, cols = np.nonzero(is_clear)
            self._pieces[(rows + tile.row) // _PIECE, (cols + tile.col) // _PIECE] = True

    def __bool__(self) -> bool:
        return bool(self._pieces.any())

    def touches(self, grid: Grid, window: Window) -> bool:
        if not geo.same_crs(grid.crs, self._grid.crs):
            return True
        pixels = self._grid.window_over(grid.bounds_of(window)).overlap(self._grid.window)
        rows = slice(pixels.row // _PIECE, (pixels.row + pixels.height - 1) // _PIECE + 1)
        cols = slice(pixels.col // _PIECE, (pixels.col + pixels.width - 1) // _PIECE + 1)
        return bool(pixels.size and self._pieces[rows, cols].any())


def _left_open_by(better: Masks, grid: Grid, tile: Window) -> np.ndarray:
    """On another grid, its edge may fall a little to either side."""
    if grid.offset_in(better.grid):
        return better.unseen(grid, tile)
    from scipy.ndimage import maximum_filter  # few runs need it

    around = tile.grown(_REACH)
    return maximum_filter(better.unseen(grid, around), 2 * _REACH + 1)[tile.within(around)[1:]]


def worth_fetching(passes: Sequence[np.ndarray], enough: int) -> list[int]:
    """Which passes, given where each is clear. The clearest come first; later ones must add where looks are lacking."""
    looks = np.zeros(len(passes[0]) if passes else 0, np.int64)
    chosen: list[int] = []
    for index in sorted(range(len(passes)), key=lambda index: -passes[index].sum()):
        is_clear = passes[index]
        fills_gap = (is_clear & (looks < min(MIN_LOOKS, enough))).any()
        if len(chosen) < enough or fills_gap or (is_clear & (looks < enough)).mean() >= _MIN_GAIN:
            chosen.append(index)
            looks += is_clear
    return sorted(chosen)

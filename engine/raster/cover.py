"""A mask raster, as the share of forest in each cell of another grid and in each part of a cell."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import MapArea
from .. import geo
from .grid import Grid, Window
from .reader import Raster
from .sparse import resampled
from .warp import warp

MAX_PARTS = 4  # along a cell's side: a float32 holds a bit for each of 4 × 4 parts, but not of 5 × 5
_PIECE = 128  # cells along the side of what is resampled at once; our own choice
_DECIMALS = 6  # beyond these, a share is the rounding of coordinates


class Cover:
    def __init__(self, raster: Raster, classes: list[float]) -> None:
        self._raster, self._classes, self.grid = raster, classes, raster.grid

    @classmethod
    def of(cls, settings: MapArea) -> Cover | None:
        if not settings.mask_raster:
            if settings.mask_classes:
                raise InputError("Forest classes (MASK_CLASSES) need a land-cover raster (MASK_RASTER).")
            return None
        try:
            classes = [float(code) for code in settings.mask_classes]
        except ValueError:
            raise InputError(
                f"Forest classes (MASK_CLASSES) are the raster's numbers, not {listing(settings.mask_classes)}."
            ) from None
        return cls(Raster(settings.mask_raster), classes)

    def is_forest_at(self, points: np.ndarray, crs: str) -> np.ndarray:
        return self._is_forest(self._raster.at_points(points, crs))

    def occupied(self, grid: Grid) -> list[Window]:
        """Outside these windows there is no forest."""
        return resampled(self._raster.occupied(self._raster.bands[:1]), self.grid, grid)

    def speaks_for_all(self, grid: Grid) -> bool:
        """Whether it says of every cell if it is forest: a plain mask's nodata is other land."""
        if self._classes or not geo.same_crs(grid.crs, self.grid.crs) or self.grid.axes[0, 1]:
            return False
        return grid.window_over(self.grid.bounds).overlap(grid.window) == grid.window

    @property
    def has_classes(self) -> bool:
        return bool(self._classes)

    def subdivisions(self, grid: Grid) -> int:
        """The fewest parts along a cell's side with which each part lies in one pixel; or else the most."""
        return next((parts for parts in range(1, MAX_PARTS) if self._nests(grid, parts)), MAX_PARTS)

    def shares(self, grid: Grid, window: Window, parts: int) -> np.ndarray:
        """The share of forest in each of the cells' parts × parts. NaN where the mask says nothing of a cell."""
        target = _subdivided(grid, parts)
        ratio, is_nested = self.grid.cell_size / target.cell_size, self._nests(grid, parts)
        # `warp` would blur pixels that are larger than its cells, so it is given them in smaller ones.
        repeats = round(ratio) if is_nested else math.ceil(ratio)
        if not geo.same_crs(grid.crs, self.grid.crs):
            repeats = math.ceil(2 * ratio)  # a pixel in degrees is far from square
        # With a margin of unknown ground, a cell on the mask's edge is averaged over all of itself.
        margin = 2 * math.ceil(repeats / ratio)
        source = _subdivided(self.grid, repeats)
        source = source.part(source.window.grown(margin))
        read = partial(self._read, repeats, margin)
        shares = np.empty((1, *scaled(window, parts).shape), np.float32)
        for piece in window.tiles(_PIECE, _PIECE) if parts > 1 else [window]:
            planes = warp(read, source, np.zeros(2, bool), target, scaled(piece, parts))
            forest, known = np.fmax(planes if is_nested else planes.round(_DECIMALS), 0)  # NaN becomes 0
            forest[repeated(cell_means(known, parts) == 0, parts)] = np.nan
            shares[scaled(piece, parts).within(scaled(window, parts))] = forest
        return shares[0]

    def _nests(self, grid: Grid, parts: int) -> bool:
        repeats = round(parts * self.grid.cell_size / grid.cell_size)
        return repeats > 0 and _subdivided(grid, parts).offset_in(_subdivided(self.grid, repeats)) is not None

    def _is_forest(self, codes: np.ndarray) -> np.ndarray:
        return np.isin(codes, self._classes) if self._classes else np.abs(codes) > 0

    def _read(self, repeats: int, margin: int, window: Window) -> np.ndarray:
        """Whether each small pixel is forest, and whether the mask says."""
        cols = (np.arange(window.width) + window.col - margin) // repeats
        rows = (np.arange(window.height) + window.row - margin) // repeats
        pixels = Window.around((cols[0], rows[0], cols[-1], rows[-1]))
        codes = self._raster.read(pixels, self._raster.bands[:1])
        is_known = ~np.isnan(codes)
        if not self._classes:  # a plain mask often marks other land as nodata
            is_known[pixels.overlap(self.grid.window).within(pixels)] = True
        planes = np.concatenate([self._is_forest(codes), is_known])
        if repeats > 1:
            planes = planes.take(rows - pixels.row, axis=1).take(cols - pixels.col, axis=2)
        return planes.astype(np.float32)


def _subdivided(grid: Grid, parts: int) -> Grid:
    (x, y), (x_steps, y_steps) = grid.origin, (grid.axes / parts).tolist()
    return Grid(grid.crs, (x, *x_steps, y, *y_steps), grid.width * parts, grid.height * parts)


def scaled(window: Window, parts: int) -> Window:
    """The same ground, counted in parts of cells."""
    return Window(*(number * parts for number in window))


def repeated(cells: np.ndarray, parts: int) -> np.ndarray:
    return cells.repeat(parts, axis=0).repeat(parts, axis=1) if parts > 1 else cells


def cell_means(detail: np.ndarray, parts: int) -> np.ndarray:
    if parts == 1:
        return detail
    total = np.zeros_like(detail[::parts, ::parts])
    for row, col in np.ndindex(parts, parts):
        total += detail[row::parts, col::parts]
    return total / parts**2


def packed_layout(detail: np.ndarray, parts: int) -> np.ndarray:
    """For each cell, a bit for each part that is mostly forest, row by row; and above them a 1 that tells how many."""
    layout = np.full_like(detail[::parts, ::parts], 2 ** (parts**2))
    for bit, (row, col) in enumerate(np.ndindex(parts, parts)):
        layout += (detail[row::parts, col::parts] >= 0.5) * np.float32(2**bit)
    return layout


def unpacked_layout(layout: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, int]:
    """The forest of each part, adjusted so that each cell keeps its share; and the parts along a cell's side."""
    codes = np.nan_to_num(layout).clip(0, 2 ** (MAX_PARTS**2 + 1) - 1).astype(np.int64)
    parts = max(math.isqrt(int(codes.max()).bit_length()), 1)
    bits = np.empty((codes.shape[0] * parts, codes.shape[1] * parts))
    for bit, (row, col) in enumerate(np.ndindex(parts, parts)):
        bits[row::parts, col::parts] = (codes >> bit) & 1
    marked = cell_means(bits, parts)
    on = np.divide(shares, marked, out=np.ones_like(marked), where=marked > shares)
    off = np.divide(shares - marked, 1 - marked, out=np.zeros_like(marked), where=marked < shares)
    return np.where(bits, repeated(on, parts), repeated(off, parts)), parts

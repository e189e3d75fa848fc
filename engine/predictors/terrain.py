"""Predictors from a DEM. They are computed on its own grid, so that resampling leaves no terraces."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...common.errors import InputError
from .. import feedback, geo
from ..compute import in_threads, kernel
from ..raster.grid import Window
from ..raster.reader import Raster
from .drainage import upslope_area
from .recipe import Predictor
from .source import GriddedSource

MOST_WETNESS_CELLS = 150_000_000
_LEAST_GRADIENT = 0.001  # keeps the wetness index finite on flats
_FOOT = 0.3048
UNITS = {"elevation": "m", "slope": "degrees", "aspect": "degrees"}


def terrain_predictors(names: Sequence[str]) -> list[Predictor]:
    return [Predictor(name, "terrain", "terrain") for name in names]


class Dem:
    def __init__(self, raster: Raster, height_unit: str = "auto") -> None:
        self.raster, self.name, self.grid = raster, raster.name, raster.grid
        reference = geo.spatial_reference(self.grid.crs)
        stated = raster.bands[0].unit.lower() if height_unit == "auto" else height_unit
        self.metres = _FOOT if re.search("ft|foot|feet", stated) else 1.0
        if not stated and not reference.IsGeographic() and reference.GetLinearUnits() != 1:
            self.metres = reference.GetLinearUnits()
            feedback.warn(
                f"The heights of “{self.name}” are taken to be in its CRS's unit, "
                f"{reference.GetLinearUnitsName()}. If not, set HEIGHT_UNIT."
            )
        # A step in columns and rows, in metres. It changes by the row in degrees and in Web Mercator.
        rows = np.arange(self.grid.height) + 0.5
        middle = self.grid.to_world(np.stack([np.full_like(rows, self.grid.width / 2), rows], axis=1))
        if self.grid.is_true_to_scale:
            self._steps = np.tile(self.grid.axes * reference.GetLinearUnits(), (len(rows), 1, 1))
        else:
            self._steps = geo.ground_axes(middle, self.grid.crs) @ self.grid.axes
        self._to_gradient = np.linalg.inv(self._steps).transpose(0, 2, 1).astype(np.float32)
        self._is_southern = geo.latitudes(middle, self.grid.crs) < 0

    def heights(self, window: Window) -> np.ndarray:
        values = self.raster.read(window, self.raster.bands[:1])[0]
        return values if self.metres == 1 else values * np.float32(self.metres)

    def rows(self, window: Window) -> np.ndarray:
        return np.arange(window.row, window.row + window.height).clip(0, self.grid.height - 1)

    def gradient(self, window: Window) -> np.ndarray:
        """The rise per metre to the east and to the north."""
        return _horn(self.heights(window.grown(1)), self._to_gradient[self.rows(window)])

    def is_southern(self, window: Window) -> np.ndarray:
        return self._is_southern[self.rows(window), None]

    @cached_property
    def catchment(self) -> np.ndarray:
        """Upslope area per metre of contour, with a border of one cell."""
        whole = self.grid.window.grown(1)
        if self.grid.window.size > MOST_WETNESS_CELLS:
            raise InputError(
                f"The wetness index needs the whole DEM in memory, and “{self.name}” has {self.grid.window.size:,} "
                f"cells; the limit is {MOST_WETNESS_CELLS:,}. Clip or coarsen it, or leave twi out."
            )
        heights = np.empty(whole.shape, np.float32)
        strips = whole.tiles(whole.width, 256)
        for values, strip in zip(in_threads(self.heights, strips, report=False), strips):
            heights[strip.within(whole)[1:]] = values
        widths, depths = np.linalg.norm(self._steps[self.rows(whole)], axis=1).T
        areas = upslope_area(heights, widths, depths)
        areas /= np.sqrt(widths * depths).astype(np.float32)[:, None]
        return areas


class TerrainSource(GriddedSource):
    def __init__(self, dem: Dem, predictors: Sequence[Predictor]) -> None:
        super().__init__(dem.name, dem.grid, predictors)
        self._dem = dem
        self._names = [predictor.name for predictor in predictors]
        self._catchment = dem.catchment if "twi" in self._names else np.empty(0)  # before the threads start

    def read(self, window: Window) -> np.ndarray:
        out = np.empty((len(self._names), *window.shape), np.float32)
        if self._names != ["elevation"]:
            east, north = self._dem.gradient(window)
            steepness = np.sqrt(east * east + north * north)
        if {"northness", "eastness", "aspect_cos", "trasp"} & set(self._names):
            # The downhill direction; zero on a flat.
            eastness, northness = (
                0 - rise / np.maximum(steepness, np.float32(1e-30)) for rise in (east, north)
            )
        for plane, name in zip(out, self._names):
            if name == "elevation":
                plane[:] = self._dem.heights(window)
            elif name == "slope":
                _bearing(steepness.reshape(-1), np.ones(plane.size, np.float32), plane.reshape(-1))
            elif name == "aspect":
                _bearing(-east.reshape(-1), -north.reshape(-1), plane.reshape(-1))
            elif name in ("northness", "eastness"):
                plane[:] = northness if name == "northness" else eastness
            elif name == "slope_sin":
                plane[:] = steepness / np.sqrt(1 + steepness * steepness)
            elif name == "aspect_cos":
                plane[:] = (northness + 1) / 2
            elif name == "trasp":
                poleward = np.where(self._dem.is_southern(window), -northness, northness)
                plane[:] = (1 - poleward * math.cos(math.pi / 6) - eastness * math.sin(math.pi / 6)) / 2
            else:
                inside = window.overlap(self.grid.window)
                plane[:] = np.nan
                if inside.size:
                    plane[inside.within(window)[1:]] = self._catchment[
                        inside.within(self.grid.window.grown(1))[1:]
                    ]
                np.log(plane / np.maximum(steepness, np.float32(_LEAST_GRADIENT)), out=plane)
        return out


@kernel
def _horn(heights: np.ndarray, to_gradient: np.ndarray) -> np.ndarray:
    """Horn's 3 × 3 differences, for heights with a border of one cell."""
    rows, cols = heights.shape[0] - 2, heights.shape[1] - 2
    gradient = np.empty((2, rows, cols), np.float32)
    across, down = np.empty(cols, np.float32), np.empty(cols, np.float32)
    two, eighth = np.float32(2), np.float32(0.125)
    for row in range(rows):
        above, own, below = heights[row], heights[row + 1], heights[row + 2]
        for col in range(cols):
            falling, rising = below[col + 2] - above[col], above[col + 2] - below[col]
            blank = own[col + 1] - own[col + 1]
            across[col] = (falling + rising + two * (own[col + 2] - own[col])) * eighth + blank
            down[col] = (falling - rising + two * (below[col + 1] - above[col + 1])) * eighth
        for col in range(cols):
            if np.isnan(across[col] + down[col]) and not np.isnan(own[col + 1]):
                across[col] = _rise(heights, row + 1, col + 1, 0, 1)
                down[col] = _rise(heights, row + 1, col + 1, 1, 0)
        for axis in range(2):
            first, second = to_gradient[row, axis, 0], to_gradient[row, axis, 1]
            for col in range(cols):
                gradient[axis, row, col] = first * across[col] + second * down[col]
    return gradient


@kernel
def _rise(heights: np.ndarray, row: int, col: int, down: int, across: int) -> float:
    """Beside nodata: the weighted mean of those single steps in one direction that have both ends."""
    total = weights = 0.0
    for side in range(-1, 2):
        for start in range(-1, 1):
            y, x = row + side * across + start * down, col + side * down + start * across
            step = heights[y + down, x + across] - heights[y, x]
            if step == step:
                total, weights = total + (2 - abs(side)) * step, weights + 2 - abs(side)
    return total / weights if weights else 0.0


@kernel
def _bearing(east: np.ndarray, north: np.ndarray, out: np.ndarray) -> None:
    """Degrees clockwise from north; NaN for no direction. Unlike `arctan2`, it vectorises on any processor."""
    single = np.float32
    for cell in range(len(out)):
        x, y = abs(east[cell]), abs(north[cell])
        small, large = (x, y) if x < y else (y, x)
        # Folded to within 22.5°, where eight terms of the series are exact to float32.
        is_folded = small > large * single(0.41421356)
        ratio = (small - large if is_folded else small) / (small + large if is_folded else large)
        series = single(0)
        for term in (-1 / 15, 1 / 13, -1 / 11, 1 / 9, -1 / 7, 1 / 5, -1 / 3, 1.0):
            series = series * ratio * ratio + single(term)
        angle = series * ratio * single(180 / math.pi) + (single(45) if is_folded else single(0))
        angle = angle if x < y else single(90) - angle
        angle = single(180) - angle if north[cell] < 0 else angle
        angle = single(360) - angle if east[cell] < 0 else angle
        out[cell] = single(0) if angle >= 360 else angle

"""An elevation model in metres, and its gradient by Horn's method (Horn 1981)."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np

from ...common.units import factor
from .. import geo
from ..runtime import feedback
from ..runtime.kernels import kernel
from .grid import Window
from .reader import Raster
from .sparse import separate_boxes

_UNIT_WORDS = {"feet": "ft|foot|feet", "dm": "^dm$|^decim", "cm": "^cm$|^centim", "mm": "^mm$|^millim"}


def _metres_per_unit(raster: Raster, height_unit: str) -> float:
    """Of its heights: by the user's word, or else the band's unit, or else the CRS's."""
    stated = raster.bands[0].unit.lower() if height_unit == "auto" else height_unit
    if stated:
        return factor(
            next((unit for unit, words in _UNIT_WORDS.items() if re.search(words, stated)), "m"), "m"
        )
    reference = geo.spatial_reference(raster.grid.crs)
    if reference.IsGeographic() or reference.GetLinearUnits() == 1:
        return 1.0
    feedback.warn(
        f"The heights of “{raster.name}” are taken to be in its CRS's unit, "
        f"{reference.GetLinearUnitsName()}. If not, set HEIGHT_UNIT."
    )
    return reference.GetLinearUnits()


class Dem:
    def __init__(self, raster: Raster, height_unit: str = "auto") -> None:
        self.raster, self.name, self.grid = raster, raster.name, raster.grid
        reference = geo.spatial_reference(self.grid.crs)
        self._metres_per_unit = _metres_per_unit(raster, height_unit)
        # A step in columns and rows, in metres. It changes by the row in degrees and in Web Mercator.
        rows = np.arange(self.grid.height) + 0.5
        middle = self.grid.to_world(np.stack([np.full_like(rows, self.grid.width / 2), rows], axis=1))
        if self.grid.is_true_to_scale:
            self._steps = np.tile(self.grid.axes * reference.GetLinearUnits(), (len(rows), 1, 1))
        else:
            self._steps = geo.ground_axes(middle, self.grid.crs) @ self.grid.axes
        self._to_gradient = np.linalg.inv(self._steps).transpose(0, 2, 1).astype(np.float32)
        self._is_southern = geo.latitudes(middle, self.grid.crs) < 0

    @cached_property
    def sites(self) -> list[Window]:
        """They hold all its heights, and no water flows between them."""
        return separate_boxes(self.raster.occupied(self.raster.bands[:1]))

    def heights(self, window: Window) -> np.ndarray:
        values = self.raster.read(window, self.raster.bands[:1])[0]
        return values if self._metres_per_unit == 1 else values * np.float32(self._metres_per_unit)

    def rows(self, window: Window) -> np.ndarray:
        return np.arange(window.row, window.row + window.height).clip(0, self.grid.height - 1)

    def gradient(self, window: Window) -> np.ndarray:
        """The rise per metre to the east and to the north."""
        return _horn(self.heights(window.grown(1)), self._to_gradient[self.rows(window)])

    def is_southern(self, window: Window) -> np.ndarray:
        return self._is_southern[self.rows(window), None]

    def cell_sizes(self, window: Window) -> np.ndarray:
        """The width and the depth of each row's cells in metres, shaped (2, row)."""
        return np.linalg.norm(self._steps[self.rows(window)], axis=1).T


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
            # The formula skips the centre. This is 0, or NaN for a blank one: branch-free, so that it vectorises.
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
            if not np.isnan(step):
                weight = 2 - abs(side)  # Horn's 1, 2, 1
                total += weight * step
                weights += weight
    return total / weights if weights else 0.0

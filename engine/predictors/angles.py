"""Aspect is a direction: the mean of 350° and 10° is north, not south."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..inventory.footprints import Footprints
from ..raster.grid import Grid, Window
from .source import GriddedSource, PlotValues

FLAT = -1.0  # as ArcGIS and others write it
_ALMOST_NORTH = 359.9999  # would be 360 in float32
_NO_DIRECTION = 1e-6  # the length of a vector that is only rounding error


def as_vector(degrees: np.ndarray) -> np.ndarray:
    """East and north, stacked; zero on a flat."""
    radians = np.radians(degrees)
    return np.where(degrees == FLAT, 0, np.stack([np.sin(radians), np.cos(radians)]))


def _as_degrees(vector: np.ndarray) -> np.ndarray:
    degrees = np.degrees(np.arctan2(*vector)) % 360
    degrees = np.where(degrees > _ALMOST_NORTH, 0, degrees)
    return np.where(np.hypot(*vector) < _NO_DIRECTION, FLAT, degrees)[None].astype(np.float32)


class AngleSource(GriddedSource):
    """Resamples and averages a source of one angle as a vector."""

    def __init__(self, angles: GriddedSource) -> None:
        super().__init__(angles.name, angles.grid, angles.predictors)
        self._angles, self._vectors = angles, _Vectors(angles)
        self.conditions, self.reads = angles.conditions, angles.reads
        self.is_measured = False  # gdaldem leaves flats blank

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        if grid.offset_in(self.grid):
            return self._angles.on_cells(grid, window)
        return _as_degrees(self._vectors.on_cells(grid, window))

    def at_plots(self, footprints: Footprints, grid: Grid) -> PlotValues:
        vectors, shares = self._vectors.at_plots(footprints, grid)
        return PlotValues(_as_degrees(vectors), shares[:1])


class _Vectors(GriddedSource):
    def __init__(self, angles: GriddedSource) -> None:
        super().__init__(
            angles.name, angles.grid, [replace(angles.predictors[0], name=name) for name in "EN"]
        )
        self._angles = angles

    def read(self, window: Window) -> np.ndarray:
        return as_vector(self._angles.read(window)[0])

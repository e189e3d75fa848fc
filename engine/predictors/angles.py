"""Aspect is a direction: the mean of 350° and 10° is north, not south."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..inventory.footprints import Footprints
from ..raster.grid import Grid, Window
from .source import GriddedSource

FLAT = -1.0  # as ArcGIS and others write it


def as_vector(degrees: np.ndarray) -> np.ndarray:
    """East and north, stacked; zero on a flat."""
    radians = np.radians(degrees)
    return np.stack([np.sin(radians), np.cos(radians)]) * (degrees != FLAT)


def _as_degrees(vector: np.ndarray) -> np.ndarray:
    degrees = np.degrees(np.arctan2(*vector)) % 360
    return np.where(np.hypot(*vector) < 1e-6, FLAT, np.where(degrees > 359.9999, 0, degrees))[None].astype(
        np.float32
    )


class AngleSource(GriddedSource):
    """Resamples and averages a source of one angle as a vector."""

    def __init__(self, angles: GriddedSource) -> None:
        super().__init__(angles.name, angles.grid, angles.predictors)
        self._angles, self._vectors = angles, _Vectors(angles)
        self.is_measured = False  # gdaldem leaves flats blank

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        if grid.offset_in(self.grid):
            return self._angles.on_cells(grid, window)
        return _as_degrees(self._vectors.on_cells(grid, window))

    def at_plots(self, footprints: Footprints, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        vectors, shares = self._vectors.at_plots(footprints, grid)
        return _as_degrees(vectors), shares[:1]


class _Vectors(GriddedSource):
    def __init__(self, angles: GriddedSource) -> None:
        super().__init__(
            angles.name, angles.grid, [replace(angles.predictors[0], name=name) for name in "EN"]
        )
        self._angles = angles

    def read(self, window: Window) -> np.ndarray:
        return as_vector(self._angles.read(window)[0])

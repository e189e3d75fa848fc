"""Coordinates between which straight lines are metres on the ground."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import geo
from ..raster.grid import Grid, Window
from ..raster.lattice import interpolated


@dataclass(frozen=True)
class Space:
    """The CRS's own plane if that is true to scale, as other programs use it; else chords through the Earth."""

    crs: str
    is_plane: bool

    @classmethod
    def around(cls, points: np.ndarray, crs: str) -> Space:
        x, y = np.nanmedian(points, axis=0).tolist()
        step = geo.short_step(crs)
        return cls(crs, Grid(crs, (x, step, 0, y, 0, -step), 1, 1).is_true_to_scale)

    def places(self, points: np.ndarray, crs: str) -> np.ndarray:
        """From (..., 2) in any CRS to (..., 3)."""
        points = geo.transform(points, crs, self.crs)
        if not self.is_plane:
            return geo.geocentric(points, self.crs)
        metres = points * geo.spatial_reference(self.crs).GetLinearUnits()
        return np.concatenate([metres, np.zeros_like(metres[..., :1])], axis=-1)

    def cell_places(self, grid: Grid, window: Window) -> np.ndarray:
        """The cells' centres, shaped (row, column, 3)."""
        return interpolated(lambda cells: self.places(grid.to_world(cells + 0.5), grid.crs), window)


def flattened(places: np.ndarray) -> np.ndarray:
    """Places on the plane that fits them best, shaped (place, 2). Those that lie in a CRS's plane keep it."""
    if not places[:, 2].any():
        return places[:, :2]
    up = places.mean(axis=0)
    east = np.cross([0, 0, 1], up)
    axes = np.array([east, np.cross(up, east)])
    return places @ (axes / np.linalg.norm(axes, axis=1, keepdims=True)).T

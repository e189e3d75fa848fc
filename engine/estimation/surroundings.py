"""What the map holds around the plots: its mean there, and how it changes with distance and at borders."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import geo
from ..raster.grid import Window
from ..raster.polygons import Polygons
from ..runtime import feedback
from .forest import ForestMap
from .locating import stands_at

# All of these are our own choices.
_NEAR, _FAR = 35.0, 140.0  # metres: the radii of two rings around a plot
_DIRECTIONS, _TILE = 8, 256
_MIN_PAIRS, _MAX_RINGS = 40, 2000
_BORDER_CONTRAST, _BORDER_EVIDENCE = 1.4, 4.0  # a ratio of steps, and standard errors
_USUAL_SHARE, _USUAL_LENGTH = 0.8, 200.0  # where the plots are not on the map
_MIN_LENGTH, _MAX_LENGTH = 20.0, 1000.0


class Texture(NamedTuple):
    """The map's correlation at a distance d is share × exp(−d / length)."""

    share: float
    length: float


class Surroundings(NamedTuple):
    at_plots: np.ndarray  # NaN where the map has no value
    around: np.ndarray  # the mean on a ring just outside each plot
    texture: Texture
    shows_borders: bool  # whether the map changes where the stands do


def surroundings_of(
    forest: ForestMap, points: np.ndarray, plot_area: float, polygons: Polygons | None
) -> Surroundings:
    """For points in the map's CRS."""
    grid = forest.grid
    near = max(_NEAR, 1.5 * grid.cell_metres, 1.5 * np.sqrt(plot_area))
    radii = np.array([near, near * _FAR / _NEAR])
    angles = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
    rings = (radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)
    cells = grid.to_cells(points)[:, None] + np.vstack([[0, 0], rings]) / grid.cell_metres
    values = _values_at(forest, cells.reshape(-1, 2)).reshape(len(points), -1)
    inner, outer = np.split(values[:, 1:], 2, axis=1)
    # Neighbours on a ring are compared, and not the plot's own cell, which the model has fitted.
    steps = radii * 2 * np.sin(np.pi / _DIRECTIONS)
    with np.errstate(invalid="ignore"):
        around = np.nansum(inner, axis=1) / np.isfinite(inner).sum(axis=1)
    shows_borders = False
    if polygons:
        ring = grid.to_world(cells[:_MAX_RINGS, 1 : 1 + _DIRECTIONS])
        stands = stands_at(ring.reshape(-1, 2), polygons.array).reshape(-1, _DIRECTIONS)
        shows_borders = _changes_at_borders(inner[:_MAX_RINGS], stands)
    return Surroundings(values[:, 0], around, _texture([inner, outer], steps), shows_borders)


def _changes_at_borders(ring: np.ndarray, stands: np.ndarray) -> bool:
    steps, is_across = np.abs(ring - np.roll(ring, 1, axis=1)), stands != np.roll(stands, 1, axis=1)
    across, within = (steps[where & np.isfinite(steps)] for where in (is_across, ~is_across))
    if min(len(across), len(within)) < _MIN_PAIRS / 2:
        return False
    chance = _BORDER_EVIDENCE * within.std() / np.sqrt(len(across))
    return bool(across.mean() > max(_BORDER_CONTRAST * within.mean(), within.mean() + chance))


def _texture(rings: list[np.ndarray], steps: np.ndarray) -> Texture:
    alike = []
    for ring in rings:
        differences = ring - np.roll(ring, 1, axis=1)
        if np.isfinite(differences).sum() < _MIN_PAIRS or not np.nanvar(ring) > 0:
            return Texture(_USUAL_SHARE, _USUAL_LENGTH)
        alike.append(max(1 - np.nanmean(differences**2) / 2 / np.nanvar(ring), 0.01))
    decay = np.clip(np.log(alike[0] / alike[1]) / (steps[1] - steps[0]), 1 / _MAX_LENGTH, 1 / _MIN_LENGTH)
    return Texture(float(min(alike[0] * np.exp(decay * steps[0]), 1)), float(1 / decay))


def _values_at(forest: ForestMap, cells: np.ndarray) -> np.ndarray:
    values = np.full(len(cells), np.nan)
    rows = np.flatnonzero(forest.grid.window.holds(cells))
    whole = np.floor(cells[rows]).astype(np.int64)
    tiles = (whole // _TILE) @ [1, forest.grid.width]
    order = np.argsort(tiles)
    for members in np.split(order, np.unique(tiles[order], return_index=True)[1])[1:]:
        window = Window.around(geo.bounds_of(cells[rows[members]]))
        cols, lines = (whole[members] - window.origin).T
        values[rows[members]] = forest.raster.read(window, [forest.band])[0, lines, cols]
        feedback.check_cancelled()
    return values

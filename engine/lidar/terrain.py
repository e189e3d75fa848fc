"""The terrain as a TIN of ground points. The constants are our own."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from ..runtime.kernels import kernel
from .points import Points
from .tin import Tin, X, Y, Z, empty_tin, insert, walking_order

_BORDER_SPACING = 8.0  # metres
_SLOPE_NEIGHBOURS = 8  # ground points that give a border point its slope
_MAX_EXTRAPOLATION = 20  # metres along each axis
# The ground is thinned to each cell's lowest point, with larger cells where there are many points.
_THINNING_CELL, _COARSE_THINNING_CELL, _MANY_POINTS = 0.2, 0.5, 400_000
_FIRST_PASS_STRIDE = 37  # inserting a sparse sample first saves most flips
_EDGE_TOLERANCE = 1e-9  # of a cell: a point on an edge belongs to the cell after it, whatever the rounding


@kernel
def cell_of(place: float, cell_size: float) -> int:
    return math.floor(place / cell_size + _EDGE_TOLERANCE)


def cells_of(points: Points, cell_size: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's column and row, counted from the first that hold any."""
    cols, rows = (
        np.floor(along / cell_size + _EDGE_TOLERANCE).astype(np.int64) for along in (points.x, points.y)
    )
    return cols - cols.min(), rows - rows.min()


def lowest_per_cell(points: Points, values: np.ndarray, cell_size: float) -> np.ndarray:
    """Which point has the lowest finite value in each cell, in rows that run to and fro."""
    return lowest_and_cells(points, values, cell_size)[0]


def lowest_and_cells(points: Points, values: np.ndarray, cell_size: float) -> tuple[np.ndarray, np.ndarray]:
    """The same, and for each point which of those is its cell's; -1 if its cell has none."""
    return _argmin_per_cell(points.x, points.y, values, cell_size, points.bounds)


@kernel
def _argmin_per_cell(
    x: np.ndarray,
    y: np.ndarray,
    values: np.ndarray,
    cell_size: float,
    bounds: tuple[float, float, float, float],
) -> tuple[np.ndarray, np.ndarray]:
    west, south = cell_of(bounds[0], cell_size), cell_of(bounds[1], cell_size)
    width, height = cell_of(bounds[2], cell_size) - west + 1, cell_of(bounds[3], cell_size) - south + 1
    best, cells = np.full(height * width, -1, np.int32), np.empty(len(values), np.int32)
    for point in range(len(values)):
        col, row = cell_of(x[point], cell_size) - west, cell_of(y[point], cell_size) - south
        cells[point] = row * width + (width - 1 - col if row & 1 else col)
    for point in range(len(values)):
        held, value = best[cells[point]], values[point]
        lowest = np.inf if held < 0 else values[held]
        # Ties go by place, so that the order of the points has no say.
        if value < lowest or (value == lowest and held >= 0 and (x[point], y[point]) < (x[held], y[held])):
            best[cells[point]] = point
    chosen = best[best >= 0]
    for number in range(len(chosen)):
        best[cells[chosen[number]]] = number
    for point in range(len(values)):
        cells[point] = best[cells[point]]
    return chosen, cells


def border_points(vertices: np.ndarray, bounds: Sequence[float]) -> np.ndarray:
    """Points just outside the bounds that extrapolate the nearest ground's slope, shaped (3, point).

    Without them a TIN's border has long slivers, which cut through hills.
    """
    west, south, east, north = np.add(bounds, [-1, -1, 1, 1])
    corners = np.array([[west, south], [east, south], [east, north], [west, north], [west, south]])
    places = np.concatenate(
        [
            np.linspace(start, end, int(np.abs(end - start).max() / _BORDER_SPACING) + 1, endpoint=False)
            for start, end in zip(corners, corners[1:])
        ]
    )
    ground = vertices.T
    tree = cKDTree(ground[:, :Z], balanced_tree=False, compact_nodes=False)
    _, nearest = tree.query(places, list(range(1, min(_SLOPE_NEIGHBOURS, len(ground)) + 1)))
    near = ground[nearest]
    centred = near - near.mean(axis=1, keepdims=True)
    moments = centred.transpose(0, 2, 1) @ centred
    # A plane by ridge regression, which stays level in a direction that the points do not span.
    slopes = np.linalg.solve(moments[:, :Z, :Z] + np.eye(2), moments[:, :Z, Z:])[..., 0]
    steps = (places - near[:, 0, :Z]).clip(-_MAX_EXTRAPOLATION, _MAX_EXTRAPOLATION)
    return np.array([*places.T.copy(), near[:, 0, Z] + (slopes * steps).sum(axis=1)])


def terrain_tin(ground: Points, bounds: Sequence[float]) -> Tin:
    """It covers the bounds, which must hold the points."""
    cell_size = _COARSE_THINNING_CELL if len(ground) > _MANY_POINTS else _THINNING_CELL
    ground = ground.take(lowest_per_cell(ground, ground.records["z"], cell_size))
    ground = ground.take(walking_order(ground.x, ground.y))
    vertices = np.array([ground.x, ground.y, ground.metres("z")])
    border = border_points(vertices, bounds)
    tin = empty_tin(border[X], border[Y], len(ground) + border.shape[1])
    insert(tin, *border)
    insert(tin, *vertices[:, ::_FIRST_PASS_STRIDE].copy())
    insert(tin, *vertices)
    return tin

"""The terrain as a TIN of ground points."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from ..runtime.kernels import kernel
from .store import Points
from .tin import Tin, empty_tin, insert, walking_order

_RIM_SPACING = 8.0
_MAX_VERTICES = 400_000


def extremes(points: Points, values: np.ndarray, cell: float) -> np.ndarray:
    """Which point has the least value in each cell, in rows that run to and fro."""
    cols, rows = (np.floor(along / cell + 1e-9).astype(np.int64) for along in (points.x, points.y))
    return _least(cols - cols.min(), rows - rows.min(), values, points.x, points.y)


@kernel
def _least(
    cols: np.ndarray, rows: np.ndarray, values: np.ndarray, x: np.ndarray, y: np.ndarray
) -> np.ndarray:
    width = cols.max() + 1
    best = np.full((rows.max() + 1) * width, -1, np.int32)
    for point in range(len(values)):
        cell = rows[point] * width + (width - 1 - cols[point] if rows[point] % 2 else cols[point])
        held = best[cell]
        # Ties go by place, so that the order of the points has no say.
        if held < 0 or (values[point], x[point], y[point]) < (values[held], x[held], y[held]):
            best[cell] = point
    return best[best >= 0]


def rim(vertices: np.ndarray, bounds: Sequence[float]) -> np.ndarray:
    """Points just outside the bounds that carry on the nearest ground's slope, shaped (3, point).

    Without them a TIN's edge has long slivers, which cut through hills.
    """
    west, south, east, north = np.add(bounds, [-1, -1, 1, 1])
    corners = np.array([[west, south], [east, south], [east, north], [west, north], [west, south]])
    places = np.concatenate(
        [
            np.linspace(start, end, int(np.abs(end - start).max() / _RIM_SPACING) + 1, endpoint=False)
            for start, end in zip(corners, corners[1:])
        ]
    )
    ground = vertices.T
    tree = cKDTree(ground[:, :2], balanced_tree=False, compact_nodes=False)
    near = ground[tree.query(places, list(range(1, min(8, len(ground)) + 1)))[1]]
    spread = near - near.mean(axis=1, keepdims=True)
    moments = spread.transpose(0, 2, 1) @ spread
    slopes = np.linalg.solve(moments[:, :2, :2] + np.eye(2), moments[:, :2, 2:])[..., 0]
    steps = (places - near[:, 0, :2]).clip(-20, 20)
    return np.array([*places.T.copy(), near[:, 0, 2] + (slopes * steps).sum(axis=1)])


def terrain_tin(ground: Points, bounds: Sequence[float]) -> Tin:
    """It covers the bounds, which must hold the points."""
    ground = ground.take(extremes(ground, ground.records["z"], 0.5 if len(ground) > _MAX_VERTICES else 0.2))
    ground = ground.take(walking_order(ground.x, ground.y))
    vertices = np.array([ground.x, ground.y, ground.metres("z")])
    edge = rim(vertices, bounds)
    tin = empty_tin(edge[0], edge[1], len(ground) + edge.shape[1])
    insert(tin, *edge)
    insert(tin, *vertices[:, ::37].copy())  # a coarse start saves most flips
    insert(tin, *vertices)
    return tin


def bounds_of(points: Points) -> tuple[float, float, float, float]:
    return points.x.min(), points.y.min(), points.x.max(), points.y.max()

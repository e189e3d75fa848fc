"""A laser scan of the synthetic forest's trees."""

from __future__ import annotations

from pathlib import Path

import laspy
import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial import cKDTree

from ..geo import spatial_reference
from ..raster.grid import Window
from .forest import PIXEL, Forest
from .single_trees import trees_in

_UNCLASSIFIED, _GROUND = 1, 2  # the LAS standard's classes
_MIN_CROWN_RADIUS, _CROWN_RADIUS_PER_HEIGHT = 0.8, 0.1  # m, and m per m
_CROWN_DEPTH = 0.4  # as a share of the tree's height
_RANGE_ERROR = 0.02  # m


def true_ground(forest: Forest, window: Window, cells: np.ndarray) -> np.ndarray:
    """At places given in columns and rows."""
    outer = window.grown(2)
    return ndimage.map_coordinates(
        forest.elevation(outer, PIXEL), (cells - (outer.col, outer.row) - 0.5).T[::-1], order=1
    )


def _canopy_heights(trees: pd.DataFrame, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where each pulse enters the nearest crown; 0 beside it."""
    if not len(trees):
        return np.zeros(len(places))
    distances, nearest = cKDTree(trees[["x", "y"]]).query(places)
    heights = trees.height_m.to_numpy()[nearest]
    radial = distances / (_MIN_CROWN_RADIUS + _CROWN_RADIUS_PER_HEIGHT * heights)  # 1 at the crown's edge
    penetration = rng.exponential(0.02, len(places))
    return np.where(radial < 1, heights * (1 - _CROWN_DEPTH * radial - penetration), 0).clip(0)


def write_scan(
    path: Path, forest: Forest, window: Window, pulses: float = 2.0, is_classified: bool = True
) -> str:
    """Crowns are cones. A third of the pulses that hit one also return from the ground."""
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.scales, header.offsets = np.full(3, 0.01), np.array([*forest.grid.bounds[:2], 0])
    header.system_identifier = "SYNTHETIC"
    header.vlrs.append(
        laspy.vlrs.known.WktCoordinateSystemVlr(spatial_reference(forest.grid.crs).ExportToWkt())
    )
    header.global_encoding.wkt = True
    with laspy.open(path, "w", header=header) as writer:
        for piece in window.tiles(32, 32):
            rng = np.random.default_rng([forest.seed, piece.col, piece.row])
            cells = rng.random((int(piece.size * PIXEL**2 * pulses), 2)) * (piece.width, piece.height) + (
                piece.col,
                piece.row,
            )
            cells = cells[np.lexsort((cells[:, 0], np.round(cells[:, 1] * 10)))]  # in scan lines
            places = forest.grid.to_world(cells)
            canopy = _canopy_heights(trees_in(forest, piece.grown(1)), places, rng)
            echoes = np.flatnonzero((canopy > 0) & (rng.random(len(cells)) < 1 / 3))
            pulse = np.append(np.arange(len(cells)), echoes)
            order = np.argsort(pulse, kind="stable")
            pulse, height = pulse[order], np.append(canopy, np.zeros(len(echoes)))[order]
            points = laspy.ScaleAwarePointRecord.zeros(len(pulse), header=header)
            points.x, points.y = places[pulse].T
            points.z = (
                true_ground(forest, piece, cells)[pulse] + height + rng.normal(0, _RANGE_ERROR, len(pulse))
            )
            points.return_number = np.where(order < len(cells), 1, 2)
            points.number_of_returns = np.bincount(pulse)[pulse]
            points.intensity = rng.gamma(8, np.where(height > 0, 12, 20))
            points.classification = np.where((height == 0) & is_classified, _GROUND, _UNCLASSIFIED)
            writer.write_points(points)
    return str(path)

"""A laser scan of the synthetic forest's trees."""

from __future__ import annotations

from pathlib import Path

import laspy
import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ..geo import spatial_reference
from ..raster.grid import Window
from .forest import PIXEL, Forest
from .single_trees import trees_in


def true_ground(forest: Forest, window: Window, cells: np.ndarray) -> np.ndarray:
    """At places given in columns and rows."""
    outer = window.grown(2)
    return ndimage.map_coordinates(forest.elevation(outer, PIXEL), (cells - outer[:2] - 0.5).T[::-1], order=1)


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
            cells = rng.random((int(piece.size * PIXEL**2 * pulses), 2)) * piece[2:] + piece[:2]
            cells = cells[np.lexsort((cells[:, 0], np.round(cells[:, 1] * 10)))]  # in scan lines
            places, canopy = forest.grid.to_world(cells), np.zeros(len(cells))
            if len(trees := trees_in(forest, piece.grown(1))):
                away, nearest = cKDTree(trees[["x", "y"]]).query(places)
                tall = trees.height_m.to_numpy()[nearest]
                reach = away / (0.8 + 0.1 * tall)
                canopy = np.where(
                    reach < 1, tall * (1 - 0.4 * reach - rng.exponential(0.02, len(cells))), 0
                ).clip(0)
            echoes = np.flatnonzero((canopy > 0) & (rng.random(len(cells)) < 1 / 3))
            pulse = np.append(np.arange(len(cells)), echoes)
            order = np.argsort(pulse, kind="stable")
            pulse, height = pulse[order], np.append(canopy, np.zeros(len(echoes)))[order]
            points = laspy.ScaleAwarePointRecord.zeros(len(pulse), header=header)
            points.x, points.y = places[pulse].T
            points.z = true_ground(forest, piece, cells)[pulse] + height + rng.normal(0, 0.02, len(pulse))
            points.return_number = 1 + (order >= len(cells))
            points.number_of_returns = np.bincount(pulse)[pulse]
            points.intensity = rng.gamma(8, np.where(height > 0, 12, 20))
            points.classification = 1 + (height == 0) * is_classified
            writer.write_points(points)
    return str(path)

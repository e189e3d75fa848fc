"""Tree tops and their crowns, from the canopy height.

Tops are local maxima in a window that widens with height (Popescu and Wynne 2004). Crowns are their marker-controlled
watersheds (Meyer and Beucher 1990). The constants are our own.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import watershed

from ...common.cloud_inputs import TreeSearch
from ..geo import gdal, memory_dataset, ogr
from ..raster.grid import Grid, Window
from ..raster.polygons import label_raster
from ..runtime.kernels import kernel
from .cloud import Cloud
from .surfaces import Patch, cell_step

PIECE = 256  # cells along the side of what is segmented at once
_MAX_RADIUS = 12.0  # metres, of a crown and of the search for a top
_MIN_SEARCH_CELLS = 1.5  # a radius that takes in all eight neighbours
_CANOPY_BUFFER = 3  # metres
_SMOOTHING = 0.25  # metres: the standard deviation of a Gaussian filter
_CROWN_BASE = 0.4  # of the tree's height
_CROWN_RADIUS, _CROWN_RADIUS_PER_METRE = 2, 0.3  # a crown reaches at most 2 m plus 0.3 of the tree's height


@dataclass
class Trees:
    """The trees whose tops lie on one window."""

    places: np.ndarray  # in the cloud's CRS
    heights: np.ndarray
    areas: np.ndarray
    outlines: list[Any]  # WKB, if asked for
    top_numbers: np.ndarray  # which of the user's tops each is

    @property
    def widths(self) -> np.ndarray:
        return 2 * np.sqrt(self.areas / np.pi)


def find_trees(
    cloud: Cloud,
    grid: Grid,
    window: Window,
    settings: TreeSearch,
    tops: np.ndarray | None = None,
    with_outlines: bool = False,
) -> Trees:
    """`tops` are the user's own, as columns and rows of the grid."""
    step = cell_step(cloud, grid)
    outer = window.grown(math.ceil(2 * _MAX_RADIUS / step))
    canopy = np.nan_to_num(Patch(cloud, grid, outer, _CANOPY_BUFFER).canopy())
    smooth = ndimage.gaussian_filter(canopy, _SMOOTHING / step)
    if tops is None:
        radii = (settings.top_spacing + settings.spacing_growth * smooth) / step
        radii = radii.clip(_MIN_SEARCH_CELLS, _MAX_RADIUS / step)
        rows, cols = np.nonzero(_is_top(smooth, radii, settings.min_tree_height))
        top_numbers = np.arange(len(rows))
    else:
        top_numbers = np.flatnonzero(outer.holds(tops))
        cols, rows = (tops[top_numbers] - outer.origin).T
    crowns = _crowns(smooth, canopy, rows, cols, step, settings.min_tree_height)
    cells = np.column_stack([cols, rows]) + outer.origin
    own = np.flatnonzero(window.holds(cells))
    # A top need not lie on its crown's very highest cell.
    heights = ndimage.maximum_filter(canopy, 3)[rows[own], cols[own]]
    areas = np.bincount(crowns.ravel(), minlength=len(cells) + 1)[own + 1] * step**2
    outlines = _outlines(crowns, own + 1, grid, outer) if with_outlines else []
    return Trees(grid.to_world(cells[own] + 0.5), heights, areas, outlines, top_numbers[own])


@kernel
def _is_top(canopy: np.ndarray, radii: np.ndarray, min_height: float) -> np.ndarray:
    height, width = canopy.shape
    is_top = np.zeros(canopy.shape, np.bool_)
    for row in range(height):
        for col in range(width):
            value, radius = canopy[row, col], radii[row, col]
            is_highest = value >= min_height
            for reach in (1, int(radius)):  # most cells lose to a direct neighbour
                if not is_highest:
                    break
                for other_row in range(max(row - reach, 0), min(row + reach + 1, height)):
                    for other_col in range(max(col - reach, 0), min(col + reach + 1, width)):
                        is_near = (other_row - row) ** 2 + (other_col - col) ** 2 <= radius**2
                        # Ties go by place, so that a flat top gives one tree.
                        if is_near and (canopy[other_row, other_col], other_row, other_col) > (
                            value,
                            row,
                            col,
                        ):
                            is_highest = False
            is_top[row, col] = is_highest
    return is_top


def _crowns(
    smooth: np.ndarray, canopy: np.ndarray, rows: np.ndarray, cols: np.ndarray, step: float, min_height: float
) -> np.ndarray:
    """Each top's watershed, cut to what is high and near enough and still joined to it. 0 is no crown."""
    markers = np.zeros(canopy.shape, np.int32)
    markers[rows, cols] = np.arange(len(rows)) + 1
    crowns = watershed(-smooth, markers, mask=(canopy >= min_height) | (markers > 0))

    def by_cell(of_tops: np.ndarray) -> np.ndarray:
        return np.append(0, of_tops)[crowns]

    tree_heights = by_cell(smooth[rows, cols])
    cell_rows, cell_cols = np.ogrid[: canopy.shape[0], : canopy.shape[1]]
    distances = np.hypot(cell_rows - by_cell(rows), cell_cols - by_cell(cols)) * step
    max_radii = np.minimum(_CROWN_RADIUS + _CROWN_RADIUS_PER_METRE * tree_heights, _MAX_RADIUS)
    crowns = np.where((distances <= max_radii) & (smooth >= _CROWN_BASE * tree_heights), crowns, 0)
    parts = label(crowns, connectivity=1)
    return np.where(parts == by_cell(parts[rows, cols]), crowns, 0)


def _outlines(crowns: np.ndarray, wanted: np.ndarray, grid: Grid, window: Window) -> list[Any]:
    raster = label_raster(grid.part(window))
    band = raster.GetRasterBand(1)
    band.WriteArray(np.where(np.isin(crowns, wanted), crowns, 0))
    dataset = memory_dataset()
    layer = dataset.CreateLayer("crowns")
    layer.CreateField(ogr.FieldDefn("tree", ogr.OFTInteger))
    gdal.Polygonize(band, band, layer, 0)
    found = {feature.GetField(0): bytes(feature.GetGeometryRef().ExportToWkb()) for feature in layer}
    return [found.get(number) for number in wanted.tolist()]

"""Tree tops and their crowns, from the canopy height."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import watershed

from ...common.inputs import TreeSearch
from ..geo import gdal, memory_dataset, ogr
from ..raster.grid import Grid, Window
from ..runtime.kernels import kernel
from .cloud import Cloud
from .surfaces import Patch

PIECE = 256  # cells along the side of what is segmented at once
_WIDEST_RADIUS = 12.0  # metres
_BLUR = 0.25
_CROWN_BASE = 0.4  # of the tree's height


@dataclass
class Stand:
    """The trees whose tops lie on one window."""

    places: np.ndarray  # in the cloud's CRS
    heights: np.ndarray
    areas: np.ndarray
    crowns: list[Any]  # WKB, if asked for
    given: np.ndarray  # which of the user's tops each is

    @property
    def widths(self) -> np.ndarray:
        return 2 * np.sqrt(self.areas / np.pi)


def find_trees(
    cloud: Cloud,
    grid: Grid,
    window: Window,
    settings: TreeSearch,
    tops: np.ndarray | None = None,
    draw: bool = False,
) -> Stand:
    """`tops` are the user's own, as columns and rows of the grid."""
    step = grid.transform[1] * cloud.unit
    outer = window.grown(math.ceil(2 * _WIDEST_RADIUS / step))
    canopy = np.nan_to_num(Patch(cloud, grid, outer, 3).canopy())
    smooth = ndimage.gaussian_filter(canopy, _BLUR / step)
    if tops is None:
        radii = (settings.top_spacing + settings.spacing_growth * smooth) / step
        cells = np.argwhere(_is_top(smooth, radii.clip(1.5, _WIDEST_RADIUS / step), settings.min_tree_height))
        given = np.arange(len(cells))
    else:
        given = np.flatnonzero(outer.holds(tops))
        cells = (tops[given] - outer[:2])[:, ::-1]
    crowns = _crowns(smooth, canopy, cells, step, settings.min_tree_height)
    places = cells[:, ::-1] + outer[:2]
    own = np.flatnonzero(window.holds(places))
    # A top need not lie on its crown's very highest cell.
    heights = ndimage.maximum_filter(canopy, 3)[tuple(cells[own].T)]
    areas = np.bincount(crowns.ravel(), minlength=len(cells) + 1)[own + 1] * step**2
    outlines = _outlines(crowns, own + 1, grid, outer) if draw else []
    return Stand(grid.to_world(places[own] + 0.5), heights, areas, outlines, given[own])


@kernel
def _is_top(canopy: np.ndarray, radii: np.ndarray, lowest: float) -> np.ndarray:
    height, width = canopy.shape
    is_top = np.zeros(canopy.shape, np.bool_)
    for row in range(height):
        for col in range(width):
            value, is_highest = canopy[row, col], canopy[row, col] >= lowest
            for reach in (1, int(radii[row, col])):  # most cells lose to a direct neighbour
                for down in range(max(row - reach, 0), min(row + reach + 1, height) * is_highest):
                    for right in range(max(col - reach, 0), min(col + reach + 1, width)):
                        is_near = (down - row) ** 2 + (right - col) ** 2 <= radii[row, col] ** 2
                        if is_near and (canopy[down, right], down, right) > (value, row, col):
                            is_highest = False
            is_top[row, col] = is_highest
    return is_top


def _crowns(
    smooth: np.ndarray, canopy: np.ndarray, tops: np.ndarray, step: float, lowest: float
) -> np.ndarray:
    """Each top's watershed, cut to what is high and near enough and still joined to it. 0 is no crown."""
    markers = np.zeros(canopy.shape, np.int32)
    at = tuple(tops.T)
    markers[at] = np.arange(len(tops)) + 1
    crowns = watershed(-smooth, markers, mask=(canopy >= lowest) | (markers > 0))
    rows, cols, heights = (np.append(0, values)[crowns] for values in (*at, smooth[at]))
    down, right = np.ogrid[: len(canopy), : canopy.shape[1]]
    is_near = np.hypot(down - rows, right - cols) * step <= np.minimum(2 + 0.3 * heights, _WIDEST_RADIUS)
    crowns *= is_near & (smooth >= _CROWN_BASE * heights)
    parts = label(crowns, connectivity=1)
    return crowns * (parts == np.append(0, parts[at])[crowns])


def _outlines(crowns: np.ndarray, wanted: np.ndarray, grid: Grid, window: Window) -> list[Any]:
    raster = gdal.GetDriverByName("MEM").Create("", window.width, window.height, 1, gdal.GDT_Int32)
    raster.SetGeoTransform(grid.part(window).transform)
    band = raster.GetRasterBand(1)
    band.WriteArray(crowns * np.isin(crowns, wanted))
    dataset = memory_dataset()
    layer = dataset.CreateLayer("crowns")
    layer.CreateField(ogr.FieldDefn("tree", ogr.OFTInteger))
    gdal.Polygonize(band, band, layer, 0)
    found = {feature.GetField(0): bytes(feature.GetGeometryRef().ExportToWkb()) for feature in layer}
    return [found.get(number) for number in wanted.tolist()]

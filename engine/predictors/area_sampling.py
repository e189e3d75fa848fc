"""Draws places evenly from the ground to be mapped, and measures them as if they were plots."""

from __future__ import annotations

import math

import numpy as np

from .. import geo
from ..inventory.footprints import Footprints
from ..raster.area import Area
from ..raster.grid import Grid, Window
from ..raster.sparse import cells_in, in_all, is_sparse, occupied_tiles, windows_over
from .area_sample import AreaSample, as_stored, gaps_in
from .catalogue import Catalogue
from .stack import PredictorStack
from .water import Water

# All of these are our own choices.
MIN_PLACES = 30
_COARSE_CELLS = 128**2  # of the grid that first tells where there is forest at all
_OVERSAMPLING = (1.25, 8, 64, 256)  # candidates for each place wanted, in each round
_MAX_READS = 4  # for each place wanted, in a round
_MAX_CLOUD_FILES = 32  # each has to be unpacked whole
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly, however many are taken


def sample_area(
    stack: PredictorStack, catalogue: Catalogue, area: Area, grid: Grid, count: int, size: float | None = None
) -> AreaSample | None:
    """Of the observed forest on the map's grid, in circles of `size` m². None where too little is found."""
    points = _places(stack, catalogue, area, grid, count)
    if len(points) < MIN_PLACES:
        return None
    columns = stack.columns_at(Footprints.around(points, grid.crs, size), grid)
    is_known = ~np.any([gaps_in(column) for column in columns.values()], axis=0)
    if is_known.sum() < MIN_PLACES:
        return None
    known = {name: as_stored(column[is_known]) for name, column in columns.items()}
    return AreaSample(geo.wkt_of(geo.spatial_reference(grid.crs)), points[is_known], size, known)


def mappable(stack: PredictorStack, area: Area, grid: Grid) -> list[Window]:
    """Outside these windows no cell is both wanted and observed."""
    return in_all(grid.window, area.occupied(grid), stack.wholly_occupied(grid))


def _coarse_cells(area: Area, grid: Grid, occupied: list[Window]) -> tuple[Grid, np.ndarray]:
    """A coarse grid, and the columns and rows where it has forest."""
    step = math.ceil(math.sqrt(cells_in(grid.window, occupied) / _COARSE_CELLS))
    coarse = grid.covering(grid.bounds, grid.cell_size * step)
    parts = [coarse.window]
    if is_sparse(grid.window, occupied):
        parts = occupied_tiles(coarse.window, windows_over(coarse, list(map(grid.bounds_of, occupied))))
    cells = [np.argwhere(area.ground(coarse, part).is_wanted)[:, ::-1] + part.origin for part in parts]
    return coarse, np.concatenate([np.empty((0, 2), np.int64), *cells])


def _places(stack: PredictorStack, catalogue: Catalogue, area: Area, grid: Grid, count: int) -> np.ndarray:
    coarse, cells = _coarse_cells(area, grid, mappable(stack, area, grid))
    found, drawn, rng = np.empty((0, 2)), 0, np.random.default_rng(0)
    water = Water.of(catalogue)
    for factor in _OVERSAMPLING:
        if len(found) >= count or not len(cells):
            break
        turns = np.arange(drawn, drawn := int(factor * count)) * _GOLDEN_RATIO % 1
        points = coarse.to_world(cells[(turns * len(cells)).astype(np.int64)] + rng.random((len(turns), 2)))
        points = points[grid.window.holds(grid.to_cells(points))]
        if catalogue.cloud and any(item.kind == "lidar" for item in stack.predictors):
            points = points[_is_scanned(catalogue, points, grid.crs)]
        if catalogue.rasters:  # images are often clipped to the forest's outline
            points = points[~np.isnan(catalogue.rasters[0].at_points(points, grid.crs))]
        points = points[area.is_forest_at(points, grid.crs)][: _MAX_READS * count]
        if water and len(points):
            points = points[~water.at_points(points, grid)]
        found = np.concatenate([found, points])
    return found[:count]


def _is_scanned(catalogue: Catalogue, points: np.ndarray, crs: str) -> np.ndarray:
    """Whether they lie in the cloud's files, of which only some count if there are many."""
    is_scanned = np.zeros(len(points), bool)
    if cloud := catalogue.cloud:
        metres = geo.transform(points, crs, cloud.crs) * cloud.unit
        boxes = np.array(sorted(tuple(file.bounds) for file in cloud.files))
        for box in np.random.default_rng(0).permutation(boxes)[:_MAX_CLOUD_FILES]:
            is_scanned |= ((metres >= box[:2]) & (metres < box[2:])).all(axis=1)
    return is_scanned

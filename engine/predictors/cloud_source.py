"""Predictors from a point cloud, computed on the map's own cells and on plots' exact outlines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...common.cloud_inputs import TreeSearch
from ...common.errors import InputError, listing
from ...common.units import HECTARE
from .. import geo
from ..inventory.footprints import MIN_STAND_AREA, Footprints
from ..lidar.canopy import MARGIN, canopy_metrics
from ..lidar.classes import name_of_choice
from ..lidar.cloud import Cloud
from ..lidar.metrics import point_metrics
from ..lidar.names import CANOPY, INTENSITY, PULSE_DENSITY, TREES
from ..lidar.points import Points
from ..lidar.scanned import FINE_STEP, Grouping, reach, scanned_shares
from ..lidar.store import OUTWARDS
from ..lidar.surfaces import in_pieces
from ..raster.grid import Grid, Window
from ..runtime import feedback
from ..runtime.kernels import kernel
from ..runtime.threads import in_threads
from .conditions import FOUND_GROUND, GIVEN_GROUND, GIVEN_HEIGHTS, Conditions
from .recipe import Predictor
from .source import GriddedSource, PlotValues, Source

_MAX_POINTS_PER_CELL = 20_000_000
_TREE_MARGIN = 160.0  # metres: a piece of the canopy and its halo
_STAND_MARGIN = 1.5  # cells: a stand's cells reach past its outline
# These are our own choices.
_MIN_SCANNED, _MIN_SCANNED_FOR_TREES = 0.2, 0.4  # of a cell; in a thin strip, cut crowns pass for trees
_MIN_POINTS = 10  # in a plot
_POINTS_PER_STEP = (
    2  # in a square of a plot's lattice: with these, a cloud that was clipped to the plot fills it
)
_SPARSE_SPACING = 2.0  # metres between returns, from which gaps of `scanned.MAX_GAP` come by chance
_MIN_STEPS, _MAX_STEPS = 4, 2000  # across a cell or a plot, of the lattice that gives its scanned share


def with_margin(boxes: Sequence[np.ndarray] | np.ndarray, has_trees: bool) -> np.ndarray:
    """Grown to hold all the points that have a say in their metrics."""
    return np.reshape(boxes, (-1, 4)) + OUTWARDS * (_TREE_MARGIN if has_trees else MARGIN)


class CloudSource(Source):
    preparing_share = 0.6

    def __init__(self, cloud: Cloud, predictors: Sequence[Predictor]) -> None:
        self.cloud, self.predictors = cloud, list(predictors)
        self.name, self.crs, self.bounds, self.layers = cloud.name, cloud.crs, cloud.bounds, len(predictors)
        self._names = [item.name for item in predictors]
        self._has_intensity = bool(set(self._names) & set(INTENSITY))
        self._has_canopy = bool(set(self._names) & set(CANOPY))
        self._has_trees = bool(set(self._names) & set(TREES))
        self._min_scanned = np.where(np.isin(self._names, TREES), _MIN_SCANNED_FOR_TREES, _MIN_SCANNED)
        self._tree_grid = cloud.grid(TreeSearch.resolution)
        self._trees_on = lru_cache(1024)(self._find_trees)
        self.conditions = Conditions(classes=name_of_choice(cloud.settings.classes))

    def prepare(self, grid: Grid) -> None:
        self._ready([self.cloud.box_of(grid, grid.window)])
        if self.cloud.densest * grid.cell_size**2 > _MAX_POINTS_PER_CELL:
            raise InputError(
                f"A {grid.cell_size:g} m cell would hold over {_MAX_POINTS_PER_CELL:,} points. Choose a finer cell size."
            )

    def occupied(self, grid: Grid) -> list[Window]:
        return self.cloud.occupied(grid)

    def _ready(self, boxes: Sequence[np.ndarray] | np.ndarray) -> None:
        boxes = with_margin(boxes, self._has_trees)
        if self._has_intensity and (lacking := self.cloud.without_intensity(boxes)):
            raise InputError(
                f"There is no intensity in {listing(lacking)}. Use only height metrics: "
                "train and map with INTENSITY off."
            )
        self.cloud.prepare(boxes)
        ground = FOUND_GROUND if self.cloud.settings.reclassify else GIVEN_GROUND
        self.conditions = replace(
            self.conditions, normalisation=GIVEN_HEIGHTS if self.cloud.is_normalised else ground
        )

    def _find_trees(self, piece: Window) -> np.ndarray:
        from ..lidar.crowns import find_trees  # scikit-image is slow to load

        stand = find_trees(self.cloud, self._tree_grid, piece, TreeSearch())
        return np.vstack([stand.places.T * self.cloud.unit, stand.heights, stand.widths])

    def _trees_in(self, bounds: np.ndarray) -> np.ndarray:
        """Rows of x, y, height and crown width."""
        from ..lidar.crowns import PIECE

        col, row, width, height = self._tree_grid.window_over(tuple(bounds / self.cloud.unit))
        pieces = [
            Window(across * PIECE, down * PIECE, PIECE, PIECE)
            for down in range(row // PIECE, (row + height) // PIECE + 1)
            for across in range(col // PIECE, (col + width) // PIECE + 1)
        ]
        return np.hstack(list(map(self._trees_on, pieces)))

    def _measure(
        self, points: Points, groups: np.ndarray, bounds: np.ndarray, group: Grouping, areas: np.ndarray
    ) -> np.ndarray:
        """The one way in which cells and plots get their metrics. The areas are what was scanned of each.

        `groups` is what `group` gives for the points, which include those within `MARGIN` of the bounds.
        """
        recipe = self.predictors[0].recipe
        found = point_metrics(
            groups,
            points.records,
            areas,
            recipe["min_height"],
            recipe["cover_height"],
            self._has_intensity,
        )
        if self._has_canopy:
            found.update(canopy_metrics(points, groups, found[PULSE_DENSITY], recipe["cover_height"]))
        if self._has_trees:
            x, y, *sizes = self._trees_in(bounds) if len(points) else np.empty((4, 0))
            of_trees = group(x, y) + 1
            count, heights, widths = (
                np.bincount(of_trees, size, len(areas) + 1)[1:] for size in (None, *sizes)
            )
            stocked = np.maximum(count, 1)
            figures = np.array([heights / stocked, widths / stocked, count / areas * HECTARE])
            found.update(zip(TREES, np.where(np.isnan(found["cover"]), np.nan, figures)))
        return np.array([found[name] for name in self._names], np.float32)

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        spacing = 1 / math.sqrt(self.cloud.densest or 1)
        step = spacing if spacing > _SPARSE_SPACING else FINE_STEP

        def measure(piece: Window) -> np.ndarray:
            # Over one piece, another CRS is an affine map to within millimetres.
            corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * piece[2:] + piece[:2]
            ground = geo.transform(grid.to_world(corners), grid.crs, self.crs) * self.cloud.unit
            if not np.isfinite(ground).all():
                return np.full((len(self._names), *piece.shape), np.nan)
            axes = (ground[1:3] - ground[0]).T / piece[2:]
            bounds, inverse = np.array(geo.bounds_of(ground)), np.linalg.inv(axes)

            def group(x: np.ndarray, y: np.ndarray) -> np.ndarray:
                return _cell_numbers(x, y, ground[0], inverse, piece.width, piece.height)

            points = self.cloud.points(bounds + OUTWARDS * max(reach(step), MARGIN), only_returns=True)
            shares = np.ones(piece.size)
            if step == FINE_STEP or _MIN_STEPS * step <= grid.cell_size:
                shares = scanned_shares(points, bounds, step, group, piece.size)
            areas = abs(np.linalg.det(axes)) * shares.clip(_MIN_SCANNED)
            values = self._measure(points, group(points.x, points.y), bounds, group, areas)
            values[shares < self._min_scanned[:, None]] = np.nan
            return values.reshape(-1, *piece.shape)

        return in_pieces(self.cloud, grid, window, len(self._names), measure)

    def at_plots(self, footprints: Footprints, grid: Grid) -> PlotValues:
        if not np.isfinite(footprints.areas).all():
            raise InputError(
                "LiDAR metrics need the plots' size. Give RADIUS or RADIUS_FIELD, or polygons as PLOTS."
            )
        paths = [outline * self.cloud.unit for outline in footprints.outlines(self.crs)]
        with feedback.step(0, 0.8):
            margin = OUTWARDS * _STAND_MARGIN * grid.cell_size
            self._ready([geo.bounds_of(path) + margin for path in paths if np.isfinite(path).all()])
        values, shares = np.empty((2, len(self._names), len(paths)), np.float32)
        # A whole stand's percentiles are not those of its cells, to which the model is applied.
        if np.median(footprints.areas) > MIN_STAND_AREA:
            return _OnGrid(self, grid).at_plots(footprints, grid)
        with feedback.step(0.8, 1):
            measured = in_threads(
                lambda plot: self._on_plot(paths[plot], footprints.areas[plot]), range(len(paths))
            )
            for plot, result in enumerate(measured):
                values[:, plot], shares[:, plot] = result
        return PlotValues(values, shares)

    def _on_plot(self, path: np.ndarray, area: float) -> tuple[Any, float]:
        """Its metrics, and its scanned share."""
        west, south, east, north = bounds = np.array(geo.bounds_of(path))
        if not np.isfinite(path).all():
            return np.nan, 0.0
        around = self.cloud.points(bounds + OUTWARDS * MARGIN, only_returns=True)

        def group(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            return _is_inside(path, x, y).astype(np.int64) - 1

        is_near = (around.x >= west) & (around.x <= east) & (around.y >= south) & (around.y <= north)
        groups = np.full(len(around), -1, np.int64)
        groups[is_near] = group(around.x[is_near], around.y[is_near])
        if (count := np.count_nonzero(groups == 0)) < _MIN_POINTS:
            return np.nan, 0.0
        step = max(
            math.sqrt(_POINTS_PER_STEP * area / count),
            FINE_STEP,
            max(east - west, north - south) / _MAX_STEPS,
        )
        (share,) = scanned_shares(around, bounds, step, group, 1)
        if not share:
            return np.nan, 0.0
        return self._measure(around, groups, bounds, group, np.array([area * share]))[:, 0], round(share, 2)


class _OnGrid(GriddedSource):
    def __init__(self, source: CloudSource, grid: Grid) -> None:
        super().__init__(source.name, grid, source.predictors)
        self._source = source

    def read(self, window: Window) -> np.ndarray:
        return self._source.on_cells(self.grid, window)


@kernel
def _cell_numbers(
    xs: np.ndarray, ys: np.ndarray, origin: np.ndarray, inverse: np.ndarray, width: int, height: int
) -> np.ndarray:
    numbers = np.empty(len(xs), np.int64)
    for point in range(len(xs)):
        x, y = xs[point] - origin[0], ys[point] - origin[1]
        col, row = inverse[0, 0] * x + inverse[0, 1] * y + 1e-7, inverse[1, 0] * x + inverse[1, 1] * y + 1e-7
        numbers[point] = int(row) * width + int(col) if 0 <= col < width and 0 <= row < height else -1
    return numbers


@kernel
def _is_inside(path: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """By the number of edges that lie to a place's east."""
    is_inside = np.zeros(len(xs), np.bool_)
    for edge in range(len(path) - 1):
        x0, y0, x1, y1 = path[edge, 0], path[edge, 1], path[edge + 1, 0], path[edge + 1, 1]
        if y0 > y1:  # the links between rings are run both ways, and must cancel exactly
            x0, y0, x1, y1 = x1, y1, x0, y0
        for point in range(len(xs)):
            y = ys[point]
            is_inside[point] ^= (y0 <= y) & (y < y1) & ((xs[point] - x0) * (y1 - y0) < (y - y0) * (x1 - x0))
    return is_inside

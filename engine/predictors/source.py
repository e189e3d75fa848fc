"""A source gives some predictors, both on map cells and at plots."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import geo
from ..inventory.footprints import Footprints
from ..raster.coverage import coverage
from ..raster.grid import Grid, Window
from ..raster.reader import BandInfo, Raster
from ..raster.sparse import resampled
from ..raster.warp import MAX_VALUES, warp
from ..runtime import feedback
from ..tables.numbers import plain_text
from .conditions import Conditions
from .recipe import Predictor

_BLOCK = 128  # plots that start in one block of pixels may be read together
_READ_COST = 1500  # the overhead of one read, in pixels
_LARGER = 1.4  # a cell with about twice a pixel's area


class PlotValues(NamedTuple):
    """Both are shaped (predictor, plot)."""

    values: np.ndarray
    shares: np.ndarray  # of each plot that was observed


class Source:
    name: str
    predictors: list[Predictor]
    crs: str
    bounds: geo.Bounds
    conditions = Conditions()
    layers = 1  # about how many values per cell it holds while it computes
    is_measured = True  # a plot where it has no value is unobserved, not merely undefined
    depends_on_pixel_size = False  # as texture and slope do, which compare neighbours
    preparing_share = 0.0  # of a map's progress bar

    def prepare(self, grid: Grid) -> None:
        """Slow work that `on_cells` needs done first."""

    def occupied(self, grid: Grid) -> list[Window]:
        """Windows, which may overlap, outside which it has no values."""
        return [grid.window]

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        """Float32, shaped (predictor, row, column). Called from several threads."""
        raise NotImplementedError

    def planes(self, grid: Grid, window: Window) -> Sequence[np.ndarray]:
        """The same, for one who does not need them in one array."""
        return list(self.on_cells(grid, window))

    def at_plots(self, footprints: Footprints, grid: Grid) -> PlotValues:
        """`grid` is the map's."""
        raise NotImplementedError

    def as_columns(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """From values shaped (predictor, plot) to numbers, or labels of classes, by name."""
        return {
            item.name: np.array([self.class_label(index, code) for code in row], object)
            if item.is_classes
            else row
            for index, (item, row) in enumerate(zip(self.predictors, values.astype(float)))
        }

    def class_label(self, index: int, code: float) -> str:
        return plain_text(code)

    def class_code(self, index: int, label: str) -> float:
        try:
            return float(label)
        except ValueError:
            return np.nan


class Tally:
    """Area-weighted means, and majorities of classes, over pieces of plots."""

    def __init__(self, predictors: Sequence[Predictor], plots: int) -> None:
        self._sums = np.zeros((len(predictors), plots))
        self._areas = np.zeros_like(self._sums)
        self._classed = [index for index, predictor in enumerate(predictors) if predictor.is_classes]
        self._votes: dict[tuple[int, int], dict[float, float]] = defaultdict(lambda: defaultdict(float))

    def add(self, plot: int, values: np.ndarray, areas: np.ndarray) -> None:
        """`values` is shaped (predictor, piece)."""
        is_known = ~np.isnan(values)
        self._sums[:, plot] += np.where(is_known, values, 0) @ areas
        self._areas[:, plot] += is_known @ areas
        for index in self._classed:
            codes, which = np.unique(values[index, is_known[index]], return_inverse=True)
            for code, area in zip(codes.tolist(), np.bincount(which, areas[is_known[index]])):
                self._votes[index, plot][code] += area

    def result(self, whole_areas: np.ndarray) -> PlotValues:
        with np.errstate(invalid="ignore", divide="ignore"):
            means, shares = self._sums / self._areas, np.nan_to_num(self._areas / whole_areas)
        for place, votes in self._votes.items():
            means[place] = max(sorted(votes), key=lambda code: round(votes[code], 9))
        return PlotValues(means.astype(np.float32), shares.clip(0, 1).round(6))


class GriddedSource(Source):
    """Computes its predictors on a grid of its own, from where they are warped or averaged."""

    reads: Sequence[tuple[Raster, Sequence[BandInfo]]] = ()  # it has values only where one of these bands has

    def __init__(self, name: str, grid: Grid, predictors: Sequence[Predictor]) -> None:
        self.name, self.grid, self.predictors = name, grid, list(predictors)
        self.crs, self.bounds = grid.crs, grid.bounds
        self.layers = len(predictors)

    def read(self, window: Window) -> np.ndarray:
        """Any window of its own grid, with NaN beyond the edge."""
        raise NotImplementedError

    def occupied(self, grid: Grid) -> list[Window]:
        if not self.reads:
            return [grid.window]
        own = [resampled(raster.occupied(bands), raster.grid, self.grid) for raster, bands in self.reads]
        return resampled([part for parts in own for part in parts], self.grid, grid)

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        if grid is self.grid:
            return self.read(window)
        is_classes = np.array([predictor.is_classes for predictor in self.predictors])
        return warp(self.read, self.grid, is_classes, grid, window)

    def at_plots(self, footprints: Footprints, grid: Grid) -> PlotValues:
        paths = self._paths(footprints, grid)
        windows = [Window.around(geo.bounds_of(path), -1e-9).overlap(self.grid.window) for path in paths]
        blocks = defaultdict(list)
        for plot, window in enumerate(windows):
            if window.size:
                blocks[window.row // _BLOCK, window.col // _BLOCK].append(plot)
        tally = Tally(self.predictors, len(paths))
        side = max(int((MAX_VALUES / self.layers) ** 0.5), _BLOCK)
        for done, block in enumerate(sorted(blocks)):
            for plots, union in _batches(blocks[block], windows):
                for piece in union.tiles(side, side):
                    values = self.read(piece)
                    for plot in plots:
                        part = windows[plot].overlap(piece)
                        shares = coverage(paths[plot], *part)
                        tally.add(plot, values[part.within(piece)][:, shares > 0], shares[shares > 0])
                    feedback.progress(done / len(blocks))
        return tally.result(np.array([_enclosed(path) for path in paths]))

    def _paths(self, footprints: Footprints, grid: Grid) -> list[np.ndarray]:
        """Outlines in columns and rows. A point stands for its pixel, or for its map cell if that is larger."""
        unit = grid if grid.cell_metres > _LARGER * self.grid.cell_metres else self.grid
        cells = np.floor(unit.to_cells(geo.transform(footprints.centres, footprints.crs, unit.crs)) + 1e-9)
        squares = cells[:, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
        if unit is grid:
            squares = self.grid.to_cells(geo.transform(grid.to_world(squares), grid.crs, self.crs))
        paths = [
            square if outline is None else self.grid.to_cells(outline)
            for square, outline in zip(squares, footprints.outlines(self.crs))
        ]
        return [path if np.abs(path).max() < 1e9 else np.full((1, 2), np.nan) for path in paths]


def _enclosed(path: np.ndarray) -> float:
    """The area, by the shoelace formula."""
    x, y = (path - path[0]).T
    return abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def _batches(plots: list[int], windows: list[Window]) -> list[tuple[list[int], Window]]:
    boxes = np.array([windows[plot] for plot in plots])
    start, end = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    union = Window(*start.tolist(), *(end - start).tolist())
    if union.size < sum(windows[plot].size + _READ_COST for plot in plots):
        return [(plots, union)]
    return [([plot], windows[plot]) for plot in plots]

"""A window of a map as what each cell adds to the sums, and those sums over polygons."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...common.status import Status
from ..raster.coverage import ring_coverage
from ..raster.grid import Window
from ..runtime.kernels import kernel, summing_kernel

# The columns of sums: hectares in all, of forest, of forest with a value, and of forest that is unlike the plots;
# and value × hectares. Each further band has its own observed hectares and amount, since a mean needs trees.
GROUND, FOREST, OBSERVED, UNLIKE, AMOUNT = SUMS = range(5)
_NON_FOREST, _UNLIKE_THE_PLOTS = Status.NON_FOREST.value, Status.UNLIKE_THE_PLOTS.value


def sum_count(bands: int) -> int:
    return len(SUMS) + 2 * (bands - 1)


def sums_of_band(band: int) -> list[int]:
    """The columns that are its `SUMS`."""
    amount = AMOUNT + 2 * band
    return [GROUND, FOREST, amount - 1 if band else OBSERVED, UNLIKE, amount]


class Cells(NamedTuple):
    window: Window
    layers: np.ndarray  # each whole cell's part of the sums
    density: np.ndarray  # of forest in each part of a cell, relative to the cell's
    parts: int  # along a cell's side
    limit: np.ndarray | None  # the share of each cell inside outlines that the map has lost

    def sums(self, path: np.ndarray, window: Window) -> np.ndarray:
        """Over a path in columns and rows, on a part of these cells."""
        box = [*window.origin, window.col + window.width, window.row + window.height]
        indices = (np.array(numbers, np.int64) for numbers in ([0, len(path)], [0, 1], [0], [box]))
        return self.sums_of_polygons(np.ascontiguousarray(path, float), *indices)[0]

    def sums_of_polygons(
        self,
        points: np.ndarray,
        ring_starts: np.ndarray,
        first_rings: np.ndarray,
        rows: np.ndarray,
        boxes: np.ndarray,
    ) -> np.ndarray:
        """For some rows of a `PolygonArray`, whose points are here in columns and rows. Each has a box of cells."""
        unused = np.empty((0, 0))
        density = np.ascontiguousarray(self.density, float) if self.parts > 1 else unused
        limit = unused if self.limit is None else np.ascontiguousarray(self.limit, float)
        return _sums(
            self.layers,
            density,
            self.parts,
            limit,
            self.window.origin,
            points,
            ring_starts,
            first_rings,
            rows,
            boxes,
        )


@kernel
def layers_of(
    values: np.ndarray, status: np.ndarray, forest: np.ndarray, hectares: np.ndarray, is_stand: bool
) -> np.ndarray:
    """Where `forest` is NaN, only ground in a stand is forest."""
    count, height, width = values.shape
    layers = np.empty((AMOUNT + 2 * count - 1, height, width))
    for row in range(height):
        for col in range(width):
            share, state = forest[row, col], status[row, col]
            if np.isnan(share):
                share = 1.0 if is_stand else 0.0
            if state == _NON_FOREST or (np.isnan(state) and not is_stand):
                share = 0.0
            area = hectares[row, col]
            layers[GROUND, row, col], layers[FOREST, row, col] = area, share * area
            is_unlike = state == _UNLIKE_THE_PLOTS and np.isnan(values[0, row, col])
            layers[UNLIKE, row, col] = share * area if is_unlike else 0.0
        for band in range(count):
            amounts = layers[AMOUNT + 2 * band, row]
            observed = layers[AMOUNT + 2 * band - 1 if band else OBSERVED, row]
            for col in range(width):
                value, area = values[band, row, col], layers[FOREST, row, col]
                observed[col], amounts[col] = (0.0, 0.0) if np.isnan(value) else (area, value * area)
    return layers


@kernel
def _sums(
    layers: np.ndarray,
    density: np.ndarray,
    parts: int,
    limit: np.ndarray,
    origin: tuple[int, int],
    points: np.ndarray,
    ring_starts: np.ndarray,
    first_rings: np.ndarray,
    rows: np.ndarray,
    boxes: np.ndarray,
) -> np.ndarray:
    sums = np.empty((len(rows), len(layers)))
    for index, polygon in enumerate(rows):
        starts = ring_starts[first_rings[polygon] : first_rings[polygon + 1] + 1]
        col, row = boxes[index, 0], boxes[index, 1]
        width, height = boxes[index, 2] - col, boxes[index, 3] - row
        left, top = col - origin[0], row - origin[1]
        covered = counted = ring_coverage(points, starts, 1, col, row, width, height)
        if parts > 1:
            fine = ring_coverage(points, starts, parts, col, row, width, height)
            counted = _forest_covered(fine, density, parts, left, top)
        if limit.size:
            counted = _limited(counted, covered, limit, left, top)
        for layer in range(len(layers)):
            sums[index, layer] = _weighted_sum(
                layers[layer], covered if layer == GROUND else counted, left, top
            )
    return sums


@kernel
def _forest_covered(fine: np.ndarray, density: np.ndarray, parts: int, left: int, top: int) -> np.ndarray:
    """The share of each cell's forest that a polygon covers, from its share of each part of the cell."""
    shares = np.zeros((fine.shape[0] // parts, fine.shape[1] // parts))
    for row in range(fine.shape[0]):
        for col in range(shares.shape[1]):
            for part in range(col * parts, (col + 1) * parts):
                forest = density[top * parts + row, left * parts + part]
                shares[row // parts, col] += fine[row, part] * forest / parts**2
    return shares


@kernel
def _limited(counted: np.ndarray, covered: np.ndarray, limit: np.ndarray, left: int, top: int) -> np.ndarray:
    shares = counted.copy()
    for row in range(shares.shape[0]):
        for col in range(shares.shape[1]):
            if covered[row, col] > limit[top + row, left + col]:
                shares[row, col] *= limit[top + row, left + col] / covered[row, col]
    return shares


@summing_kernel
def _weighted_sum(layer: np.ndarray, shares: np.ndarray, left: int, top: int) -> float:
    total = 0.0
    for row in range(shares.shape[0]):
        cells = layer[top + row, left:]
        for col in range(shares.shape[1]):
            total += cells[col] * shares[row, col]
    return total

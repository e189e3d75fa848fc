"""Brings values from their own grid to another.

Coarser sources are interpolated bilinearly and finer ones averaged by area; classes go by majority.
docs/architecture.md says why this is not `gdal.Warp`.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...common.errors import InputError
from .. import geo
from ..runtime.kernels import inlined_kernel, kernel
from .grid import Grid, Window
from .lattice import interpolated

MAX_VALUES = 1 << 23  # read at once
_MAX_PIXELS_PER_CELL = 25_000_000
_NUDGE = 1e-7  # settles centres that lie exactly on a pixel's edge
_FINER_HALF_SIDE = 0.501  # pixels: in a cell that reaches further from its centre, the source counts as finer
_MIN_OBSERVED = 0.5  # of a cell, for it to take a value from a finer source


def warp(
    read: Callable[[Window], np.ndarray], source: Grid, is_classes: np.ndarray, target: Grid, window: Window
) -> np.ndarray:
    """`read` gives a band for each entry of `is_classes`, on a window of `source`."""
    if offset := target.offset_in(source):
        return read(window.moved(*offset))
    values = np.full((len(is_classes), *window.shape), np.nan, np.float32)
    if _is_enlargement(source, target):
        corner = np.array(window.origin) + 0.5
        across, down = (np.arange(count)[:, None] * step for count, step in zip(window[2:], np.eye(2)))
        xs, ys = (source.to_cells(target.to_world(corner + steps)) for steps in (across, down))
        needed = Window.around(geo.bounds_of(np.vstack([xs, ys])), margin=1.5).overlap(source.window)
        if needed.size:
            pixels = np.ascontiguousarray(read(needed))
            _enlarge(pixels, xs[:, 0] - needed.col, ys[:, 1] - needed.row, is_classes, values)
        return values
    all_corners = interpolated(
        lambda cells: source.to_cells(geo.transform(target.to_world(cells), target.crs, source.crs)),
        window._replace(width=window.width + 1, height=window.height + 1),
    )
    pending = [window]
    while pending:
        part = pending.pop()
        _, rows, cols = part._replace(width=part.width + 1, height=part.height + 1).within(window)
        corners = np.ascontiguousarray(all_corners[rows, cols])
        needed = Window.around(_span(corners), margin=1).overlap(source.window)
        if needed.size * len(values) > MAX_VALUES and part.size > 1:
            pending += part.tiles(math.ceil(part.width / 2), math.ceil(part.height / 2))
        elif needed.size > _MAX_PIXELS_PER_CELL:
            raise InputError(
                f"A {target.cell_size:g} m cell holds over {_MAX_PIXELS_PER_CELL:,} pixels of a "
                f"{source.cell_size:g} m raster. Choose a finer cell size."
            )
        elif needed.size:
            resampled = np.empty((len(values), *part.shape), np.float32)
            _resample(np.ascontiguousarray(read(needed)), corners - needed.origin, is_classes, resampled)
            values[part.within(window)] = resampled
    return values


def _is_enlargement(source: Grid, target: Grid) -> bool:
    """Whether rows and columns can be interpolated apart, which is several times as fast."""
    if not geo.same_crs(source.crs, target.crs) or any(
        grid.axes[0, 1] or grid.axes[1, 0] for grid in (source, target)
    ):
        return False
    return bool((np.abs(target.axes.diagonal()) <= np.abs(source.axes.diagonal())).all())


@kernel
def _enlarge(
    pixels: np.ndarray, xs: np.ndarray, ys: np.ndarray, is_classes: np.ndarray, out: np.ndarray
) -> None:
    """`xs` and `ys` are where the columns' and rows' centres lie on the source, and `out` starts blank."""
    bands, height, width = pixels.shape
    lefts, easts, between = np.empty(len(xs), np.uint64), np.empty(len(xs)), np.empty(width + 1)
    between[width] = np.nan
    for col in range(len(xs)):
        is_interior = 0.5 <= xs[col] < width - 0.5
        lefts[col] = int(xs[col] - 0.5) if is_interior else 0
        easts[col] = xs[col] - 0.5 - lefts[col] if is_interior else np.nan
    for band in range(bands):
        for row in range(len(ys)):
            y, values = ys[row], out[band, row]
            if 0.5 <= y < height - 0.5 and is_classes[band]:
                own = pixels[band, int(y + _NUDGE)]
                for col in range(len(xs)):
                    if not math.isnan(easts[col]):
                        values[col] = own[np.uint64(xs[col] + _NUDGE)]
            elif 0.5 <= y < height - 0.5:
                top = int(y - 0.5)
                upper, lower, south = pixels[band, top], pixels[band, top + 1], y - 0.5 - top
                for col in range(width):
                    between[col] = upper[col] * (1 - south) + lower[col] * south
                for col in range(len(xs)):
                    west = between[lefts[col]]
                    values[col] = west + easts[col] * (between[lefts[col] + np.uint64(1)] - west)
            for col in range(len(xs)):
                if math.isnan(values[col]):
                    values[col] = _from_own_pixel(pixels, band, xs[col], y, is_classes[band])


@inlined_kernel
def _from_own_pixel(pixels: np.ndarray, band: int, x: float, y: float, is_classes: bool) -> float:
    """For a class, or a place beside nodata or the edge."""
    value = np.nan
    if 0 <= x + _NUDGE < pixels.shape[2] and 0 <= y + _NUDGE < pixels.shape[1]:
        value = pixels[band, int(y + _NUDGE), int(x + _NUDGE)]
        if not math.isnan(value) and not is_classes:
            value, _ = _summarise(pixels, band, x, y, 0.5, 0.5, is_classes)
    return value


@kernel
def _span(corners: np.ndarray) -> tuple[float, float, float, float]:
    """The bounds of those that are not NaN."""
    left = top = np.inf
    right = bottom = -np.inf
    for row in range(corners.shape[0]):
        for col in range(corners.shape[1]):
            x, y = corners[row, col, 0], corners[row, col, 1]
            if not (math.isnan(x) or math.isnan(y)):
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


@kernel
def _resample(pixels: np.ndarray, corners: np.ndarray, is_classes: np.ndarray, out: np.ndarray) -> None:
    """Each cell is a box on the source. A box of one pixel makes the area mean a bilinear interpolation."""
    bands, height, width = pixels.shape
    for row in range(out.shape[1]):
        for col in range(out.shape[2]):
            x0, y0 = corners[row, col, 0], corners[row, col, 1]
            across_x, across_y = corners[row, col + 1, 0] - x0, corners[row, col + 1, 1] - y0
            down_x, down_y = corners[row + 1, col, 0] - x0, corners[row + 1, col, 1] - y0
            x, y = x0 + (across_x + down_x) / 2, y0 + (across_y + down_y) / 2
            half_x = max(math.sqrt(across_x**2 + down_x**2), 1.0) / 2
            half_y = max(math.sqrt(across_y**2 + down_y**2), 1.0) / 2
            is_finer = half_x > _FINER_HALF_SIDE or half_y > _FINER_HALF_SIDE
            is_interior = not is_finer and 0.5 <= x < width - 0.5 and 0.5 <= y < height - 0.5
            left, top = (int(x - 0.5), int(y - 0.5)) if is_interior else (0, 0)
            east, south = x - 0.5 - left, y - 0.5 - top
            for band in range(bands):
                value = np.nan
                if is_interior and not is_classes[band]:
                    upper = pixels[band, top, left] * (1 - east) + pixels[band, top, left + 1] * east
                    lower = pixels[band, top + 1, left] * (1 - east) + pixels[band, top + 1, left + 1] * east
                    value = upper + south * (lower - upper)
                if math.isnan(value) and is_finer and not (math.isnan(x) or math.isnan(y)):
                    value, share = _summarise(pixels, band, x, y, half_x, half_y, is_classes[band])
                    value = value if share > _MIN_OBSERVED - _NUDGE else np.nan
                elif math.isnan(value):
                    value = _from_own_pixel(pixels, band, x, y, is_classes[band])
                out[band, row, col] = value


@kernel
def _summarise(
    pixels: np.ndarray, band: int, x: float, y: float, half_x: float, half_y: float, is_classes: bool
) -> tuple[float, float]:
    """A box's mean or commonest class, and the share of it that has values."""
    left, right = max(x - half_x, 0.0), min(x + half_x, pixels.shape[2])
    top, bottom = max(y - half_y, 0.0), min(y + half_y, pixels.shape[1])
    if left >= right or top >= bottom:
        return np.nan, 0.0
    # Classes are weighed one pass each, in rising order: a cell holds few, and this needs no table.
    best, best_area, observed, code = np.nan, 0.0, 0.0, -np.inf
    while code < np.inf:
        total, area, next_code = 0.0, 0.0, np.inf
        for row in range(int(top), math.ceil(bottom)):
            depth = min(row + 1, bottom) - max(row, top)
            for col in range(int(left), math.ceil(right)):
                value = pixels[band, row, col]
                if value == code or (not math.isnan(value) and not is_classes):
                    weight = depth * (min(col + 1, right) - max(col, left))
                    total += weight * value
                    area += weight
                elif code < value < next_code:
                    next_code = value
        observed += area
        if area > best_area + _NUDGE:
            best, best_area = (code if is_classes else total / area), area
        code = next_code
    return best, observed / (4 * half_x * half_y)

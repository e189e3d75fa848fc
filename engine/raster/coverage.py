"""Exactly how much of each pixel a polygon covers."""

from __future__ import annotations

import math

import numpy as np

from ..runtime.kernels import inlined_kernel, kernel

_VERTICAL = 1e-7  # of a pixel: an edge that is narrower than this within a row
_ROUNDING = 1e-9  # what the running sum may leave outside the polygon


@kernel
def coverage(path: np.ndarray, first_col: int, first_row: int, width: int, height: int) -> np.ndarray:
    """Shares from 0 to 1 over a window, for a closed path (`shapes.outline`) in columns and rows."""
    return ring_coverage(path, np.array([0, len(path)], np.int64), 1, first_col, first_row, width, height)


@kernel
def ring_coverage(
    points: np.ndarray,
    starts: np.ndarray,
    parts: int,
    first_col: int,
    first_row: int,
    width: int,
    height: int,
) -> np.ndarray:
    """The same for one polygon's rings, on cells that are cut into `parts` × `parts`. Holes run the other way round.

    Each piece of edge adds the area to its right within its row; the polygon's far side takes it away.
    """
    width, height = width * parts, height * parts
    shares = np.zeros((height, width))
    for ring in range(len(starts) - 1):
        for edge in range(starts[ring], starts[ring + 1] - 1):
            y0, y1 = (points[edge, 1] - first_row) * parts, (points[edge + 1, 1] - first_row) * parts
            if y0 != y1 and max(y0, y1) > 0 and min(y0, y1) < height:
                x0, x1 = (points[edge, 0] - first_col) * parts, (points[edge + 1, 0] - first_col) * parts
                if min(x0, x1) < width:
                    _add_edge(shares, x0, y0, x1, y1)
    for row in range(height):
        running = 0.0
        for col in range(width):
            running += shares[row, col]
            shares[row, col] = abs(running) if abs(running) > _ROUNDING else 0.0
    return shares


@inlined_kernel
def _add_edge(steps: np.ndarray, x0: float, y0: float, x1: float, y1: float) -> None:
    height, width = steps.shape
    slope = (x1 - x0) / (y1 - y0)
    for row in range(max(math.floor(min(y0, y1)), 0), min(math.ceil(max(y0, y1)), height)):
        start, end = min(max(y0, row), row + 1), min(max(y1, row), row + 1)
        entry, leave = x0 + slope * (start - y0), x0 + slope * (end - y0)
        left, right = min(entry, leave), max(entry, leave)
        before = 0.0
        for col in range(max(math.floor(left), 0), min(max(math.floor(right) + 2, 1), width)):
            if right - left < _VERTICAL or right <= col:  # the ramps would round far from a steep edge
                share = min(max(col + 1 - left, 0.0), 1.0)
            else:
                share = (_ramp_area(col + 1 - left) - _ramp_area(col + 1 - right)) / (right - left)
            steps[row, col] += (end - start) * (share - before)
            before = share


@kernel
def _ramp_area(x: float) -> float:
    """The integral of a ramp that rises from 0 to 1 between 0 and 1."""
    if x <= 0:
        return 0.0
    return x * x / 2 if x < 1 else x - 0.5

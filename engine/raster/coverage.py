"""Exactly how much of each pixel a polygon covers."""

from __future__ import annotations

import math

import numpy as np

from ..runtime.kernels import kernel

_VERTICAL = 1e-7  # of a pixel: an edge that is narrower than this within a row
_ROUNDING = 1e-9  # what the running sum may leave outside the polygon


@kernel
def coverage(path: np.ndarray, first_col: int, first_row: int, width: int, height: int) -> np.ndarray:
    """Shares from 0 to 1 over a window, for a closed path (`shapes.outline`) in columns and rows.

    Each piece of edge adds the area to its right within its row; the polygon's far side takes it away.
    """
    steps = np.zeros((height, width + 1))
    for edge in range(len(path) - 1):
        x0, y0 = path[edge, 0] - first_col, path[edge, 1] - first_row
        x1, y1 = path[edge + 1, 0] - first_col, path[edge + 1, 1] - first_row
        if y0 == y1:
            continue
        slope = (x1 - x0) / (y1 - y0)
        for row in range(max(math.floor(min(y0, y1)), 0), min(math.ceil(max(y0, y1)), height)):
            start, end = min(max(y0, row), row + 1), min(max(y1, row), row + 1)
            entry, leave = x0 + slope * (start - y0), x0 + slope * (end - y0)
            left, right = min(entry, leave), max(entry, leave)
            before = 0.0
            first = min(max(math.floor(left), 0), width)
            last = min(max(math.floor(right) + 1, 0), width)
            for col in range(first, last + 1):
                if right - left < _VERTICAL or right <= col:  # the ramps would round far from a steep edge
                    share = min(max(col + 1 - left, 0.0), 1.0)
                else:
                    share = (_ramp_area(col + 1 - left) - _ramp_area(col + 1 - right)) / (right - left)
                steps[row, col] += (end - start) * (share - before)
                before = share
    shares = np.empty((height, width))
    for row in range(height):
        running = 0.0
        for col in range(width):
            running += steps[row, col]
            shares[row, col] = abs(running) if abs(running) > _ROUNDING else 0.0
    return shares


@kernel
def _ramp_area(x: float) -> float:
    """The integral of a ramp that rises from 0 to 1 between 0 and 1."""
    if x <= 0:
        return 0.0
    return x * x / 2 if x < 1 else x - 0.5

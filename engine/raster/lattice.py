"""Smooth functions of position, such as a change of CRS, that are too slow to compute for every cell."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..runtime.kernels import kernel
from .grid import Window

STEP = (
    16  # by default the function is exact this many cells apart, at places that do not depend on the window
)


def interpolated(
    function: Callable[[np.ndarray], np.ndarray], window: Window, step: int = STEP
) -> np.ndarray:
    """Shaped (row, column, value). `function` takes columns and rows, shaped (row, column, 2)."""
    cols, rows = (
        np.arange(start // step, (start + length - 1) // step + 2) * float(step)
        for start, length in [(window.col, window.width), (window.row, window.height)]
    )
    lattice = np.ascontiguousarray(function(np.stack(np.meshgrid(cols, rows), axis=-1)))
    return _interpolate(lattice, window.col % step, window.row % step, window.width, window.height, step)


@kernel
def _interpolate(
    lattice: np.ndarray, first_col: int, first_row: int, width: int, height: int, step: int
) -> np.ndarray:
    values = np.empty((height, width, lattice.shape[2]))
    for row in range(height):
        top, down = (row + first_row) // step, (row + first_row) % step / step
        for col in range(width):
            left, across = (col + first_col) // step, (col + first_col) % step / step
            for axis in range(lattice.shape[2]):
                start = lattice[top, left, axis] * (1 - down) + lattice[top + 1, left, axis] * down
                end = lattice[top, left + 1, axis] * (1 - down) + lattice[top + 1, left + 1, axis] * down
                values[row, col, axis] = start + across * (end - start)
    return values

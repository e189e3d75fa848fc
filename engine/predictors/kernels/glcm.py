"""Grey-level co-occurrence measures over a sliding window.

ENVI's convention: the window around a pixel is paired, cell by cell, with a second full window moved by
the shift. All running sums are integers, so that a pixel's value does not depend on where the slide began.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...runtime.kernels import kernel

_ONE = float(1 << 40)  # fixed point


@kernel
def quantise(values: np.ndarray, low: float, high: float, levels: int, margin: int) -> np.ndarray:
    """Grey levels from 0, with -1 for nodata and in an added margin."""
    height, width = values.shape
    grey = np.full((height + 2 * margin, width + 2 * margin), -1, np.int32)
    for row in range(height):
        source, target = values[row], grey[row + margin, margin:]
        for col in range(width):
            level = min(max((source[col] - low) * levels / (high - low), 0.0), levels - 1.0)
            target[col] = np.int32(level) if source[col] == source[col] else -1
    return grey


@kernel
def measures(
    grey: np.ndarray, margin: int, levels: int, window: int, dx: int, dy: int, symmetric: bool, counted: bool
) -> np.ndarray:
    """The eight measures, in the order of `choices.MEASURES`. Entropy and second moment only if `counted`."""
    height, width = grey.shape[0] - 2 * margin, grey.shape[1] - 2 * margin
    reach, span = window // 2, width + window - 1
    out = np.empty((8, height, width), np.float32)
    closeness = (_ONE / (1 + np.arange(levels) ** 2)).astype(np.int64)
    tallies = np.arange(2 * window * window + 2)
    logs = np.log(np.maximum(tallies, 1))
    information = (tallies * logs * _ONE).astype(np.int64)
    # For each column, sums over the window's rows of: 1, i, j, i², j², ij, |i − j| and closeness.
    columns = np.zeros((8, span), np.int64)
    sums = np.empty((8, width))
    # The window's rows of pairs, as cells of the matrix. A pair with nodata goes to a spare cell.
    depth = window * (2 if symmetric else 1)
    cells = np.empty((span, depth), np.uint32)
    matrix = np.zeros(levels * levels + 1, np.uint32)
    counts = np.zeros((2, width))
    for row in range(1 - window, height):
        first = margin - reach
        for moving, sign in ((first + row + window - 1, 1), (first + row - 1, -1)):
            if sign > 0 or row > 0:
                base, shifted = (
                    grey[moving, first : first + span],
                    grey[moving + dy, first + dx : first + dx + span],
                )
                _add_pairs(columns, base, shifted, closeness, sign)
                if symmetric:
                    _add_pairs(columns, shifted, base, closeness, sign)
                if sign > 0 and counted:
                    _note_cells(cells, moving % window, base, shifted, levels)
                    if symmetric:
                        _note_cells(cells, window + moving % window, shifted, base, levels)
        if row >= 0:
            _slide_sums(columns, window, sums)
            if counted:
                _slide_counts(cells.reshape(-1), depth, window, matrix, information, logs, counts)
            _finish(sums, counts, grey[row + margin, margin:], out, row)
    return out


@kernel
def _add_pairs(
    columns: np.ndarray, base: np.ndarray, shifted: np.ndarray, closeness: np.ndarray, sign: int
) -> None:
    for col in range(len(base)):
        i, j = np.int64(base[col]), np.int64(shifted[col])
        if (i | j) >= 0:
            columns[0, col] += sign
            columns[1, col] += sign * i
            columns[2, col] += sign * j
            columns[3, col] += sign * i * i
            columns[4, col] += sign * j * j
            columns[5, col] += sign * i * j
            columns[6, col] += sign * abs(i - j)
            columns[7, col] += sign * closeness[np.uint64(abs(i - j))]


@kernel
def _note_cells(cells: np.ndarray, slot: int, base: np.ndarray, shifted: np.ndarray, levels: int) -> None:
    for col in range(len(base)):
        is_pair = (base[col] | shifted[col]) >= 0
        cells[col, np.uint64(slot)] = base[col] * levels + shifted[col] if is_pair else levels * levels


@kernel
def _slide_sums(columns: np.ndarray, window: int, sums: np.ndarray) -> None:
    for kind in range(8):
        leaving, entering, total = (
            columns[kind],
            columns[kind, window - 1 :],
            columns[kind, : window - 1].sum(),
        )
        for col in range(sums.shape[1]):
            total += entering[col]
            sums[kind, col] = total
            total -= leaving[col]


@kernel
def _slide_counts(
    cells: np.ndarray,
    depth: int,
    window: int,
    matrix: np.ndarray,
    information: np.ndarray,
    logs: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Entropy, and the sum of squared counts, along one row. Leaves the matrix empty again."""
    total: Any = 0
    squares: Any = 0
    one, step = np.uint32(1), np.uint64(depth)
    width = counts.shape[1]
    for col in range(1 - window, width + window - 1):
        if col < width:
            start = np.uint64(col + window - 1) * step
            for place in range(start, start + step):
                count = matrix[cells[place]]
                matrix[cells[place]] = count + one
                total += information[count + one] - information[count]
                squares += 2 * np.int64(count) + 1
        if 0 <= col < width:
            spare = np.int64(matrix[-1])
            pairs = window * depth - spare
            counts[0, col] = logs[pairs] - (total - information[spare]) / (_ONE * pairs)
            counts[1, col] = squares - spare * spare
        if col >= 0:
            start = np.uint64(col) * step
            for place in range(start, start + step):
                count = matrix[cells[place]] - one
                matrix[cells[place]] = count
                total -= information[count + one] - information[count]
                squares -= 2 * np.int64(count) + 1


@kernel
def _finish(sums: np.ndarray, counts: np.ndarray, centres: np.ndarray, out: np.ndarray, row: int) -> None:
    pairs, i, j, ii, jj, ij = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    shares = np.empty(len(pairs))
    for col in range(len(pairs)):
        shares[col] = 1 / pairs[col] if (pairs[col] > 0) & (centres[col] >= 0) else np.nan
    # One loop each: a loop that writes to eight arrays is not vectorised.
    for col in range(len(pairs)):
        out[0, row, col] = i[col] * shares[col]
    for col in range(len(pairs)):
        out[1, row, col] = (pairs[col] * ii[col] - i[col] ** 2) * shares[col] ** 2
    for col in range(len(pairs)):
        out[2, row, col] = sums[7, col] * shares[col] * (1 / _ONE)
    for col in range(len(pairs)):
        out[3, row, col] = (ii[col] + jj[col] - 2 * ij[col]) * shares[col]
    for col in range(len(pairs)):
        out[4, row, col] = sums[6, col] * shares[col]
    for col in range(len(pairs)):
        out[5, row, col] = (counts[0, col] if counts[0, col] > 1e-9 else 0.0) + 0 * shares[col]
    for col in range(len(pairs)):
        out[6, row, col] = counts[1, col] * shares[col] ** 2
    for col in range(len(pairs)):
        spread = (pairs[col] * ii[col] - i[col] ** 2) * (pairs[col] * jj[col] - j[col] ** 2)
        # As in scikit-image, a flat window is fully correlated, which leaves no holes in maps.
        correlation = (pairs[col] * ij[col] - i[col] * j[col]) / math.sqrt(spread) if spread > 0 else 1.0
        out[7, row, col] = correlation + 0 * shares[col]

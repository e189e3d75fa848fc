"""Grey-level co-occurrence measures (Haralick, Shanmugam and Dinstein 1973) over a sliding window.

ENVI's convention: the window around a pixel is paired, cell by cell, with a second full window moved by
the shift. All running sums are integers, so that a pixel's value does not depend on where the slide began.
In a pair, i is the grey level in the first window and j that in the second. Kernels index with `np.uint64`, which
saves numba's check for negative indices.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...runtime.kernels import kernel

_ONE = float(1 << 40)  # fixed point
_ENTROPY_ROUNDING = 1e-9  # what fixed point may leave of a flat window's entropy

# The measures, in the order of `choices.MEASURES`.
_MEASURES = 8
_MEAN, _VARIANCE, _HOMOGENEITY, _CONTRAST, _DISSIMILARITY, _ENTROPY, _SECOND_MOMENT, _CORRELATION = range(
    _MEASURES
)
# Sums over pairs, of 1, i, j, i², j², ij, |i − j| and 1 / (1 + (i − j)²).
_SUMS = 8
_PAIRS, _I, _J, _II, _JJ, _IJ, _DIFFERENCE, _CLOSENESS = range(_SUMS)
# Sums over the co-occurrence matrix: of −p ln p, and of its squared counts.
_MATRIX_ENTROPY, _MATRIX_SQUARES = range(2)


@kernel
def quantise(values: np.ndarray, low: float, high: float, levels: int, margin: int) -> np.ndarray:
    """Grey levels from 0, with -1 for nodata and in an added margin."""
    height, width = values.shape
    grey = np.full((height + 2 * margin, width + 2 * margin), -1, np.int32)
    for row in range(height):
        source, target = values[row], grey[row + margin, margin:]
        for col in range(width):
            level = min(max((source[col] - low) * levels / (high - low), 0.0), levels - 1.0)
            target[col] = -1 if np.isnan(source[col]) else np.int32(level)
    return grey


@kernel
def measures(
    grey: np.ndarray,
    margin: int,
    levels: int,
    window: int,
    dx: int,
    dy: int,
    symmetric: bool,
    with_matrix: bool,
) -> np.ndarray:
    """Shaped (measure, row, column). Entropy and second moment are right only `with_matrix`, which is slower."""
    height, width = grey.shape[0] - 2 * margin, grey.shape[1] - 2 * margin
    reach, span = window // 2, width + window - 1
    out = np.empty((_MEASURES, height, width), np.float32)
    closeness = (_ONE / (1 + np.arange(levels) ** 2)).astype(np.int64)
    tallies = np.arange(2 * window * window + 2)
    logs = np.log(np.maximum(tallies, 1))
    n_log_n = (tallies * logs * _ONE).astype(np.int64)
    columns = np.zeros((_SUMS, span), np.int64)  # for each column, over the window's rows
    sums = np.empty((_SUMS, width))
    # The window's rows of pairs, as cells of the matrix. A pair with nodata goes to an extra cell at its end.
    depth = window * (2 if symmetric else 1)
    cells = np.empty((span, depth), np.uint32)
    matrix = np.zeros(levels * levels + 1, np.uint32)
    matrix_sums = np.zeros((2, width))
    for row in range(1 - window, height):
        first = margin - reach
        entering, leaving = first + row + window - 1, first + row - 1
        for moving, sign in ((entering, 1), (leaving, -1)):
            if sign > 0 or row > 0:
                base = grey[moving, first : first + span]
                shifted = grey[moving + dy, first + dx : first + dx + span]
                _add_pairs(columns, base, shifted, closeness, sign)
                if symmetric:
                    _add_pairs(columns, shifted, base, closeness, sign)
                if sign > 0 and with_matrix:
                    _note_cells(cells, moving % window, base, shifted, levels)
                    if symmetric:
                        _note_cells(cells, window + moving % window, shifted, base, levels)
        if row >= 0:
            _slide_sums(columns, window, sums)
            if with_matrix:
                _slide_matrix(cells.reshape(-1), depth, window, matrix, n_log_n, logs, matrix_sums)
            _finish(sums, matrix_sums, grey[row + margin, margin:], out, row)
    return out


@kernel
def _add_pairs(
    columns: np.ndarray, base: np.ndarray, shifted: np.ndarray, closeness: np.ndarray, sign: int
) -> None:
    for col in range(len(base)):
        i, j = np.int64(base[col]), np.int64(shifted[col])
        if (i | j) >= 0:  # neither is nodata
            columns[_PAIRS, col] += sign
            columns[_I, col] += sign * i
            columns[_J, col] += sign * j
            columns[_II, col] += sign * i * i
            columns[_JJ, col] += sign * j * j
            columns[_IJ, col] += sign * i * j
            columns[_DIFFERENCE, col] += sign * abs(i - j)
            columns[_CLOSENESS, col] += sign * closeness[np.uint64(abs(i - j))]


@kernel
def _note_cells(cells: np.ndarray, slot: int, base: np.ndarray, shifted: np.ndarray, levels: int) -> None:
    for col in range(len(base)):
        is_pair = (base[col] | shifted[col]) >= 0
        cells[col, np.uint64(slot)] = base[col] * levels + shifted[col] if is_pair else levels * levels


@kernel
def _slide_sums(columns: np.ndarray, window: int, sums: np.ndarray) -> None:
    for kind in range(_SUMS):
        leaving, entering = columns[kind], columns[kind, window - 1 :]
        total = columns[kind, : window - 1].sum()
        for col in range(sums.shape[1]):
            total += entering[col]
            sums[kind, col] = total
            total -= leaving[col]


@kernel
def _slide_matrix(
    cells: np.ndarray,
    depth: int,
    window: int,
    matrix: np.ndarray,
    n_log_n: np.ndarray,
    logs: np.ndarray,
    matrix_sums: np.ndarray,
) -> None:
    """Entropy, and the sum of squared counts, along one row. Leaves the matrix empty again."""
    total: Any = 0
    squares: Any = 0
    one, step = np.uint32(1), np.uint64(depth)
    width = matrix_sums.shape[1]
    for col in range(1 - window, width + window - 1):
        if col < width:
            start = np.uint64(col + window - 1) * step
            for place in range(start, start + step):
                count = matrix[cells[place]]
                matrix[cells[place]] = count + one
                total += n_log_n[count + one] - n_log_n[count]
                squares += 2 * np.int64(count) + 1
        if 0 <= col < width:
            unpaired = np.int64(matrix[-1])
            pairs = window * depth - unpaired
            matrix_sums[_MATRIX_ENTROPY, col] = logs[pairs] - (total - n_log_n[unpaired]) / (_ONE * pairs)
            matrix_sums[_MATRIX_SQUARES, col] = squares - unpaired * unpaired
        if col >= 0:
            start = np.uint64(col) * step
            for place in range(start, start + step):
                count = matrix[cells[place]] - one
                matrix[cells[place]] = count
                total -= n_log_n[count + one] - n_log_n[count]
                squares -= 2 * np.int64(count) + 1


@kernel
def _finish(
    sums: np.ndarray, matrix_sums: np.ndarray, centres: np.ndarray, out: np.ndarray, row: int
) -> None:
    """One row's measures, from its sums."""
    pairs, i, j, ii, jj, ij = sums[_PAIRS], sums[_I], sums[_J], sums[_II], sums[_JJ], sums[_IJ]
    shares = np.empty(len(pairs))  # of one pair; NaN where the pixel is to be blank
    for col in range(len(pairs)):
        shares[col] = 1 / pairs[col] if (pairs[col] > 0) & (centres[col] >= 0) else np.nan
    # One loop each: a loop that writes to eight arrays is not vectorised.
    for col in range(len(pairs)):
        out[_MEAN, row, col] = i[col] * shares[col]
    for col in range(len(pairs)):
        out[_VARIANCE, row, col] = (pairs[col] * ii[col] - i[col] ** 2) * shares[col] ** 2
    for col in range(len(pairs)):
        out[_HOMOGENEITY, row, col] = sums[_CLOSENESS, col] * shares[col] * (1 / _ONE)
    for col in range(len(pairs)):
        out[_CONTRAST, row, col] = (ii[col] + jj[col] - 2 * ij[col]) * shares[col]
    for col in range(len(pairs)):
        out[_DISSIMILARITY, row, col] = sums[_DIFFERENCE, col] * shares[col]
    for col in range(len(pairs)):
        entropy = matrix_sums[_MATRIX_ENTROPY, col]
        entropy = entropy if entropy > _ENTROPY_ROUNDING else 0.0
        out[_ENTROPY, row, col] = np.nan if np.isnan(shares[col]) else entropy
    for col in range(len(pairs)):
        out[_SECOND_MOMENT, row, col] = matrix_sums[_MATRIX_SQUARES, col] * shares[col] ** 2
    for col in range(len(pairs)):
        spread = (pairs[col] * ii[col] - i[col] ** 2) * (pairs[col] * jj[col] - j[col] ** 2)
        # As in scikit-image, a flat window is fully correlated, which leaves no holes in maps.
        correlation = (pairs[col] * ij[col] - i[col] * j[col]) / math.sqrt(spread) if spread > 0 else 1.0
        out[_CORRELATION, row, col] = np.nan if np.isnan(shares[col]) else correlation

"""Distances from many cases to a set of centres, as matrix products in blocks that stay in the cache.

With a row for each centre of (c, −|c|²/2, 1) and a column for each case of (x, 1, −|x|²/2), the product
is −|x − c|²/2. Blocks always have the same shape, so a case's result does not depend on its neighbours.
"""

from __future__ import annotations

import math

import numpy as np

from ...runtime.fast_maths import exp32
from ...runtime.kernels import fused_kernel, kernel
from .scaling import Scaling, scale_into

# In a block. A sum needs every centre, and is quickest with many; a search gains by passing whole blocks over.
_CASES, _SEARCHED_CENTRES, SUMMED_CENTRES = 192, 48, 256
_ROWS_AT_ONCE = 4  # as BLAS takes them
_INFINITELY_FAR = -1e30  # as −distance² / 2


def in_blocks(centres: np.ndarray, max_size: int = _SEARCHED_CENTRES) -> np.ndarray:
    """From scaled centres, shaped (feature, centre), to the form that the functions below take."""
    count = centres.shape[1]
    blocks = max(math.ceil(count / max_size), 1)
    size = max(math.ceil(count / blocks / _ROWS_AT_ONCE), 1) * _ROWS_AT_ONCE
    rows = np.zeros((blocks * size, len(centres) + 2), np.float32)
    rows[:, -2] = _INFINITELY_FAR
    rows[:count] = np.vstack([centres, -(centres**2).sum(axis=0) / 2, np.ones(count)]).T
    return rows.reshape(blocks, size, len(centres) + 2)


def radial_sums(
    features: np.ndarray, scaling: Scaling, blocks: np.ndarray, weights: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """Σ weight · exp(−distance² / 2) + slopes · scaled features, for each row of weights and slopes, and each case."""
    padded = np.zeros((len(weights), blocks.shape[0] * blocks.shape[1]), np.float32)
    padded[:, : weights.shape[1]] = weights
    by_block = np.ascontiguousarray(padded.reshape(len(weights), *blocks.shape[:2]).swapaxes(0, 1))
    features, slopes = np.ascontiguousarray(features, np.float32), np.ascontiguousarray(slopes, np.float32)
    return _radial_sums(features, _single(scaling), blocks, by_block, slopes)


def nearest(
    features: np.ndarray, scaling: Scaling, blocks: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each case's nearest centres and their distances, both shaped (case, count)."""
    which, closeness = _nearest(np.ascontiguousarray(features, np.float32), _single(scaling), blocks, count)
    return which, np.sqrt(np.maximum(-2 * closeness, 0))


def distances_beyond(
    features: np.ndarray, scaling: Scaling, blocks: np.ndarray, near: float, first: int = _SEARCHED_CENTRES
) -> np.ndarray:
    """Each case's distance to the nearest centre, or `near` if that is more.

    The search ends if one of the `first` few centres is so near.
    """
    features = np.ascontiguousarray(features, np.float32)
    closeness = _closest(
        features, _single(scaling), blocks, np.float32(-(near**2) / 2), min(first, blocks.shape[1])
    )
    far = np.flatnonzero(closeness < np.float32(-(near**2) / 2))
    distances = np.full(len(closeness), near)
    distances[far] = np.maximum(np.sqrt(-2 * closeness[far]), near)
    return distances


def _single(scaling: Scaling) -> np.ndarray:
    """In the precision of the features themselves, which is twice as fast."""
    return scaling.packed.astype(np.float32)


@kernel
def _load(features: np.ndarray, start: int, scaling: np.ndarray, columns: np.ndarray) -> None:
    scale_into(features, start, scaling, columns)
    columns[-2], columns[-1] = 1, 0
    halves = columns[-1]
    for feature in range(len(features)):
        row = columns[feature]
        for case in range(len(row)):
            halves[case] -= np.float32(0.5) * row[case] * row[case]


@fused_kernel
def _radial_sums(
    features: np.ndarray, scaling: np.ndarray, blocks: np.ndarray, weights: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    sums = np.zeros((len(slopes), features.shape[1]))
    columns = np.zeros((len(features) + 2, _CASES), np.float32)
    closeness, parts = (
        np.empty((blocks.shape[1], _CASES), np.float32),
        np.empty((len(slopes), _CASES), np.float32),
    )
    for start in range(0, features.shape[1], _CASES):
        _load(features, start, scaling, columns)
        for block in range(len(blocks)):
            np.dot(blocks[block], columns, closeness)
            for centre in range(len(closeness)):
                row = closeness[centre]
                for case in range(len(row)):
                    row[case] = exp32(row[case])
            _add_product(weights[block], closeness, parts, sums, start)
        _add_product(slopes, columns[:-2], parts, sums, start)
    return sums


@kernel
def _add_product(
    left: np.ndarray, right: np.ndarray, parts: np.ndarray, sums: np.ndarray, start: int
) -> None:
    if len(left) > 1:
        np.dot(left, right, parts)
    else:  # BLAS is slow with a matrix of one row
        np.dot(left[0], right, parts[0])
    for output in range(len(sums)):
        totals, part = sums[output, start : start + _CASES], parts[output]
        for case in range(len(totals)):
            totals[case] += part[case]


@kernel
def _raise_to_closest(
    block: np.ndarray, columns: np.ndarray, closeness: np.ndarray, tops: np.ndarray
) -> None:
    np.dot(block, columns, closeness)
    for centre in range(len(closeness)):
        row = closeness[centre]
        for case in range(len(row)):
            tops[case] = row[case] if row[case] > tops[case] else tops[case]


@kernel
def _closest(
    features: np.ndarray, scaling: np.ndarray, blocks: np.ndarray, enough: np.float32, first: int
) -> np.ndarray:
    """Most cases are settled by the first centres. The others are gathered, and meet the rest together."""
    best = np.empty(features.shape[1], np.float32)
    columns = np.zeros((len(features) + 2, _CASES), np.float32)
    gathered = np.zeros_like(columns)
    closeness, tops = np.empty((blocks.shape[1], _CASES), np.float32), np.empty(_CASES, np.float32)
    waiting, count = np.empty(_CASES, np.int64), 0
    for start in range(0, len(best), _CASES):
        _load(features, start, scaling, columns)
        tops[:] = _INFINITELY_FAR
        _raise_to_closest(blocks[0, :first], columns, closeness[:first], tops)
        for case in range(min(_CASES, len(best) - start)):
            best[start + case] = tops[case]
        for case in range(start, min(start + _CASES, len(best))):
            if best[case] < enough:
                for row in range(len(columns)):
                    gathered[row, count] = columns[row, case - start]
                waiting[count], count = case, count + 1
            if count == _CASES or (count and case == len(best) - 1):
                tops[:] = _INFINITELY_FAR
                for block in range(first // blocks.shape[1], len(blocks)):
                    _raise_to_closest(blocks[block], gathered, closeness, tops)
                for place in range(count):
                    best[waiting[place]] = max(best[waiting[place]], tops[place])
                count = 0
    return best


@kernel
def _nearest(
    features: np.ndarray, scaling: np.ndarray, blocks: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    which = np.zeros((features.shape[1], count), np.int32)
    best = np.full((features.shape[1], count), _INFINITELY_FAR, np.float32)
    columns = np.zeros((len(features) + 2, _CASES), np.float32)
    closeness = np.empty((blocks.shape[1], _CASES), np.float32)
    tops = np.empty(_CASES, np.float32)
    for start in range(0, len(best), _CASES):
        _load(features, start, scaling, columns)
        for block in range(len(blocks)):
            tops[:] = _INFINITELY_FAR
            _raise_to_closest(blocks[block], columns, closeness, tops)
            for case in range(start, min(start + _CASES, len(best))):
                if tops[case - start] <= best[case, -1]:
                    continue
                for centre in range(len(closeness)):
                    value, place = closeness[centre, case - start], count - 1
                    if value > best[case, place]:
                        while place and value > best[case, place - 1]:
                            best[case, place], which[case, place] = (
                                best[case, place - 1],
                                which[case, place - 1],
                            )
                            place -= 1
                        best[case, place], which[case, place] = value, block * len(closeness) + centre
    return which, best

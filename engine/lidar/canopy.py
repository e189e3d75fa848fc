"""Metrics of the canopy's surface, from first returns: its mean height, its roughness and its peaks.

Tree tops, and sums of their heights' powers, tell stems and basal area better than percentiles do. But the number of
local maxima changes with pulse density, and a clipped cloud has false ones along its edge. So peaks are the local
maxima that are *expected* if the scan is thinned at random to one low density, and they are counted away from the
scan's edge. The method and its constants are our own; `bench_lidar_predictors.py` measures them.
"""

from __future__ import annotations

import math

import numpy as np

from ...common.units import HECTARE
from ..runtime.kernels import kernel, summing_kernel
from .names import CANOPY_HEIGHT, PEAK_HEIGHT, PEAKS, ROUGHNESS
from .points import FIRST, XY_TICKS, Z_TICKS, Points
from .scanned import FINE_STEP, MAX_GAP, is_inland

RADIUS = 2  # metres around a return: a peak is the highest in them, and roughness is measured in them
MARGIN = MAX_GAP + RADIUS + 2 * FINE_STEP  # metres around a cell or plot, of the points that have a say
_REFERENCE_DENSITY = 0.5  # pulses per m²: nearly every survey has as many
_MAX_PER_SQUARE = (
    32  # pulses in a square of side `RADIUS`; more are sampled, since work grows with their square
)
_MIN_INLAND = 0.25  # of a group's pulses; a scrap of a scan with fewer uses them all
_MAX_SPAN = 2000  # metres of ground that are held as one lattice
_SIDE = RADIUS * XY_TICKS
_CENTIMETRE = Z_TICKS // 100
_TIE_BREAKS = 1024  # a rank is a height times this, plus a random number below it

# Rows of the sums. Peaks have one for each power of their height, from 0.
_PULSES, _PAIRS, _DIFFERENCES, _PEAKS = range(4)
_POWERS = len(PEAKS)


def canopy_metrics(
    points: Points, groups: np.ndarray, densities: np.ndarray, cover_height: float
) -> dict[str, np.ndarray]:
    """`densities` has each group's pulses per m², and NaN if it has no points.

    `groups` numbers each point's, or is negative. The points must include those within `MARGIN` of the groups.
    """
    is_first, floor = points.has(FIRST), round(cover_height * Z_TICKS)
    pulses, heights = np.zeros((2, len(densities)))
    _add_heights(groups, points.records, floor, pulses, heights)
    kept_shares = _REFERENCE_DENSITY / np.maximum(densities, _REFERENCE_DENSITY)
    at_edge, inland = _sums(points, np.where(is_first, groups, -1), kept_shares, floor)
    sums = np.where(inland[_PULSES] >= _MIN_INLAND * (inland + at_edge)[_PULSES], inland, inland + at_edge)
    metrics = {
        CANOPY_HEIGHT: heights / Z_TICKS / np.maximum(pulses, 1),
        ROUGHNESS: sums[_DIFFERENCES] / 100 / np.maximum(sums[_PAIRS], 1),
    }
    # The mean chance of being a peak, times the pulses on a hectare of the thinned scan.
    peaks = sums[_PEAKS:] / np.maximum(sums[_PULSES], 1) * (densities * kept_shares * HECTARE)
    metrics.update(zip(PEAKS, peaks))
    count, summed_heights, *_ = peaks
    metrics[PEAK_HEIGHT] = np.divide(summed_heights, count, out=np.zeros_like(count), where=count > 0)
    return {name: np.where(np.isnan(densities), np.nan, values) for name, values in metrics.items()}


def _sums(points: Points, groups: np.ndarray, kept_shares: np.ndarray, floor: int) -> np.ndarray:
    """Shaped (2, row, group): of the pulses at the scan's edge, and of those inland."""
    sums = np.zeros((2, _PEAKS + _POWERS, len(kept_shares)))
    is_member = groups >= 0
    if not is_member.any():
        return sums
    x, y = points.x[is_member], points.y[is_member]
    bounds = np.array([x.min(), y.min(), x.max(), y.max()])
    spans = bounds[2:] - bounds[:2]
    if spans.max() > _MAX_SPAN:  # a plot in distant parts, whose sums add up
        axis = int(spans.argmax())
        is_before = (points.x, points.y)[axis] < bounds[axis] + spans[axis] / 2
        first, second = (np.where(half, groups, -1) for half in (is_before, ~is_before))
        return _sums(points, first, kept_shares, floor) + _sums(points, second, kept_shares, floor)
    inland = np.zeros(len(points), np.uint8)
    inland[is_member] = is_inland(points, x, y, bounds, RADIUS)
    # With a ring of squares for the neighbours.
    west, south = (bounds[:2] // RADIUS).astype(np.int64) - 1
    width, height = (bounds[2:] // RADIUS).astype(np.int64) + 2 - (west, south)
    sample = _sample(points.x, points.y, points.records, west, south, width, height)
    _add_neighbourhoods(*sample, width, groups, inland, kept_shares, floor, sums)
    return sums


@kernel
def _add_heights(
    groups: np.ndarray, records: np.ndarray, floor: int, pulses: np.ndarray, heights: np.ndarray
) -> None:
    for point in range(len(groups)):
        group, record = groups[point], records[point]
        if group >= 0 and record.flags & FIRST:
            pulses[group] += 1
            heights[group] += record.height * (record.height > floor)


@kernel
def _sample(
    xs: np.ndarray, ys: np.ndarray, records: np.ndarray, west: int, south: int, width: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """First returns by square, row by row: where each square starts, the points' numbers, ranks and columns.

    The columns are x and y in ticks, the height in centimetres, and the pulses for which `_MAX_PER_SQUARE` such
    points stand. All are whole numbers, so that their sums do not depend on the order of the points.
    """
    squares, draws = np.empty(len(xs), np.int32), np.empty(len(xs), np.int32)
    counts, starts = np.zeros(width * height, np.int32), np.zeros(width * height + 2, np.int32)
    for point in range(len(xs)):
        x, y = math.floor(xs[point] * XY_TICKS + 0.5), math.floor(ys[point] * XY_TICKS + 0.5)
        col, row = x // _SIDE - west, y // _SIDE - south
        squares[point] = -1
        if records[point].flags & FIRST and 0 <= col < width and 0 <= row < height:
            squares[point], draws[point] = row * width + col, _draw(x, y)
            counts[squares[point]] += 1
    for point in range(len(xs)):
        if squares[point] >= 0:
            if draws[point] * counts[squares[point]] < _MAX_PER_SQUARE << 30:
                starts[squares[point] + 2] += 1
            else:
                squares[point] = -1
    for square in range(2, len(starts)):
        starts[square] += starts[square - 1]
    numbers, ranks = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    columns = np.empty((4, starts[-1]), np.float32)
    for point in range(len(xs)):
        square = squares[point]
        if square >= 0:
            at = starts[square + 1]
            starts[square + 1] += 1  # and so becomes the next square's start
            numbers[at], ranks[at] = point, records[point].height * _TIE_BREAKS + draws[point] % _TIE_BREAKS
            columns[0, at] = math.floor(xs[point] * XY_TICKS + 0.5) - west * _SIDE
            columns[1, at] = math.floor(ys[point] * XY_TICKS + 0.5) - south * _SIDE
            columns[2, at] = (records[point].height + _CENTIMETRE // 2) // _CENTIMETRE
            columns[3, at] = max(counts[square], _MAX_PER_SQUARE)
    return starts, numbers, ranks, columns


@kernel
def _draw(x: int, y: int) -> np.int64:
    """A random number of 30 bits that depends only on the place: a hash with SplitMix64's constants."""
    state = np.uint64((x << 32) + y) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(state >> np.uint64(34))


@summing_kernel
def _add_neighbourhoods(
    starts: np.ndarray,
    numbers: np.ndarray,
    ranks: np.ndarray,
    columns: np.ndarray,
    width: int,
    groups: np.ndarray,
    inland: np.ndarray,
    kept_shares: np.ndarray,
    floor: int,
    sums: np.ndarray,
) -> None:
    """Compares each sampled pulse of a group with those around it, which lie in three rows of three squares."""
    xs, ys, heights, weights = columns[0], columns[1], columns[2], columns[3]
    zero, one = np.float32(0), np.float32(1)
    lowest_rank = np.int32((floor + 1) * _TIE_BREAKS)  # of the canopy
    for square in range(len(starts) - 2):
        for at in range(starts[square], starts[square + 1]):
            group, side = groups[numbers[at]], inland[numbers[at]]
            if group < 0:
                continue
            x, y, height, rank, weight = xs[at], ys[at], heights[at], ranks[at], weights[at] / _MAX_PER_SQUARE
            sums[side, _PULSES, group] += weight
            if rank < lowest_rank:
                continue
            pairs = differences = higher = higher_weights = zero
            for middle in range(square - width, square + width + 1, width):
                # Unsigned and branch-free, so that the loop is vectorised.
                for other in range(np.uint64(starts[middle - 1]), np.uint64(starts[middle + 2])):
                    across, along = xs[other] - x, ys[other] - y
                    is_near = across * across + along * along <= np.float32(_SIDE**2)
                    is_pair = one if is_near & (ranks[other] >= lowest_rank) else zero
                    is_higher = one if is_near & (ranks[other] > rank) else zero
                    pairs += is_pair
                    differences += is_pair * abs(heights[other] - height)
                    higher += is_higher
                    higher_weights += is_higher * weights[other]
            # Both ends of a pair were sampled, at about the same rate.
            sums[side, _PAIRS, group] += weight**2 * (pairs - 1)  # it is no pair with itself
            sums[side, _DIFFERENCES, group] += weight**2 * differences
            # It is a peak if thinning takes away all that are higher.
            kept = min(kept_shares[group] * higher_weights / (max(float(higher), 1.0) * _MAX_PER_SQUARE), 1.0)
            term = weight * (1 - kept) ** int(higher)
            for power in range(_POWERS):
                sums[side, _PEAKS + power, group] += term
                term *= height / 100

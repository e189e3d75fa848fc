"""Which ground was scanned: all but the wide gaps between returns. The constants are our own."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..runtime.kernels import kernel
from .points import WATER, Points
from .store import OUTWARDS

Grouping = Callable[[np.ndarray, np.ndarray], np.ndarray]  # which cell or plot each place is in, or -1

MAX_GAP = 10.0  # metres without a return that still count as scanned
FINE_STEP = 0.5  # metres, of the lattice on which a scan's edge is traced
_MIN_GAP_STEPS = 5  # at a step of the returns' spacing, such a gap is empty by chance once in e²⁵ times
_WHOLE = 0.95  # the outermost returns fall a little short of a scan's edge


def reach(step: float) -> float:
    """The metres around a place within which returns tell whether it was scanned."""
    return max(MAX_GAP, _MIN_GAP_STEPS * step)


def close_gaps(is_hit: np.ndarray, step: float, max_gap: float = MAX_GAP) -> np.ndarray:
    """Morphological closing by a square. scipy's takes ten times as long."""
    radius = int(max_gap / step / 2)
    return ~_dilated(~_dilated(is_hit, radius), radius)


def _dilated(is_set: np.ndarray, radius: int) -> np.ndarray:
    result = is_set.copy()
    for along in (result, result.T):
        done = 0
        while done < radius:
            shift = min(done + 1, radius - done)
            along[shift:] |= along[:-shift]
            along[:-shift] |= along[shift:]
            done += shift
    return result


def scanned_shares(
    points: Points, bounds: np.ndarray, step: float, group: Grouping, count: int
) -> np.ndarray:
    """Of each cell or plot in the bounds. The points must include those within `reach` of them."""
    is_scanned, west, south = _scanned_lattice(points, bounds, step)
    if is_scanned.all():
        return np.ones(count)
    height, width = is_scanned.shape
    x, y = (west + 0.5 + np.arange(width)) * step, (south + 0.5 + np.arange(height)) * step
    groups = group(np.tile(x, height), np.repeat(y, width)) + 1
    gaps, scanned = np.bincount(2 * groups + is_scanned.ravel(), minlength=2 * count + 2)[2:].reshape(-1, 2).T
    shares = 1 - gaps / np.maximum(gaps + scanned, 1)
    water = points.take(points.has(WATER))
    wet = group(water.x, water.y)
    shares[wet[wet >= 0]] = 1  # water swallows most pulses, so its gaps were scanned
    return np.where(shares >= _WHOLE, 1.0, shares)


def is_inland(
    points: Points, x: np.ndarray, y: np.ndarray, bounds: np.ndarray, distance: float
) -> np.ndarray:
    """Whether the ground was scanned for that distance around places in the bounds, in eight directions."""
    steps = round(distance / FINE_STEP)
    grown = bounds + OUTWARDS * (steps + 1) * FINE_STEP
    is_scanned, west, south = _scanned_lattice(points, grown, FINE_STEP)
    if is_scanned.all():
        return np.ones(len(x), bool)
    is_inner = is_scanned.copy()
    for bearing in np.arange(8) * np.pi / 4:
        is_inner &= np.roll(
            is_scanned, (round(steps * np.cos(bearing)), round(steps * np.sin(bearing))), (0, 1)
        )
    cols, rows = (np.floor(along / FINE_STEP).astype(np.int64) for along in (x, y))
    return is_inner[rows - south, cols - west]


def _scanned_lattice(points: Points, bounds: np.ndarray, step: float) -> tuple[np.ndarray, int, int]:
    """Which squares over the bounds were scanned; and the column and row of the south-western one."""
    halo = math.ceil(reach(step) / step)
    west, south = np.floor(bounds[:2] / step).astype(np.int64)
    width, height = np.maximum(np.ceil(bounds[2:] / step).astype(np.int64) - (west, south), 1)
    is_hit = np.zeros((height + 2 * halo, width + 2 * halo), bool)
    _mark_hits(points.x, points.y, step, west - halo, south - halo, is_hit)
    return close_gaps(is_hit, step, reach(step))[halo:-halo, halo:-halo], west, south


@kernel
def _mark_hits(
    xs: np.ndarray, ys: np.ndarray, step: float, west: int, south: int, is_hit: np.ndarray
) -> None:
    height, width = is_hit.shape
    for point in range(len(xs)):
        row, col = math.floor(ys[point] / step) - south, math.floor(xs[point] / step) - west
        if 0 <= row < height and 0 <= col < width:
            is_hit[row, col] = True

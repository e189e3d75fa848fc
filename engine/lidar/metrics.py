"""Height, density and intensity metrics of groups of points, be they cells or plots."""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel
from .names import HEIGHT, INTENSITY, PERCENTILES, PULSE_DENSITY
from .store import FIRST, Z_TICKS

_SHARED = len(INTENSITY)  # statistics that height and intensity both have


def point_metrics(
    groups: np.ndarray,
    records: np.ndarray,
    areas: np.ndarray,
    cutoff: float,
    cover_height: float,
    is_lit: bool,
) -> dict[str, np.ndarray]:
    """`groups` numbers each point's, or is negative. A group is 0 with only low points, and NaN with none."""
    limits = round(cutoff * Z_TICKS), round(cover_height * Z_TICKS)
    tallies, heights, intensities = _tally(groups, records, len(areas), *limits)
    returns, covered, pulses = np.where(tallies[0], tallies, np.nan)
    # Sorting whole numbers is quick, and leaves nothing to the order of the points.
    heights.sort()
    metrics = dict(zip(HEIGHT, _describe(heights, len(areas), Z_TICKS) + 0 * returns))
    if is_lit:
        intensities.sort()
        metrics.update(zip(INTENSITY, _describe(intensities, len(areas), 1) + 0 * returns))
    return {**metrics, "cover": 100 * covered / returns, PULSE_DENSITY: pulses / areas}


@kernel
def _tally(
    groups: np.ndarray, records: np.ndarray, count: int, cutoff: int, cover_height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    tallies = np.zeros((3, count))
    heights, intensities, kept = np.empty(len(groups), np.int64), np.empty(len(groups), np.int64), 0
    for point in range(len(groups)):
        group, record = groups[point], records[point]
        if group >= 0:
            tallies[0, group] += 1
            tallies[1, group] += record.height > cover_height
            tallies[2, group] += record.flags & FIRST
            heights[kept], intensities[kept] = (group << 32) + record.height, (group << 32) + record.intensity
            kept += record.height >= cutoff
    return tallies, heights[:kept], intensities[:kept]


@kernel
def _describe(keys: np.ndarray, count: int, ticks: int) -> np.ndarray:
    """Keys are sorted, with the group in the upper half and the value in the lower."""
    results = np.zeros((_SHARED + 11, count))
    values = (keys & 0xFFFFFFFF).astype(np.float64)
    start = 0
    for end in range(1, len(keys) + 1):
        if end == len(keys) or keys[end] >> 32 != keys[start] >> 32:
            _describe_sorted(values[start:end], ticks, results[:, keys[start] >> 32])
            start = end
    return results


@kernel
def _describe_sorted(values: np.ndarray, ticks: int, out: np.ndarray) -> None:
    count, low, high, mean = len(values), values[0], values[-1], values.mean()
    for index, level in enumerate(PERCENTILES):
        below, share = divmod((count - 1) * level, 100)
        out[index] = (
            values[below] + share / 100 * (values[min(below + 1, count - 1)] - values[below])
        ) / ticks
    absolute = squares = cubes = fourths = 0.0
    for value in values:
        gap = value - mean
        absolute, squares, cubes, fourths = (
            absolute + abs(gap),
            squares + gap**2,
            cubes + gap**3,
            fourths + gap**4,
        )
    median, deviation = (
        (values[(count - 1) // 2] + values[count // 2]) / 2,
        np.sqrt(squares / max(count - 1, 1)),
    )
    sizes = (
        high,
        low,
        mean,
        median,
        deviation,
        deviation**2 / ticks,
        absolute / count,
        _median_gap(values, median),
    )
    for index, size in enumerate(sizes):
        out[len(PERCENTILES) + index] = size / ticks
    if high > low:
        out[_SHARED - 3], out[_SHARED - 2] = cubes * count**0.5 / squares**1.5, fourths * count / squares**2
        out[_SHARED - 1], out[_SHARED] = deviation / mean, (mean - low) / (high - low)
    passed = 0
    for layer in range(10):
        reached = np.searchsorted(values, low + (high - low) * (layer + 1) / 10) if layer < 9 else count
        out[_SHARED + 1 + layer], passed = (reached - passed) / count, reached


@kernel
def _median_gap(values: np.ndarray, median: float) -> float:
    """The median distance from the median, by walking outwards from it."""
    count = len(values)
    below, above, gap, before = (count - 1) // 2, (count - 1) // 2 + 1, 0.0, 0.0
    for _ in range(count // 2 + 1):
        down = median - values[below] if below >= 0 else np.inf
        up = values[above] - median if above < count else np.inf
        before, gap = gap, min(down, up)
        below, above = below - (down <= up), above + (down > up)
    return gap if count % 2 else (gap + before) / 2

"""Height, density and intensity metrics of groups of points, be they cells or plots.

The percentiles and the ten density slices are those that LiDAR360 offers. As in lidR, percentiles are interpolated
linearly, and skewness and kurtosis come from population moments: a normal distribution's kurtosis is 3.
"""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel
from .names import HEIGHT, INTENSITY, PERCENTILES, PULSE_DENSITY
from .points import FIRST, Z_TICKS

# Rows of the statistics, which follow the order of `HEIGHT`. `INTENSITY` has the same, as far as it goes.
_MAX, _MIN, _MEAN, _MEDIAN, _STD, _VARIANCE, _MEAN_AD, _MEDIAN_AD = (
    HEIGHT.index(f"h_{name}")
    for name in ("max", "min", "mean", "median", "std", "var", "mean_ad", "median_ad")
)
_SKEWNESS, _KURTOSIS, _CV, _RELIEF_RATIO, _FIRST_SLICE = (
    HEIGHT.index(f"h_{name}") for name in ("skew", "kurt", "cv", "crr", "d0")
)
_SLICES = 10  # of equal depth from the lowest value to the highest, each with its share of the points
_RETURNS, _CANOPY_RETURNS, _FIRST_RETURNS = range(3)  # rows of the counts

# A key has a point's group in its upper bits and a value in its lower. Sorting such whole numbers is quick, and
# leaves nothing to the order of the points.
_VALUE_BITS = 32
_VALUE_MASK = (1 << _VALUE_BITS) - 1


def point_metrics(
    groups: np.ndarray,
    records: np.ndarray,
    areas: np.ndarray,
    cutoff: float,
    cover_height: float,
    has_intensity: bool,
) -> dict[str, np.ndarray]:
    """`groups` numbers each point's, or is negative. A group is 0 with only low points, and NaN with none."""
    limits = round(cutoff * Z_TICKS), round(cover_height * Z_TICKS)
    counts, height_keys, intensity_keys = _count_and_key(groups, records, len(areas), *limits)
    has_points = counts[_RETURNS] > 0
    counts = np.where(has_points, counts, np.nan)

    def statistics(keys: np.ndarray, ticks: int) -> np.ndarray:
        keys.sort()
        return np.where(has_points, _describe(keys, len(areas), ticks), np.nan)

    metrics = dict(zip(HEIGHT, statistics(height_keys, Z_TICKS)))
    if has_intensity:
        metrics.update(zip(INTENSITY, statistics(intensity_keys, 1)))
    metrics["cover"] = 100 * counts[_CANOPY_RETURNS] / counts[_RETURNS]
    metrics[PULSE_DENSITY] = counts[_FIRST_RETURNS] / areas
    return metrics


@kernel
def _count_and_key(
    groups: np.ndarray, records: np.ndarray, group_count: int, cutoff: int, cover_height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group's counts; and keys of height and of intensity, for the points from the cutoff up."""
    counts = np.zeros((3, group_count))
    heights, intensities = np.empty(len(groups), np.int64), np.empty(len(groups), np.int64)
    kept = 0
    for point in range(len(groups)):
        group, record = groups[point], records[point]
        if group >= 0:
            # Branch-free, for speed: the next point overwrites the keys of one that is not kept.
            counts[_RETURNS, group] += 1
            counts[_CANOPY_RETURNS, group] += record.height > cover_height
            counts[_FIRST_RETURNS, group] += (record.flags & FIRST) != 0
            heights[kept] = (group << _VALUE_BITS) + record.height
            intensities[kept] = (group << _VALUE_BITS) + record.intensity
            kept += record.height >= cutoff
    return counts, heights[:kept], intensities[:kept]


@kernel
def _describe(keys: np.ndarray, group_count: int, ticks: int) -> np.ndarray:
    """Shaped (statistic, group), from sorted keys whose values have `ticks` to a unit."""
    results = np.zeros((_FIRST_SLICE + _SLICES, group_count))
    values = (keys & _VALUE_MASK).astype(np.float64)
    start = 0
    for end in range(1, len(keys) + 1):
        group = keys[start] >> _VALUE_BITS
        if end == len(keys) or keys[end] >> _VALUE_BITS != group:
            _describe_sorted(values[start:end], ticks, results[:, group])
            start = end
    return results


@kernel
def _describe_sorted(values: np.ndarray, ticks: int, out: np.ndarray) -> None:
    count, low, high, mean = len(values), values[0], values[-1], values.mean()
    for row, percentile in enumerate(PERCENTILES):
        below, remainder = divmod((count - 1) * percentile, 100)
        above = min(below + 1, count - 1)
        out[row] = (values[below] + remainder / 100 * (values[above] - values[below])) / ticks
    absolute = squares = cubes = fourths = 0.0
    for value in values:
        deviation = value - mean
        absolute += abs(deviation)
        squares += deviation**2
        cubes += deviation**3
        fourths += deviation**4
    median = (values[(count - 1) // 2] + values[count // 2]) / 2
    std = np.sqrt(squares / max(count - 1, 1))
    out[_MAX] = high / ticks
    out[_MIN] = low / ticks
    out[_MEAN] = mean / ticks
    out[_MEDIAN] = median / ticks
    out[_STD] = std / ticks
    out[_VARIANCE] = std**2 / ticks / ticks
    out[_MEAN_AD] = absolute / count / ticks
    out[_MEDIAN_AD] = _median_absolute_deviation(values, median) / ticks
    if high > low:
        out[_SKEWNESS] = cubes * count**0.5 / squares**1.5
        out[_KURTOSIS] = fourths * count / squares**2
        out[_CV] = std / mean
        out[_RELIEF_RATIO] = (mean - low) / (high - low)
    start = 0
    for number in range(_SLICES):
        top = low + (high - low) * (number + 1) / _SLICES
        end = np.searchsorted(values, top) if number < _SLICES - 1 else count
        out[_FIRST_SLICE + number] = (end - start) / count
        start = end


@kernel
def _median_absolute_deviation(values: np.ndarray, median: float) -> float:
    """Walking outwards from the median of sorted values meets their deviations in rising order."""
    count = len(values)
    below = (count - 1) // 2
    above = below + 1
    deviation = previous = 0.0
    for _ in range(count // 2 + 1):
        down = median - values[below] if below >= 0 else np.inf
        up = values[above] - median if above < count else np.inf
        previous, deviation = deviation, min(down, up)
        below, above = below - (down <= up), above + (down > up)  # branch-free, for speed
    return deviation if count % 2 else (deviation + previous) / 2

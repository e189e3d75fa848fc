"""Pieces of ground, and how closely the means of a random field over them go together.

A patch is taken as a Gaussian cloud of points, and every correlation as a mix of Gaussian ones, exp(−d² / 2l²) for the
lengths l in `SCALES`. A mean over two patches then has a closed form, whatever their sizes. For a rectangle it is
within 10% of the exact one. This is our own device.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import erf

SCALES = 7.5 * 2.0 ** np.arange(9)  # metres
_SQUARE = 12  # a square's area over the variance of its points along one side
_NEGLIGIBLE = 40.0
_MAX_PAIRS, _MIN_PARTNERS = 200_000, 2  # our own choices


class Patches(NamedTuple):
    centres: np.ndarray  # in metres
    areas: np.ndarray  # m²
    elongations: np.ndarray  # length over width

    @classmethod
    def squares(cls, centres: np.ndarray, areas: np.ndarray) -> Patches:
        return cls(centres, areas, np.ones(len(areas)))

    def take(self, rows: np.ndarray) -> Patches:
        return Patches(*(field[rows] for field in self))


def own_correlations(
    areas: np.ndarray, elongations: np.ndarray | float = 1.0, scales: np.ndarray = SCALES
) -> np.ndarray:
    """The mean correlation between two points of each patch, shaped (patch, scale)."""
    along, across = (2 * areas * ratio / _SQUARE for ratio in (elongations, 1 / elongations))
    return scales**2 / np.sqrt((scales**2 + along[:, None]) * (scales**2 + across[:, None]))


def correlations(first: Patches, second: Patches, scales: np.ndarray = SCALES) -> np.ndarray:
    """Between a point of one patch and a point of another. The two broadcast, and the last axis is the scale."""
    squared = ((first.centres - second.centres) ** 2).sum(axis=-1)
    spreads = sum(one.areas * (one.elongations + 1 / one.elongations) / 2 for one in (first, second))
    widths = scales**2 + np.asarray(spreads)[..., None] / _SQUARE
    # exp is slow where it underflows.
    return scales**2 / widths * np.exp(-np.minimum(squared[..., None] / (2 * widths), _NEGLIGIBLE))


def exponential(length: float) -> np.ndarray:
    """The share of each scale in the correlation exp(−d / length): its scales are half-normal."""
    bounds = np.sqrt(SCALES[:-1] * SCALES[1:])
    return np.diff(erf(bounds / length / np.sqrt(2)), prepend=0, append=1)


def variance_of_sums(
    patches: Patches, weights: np.ndarray, sets: np.ndarray, count: int, scales: np.ndarray = SCALES
) -> np.ndarray:
    """Of a weighted sum over each of `count` sets of patches, shaped (set, scale), for fields of variance 1."""
    first, second, factors = sampled_pairs(sets)
    own = weights[:, None] ** 2 * own_correlations(patches.areas, patches.elongations, scales)
    between = correlations(patches.take(first), patches.take(second), scales)
    between *= (factors * weights[first] * weights[second])[:, None]
    return summed(own, sets, count) + summed(between, sets[first], count)


def sampled_pairs(sets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ordered pairs of two rows of one set, and how many pairs each stands for. Small sets give all of theirs."""
    order = np.lexsort([np.random.default_rng(0).random(len(sets)), sets])
    sizes = np.bincount(sets)
    starts, sizes = (np.cumsum(sizes) - sizes)[sets[order]], sizes[sets[order]]
    limit = max(_MAX_PAIRS // max(int((sizes > 1).sum()), 1), _MIN_PARTNERS)
    partners = np.minimum(sizes - 1, limit)
    first = np.repeat(np.arange(len(sets)), partners)
    steps = np.arange(len(first)) - (np.cumsum(partners) - partners)[first] + 1
    second = starts[first] + (first - starts[first] + steps) % sizes[first]
    return order[first], order[second], (sizes[first] - 1) / partners[first]


def summed(values: np.ndarray, sets: np.ndarray, count: int) -> np.ndarray:
    """The rows of each set added up."""
    columns = values.reshape(len(values), int(np.prod(values.shape[1:]))).T
    sums = np.column_stack([np.bincount(sets, column, count) for column in columns])
    return sums.reshape(count, *values.shape[1:]).astype(float)


def moments(points: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The area, the centroid and the 2 × 2 covariance of the ground inside closed rings. A hole's area is negative."""
    # Each ring starts and ends at its own origin, so the step to the next ring encloses nothing.
    x, y = (points - np.repeat(points[starts], np.diff(starts, append=len(points)), axis=0)).T
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    triangles = (x * next_y - next_x * y) / 2
    areas = np.add.reduceat(triangles, starts)

    def mean(of_triangles: np.ndarray) -> np.ndarray:
        return np.add.reduceat(triangles * of_triangles, starts) / np.where(areas > 0, areas, np.nan)

    centres = np.column_stack([mean(x + next_x), mean(y + next_y)]) / 3
    xx, yy = mean(x * x + x * next_x + next_x**2) / 6, mean(y * y + y * next_y + next_y**2) / 6
    xy = mean(2 * (x * y + next_x * next_y) + x * next_y + next_x * y) / 12
    covariances = np.column_stack([xx, xy, xy, yy]).reshape(-1, 2, 2) - centres[:, :, None] * centres[:, None]
    return areas, centres + points[starts], covariances


def elongations_of(areas: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Of rectangles as large as the patches, and as long as they are along their main axis."""
    return np.maximum(_SQUARE * np.linalg.eigvalsh(covariances)[:, -1] / areas, 1)

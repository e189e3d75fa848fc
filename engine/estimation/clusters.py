"""Tells from their places that plots were laid out in clusters.

The measure is that of Clark and Evans (1954): the distance to the nearest plot, over the side of the square that a
plot stands for. In a random sample its median is 0.47, and in a systematic one near 1.
"""

from __future__ import annotations

import numpy as np
from scipy import stats
from scipy.spatial import cKDTree

from ..inventory.visits import linked

# Our own choices, tried on simulated samples.
_MAX_CLUSTERED = 0.3  # the median of the measure
_SIGNIFICANCE = 1e-3
_EQUAL_SPACING = 1.1  # distances up to this many medians are the same step, laid out with an error
_MIN_REACH = 1.5  # medians, to join the plots of a cluster
# Clusters stand apart: by the same measure, or else by this many times the distance that joins their plots.
_MIN_APART, _MIN_GAP = 0.2, 3.0


def clusters_by_place(places: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """A grouping, for distinct places in metres and the square metres that each stands for."""
    alone = np.arange(len(places))
    if len(places) < 2:
        return alone
    tree, sides = cKDTree(places), np.sqrt(areas)
    spacings = tree.query(places, 2)[0][:, 1] / sides
    median = float(np.median(spacings))
    if median >= _MAX_CLUSTERED or not _is_beyond_chance(spacings, _EQUAL_SPACING * median):
        return alone
    # Midway, in ratio, between the spacing within clusters and that of plots spread evenly.
    reaches = max(_MIN_REACH * median, median**0.5) * sides
    near = tree.query_ball_point(places, reaches)
    pairs = np.array([(plot, other) for plot, others in enumerate(near) for other in others])
    clusters = linked(pairs, len(places))
    return clusters if _stand_apart(tree, clusters, areas, reaches) else alone


def _is_beyond_chance(spacings: np.ndarray, limit: float) -> bool:
    chance = -np.expm1(-np.pi * limit**2)  # of a neighbour so near, in a random sample
    pairs = np.count_nonzero(spacings <= limit) // 2  # near plots are mostly each other's nearest
    return bool(stats.binom.sf(pairs - 1, len(spacings) // 2, chance) < _SIGNIFICANCE)


def _stand_apart(tree: cKDTree, clusters: np.ndarray, areas: np.ndarray, reaches: np.ndarray) -> bool:
    """Plots that are merely crowded, as along a road, break into chains that nearly touch."""
    if not clusters.any():
        return False
    gaps = _gaps(tree, clusters)
    is_sparse = np.median(gaps / np.sqrt(np.bincount(clusters, areas))) >= _MIN_APART
    return bool(is_sparse or np.median(gaps) >= _MIN_GAP * np.median(reaches))


def _gaps(tree: cKDTree, grouping: np.ndarray) -> np.ndarray:
    """The distance from each of two or more groups to the nearest plot of another."""
    gaps = []
    for group, size in enumerate(np.bincount(grouping).tolist()):
        is_member = grouping == group
        if size**2 > tree.n:
            gaps.append(cKDTree(tree.data[~is_member]).query(tree.data[is_member])[0].min())
        else:
            distances, neighbours = tree.query(tree.data[is_member], size + 1)
            gaps.append(distances[~is_member[neighbours]].min())
    return np.array(gaps)

"""k-fold nearest neighbour distance matching (Linnenbrink, Milà, Ludwig and Meyer 2024), as in R's CAST.

Test plots lie as far from training plots as map cells do.
"""

from __future__ import annotations

import numpy as np
from scipy import stats
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial import cKDTree

_SIGNIFICANCE = 0.05  # of the Kolmogorov-Smirnov test for clustering, as in CAST
# Our own choices.
_MAX_CLUSTERED_RATIO = 0.8  # the median distance between plots, over that from cells to plots
_TRIALS = 40  # numbers of clusters
_MAX_LINKED = 3000  # Ward's method holds every distance; further plots join their nearest of these
_MAX_NEIGHBOURS = 64  # among which a plot of another group is looked for
_MAX_CLUSTERS_PER_REGION = 4  # with finer ones, a border would cut through a cluster of plots
_AS_GOOD = 0.05  # a difference in mismatch, as a share of the cells' mean distance
_MAX_UNEVENNESS = 0.4  # of a fold's size: a model fitted without a larger one is not much like the final one


class Distances:
    """A group is never split, and a plot's visits count once."""

    def __init__(
        self, places: np.ndarray, visits: np.ndarray, groups: np.ndarray, domain: np.ndarray
    ) -> None:
        self._row_groups = np.unique(groups, return_inverse=True)[1]
        plots = np.unique(visits, return_index=True)[1]
        self._places, self._groups = places[plots], self._row_groups[plots]
        self._sizes = np.bincount(self._groups)
        tree = cKDTree(self._places)
        distances, near = tree.query(self._places, min(self._sizes.max() + 1, _MAX_NEIGHBOURS, len(plots)))
        is_own = self._groups[near] == self._groups[:, None]
        is_own[:, -1] = False
        self.between_plots = np.where(is_own, np.inf, distances).min(axis=1)
        self.from_cells = tree.query(domain)[0]

    @property
    def is_clustered(self) -> bool:
        """The test alone would call one random layout in twenty clustered, so the gap must also be wide."""
        is_closer = np.median(self.between_plots) < _MAX_CLUSTERED_RATIO * np.median(self.from_cells)
        test = stats.ks_2samp(self.between_plots, self.from_cells, "greater", "asymp")
        return bool(len(self._sizes) > 1 and is_closer and test.pvalue < _SIGNIFICANCE)

    def matching_folds(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's fold, and its cluster."""
        count = min(count, len(self._sizes))
        centres, _ = _pooled(self._groups, self._places, np.ones(len(self._groups)))
        linked = centres[np.random.default_rng(0).permutation(len(centres))[:_MAX_LINKED]]
        tree, link = ward(linked), cKDTree(linked).query(centres)[1]
        along = _along_main_axis(centres)
        trials = []
        for wanted in np.unique(np.geomspace(count, max(len(linked) - 2, count), _TRIALS).round()):
            clusters = np.unique(fcluster(tree, wanted, "maxclust")[link], return_inverse=True)[1]
            trials.append((_merge(clusters, along, self._sizes, count), clusters))
            if wanted <= _MAX_CLUSTERS_PER_REGION * count:
                regions = _regions(*_pooled(clusters, centres, self._sizes), count)[clusters]
                trials.append((regions, regions))
        even = self._sizes.sum() / count
        unevenness = [np.abs(np.bincount(folds, self._sizes, count) / even - 1).max() for folds, _ in trials]
        limit = max(_MAX_UNEVENNESS, min(unevenness))
        balanced = [trial for trial, own in zip(trials, unevenness) if own <= limit]
        # The trials run from coarse to fine, and a finer one may split a cluster for next to nothing.
        mismatches = np.array([self._mismatch(folds[self._groups]) for folds, _ in balanced])
        folds, clusters = balanced[
            np.argmax(mismatches <= mismatches.min() + _AS_GOOD * self.from_cells.mean())
        ]
        return np.unique(folds, return_inverse=True)[1][self._row_groups], clusters[self._row_groups]

    def _mismatch(self, folds: np.ndarray) -> float:
        places = self._places
        distances = [
            cKDTree(places[folds != fold]).query(places[folds == fold])[0] for fold in np.unique(folds)
        ]
        return stats.wasserstein_distance(np.concatenate(distances), self.from_cells)


def _pooled(grouping: np.ndarray, places: np.ndarray, plots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's centre, and its number of plots."""
    sizes = np.bincount(grouping, plots)
    return np.column_stack([np.bincount(grouping, axis * plots) / sizes for axis in places.T]), sizes


def _along_main_axis(places: np.ndarray) -> np.ndarray:
    centred = places - places.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]


def _merge(clusters: np.ndarray, along: np.ndarray, plots: np.ndarray, count: int) -> np.ndarray:
    """Large clusters get a fold each; the rest join the smallest fold in turn, along the plots' main axis."""
    middles, sizes = _pooled(clusters, along[:, None], plots)
    order = np.lexsort([middles[:, 0], sizes < sizes.sum() / count])
    folds, fold_sizes = np.empty(len(sizes), np.int64), [0.0] * count
    for cluster in order.tolist():
        fold = folds[cluster] = fold_sizes.index(min(fold_sizes))
        fold_sizes[fold] += sizes[cluster]
    return folds[clusters]


def _regions(centres: np.ndarray, plots: np.ndarray, count: int) -> np.ndarray:
    """Compact folds of equal size, by cutting across the main axis. They suit a map that reaches far beyond."""
    regions = np.zeros(len(centres), np.int64)
    if min(count, len(centres)) > 1:
        order, first = np.argsort(_along_main_axis(centres), kind="stable"), count // 2
        cut = np.searchsorted(np.cumsum(plots[order]), plots.sum() * first / count, "right")
        near, far = np.split(order, [np.clip(cut, 1, len(order) - 1)])
        regions[near] = _regions(centres[near], plots[near], first)
        regions[far] = first + _regions(centres[far], plots[far], count - first)
    return regions

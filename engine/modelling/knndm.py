"""k-fold nearest neighbour distance matching (Linnenbrink, Milà, Ludwig and Meyer 2024), as in R's CAST.

Test plots lie as far from training plots as map cells do.
"""

from __future__ import annotations

import numpy as np
from scipy import stats
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial import Delaunay, QhullError, cKDTree

from ..kriging.space import flattened, sites

_DOMAIN_POINTS = 1000  # as in CAST
_SIGNIFICANCE = 0.05  # of the Kolmogorov-Smirnov test for clustering, as in CAST
# Our own choices.
_MAX_CLUSTERED_RATIO = 0.8  # the median distance between plots, over that from cells to plots
_TRIALS = 40  # numbers of clusters
_MAX_LINKED = 3000  # Ward's method holds every distance; further plots join their nearest of these


def hull_places(places: np.ndarray) -> np.ndarray:
    """Places spread over the plots' convex hull, for when the map's area is unknown."""
    try:
        flat = flattened(places)
        corners = places[Delaunay(flat - flat.mean(axis=0)).simplices]
    except QhullError:  # plots along a line
        along = places[:, np.ptp(places, axis=0).argmax()]
        return np.linspace(places[along.argmin()], places[along.argmax()], _DOMAIN_POINTS)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    rng = np.random.default_rng(0)
    chosen = corners[rng.choice(len(areas), _DOMAIN_POINTS, p=areas / areas.sum())]
    return np.einsum("ij,ijk->ik", rng.dirichlet(np.ones(3), _DOMAIN_POINTS), chosen)


class Distances:
    def __init__(self, places: np.ndarray, domain: np.ndarray) -> None:
        self._site = sites(places)
        self._places = places[np.unique(self._site, return_index=True)[1]]
        tree = cKDTree(self._places)
        self.between_plots = tree.query(self._places, 2)[0][:, 1]
        self.from_cells = tree.query(domain)[0]

    @property
    def is_clustered(self) -> bool:
        """The test alone would call one random layout in twenty clustered, so the gap must also be wide."""
        is_closer = np.median(self.between_plots) < _MAX_CLUSTERED_RATIO * np.median(self.from_cells)
        test = stats.ks_2samp(self.between_plots, self.from_cells, "greater", "asymp")
        return bool(is_closer and test.pvalue < _SIGNIFICANCE)

    def matching_folds(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each plot's fold, and its cluster."""
        places = self._places
        linked = places[np.random.default_rng(0).permutation(len(places))[:_MAX_LINKED]]
        tree, link = ward(linked), cKDTree(linked).query(places)[1]
        centred = places - places.mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        trials = []
        for wanted in np.unique(np.geomspace(count, max(len(linked) - 2, count), _TRIALS).round()):
            clusters = np.unique(fcluster(tree, wanted, "maxclust")[link], return_inverse=True)[1]
            folds = _merge(clusters, along, count)
            if folds.any():
                trials.append((folds, clusters))
        # As in CAST, no fold should hold over half of the plots.
        balanced = [
            (folds, clusters) for folds, clusters in trials if np.bincount(folds).max() <= len(folds) / 2 + 1
        ]
        mismatches = [self._mismatch(folds) for folds, _ in balanced or trials]
        folds, clusters = (balanced or trials)[np.argmin(mismatches)]
        return folds[self._site], clusters[self._site]

    def _mismatch(self, folds: np.ndarray) -> float:
        places = self._places
        distances = [
            cKDTree(places[folds != fold]).query(places[folds == fold])[0] for fold in np.unique(folds)
        ]
        return stats.wasserstein_distance(np.concatenate(distances), self.from_cells)


def _merge(clusters: np.ndarray, along: np.ndarray, count: int) -> np.ndarray:
    """Large clusters get a fold each; the rest are assigned in turn along the plots' main axis."""
    sizes = np.bincount(clusters)
    order = np.argsort(np.bincount(clusters, along) / sizes)
    is_large = sizes[order] >= len(clusters) / count
    large = int(is_large.sum())
    folds = np.empty(len(sizes), np.int64)
    folds[order[is_large]] = np.arange(large)
    folds[order[~is_large]] = large + np.arange(len(sizes) - large) % max(count - large, 1)
    return folds[clusters]

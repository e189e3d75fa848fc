"""kNNDM, as in R's CAST: test plots lie as far from training plots as map cells do."""

from __future__ import annotations

import numpy as np
from scipy import stats
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial import Delaunay, QhullError, cKDTree

from ..kriging.space import flattened, sites

_TRIALS = 40
_MAX_LINKED = 3000  # Ward's method holds every distance; further plots join their nearest of these


def hull_places(places: np.ndarray) -> np.ndarray:
    """About a thousand places spread over the plots' convex hull, for when the map's area is unknown."""
    try:
        flat = flattened(places)
        corners = places[Delaunay(flat - flat.mean(axis=0)).simplices]
    except QhullError:  # plots along a line
        along = places[:, np.ptp(places, axis=0).argmax()]
        return np.linspace(places[along.argmin()], places[along.argmax()], 1000)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    rng = np.random.default_rng(0)
    chosen = corners[rng.choice(len(areas), 1000, p=areas / areas.sum())]
    return np.einsum("ij,ijk->ik", rng.dirichlet(np.ones(3), 1000), chosen)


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
        is_closer = np.median(self.between_plots) < 0.8 * np.median(self.from_cells)
        test = stats.ks_2samp(self.between_plots, self.from_cells, "greater", "asymp")
        return bool(is_closer and test.pvalue < 0.05)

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
                trials.append(
                    (np.bincount(folds).max() > len(folds) / 2 + 1, self._mismatch(folds), folds, clusters)
                )
        _, _, folds, clusters = min(trials, key=lambda trial: trial[:2])
        return folds[self._site], clusters[self._site]

    def _mismatch(self, folds: np.ndarray) -> float:
        places = self._places
        apart = [cKDTree(places[folds != fold]).query(places[folds == fold])[0] for fold in np.unique(folds)]
        return stats.wasserstein_distance(np.concatenate(apart), self.from_cells)


def _merge(clusters: np.ndarray, along: np.ndarray, count: int) -> np.ndarray:
    """Large clusters get a fold each; the rest are dealt in turn along the plots' main axis."""
    sizes = np.bincount(clusters)
    order = np.argsort(np.bincount(clusters, along) / sizes)
    is_large = sizes[order] >= len(clusters) / count
    large = int(is_large.sum())
    folds = np.empty(len(sizes), np.int64)
    folds[order[is_large]] = np.arange(large)
    folds[order[~is_large]] = large + np.arange(len(sizes) - large) % max(count - large, 1)
    return folds[clusters]

"""The ground that plots span, which stands for the map where that is unknown."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster, single
from scipy.spatial import Delaunay, QhullError

from ..kriging.space import flattened

_POINTS = 1000  # as in CAST
# Our own choices.
_MIN_PLOTS_PER_SITE = 20  # fewer are a cluster, which was never meant to be mapped alone
_MAX_LINKED = 3000  # single linkage holds every distance


def places_in_hull(places: np.ndarray, count: int = _POINTS) -> np.ndarray:
    """Spread over the plots' convex hull."""
    try:
        flat = flattened(places)
        corners = places[Delaunay(flat - flat.mean(axis=0)).simplices]
    except QhullError:  # plots along a line
        along = places[:, np.ptp(places, axis=0).argmax()]
        return np.linspace(places[along.argmin()], places[along.argmax()], count)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    rng = np.random.default_rng(0)
    chosen = corners[rng.choice(len(areas), count, p=areas / areas.sum())]
    return np.einsum("ij,ijk->ik", rng.dirichlet(np.ones(3), count), chosen)


def places_in_sites(places: np.ndarray) -> np.ndarray:
    """Spread over the hull of each site, without the empty ground between them."""
    places = places[np.random.default_rng(0).permutation(len(places))[:_MAX_LINKED]]
    sites = _sites(places)
    return np.concatenate([places_in_hull(site, _POINTS * len(site) // len(places)) for site in sites])


def _sites(places: np.ndarray) -> list[np.ndarray]:
    """Sites lie further apart than they are wide, and each has many plots."""
    tree, sites = single(places), [places]
    for count in range(2, len(places) // _MIN_PLOTS_PER_SITE + 1):
        labels = fcluster(tree, count, "maxclust")
        parts = [places[labels == label] for label in np.unique(labels)]
        if min(map(len, parts)) < _MIN_PLOTS_PER_SITE:
            break
        narrowest_gap = tree[1 - count, 2]
        if narrowest_gap > max(np.ptp(part, axis=0).max() for part in parts):
            sites = parts
    return sites

"""Corrects the means of groups and stands by their own plots, where a stated design gives them enough."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .design import Draw
from .eblup import eblup
from .error_model import ErrorModel
from .estimator import Correction

# Our own choices, counted in plots or clusters. A few plots' mean residual adds more noise than it removes, so it is
# taken in full only from many, or where a group cannot have an EBLUP.
MANY_PLOTS, MIN_FOR_GROUP = 20, 10
_MIN_FOR_EBLUP, _MIN_GROUPS = 3, 5
_MAX_OVERLAP = 0.05  # of a stand's area


def _counts_in(draw: Draw, members: np.ndarray, count: int) -> np.ndarray:
    """How many plots or clusters each area has. `members` has the area of each of the draw's rows."""
    return np.bincount(np.unique([members, draw.clusters], axis=1)[0], minlength=count)


def by_regression(draw: Draw, members: np.ndarray, count: int, min_count: int) -> dict[int, Correction]:
    """The small-area regression estimator: the map's mean plus the area's mean residual."""
    enough = np.flatnonzero(_counts_in(draw, members, count) >= min_count)
    return {area: draw.correction(members == area) for area in enough.tolist()}


def of_stands(draw: Draw, members: np.ndarray, stands: pd.DataFrame) -> dict[int, Correction]:
    """A stand that has lost ground to another has lost its plots there too, so the rest are no sample of it."""
    found = by_regression(draw, members, len(stands), MANY_PLOTS)
    overlaps = stands.get("overlap_ha", 0) / stands.area_ha
    return {row: correction for row, correction in found.items() if overlaps.iloc[row] < _MAX_OVERLAP}


def by_eblup(draw: Draw, members: np.ndarray, means: np.ndarray, model: ErrorModel) -> dict[int, Correction]:
    """For the groups that have a few plots, if enough groups do.

    The model takes plots to be independent and drawn with equal chances, so other samples get none. Nor do
    kriged maps, whose held-out residuals hide the differences between groups.
    """
    counts = _counts_in(draw, members, len(means))
    is_enough = (counts >= _MIN_FOR_EBLUP) & np.isfinite(means)
    is_simple = counts.sum() == len(members) and np.ptp(draw.weights) == 0
    if is_enough.sum() < _MIN_GROUPS or not is_simple or model.residuals.is_kriged or model.may_be_kriged:
        return {}
    rows = np.isfinite(means)[members]
    groups, areas = np.unique(members[rows], return_inverse=True)
    # Residuals are scaled to one size, as the model assumes.
    sizes, group_sizes = model.size(draw.predicted[rows]), model.size(means[groups])
    terms = model.terms(draw.predicted[rows])
    if np.linalg.matrix_rank(terms) < terms.shape[1]:
        return {}
    found = eblup(
        terms / sizes[:, None],
        draw.residuals[rows] / sizes,
        areas,
        model.terms(means[groups]) / group_sizes[:, None],
    )
    shifts, variances = found.estimates * group_sizes, found.mean_squared_error * group_sizes**2
    return {
        group: Correction(shift, variance, len(groups) - 1)
        for group, shift, variance in zip(groups.tolist(), shifts, variances)
        if is_enough[group]
    }

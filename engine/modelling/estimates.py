"""What a model says of cells or rows: an estimate with its interval, or why there is none."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...common.status import Status
from .encoding import as_features, texture_features
from .haze import is_hazy
from .model import Model
from .vegetation import at_cover

UNCERTAINTY_NAMES = ("lower", "upper", "applicable")
_NEXT_TO_BARE = 0.05  # of the plots' lowest cover: whatever such a cell holds, it is little; our own choice


@dataclass
class Estimates:
    status: np.ndarray
    value: np.ndarray  # NaN where the status is not MAPPED
    # If asked for: the interval's ends; and 1 inside the area of applicability and 0 outside, mapped or not.
    uncertainty: list[np.ndarray]


def estimate(
    model: Model,
    values: np.ndarray,
    places: np.ndarray | None = None,
    variances: np.ndarray | None = None,
    *,
    has_uncertainty: bool = False,
    extrapolate: bool = False,
) -> Estimates:
    """`places` and `variances` are as for the model's own `predict` and `bounds`."""
    value = model.predict(values, places)
    is_known, is_bare = ~np.isnan(value), model.is_bare(values)
    status = np.where(is_known, np.uint8(Status.MAPPED), np.uint8(Status.UNOBSERVED))
    closed, shares = at_cover(values, model.recipes.predictors, model.min_cover)
    bounds, applicable = [], []
    if has_uncertainty:
        excess, is_unlike = _likeness(model, closed)
        margins = excess * model.applicability.widening if model.applicability else 0.0
        # No plot tells how closely stock follows cover below theirs.
        ends = model.bounds(value, variances, margins + value * (1 - shares))
        ends[:, is_bare & is_known] = 0
        is_inside = ((excess == 0) & (shares == 1)) | is_bare
        bounds, applicable = list(ends), [np.where(is_known & bool(model.applicability), is_inside, np.nan)]
    elif not extrapolate:
        is_unlike = _is_unlike(model, closed)
    if not extrapolate:
        blank = np.flatnonzero(is_unlike & is_known & ~is_bare & (shares > _NEXT_TO_BARE))
        status[blank] = Status.UNLIKE_THE_PLOTS
        for plane in (value, *bounds):
            plane[blank] = np.nan
    return Estimates(status, value, [*bounds, *applicable])


def _is_unlike(model: Model, values: np.ndarray) -> np.ndarray:
    """Means nothing for a case that lacks a predictor."""
    if not model.applicability:
        return np.zeros(values.shape[1], bool)
    return model.applicability.is_unlike(*_features(model, values)) | is_hazy(model, values)


def _likeness(model: Model, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not model.applicability:
        return np.zeros(values.shape[1]), np.zeros(values.shape[1], bool)
    excess, is_unlike = model.applicability.likeness(*_features(model, values))
    is_veiled = is_hazy(model, values)
    excess[is_veiled] = np.maximum(excess[is_veiled], model.applicability.limit)
    return excess, is_unlike | is_veiled


def _features(model: Model, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    predictors = model.recipes.predictors
    return as_features(values, predictors, model.classes), texture_features(predictors, model.classes)
